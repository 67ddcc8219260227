//! `VkSurfaceKHR`, and what a program can ask about one.

use super::Window;
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, enumerate, enumerate_with, object};
use crate::physical_device::PhysicalDevice;
use ash::vk::{self, ImageUsageFlags as Usage};
use qlpipe_raster::MAX_SIZE;
use std::sync::Arc;

const FORMATS: [vk::SurfaceFormatKHR; 2] = [
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_UNORM, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_SRGB, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
];

/// With one image, a program could not record a frame while the last one is drawn.
const MIN_IMAGES: u32 = 2;

/// Vulkan's value for the extent of a surface that takes its swapchain's.
const ANY_SIZE: vk::Extent2D = square(u32::MAX);

const fn square(side: u32) -> vk::Extent2D {
    vk::Extent2D { width: side, height: side }
}

pub(crate) struct Surface {
    pub(super) window: Arc<dyn Window>,
}

object!(Surface, vk::SurfaceKHR);

impl Surface {
    pub(super) fn create(window: impl Window + 'static) -> vk::SurfaceKHR {
        Self { window: Arc::new(window) }.into_handle()
    }
}

pub(crate) unsafe fn destroy(_: vk::Instance, surface: vk::SurfaceKHR, _: Allocator<'_>) {
    Surface::release(surface);
}

pub(crate) fn get_support(_: &PhysicalDevice, _: u32, surface: &Surface, out: &mut vk::Bool32) -> Result {
    *out = surface.window.properties()?.is_supported.into();
    Ok(())
}

pub(crate) fn get_capabilities(_: &PhysicalDevice, surface: &Surface, out: &mut vk::SurfaceCapabilitiesKHR) -> Result {
    let size = surface.window.size()?;
    *out = vk::SurfaceCapabilitiesKHR {
        min_image_count: MIN_IMAGES,
        max_image_count: 0,
        current_extent: size.unwrap_or(ANY_SIZE),
        min_image_extent: size.unwrap_or(square(1)),
        max_image_extent: size.unwrap_or(square(MAX_SIZE)),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: surface.window.properties()?.composite_alpha,
        supported_usage_flags: Usage::COLOR_ATTACHMENT
            | Usage::INPUT_ATTACHMENT
            | Usage::SAMPLED
            | Usage::STORAGE
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST,
    };
    Ok(())
}

pub(crate) unsafe fn get_capabilities2(
    device: &PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR<'_>,
    out: &mut vk::SurfaceCapabilities2KHR<'_>,
) -> Result {
    get_capabilities(device, Surface::get(info.surface), &mut out.surface_capabilities)
}

pub(crate) unsafe fn get_formats(
    _: &PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> Result {
    enumerate(&FORMATS, count, out)
}

pub(crate) unsafe fn get_formats2(
    _: &PhysicalDevice,
    _: &vk::PhysicalDeviceSurfaceInfo2KHR<'_>,
    count: &mut u32,
    out: *mut vk::SurfaceFormat2KHR<'_>,
) -> Result {
    enumerate_with(&FORMATS, count, out, |&format, out| out.surface_format = format)
}

pub(crate) unsafe fn get_present_modes(
    _: &PhysicalDevice,
    surface: &Surface,
    count: &mut u32,
    out: *mut vk::PresentModeKHR,
) -> Result {
    enumerate(surface.window.properties()?.present_modes, count, out)
}

pub(crate) unsafe fn get_present_rectangles(
    _: &PhysicalDevice,
    surface: &Surface,
    count: &mut u32,
    out: *mut vk::Rect2D,
) -> Result {
    enumerate(&[surface.window.size()?.unwrap_or(square(MAX_SIZE)).into()], count, out)
}

/// A group has one device, which presents its own images.
pub(crate) fn get_group_capabilities(_: &Device, out: &mut vk::DeviceGroupPresentCapabilitiesKHR<'_>) -> Result {
    out.present_mask = std::array::from_fn(|device| u32::from(device == 0));
    out.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub(crate) fn get_group_modes(_: &Device, _: vk::SurfaceKHR, out: &mut vk::DeviceGroupPresentModeFlagsKHR) -> Result {
    *out = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}
