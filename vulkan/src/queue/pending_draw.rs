//! The draws that wait for their pass to run, and the engine's records of them.

use crate::command::DrawRun;
use crate::command::bind::IndexBuffer;
use crate::command::draw::DrawRange;
use crate::query_pool::Queries;
use ash::vk;
use bumpalo_herd::Member;
use qlpipe_jit::abi::Words;
use qlpipe_raster::{self as engine, Geometry, Indices, InputAssembly, Mesh, Primitives, Rate, Rect, VertexBuffer};
use qlpipe_spirv::DrawParameter;
use std::borrow::Cow;

/// The draws of a run that wait for their pass.
pub(super) struct PendingRun<'a> {
    pub run: &'a DrawRun,
    pub code: &'a engine::Pipeline,
    pub query: Option<&'a Queries>,
    pub draws: Draws,
}

pub(super) enum Draws {
    /// All the run's draws, each with its one range.
    Direct,
    /// One range of an indirect draw, and its position among that draw's ranges.
    Indirect(DrawRange, u32),
}

/// All the draws of a pass so far. Only the threads that make records look at each.
#[derive(Default)]
pub(super) struct PendingDraws<'a> {
    /// Each with the position of its first draw.
    runs: Vec<(usize, PendingRun<'a>)>,
    len: usize,
}

impl<'a> PendingDraws<'a> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, run: PendingRun<'a>) {
        let first = self.len;
        self.len += run.len();
        self.runs.push((first, run));
    }

    pub fn get(&self, position: usize) -> PendingDraw<'a> {
        let (first, own) = &self.runs[self.runs.partition_point(|&(first, _)| first <= position) - 1];
        let draw = position - first;
        let (range, index) = match own.draws {
            Draws::Direct => (own.run.draws[draw].range, 0),
            Draws::Indirect(range, index) => (range, index),
        };
        PendingDraw { run: own.run, draw, code: own.code, range, index, query: own.query }
    }
}

impl PendingRun<'_> {
    /// How many ranges it draws. That is one for a range of an indirect command, whose run has one draw.
    pub fn len(&self) -> usize {
        self.run.draws.len()
    }
}

/// One range of a draw command.
pub(super) struct PendingDraw<'a> {
    pub run: &'a DrawRun,
    /// The command's position in that run.
    draw: usize,
    code: &'a engine::Pipeline,
    range: DrawRange,
    /// Its position among the command's ranges.
    index: u32,
    pub query: Option<&'a Queries>,
}

/// The indices of a range. Those beyond the buffer are left out.
unsafe fn indices<'a>(buffer: Option<&'a IndexBuffer>, range: &DrawRange) -> Indices<'a> {
    fn part<'a, T: bytemuck::Pod>(bytes: &'a [u8], range: &DrawRange) -> &'a [T] {
        let all: &[T] = bytemuck::cast_slice(&bytes[..bytes.len() / size_of::<T>() * size_of::<T>()]);
        let rest = all.get(range.first_index as usize..).unwrap_or_default();
        &rest[..rest.len().min(range.index_count as usize)]
    }
    match buffer {
        None => Indices::Sequential(range.index_count),
        Some(IndexBuffer { memory, ty: vk::IndexType::UINT16 }) => Indices::U16(part(memory.bytes(), range)),
        Some(IndexBuffer { memory, .. }) => Indices::U32(part(memory.bytes(), range)),
    }
}

impl<'a> PendingDraw<'a> {
    pub fn uniforms(&self, view: u32) -> Cow<'a, Words> {
        let parameters = [
            (DrawParameter::BaseVertex, self.range.vertex_offset.cast_unsigned()),
            (DrawParameter::BaseInstance, self.range.first_instance),
            (DrawParameter::DrawIndex, self.index),
            (DrawParameter::ViewIndex, if self.run.view_index_is_device_index { 0 } else { view }),
            (DrawParameter::InputLayer, view),
        ];
        self.run.push_constants_of(self.draw).uniforms(&parameters)
    }

    pub unsafe fn record(&self, uniforms: &'a Words, arena: &Member<'a>) -> engine::Draw<'a> {
        const NOTHING: Rect = Rect { x: 0, y: 0, width: 0, height: 0 };
        let Self { run, draw, range, .. } = self;
        let buffers = run.streams.iter().map(|stream| match stream {
            Some(stream) => {
                VertexBuffer { bytes: stream.memory.bytes(), stride: stream.stride, rate: stream.rate, components: 4 }
            }
            None => VertexBuffer { bytes: &[0; 16], stride: 0, rate: Rate::Vertex, components: 4 },
        });
        engine::Draw {
            pipeline: self.code,
            bindings: run.shader.record(uniforms, run.dynamic_offsets_of(*draw), arena),
            geometry: Geometry::Mesh(Mesh {
                assembly: InputAssembly { base_vertex: range.vertex_offset, ..run.assembly },
                primitives: Primitives::Indexed(indices(run.indices.as_ref(), range)),
                buffers: engine::List::Borrowed(arena.alloc_slice_fill_iter(buffers)),
            }),
            instances: range.first_instance..range.first_instance.saturating_add(range.instance_count),
            rasterization: run.rasterization,
            viewport: run.viewport,
            scissor: if run.viewport.is_some() { run.scissor } else { Some(NOTHING) },
            blend_constant: run.blend_constant,
            stencil: run.stencil,
            counts_samples: self.query.is_some(),
            line_stipple: run.line_stipple,
            orders_stores: false,
        }
    }
}
