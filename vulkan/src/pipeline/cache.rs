//! `VkPipelineCache`, and the sharing of programs between pipelines that have the same stages.
//!
//! Pipelines that are alive share without any cache. A cache keeps programs, with their machine code, after their
//! pipelines are gone. Its data is only the header. Applications download such data, and code in it would run with
//! their rights; a checksum would catch damage but not forgery. The cache on disk is trusted because only its user can write it.

use super::program::Program;
use super::stage::{Key, Multisampling, StageSource};
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use crate::physical_device::{DEVICE_ID, VENDOR_ID, uuid};
use ash::vk;
use parking_lot::Mutex;
use qlpipe_jit::Machine;
use std::collections::{HashMap, VecDeque};
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, Weak};

/// How many programs a cache keeps.
const KEPT_PROGRAMS: usize = 256;

/// It is locked while the program is translated, so that threads which want the same one at once share it.
type Slot = Mutex<Weak<Program>>;

/// A program's variants are compiled for one machine.
type Programs = HashMap<(Key, Machine), Arc<Slot>>;

/// The programs that are alive in this process.
static LIVE: LazyLock<Mutex<Programs>> = LazyLock::new(Mutex::default);

/// The least recently used program is first.
#[derive(Default)]
pub(crate) struct PipelineCache(Mutex<VecDeque<Arc<Program>>>);

object!(PipelineCache, vk::PipelineCache);

impl PipelineCache {
    fn keep(&self, program: &Arc<Program>) {
        let mut kept = self.0.lock();
        kept.retain(|other| !Arc::ptr_eq(other, program));
        if kept.len() == KEPT_PROGRAMS {
            kept.pop_front();
        }
        kept.push_back(Arc::clone(program));
    }
}

fn slot(key: Key, machine: Machine) -> Arc<Slot> {
    let mut live = LIVE.lock();
    // Entries of dropped programs are removed when the table would otherwise grow.
    if live.len() == live.capacity() {
        live.retain(|_, slot| Arc::get_mut(slot).is_none_or(|unlocked| unlocked.get_mut().strong_count() > 0));
        let room = live.len();
        live.reserve(room);
    }
    Arc::clone(live.entry((key, machine)).or_default())
}

/// The program for some stages.
pub(super) fn program(
    device: &Device,
    cache: Option<&PipelineCache>,
    stages: Vec<StageSource>,
    multisampling: Multisampling,
) -> Result<Arc<Program>> {
    let settings = &device.settings;
    if !settings.shares_programs() {
        return Program::translate(settings, stages, multisampling).map(Arc::new);
    }
    let slot = slot(Key::new(&stages, multisampling), settings.machine);
    let mut live = slot.lock();
    let program =
        live.upgrade().map_or_else(|| Program::translate(settings, stages, multisampling).map(Arc::new), Ok)?;
    *live = Arc::downgrade(&program);
    cache.inspect(|cache| cache.keep(&program));
    Ok(program)
}

pub(crate) fn create(
    _: &Device,
    _: &vk::PipelineCacheCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::PipelineCache,
) -> Result {
    *out = PipelineCache::default().into_handle();
    Ok(())
}

pub(crate) unsafe fn merge(_: &Device, cache: &PipelineCache, count: u32, sources: *const vk::PipelineCache) -> Result {
    for &source in slice(sources, count) {
        let programs = PipelineCache::get(source).0.lock().clone();
        programs.iter().for_each(|program| cache.keep(program));
    }
    Ok(())
}

pub(crate) unsafe fn get_data(_: &Device, _: &PipelineCache, size: &mut usize, out: *mut c_void) -> Result {
    const SIZE: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();
    if !out.is_null() && *size < SIZE {
        *size = 0;
        return Err(vk::Result::INCOMPLETE);
    }
    *size = SIZE;
    if !out.is_null() {
        out.cast::<vk::PipelineCacheHeaderVersionOne>().write_unaligned(vk::PipelineCacheHeaderVersionOne {
            header_size: SIZE as u32,
            header_version: vk::PipelineCacheHeaderVersion::ONE,
            vendor_id: VENDOR_ID,
            device_id: DEVICE_ID,
            pipeline_cache_uuid: uuid(),
        });
    }
    Ok(())
}
