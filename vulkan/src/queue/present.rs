//! Acquiring and presenting a swapchain's images, in order with the queue's other work.

use super::{Queue, Submission};
use crate::device::Device;
use crate::fence::Fence;
use crate::ffi::{Object, Result, slice, slice_mut};
use crate::semaphore::Semaphore;
use crate::wsi::swapchain::Swapchain;
use ash::vk;

pub(crate) unsafe fn acquire(
    device: &Device,
    swapchain: &Swapchain,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: Option<&Fence>,
    out: &mut u32,
) -> Result {
    *out = swapchain.acquire(&device.status, timeout)?;
    // Only the queue can wait for it. Signalled there, it comes after any wait that is left from an earlier frame.
    if let Some(semaphore) = Semaphore::try_share(semaphore) {
        Queue::get(device.queue).enqueue(Submission { signals: vec![(semaphore, 0)], ..Default::default() })?;
    }
    fence.inspect(|fence| fence.signal());
    device.status.notify();
    Ok(())
}

pub(crate) unsafe fn acquire2(device: &Device, info: &vk::AcquireNextImageInfoKHR<'_>, out: &mut u32) -> Result {
    acquire(device, Swapchain::get(info.swapchain), info.timeout, info.semaphore, Fence::try_get(info.fence), out)
}

pub(crate) unsafe fn present(queue: &Queue, info: &vk::PresentInfoKHR<'_>) -> Result {
    let swapchains = slice(info.p_swapchains, info.swapchain_count).iter().map(|&it| Swapchain::get(it));
    let images = swapchains.zip(slice(info.p_image_indices, info.swapchain_count));
    let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    queue.enqueue(Submission {
        waits: waits.iter().map(|&semaphore| (Semaphore::share(semaphore), 0)).collect(),
        presentations: images.clone().map(|(swapchain, &index)| swapchain.begin_present(index)).collect(),
        ..Default::default()
    })?;
    let results: Vec<_> = images.map(|(swapchain, &index)| swapchain.end_present(&queue.status, index)).collect();
    for (out, result) in slice_mut(info.p_results, info.swapchain_count).iter_mut().zip(&results) {
        *out = result.err().unwrap_or(vk::Result::SUCCESS);
    }
    // A lost device or surface takes precedence over a swapchain that is out of date.
    let failures = results.into_iter().filter_map(Result::err);
    failures.min_by_key(|&failure| failure == vk::Result::ERROR_OUT_OF_DATE_KHR).map_or(Ok(()), Err)
}
