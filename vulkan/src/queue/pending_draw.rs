//! A draw that waits for its pass to run, and the engine's record of it.

use crate::command::Draw;
use crate::command::bind::IndexBuffer;
use crate::command::draw::DrawRange;
use crate::query_pool::Queries;
use ash::vk;
use qlpipe_jit::abi::Words;
use qlpipe_raster::{self as engine, Geometry, Indices, InputAssembly, Mesh, Primitives, Rate, Rect, VertexBuffer};
use qlpipe_spirv::DrawParameter;
use std::borrow::Cow;

/// One range of a draw command.
pub(super) struct PendingDraw<'a> {
    pub draw: &'a Draw,
    pub code: &'a engine::Pipeline,
    pub range: DrawRange,
    /// Its position among the command's ranges.
    pub index: u32,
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

impl PendingDraw<'_> {
    pub fn uniforms(&self, view: u32) -> Cow<'_, Words> {
        let parameters = [
            (DrawParameter::BaseVertex, self.range.vertex_offset.cast_unsigned()),
            (DrawParameter::BaseInstance, self.range.first_instance),
            (DrawParameter::DrawIndex, self.index),
            (DrawParameter::ViewIndex, if self.draw.view_index_is_device_index { 0 } else { view }),
            (DrawParameter::InputLayer, view),
        ];
        self.draw.push_constants.uniforms(&parameters)
    }

    pub unsafe fn record<'a>(&'a self, uniforms: &'a Words) -> engine::Draw<'a> {
        const NOTHING: Rect = Rect { x: 0, y: 0, width: 0, height: 0 };
        let Self { draw, range, .. } = self;
        let buffers = draw.streams.iter().map(|stream| match stream {
            Some(stream) => {
                VertexBuffer { bytes: stream.memory.bytes(), stride: stream.stride, rate: stream.rate, components: 4 }
            }
            None => VertexBuffer { bytes: &[0; 16], stride: 0, rate: Rate::Vertex, components: 4 },
        });
        engine::Draw {
            pipeline: self.code,
            bindings: draw.shader.record(uniforms),
            geometry: Geometry::Mesh(Mesh {
                assembly: InputAssembly { base_vertex: range.vertex_offset, ..draw.assembly },
                primitives: Primitives::Indexed(indices(draw.indices.as_ref(), range)),
                buffers: buffers.collect(),
            }),
            instances: range.first_instance..range.first_instance.saturating_add(range.instance_count),
            rasterization: draw.rasterization,
            viewport: draw.viewport,
            scissor: if draw.viewport.is_some() { draw.scissor } else { Some(NOTHING) },
            blend_constant: draw.blend_constant,
            stencil: draw.stencil,
            counts_samples: self.query.is_some(),
            line_stipple: draw.line_stipple,
            orders_stores: false,
        }
    }
}
