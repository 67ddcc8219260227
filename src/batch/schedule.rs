//! Renders the small models of a batch side by side, since reading one keeps hardly more than a core busy.
//!
//! Workers run ahead through the jobs, each within a share of memory. The main thread follows in order: it shows the
//! messages of what they finished, and renders what they left, under the usual limits.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;

use qlpipe::scene::Settings;
use qlpipe::scene::model::Model;

use super::Job;
use crate::console::Outcome;

const MAX_WORKERS: usize = 16;

/// The decoded images and geometry of all the workers together, and of one.
const SHARED_BYTES: u64 = 1 << 30;
const MAX_SHARE_BYTES: u64 = 256 << 20;

/// A model takes at least about this many times the memory of its file.
const FILE_EXPANSION: u64 = 4;

/// The most that a pixel takes in a model's targets and files.
const PIXEL_BYTES: u64 = 64;

/// The threads that render ahead of the main one.
pub struct Workers {
    count: usize,
    /// Those of the run, with the limit on one worker's memory.
    pub settings: Settings,
}

impl Workers {
    /// There are none for one job or one thread, or for pictures so large that each keeps all the threads busy.
    pub fn new(jobs: usize, threads: usize, settings: &Settings) -> Self {
        let picture_bytes = settings.size.map_or(0, |size| size.as_dvec2().element_product() as u64 * PIXEL_BYTES);
        let count = jobs.min(threads).min(MAX_WORKERS).min((SHARED_BYTES / picture_bytes.max(1)) as usize);
        let share = (SHARED_BYTES / count.max(1) as u64).min(MAX_SHARE_BYTES);
        let settings = Settings { max_decoded_bytes: Some(share), ..settings.clone() };
        Self { count: if count > 1 { count } else { 0 }, settings }
    }

    /// Whether a job is a small model, in a file that can be read again if it turns out not to be.
    pub fn is_small(&self, job: &Job) -> bool {
        let fits = |length: u64| Some(length.saturating_mul(FILE_EXPANSION)) <= self.settings.max_decoded_bytes;
        Model::supports(&job.input) && job.input.metadata().is_ok_and(|file| file.is_file() && fits(file.len()))
    }

    /// Calls `attempt` on the workers with the position of each small model, and `finish` on this thread for every job in
    /// order, with what `attempt` gave. It stops when `finish` fails.
    pub fn run<T: Send>(
        &self,
        jobs: &[Job],
        attempt: impl Fn(usize) -> Option<T> + Sync,
        mut finish: impl FnMut(usize, Option<T>) -> Outcome,
    ) -> Outcome {
        let (next, attempt) = (&AtomicUsize::new(0), &attempt);
        std::thread::scope(|scope| {
            let (sender, receiver) = channel();
            for sender in std::iter::repeat_n(sender, self.count) {
                let work = move || {
                    while let index = next.fetch_add(1, Ordering::Relaxed)
                        && let Some(job) = jobs.get(index)
                        && sender.send((index, self.is_small(job).then(|| attempt(index)).flatten())).is_ok()
                    {
                    }
                };
                // If no thread can be started, every job is left to this one.
                _ = std::thread::Builder::new().name("batch".into()).spawn_scoped(scope, work);
            }
            let mut done = HashMap::new();
            (0..jobs.len()).try_for_each(|index| {
                while !done.contains_key(&index)
                    && let Ok((other, result)) = receiver.recv()
                {
                    done.insert(other, result);
                }
                finish(index, done.remove(&index).flatten())
            })
        })
    }
}
