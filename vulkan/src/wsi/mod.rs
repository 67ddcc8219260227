//! Presentation: surfaces, swapchains, and a file for each window system.
//!
//! A swapchain's images are ordinary images. Presenting one copies it to the window system's memory, after which it can
//! be acquired again. The systems' libraries are opened when a program first uses one.

pub(crate) mod headless;
mod shared_memory;
pub(crate) mod surface;
pub(crate) mod swapchain;
pub(crate) mod wayland;
pub(crate) mod x11;

use crate::ffi::Result;
use ash::vk;
use qlpipe_raster::{Region, Source, transfer};
use std::sync::Arc;

/// Every window system takes pixels as the bytes blue, green, red and alpha.
const PIXEL_BYTES: usize = 4;

/// What a surface stands for.
trait Window: Send + Sync {
    fn properties(&self) -> Result<WindowProperties>;

    /// `None` if it takes the size of whatever is presented.
    fn size(&self) -> Result<Option<vk::Extent2D>>;

    fn presenter(self: Arc<Self>, info: &vk::SwapchainCreateInfoKHR<'_>) -> Result<Box<dyn Presenter>>;

    /// Waits until the window system wants another frame.
    fn throttle(&self) -> Result {
        Ok(())
    }
}

/// What never changes about a window.
#[derive(Clone, Copy)]
struct WindowProperties {
    /// Whether it takes pixels of the swapchains' formats.
    is_supported: bool,
    composite_alpha: vk::CompositeAlphaFlagsKHR,
    present_modes: &'static [vk::PresentModeKHR],
    /// Whether a frame must reach the window system before `vkQueuePresentKHR` returns.
    is_synchronous: bool,
}

/// Shows one swapchain's frames. It runs on one of the device's worker threads.
trait Presenter: Send {
    fn show(&mut self, frame: &Frame<'_>) -> Result;
}

/// The pixels of an image that is presented.
struct Frame<'a> {
    pixels: Source<'a>,
    size: vk::Extent2D,
}

fn row_bytes(size: vk::Extent2D) -> usize {
    size.width as usize * PIXEL_BYTES
}

fn frame_bytes(size: vk::Extent2D) -> usize {
    row_bytes(size) * size.height as usize
}

impl Frame<'_> {
    /// Copies its rows with no gaps between them, on the current thread pool.
    fn copy_to(&self, packed: &mut [u8]) {
        Region::packed(packed, self.pixels.format(), self.pixels.size())
            .and_then(|packed| transfer::copy(&self.pixels, packed))
            .expect("a window's buffer has the size of its swapchain");
    }
}

/// Vulkan's error for any failure to talk to a window system.
fn lost<Cause>(_: Cause) -> vk::Result {
    vk::Result::ERROR_SURFACE_LOST_KHR
}
