//! `VkDescriptorSet`, and its updates.

use super::layout::SetLayout;
use crate::buffer::Buffer;
use crate::buffer_view::BufferView;
use crate::device::Device;
use crate::ffi::{Object, object, slice};
use crate::image_view::ImageView;
use crate::memory::MemoryRange;
use crate::sampler::Sampler;
use ash::vk::{self, DescriptorType as Type};
use parking_lot::{RwLock, RwLockReadGuard};
use qlpipe_jit::state;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

/// It does not keep what it names alive, since programs leave stale descriptors in sets that live long.
#[derive(Clone, Default)]
pub(crate) struct Descriptor {
    pub view: View,
    pub sampler: Option<state::Sampler>,
}

#[derive(Clone, Default)]
pub(crate) enum View {
    #[default]
    None,
    Buffer(BufferRange),
    Image(Weak<ImageView>),
    TexelBuffer(Weak<BufferView>),
}

#[derive(Clone)]
pub(crate) struct BufferRange {
    buffer: Weak<Buffer>,
    pub offset: u64,
    pub size: u64,
}

impl BufferRange {
    /// The memory of the whole buffer, unless that has been destroyed.
    pub fn buffer_memory(&self) -> Option<MemoryRange> {
        Some(self.buffer.upgrade()?.memory().clone())
    }
}

pub(crate) struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    descriptors: RwLock<Vec<Descriptor>>,
    /// How often they have been updated.
    version: AtomicU64,
}

object!(DescriptorSet, vk::DescriptorSet);

/// Descriptors of one type to write, from an array of the struct or handle that Vulkan uses for that type.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub binding: u32,
    pub element: u32,
    pub count: u32,
    pub ty: Type,
    /// The bytes from one entry of the array to the next.
    pub stride: usize,
}

impl DescriptorSet {
    pub(super) fn new(layout: Arc<SetLayout>) -> Self {
        let descriptors = layout.samplers.iter().map(|&sampler| Descriptor { view: View::None, sampler }).collect();
        Self { layout, descriptors: RwLock::new(descriptors), version: AtomicU64::new(0) }
    }

    pub fn descriptors(&self) -> RwLockReadGuard<'_, Vec<Descriptor>> {
        self.descriptors.read()
    }

    pub fn version(&self) -> u64 {
        self.version.load(Ordering::Relaxed)
    }

    /// Replaces descriptors and keeps their immutable samplers. `make` gets the index of each, and whether it has one.
    fn replace(&self, binding: u32, element: u32, count: u32, mut make: impl FnMut(usize, bool) -> Descriptor) {
        let (start, mut descriptors) = (self.layout.start_of(binding, element), self.descriptors.write());
        self.version.store(self.version() + 1, Ordering::Relaxed);
        for index in 0..count as usize {
            let immutable = self.layout.samplers[start + index];
            let Descriptor { view, sampler } = make(index, immutable.is_some());
            descriptors[start + index] = Descriptor { view, sampler: immutable.or(sampler) };
        }
    }

    pub(super) unsafe fn write(&self, Write { binding, element, count, ty, stride }: Write, entries: *const u8) {
        self.replace(binding, element, count, |index, has_sampler| {
            let entry = entries.add(index * stride);
            let image = || entry.cast::<vk::DescriptorImageInfo>().read_unaligned();
            let takes_sampler = matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) && !has_sampler;
            let sampler = takes_sampler.then(|| Sampler::try_get(image().sampler)).flatten().map(|sampler| sampler.0);
            let view = match InfoArray::of(ty) {
                _ if ty == Type::SAMPLER => None,
                InfoArray::Image => weak(image().image_view).map(View::Image),
                InfoArray::TexelBuffer => weak(entry.cast::<vk::BufferView>().read_unaligned()).map(View::TexelBuffer),
                InfoArray::Buffer => buffer_range(entry.cast::<vk::DescriptorBufferInfo>().read_unaligned()),
            };
            Descriptor { view: view.unwrap_or_default(), sampler }
        });
    }
}

/// Which of a write's arrays holds descriptors of some type.
enum InfoArray {
    Image,
    TexelBuffer,
    Buffer,
}

impl InfoArray {
    fn of(ty: Type) -> Self {
        match ty {
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffer,
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Self::Buffer,
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffer,
            _ => Self::Image,
        }
    }
}

unsafe fn weak<T: Object>(handle: T::Handle) -> Option<Weak<T>> {
    T::try_share(handle).as_ref().map(Arc::downgrade)
}

unsafe fn buffer_range(info: vk::DescriptorBufferInfo) -> Option<View> {
    let size = Buffer::try_get(info.buffer)?.memory().part(info.offset, info.range).len();
    Some(View::Buffer(BufferRange { buffer: weak(info.buffer)?, offset: info.offset, size: size as u64 }))
}

pub(crate) unsafe fn update(
    _: &Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet<'_>,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet<'_>,
) {
    fn array<T>(entries: *const T) -> (*const u8, usize) {
        (entries.cast(), size_of::<T>())
    }
    for write in slice(writes, write_count) {
        let (ty, count) = (write.descriptor_type, write.descriptor_count);
        let (entries, stride) = match InfoArray::of(ty) {
            InfoArray::Image => array(write.p_image_info),
            InfoArray::TexelBuffer => array(write.p_texel_buffer_view),
            InfoArray::Buffer => array(write.p_buffer_info),
        };
        let (binding, element) = (write.dst_binding, write.dst_array_element);
        DescriptorSet::get(write.dst_set).write(Write { binding, element, count, ty, stride }, entries);
    }
    for copy in slice(copies, copy_count) {
        let (source, count) = (DescriptorSet::get(copy.src_set), copy.descriptor_count);
        let start = source.layout.start_of(copy.src_binding, copy.src_array_element);
        // Copied out first, because the two sets may be one.
        let copied = source.descriptors()[start..][..count as usize].to_vec();
        let destination = DescriptorSet::get(copy.dst_set);
        destination.replace(copy.dst_binding, copy.dst_array_element, count, |index, _| copied[index].clone());
    }
}
