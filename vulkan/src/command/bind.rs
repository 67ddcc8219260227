//! The commands that bind pipelines, descriptor sets, push constants and buffers.

use super::bindings::{BoundResources, BoundSet, BoundShader};
use super::{PushConstants, Recorder, Recording};
use crate::buffer::Buffer;
use crate::descriptor::set::DescriptorSet;
use crate::ffi::{Object, slice};
use crate::memory::MemoryRange;
use crate::physical_device::limits::{MAX_DESCRIPTOR_SETS, MAX_VERTEX_BINDINGS};
use crate::pipeline::{DynamicState, GraphicsState, Pipeline, Variant};
use ash::vk;
use qlpipe_jit::state::{PipelineState, TextureState};
use qlpipe_mir::ResourceId;
use qlpipe_raster::Rate;
use std::ffi::c_void;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct BindPoint {
    pub pipeline: Option<Arc<Pipeline>>,
    /// Each bind point has its own, since a push leaves the values of the stages that it does not name.
    pub push_constants: PushConstants,
    sets: [BoundSet; MAX_DESCRIPTOR_SETS],
    /// The last draw's or dispatch's shader, until another pipeline or set is bound, or a set that was updated.
    shader: Option<Arc<BoundShader>>,
    /// That shader's variant, until another pipeline is bound.
    variant: Option<Arc<Variant>>,
    /// The states of that shader's textures. It is a field only so that its memory is used again.
    textures: Vec<(ResourceId, TextureState)>,
}

impl BindPoint {
    /// The shader that was resolved last.
    pub fn shader(&self) -> &Arc<BoundShader> {
        self.shader.as_ref().expect("a command resolves its shader first")
    }

    /// Those that the [`shader`](Self::shader) takes from the sets that are bound now.
    pub fn dynamic_offsets(&self) -> impl Iterator<Item = u32> {
        self.shader().dynamic_offsets(&self.sets)
    }

    /// Gives the [`shader`](Self::shader) the descriptors that are bound now.
    pub fn resolve(&mut self, state: &DynamicState, recording: &mut Recording) {
        let Pipeline { program, graphics, compiler } = self.pipeline.as_deref().expect("no pipeline is bound");
        let tests = graphics.as_ref().map(|graphics| graphics.tests(state)).unwrap_or_default();
        let has_tests = |variant: &Variant| (variant.state.depth, variant.state.stencil) == tests;
        if self.shader.as_ref().is_some_and(|shader| has_tests(&shader.variant)) {
            return;
        }
        let resources = BoundResources::resolve(&program.linked, &self.sets, &mut self.textures);
        let textures = &self.textures;
        let has_textures =
            |variant: &Variant| variant.state.textures.values().eq(textures.iter().map(|(_, state)| state));
        let variant = self.variant.take().filter(|variant| has_tests(variant) && has_textures(variant));
        let variant = variant.unwrap_or_else(|| {
            let fixed = graphics.as_ref().map(|graphics| graphics.compiled(state)).unwrap_or_default();
            let variant = program.variant(PipelineState { textures: textures.iter().copied().collect(), ..fixed });
            compiler.request(&variant);
            recording.require(&variant);
            variant
        });
        self.variant = Some(Arc::clone(&variant));
        self.shader = Some(Arc::new(BoundShader { variant, resources }));
    }
}

/// The values of one attribute.
pub(crate) struct VertexStream {
    pub memory: MemoryRange,
    pub stride: u32,
    pub rate: Rate,
}

#[derive(Clone, PartialEq)]
pub(crate) struct IndexBuffer {
    pub memory: MemoryRange,
    pub ty: vk::IndexType,
}

#[derive(Default)]
pub(super) struct VertexInput {
    pub indices: Option<IndexBuffer>,
    pub buffers: VertexBuffers,
}

#[derive(Default)]
pub(super) struct VertexBuffers {
    bound: [Option<MemoryRange>; MAX_VERTEX_BINDINGS],
    /// The last draw's streams, until another pipeline or vertex buffer is bound.
    streams: Option<Arc<[Option<VertexStream>]>>,
}

impl VertexBuffers {
    /// One for each of the shader's attributes.
    pub fn streams(&mut self, graphics: &GraphicsState, state: &DynamicState) -> &Arc<[Option<VertexStream>]> {
        let streams = graphics.attributes.iter().map(|attribute| {
            let attribute = attribute.as_ref()?;
            let memory = self.bound[attribute.binding].as_ref()?.part(attribute.offset.into(), vk::WHOLE_SIZE);
            Some(VertexStream { memory, stride: state.strides[attribute.binding].into(), rate: attribute.rate })
        });
        self.streams.get_or_insert_with(|| streams.collect())
    }
}

impl Recorder {
    fn bind_point(&mut self, point: vk::PipelineBindPoint) -> &mut BindPoint {
        if point == vk::PipelineBindPoint::COMPUTE { &mut self.compute } else { &mut self.graphics }
    }
}

pub(crate) fn pipeline(recorder: &mut Recorder, point: vk::PipelineBindPoint, pipeline: Arc<Pipeline>) {
    let is_new = !recorder.bind_point(point).pipeline.as_ref().is_some_and(|bound| Arc::ptr_eq(bound, &pipeline));
    if let Some(graphics) = &pipeline.graphics {
        graphics.bind(recorder.state_mut());
        recorder.vertex_input.buffers.streams.take_if(|_| is_new);
    }
    if is_new {
        let point = recorder.bind_point(point);
        (point.pipeline, point.shader, point.variant) = (Some(pipeline), None, None);
    }
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) unsafe fn descriptor_sets(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let (point, mut offsets) = (recorder.bind_point(point), slice(offsets, offset_count));
    for (bound, &set) in point.sets[first as usize..].iter_mut().zip(slice(sets, count)) {
        let version = DescriptorSet::try_get(set).map_or(0, DescriptorSet::version);
        if bound.set.as_ref().map(DescriptorSet::borrowed_handle) != Some(set) || bound.version != version {
            (bound.set, bound.version, point.shader) = (DescriptorSet::try_share(set), version, None);
        }
        let count = bound.set.as_ref().map_or(0, |set| set.layout.dynamic_count);
        offsets.split_off(..count).expect("there are too few dynamic offsets").clone_into(&mut bound.dynamic_offsets);
    }
}

pub(crate) unsafe fn push_constants(
    recorder: &mut Recorder,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    values: *const c_void,
) {
    use vk::ShaderStageFlags as Stages;
    for (point, own) in [(&mut recorder.graphics, Stages::ALL_GRAPHICS), (&mut recorder.compute, Stages::COMPUTE)] {
        if stages.intersects(own) {
            point.push_constants.write(offset as usize, slice(values.cast(), size));
        }
    }
}

pub(crate) fn index_buffer(recorder: &mut Recorder, buffer: &Buffer, offset: u64, ty: vk::IndexType) {
    recorder.vertex_input.indices = Some(IndexBuffer { memory: buffer.memory().part(offset, vk::WHOLE_SIZE), ty });
}

pub(crate) unsafe fn vertex_buffers(
    recorder: &mut Recorder,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    vertex_buffers2(recorder, first, count, buffers, offsets, std::ptr::null(), std::ptr::null());
}

pub(crate) unsafe fn vertex_buffers2(
    recorder: &mut Recorder,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    for (index, (&buffer, &offset)) in slice(buffers, count).iter().zip(slice(offsets, count)).enumerate() {
        let (binding, size) =
            (first as usize + index, slice(sizes, count).get(index).copied().unwrap_or(vk::WHOLE_SIZE));
        let memory = Buffer::try_get(buffer).map(|buffer| buffer.memory().part(offset, size));
        let (buffers, stride) = (&mut recorder.vertex_input.buffers, recorder.state.strides[binding]);
        let new_stride = slice(strides, count).get(index).map_or(stride, |&stride| stride as u16);
        if buffers.bound[binding] != memory || stride != new_stride {
            (buffers.bound[binding], buffers.streams) = (memory, None);
            recorder.state_mut().strides[binding] = new_stride;
        }
    }
}
