//! The device's limits. Where the engine or the shader translator has one, it is taken from there.

use crate::ffi::find_mut;
use crate::memory;
use ash::vk;
use qlpipe_jit::abi::SUBPIXEL_BITS;
use qlpipe_mir::{ComputeStage, SUBGROUP_SIZE, Shader};
use qlpipe_raster::{MAX_LAYERS, MAX_SIZE, Rasterization, StorageBuffer};
use qlpipe_spirv::PUSH_CONSTANT_WORDS;
use std::ffi::c_void;

pub(crate) const MAX_DESCRIPTOR_SETS: usize = 8;
pub(crate) const MAX_SET_DESCRIPTORS: u32 = 1 << 16;
pub(crate) const MAX_VERTEX_BINDINGS: usize = 32;
pub(crate) const MAX_ANISOTROPY: u8 = 16;
/// `std.texture` has the same bound for a shader's bias.
pub(crate) const MAX_LOD_BIAS: f32 = 16.0;

/// How many descriptors of one kind a stage, and a whole pipeline layout, may have.
const STAGE_DESCRIPTORS: u32 = 256;
const LAYOUT_DESCRIPTORS: u32 = 6 * STAGE_DESCRIPTORS;
const COLOR_ATTACHMENTS: u32 = 8;
const VARYING_COMPONENTS: u32 = 128;
/// For objects that only memory limits.
const MAX_OBJECTS: u32 = 1 << 24;

pub(super) fn core() -> vk::PhysicalDeviceLimits {
    let samples = vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4 | vk::SampleCountFlags::TYPE_8;
    let invocations = ComputeStage::MAX_INVOCATIONS as u32;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_SIZE,
        max_image_dimension2_d: MAX_SIZE,
        max_image_dimension3_d: MAX_LAYERS,
        max_image_dimension_cube: MAX_SIZE,
        max_image_array_layers: MAX_LAYERS,
        max_texel_buffer_elements: 1 << 24,
        max_uniform_buffer_range: 1 << 16,
        max_storage_buffer_range: StorageBuffer::MAX_BYTES as u32 & !3,
        max_push_constants_size: 4 * PUSH_CONSTANT_WORDS,
        max_memory_allocation_count: 1 << 15,
        max_sampler_allocation_count: MAX_OBJECTS,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MAX_DESCRIPTOR_SETS as u32,
        max_per_stage_descriptor_samplers: STAGE_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: STAGE_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: STAGE_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: STAGE_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: STAGE_DESCRIPTORS,
        max_per_stage_descriptor_input_attachments: STAGE_DESCRIPTORS,
        max_per_stage_resources: LAYOUT_DESCRIPTORS,
        max_descriptor_set_samplers: LAYOUT_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: LAYOUT_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: STAGE_DESCRIPTORS,
        max_descriptor_set_storage_buffers: LAYOUT_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: STAGE_DESCRIPTORS,
        max_descriptor_set_sampled_images: LAYOUT_DESCRIPTORS,
        max_descriptor_set_storage_images: LAYOUT_DESCRIPTORS,
        max_descriptor_set_input_attachments: STAGE_DESCRIPTORS,
        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: MAX_VERTEX_BINDINGS as u32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: VARYING_COMPONENTS,
        max_fragment_input_components: VARYING_COMPONENTS,
        max_fragment_output_attachments: COLOR_ATTACHMENTS,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: COLOR_ATTACHMENTS + 2 * STAGE_DESCRIPTORS,
        max_compute_shared_memory_size: ComputeStage::MAX_WORKGROUP_BYTES as u32,
        max_compute_work_group_count: [65535; 3],
        max_compute_work_group_invocations: invocations,
        max_compute_work_group_size: [invocations; 3],
        sub_pixel_precision_bits: SUBPIXEL_BITS,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 4,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_sampler_lod_bias: MAX_LOD_BIAS,
        max_sampler_anisotropy: MAX_ANISOTROPY.into(),
        max_viewports: 1,
        max_viewport_dimensions: [MAX_SIZE; 2],
        viewport_bounds_range: [-2.0 * MAX_SIZE as f32, 2.0 * MAX_SIZE as f32 - 1.0],
        viewport_sub_pixel_bits: SUBPIXEL_BITS,
        min_memory_map_alignment: memory::ALIGNMENT as usize,
        min_texel_buffer_offset_alignment: 16,
        min_uniform_buffer_offset_alignment: 16,
        min_storage_buffer_offset_alignment: 16,
        min_texel_offset: -8,
        max_texel_offset: 7,
        min_texel_gather_offset: -8,
        max_texel_gather_offset: 7,
        min_interpolation_offset: -0.5,
        max_interpolation_offset: 0.4375,
        sub_pixel_interpolation_offset_bits: 4,
        max_framebuffer_width: MAX_SIZE,
        max_framebuffer_height: MAX_SIZE,
        max_framebuffer_layers: MAX_LAYERS,
        framebuffer_color_sample_counts: samples,
        framebuffer_depth_sample_counts: samples,
        framebuffer_stencil_sample_counts: samples,
        framebuffer_no_attachments_sample_counts: samples,
        max_color_attachments: COLOR_ATTACHMENTS,
        sampled_image_color_sample_counts: samples,
        sampled_image_integer_sample_counts: samples,
        sampled_image_depth_sample_counts: samples,
        sampled_image_stencil_sample_counts: samples,
        storage_image_sample_counts: vk::SampleCountFlags::TYPE_1,
        max_sample_mask_words: 1,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        max_clip_distances: Shader::MAX_CLIP_DISTANCES as u32,
        max_combined_clip_and_cull_distances: Shader::MAX_CLIP_DISTANCES as u32,
        discrete_queue_priorities: 2,
        point_size_range: Rasterization::POINT_SIZES,
        line_width_range: [1.0, Rasterization::MAX_LINE_WIDTH],
        line_width_granularity: 1.0 / 128.0,
        point_size_granularity: 1.0 / 128.0,
        strict_lines: vk::TRUE,
        standard_sample_locations: vk::TRUE,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: memory::ALIGNMENT,
        // The rest belong to features that the device lacks.
        ..Default::default()
    }
}

/// Fills the structs of limits in a chain.
pub(super) unsafe fn fill_chain(first: *mut c_void) {
    let subgroup_stages = vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT;
    if let Some(out) = find_mut::<vk::PhysicalDeviceSubgroupProperties<'_>>(first) {
        use vk::SubgroupFeatureFlags as Operations;
        let shuffles = Operations::SHUFFLE | Operations::SHUFFLE_RELATIVE | Operations::QUAD;
        let reductions = Operations::VOTE | Operations::BALLOT | Operations::ARITHMETIC | Operations::CLUSTERED;
        *out = out
            .subgroup_size(SUBGROUP_SIZE)
            .supported_stages(subgroup_stages)
            .supported_operations(Operations::BASIC | shuffles | reductions)
            .quad_operations_in_all_stages(false);
    }
    // There is one size, and subgroups are filled in order, so whatever a stage may require of them already holds.
    if let Some(out) = find_mut::<vk::PhysicalDeviceSubgroupSizeControlProperties<'_>>(first) {
        *out = out
            .min_subgroup_size(SUBGROUP_SIZE)
            .max_subgroup_size(SUBGROUP_SIZE)
            .max_compute_workgroup_subgroups(ComputeStage::MAX_INVOCATIONS as u32 / SUBGROUP_SIZE)
            .required_subgroup_size_stages(subgroup_stages);
    }
    if let Some(out) = find_mut::<vk::PhysicalDevicePointClippingProperties<'_>>(first) {
        out.point_clipping_behavior = vk::PointClippingBehavior::USER_CLIP_PLANES_ONLY;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceMultiviewProperties<'_>>(first) {
        *out = out.max_multiview_view_count(u32::BITS).max_multiview_instance_index(u32::MAX);
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceProtectedMemoryProperties<'_>>(first) {
        out.protected_no_fault = vk::FALSE;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceMaintenance3Properties<'_>>(first) {
        *out = out.max_per_set_descriptors(MAX_SET_DESCRIPTORS).max_memory_allocation_size(memory::heap_size());
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceDepthStencilResolveProperties<'_>>(first) {
        *out = out
            .supported_depth_resolve_modes(vk::ResolveModeFlags::SAMPLE_ZERO)
            .supported_stencil_resolve_modes(vk::ResolveModeFlags::SAMPLE_ZERO)
            .independent_resolve_none(true)
            .independent_resolve(true);
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceTimelineSemaphoreProperties<'_>>(first) {
        out.max_timeline_semaphore_value_difference = u64::MAX;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceCustomBorderColorPropertiesEXT<'_>>(first) {
        out.max_custom_border_color_samplers = MAX_OBJECTS;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceLineRasterizationPropertiesKHR<'_>>(first) {
        out.line_sub_pixel_precision_bits = SUBPIXEL_BITS;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT<'_>>(first) {
        out.max_vertex_attrib_divisor = u32::MAX;
    }
    if let Some(out) = find_mut::<vk::PhysicalDeviceProvokingVertexPropertiesEXT<'_>>(first) {
        *out = out
            .provoking_vertex_mode_per_pipeline(true)
            .transform_feedback_preserves_triangle_fan_provoking_vertex(false);
    }
}
