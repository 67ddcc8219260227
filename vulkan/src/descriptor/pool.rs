//! `VkDescriptorPool`, which owns its sets. They are on the heap, so only their number can exhaust it.

use super::layout::SetLayout;
use super::set::DescriptorSet;
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice, slice_mut};
use crate::pool::allocate_all;
use ash::vk;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

pub(crate) struct DescriptorPool {
    sets: Mutex<HashMap<vk::DescriptorSet, Arc<DescriptorSet>>>,
    max_sets: usize,
}

object!(DescriptorPool, vk::DescriptorPool);

pub(crate) fn create(
    _: &Device,
    info: &vk::DescriptorPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::DescriptorPool,
) -> Result {
    *out = DescriptorPool { sets: Mutex::default(), max_sets: info.max_sets as usize }.into_handle();
    Ok(())
}

pub(crate) fn reset(_: &Device, pool: &DescriptorPool, _: vk::DescriptorPoolResetFlags) -> Result {
    pool.sets.lock().clear();
    Ok(())
}

pub(crate) unsafe fn allocate(
    _: &Device,
    info: &vk::DescriptorSetAllocateInfo<'_>,
    out: *mut vk::DescriptorSet,
) -> Result {
    let (pool, out) = (DescriptorPool::get(info.descriptor_pool), slice_mut(out, info.descriptor_set_count));
    let mut sets = pool.sets.lock();
    if sets.len() + out.len() > pool.max_sets {
        out.fill(vk::DescriptorSet::null());
        return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY);
    }
    let layouts = slice(info.p_set_layouts, info.descriptor_set_count);
    allocate_all(&mut sets, out, |index| DescriptorSet::new(SetLayout::share(layouts[index])))
}

pub(crate) unsafe fn free(_: &Device, pool: &DescriptorPool, count: u32, handles: *const vk::DescriptorSet) -> Result {
    let mut sets = pool.sets.lock();
    slice(handles, count).iter().for_each(|handle| drop(sets.remove(handle)));
    Ok(())
}
