//! What fills each slot of a shader: the descriptors that were bound when a draw or a dispatch was recorded.
//!
//! Dynamic offsets are kept apart and added by the queue, since they are often all that changes from draw to draw.

use crate::buffer_view::BufferView;
use crate::descriptor::set::{BufferRange, Descriptor, DescriptorSet, View};
use crate::image_view::ImageView;
use crate::memory::MemoryRange;
use crate::pipeline::{LinkedShader, Variant};
use bumpalo_herd::Member;
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Sampler, TextureState};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{ResourceId, Type};
use qlpipe_raster::{self as engine, StorageBuffer};
use qlpipe_spirv::{self as spirv, ResourceSlot};
use smallvec::SmallVec;
use std::sync::Arc;

/// Those that a shader uses, in an order of its own.
pub(crate) type DynamicOffsets = SmallVec<[u32; 4]>;

#[derive(Default)]
pub(super) struct BoundSet {
    pub set: Option<Arc<DescriptorSet>>,
    /// The version that the set had when it was bound.
    pub version: u64,
    pub dynamic_offsets: Vec<u32>,
}

/// One of the dynamic offsets of a bound set.
#[derive(Clone, Copy)]
struct OffsetSource {
    set: usize,
    position: usize,
}

struct BoundBuffer {
    /// The whole buffer's.
    memory: MemoryRange,
    offset: u64,
    size: u64,
    /// Which of a command's dynamic offsets it takes, if any.
    dynamic: Option<usize>,
}

impl BoundBuffer {
    /// Adds the source of its dynamic offset, if it has one, to `sources`.
    fn new(range: &BufferRange, source: Option<OffsetSource>, sources: &mut Vec<OffsetSource>) -> Option<Self> {
        let (memory, dynamic) = (range.buffer_memory()?, source.map(|_| sources.len()));
        sources.extend(source);
        Some(Self { memory, offset: range.offset, size: range.size, dynamic })
    }

    fn start(&self, dynamic_offsets: &[u32]) -> u64 {
        self.offset + self.dynamic.map_or(0, |at| u64::from(dynamic_offsets[at]))
    }
}

enum Resource {
    /// The program bound nothing that fits. It reads as zeros.
    Missing,
    UniformBuffer {
        buffer: BoundBuffer,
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

    fn uniform_buffer(buffer: BoundBuffer) -> Self {
        let mut descriptor = [0; _];
        descriptor[Words::PADDING] = buffer.size.div_ceil(size_of::<u32>() as u64) as u32;
        Self::UniformBuffer { buffer, descriptor }
    }
}

pub(super) struct BoundResources {
    by_id: Arena<ResourceId, Resource>,
    storage_buffers: Vec<Option<BoundBuffer>>,
    /// Of those and the storage images together.
    buffer_count: usize,
    offset_sources: Vec<OffsetSource>,
    /// These two spare the queue a search of every draw's resources.
    has_view_copies: bool,
    has_storage_images: bool,
}

/// Calls `look` with a descriptor, if one is bound, and with the source of its dynamic offset.
fn read<T>(
    sets: &[BoundSet],
    slot: spirv::Descriptor,
    look: impl FnOnce(&Descriptor, Option<OffsetSource>) -> Option<T>,
) -> Option<T> {
    let set = sets.get(slot.set as usize)?.set.as_ref()?;
    let position = set.layout.position(slot.binding, slot.element)?;
    let source = position.dynamic_offset.map(|position| OffsetSource { set: slot.set as usize, position });
    look(&set.descriptors()[position.descriptor], source)
}

impl BoundResources {
    /// Also replaces `textures` with the state of each texture, which the code depends on.
    pub fn resolve(linked: &LinkedShader, sets: &[BoundSet], textures: &mut Vec<(ResourceId, TextureState)>) -> Self {
        let (mut has_view_copies, mut has_storage_images, mut offset_sources) = (false, false, Vec::new());
        textures.clear();
        let resources = linked.slots.resources.iter().map(|(id, &slot)| {
            let (ResourceSlot::UniformBuffer(own) | ResourceSlot::Image { image: own, .. }) = slot;
            let resource = read(sets, own, |descriptor, source| match &descriptor.view {
                View::None => None,
                View::Buffer(range) => {
                    BoundBuffer::new(range, source, &mut offset_sources).map(Resource::uniform_buffer)
                }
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
            read(sets, slot, |descriptor, source| match &descriptor.view {
                View::Buffer(range) => BoundBuffer::new(range, source, &mut offset_sources),
                _ => None,
            })
        });
        let storage_buffers = buffers.collect();
        Self {
            by_id: resources,
            storage_buffers,
            buffer_count: linked.shader.buffer_count(),
            offset_sources,
            has_view_copies,
            has_storage_images,
        }
    }
}

/// Code, with all that it reads and writes through descriptors.
pub(crate) struct BoundShader {
    pub variant: Arc<Variant>,
    pub(super) resources: BoundResources,
}

impl BoundShader {
    /// The dynamic offsets that a command takes from the sets that are bound now.
    pub(super) fn dynamic_offsets(&self, sets: &[BoundSet]) -> impl Iterator<Item = u32> {
        self.resources.offset_sources.iter().map(|source| sets[source.set].dynamic_offsets[source.position])
    }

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

    /// The engine's record, with its lists in `arena`. The program's barriers must keep others from writing what it reads.
    pub unsafe fn record<'a>(
        &'a self,
        uniforms: &'a Words,
        dynamic_offsets: &[u32],
        arena: &Member<'a>,
    ) -> engine::Bindings<'a> {
        let nothing = || StorageBuffer::exclusive(&mut []);
        let resources = self.resources.by_id.values().map(|resource| match resource {
            // A texel buffer is read as a storage buffer.
            Resource::Missing | Resource::TexelBuffer(_) => engine::Resource::UNUSED,
            Resource::UniformBuffer { buffer, descriptor } => engine::Resource {
                words: buffer.memory.padded_words(buffer.start(dynamic_offsets), buffer.size),
                descriptor: Some(descriptor),
            },
            Resource::Image(view, descriptor) => view.resource(descriptor.as_ref()),
        });
        let buffers = self.resources.storage_buffers.iter().map(|buffer| match buffer {
            Some(buffer) => buffer.memory.storage_part(buffer.start(dynamic_offsets), buffer.size),
            None => nothing(),
        });
        let images = self.storage_images().map(|resource| match resource {
            Resource::Image(view, _) => view.storage(),
            Resource::TexelBuffer(view) => view.storage(),
            _ => nothing(),
        });
        let (count, mut buffers) = (self.resources.buffer_count, buffers.chain(images));
        let buffers = arena.alloc_slice_fill_with(count, |_| buffers.next().expect("each slot has one"));
        engine::Bindings {
            uniforms,
            resources: engine::List::Borrowed(arena.alloc_slice_fill_iter(resources)),
            buffers: engine::List::Borrowed(buffers),
        }
    }

    /// Refreshes the borders of the images that it may have stored to, so that they can be sampled.
    pub unsafe fn finish_stores(&self) {
        self.storage_images().filter_map(Resource::image).for_each(|view| view.finish_stores());
    }
}
