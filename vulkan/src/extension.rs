//! The extensions that the driver offers. Their commands are in `entry`, and their features in `physical_device`.

use crate::ffi::{Result, enumerate_with, strings, text};
use ash::{ext, khr, vk};
use std::ffi::{CStr, c_char};

pub(crate) struct Extension {
    name: &'static CStr,
    version: u32,
}

macro_rules! extensions {
    ($($vendor:ident::$name:ident),* $(,)?) => {
        &[$(Extension { name: $vendor::$name::NAME, version: $vendor::$name::SPEC_VERSION }),*]
    };
}

pub(crate) const INSTANCE: &[Extension] = extensions![
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
    // Presentation.
    ext::headless_surface,
    khr::get_surface_capabilities2,
    khr::surface,
    khr::wayland_surface,
    khr::xcb_surface,
    khr::xlib_surface,
];

pub(crate) const DEVICE: &[Extension] = extensions![
    // Those that were promoted to Vulkan 1.1.
    khr::_16bit_storage,
    khr::bind_memory2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::device_group,
    khr::get_memory_requirements2,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::multiview,
    khr::relaxed_block_layout,
    khr::shader_draw_parameters,
    khr::storage_buffer_storage_class,
    // Those of Vulkan 1.2.
    ext::host_query_reset,
    ext::scalar_block_layout,
    khr::_8bit_storage,
    khr::create_renderpass2,
    khr::depth_stencil_resolve,
    khr::draw_indirect_count,
    khr::image_format_list,
    khr::imageless_framebuffer,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_float16_int8,
    khr::shader_subgroup_extended_types,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    // Those of Vulkan 1.3.
    ext::extended_dynamic_state,
    ext::subgroup_size_control,
    khr::dynamic_rendering,
    khr::synchronization2,
    // Presentation.
    khr::swapchain,
    khr::swapchain_mutable_format,
    // Those that OpenGL needs.
    ext::border_color_swizzle,
    ext::custom_border_color,
    ext::depth_clip_enable,
    ext::line_rasterization,
    ext::non_seamless_cube_map,
    ext::primitive_topology_list_restart,
    ext::provoking_vertex,
    ext::vertex_attribute_divisor,
];

/// The extensions that a program has named, if all are on offer.
pub(crate) unsafe fn enable(
    offered: &[Extension],
    names: *const *const c_char,
    count: u32,
) -> Result<Vec<&'static CStr>> {
    let find = |name: &CStr| offered.iter().map(|extension| extension.name).find(|&own| own == name);
    strings(names, count).map(|name| find(name).ok_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT)).collect()
}

pub(crate) unsafe fn enumerate(
    offered: &[Extension],
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
    }
    enumerate_with(offered, count, out, |extension, out| {
        *out = vk::ExtensionProperties {
            extension_name: text(extension.name.to_bytes()),
            spec_version: extension.version,
        };
    })
}

pub(crate) fn is_for_instances(name: &CStr) -> bool {
    INSTANCE.iter().any(|extension| extension.name == name)
}
