//! Collects the draws of a rendering and gives them to the engine together, so that a pixel which a later draw hides is
//! never shaded. Only a barrier, or a clear among the draws, makes it take more than one of the engine's passes.

use super::context::{Context, Outcome, report_faults};
use super::pending_draw::{Draws, PendingDraws, PendingRun};
use crate::command::{BoundShader, DrawRun};
use crate::image_view::ImageView;
use crate::query_pool::Queries;
use crate::rendering::{Attachment, AttachmentSlot, Rendering, ViewMask, rect};
use ash::vk;
use qlpipe_jit::format::Format;
use qlpipe_jit::headroom;
use qlpipe_raster::{self as engine, LoadOp, StoreOp};
use rayon::prelude::*;

/// More draws than this go to the engine in parts, which bounds the memory that their records take.
const MAX_PENDING: usize = 1 << 16;

/// The heap's reserve holds the records of this many draws. Beyond them, a pass grows only while there is room.
const MAX_UNCHECKED: usize = DrawRun::MAX_DRAWS;

/// Each check for room makes sure of this many times what is needed so far.
const GROWTH: usize = 2;

/// The most memory that a draw's records take: `malloc` gives each of their allocations a page when memory is short.
const MAX_DRAW_BYTES: usize = 32 << 10;

/// Fewer records than this are not worth handing to another thread.
const RECORDS_PER_JOB: usize = 128;

/// What the pending draws may write.
#[derive(Default)]
struct Writes<'a> {
    color: bool,
    depth: bool,
    stencil: bool,
    /// The shaders that have storage images.
    storing_shaders: Vec<&'a BoundShader>,
}

impl Writes<'_> {
    fn includes(&self, slot: AttachmentSlot) -> bool {
        match slot {
            AttachmentSlot::Color(_) => self.color,
            AttachmentSlot::Depth => self.depth,
            AttachmentSlot::Stencil => self.stencil,
        }
    }
}

pub(super) struct Pass<'a> {
    context: Context<'a>,
    /// Its attachments say which clears are still to be done.
    rendering: Rendering,
    pending: PendingDraws<'a>,
    /// For how many draws there is known to be memory.
    room: usize,
    writes: Writes<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(context: Context<'a>, rendering: Rendering) -> Self {
        Self { context, rendering, pending: PendingDraws::default(), room: MAX_UNCHECKED, writes: Writes::default() }
    }

    pub fn view_count(&self) -> usize {
        self.rendering.view_count()
    }

    pub unsafe fn draw(&mut self, run: &'a DrawRun, query: Option<&'a Queries>) -> Outcome {
        let code = run.shader.variant.code(self.context.settings)?;
        if run.viewport.is_none() && !code.has_side_effects() {
            return Ok(());
        }
        run.shader.update_view_copies();
        let Some(indirect) = &run.indirect else {
            return self.add(PendingRun { run, code, query, draws: Draws::Direct });
        };
        let ranges = indirect.read(run.indices.is_some());
        let mut ranges = (0..).zip(ranges).filter(|(_, it)| it.index_count > 0 && it.instance_count > 0);
        ranges.try_for_each(|(index, range)| {
            self.add(PendingRun { run, code, query, draws: Draws::Indirect(range, index) })
        })
    }

    unsafe fn add(&mut self, pending: PendingRun<'a>) -> Outcome {
        if pending.run.viewport.is_none() {
            // Only its vertex stage runs, and its pipeline need not suit the attachments.
            let mut alone = Self::new(self.context, Rendering { attachments: Vec::new(), ..self.rendering.clone() });
            alone.push(pending);
            return alone.finish();
        }
        if !self.has_room_for(pending.len()) {
            self.flush()?;
        }
        self.push(pending);
        Ok(())
    }

    fn push(&mut self, pending: PendingRun<'a>) {
        let (shader, state) = (&*pending.run.shader, pending.code.state());
        self.writes.color = true;
        self.writes.depth |= state.depth.is_some_and(|depth| depth.write);
        self.writes.stencil |= state.stencil.is_some();
        if shader.has_storage_images()
            && !self.writes.storing_shaders.last().is_some_and(|&last| std::ptr::eq(last, shader))
        {
            self.writes.storing_shaders.push(shader);
        }
        self.pending.push(pending);
    }

    fn has_room_for(&mut self, count: usize) -> bool {
        let len = self.pending.len() + count;
        if len > self.room && len <= MAX_PENDING && headroom::check(GROWTH * len * MAX_DRAW_BYTES).is_ok() {
            self.room = MAX_PENDING.min(GROWTH * len);
        }
        len <= self.room
    }

    pub unsafe fn clear(&mut self, values: &[(AttachmentSlot, vk::ClearValue)], area: &vk::ClearRect) -> Outcome {
        let clear = |attachment: &mut Attachment| {
            let value = values.iter().rfind(|(slot, _)| *slot == attachment.slot);
            value.inspect(|&&(_, value)| attachment.clear(value, ViewMask::ALL)).is_some()
        };
        let (layers, area) = (area.base_array_layer..area.base_array_layer + area.layer_count, rect(area.rect));
        let is_whole =
            area == self.rendering.area && (self.rendering.view_mask != 0 || layers == self.rendering.layers);
        if !is_whole || self.pending.len() > 0 {
            self.flush()?;
        }
        if is_whole {
            self.rendering.attachments.iter_mut().for_each(|attachment| _ = clear(attachment));
            return Ok(());
        }
        let mut part = Self::new(self.context, Rendering { area, layers, ..self.rendering.clone() });
        part.rendering.attachments.retain_mut(clear);
        part.flush()
    }

    /// Brings the attachments' memory up to date.
    pub unsafe fn flush(&mut self) -> Outcome {
        self.run(false)?;
        (self.pending, self.room) = (PendingDraws::default(), MAX_UNCHECKED);
        self.writes = Writes::default();
        self.rendering.attachments.iter_mut().for_each(|attachment| attachment.cleared = ViewMask::NONE);
        Ok(())
    }

    pub unsafe fn finish(self) -> Outcome {
        self.run(true)
    }

    unsafe fn run(&self, is_last: bool) -> Outcome {
        if self.rendering.area.width == 0 || self.rendering.area.height == 0 {
            return Ok(());
        }
        for (layer, has_draws) in self.rendering.layers() {
            self.run_layer(layer, has_draws, is_last)?;
        }
        self.writes.storing_shaders.iter().for_each(|shader| shader.finish_stores());
        Ok(())
    }

    unsafe fn run_layer(&self, layer: u32, has_draws: bool, is_last: bool) -> Outcome {
        let (pending, count) = (&self.pending, if has_draws { self.pending.len() } else { 0 });
        let is_drawn = |attachment: &Attachment| has_draws && self.writes.includes(attachment.slot);
        let attachments = self.rendering.attachments.iter();
        let uses: Vec<_> = attachments.map(|it| AttachmentUse::new(it, layer, is_drawn(it), is_last)).collect();
        if count == 0 && uses.iter().all(|it| !it.is_stored && !it.is_resolved) {
            return Ok(());
        }
        let attachments = uses.iter().map(|it| it.record(layer)).collect::<engine::Result<Vec<_>>>();
        let mut attachments = attachments.map_err(|error| error.to_string())?;
        // The engine takes depth and stencil last, whether or not there is memory for them.
        let absent = |format| engine::Attachment {
            format,
            load: LoadOp::Keep,
            store: StoreOp::Discard,
            target: None,
            resolve: None,
        };
        let has = |slot| uses.iter().any(|it| it.attachment.slot == slot);
        if !has(AttachmentSlot::Stencil) {
            attachments.push(absent(Format::Stencil8));
        }
        if !has(AttachmentSlot::Depth) {
            attachments.insert(attachments.len() - 1, absent(Format::Depth32Float));
        }
        let (each, arena) = (|| (0..count).into_par_iter().with_min_len(RECORDS_PER_JOB), self.context.empty_arena());
        let uniforms: Vec<_> = each().map(|draw| pending.get(draw).uniforms(layer)).collect();
        let herd = &*arena;
        let draws: Vec<_> =
            each().map_init(|| herd.get(), |arena, draw| pending.get(draw).record(&uniforms[draw], arena)).collect();
        let pass = engine::Pass { attachments, area: Some(self.rendering.area), observers: self.context.observers() };
        let report = report_faults(self.context.engine.render(pass, &draws), |draw| {
            &pending.get(draw).run.shader.variant.linked
        })?;
        draws.into_par_iter().with_min_len(RECORDS_PER_JOB).for_each(drop);
        for (&draw, &samples) in &report.samples_passed {
            pending.get(draw).query.inspect(|query| query.add(samples));
        }
        uses.iter().for_each(|it| it.finish(layer));
        Ok(())
    }
}

/// What one of the engine's passes does with one layer of an attachment.
struct AttachmentUse<'a> {
    attachment: &'a Attachment,
    load: LoadOp,
    is_stored: bool,
    is_resolved: bool,
}

impl<'a> AttachmentUse<'a> {
    fn new(attachment: &'a Attachment, layer: u32, is_drawn: bool, is_last: bool) -> Self {
        let is_cleared = attachment.cleared.has(layer);
        Self {
            attachment,
            load: if is_cleared { LoadOp::Clear(attachment.clear_pixel) } else { LoadOp::Keep },
            // An unchanged attachment is not stored, since shaders may be sampling it.
            is_stored: (is_cleared || is_drawn) && !(is_last && attachment.discarded.has(layer)),
            is_resolved: is_last && attachment.resolve.is_some(),
        }
    }

    fn resolve(&self) -> Option<&'a ImageView> {
        self.attachment.resolve.as_deref().filter(|_| self.is_resolved)
    }

    unsafe fn record(&self, layer: u32) -> engine::Result<engine::Attachment<'a>> {
        let Attachment { slot, format, view, .. } = self.attachment;
        Ok(engine::Attachment {
            format: *format,
            load: self.load,
            store: if self.is_stored { StoreOp::Store } else { StoreOp::Discard },
            target: Some(view.target(slot.aspect(), layer)?),
            resolve: self.resolve().map(|view| view.target(slot.aspect(), layer)).transpose()?,
        })
    }

    unsafe fn finish(&self, layer: u32) {
        let stored = self.is_stored.then_some(&*self.attachment.view);
        stored
            .into_iter()
            .chain(self.resolve())
            .for_each(|view| view.finish_drawing(self.attachment.slot.aspect(), layer));
    }
}
