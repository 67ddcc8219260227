//! Surfaces and swapchains. A window is read back from a display server that the test starts for itself.

mod headless;
mod server;
mod wayland;
mod x11;

use crate::rig::{Gpu, LOADER};
use ash::khr;
use ash::prelude::VkResult;
use ash::vk::{self, ImageLayout as Layout};

/// Blue, green, red and alpha.
type Pixel = [u8; 4];

/// An opaque picture in which a pixel differs from all those near it, and from its own in other frames.
fn pattern([width, height]: [u32; 2], frame: u8) -> Vec<Pixel> {
    let pixel = |x: u32, y: u32| [x as u8, y as u8, frame.wrapping_mul(40) ^ (x / 256 + y / 256 * 4) as u8, 255];
    (0..height).flat_map(|y| (0..width).map(move |x| pixel(x, y))).collect()
}

/// Destroys its handle when it is dropped.
struct Surface<'a> {
    gpu: &'a Gpu,
    handle: vk::SurfaceKHR,
    queries: khr::surface::Instance,
}

impl<'a> Surface<'a> {
    fn new(gpu: &'a Gpu, made: VkResult<vk::SurfaceKHR>) -> Self {
        let (handle, queries) = (made.unwrap(), khr::surface::Instance::new(&LOADER, &gpu.instance));
        assert_eq!(unsafe { queries.get_physical_device_surface_support(gpu.physical, 0, handle) }, Ok(true));
        Self { gpu, handle, queries }
    }

    fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        unsafe { self.queries.get_physical_device_surface_capabilities(self.gpu.physical, self.handle) }
    }

    /// The description of a swapchain of three images.
    fn describe(&self, [width, height]: [u32; 2]) -> vk::SwapchainCreateInfoKHR<'static> {
        vk::SwapchainCreateInfoKHR::default()
            .surface(self.handle)
            .min_image_count(3)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(self.capabilities().unwrap().supported_usage_flags)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
    }
}

impl Drop for Surface<'_> {
    fn drop(&mut self) {
        unsafe { self.queries.destroy_surface(self.handle, None) };
    }
}

/// Destroys its handle when it is dropped.
struct Swapchain<'a> {
    gpu: &'a Gpu,
    handle: vk::SwapchainKHR,
    commands: khr::swapchain::Device,
    images: Vec<vk::Image>,
    size: vk::Extent2D,
}

const LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

fn transition(gpu: &Gpu, commands: vk::CommandBuffer, image: vk::Image, from: Layout, to: Layout) {
    let range = vk::ImageSubresourceRange::default().aspect_mask(LAYER.aspect_mask).level_count(1).layer_count(1);
    let barrier = vk::ImageMemoryBarrier::default().image(image).subresource_range(range);
    let (stages, barrier) = (vk::PipelineStageFlags::ALL_COMMANDS, [barrier.old_layout(from).new_layout(to)]);
    unsafe { gpu.cmd_pipeline_barrier(commands, stages, stages, vk::DependencyFlags::empty(), &[], &[], &barrier) };
}

impl<'a> Swapchain<'a> {
    fn new(gpu: &'a Gpu, info: &vk::SwapchainCreateInfoKHR<'_>) -> Self {
        let commands = khr::swapchain::Device::new(&gpu.instance, gpu);
        let handle = unsafe { commands.create_swapchain(info, None) }.unwrap();
        let images = unsafe { commands.get_swapchain_images(handle) }.unwrap();
        Self { gpu, handle, commands, images, size: info.image_extent }
    }

    fn semaphore(&self) -> vk::Semaphore {
        self.gpu.own(unsafe { self.gpu.create_semaphore(&Default::default(), None) }, ash::Device::destroy_semaphore)
    }

    /// An image's index, and the semaphore that says when it is ready.
    fn acquire(&self, timeout: u64) -> VkResult<(u32, vk::Semaphore)> {
        let ready = self.semaphore();
        let (index, _) = unsafe { self.commands.acquire_next_image(self.handle, timeout, ready, vk::Fence::null()) }?;
        Ok((index, ready))
    }

    fn region(&self) -> [vk::BufferImageCopy; 1] {
        [vk::BufferImageCopy::default().image_subresource(LAYER).image_extent(self.size.into())]
    }

    /// Fills an image and presents it, and waits for neither.
    fn present(&self, (index, ready): (u32, vk::Semaphore), pixels: &[Pixel]) -> VkResult<()> {
        let (gpu, image, drawn) = (self.gpu, self.images[index as usize], [self.semaphore()]);
        let buffer = gpu.buffer(pixels);
        let commands = [gpu.record(|it| unsafe {
            transition(gpu, it, image, Layout::UNDEFINED, Layout::GENERAL);
            gpu.cmd_copy_buffer_to_image(it, buffer.handle, image, Layout::GENERAL, &self.region());
            transition(gpu, it, image, Layout::GENERAL, Layout::PRESENT_SRC_KHR);
        })];
        let (ready, swapchains, indices, mut results) = ([ready], [self.handle], [index], [vk::Result::INCOMPLETE]);
        let batch = vk::SubmitInfo::default().wait_semaphores(&ready).command_buffers(&commands);
        let batch = batch.wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER]).signal_semaphores(&drawn);
        unsafe { gpu.queue_submit(gpu.queue, &[batch], vk::Fence::null()) }?;
        let info = vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchains);
        let info = info.image_indices(&indices).results(&mut results);
        let outcome = unsafe { self.commands.queue_present(gpu.queue, &info) }.map(drop);
        assert_eq!(results[0].result(), outcome);
        outcome
    }

    fn show(&self, pixels: &[Pixel]) {
        self.present(self.acquire(u64::MAX).unwrap(), pixels).unwrap();
    }

    fn finish(&self) {
        unsafe { self.gpu.queue_wait_idle(self.gpu.queue) }.unwrap();
    }
}

impl Drop for Swapchain<'_> {
    fn drop(&mut self) {
        unsafe {
            _ = self.gpu.device_wait_idle();
            self.commands.destroy_swapchain(self.handle, None);
        }
    }
}
