//! Command buffers. Recording resolves all state, so that each [`Command`] stands alone and the queue only runs it.

pub(crate) mod bind;
mod bindings;
pub(crate) mod buffer;
pub(crate) mod draw;
pub(crate) mod pool;
mod push_constants;
pub(crate) mod query;
pub(crate) mod render_pass;
pub(crate) mod state;
pub(crate) mod sync;
pub(crate) mod transfer;

pub(crate) use bindings::BoundShader;
pub(crate) use draw::{Dispatch, DrawRun};
pub(crate) use push_constants::PushConstants;

use crate::event::Event;
use crate::heap;
use crate::memory::MemoryRange;
use crate::pipeline::{DynamicState, Variant};
use crate::query_pool::Queries;
use crate::rendering::{AttachmentSlot, Rendering};
use ash::vk;
use std::collections::HashSet;
use std::sync::Arc;
use transfer::Transfer;

pub(crate) enum Command {
    BeginRendering(Rendering),
    EndRendering,
    Draws(Box<DrawRun>),
    ClearAttachments(Vec<(AttachmentSlot, vk::ClearValue)>, vk::ClearRect),
    /// Within a rendering, runs the pending draws. Elsewhere it does nothing, since commands run in order.
    Barrier,
    Dispatch(Dispatch),
    Transfer(Transfer),
    SetEvent(Arc<Event>, bool),
    WaitEvent(Arc<Event>),
    BeginQuery(Queries),
    EndQuery,
    WriteTimestamp(Queries),
    ResetQueries(Queries),
    CopyQueries {
        queries: Queries,
        destination: MemoryRange,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    /// A secondary command buffer.
    Execute(Arc<Recording>),
}

/// The contents of a command buffer.
#[derive(Default)]
pub(crate) struct Recording {
    pub commands: Vec<Command>,
    /// The variants that it runs, so that the queue can compile them all at once. One may be listed several times.
    pub variants: Vec<Arc<Variant>>,
}

/// A command buffer's contents so far, and the state that the next commands will take.
#[derive(Default)]
pub(crate) struct Recorder {
    recording: Recording,
    graphics: bind::BindPoint,
    compute: bind::BindPoint,
    vertex_input: bind::VertexInput,
    /// It is changed only through [`state_mut`](Self::state_mut).
    state: DynamicState,
    /// Whether that has been called since the last draw.
    is_state_touched: bool,
    /// The dynamic state of the last run of draws.
    state_of_run: DynamicState,
    render_pass: Option<render_pass::RenderPassState>,
    /// Whether memory has run out. Later commands are then ignored, and ending the buffer fails.
    is_abandoned: bool,
}

impl Recorder {
    pub fn push(&mut self, command: Command) {
        if self.is_abandoned || heap::check().is_err() || self.recording.commands.try_reserve(1).is_err() {
            return self.abandon();
        }
        self.recording.commands.push(command);
    }

    fn state_mut(&mut self) -> &mut DynamicState {
        self.is_state_touched = true;
        &mut self.state
    }

    #[cold]
    fn abandon(&mut self) {
        (self.recording, self.is_abandoned) = (Recording::default(), true);
    }
}

impl Recording {
    /// The variants that these run and that still have no code, each once and in order.
    pub fn uncompiled(recordings: &[Arc<Self>]) -> Vec<&Arc<Variant>> {
        let (variants, mut seen) = (recordings.iter().flat_map(|it| &it.variants), HashSet::new());
        variants.filter(|variant| variant.compiled().is_none() && seen.insert(Arc::as_ptr(variant))).collect()
    }

    fn require(&mut self, variant: &Arc<Variant>) {
        if !self.variants.last().is_some_and(|last| Arc::ptr_eq(last, variant)) {
            self.variants.push(Arc::clone(variant));
        }
    }
}
