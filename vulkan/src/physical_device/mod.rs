//! `VkPhysicalDevice`: what a program can learn of the device before it opens it.

mod features;
mod formats;
pub(crate) mod limits;

pub(crate) use features::check_features;

use crate::ffi::{LoaderData, Result, enumerate, enumerate_with, find_mut, object, text};
use crate::settings::Settings;
use crate::{extension, memory};
use ash::vk;
use std::ffi::c_char;
use std::sync::Arc;

pub(crate) const API_VERSION: u32 = vk::make_api_version(0, 1, 1, vk::HEADER_VERSION);

/// Khronos has given qlpipe no vendor id, and it takes no one else's.
pub(crate) const VENDOR_ID: u32 = 0;
pub(crate) const DEVICE_ID: u32 = 0;

#[repr(C)]
pub(crate) struct PhysicalDevice {
    loader: LoaderData,
    pub settings: Arc<Settings>,
}

object!(PhysicalDevice, vk::PhysicalDevice);

impl PhysicalDevice {
    pub fn new(settings: Settings) -> Self {
        Self { loader: LoaderData::default(), settings: Arc::new(settings) }
    }
}

/// Identifies the driver, its device and its pipeline caches.
pub(crate) fn uuid() -> [u8; vk::UUID_SIZE] {
    text(concat!("qlpipe ", env!("CARGO_PKG_VERSION")).as_bytes()).map(|byte| byte as u8)
}

fn driver_version() -> u32 {
    let parts = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    let [major, minor, patch] = parts.map(|part| part.parse().expect("Cargo's versions are numbers"));
    vk::make_api_version(0, major, minor, patch)
}

pub(crate) fn get_properties(device: &PhysicalDevice, out: &mut vk::PhysicalDeviceProperties) {
    *out = vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: driver_version(),
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: text(qlpipe_raster::renderer_string(device.settings.machine).as_bytes()),
        pipeline_cache_uuid: uuid(),
        limits: limits::core(),
        sparse_properties: vk::PhysicalDeviceSparseProperties::default(),
    };
}

pub(crate) unsafe fn get_properties2(device: &PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2<'_>) {
    get_properties(device, &mut out.properties);
    limits::fill_chain(out.p_next);
    if let Some(ids) = find_mut::<vk::PhysicalDeviceIDProperties<'_>>(out.p_next) {
        *ids = ids.device_uuid(uuid()).driver_uuid(uuid()).device_luid_valid(false);
    }
}

pub(crate) fn get_features(_: &PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures) {
    *out = features::core();
}

pub(crate) unsafe fn get_features2(_: &PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures2<'_>) {
    out.features = features::core();
    features::fill_chain(out.p_next);
}

pub(crate) unsafe fn enumerate_extensions(
    _: &PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    extension::enumerate(extension::DEVICE, layer, count, out)
}

pub(crate) unsafe fn enumerate_layers(_: &PhysicalDevice, count: &mut u32, out: *mut vk::LayerProperties) -> Result {
    enumerate(&[], count, out)
}

fn queue_families() -> [vk::QueueFamilyProperties; 1] {
    [vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: u64::BITS,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }]
}

pub(crate) unsafe fn get_queue_families(_: &PhysicalDevice, count: &mut u32, out: *mut vk::QueueFamilyProperties) {
    _ = enumerate(&queue_families(), count, out);
}

pub(crate) unsafe fn get_queue_families2(
    _: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties2<'_>,
) {
    _ = enumerate_with(&queue_families(), count, out, |&family, out| out.queue_family_properties = family);
}

pub(crate) fn get_memory_properties(_: &PhysicalDevice, out: &mut vk::PhysicalDeviceMemoryProperties) {
    use vk::MemoryPropertyFlags as Flags;
    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    *out = vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap { size: memory::heap_size(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL }]);
}

pub(crate) fn get_memory_properties2(device: &PhysicalDevice, out: &mut vk::PhysicalDeviceMemoryProperties2<'_>) {
    get_memory_properties(device, &mut out.memory_properties);
}

pub(crate) fn get_format_properties(_: &PhysicalDevice, format: vk::Format, out: &mut vk::FormatProperties) {
    *out = formats::properties(format);
}

pub(crate) fn get_format_properties2(_: &PhysicalDevice, format: vk::Format, out: &mut vk::FormatProperties2<'_>) {
    out.format_properties = formats::properties(format);
}

pub(crate) unsafe fn get_image_format_properties(
    device: &PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: &mut vk::ImageFormatProperties,
) -> Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let mut properties = vk::ImageFormatProperties2::default();
    let status = get_image_format_properties2(device, &info, &mut properties);
    *out = properties.image_format_properties;
    status
}

pub(crate) unsafe fn get_image_format_properties2(
    _: &PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2<'_>,
    out: &mut vk::ImageFormatProperties2<'_>,
) -> Result {
    out.image_format_properties = vk::ImageFormatProperties::default();
    let external = crate::ffi::find::<vk::PhysicalDeviceExternalImageFormatInfo<'_>>(info.p_next);
    if external.is_some_and(|external| !external.handle_type.is_empty()) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
    }
    out.image_format_properties = formats::image_properties(info)?;
    if let Some(external) = find_mut::<vk::ExternalImageFormatProperties<'_>>(out.p_next) {
        external.external_memory_properties = vk::ExternalMemoryProperties::default();
    }
    if let Some(conversion) = find_mut::<vk::SamplerYcbcrConversionImageFormatProperties<'_>>(out.p_next) {
        conversion.combined_image_sampler_descriptor_count = 1;
    }
    Ok(())
}

/// No format can be sparse.
#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) fn get_sparse_format_properties(
    _: &PhysicalDevice,
    _: vk::Format,
    _: vk::ImageType,
    _: vk::SampleCountFlags,
    _: vk::ImageUsageFlags,
    _: vk::ImageTiling,
    count: &mut u32,
    _: *mut vk::SparseImageFormatProperties,
) {
    *count = 0;
}

pub(crate) fn get_sparse_format_properties2(
    _: &PhysicalDevice,
    _: &vk::PhysicalDeviceSparseImageFormatInfo2<'_>,
    count: &mut u32,
    _: *mut vk::SparseImageFormatProperties2<'_>,
) {
    *count = 0;
}

/// No memory, fence or semaphore can be shared with another device or process.
pub(crate) fn get_external_buffer_properties(
    _: &PhysicalDevice,
    info: &vk::PhysicalDeviceExternalBufferInfo<'_>,
    out: &mut vk::ExternalBufferProperties<'_>,
) {
    out.external_memory_properties = vk::ExternalMemoryProperties::default().compatible_handle_types(info.handle_type);
}

pub(crate) fn get_external_fence_properties(
    _: &PhysicalDevice,
    _: &vk::PhysicalDeviceExternalFenceInfo<'_>,
    out: &mut vk::ExternalFenceProperties<'_>,
) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

pub(crate) fn get_external_semaphore_properties(
    _: &PhysicalDevice,
    _: &vk::PhysicalDeviceExternalSemaphoreInfo<'_>,
    out: &mut vk::ExternalSemaphoreProperties<'_>,
) {
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
}
