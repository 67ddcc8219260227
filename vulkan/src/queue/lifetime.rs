//! Opens and closes a device, and with it its queue and its compiler.

use super::Queue;
use crate::compiler::Compiler;
use crate::device::Device;
use crate::extension;
use crate::ffi::{Allocator, LoaderData, Object, Result};
use crate::physical_device::{PhysicalDevice, check_features};
use ash::vk;
use std::sync::Arc;

pub(crate) unsafe fn create_device(
    physical_device: &PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::Device,
) -> Result {
    let extensions =
        extension::enable(extension::DEVICE, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    check_features(info)?;
    let (settings, status) = (Arc::clone(&physical_device.settings), Arc::default());
    let queue = Queue::start(Arc::clone(&settings), Arc::clone(&status))?.into_handle();
    let compiler = Arc::new(Compiler::new(Arc::clone(&settings)));
    *out = Device { loader: LoaderData::default(), settings, extensions, status, compiler, queue }.into_handle();
    Ok(())
}

pub(crate) unsafe fn destroy_device(device: vk::Device, _: Allocator<'_>) {
    if let Some(device) = Device::try_get(device) {
        device.compiler.stop();
        Queue::release(device.queue);
    }
    Device::release(device);
}

pub(crate) fn get_queue(device: &Device, _: u32, _: u32, out: &mut vk::Queue) {
    *out = device.queue;
}

/// No queue is protected, so there is none with any flag.
pub(crate) fn get_queue2(device: &Device, info: &vk::DeviceQueueInfo2<'_>, out: &mut vk::Queue) {
    *out = if info.flags.is_empty() { device.queue } else { vk::Queue::null() };
}
