//! The draw and dispatch commands.

use super::bind::{BindPoint, IndexBuffer, VertexInput, VertexStream};
use super::bindings::DynamicOffsets;
use super::{BoundShader, Command, PushConstants, Recorder};
use crate::buffer::Buffer;
use crate::heap;
use crate::memory::MemoryRange;
use ash::vk;
use glam::{UVec3, Vec4};
use qlpipe_raster::{InputAssembly, LineStipple, Rasterization, Rect, StencilValues, Viewport};
use smallvec::SmallVec;
use std::sync::Arc;

/// Draw commands that follow each other and differ only in their [`Draw`]s. Such a run is resolved, checked and freed once.
pub(crate) struct DrawRun {
    pub draws: SmallVec<[Draw; 1]>,
    /// Present if the run is one indirect command. `draws` then has one entry, whose range is unused.
    pub indirect: Option<IndirectRanges>,
    /// Each draw's dynamic offsets in turn. All draws have the same number.
    dynamic_offsets: DynamicOffsets,
    /// One for each change of the push constants among the draws.
    push_constants: SmallVec<[PushConstants; 1]>,
    pub shader: Arc<BoundShader>,
    pub streams: Arc<[Option<VertexStream>]>,
    /// Present if the draws are indexed.
    pub indices: Option<IndexBuffer>,
    pub assembly: InputAssembly,
    pub rasterization: Rasterization,
    /// `None` if nothing is rasterized.
    pub viewport: Option<Viewport>,
    pub scissor: Option<Rect>,
    pub line_stipple: LineStipple,
    pub blend_constant: Vec4,
    pub stencil: [StencilValues; 2],
    pub view_index_is_device_index: bool,
}

impl DrawRun {
    /// So few that the heap's reserve holds their records.
    pub const MAX_DRAWS: usize = 512;

    pub fn push_constants_of(&self, draw: usize) -> &PushConstants {
        &self.push_constants[usize::from(self.draws[draw].push_constants)]
    }

    pub fn dynamic_offsets_of(&self, draw: usize) -> &[u32] {
        let each = self.dynamic_offsets.len() / self.draws.len();
        &self.dynamic_offsets[draw * each..][..each]
    }

    fn add(&mut self, point: &BindPoint, range: DrawRange) {
        if !self.push_constants.last().is_some_and(|last| last.is_shared_with(&point.push_constants)) {
            self.push_constants.push(point.push_constants.clone());
        }
        point.dynamic_offsets().for_each(|offset| self.dynamic_offsets.push(offset));
        self.draws.push(Draw { push_constants: (self.push_constants.len() - 1) as u16, range });
    }
}

/// It owns nothing, so freeing a run does not touch its draws.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    /// A position among those of its run.
    push_constants: u16,
    pub range: DrawRange,
}

/// Which vertices and instances are drawn. A draw without indices has its first vertex as the `vertex_offset`.
pub(crate) type DrawRange = vk::DrawIndexedIndirectCommand;

enum Ranges {
    Direct(DrawRange),
    Indirect(IndirectRanges),
}

pub(crate) struct IndirectRanges {
    memory: MemoryRange,
    stride: u32,
    max_count: u32,
    count: Option<MemoryRange>,
}

pub(crate) struct Dispatch {
    pub shader: Arc<BoundShader>,
    pub push_constants: PushConstants,
    pub dynamic_offsets: DynamicOffsets,
    pub base: UVec3,
    pub workgroups: Workgroups,
}

pub(crate) enum Workgroups {
    Direct(UVec3),
    Indirect(MemoryRange),
}

/// The words from a byte offset on, with zeros beyond the end.
unsafe fn read_words<const N: usize>(memory: &MemoryRange, offset: u64) -> [u32; N] {
    let memory = memory.part(offset, vk::WHOLE_SIZE);
    std::array::from_fn(|at| memory.words().get(at).copied().unwrap_or(0))
}

fn sequential([index_count, instance_count, first_vertex, first_instance]: [u32; 4]) -> DrawRange {
    DrawRange { index_count, instance_count, first_index: 0, vertex_offset: first_vertex.cast_signed(), first_instance }
}

fn indexed([index_count, instance_count, first_index, offset, first_instance]: [u32; 5]) -> DrawRange {
    DrawRange { index_count, instance_count, first_index, vertex_offset: offset.cast_signed(), first_instance }
}

impl IndirectRanges {
    /// What its buffers hold now.
    pub unsafe fn read(&self, is_indexed: bool) -> impl Iterator<Item = DrawRange> {
        let count =
            self.count.as_ref().map_or(self.max_count, |count| read_words::<1>(count, 0)[0].min(self.max_count));
        (0..u64::from(count)).map(|index| index * u64::from(self.stride)).map(move |offset| match is_indexed {
            true => indexed(read_words(&self.memory, offset)),
            false => sequential(read_words(&self.memory, offset)),
        })
    }
}

impl Dispatch {
    /// How many workgroups it has. For an indirect dispatch, that is read from its buffer now.
    pub unsafe fn workgroups(&self) -> UVec3 {
        match &self.workgroups {
            Workgroups::Direct(count) => *count,
            Workgroups::Indirect(memory) => read_words(memory, 0).into(),
        }
    }
}

impl Recorder {
    fn draw(&mut self, is_indexed: bool, ranges: Ranges) {
        let (range, indirect) = match ranges {
            Ranges::Direct(DrawRange { index_count: 0, .. } | DrawRange { instance_count: 0, .. }) => return,
            Ranges::Direct(range) => (range, None),
            Ranges::Indirect(indirect) => (DrawRange::default(), Some(indirect)),
        };
        let has_new_state = std::mem::take(&mut self.is_state_touched) && !self.state_of_run.is_identical(&self.state);
        let (point, state) = (&mut self.graphics, &self.state);
        point.resolve(state, &mut self.recording);
        let shader = point.shader();
        let graphics = point.pipeline.as_ref().and_then(|pipeline| pipeline.graphics.as_ref());
        let graphics = graphics.expect("a compute pipeline is bound for graphics");
        let VertexInput { indices, buffers } = &mut self.vertex_input;
        let streams = buffers.streams(graphics, state);
        let indices = is_indexed.then(|| indices.as_ref().expect("no index buffer is bound"));
        if let Some(Command::Draws(run)) = self.recording.commands.last_mut()
            && Arc::ptr_eq(&run.shader, shader)
            && Arc::ptr_eq(&run.streams, streams)
            && run.indices.as_ref() == indices
            && !has_new_state
            && run.draws.len() < DrawRun::MAX_DRAWS
            && heap::check().is_ok()
            && indirect.is_none()
            && run.indirect.is_none()
        {
            return run.add(point, range);
        }
        self.state_of_run = *state;
        let mut run = DrawRun {
            draws: SmallVec::new(),
            indirect,
            dynamic_offsets: SmallVec::new(),
            push_constants: SmallVec::new(),
            shader: Arc::clone(shader),
            streams: Arc::clone(streams),
            indices: indices.cloned(),
            assembly: graphics.assembly(state),
            rasterization: graphics.rasterization(state),
            viewport: state.viewport.filter(|_| !graphics.discards_primitives),
            scissor: state.scissor,
            line_stipple: state.line_stipple,
            blend_constant: state.blend_constant,
            stencil: state.stencil_values(),
            view_index_is_device_index: graphics.view_index_is_device_index,
        };
        run.add(point, range);
        self.push(Command::Draws(Box::new(run)));
    }

    fn dispatch(&mut self, base: UVec3, workgroups: Workgroups) {
        let point = &mut self.compute;
        point.resolve(&self.state, &mut self.recording);
        let (shader, push_constants) = (Arc::clone(point.shader()), point.push_constants.clone());
        let dispatch =
            Dispatch { shader, push_constants, dynamic_offsets: point.dynamic_offsets().collect(), base, workgroups };
        self.push(Command::Dispatch(dispatch));
    }
}

pub(crate) fn draw(recorder: &mut Recorder, vertices: u32, instances: u32, first_vertex: u32, first_instance: u32) {
    recorder.draw(false, Ranges::Direct(sequential([vertices, instances, first_vertex, first_instance])));
}

pub(crate) fn draw_indexed(
    recorder: &mut Recorder,
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
) {
    recorder.draw(
        true,
        Ranges::Direct(DrawRange { index_count, instance_count, first_index, vertex_offset, first_instance }),
    );
}

pub(crate) fn draw_indirect<const IS_INDEXED: bool>(
    recorder: &mut Recorder,
    buffer: &Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    draw_indirect_count::<IS_INDEXED>(recorder, buffer, offset, None, 0, count, stride);
}

pub(crate) fn draw_indirect_count<const IS_INDEXED: bool>(
    recorder: &mut Recorder,
    buffer: &Buffer,
    offset: u64,
    count_buffer: Option<&Buffer>,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    let memory = buffer.memory().part(offset, vk::WHOLE_SIZE);
    let count = count_buffer.map(|buffer| buffer.memory().part(count_offset, vk::WHOLE_SIZE));
    recorder.draw(IS_INDEXED, Ranges::Indirect(IndirectRanges { memory, stride, max_count, count }));
}

pub(crate) fn dispatch(recorder: &mut Recorder, x: u32, y: u32, z: u32) {
    dispatch_base(recorder, 0, 0, 0, x, y, z);
}

pub(crate) fn dispatch_base(recorder: &mut Recorder, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
    recorder.dispatch(UVec3::new(base_x, base_y, base_z), Workgroups::Direct(UVec3::new(x, y, z)));
}

pub(crate) fn dispatch_indirect(recorder: &mut Recorder, buffer: &Buffer, offset: u64) {
    recorder.dispatch(UVec3::ZERO, Workgroups::Indirect(buffer.memory().part(offset, vk::WHOLE_SIZE)));
}
