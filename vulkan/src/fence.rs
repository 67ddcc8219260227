//! `VkFence`.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(crate) struct Fence(AtomicBool);

object!(Fence, vk::Fence);

impl Fence {
    /// The caller then notifies the device's waiters.
    pub fn signal(&self) {
        self.0.store(true, Ordering::Release);
    }

    pub fn is_signalled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

pub(crate) fn create(_: &Device, info: &vk::FenceCreateInfo<'_>, _: Allocator<'_>, out: &mut vk::Fence) -> Result {
    *out = Fence(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into()).into_handle();
    Ok(())
}

pub(crate) unsafe fn reset(_: &Device, count: u32, fences: *const vk::Fence) -> Result {
    slice(fences, count).iter().for_each(|&fence| Fence::get(fence).0.store(false, Ordering::Release));
    Ok(())
}

pub(crate) fn get_status(device: &Device, fence: &Fence) -> Result {
    device.status.check()?;
    if fence.is_signalled() { Ok(()) } else { Err(vk::Result::NOT_READY) }
}

pub(crate) unsafe fn wait(
    device: &Device,
    count: u32,
    fences: *const vk::Fence,
    wait_all: vk::Bool32,
    timeout: u64,
) -> Result {
    device.status.wait(timeout, || {
        let mut fences = slice(fences, count).iter().map(|&fence| Fence::get(fence));
        if wait_all == vk::FALSE { fences.any(Fence::is_signalled) } else { fences.all(Fence::is_signalled) }
    })
}
