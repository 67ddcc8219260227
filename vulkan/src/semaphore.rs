//! `VkSemaphore`. A binary semaphore is a timeline that is signalled to 1, and that a wait sets back to 0.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, find, object, slice};
use crate::status::{FOREVER, Status};
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) struct Semaphore {
    value: AtomicU64,
    is_binary: bool,
}

object!(Semaphore, vk::Semaphore);

impl Semaphore {
    /// A binary semaphore ignores the value. The caller then notifies the device's waiters.
    pub fn signal(&self, value: u64) {
        self.value.fetch_max(if self.is_binary { 1 } else { value }, Ordering::AcqRel);
    }

    fn has_reached(&self, value: u64) -> bool {
        self.value.load(Ordering::Acquire) >= if self.is_binary { 1 } else { value }
    }

    /// A queue's wait.
    pub fn wait(&self, status: &Status, value: u64) -> Result {
        status.wait(FOREVER, || self.has_reached(value))?;
        if self.is_binary {
            self.value.store(0, Ordering::Release);
        }
        Ok(())
    }
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::SemaphoreCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::Semaphore,
) -> Result {
    let timeline = find::<vk::SemaphoreTypeCreateInfo<'_>>(info.p_next)
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let value = timeline.map_or(0, |timeline| timeline.initial_value).into();
    *out = Semaphore { value, is_binary: timeline.is_none() }.into_handle();
    Ok(())
}

pub(crate) fn get_value(device: &Device, semaphore: &Semaphore, out: &mut u64) -> Result {
    *out = semaphore.value.load(Ordering::Acquire);
    device.status.check()
}

pub(crate) unsafe fn signal(device: &Device, info: &vk::SemaphoreSignalInfo<'_>) -> Result {
    Semaphore::get(info.semaphore).signal(info.value);
    device.status.notify();
    Ok(())
}

pub(crate) unsafe fn wait(device: &Device, info: &vk::SemaphoreWaitInfo<'_>, timeout: u64) -> Result {
    let (semaphores, values) =
        (slice(info.p_semaphores, info.semaphore_count), slice(info.p_values, info.semaphore_count));
    let has_reached = |(&semaphore, &value): (&vk::Semaphore, &u64)| Semaphore::get(semaphore).has_reached(value);
    device.status.wait(timeout, || {
        let mut points = semaphores.iter().zip(values);
        if info.flags.contains(vk::SemaphoreWaitFlags::ANY) { points.any(has_reached) } else { points.all(has_reached) }
    })
}
