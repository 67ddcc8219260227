//! `VkQueryPool`, for occlusion queries and timestamps. Each query holds one number.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::status::{FOREVER, Status};
use ash::vk;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

#[derive(Default)]
struct Query {
    value: AtomicU64,
    is_available: AtomicBool,
}

pub(crate) struct QueryPool(Vec<Query>);

object!(QueryPool, vk::QueryPool);

/// Consecutive queries of a pool.
#[derive(Clone)]
pub(crate) struct Queries {
    pool: Arc<QueryPool>,
    range: Range<usize>,
}

impl Queries {
    pub fn new(pool: Arc<QueryPool>, first: u32, count: u32) -> Self {
        Self { pool, range: first as usize..first as usize + count as usize }
    }

    /// The first of these and those after it, as a pass with this many views uses.
    pub fn for_views(&self, views: usize) -> Self {
        Self { pool: Arc::clone(&self.pool), range: self.range.start..self.range.start + views }
    }

    fn all(&self) -> &[Query] {
        &self.pool.0[self.range.clone()]
    }

    pub fn reset(&self) {
        for query in self.all() {
            query.is_available.store(false, Ordering::Release);
            query.value.store(0, Ordering::Relaxed);
        }
    }

    /// Adds to the first.
    pub fn add(&self, value: u64) {
        self.all()[0].value.fetch_add(value, Ordering::Relaxed);
    }

    pub fn finish(&self, status: &Status) {
        self.all().iter().for_each(|query| query.is_available.store(true, Ordering::Release));
        status.notify();
    }

    /// Writes the results `stride` bytes apart. Gives `VK_NOT_READY` if some are not available.
    pub fn read(&self, status: &Status, out: &mut [u8], stride: u64, flags: vk::QueryResultFlags) -> Result {
        let is_available = |query: &Query| query.is_available.load(Ordering::Acquire);
        if flags.contains(vk::QueryResultFlags::WAIT) {
            status.wait(FOREVER, || self.all().iter().all(is_available))?;
        }
        let width = if flags.contains(vk::QueryResultFlags::TYPE_64) { 8 } else { 4 };
        let mut write = |at: usize, value: u64| out[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
        let mut outcome = Ok(());
        for (index, query) in self.all().iter().enumerate() {
            let (at, is_available) = (index * stride as usize, is_available(query));
            if is_available || flags.contains(vk::QueryResultFlags::PARTIAL) {
                write(at, query.value.load(Ordering::Relaxed));
            }
            if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
                write(at + width, is_available.into());
            }
            if !is_available {
                outcome = Err(vk::Result::NOT_READY);
            }
        }
        status.check().and(outcome)
    }
}

pub(crate) fn create(
    _: &Device,
    info: &vk::QueryPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::QueryPool,
) -> Result {
    let mut queries = Vec::new();
    queries.try_reserve_exact(info.query_count as usize).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    queries.resize_with(info.query_count as usize, Query::default);
    *out = QueryPool(queries).into_handle();
    Ok(())
}

pub(crate) fn reset(_: &Device, pool: Arc<QueryPool>, first: u32, count: u32) {
    Queries::new(pool, first, count).reset();
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) unsafe fn get_results(
    device: &Device,
    pool: Arc<QueryPool>,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result {
    let out = std::slice::from_raw_parts_mut(data.cast(), size);
    Queries::new(pool, first, count).read(&device.status, out, stride, flags)
}
