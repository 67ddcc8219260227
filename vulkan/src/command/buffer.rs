//! `VkCommandBuffer`.

use super::{Command, Recorder, Recording};
use crate::ffi::trampoline::Argument;
use crate::ffi::{LoaderData, Object, Result, object, slice};
use crate::status::Status;
use ash::vk;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::sync::Arc;

#[repr(C)]
pub(crate) struct CommandBuffer {
    loader: LoaderData,
    status: Arc<Status>,
    /// Present from the first command that is recorded until the buffer ends or is reset.
    recorder: UnsafeCell<Option<Recorder>>,
    /// What it held when it last ended. A submission shares this, so the buffer can be reset at any time after.
    recording: Mutex<Option<Arc<Recording>>>,
}

object!(CommandBuffer, vk::CommandBuffer, |buffer| buffer.status.lose_to_panic());

// SAFETY: Vulkan has the program keep all other threads from a command buffer that one is recording or resetting.
unsafe impl Sync for CommandBuffer {}

impl Argument<vk::CommandBuffer> for &mut Recorder {
    #[inline]
    unsafe fn from_raw(handle: vk::CommandBuffer) -> Self {
        #[cold]
        fn start(recorder: &mut Option<Recorder>) -> &mut Recorder {
            recorder.insert(Recorder::default())
        }
        match &mut *CommandBuffer::get(handle).recorder.get() {
            Some(recorder) => recorder,
            none => start(none),
        }
    }

    #[inline]
    unsafe fn can_run(handle: vk::CommandBuffer, has_memory: bool) -> bool {
        let recorder = Self::from_raw(handle);
        if !has_memory {
            recorder.abandon();
        }
        !recorder.is_abandoned
    }

    unsafe fn after_panic(handle: vk::CommandBuffer) {
        <&CommandBuffer as Argument<vk::CommandBuffer>>::after_panic(handle);
    }
}

impl CommandBuffer {
    pub(super) fn new(status: Arc<Status>) -> Self {
        Self { loader: LoaderData::default(), status, recorder: UnsafeCell::default(), recording: Mutex::default() }
    }

    /// `None` if it has no commands.
    pub fn recording(&self) -> Option<Arc<Recording>> {
        self.recording.lock().clone()
    }

    pub(super) unsafe fn clear(&self) {
        *self.recorder.get() = None;
        *self.recording.lock() = None;
    }
}

/// A secondary buffer needs nothing of what it inherits: its pipelines name the formats, and the queue has the rest.
pub(crate) unsafe fn begin(buffer: &CommandBuffer, _: &vk::CommandBufferBeginInfo<'_>) -> Result {
    buffer.clear();
    Ok(())
}

pub(crate) unsafe fn end(buffer: &CommandBuffer) -> Result {
    let recorder = &mut *buffer.recorder.get();
    let is_abandoned = recorder.as_ref().is_some_and(|it| it.is_abandoned);
    *buffer.recording.lock() = recorder.as_mut().map(|it| Arc::new(std::mem::take(&mut it.recording)));
    *recorder = None;
    if is_abandoned { Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY) } else { Ok(()) }
}

pub(crate) unsafe fn reset(buffer: &CommandBuffer, _: vk::CommandBufferResetFlags) -> Result {
    buffer.clear();
    Ok(())
}

pub(crate) unsafe fn execute_commands(recorder: &mut Recorder, count: u32, buffers: *const vk::CommandBuffer) {
    for recording in slice(buffers, count).iter().filter_map(|&buffer| CommandBuffer::get(buffer).recording()) {
        recording.variants.iter().for_each(|variant| recorder.recording.require(variant));
        recorder.push(Command::Execute(recording));
    }
}

/// A group has one device, so the mask can only be 1.
pub(crate) fn set_device_mask(_: &mut Recorder, _: u32) {}
