//! A device's threads for compiling variants before the queue needs them.
//!
//! They are only an optimisation: the queue compiles whatever is still missing, so nothing here reports an error.

use crate::settings::Settings;
use crate::{heap, thread};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

const MAX_THREADS: usize = 4;

/// How many variants may have been compiled speculatively and not yet used. It bounds the work that is spent on pipelines which
/// never run, over the life of the device.
const MAX_UNUSED_SPECULATIONS: usize = 8;

/// A variant of a pipeline, as the compiler sees it.
pub(crate) trait Job: Send + Sync + 'static {
    fn job_state(&self) -> &JobState;

    /// Compiles it, unless it has code or another thread is making that.
    fn prepare(&self, settings: &Settings);
}

/// What has been asked of the compiler for one variant.
#[derive(Default)]
pub(crate) struct JobState {
    is_speculated: AtomicBool,
    is_requested: AtomicBool,
}

pub(crate) struct Compiler {
    settings: Arc<Settings>,
    jobs: Mutex<Jobs>,
    added: Condvar,
}

/// A variant that is dropped before its turn is not compiled.
#[derive(Default)]
struct Jobs {
    /// The variants of recorded commands, which go first.
    requested: VecDeque<Weak<dyn Job>>,
    speculative: VecDeque<Weak<dyn Job>>,
    unused_speculations: usize,
    threads: Vec<JoinHandle<()>>,
    idle_threads: usize,
    is_stopped: bool,
}

impl Compiler {
    /// It starts its threads as it needs them.
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, jobs: Mutex::default(), added: Condvar::new() }
    }

    /// One of the threads that the user allows is left for the program.
    fn max_threads(&self) -> usize {
        (self.settings.threads.get() - 1).min(MAX_THREADS)
    }

    /// Starts on the variant that a new pipeline will need if it is ever run.
    pub fn speculate(self: &Arc<Self>, variant: &Arc<impl Job>) {
        // Only pipelines that run are dumped.
        if self.max_threads() == 0
            || self.settings.dump.is_some()
            || variant.job_state().is_requested.load(Ordering::Relaxed)
        {
            return;
        }
        let mut jobs = self.jobs.lock();
        if jobs.unused_speculations < MAX_UNUSED_SPECULATIONS
            && !variant.job_state().is_speculated.swap(true, Ordering::Relaxed)
        {
            jobs.unused_speculations += 1;
            jobs.speculative.push_back(Arc::downgrade(variant) as _);
            self.wake(&mut jobs);
        }
    }

    /// Starts on the variant of a command that is being recorded.
    pub fn request(self: &Arc<Self>, variant: &Arc<impl Job>) {
        // Loading first keeps the cache line shared between the threads that record.
        let is_known = variant.job_state().is_requested.load(Ordering::Relaxed)
            || variant.job_state().is_requested.swap(true, Ordering::Relaxed);
        if is_known || self.max_threads() == 0 {
            return;
        }
        let mut jobs = self.jobs.lock();
        jobs.unused_speculations =
            jobs.unused_speculations.saturating_sub(variant.job_state().is_speculated.load(Ordering::Relaxed).into());
        jobs.speculative.retain(|other| !std::ptr::addr_eq(other.as_ptr(), Arc::as_ptr(variant)));
        jobs.requested.push_back(Arc::downgrade(variant) as _);
        self.wake(&mut jobs);
    }

    /// Ends the threads, once each has finished its current variant.
    pub fn stop(&self) {
        let Jobs { threads, .. } = {
            let mut jobs = self.jobs.lock();
            let stopped = Jobs { is_stopped: true, idle_threads: jobs.idle_threads, ..Jobs::default() };
            std::mem::replace(&mut *jobs, stopped)
        };
        self.added.notify_all();
        threads.into_iter().for_each(|thread| _ = thread.join());
    }

    fn wake(self: &Arc<Self>, jobs: &mut Jobs) {
        let is_behind = jobs.requested.len() + jobs.speculative.len() > jobs.idle_threads;
        if is_behind && jobs.threads.len() < self.max_threads() && heap::has_ample_room() {
            let this = Arc::clone(self);
            jobs.threads.extend(thread::spawn("qlpipe ahead", move || this.serve()));
        }
        if jobs.threads.is_empty() {
            jobs.requested.clear();
        }
        self.added.notify_one();
    }

    fn serve(&self) {
        while let Some(variant) = self.next() {
            if heap::has_ample_room() {
                // After a failure the queue tries again, and reports it.
                _ = catch_unwind(AssertUnwindSafe(|| variant.prepare(&self.settings)));
            }
        }
    }

    /// Waits for a job, or until the compiler is stopped.
    fn next(&self) -> Option<Arc<dyn Job>> {
        let mut jobs = self.jobs.lock();
        while !jobs.is_stopped {
            let is_speculative = jobs.requested.is_empty();
            match jobs.requested.pop_front().or_else(|| jobs.speculative.pop_front()).map(|job| job.upgrade()) {
                Some(Some(variant)) => return Some(variant),
                // No work was spent on it.
                Some(None) => jobs.unused_speculations = jobs.unused_speculations.saturating_sub(is_speculative.into()),
                None => {
                    jobs.idle_threads += 1;
                    self.added.wait(&mut jobs);
                    jobs.idle_threads -= 1;
                }
            }
        }
        None
    }
}
