//! Every command that the driver has.

use super::checks::{Needs, takes_memory, uses_floats};
use super::{EntryPoint, Level, Table};
use crate::command::{self, bind, draw, query, state, sync, transfer};
use crate::descriptor::{self, layout, template};
use crate::ffi::{destroy, trampoline};
use crate::pipeline::{self, cache};
use crate::queue::{self, lifetime, present};
use crate::wsi::{headless, surface, swapchain, wayland, x11};
use crate::{buffer, buffer_view, device, event, fence, framebuffer, image, image_view, instance, memory};
use crate::{memory_binding, physical_device as physical, query_pool, render_pass, sampler, semaphore, shader_module};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// Stands in for an extension where a command is Vulkan 1.1's own.
const CORE: Option<&CStr> = None;

/// Defines `build`. A group gives the level of its commands, and under whose names they are offered. A row gives the
/// registry's type for a command, how many parameters it has, and its function.
macro_rules! commands {
    ($($level:ident $sources:tt { $($ty:ident = $arity:ident($function:expr);)+ })*) => {
        pub(super) fn build() -> Table {
            let mut table = Table::default();
            $(for extension in $sources {
                $(
                    let check = Needs::<{ takes_memory(stringify!($ty)) }, { uses_floats(stringify!($ty)) }>;
                    let function = trampoline::$arity::wrap(check, || $function, None::<vk::$ty>);
                    table.add(stringify!($ty), EntryPoint { function, level: Level::$level, extension });
                )+
            })*
            table
        }
    };
}

commands! {
    Global [CORE] {
        PFN_vkCreateInstance = of3(instance::create);
        PFN_vkEnumerateInstanceExtensionProperties = of3(instance::enumerate_extensions);
        PFN_vkEnumerateInstanceLayerProperties = of2(instance::enumerate_layers);
        PFN_vkEnumerateInstanceVersion = of1(instance::enumerate_version);
        PFN_vkGetInstanceProcAddr = of2(super::get_instance_proc_addr);
    }
    Instance [CORE] {
        PFN_vkDestroyInstance = of2(instance::destroy);
        PFN_vkEnumeratePhysicalDevices = of3(instance::enumerate_physical_devices);
    }
    Instance [CORE, Some(khr::device_group_creation::NAME)] {
        PFN_vkEnumeratePhysicalDeviceGroups = of3(instance::enumerate_physical_device_groups);
    }
    PhysicalDevice [CORE] {
        PFN_vkCreateDevice = of4(lifetime::create_device);
        PFN_vkEnumerateDeviceExtensionProperties = of4(physical::enumerate_extensions);
        PFN_vkEnumerateDeviceLayerProperties = of3(physical::enumerate_layers);
        PFN_vkGetPhysicalDeviceFeatures = of2(physical::get_features);
        PFN_vkGetPhysicalDeviceFormatProperties = of3(physical::get_format_properties);
        PFN_vkGetPhysicalDeviceImageFormatProperties = of7(physical::get_image_format_properties);
        PFN_vkGetPhysicalDeviceMemoryProperties = of2(physical::get_memory_properties);
        PFN_vkGetPhysicalDeviceProperties = of2(physical::get_properties);
        PFN_vkGetPhysicalDeviceQueueFamilyProperties = of3(physical::get_queue_families);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties = of8(physical::get_sparse_format_properties);
    }
    PhysicalDevice [CORE, Some(khr::get_physical_device_properties2::NAME)] {
        PFN_vkGetPhysicalDeviceFeatures2 = of2(physical::get_features2);
        PFN_vkGetPhysicalDeviceFormatProperties2 = of3(physical::get_format_properties2);
        PFN_vkGetPhysicalDeviceImageFormatProperties2 = of3(physical::get_image_format_properties2);
        PFN_vkGetPhysicalDeviceMemoryProperties2 = of2(physical::get_memory_properties2);
        PFN_vkGetPhysicalDeviceProperties2 = of2(physical::get_properties2);
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2 = of3(physical::get_queue_families2);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2 = of4(physical::get_sparse_format_properties2);
    }
    PhysicalDevice [CORE, Some(khr::external_fence_capabilities::NAME)] {
        PFN_vkGetPhysicalDeviceExternalFenceProperties = of3(physical::get_external_fence_properties);
    }
    PhysicalDevice [CORE, Some(khr::external_memory_capabilities::NAME)] {
        PFN_vkGetPhysicalDeviceExternalBufferProperties = of3(physical::get_external_buffer_properties);
    }
    PhysicalDevice [CORE, Some(khr::external_semaphore_capabilities::NAME)] {
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties = of3(physical::get_external_semaphore_properties);
    }
    Device [CORE] {
        PFN_vkGetDeviceProcAddr = of2(super::get_device_proc_addr);
        PFN_vkDestroyDevice = of2(lifetime::destroy_device);
        PFN_vkGetDeviceQueue = of4(lifetime::get_queue);
        PFN_vkGetDeviceQueue2 = of3(lifetime::get_queue2);
        PFN_vkDeviceWaitIdle = of1(queue::wait_device_idle);
        PFN_vkQueueSubmit = of4(queue::submit);
        PFN_vkQueueWaitIdle = of1(queue::wait_idle);
        PFN_vkQueueBindSparse = of4(queue::bind_sparse);

        PFN_vkAllocateMemory = of4(memory::allocate);
        PFN_vkFreeMemory = of3(destroy::<memory::DeviceMemory>);
        PFN_vkMapMemory = of6(memory::map);
        PFN_vkUnmapMemory = of2(memory::unmap);
        PFN_vkFlushMappedMemoryRanges = of3(memory::synchronize);
        PFN_vkInvalidateMappedMemoryRanges = of3(memory::synchronize);
        PFN_vkGetDeviceMemoryCommitment = of3(memory::get_commitment);
        PFN_vkBindBufferMemory = of4(memory_binding::bind_buffer);
        PFN_vkBindImageMemory = of4(memory_binding::bind_image);
        PFN_vkGetBufferMemoryRequirements = of3(memory_binding::get_buffer_requirements);
        PFN_vkGetImageMemoryRequirements = of3(memory_binding::get_image_requirements);
        PFN_vkGetImageSparseMemoryRequirements = of4(memory_binding::get_sparse_requirements::<vk::Image, _>);

        PFN_vkCreateBuffer = of4(buffer::create);
        PFN_vkDestroyBuffer = of3(destroy::<buffer::Buffer>);
        PFN_vkCreateBufferView = of4(buffer_view::create);
        PFN_vkDestroyBufferView = of3(destroy::<buffer_view::BufferView>);
        PFN_vkCreateImage = of4(image::create);
        PFN_vkDestroyImage = of3(destroy::<image::Image>);
        PFN_vkGetImageSubresourceLayout = of4(image::get_subresource_layout);
        PFN_vkCreateImageView = of4(image_view::create);
        PFN_vkDestroyImageView = of3(destroy::<image_view::ImageView>);
        PFN_vkCreateSampler = of4(sampler::create);
        PFN_vkDestroySampler = of3(destroy::<sampler::Sampler>);
        PFN_vkCreateSamplerYcbcrConversion = of4(sampler::create_ycbcr_conversion);
        PFN_vkDestroySamplerYcbcrConversion = of3(sampler::destroy_ycbcr_conversion);

        PFN_vkCreateFence = of4(fence::create);
        PFN_vkDestroyFence = of3(destroy::<fence::Fence>);
        PFN_vkResetFences = of3(fence::reset);
        PFN_vkGetFenceStatus = of2(fence::get_status);
        PFN_vkWaitForFences = of5(fence::wait);
        PFN_vkCreateSemaphore = of4(semaphore::create);
        PFN_vkDestroySemaphore = of3(destroy::<semaphore::Semaphore>);
        PFN_vkCreateEvent = of4(event::create);
        PFN_vkDestroyEvent = of3(destroy::<event::Event>);
        PFN_vkGetEventStatus = of2(event::get_status);
        PFN_vkSetEvent = of2(event::set);
        PFN_vkResetEvent = of2(event::reset);
        PFN_vkCreateQueryPool = of4(query_pool::create);
        PFN_vkDestroyQueryPool = of3(destroy::<query_pool::QueryPool>);
        PFN_vkGetQueryPoolResults = of8(query_pool::get_results);

        PFN_vkCreateDescriptorSetLayout = of4(layout::create);
        PFN_vkDestroyDescriptorSetLayout = of3(destroy::<layout::SetLayout>);
        PFN_vkCreatePipelineLayout = of4(layout::create_pipeline_layout);
        PFN_vkDestroyPipelineLayout = of3(destroy::<layout::PipelineLayout>);
        PFN_vkCreateDescriptorPool = of4(descriptor::pool::create);
        PFN_vkDestroyDescriptorPool = of3(destroy::<descriptor::pool::DescriptorPool>);
        PFN_vkResetDescriptorPool = of3(descriptor::pool::reset);
        PFN_vkAllocateDescriptorSets = of3(descriptor::pool::allocate);
        PFN_vkFreeDescriptorSets = of4(descriptor::pool::free);
        PFN_vkUpdateDescriptorSets = of5(descriptor::set::update);

        PFN_vkCreateShaderModule = of4(shader_module::create);
        PFN_vkDestroyShaderModule = of3(destroy::<shader_module::ShaderModule>);
        PFN_vkCreatePipelineCache = of4(cache::create);
        PFN_vkDestroyPipelineCache = of3(destroy::<cache::PipelineCache>);
        PFN_vkGetPipelineCacheData = of4(cache::get_data);
        PFN_vkMergePipelineCaches = of4(cache::merge);
        PFN_vkCreateComputePipelines = of6(pipeline::create_compute);
        PFN_vkCreateGraphicsPipelines = of6(pipeline::create_graphics);
        PFN_vkDestroyPipeline = of3(destroy::<pipeline::Pipeline>);
        PFN_vkSetDebugUtilsObjectNameEXT = of2(pipeline::set_object_name);
        PFN_vkCreateRenderPass = of4(render_pass::create);
        PFN_vkDestroyRenderPass = of3(destroy::<render_pass::RenderPass>);
        PFN_vkGetRenderAreaGranularity = of3(render_pass::get_granularity);
        PFN_vkCreateFramebuffer = of4(framebuffer::create);
        PFN_vkDestroyFramebuffer = of3(destroy::<framebuffer::Framebuffer>);

        PFN_vkCreateCommandPool = of4(command::pool::create);
        PFN_vkDestroyCommandPool = of3(destroy::<command::pool::CommandPool>);
        PFN_vkResetCommandPool = of3(command::pool::reset);
        PFN_vkAllocateCommandBuffers = of3(command::pool::allocate);
        PFN_vkFreeCommandBuffers = of4(command::pool::free);
        PFN_vkBeginCommandBuffer = of2(command::buffer::begin);
        PFN_vkEndCommandBuffer = of1(command::buffer::end);
        PFN_vkResetCommandBuffer = of2(command::buffer::reset);
        PFN_vkCmdExecuteCommands = of3(command::buffer::execute_commands);

        PFN_vkCmdBindPipeline = of3(bind::pipeline);
        PFN_vkCmdBindDescriptorSets = of8(bind::descriptor_sets);
        PFN_vkCmdPushConstants = of6(bind::push_constants);
        PFN_vkCmdBindIndexBuffer = of4(bind::index_buffer);
        PFN_vkCmdBindVertexBuffers = of5(bind::vertex_buffers);
        PFN_vkCmdSetViewport = of4(state::viewport);
        PFN_vkCmdSetScissor = of4(state::scissor);
        PFN_vkCmdSetLineWidth = of2(state::line_width);
        PFN_vkCmdSetDepthBias = of4(state::depth_bias);
        PFN_vkCmdSetBlendConstants = of2(state::blend_constants);
        PFN_vkCmdSetDepthBounds = of3(state::depth_bounds);
        PFN_vkCmdSetStencilCompareMask = of3(state::stencil_compare_mask);
        PFN_vkCmdSetStencilWriteMask = of3(state::stencil_write_mask);
        PFN_vkCmdSetStencilReference = of3(state::stencil_reference);

        PFN_vkCmdBeginRenderPass = of3(command::render_pass::begin);
        PFN_vkCmdNextSubpass = of2(command::render_pass::next_subpass);
        PFN_vkCmdEndRenderPass = of1(command::render_pass::end);
        PFN_vkCmdClearAttachments = of5(command::render_pass::clear_attachments);
        PFN_vkCmdDraw = of5(draw::draw);
        PFN_vkCmdDrawIndexed = of6(draw::draw_indexed);
        PFN_vkCmdDrawIndirect = of5(draw::draw_indirect::<false>);
        PFN_vkCmdDrawIndexedIndirect = of5(draw::draw_indirect::<true>);
        PFN_vkCmdDispatch = of4(draw::dispatch);
        PFN_vkCmdDispatchIndirect = of3(draw::dispatch_indirect);

        PFN_vkCmdCopyBuffer = of5(transfer::copy_buffer);
        PFN_vkCmdCopyImage = of7(transfer::copy_image);
        PFN_vkCmdBlitImage = of8(transfer::blit_image);
        PFN_vkCmdCopyBufferToImage = of6(transfer::copy_buffer_to_image);
        PFN_vkCmdCopyImageToBuffer = of6(transfer::copy_image_to_buffer);
        PFN_vkCmdUpdateBuffer = of5(transfer::update_buffer);
        PFN_vkCmdFillBuffer = of5(transfer::fill_buffer);
        PFN_vkCmdClearColorImage = of6(transfer::clear_color_image);
        PFN_vkCmdClearDepthStencilImage = of6(transfer::clear_depth_stencil_image);
        PFN_vkCmdResolveImage = of7(transfer::resolve_image);

        PFN_vkCmdPipelineBarrier = of10(sync::pipeline_barrier);
        PFN_vkCmdSetEvent = of3(sync::store_event::<true, vk::PipelineStageFlags>);
        PFN_vkCmdResetEvent = of3(sync::store_event::<false, vk::PipelineStageFlags>);
        PFN_vkCmdWaitEvents = of11(sync::wait_events);
        PFN_vkCmdBeginQuery = of4(query::begin);
        PFN_vkCmdEndQuery = of3(query::end);
        PFN_vkCmdWriteTimestamp = of4(query::write_timestamp::<vk::PipelineStageFlags>);
        PFN_vkCmdResetQueryPool = of4(query::reset);
        PFN_vkCmdCopyQueryPoolResults = of8(query::copy_results);
    }
    Device [CORE, Some(khr::bind_memory2::NAME)] {
        PFN_vkBindBufferMemory2 = of3(memory_binding::bind_buffers);
        PFN_vkBindImageMemory2 = of3(memory_binding::bind_images);
    }
    Device [CORE, Some(khr::descriptor_update_template::NAME)] {
        PFN_vkCreateDescriptorUpdateTemplate = of4(template::create);
        PFN_vkDestroyDescriptorUpdateTemplate = of3(destroy::<template::UpdateTemplate>);
        PFN_vkUpdateDescriptorSetWithTemplate = of4(template::update);
    }
    Device [CORE, Some(khr::device_group::NAME)] {
        PFN_vkGetDeviceGroupPeerMemoryFeatures = of5(device::get_peer_memory_features);
        PFN_vkCmdSetDeviceMask = of2(command::buffer::set_device_mask);
        PFN_vkCmdDispatchBase = of7(draw::dispatch_base);
    }
    Device [CORE, Some(khr::get_memory_requirements2::NAME)] {
        PFN_vkGetBufferMemoryRequirements2 = of3(memory_binding::get_buffer_requirements2);
        PFN_vkGetImageMemoryRequirements2 = of3(memory_binding::get_image_requirements2);
        PFN_vkGetImageSparseMemoryRequirements2 =
            of4(memory_binding::get_sparse_requirements::<&vk::ImageSparseMemoryRequirementsInfo2<'_>, _>);
    }
    Device [CORE, Some(khr::maintenance1::NAME)] {
        PFN_vkTrimCommandPool = of3(command::pool::trim);
    }
    Device [CORE, Some(khr::maintenance3::NAME)] {
        PFN_vkGetDescriptorSetLayoutSupport = of3(layout::get_support);
    }
    Device [Some(khr::create_renderpass2::NAME)] {
        PFN_vkCreateRenderPass2 = of4(render_pass::create2);
        PFN_vkCmdBeginRenderPass2 = of3(command::render_pass::begin2);
        PFN_vkCmdNextSubpass2 = of3(command::render_pass::next_subpass2);
        PFN_vkCmdEndRenderPass2 = of2(command::render_pass::end2);
    }
    Device [Some(khr::draw_indirect_count::NAME)] {
        PFN_vkCmdDrawIndirectCount = of7(draw::draw_indirect_count::<false>);
        PFN_vkCmdDrawIndexedIndirectCount = of7(draw::draw_indirect_count::<true>);
    }
    Device [Some(khr::dynamic_rendering::NAME)] {
        PFN_vkCmdBeginRendering = of2(command::render_pass::begin_rendering);
        PFN_vkCmdEndRendering = of1(command::render_pass::end_rendering);
    }
    Device [Some(khr::synchronization2::NAME)] {
        PFN_vkQueueSubmit2 = of4(queue::submit2);
        PFN_vkCmdPipelineBarrier2 = of2(sync::pipeline_barrier2);
        PFN_vkCmdSetEvent2 = of3(sync::store_event::<true, &vk::DependencyInfo<'_>>);
        PFN_vkCmdResetEvent2 = of3(sync::store_event::<false, vk::PipelineStageFlags2>);
        PFN_vkCmdWaitEvents2 = of4(sync::wait_events2);
        PFN_vkCmdWriteTimestamp2 = of4(query::write_timestamp::<vk::PipelineStageFlags2>);
    }
    Device [Some(khr::timeline_semaphore::NAME)] {
        PFN_vkGetSemaphoreCounterValue = of3(semaphore::get_value);
        PFN_vkSignalSemaphore = of2(semaphore::signal);
        PFN_vkWaitSemaphores = of3(semaphore::wait);
    }
    Device [Some(ext::extended_dynamic_state::NAME)] {
        PFN_vkCmdBindVertexBuffers2 = of7(bind::vertex_buffers2);
        PFN_vkCmdSetViewportWithCount = of3(state::viewport_with_count);
        PFN_vkCmdSetScissorWithCount = of3(state::scissor_with_count);
        PFN_vkCmdSetCullMode = of2(state::cull_mode);
        PFN_vkCmdSetFrontFace = of2(state::front_face);
        PFN_vkCmdSetPrimitiveTopology = of2(state::primitive_topology);
        PFN_vkCmdSetDepthTestEnable = of2(state::depth_test_enable);
        PFN_vkCmdSetDepthWriteEnable = of2(state::depth_write_enable);
        PFN_vkCmdSetDepthCompareOp = of2(state::depth_compare_op);
        PFN_vkCmdSetDepthBoundsTestEnable = of2(state::depth_bounds_test_enable);
        PFN_vkCmdSetStencilTestEnable = of2(state::stencil_test_enable);
        PFN_vkCmdSetStencilOp = of6(state::stencil_op);
    }
    Device [Some(ext::host_query_reset::NAME)] {
        PFN_vkResetQueryPool = of4(query_pool::reset);
    }
    Device [Some(ext::line_rasterization::NAME)] {
        PFN_vkCmdSetLineStippleKHR = of3(state::line_stipple);
    }

    Instance [Some(khr::surface::NAME)] {
        PFN_vkDestroySurfaceKHR = of3(surface::destroy);
    }
    PhysicalDevice [Some(khr::surface::NAME)] {
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR = of4(surface::get_support);
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR = of3(surface::get_capabilities);
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR = of4(surface::get_formats);
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR = of4(surface::get_present_modes);
    }
    PhysicalDevice [Some(khr::get_surface_capabilities2::NAME)] {
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR = of3(surface::get_capabilities2);
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR = of4(surface::get_formats2);
    }
    Instance [Some(ext::headless_surface::NAME)] {
        PFN_vkCreateHeadlessSurfaceEXT = of4(headless::create_surface);
    }
    Instance [Some(khr::wayland_surface::NAME)] {
        PFN_vkCreateWaylandSurfaceKHR = of4(wayland::create_surface);
    }
    PhysicalDevice [Some(khr::wayland_surface::NAME)] {
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR = of3(wayland::get_support);
    }
    Instance [Some(khr::xcb_surface::NAME)] {
        PFN_vkCreateXcbSurfaceKHR = of4(x11::create_xcb_surface);
    }
    PhysicalDevice [Some(khr::xcb_surface::NAME)] {
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR = of4(x11::get_xcb_support);
    }
    Instance [Some(khr::xlib_surface::NAME)] {
        PFN_vkCreateXlibSurfaceKHR = of4(x11::create_xlib_surface);
    }
    PhysicalDevice [Some(khr::xlib_surface::NAME)] {
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR = of4(x11::get_xlib_support);
    }
    PhysicalDevice [Some(khr::swapchain::NAME), Some(khr::device_group::NAME)] {
        PFN_vkGetPhysicalDevicePresentRectanglesKHR = of4(surface::get_present_rectangles);
    }
    Device [Some(khr::swapchain::NAME), Some(khr::device_group::NAME)] {
        PFN_vkAcquireNextImage2KHR = of3(present::acquire2);
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR = of2(surface::get_group_capabilities);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR = of3(surface::get_group_modes);
    }
    Device [Some(khr::swapchain::NAME)] {
        PFN_vkCreateSwapchainKHR = of4(swapchain::create);
        PFN_vkDestroySwapchainKHR = of3(destroy::<swapchain::Swapchain>);
        PFN_vkGetSwapchainImagesKHR = of4(swapchain::get_images);
        PFN_vkAcquireNextImageKHR = of6(present::acquire);
        PFN_vkQueuePresentKHR = of2(present::present);
    }
}
