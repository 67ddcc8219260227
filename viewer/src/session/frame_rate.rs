//! The frame rate in the window's title.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The frames of the last second, counted twice a second so that the number can be read.
#[derive(Default)]
pub(super) struct FrameRate {
    frames: VecDeque<Instant>,
    pub shown: usize,
    due: Option<Instant>,
}

impl FrameRate {
    const PERIOD: Duration = Duration::from_millis(500);

    pub fn count(&mut self) {
        self.frames.push_back(Instant::now());
        self.due.get_or_insert_with(|| Instant::now() + Self::PERIOD);
    }

    /// Returns when to call again. Once the rate is zero, that is never.
    pub fn update(&mut self, now: Instant) -> Option<Instant> {
        if self.due? <= now {
            self.frames.retain(|&at| now - at < Duration::from_secs(1));
            self.shown = self.frames.len();
            self.due = (self.shown > 0).then_some(now + Self::PERIOD);
        }
        self.due
    }
}
