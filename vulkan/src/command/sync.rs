//! Barriers and events. Commands run in order on coherent memory, and an image has one layout, so no stage, access or
//! layout in them matters.

use super::{Command, Recorder};
use crate::event::Event;
use crate::ffi::{Object, slice};
use ash::vk;
use std::sync::Arc;

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) fn pipeline_barrier(
    recorder: &mut Recorder,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    _: u32,
    _: *const vk::MemoryBarrier<'_>,
    _: u32,
    _: *const vk::BufferMemoryBarrier<'_>,
    _: u32,
    _: *const vk::ImageMemoryBarrier<'_>,
) {
    recorder.push(Command::Barrier);
}

pub(crate) fn pipeline_barrier2(recorder: &mut Recorder, _: &vk::DependencyInfo<'_>) {
    recorder.push(Command::Barrier);
}

/// Sets or resets an event. This serves both forms of both commands, which differ only in how they name a scope.
pub(crate) fn store_event<const IS_SET: bool, Scope>(recorder: &mut Recorder, event: Arc<Event>, _: Scope) {
    recorder.push(Command::SetEvent(event, IS_SET));
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) unsafe fn wait_events(
    recorder: &mut Recorder,
    count: u32,
    events: *const vk::Event,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: u32,
    _: *const vk::MemoryBarrier<'_>,
    _: u32,
    _: *const vk::BufferMemoryBarrier<'_>,
    _: u32,
    _: *const vk::ImageMemoryBarrier<'_>,
) {
    wait_events2(recorder, count, events, std::ptr::null());
}

pub(crate) unsafe fn wait_events2(
    recorder: &mut Recorder,
    count: u32,
    events: *const vk::Event,
    _: *const vk::DependencyInfo<'_>,
) {
    slice(events, count).iter().for_each(|&event| recorder.push(Command::WaitEvent(Event::share(event))));
}
