//! The optional features that the device has.

use crate::ffi::{Result, chain};
use ash::vk::{self, TaggedStructure};
use std::ffi::c_void;

pub(super) fn core() -> vk::PhysicalDeviceFeatures {
    vk::PhysicalDeviceFeatures::default()
        .alpha_to_one(true)
        .depth_bias_clamp(true)
        .depth_clamp(true)
        .draw_indirect_first_instance(true)
        .dual_src_blend(true)
        .fill_mode_non_solid(true)
        .fragment_stores_and_atomics(true)
        .full_draw_index_uint32(true)
        .image_cube_array(true)
        .independent_blend(true)
        .inherited_queries(true)
        .large_points(true)
        .logic_op(true)
        .multi_draw_indirect(true)
        .occlusion_query_precise(true)
        .robust_buffer_access(true)
        .sample_rate_shading(true)
        .sampler_anisotropy(true)
        .shader_clip_distance(true)
        .shader_image_gather_extended(true)
        .shader_int16(true)
        .shader_int64(true)
        .shader_sampled_image_array_dynamic_indexing(true)
        .shader_storage_buffer_array_dynamic_indexing(true)
        .shader_storage_image_array_dynamic_indexing(true)
        .shader_storage_image_extended_formats(true)
        .shader_storage_image_read_without_format(true)
        .shader_storage_image_write_without_format(true)
        .shader_uniform_buffer_array_dynamic_indexing(true)
        .texture_compression_bc(true)
        .vertex_pipeline_stores_and_atomics(true)
        .wide_lines(true)
}

/// Defines `visit`, which gives a closure each flag of the known structs in a chain, and whether the device has it.
macro_rules! chained_features {
    ($($Struct:ident { $($flag:ident: $has:literal),+ $(,)? })*) => {
        unsafe fn visit(first: *const c_void, mut visit: impl FnMut(*mut vk::Bool32, bool)) {
            for link in chain(first) {
                $(if (*link).s_type == vk::$Struct::STRUCTURE_TYPE {
                    $(visit(&raw mut (*link.cast::<vk::$Struct<'_>>()).$flag, $has);)+
                })*
            }
        }
    };
}

chained_features! {
    PhysicalDevice16BitStorageFeatures {
        storage_buffer16_bit_access: true,
        uniform_and_storage_buffer16_bit_access: true,
        storage_push_constant16: true,
        storage_input_output16: false,
    }
    PhysicalDevice8BitStorageFeatures {
        storage_buffer8_bit_access: true,
        uniform_and_storage_buffer8_bit_access: true,
        storage_push_constant8: true,
    }
    PhysicalDeviceBorderColorSwizzleFeaturesEXT { border_color_swizzle: true, border_color_swizzle_from_image: true }
    PhysicalDeviceCustomBorderColorFeaturesEXT { custom_border_colors: true, custom_border_color_without_format: true }
    PhysicalDeviceDepthClipEnableFeaturesEXT { depth_clip_enable: true }
    PhysicalDeviceDynamicRenderingFeatures { dynamic_rendering: true }
    PhysicalDeviceExtendedDynamicStateFeaturesEXT { extended_dynamic_state: true }
    PhysicalDeviceHostQueryResetFeatures { host_query_reset: true }
    PhysicalDeviceImagelessFramebufferFeatures { imageless_framebuffer: true }
    PhysicalDeviceLineRasterizationFeaturesKHR {
        rectangular_lines: true,
        bresenham_lines: true,
        smooth_lines: true,
        stippled_rectangular_lines: true,
        stippled_bresenham_lines: true,
        stippled_smooth_lines: true,
    }
    PhysicalDeviceMultiviewFeatures {
        multiview: true,
        multiview_geometry_shader: false,
        multiview_tessellation_shader: false,
    }
    PhysicalDeviceNonSeamlessCubeMapFeaturesEXT { non_seamless_cube_map: true }
    PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT {
        primitive_topology_list_restart: true,
        primitive_topology_patch_list_restart: false,
    }
    PhysicalDeviceProtectedMemoryFeatures { protected_memory: false }
    PhysicalDeviceProvokingVertexFeaturesEXT {
        provoking_vertex_last: true,
        transform_feedback_preserves_provoking_vertex: false,
    }
    PhysicalDeviceSamplerYcbcrConversionFeatures { sampler_ycbcr_conversion: false }
    PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout: true }
    PhysicalDeviceShaderDrawParametersFeatures { shader_draw_parameters: true }
    PhysicalDeviceShaderFloat16Int8Features { shader_float16: true, shader_int8: true }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types: true }
    PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control: true, compute_full_subgroups: true }
    PhysicalDeviceSynchronization2Features { synchronization2: true }
    PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore: true }
    PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout: true }
    PhysicalDeviceVariablePointersFeatures { variable_pointers_storage_buffer: false, variable_pointers: false }
    PhysicalDeviceVertexAttributeDivisorFeaturesKHR {
        vertex_attribute_instance_rate_divisor: true,
        vertex_attribute_instance_rate_zero_divisor: true,
    }
}

pub(super) unsafe fn fill_chain(first: *mut c_void) {
    visit(first, |flag, has| *flag = has.into());
}

/// Checks that the device has all the features that a program asks for.
pub(crate) unsafe fn check_features(info: &vk::DeviceCreateInfo<'_>) -> Result {
    type Flags = [vk::Bool32; size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>()];
    let flags = |features| std::mem::transmute::<vk::PhysicalDeviceFeatures, Flags>(features);
    let chained = crate::ffi::find::<vk::PhysicalDeviceFeatures2<'_>>(info.p_next).map(|all| &all.features);
    let wanted = info.p_enabled_features.as_ref().or(chained).copied().unwrap_or_default();
    let mut has_all = std::iter::zip(flags(wanted), flags(core())).all(|(wanted, has)| wanted == 0 || has != 0);
    visit(info.p_next, |flag, has| has_all &= has || *flag == vk::FALSE);
    if has_all { Ok(()) } else { Err(vk::Result::ERROR_FEATURE_NOT_PRESENT) }
}
