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

#[derive(Default)]
pub(super) struct BoundSet {
    pub set: Option<Arc<DescriptorSet>>,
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
    fn image(&self) -> Option<&ImageView> {
        if let Self::Image(view, _) = self { Some(view) } else { None }
    }

    fn uniform_buffer(range: &BufferRange, dynamic_offset: u32) -> Option<Self> {
        let mut descriptor = [0; _];
        descriptor[Words::PADDING] = range.size.div_ceil(size_of::<u32>() as u64) as u32;
        Some(Self::UniformBuffer { memory: range.memory(dynamic_offset)?, descriptor })
    }
}

pub(super) struct BoundResources {
    by_id: Arena<ResourceId, Resource>,
    storage_buffers: Vec<Option<MemoryRange>>,
    /// These two spare the queue a search of every draw's resources.
    has_view_copies: bool,
    has_storage_images: bool,
}

/// Calls `look` with a descriptor, if one is bound, and with its dynamic offset or 0.
fn read<T>(sets: &[BoundSet], slot: spirv::Descriptor, look: impl FnOnce(&Descriptor, u32) -> Option<T>) -> Option<T> {
    let BoundSet { set, dynamic_offsets } = sets.get(slot.set as usize)?;
    let set = set.as_ref()?;
    let position = set.layout.position(slot.binding, slot.element)?;
    look(&set.descriptors()[position.descriptor], position.dynamic_offset.map_or(0, |at| dynamic_offsets[at]))
}

impl BoundResources {
    /// Also replaces `textures` with the state of each texture, which the code depends on.
    pub fn resolve(linked: &LinkedShader, sets: &[BoundSet], textures: &mut Vec<(ResourceId, TextureState)>) -> Self {
        let (mut has_view_copies, mut has_storage_images) = (false, false);
        textures.clear();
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
                        has_view_copies |= view.has_copy();
                        has_storage_images |= ty.is_storage;
                        state
                    }
                    Resource::TexelBuffer(view) => view.texture_state(),
                    _ => TextureState::new(ty.dimension, Format::of_words(ty.scalar, 1), sampler),
                };
                // The shader's dimension is not the view's for an input attachment, which it reads as an array.
                textures.push((id, TextureState { dimension: ty.dimension, ..state }));
            }
            resource
        });
        let resources = resources.collect();
        let buffers = linked.slots.buffers.values().map(|&slot| {
            read(sets, slot, |it, offset| if let View::Buffer(range) = &it.view { range.memory(offset) } else { None })
        });
        Self { by_id: resources, storage_buffers: buffers.collect(), has_view_copies, has_storage_images }
    }
}

/// Code, with all that it reads and writes through descriptors.
pub(crate) struct BoundShader {
    pub variant: Arc<Variant>,
    pub(super) resources: BoundResources,
}

impl BoundShader {
    fn storage_images(&self) -> impl Iterator<Item = &Resource> {
        self.variant.linked.shader.storage_images().map(|(id, _)| &self.resources.by_id[id])
    }

    pub fn has_storage_images(&self) -> bool {
        self.resources.has_storage_images
    }

    /// Brings up to date the copies that it reads in place of images.
    pub unsafe fn update_view_copies(&self) {
        if self.resources.has_view_copies {
            self.resources.by_id.values().filter_map(Resource::image).for_each(|view| view.update_copy());
        }
    }

    /// The engine's record. The program's barriers must keep others from writing what it reads.
    pub unsafe fn record<'a>(&'a self, uniforms: &'a Words) -> engine::Bindings<'a> {
        let nothing = || StorageBuffer::exclusive(&mut []);
        let resources = self.resources.by_id.values().map(|resource| match resource {
            // A texel buffer is read as a storage buffer.
            Resource::Missing | Resource::TexelBuffer(_) => engine::Resource::UNUSED,
            Resource::UniformBuffer { memory, descriptor } => {
                engine::Resource { words: memory.padded_words(), descriptor: Some(descriptor) }
            }
            Resource::Image(view, descriptor) => view.resource(descriptor.as_ref()),
        });
        let buffers =
            self.resources.storage_buffers.iter().map(|memory| memory.as_ref().map_or_else(nothing, |it| it.storage()));
        let images = self.storage_images().map(|resource| match resource {
            Resource::Image(view, _) => view.storage(),
            Resource::TexelBuffer(view) => view.storage(),
            _ => nothing(),
        });
        engine::Bindings { uniforms, resources: resources.collect(), buffers: buffers.chain(images).collect() }
    }

    /// Refreshes the borders of the images that it may have stored to, so that they can be sampled.
    pub unsafe fn finish_stores(&self) {
        self.storage_images().filter_map(Resource::image).for_each(|view| view.finish_stores());
    }
}
