//! `VkQueue`. Submitting only sends the work to the queue's own thread, which runs it in order.

mod context;
mod execute;
pub(crate) mod lifetime;
mod pass;
mod pending_draw;
pub(crate) mod present;

use crate::command::Recording;
use crate::command::buffer::CommandBuffer;
use crate::device::Device;
use crate::fence::Fence;
use crate::ffi::{LoaderData, Object, Result, find, object, slice};
use crate::semaphore::Semaphore;
use crate::settings::Settings;
use crate::status::{FOREVER, Status};
use crate::wsi::swapchain::Presentation;
use crate::{heap, thread};
use ash::vk;
use execute::Workers;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

#[repr(C)]
pub(crate) struct Queue {
    loader: LoaderData,
    settings: Arc<Settings>,
    status: Arc<Status>,
    /// `None` only while it is dropped.
    thread: Option<(Sender<Submission>, JoinHandle<()>)>,
}

object!(Queue, vk::Queue, |queue| queue.status.lose_to_panic());

/// One batch of work. Each semaphore has the value that is waited for or signalled.
#[derive(Default)]
pub(crate) struct Submission {
    pub waits: Vec<(Arc<Semaphore>, u64)>,
    pub recordings: Vec<Arc<Recording>>,
    pub presentations: Vec<Presentation>,
    pub signals: Vec<(Arc<Semaphore>, u64)>,
    pub fence: Option<Arc<Fence>>,
}

impl Queue {
    fn start(settings: Arc<Settings>, status: Arc<Status>) -> Result<Self> {
        let ((sender, receiver), shared) = (channel(), (Arc::clone(&settings), Arc::clone(&status)));
        let thread = thread::spawn("qlpipe queue", move || {
            let (settings, status) = shared;
            if catch_unwind(AssertUnwindSafe(|| serve(&receiver, &settings, &status))).is_err() {
                status.lose_to_panic();
            }
        });
        let thread = thread.map_err(heap::exhausted)?;
        Ok(Self { loader: LoaderData::default(), settings, status, thread: Some((sender, thread)) })
    }

    pub fn enqueue(&self, submission: Submission) -> Result {
        self.status.check()?;
        let (sender, _) = self.thread.as_ref().expect("the queue is alive");
        sender.send(submission).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    /// Enqueues all of the batches or none. If memory is short, their code is compiled first on the calling thread, so that
    /// the program does not allocate there meanwhile, and a failure is an error that leaves the device usable.
    fn enqueue_all(&self, batches: Vec<Submission>, fence: Option<Arc<Fence>>) -> Result {
        let missing = || batches.iter().flat_map(|it| Recording::uncompiled(&it.recordings));
        if missing().next().is_some() && !heap::has_ample_room() {
            missing().try_for_each(|variant| variant.compile_or_refuse(&self.settings))?;
        }
        batches.into_iter().try_for_each(|batch| self.enqueue(batch))?;
        self.enqueue_fence(fence)
    }

    /// Signals a fence, if there is one, when all work so far is done.
    fn enqueue_fence(&self, fence: Option<Arc<Fence>>) -> Result {
        if fence.is_some() { self.enqueue(Submission { fence, ..Default::default() }) } else { self.status.check() }
    }
}

impl Drop for Queue {
    /// Cancels any work that is left, which might wait for ever. A valid program leaves none.
    fn drop(&mut self) {
        self.status.abandon();
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

/// The queue's thread. It ends when the queue is dropped or the device is lost.
fn serve(submissions: &Receiver<Submission>, settings: &Settings, status: &Status) -> Result {
    // They start with the first work, since many programs open a device only to query it.
    let mut workers: Option<Workers> = None;
    for Submission { waits, recordings, presentations, signals, fence } in submissions {
        waits.iter().try_for_each(|(semaphore, value)| semaphore.wait(status, *value))?;
        if !recordings.is_empty() || !presentations.is_empty() {
            workers = workers.or_else(|| Workers::start(settings));
            let execute = || Some(workers.as_ref()?.execute(settings, status, &recordings, &presentations));
            match heap::stop_if_exhausted(status.cancel_token(), execute).flatten() {
                Some(outcome) => outcome.unwrap_or_else(|cause| status.lose(cause)),
                None => status.lose_to_exhaustion(),
            }
        }
        // Dropped before the signals, so that memory which the program frees after them is really returned.
        drop((recordings, presentations));
        status.check()?;
        signals.iter().for_each(|(semaphore, value)| semaphore.signal(*value));
        fence.inspect(|fence| fence.signal());
        status.notify();
    }
    Ok(())
}

pub(crate) unsafe fn submit(queue: &Queue, count: u32, batches: *const vk::SubmitInfo<'_>, fence: vk::Fence) -> Result {
    let points = |semaphores: &[vk::Semaphore], values: &[u64]| {
        let values = values.iter().copied().chain(std::iter::repeat(0));
        semaphores.iter().map(|&semaphore| Semaphore::share(semaphore)).zip(values).collect()
    };
    let batches = slice(batches, count).iter().map(|batch| {
        let values = find::<vk::TimelineSemaphoreSubmitInfo<'_>>(batch.p_next).copied().unwrap_or_default();
        let buffers = slice(batch.p_command_buffers, batch.command_buffer_count);
        Submission {
            waits: points(
                slice(batch.p_wait_semaphores, batch.wait_semaphore_count),
                slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
            ),
            recordings: buffers.iter().filter_map(|&buffer| CommandBuffer::get(buffer).recording()).collect(),
            signals: points(
                slice(batch.p_signal_semaphores, batch.signal_semaphore_count),
                slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
            ),
            ..Default::default()
        }
    });
    queue.enqueue_all(batches.collect(), Fence::try_share(fence))
}

pub(crate) unsafe fn submit2(
    queue: &Queue,
    count: u32,
    batches: *const vk::SubmitInfo2<'_>,
    fence: vk::Fence,
) -> Result {
    let points = |infos: &[vk::SemaphoreSubmitInfo<'_>]| {
        infos.iter().map(|it| (Semaphore::share(it.semaphore), it.value)).collect()
    };
    let batches = slice(batches, count).iter().map(|batch| {
        let buffers = slice(batch.p_command_buffer_infos, batch.command_buffer_info_count);
        Submission {
            waits: points(slice(batch.p_wait_semaphore_infos, batch.wait_semaphore_info_count)),
            recordings: buffers.iter().filter_map(|it| CommandBuffer::get(it.command_buffer).recording()).collect(),
            signals: points(slice(batch.p_signal_semaphore_infos, batch.signal_semaphore_info_count)),
            ..Default::default()
        }
    });
    queue.enqueue_all(batches.collect(), Fence::try_share(fence))
}

pub(crate) fn wait_idle(queue: &Queue) -> Result {
    let fence = Arc::new(Fence::default());
    queue.enqueue_fence(Some(Arc::clone(&fence)))?;
    queue.status.wait(FOREVER, || fence.is_signalled())
}

pub(crate) unsafe fn wait_device_idle(device: &Device) -> Result {
    wait_idle(Queue::get(device.queue))
}

/// Vulkan 1.0 has the command, but the queue lacks the flag that it needs.
pub(crate) fn bind_sparse(_: &Queue, _: u32, _: *const vk::BindSparseInfo<'_>, _: vk::Fence) -> Result {
    Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}
