//! The draw and dispatch commands.

use super::bind::{IndexBuffer, VertexStream};
use super::{BoundShader, Command, PushConstants, Recorder};
use crate::buffer::Buffer;
use crate::memory::MemoryRange;
use ash::vk;
use glam::{UVec3, Vec4};
use qlpipe_raster::{InputAssembly, LineStipple, Rasterization, Rect, StencilValues, Viewport};
use std::sync::Arc;

/// One draw command, with all the state that it takes.
pub(crate) struct Draw {
    pub shader: Arc<BoundShader>,
    pub push_constants: PushConstants,
    pub streams: Arc<[Option<VertexStream>]>,
    /// Present if the draw is indexed.
    pub indices: Option<IndexBuffer>,
    pub ranges: Ranges,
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

/// Which vertices and instances are drawn. A draw without indices has its first vertex as the `vertex_offset`.
pub(crate) type DrawRange = vk::DrawIndexedIndirectCommand;

pub(crate) enum Ranges {
    Direct(DrawRange),
    Indirect { memory: MemoryRange, stride: u32, max_count: u32, count: Option<MemoryRange> },
}

pub(crate) struct Dispatch {
    pub shader: Arc<BoundShader>,
    pub push_constants: PushConstants,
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

impl Draw {
    /// Its ranges. Those of an indirect draw are read from its buffer now.
    pub unsafe fn ranges(&self) -> impl Iterator<Item = DrawRange> {
        let count = match &self.ranges {
            Ranges::Direct(_) => 1,
            Ranges::Indirect { max_count, count, .. } => {
                count.as_ref().map_or(*max_count, |count| read_words::<1>(count, 0)[0].min(*max_count))
            }
        };
        (0..u64::from(count)).map(move |index| match &self.ranges {
            Ranges::Direct(range) => *range,
            Ranges::Indirect { memory, stride, .. } => {
                let offset = index * u64::from(*stride);
                if self.indices.is_some() {
                    indexed(read_words(memory, offset))
                } else {
                    sequential(read_words(memory, offset))
                }
            }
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
        let (shader, state) = (self.graphics.shader(&self.state, &mut self.recording), &self.state);
        let graphics = self.graphics.pipeline.as_ref().and_then(|pipeline| pipeline.graphics.as_ref());
        let graphics = graphics.expect("a compute pipeline is bound for graphics");
        let draw = Draw {
            shader,
            push_constants: self.graphics.push_constants.clone(),
            streams: self.vertex_input.streams(graphics, state),
            indices: is_indexed.then(|| self.vertex_input.indices.clone().expect("no index buffer is bound")),
            ranges,
            assembly: graphics.assembly(state),
            rasterization: graphics.rasterization(state),
            viewport: state.viewport.filter(|_| !graphics.discards_primitives),
            scissor: state.scissor,
            line_stipple: state.line_stipple,
            blend_constant: state.blend_constant,
            stencil: state.stencil_values(),
            view_index_is_device_index: graphics.view_index_is_device_index,
        };
        self.push(Command::Draw(Box::new(draw)));
    }

    fn dispatch(&mut self, base: UVec3, workgroups: Workgroups) {
        let shader = self.compute.shader(&self.state, &mut self.recording);
        let push_constants = self.compute.push_constants.clone();
        self.push(Command::Dispatch(Dispatch { shader, push_constants, base, workgroups }));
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
    recorder.draw(IS_INDEXED, Ranges::Indirect { memory, stride, max_count, count });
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
