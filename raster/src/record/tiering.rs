//! When a kernel's quick code has run for long enough to be worth optimising.
//!
//! Optimising costs a known time, and pays only if the kernel goes on running. Within a pass or a dispatch, the time that
//! is left follows from its progress. Beyond that, as in the ski rental problem, the best guess is the time that has been.

use qlpipe_jit::Kernels;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

/// Optimising takes about this many times as long as compiling the quick code did.
const OPTIMIZING_COST: f64 = 5.0;
/// The least and the most time that a forecast leaves, in multiples of the time so far. The first calls of a kernel also pay
/// for page faults, and the last tile may be the slowest.
const FORECAST_LIMITS: [f64; 2] = [0.25, 32.0];
/// For how many times its own compilation quick code runs before it is optimised, if an earlier run or process has used it.
/// Either suggests that more will follow.
const PATIENCE_IF_REPEATED: f64 = 1.0;
/// A kernel that a second run uses is hot at once if the first took this share of its compilation. So an animation pauses
/// to optimise in its second frame, and not again in the next few.
const SHARE_OF_HOT_RUN: f64 = 0.03;

/// When an engine wants kernels optimised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Demand {
    WhenHot(Outlook),
    AtOnce,
}

/// What is known of the work in hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outlook {
    pub threads: usize,
    /// The share of it that is done, if it has had all of the kernel's time.
    pub progress: Option<f32>,
}

impl Outlook {
    /// For how many times its own compilation quick code runs, over all threads, before optimising shortens a first run.
    ///
    /// The run cannot end before optimising does, and optimised code takes about half the time. So optimising pays if the
    /// time that is left, over all threads, exceeds its cost times one more than the number of threads.
    fn patience(self) -> f64 {
        let [least, most] = FORECAST_LIMITS;
        let left = self.progress.map_or(1.0, |done| f64::from((1.0 - done) / done).clamp(least, most));
        OPTIMIZING_COST * (self.threads + 1) as f64 / left
    }
}

/// Identifies a piece of work that the caller may or may not repeat: a pass, a run of dispatches, or all of those in a
/// submission to a queue. A kernel that a second one uses is optimised sooner. The default is a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RunId(u64);

impl Default for RunId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// How much one kernel's quick code has been used.
#[derive(Default)]
pub(super) struct Hotness {
    nanoseconds: AtomicU64,
    /// The [`RunId`] of its first use, or zero.
    first_run: AtomicU64,
    /// How many of the nanoseconds that run took.
    in_first_run: AtomicU64,
    is_claimed: AtomicBool,
}

impl Hotness {
    pub fn add(&self, run: RunId, time: Duration) {
        let nanoseconds = time.as_nanos() as u64;
        if self.nanoseconds.fetch_add(nanoseconds, Ordering::Relaxed) == 0 {
            self.first_run.store(run.0, Ordering::Relaxed);
        }
        if self.first_run() == Some(run) {
            self.in_first_run.fetch_add(nanoseconds, Ordering::Relaxed);
        }
    }

    pub fn first_run(&self) -> Option<RunId> {
        Some(self.first_run.load(Ordering::Relaxed)).filter(|&id| id != 0).map(RunId)
    }

    /// Whether the caller is to optimise the kernel now. It is true at most once.
    pub fn claim(&self, quick: &Kernels, demand: Demand, run: RunId) -> bool {
        let is_due = match demand {
            Demand::WhenHot(outlook) => self.is_hot(quick.compile_time, quick.is_cached, run, outlook),
            Demand::AtOnce => true,
        };
        is_due && !self.is_claimed.swap(true, Ordering::Relaxed)
    }

    fn is_hot(&self, compile_time: Duration, is_cached: bool, run: RunId, outlook: Outlook) -> bool {
        let Some(first_run) = self.first_run() else { return false };
        let reaches = |nanoseconds: &AtomicU64, factor| {
            Duration::from_nanos(nanoseconds.load(Ordering::Relaxed)) >= compile_time.mul_f64(factor)
        };
        let is_repeated = first_run != run;
        reaches(&self.nanoseconds, outlook.patience())
            || ((is_repeated || is_cached) && reaches(&self.nanoseconds, PATIENCE_IF_REPEATED))
            || (is_repeated && reaches(&self.in_first_run, SHARE_OF_HOT_RUN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNKNOWN: Outlook = Outlook { threads: 2, progress: None };

    #[test]
    fn a_first_run_is_optimised_only_if_enough_of_it_is_left_for_all_threads() {
        let (hotness, run) = (Hotness::default(), RunId::default());
        hotness.add(run, Duration::from_millis(200));
        let is_hot = |(threads, done)| {
            hotness.is_hot(Duration::from_millis(20), false, run, Outlook { threads, progress: Some(done) })
        };
        assert_eq!([(2, 0.0), (2, 0.3), (2, 0.5), (2, 1.0), (64, 0.3)].map(is_hot), [true, true, false, false, false]);
    }

    #[test]
    fn code_that_is_used_again_is_hot_sooner() {
        let (hotness, first, second, compile) =
            (Hotness::default(), RunId::default(), RunId::default(), Duration::from_millis(20));
        let verdicts = || {
            [(false, first), (true, first), (false, second)]
                .map(|(cached, run)| hotness.is_hot(compile, cached, run, UNKNOWN))
        };
        assert_eq!(verdicts(), [false; 3]);
        for (milliseconds, expected) in
            [(0, [false; 3]), (5, [false, false, true]), (20, [false, true, true]), (300, [true; 3])]
        {
            hotness.add(first, Duration::from_millis(milliseconds));
            assert_eq!(verdicts(), expected);
        }
    }

    #[test]
    fn code_that_does_little_in_each_run_waits_until_it_has_run_as_long_as_compiling_took() {
        let (hotness, compile) = (Hotness::default(), Duration::from_millis(20));
        let is_hot_after_another_run = |_: &u32| {
            hotness.add(RunId::default(), Duration::from_micros(500));
            hotness.is_hot(compile, false, RunId::default(), UNKNOWN)
        };
        assert_eq!((1..).find(is_hot_after_another_run), Some(40));
    }
}
