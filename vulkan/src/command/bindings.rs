//! What fills each slot of a shader: the descriptors that were bound when a draw or a dispatch was recorded.

use crate::buffer_view::BufferView;
use crate::descriptor::set::{BufferRange, Descriptor, DescriptorSet, View};
use crate::image_view::ImageView;
use crate::memory::MemoryRange;
use crate::pipeline::{LinkedShader, Variant};
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Sampler, TextureState};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{ResourceId, Type};
use qlpipe_raster::{self as engine, StorageBuffer};
use qlpipe_spirv::{self as spirv, ResourceSlot};
use std::sync::Arc;

pub(super) struct BoundSet {
    pub set: Arc<DescriptorSet>,
    pub dynamic_offsets: Vec<u32>,
}

enum Resource {
    /// The program bound nothing that fits. It reads as zeros.
    Missing,
    UniformBuffer {
        memory: MemoryRange,
        /// Its length in words, with padding.
        descriptor: [u32; 1 + 2 * Words::PADDING],
    },
    /// With the descriptor that holds its sampler's numbers, if it needs one.
    Image(Arc<ImageView>, Option<Words>),
    TexelBuffer(Arc<BufferView>),
}

impl Resource {
    fn uniform_buffer(range: &BufferRange, dynamic_offset: u32) -> Option<Self> {
        let mut descriptor = [0; _];
        descriptor[Words::PADDING] = range.size.div_ceil(size_of::<u32>() as u64) as u32;
        Some(Self::UniformBuffer { memory: range.memory(dynamic_offset)?, descriptor })
    }
}

pub(super) struct Slots {
    resources: Arena<ResourceId, Resource>,
    buffers: Vec<Option<MemoryRange>>,
}

/// Looks at a descriptor, and at its dynamic offset or 0.
fn read<T>(
    sets: &[Option<BoundSet>],
    slot: spirv::Descriptor,
    look: impl FnOnce(&Descriptor, u32) -> Option<T>,
) -> Option<T> {
    let BoundSet { set, dynamic_offsets } = sets.get(slot.set as usize)?.as_ref()?;
    let position = set.layout.position(slot.binding, slot.element)?;
    look(&set.descriptors()[position.descriptor], position.dynamic_offset.map_or(0, |at| dynamic_offsets[at]))
}

impl Slots {
    /// Also gives the state of each texture, which the code depends on.
    pub fn resolve(linked: &LinkedShader, sets: &[Option<BoundSet>]) -> (Self, Vec<(ResourceId, TextureState)>) {
        let mut textures = Vec::new();
        let resources = linked.slots.resources.iter().map(|(id, &slot)| {
            let (ResourceSlot::UniformBuffer(own) | ResourceSlot::Image { image: own, .. }) = slot;
            let resource = read(sets, own, |descriptor, offset| match &descriptor.view {
                View::None => None,
                View::Buffer(range) => Resource::uniform_buffer(range, offset),
                View::Image(view) => view.upgrade().map(|view| Resource::Image(view, None)),
                View::TexelBuffer(view) => view.upgrade().map(Resource::TexelBuffer),
            });
            let mut resource = resource.unwrap_or(Resource::Missing);
            if let (ResourceSlot::Image { sampler, .. }, &Type::Texture(ty)) = (slot, &linked.shader.resources[id].ty) {
                let sampler: Sampler =
                    sampler.and_then(|slot| read(sets, slot, |it, _| it.sampler)).unwrap_or_default();
                let state = match &mut resource {
                    Resource::Image(view, descriptor) => {
                        let state = view.texture_state(sampler);
                        *descriptor = view.descriptor_for(state);
                        state
                    }
                    Resource::TexelBuffer(view) => view.texture_state(sampler),
                    _ => TextureState::new(ty.dimension, Format::of_words(ty.scalar, 1), sampler),
                };
                // They differ for an input attachment, which is read as an array of views.
                textures.push((id, TextureState { dimension: ty.dimension, ..state }));
            }
            resource
        });
        let resources = resources.collect();
        let buffers = linked.slots.buffers.values().map(|&slot| {
            read(sets, slot, |it, offset| if let View::Buffer(range) = &it.view { range.memory(offset) } else { None })
        });
        (Self { resources, buffers: buffers.collect() }, textures)
    }
}

/// Code, with all that it reads and writes through descriptors.
pub(crate) struct BoundShader {
    pub variant: Arc<Variant>,
    pub(super) slots: Slots,
}

impl BoundShader {
    fn storage_images(&self) -> impl Iterator<Item = &Resource> {
        self.variant.linked.shader.storage_images().map(|(id, _)| &self.slots.resources[id])
    }

    /// The engine's record. The program's barriers must keep others from writing what it reads.
    pub unsafe fn record<'a>(&'a self, uniforms: &'a Words) -> engine::Bindings<'a> {
        let nothing = || StorageBuffer::exclusive(&mut []);
        let resources = self.slots.resources.values().map(|resource| match resource {
            Resource::Missing => engine::Resource::UNUSED,
            Resource::UniformBuffer { memory, descriptor } => {
                engine::Resource { words: memory.padded_words(), descriptor: Some(descriptor) }
            }
            Resource::Image(view, descriptor) => view.resource(descriptor.as_ref()),
            Resource::TexelBuffer(view) => view.resource(),
        });
        let buffers = self.slots.buffers.iter().map(|memory| memory.as_ref().map_or_else(nothing, |it| it.storage()));
        let images = self.storage_images().map(|resource| match resource {
            Resource::Image(view, _) => view.storage(),
            Resource::TexelBuffer(view) => view.storage(),
            _ => nothing(),
        });
        engine::Bindings { uniforms, resources: resources.collect(), buffers: buffers.chain(images).collect() }
    }

    /// Makes the images that it may have stored to fit for sampling.
    pub unsafe fn finish_stores(&self) {
        for resource in self.storage_images() {
            if let Resource::Image(view, _) = resource {
                view.finish_stores();
            }
        }
    }
}
