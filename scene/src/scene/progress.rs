//! Reports how much of a frame has been drawn.

use std::fmt;
use std::sync::Arc;

/// A callback for the share of a frame's work that is done, from 0 to 1. Each pass counts alike, and so does each
/// earlier frame that feedback needs.
#[derive(Clone)]
pub struct Progress {
    report: Arc<dyn Fn(f32) + Send + Sync>,
    /// The range of the whole frame that this part of the work covers.
    start: f64,
    length: f64,
}

impl Progress {
    /// `report` is called from any rendering thread, one at a time.
    pub fn new(report: impl Fn(f32) + Send + Sync + 'static) -> Self {
        Self { report: Arc::new(report), start: 0.0, length: 1.0 }
    }

    /// The progress of one of `count` equal parts.
    pub(super) fn part(&self, index: usize, count: usize) -> Self {
        let length = self.length / count as f64;
        Self { report: self.report.clone(), start: self.start + length * index as f64, length }
    }

    pub(super) fn report(&self, share: f32) {
        (self.report)((self.start + self.length * f64::from(share)) as f32);
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Progress").finish_non_exhaustive()
    }
}
