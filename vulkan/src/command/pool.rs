//! `VkCommandPool`, which owns its buffers.

use super::buffer::CommandBuffer;
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice, slice_mut};
use crate::pool::allocate_all;
use ash::vk;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct CommandPool(Mutex<HashMap<vk::CommandBuffer, Arc<CommandBuffer>>>);

object!(CommandPool, vk::CommandPool);

pub(crate) fn create(
    _: &Device,
    _: &vk::CommandPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::CommandPool,
) -> Result {
    *out = CommandPool::default().into_handle();
    Ok(())
}

pub(crate) unsafe fn reset(_: &Device, pool: &CommandPool, _: vk::CommandPoolResetFlags) -> Result {
    pool.0.lock().values().for_each(|buffer| buffer.clear());
    Ok(())
}

pub(crate) fn trim(_: &Device, pool: &CommandPool, _: vk::CommandPoolTrimFlags) {
    let (mut buffers, mut smaller) = (pool.0.lock(), HashMap::new());
    if smaller.try_reserve(buffers.len()).is_ok() {
        smaller.extend(buffers.drain());
        *buffers = smaller;
    }
}

pub(crate) unsafe fn allocate(
    device: &Device,
    info: &vk::CommandBufferAllocateInfo<'_>,
    out: *mut vk::CommandBuffer,
) -> Result {
    let mut buffers = CommandPool::get(info.command_pool).0.lock();
    allocate_all(&mut buffers, slice_mut(out, info.command_buffer_count), |_| {
        CommandBuffer::new(Arc::clone(&device.status))
    })
}

pub(crate) unsafe fn free(_: &Device, pool: &CommandPool, count: u32, handles: *const vk::CommandBuffer) {
    let mut buffers = pool.0.lock();
    slice(handles, count).iter().for_each(|handle| drop(buffers.remove(handle)));
}
