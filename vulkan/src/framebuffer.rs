//! `VkFramebuffer`.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use ash::vk;

pub(crate) struct Framebuffer {
    /// None if it is imageless. Vulkan keeps them alive for as long as the framebuffer is used.
    pub views: Vec<vk::ImageView>,
    pub layers: u32,
}

object!(Framebuffer, vk::Framebuffer);

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::FramebufferCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::Framebuffer,
) -> Result {
    let count = if info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) { 0 } else { info.attachment_count };
    *out = Framebuffer { views: slice(info.p_attachments, count).to_vec(), layers: info.layers }.into_handle();
    Ok(())
}
