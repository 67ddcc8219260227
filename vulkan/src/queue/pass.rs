//! Collects the draws of a rendering and gives them to the engine together, so that a pixel which a later draw hides is
//! never shaded. Only a barrier, or a clear among the draws, makes it take more than one of the engine's passes.

use super::shading::{Outcome, Shading, conclude, uniforms};
use crate::command::Draw;
use crate::command::bind::IndexBuffer;
use crate::command::draw::DrawRange;
use crate::query_pool::Queries;
use crate::rendering::{Attachment, Rendering, Slot, Views, rect};
use ash::vk;
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::Format;
use qlpipe_jit::headroom;
use qlpipe_raster::{
    self as engine, Geometry, Indices, InputAssembly, LoadOp, Mesh, Primitives, Rate, Rect, StoreOp, VertexBuffer,
};
use qlpipe_spirv::DrawParameter;
use rayon::prelude::*;

/// More draws than this go to the engine in parts, which bounds the memory that their records take.
const MAX_PENDING: usize = 1 << 16;

/// The heap's reserve holds the records of this many draws. Beyond them, a pass grows only while there is room.
const MAX_UNCHECKED: usize = 512;

/// What the records of a draw take if each of their blocks is given a page, as happens when memory is short.
const MAX_DRAW_BYTES: usize = 32 << 10;

/// Fewer records than this are not worth handing to another thread.
const RECORDS_PER_JOB: usize = 256;

/// One range of a draw command.
struct Pending<'a> {
    draw: &'a Draw,
    range: DrawRange,
    /// Its position among the command's ranges.
    index: u32,
    query: Option<&'a Queries>,
}

pub(super) struct Pass<'a> {
    shading: Shading<'a>,
    /// Its attachments say which clears are still to be done.
    rendering: Rendering,
    pending: Vec<Pending<'a>>,
}

impl<'a> Pass<'a> {
    pub fn new(shading: Shading<'a>, rendering: Rendering) -> Self {
        Self { shading, rendering, pending: Vec::new() }
    }

    pub fn view_count(&self) -> usize {
        self.rendering.view_count()
    }

    pub unsafe fn draw(&mut self, draw: &'a Draw, query: Option<&'a Queries>) -> Outcome {
        if draw.viewport.is_none() && !draw.shader.variant.code(self.shading.settings)?.has_side_effects() {
            return Ok(());
        }
        for (index, range) in (0..).zip(draw.ranges()).filter(|(_, it)| it.index_count > 0 && it.instance_count > 0) {
            let pending = Pending { draw, range, index, query };
            if draw.viewport.is_none() {
                // Only its vertex stage runs, and its pipeline need not suit the attachments.
                let rendering = Rendering { attachments: Vec::new(), ..self.rendering.clone() };
                Self { shading: self.shading, rendering, pending: vec![pending] }.finish()?;
                continue;
            }
            if self.is_full() {
                self.flush()?;
            }
            self.pending.push(pending);
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        let len = self.pending.len();
        let is_doubling = len >= MAX_UNCHECKED && len.is_power_of_two();
        is_doubling && (len == MAX_PENDING || headroom::check(2 * len * MAX_DRAW_BYTES).is_err())
    }

    pub unsafe fn clear(&mut self, values: &[(Slot, vk::ClearValue)], area: &vk::ClearRect) -> Outcome {
        let clear = |attachment: &mut Attachment| {
            let value = values.iter().rfind(|(slot, _)| *slot == attachment.slot);
            value.inspect(|&&(_, value)| attachment.clear(value, Views::ALL)).is_some()
        };
        let (layers, area) = (area.base_array_layer..area.base_array_layer + area.layer_count, rect(area.rect));
        let is_whole =
            area == self.rendering.area && (self.rendering.view_mask != 0 || layers == self.rendering.layers);
        if !is_whole || !self.pending.is_empty() {
            self.flush()?;
        }
        if is_whole {
            self.rendering.attachments.iter_mut().for_each(|attachment| _ = clear(attachment));
            return Ok(());
        }
        let mut part = Self::new(self.shading, Rendering { area, layers, ..self.rendering.clone() });
        part.rendering.attachments.retain_mut(clear);
        part.flush()
    }

    /// Brings the attachments' memory up to date.
    pub unsafe fn flush(&mut self) -> Outcome {
        self.run(false)?;
        self.pending.clear();
        self.rendering.attachments.iter_mut().for_each(|attachment| attachment.cleared = Views::NONE);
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
            self.run_layer(layer, if has_draws { &self.pending } else { &[] }, is_last)?;
        }
        for same in self.pending.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.draw.shader, &b.draw.shader)) {
            same[0].draw.shader.finish_stores();
        }
        Ok(())
    }

    unsafe fn run_layer(&self, layer: u32, pending: &[Pending<'_>], is_last: bool) -> Outcome {
        let uses: Vec<_> = self.rendering.attachments.iter().map(|it| Use::new(it, layer, pending, is_last)).collect();
        if pending.is_empty() && uses.iter().all(|it| !it.is_stored && !it.is_resolved) {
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
        if !has(Slot::Stencil) {
            attachments.push(absent(Format::Stencil8));
        }
        if !has(Slot::Depth) {
            attachments.insert(attachments.len() - 1, absent(Format::Depth32Float));
        }
        let uniforms: Vec<_> = pending.par_iter().with_min_len(RECORDS_PER_JOB).map(|it| it.uniforms(layer)).collect();
        let draws = pending.par_iter().zip(&uniforms).with_min_len(RECORDS_PER_JOB);
        let draws = draws.map(|(it, uniforms)| it.record(self.shading, uniforms)).collect::<Outcome<Vec<_>>>()?;
        let pass = engine::Pass { attachments, area: Some(self.rendering.area), observers: self.shading.observers() };
        let report =
            conclude(self.shading.engine.render(pass, &draws), |draw| &pending[draw].draw.shader.variant.linked)?;
        for (&draw, &samples) in &report.samples_passed {
            pending[draw].query.inspect(|query| query.add(samples));
        }
        uses.iter().for_each(|it| it.finish(layer));
        Ok(())
    }
}

/// What one of the engine's passes does with one layer of an attachment.
struct Use<'a> {
    attachment: &'a Attachment,
    load: LoadOp,
    is_stored: bool,
    is_resolved: bool,
}

impl<'a> Use<'a> {
    fn new(attachment: &'a Attachment, layer: u32, pending: &[Pending<'_>], is_last: bool) -> Self {
        let is_cleared = attachment.cleared.has(layer);
        // What no draw changes is not stored, since shaders may be sampling it.
        let is_drawn = pending.iter().any(|Pending { draw, .. }| match (attachment.slot, &draw.shader.variant.state) {
            (Slot::Color(_), _) => true,
            (Slot::Depth, state) => state.depth.is_some_and(|depth| depth.write),
            (Slot::Stencil, state) => state.stencil.is_some(),
        });
        Self {
            attachment,
            load: if is_cleared { LoadOp::Clear(attachment.clear_pixel) } else { LoadOp::Keep },
            is_stored: (is_cleared || is_drawn) && !(is_last && attachment.discarded.has(layer)),
            is_resolved: is_last && attachment.resolve.is_some(),
        }
    }

    fn resolve(&self) -> Option<&'a crate::image_view::ImageView> {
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

impl Pending<'_> {
    fn uniforms(&self, view: u32) -> Words {
        let parameters = [
            (DrawParameter::BaseVertex, self.range.vertex_offset.cast_unsigned()),
            (DrawParameter::BaseInstance, self.range.first_instance),
            (DrawParameter::DrawIndex, self.index),
            (DrawParameter::ViewIndex, if self.draw.view_index_is_device_index { 0 } else { view }),
            (DrawParameter::InputLayer, view),
        ];
        uniforms(&self.draw.push_constants, &parameters)
    }

    unsafe fn record<'a>(&'a self, shading: Shading<'_>, uniforms: &'a Words) -> Outcome<engine::Draw<'a>> {
        const NOTHING: Rect = Rect { x: 0, y: 0, width: 0, height: 0 };
        let Self { draw, range, .. } = self;
        let buffers = draw.streams.iter().map(|stream| match stream {
            Some(stream) => {
                VertexBuffer { bytes: stream.memory.bytes(), stride: stream.stride, rate: stream.rate, components: 4 }
            }
            None => VertexBuffer { bytes: &[0; 16], stride: 0, rate: Rate::Vertex, components: 4 },
        });
        Ok(engine::Draw {
            pipeline: draw.shader.variant.code(shading.settings)?,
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
        })
    }
}
