//! The memory that buffers and images require, and binding them to it.

use crate::buffer::Buffer;
use crate::device::Device;
use crate::ffi::{Object, Result, find, find_mut, slice};
use crate::image::Image;
use crate::memory::{DeviceMemory, MemoryRange};
use crate::wsi::swapchain::Swapchain;
use ash::vk;
use std::sync::Arc;

pub(crate) fn bind_buffer(_: &Device, buffer: &Buffer, memory: Arc<DeviceMemory>, offset: u64) -> Result {
    buffer.bind(MemoryRange::whole(memory).part(offset, vk::WHOLE_SIZE));
    Ok(())
}

pub(crate) fn bind_image(_: &Device, image: &Image, memory: Arc<DeviceMemory>, offset: u64) -> Result {
    image.bind(MemoryRange::whole(memory).part(offset, image.requirements().size))
}

pub(crate) unsafe fn bind_buffers(device: &Device, count: u32, infos: *const vk::BindBufferMemoryInfo<'_>) -> Result {
    slice(infos, count).iter().try_for_each(|info| {
        bind_buffer(device, Buffer::get(info.buffer), DeviceMemory::share(info.memory), info.memory_offset)
    })
}

/// `vkBindImageMemory2`, which can also make an image an alias of a swapchain's.
pub(crate) unsafe fn bind_images(device: &Device, count: u32, infos: *const vk::BindImageMemoryInfo<'_>) -> Result {
    slice(infos, count).iter().try_for_each(|info| {
        let aliased = find::<vk::BindImageMemorySwapchainInfoKHR<'_>>(info.p_next)
            .and_then(|it| Some(Swapchain::try_get(it.swapchain)?.memory_of(it.image_index)));
        match aliased {
            Some(memory) => Image::get(info.image).bind(MemoryRange::whole(memory)),
            None => bind_image(device, Image::get(info.image), DeviceMemory::share(info.memory), info.memory_offset),
        }
    })
}

pub(crate) fn get_buffer_requirements(_: &Device, buffer: &Buffer, out: &mut vk::MemoryRequirements) {
    *out = buffer.requirements();
}

pub(crate) fn get_image_requirements(_: &Device, image: &Image, out: &mut vk::MemoryRequirements) {
    *out = image.requirements();
}

pub(crate) unsafe fn get_buffer_requirements2(
    _: &Device,
    info: &vk::BufferMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    fill_requirements(Buffer::get(info.buffer).requirements(), out);
}

pub(crate) unsafe fn get_image_requirements2(
    _: &Device,
    info: &vk::ImageMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    fill_requirements(Image::get(info.image).requirements(), out);
}

unsafe fn fill_requirements(requirements: vk::MemoryRequirements, out: &mut vk::MemoryRequirements2<'_>) {
    out.memory_requirements = requirements;
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements<'_>>(out.p_next) {
        *dedicated = dedicated.prefers_dedicated_allocation(false).requires_dedicated_allocation(false);
    }
}

/// No image is sparse, so none has such requirements. This serves both forms of the command.
pub(crate) fn get_sparse_requirements<Subject: Copy, Out>(_: &Device, _: Subject, count: &mut u32, _: *mut Out) {
    *count = 0;
}
