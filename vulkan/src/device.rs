//! `VkDevice`. Its queue is made elsewhere, so that the objects which the queue works on can all refer to this one.

use crate::compiler::Compiler;
use crate::ffi::{LoaderData, object};
use crate::settings::Settings;
use crate::status::Status;
use ash::vk;
use std::ffi::CStr;
use std::sync::Arc;

#[repr(C)]
pub(crate) struct Device {
    pub loader: LoaderData,
    pub settings: Arc<Settings>,
    pub extensions: Vec<&'static CStr>,
    pub status: Arc<Status>,
    pub compiler: Arc<Compiler>,
    /// The device owns this handle's count.
    pub queue: vk::Queue,
}

object!(Device, vk::Device, |device| device.status.lose_to_panic());

/// A group has one device, which can use its own memory in every way.
pub(crate) fn get_peer_memory_features(_: &Device, _: u32, _: u32, _: u32, out: &mut vk::PeerMemoryFeatureFlags) {
    use vk::PeerMemoryFeatureFlags as Flags;
    *out = Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST;
}
