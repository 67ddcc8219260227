//! `VkSwapchainKHR`. Images are acquired in the order in which they were presented, so that which one a program gets never depends on timing.

use super::surface::Surface;
use super::{Frame, Presenter, Window};
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, enumerate_with, object};
use crate::image::{Image, PlaneId};
use crate::memory::{DeviceMemory, MemoryRange};
use crate::status::{FOREVER, Status};
use ash::vk;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

pub(crate) struct Swapchain {
    window: Arc<dyn Window>,
    is_throttled: bool,
    is_synchronous: bool,
    shared: Arc<SharedState>,
}

object!(Swapchain, vk::SwapchainKHR);

/// The part of a swapchain that the queue's thread shares, and may keep a little longer than the program does.
struct SharedState {
    size: vk::Extent2D,
    images: Vec<(Arc<Image>, Arc<DeviceMemory>)>,
    /// The indices of the images that can be acquired, oldest first.
    available: Mutex<VecDeque<u32>>,
    /// `None` once the swapchain is destroyed.
    presenter: Mutex<Option<Box<dyn Presenter>>>,
    /// The error that it failed with, after which it presents nothing.
    failure: OnceLock<vk::Result>,
}

impl SharedState {
    fn check(&self) -> Result {
        self.failure.get().map_or(Ok(()), |&failure| Err(failure))
    }

    /// Keeps the first failure, for every later call to return.
    fn keep_failure(&self, outcome: Result) -> Result {
        outcome.map_err(|failure| *self.failure.get_or_init(|| failure))
    }
}

/// An image on its way to the window.
pub(crate) struct Presentation {
    shared: Arc<SharedState>,
    index: u32,
}

impl Presentation {
    /// Shows the image and makes it available. The caller then notifies the device's waiters.
    pub unsafe fn execute(&self) {
        let Self { shared, index } = self;
        let (image, plane) = (&shared.images[*index as usize].0, PlaneId::Texels(vk::ImageAspectFlags::COLOR));
        let (layout, memory) = (image.layout(plane), image.memory(plane));
        let pixels = layout.source(memory.words(), layout.level_box(0)).expect("every image has a first level");
        if let (Ok(()), Some(presenter)) = (shared.check(), &mut *shared.presenter.lock()) {
            _ = shared.keep_failure(presenter.show(&Frame { pixels, size: shared.size }));
        }
        shared.available.lock().push_back(*index);
    }
}

impl Swapchain {
    /// The memory of one of its images.
    pub fn memory_of(&self, index: u32) -> Arc<DeviceMemory> {
        Arc::clone(&self.shared.images[index as usize].1)
    }

    /// Takes the oldest image, waiting up to `timeout` nanoseconds for one.
    pub fn acquire(&self, status: &Status, timeout: u64) -> Result<u32> {
        let shared = &self.shared;
        shared.check()?;
        if self.window.size()?.is_some_and(|size| size != shared.size) {
            shared.keep_failure(Err(vk::Result::ERROR_OUT_OF_DATE_KHR))?;
        }
        match status.wait(timeout, || !shared.available.lock().is_empty()) {
            Err(vk::Result::TIMEOUT) if timeout == 0 => Err(vk::Result::NOT_READY),
            waited => waited.map(|()| shared.available.lock().pop_front().expect("only one thread acquires at a time")),
        }
    }

    /// The work for the queue, once the window is ready for it.
    pub fn begin_present(&self, index: u32) -> Presentation {
        if self.is_throttled {
            _ = self.shared.keep_failure(self.window.throttle());
        }
        Presentation { shared: Arc::clone(&self.shared), index }
    }

    /// The result of a presentation that has been queued, as far as it is known.
    pub fn end_present(&self, status: &Status, index: u32) -> Result {
        if self.is_synchronous {
            status.wait(FOREVER, || self.shared.available.lock().contains(&index))?;
        }
        self.shared.check()
    }
}

impl Drop for Swapchain {
    /// Drops the presenter now, though the queue may still hold the rest: the program may close its display next.
    fn drop(&mut self) {
        self.shared.presenter.lock().take();
    }
}

fn allocate_image(info: &vk::SwapchainCreateInfoKHR<'_>) -> Result<(Arc<Image>, Arc<DeviceMemory>)> {
    let shape = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).extent(info.image_extent.into());
    let shape = shape.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    let image = Image::new(&shape.format(info.image_format).usage(info.image_usage))?;
    let memory = Arc::new(DeviceMemory::new(image.bytes)?);
    image.bind(MemoryRange::whole(Arc::clone(&memory)))?;
    Ok((Arc::new(image), memory))
}

/// An old swapchain shares nothing with the new one, so it can still present the images that were acquired from it.
pub(crate) unsafe fn create(
    device: &Device,
    info: &vk::SwapchainCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: &mut vk::SwapchainKHR,
) -> Result {
    device.status.check()?;
    let window = Arc::clone(&Surface::get(info.surface).window);
    let properties = window.properties()?;
    if !properties.is_supported {
        return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
    }
    let shared = Arc::new(SharedState {
        size: info.image_extent,
        images: (0..info.min_image_count).map(|_| allocate_image(info)).collect::<Result<_>>()?,
        available: Mutex::new((0..info.min_image_count).collect()),
        presenter: Mutex::new(Some(Arc::clone(&window).presenter(info)?)),
        failure: OnceLock::new(),
    });
    let is_throttled = info.present_mode == vk::PresentModeKHR::FIFO;
    *out = Swapchain { window, is_throttled, is_synchronous: properties.is_synchronous, shared }.into_handle();
    Ok(())
}

pub(crate) unsafe fn get_images(_: &Device, swapchain: &Swapchain, count: &mut u32, out: *mut vk::Image) -> Result {
    enumerate_with(&swapchain.shared.images, count, out, |(image, _), out| *out = Image::borrowed_handle(image))
}
