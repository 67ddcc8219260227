//! `VkInstance`, which holds the one physical device.

use crate::extension;
use crate::ffi::{Allocator, LoaderData, Object, Result, enumerate, enumerate_with, object};
use crate::physical_device::{API_VERSION, PhysicalDevice};
use crate::settings::Settings;
use crate::status::report;
use ash::vk;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

#[repr(C)]
pub(crate) struct Instance {
    loader: LoaderData,
    pub extensions: Vec<&'static CStr>,
    physical_device: Arc<PhysicalDevice>,
}

object!(Instance, vk::Instance);

pub(crate) unsafe fn create(info: &vk::InstanceCreateInfo<'_>, _: Allocator<'_>, out: &mut vk::Instance) -> Result {
    let extensions =
        extension::enable(extension::INSTANCE, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    let settings = Settings::from_environment().map_err(|error| {
        report(error);
        vk::Result::ERROR_INITIALIZATION_FAILED
    })?;
    let physical_device = Arc::new(PhysicalDevice::new(settings));
    *out = Instance { loader: LoaderData::default(), extensions, physical_device }.into_handle();
    Ok(())
}

pub(crate) unsafe fn destroy(instance: vk::Instance, _: Allocator<'_>) {
    Instance::release(instance);
}

pub(crate) fn enumerate_version(out: &mut u32) -> Result {
    *out = API_VERSION;
    Ok(())
}

pub(crate) unsafe fn enumerate_extensions(
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    extension::enumerate(extension::INSTANCE, layer, count, out)
}

pub(crate) unsafe fn enumerate_layers(count: &mut u32, out: *mut vk::LayerProperties) -> Result {
    enumerate(&[], count, out)
}

pub(crate) unsafe fn enumerate_physical_devices(
    instance: &Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDevice,
) -> Result {
    enumerate(&[PhysicalDevice::borrowed_handle(&instance.physical_device)], count, out)
}

pub(crate) unsafe fn enumerate_physical_device_groups(
    instance: &Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties<'_>,
) -> Result {
    enumerate_with(&[PhysicalDevice::borrowed_handle(&instance.physical_device)], count, out, |&device, group| {
        group.physical_device_count = 1;
        group.physical_devices[0] = device;
        group.subset_allocation = vk::FALSE;
    })
}
