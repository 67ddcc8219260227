//! `VkEvent`.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::status::Status;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(crate) struct Event(AtomicBool);

object!(Event, vk::Event);

impl Event {
    pub fn store(&self, status: &Status, is_set: bool) {
        self.0.store(is_set, Ordering::Release);
        status.notify();
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

pub(crate) fn create(_: &Device, _: &vk::EventCreateInfo<'_>, _: Allocator<'_>, out: &mut vk::Event) -> Result {
    *out = Event::default().into_handle();
    Ok(())
}

pub(crate) fn get_status(device: &Device, event: &Event) -> Result {
    device.status.check()?;
    Err(if event.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub(crate) fn set(device: &Device, event: &Event) -> Result {
    event.store(&device.status, true);
    Ok(())
}

pub(crate) fn reset(device: &Device, event: &Event) -> Result {
    event.store(&device.status, false);
    Ok(())
}
