//! The limits, formats and features that Vulkan's specification requires of a 1.1 device with these features and
//! extensions. The values are those of its tables "Required Limits" and "Required Format Support".

use crate::rig::Gpu;
use ash::vk::{self, Format, FormatFeatureFlags as Features, ImageUsageFlags as Usage, SampleCountFlags as Samples};

/// Asserts that each named member of a struct is at least, or at most, a value.
macro_rules! assert_bounds {
    ($limits:expr; $($name:ident $relation:tt $bound:expr,)+) => {$(
        let value = $limits.$name;
        assert!(value $relation $bound, "{} is {value}", stringify!($name));
    )+};
}

#[test]
fn the_limits_of_resources_and_descriptors_are_within_the_required_bounds() {
    let limits = Gpu::new().limits();
    assert_bounds! { limits;
        max_image_dimension1_d >= 4096,
        max_image_dimension2_d >= 4096,
        max_image_dimension3_d >= 256,
        max_image_dimension_cube >= 4096,
        max_image_array_layers >= 256,
        max_texel_buffer_elements >= 65536,
        max_uniform_buffer_range >= 16384,
        max_storage_buffer_range >= 1 << 27,
        max_push_constants_size >= 128,
        max_memory_allocation_count >= 4096,
        max_sampler_allocation_count >= 4000,
        buffer_image_granularity <= 131_072,
        max_bound_descriptor_sets >= 4,
        max_per_stage_descriptor_samplers >= 16,
        max_per_stage_descriptor_uniform_buffers >= 12,
        max_per_stage_descriptor_storage_buffers >= 4,
        max_per_stage_descriptor_sampled_images >= 16,
        max_per_stage_descriptor_storage_images >= 4,
        max_per_stage_descriptor_input_attachments >= 4,
        max_per_stage_resources >= 128,
        max_descriptor_set_samplers >= 96,
        max_descriptor_set_uniform_buffers >= 72,
        max_descriptor_set_uniform_buffers_dynamic >= 8,
        max_descriptor_set_storage_buffers >= 24,
        max_descriptor_set_storage_buffers_dynamic >= 4,
        max_descriptor_set_sampled_images >= 96,
        max_descriptor_set_storage_images >= 24,
        max_descriptor_set_input_attachments >= 4,
        min_memory_map_alignment >= 64,
        discrete_queue_priorities >= 2,
    }
    let alignments = [
        limits.min_texel_buffer_offset_alignment,
        limits.min_uniform_buffer_offset_alignment,
        limits.min_storage_buffer_offset_alignment,
        limits.non_coherent_atom_size,
        limits.optimal_buffer_copy_offset_alignment,
        limits.optimal_buffer_copy_row_pitch_alignment,
    ];
    assert!(alignments.iter().all(|alignment| alignment.is_power_of_two() && *alignment <= 256), "{alignments:?}");
}

#[test]
fn the_limits_of_shaders_and_rasterization_are_within_the_required_bounds() {
    let limits = Gpu::new().limits();
    assert_bounds! { limits;
        max_vertex_input_attributes >= 16,
        max_vertex_input_bindings >= 16,
        max_vertex_input_attribute_offset >= 2047,
        max_vertex_input_binding_stride >= 2048,
        max_vertex_output_components >= 64,
        max_fragment_input_components >= 64,
        max_fragment_output_attachments >= 4,
        max_fragment_dual_src_attachments >= 1,
        max_fragment_combined_output_resources >= 4,
        max_compute_shared_memory_size >= 16384,
        max_compute_work_group_invocations >= 128,
        sub_pixel_precision_bits >= 4,
        sub_texel_precision_bits >= 4,
        mipmap_precision_bits >= 4,
        max_draw_indexed_index_value == u32::MAX,
        max_draw_indirect_count >= 65535,
        max_sampler_lod_bias >= 2.0,
        max_sampler_anisotropy >= 16.0,
        max_viewports == 1,
        min_texel_offset <= -8,
        max_texel_offset >= 7,
        min_texel_gather_offset <= -8,
        max_texel_gather_offset >= 7,
        sub_pixel_interpolation_offset_bits >= 4,
        min_interpolation_offset <= -0.5,
        max_interpolation_offset >= 0.5 - 1.0 / (1 << limits.sub_pixel_interpolation_offset_bits) as f32,
        max_framebuffer_width >= 4096,
        max_framebuffer_height >= 4096,
        max_framebuffer_layers >= 256,
        max_color_attachments >= 4,
        max_sample_mask_words >= 1,
        max_clip_distances >= 8,
        max_cull_distances == 0,
        max_combined_clip_and_cull_distances >= 8,
        point_size_granularity <= 1.0,
        line_width_granularity <= 1.0,
    }
    let ([x, y, z], [width, height]) = (limits.max_compute_work_group_size, limits.max_viewport_dimensions);
    assert!(x >= 128 && y >= 128 && z >= 64 && limits.max_compute_work_group_count.iter().all(|&count| count >= 65535));
    assert!(width >= limits.max_framebuffer_width && height >= limits.max_framebuffer_height);
    let ([least, greatest], side) = (limits.viewport_bounds_range, width.max(height) as f32);
    assert!(least <= -2.0 * side && greatest >= 2.0 * side - 1.0);
    assert!(limits.point_size_range[0] <= 1.0 && limits.point_size_range[1] >= 64.0 - limits.point_size_granularity);
    assert!(limits.line_width_range[0] <= 1.0 && limits.line_width_range[1] >= 8.0 - limits.line_width_granularity);
    let counts = [
        limits.framebuffer_color_sample_counts,
        limits.framebuffer_depth_sample_counts,
        limits.framebuffer_stencil_sample_counts,
        limits.framebuffer_no_attachments_sample_counts,
        limits.sampled_image_color_sample_counts,
        limits.sampled_image_depth_sample_counts,
        limits.sampled_image_stencil_sample_counts,
    ];
    assert!(counts.iter().all(|counts| counts.contains(Samples::TYPE_1 | Samples::TYPE_4)), "{counts:?}");
    assert!(
        (limits.sampled_image_integer_sample_counts & limits.storage_image_sample_counts).contains(Samples::TYPE_1)
    );
}

#[test]
fn the_limits_of_vulkan_1_1_and_of_the_extensions_are_within_the_required_bounds() {
    let gpu = Gpu::new();
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut multiview = vk::PhysicalDeviceMultiviewProperties::default();
    let mut maintenance = vk::PhysicalDeviceMaintenance3Properties::default();
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreProperties::default();
    let mut borders = vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default();
    let mut lines = vk::PhysicalDeviceLineRasterizationPropertiesKHR::default();
    let mut resolves = vk::PhysicalDeviceDepthStencilResolveProperties::default();
    let mut divisors = vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT::default();
    let all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups).push_next(&mut multiview);
    let all = all.push_next(&mut maintenance).push_next(&mut timelines).push_next(&mut borders);
    let mut all = all.push_next(&mut lines).push_next(&mut resolves).push_next(&mut divisors);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut all) };
    assert_bounds! { multiview; max_multiview_view_count >= 6, max_multiview_instance_index >= 0x7ff_ffff, }
    assert_bounds! { maintenance; max_per_set_descriptors >= 1024, max_memory_allocation_size >= 1 << 30, }
    assert_bounds! { timelines; max_timeline_semaphore_value_difference >= 0x7fff_ffff, }
    assert_bounds! { borders; max_custom_border_color_samplers >= 32, }
    assert_bounds! { lines; line_sub_pixel_precision_bits >= 4, }
    assert_bounds! { divisors; max_vertex_attrib_divisor >= 65535, }
    // Quad operations need a subgroup of four.
    assert!(subgroups.subgroup_size >= 4 && subgroups.subgroup_size.is_power_of_two());
    assert!(subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE));
    assert!(subgroups.supported_operations.contains(vk::SubgroupFeatureFlags::BASIC));
    let modes = resolves.supported_depth_resolve_modes & resolves.supported_stencil_resolve_modes;
    assert!(modes.contains(vk::ResolveModeFlags::SAMPLE_ZERO));
}

#[test]
fn the_features_that_vulkan_1_1_and_the_extensions_require_are_there() {
    let gpu = Gpu::new();
    assert_eq!(unsafe { gpu.instance.get_physical_device_features(gpu.physical) }.robust_buffer_access, vk::TRUE);
    macro_rules! assert_features {
        ($($Struct:ident.$feature:ident,)+) => {$(
            let mut own = vk::$Struct::default();
            let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut own);
            unsafe { gpu.instance.get_physical_device_features2(gpu.physical, &mut all) };
            assert_eq!(own.$feature, vk::TRUE, stringify!($feature));
        )+};
    }
    assert_features! {
        PhysicalDevice16BitStorageFeatures.storage_buffer16_bit_access,
        PhysicalDevice8BitStorageFeatures.storage_buffer8_bit_access,
        PhysicalDeviceBorderColorSwizzleFeaturesEXT.border_color_swizzle,
        PhysicalDeviceCustomBorderColorFeaturesEXT.custom_border_colors,
        PhysicalDeviceDepthClipEnableFeaturesEXT.depth_clip_enable,
        PhysicalDeviceDynamicRenderingFeatures.dynamic_rendering,
        PhysicalDeviceExtendedDynamicStateFeaturesEXT.extended_dynamic_state,
        PhysicalDeviceHostQueryResetFeatures.host_query_reset,
        PhysicalDeviceImagelessFramebufferFeatures.imageless_framebuffer,
        PhysicalDeviceLineRasterizationFeaturesKHR.bresenham_lines,
        PhysicalDeviceMultiviewFeatures.multiview,
        PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT.primitive_topology_list_restart,
        PhysicalDeviceProvokingVertexFeaturesEXT.provoking_vertex_last,
        PhysicalDeviceScalarBlockLayoutFeatures.scalar_block_layout,
        PhysicalDeviceShaderDrawParametersFeatures.shader_draw_parameters,
        PhysicalDeviceShaderFloat16Int8Features.shader_float16,
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures.shader_subgroup_extended_types,
        PhysicalDeviceSubgroupSizeControlFeatures.compute_full_subgroups,
        PhysicalDeviceSubgroupSizeControlFeatures.subgroup_size_control,
        PhysicalDeviceSynchronization2Features.synchronization2,
        PhysicalDeviceTimelineSemaphoreFeatures.timeline_semaphore,
        PhysicalDeviceUniformBufferStandardLayoutFeatures.uniform_buffer_standard_layout,
        PhysicalDeviceVertexAttributeDivisorFeaturesKHR.vertex_attribute_instance_rate_divisor,
    }
}

/// Each format with its required features for optimal images and for buffers, given `textureCompressionBC` and
/// `shaderStorageImageExtendedFormats`. Where one of two depth formats is required, this has the device's choice.
fn required_formats() -> impl Iterator<Item = (Format, Features, Features)> {
    let sampled = Features::SAMPLED_IMAGE | Features::BLIT_SRC | Features::TRANSFER_SRC | Features::TRANSFER_DST;
    let filtered = sampled | Features::SAMPLED_IMAGE_FILTER_LINEAR;
    let drawn = sampled | Features::COLOR_ATTACHMENT | Features::BLIT_DST;
    let (blended, stored) = (filtered | drawn | Features::COLOR_ATTACHMENT_BLEND, Features::STORAGE_IMAGE);
    let (vertex, texel, none) = (Features::VERTEX_BUFFER, Features::UNIFORM_TEXEL_BUFFER, Features::empty());
    let (read, written) = (vertex | texel, vertex | texel | Features::STORAGE_TEXEL_BUFFER);
    let atomic = (drawn | stored | Features::STORAGE_IMAGE_ATOMIC, written | Features::STORAGE_TEXEL_BUFFER_ATOMIC);
    let rows = [
        (filtered, none, "B4G4R4A4_UNORM_PACK16 E5B9G9R9_UFLOAT_PACK32"),
        (blended, none, "R5G6B5_UNORM_PACK16 A1R5G5B5_UNORM_PACK16 R8G8B8A8_SRGB B8G8R8A8_SRGB A8B8G8R8_SRGB_PACK32"),
        (blended | stored, read, "R8_UNORM R8G8_UNORM A2B10G10R10_UNORM_PACK32 R16_SFLOAT R16G16_SFLOAT"),
        (filtered | stored, read, "R8_SNORM R8G8_SNORM"),
        (drawn | stored, read, "R8_UINT R8_SINT R8G8_UINT R8G8_SINT R16_UINT R16_SINT R16G16_UINT R16G16_SINT"),
        (blended | stored, written, "R8G8B8A8_UNORM R16G16B16A16_SFLOAT"),
        (filtered | stored, written, "R8G8B8A8_SNORM"),
        (drawn | stored, written, "R8G8B8A8_UINT R8G8B8A8_SINT R16G16B16A16_UINT R16G16B16A16_SINT R32_SFLOAT"),
        (drawn | stored, written, "R32G32_UINT R32G32_SINT R32G32_SFLOAT"),
        (drawn | stored, written, "R32G32B32A32_UINT R32G32B32A32_SINT R32G32B32A32_SFLOAT"),
        (blended, read, "B8G8R8A8_UNORM"),
        (blended, written, "A8B8G8R8_UNORM_PACK32"),
        (filtered, written, "A8B8G8R8_SNORM_PACK32"),
        (drawn, written, "A8B8G8R8_UINT_PACK32 A8B8G8R8_SINT_PACK32"),
        (drawn | stored, texel, "A2B10G10R10_UINT_PACK32"),
        (stored, vertex, "R16_UNORM R16_SNORM R16G16_UNORM R16G16_SNORM R16G16B16A16_UNORM R16G16B16A16_SNORM"),
        (atomic.0, atomic.1, "R32_UINT R32_SINT"),
        (none, vertex, "R32G32B32_UINT R32G32B32_SINT R32G32B32_SFLOAT"),
        (filtered | stored, texel, "B10G11R11_UFLOAT_PACK32"),
        (sampled | Features::DEPTH_STENCIL_ATTACHMENT, none, "D16_UNORM D32_SFLOAT"),
        (Features::DEPTH_STENCIL_ATTACHMENT, none, "D24_UNORM_S8_UINT"),
    ];
    let up_to_bc7 = |first: Format| (first.as_raw()..=Format::BC7_SRGB_BLOCK.as_raw()).map(Format::from_raw);
    let named = move |name| up_to_bc7(Format::UNDEFINED).find(|format| format!("{format:?}") == name).expect(name);
    rows.into_iter()
        .flat_map(move |(image, buffer, names)| names.split(' ').map(move |name| (named(name), image, buffer)))
        .chain(up_to_bc7(Format::BC1_RGB_UNORM_BLOCK).map(move |format| (format, filtered, none)))
}

#[test]
fn formats_have_the_required_features() {
    let gpu = Gpu::new();
    for (format, image, buffer) in required_formats() {
        let has = unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
        assert!(has.optimal_tiling_features.contains(image), "{format:?}: {has:?}");
        assert!(has.buffer_features.contains(buffer), "{format:?}: {has:?}");
        assert!(has.buffer_features.is_empty() || !image.contains(Features::DEPTH_STENCIL_ATTACHMENT), "{format:?}");
    }
}

#[test]
fn images_of_the_required_formats_can_be_as_large_as_the_limits_say() {
    let gpu = Gpu::new();
    let limits = gpu.limits();
    let (layers, flat) = (limits.max_image_array_layers, limits.max_image_dimension2_d);
    let shapes = [
        (vk::ImageType::TYPE_2D, [flat, flat, 1], layers),
        (vk::ImageType::TYPE_1D, [limits.max_image_dimension1_d, 1, 1], layers),
        (vk::ImageType::TYPE_3D, [limits.max_image_dimension3_d; 3], 1),
    ];
    let usages = [
        (Features::SAMPLED_IMAGE, Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST),
        (Features::STORAGE_IMAGE, Usage::STORAGE),
        (Features::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
        (Features::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::INPUT_ATTACHMENT),
    ];
    for (format, features, _) in required_formats() {
        let shapes = if features.contains(Features::DEPTH_STENCIL_ATTACHMENT) { &shapes[..1] } else { &shapes };
        for &(ty, size, layers) in shapes {
            for (_, usage) in usages.into_iter().filter(|&(feature, _)| features.contains(feature)) {
                let (instance, tiling, flags) = (&gpu.instance, vk::ImageTiling::OPTIMAL, Default::default());
                let has = unsafe {
                    instance.get_physical_device_image_format_properties(gpu.physical, format, ty, tiling, usage, flags)
                };
                let (has, case) = (has.unwrap(), format!("{format:?} {ty:?} {usage:?}"));
                assert_eq!([has.max_extent.width, has.max_extent.height, has.max_extent.depth], size, "{case}");
                assert_eq!([has.max_mip_levels, has.max_array_layers], [size[0].ilog2() + 1, layers], "{case}");
                assert!(has.max_resource_size >= 1 << 31, "{case}");
                if ty != vk::ImageType::TYPE_2D {
                    assert_eq!(has.sample_counts, Samples::TYPE_1, "{case}");
                } else if usage.contains(Usage::INPUT_ATTACHMENT) {
                    assert!(has.sample_counts.contains(limits.framebuffer_color_sample_counts), "{case}");
                }
            }
        }
    }
}
