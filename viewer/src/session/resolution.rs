//! Chooses the size of drafts, from what earlier frames cost.

use std::time::Duration;

use glam::UVec2;

use crate::worker::Cost;

/// The shares of the window's width and height that a draft may have.
const SCALES: [f64; 8] = [1.0, 0.75, 0.5, 0.375, 0.25, 0.1875, 0.125, 0.0625];

/// The seconds that a draft should take at most.
const BUDGET: f64 = 1.0 / 25.0;

/// The share of the budget that a finer scale must fit in, so that the choice does not flicker.
const HEADROOM: f64 = 0.75;

/// The least time that a draft is given before it is abandoned for a coarser one.
const TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Resolution {
    /// A position in [`SCALES`].
    level: usize,
    /// The part of the last frame's time that did not depend on its size.
    fixed: Duration,
}

impl Resolution {
    pub fn draft(&self, window: UVec2) -> UVec2 {
        (window.as_dvec2() * SCALES[self.level]).ceil().as_uvec2()
    }

    pub fn timeout(&self) -> Duration {
        TIMEOUT + 3 * self.fixed
    }

    /// Chooses the next scale from what a frame of `size` cost.
    pub fn record(&mut self, cost: Cost, size: UVec2, window: UVec2) {
        self.fixed = cost.geometry();
        let area = |size: UVec2| size.as_dvec2().element_product();
        let in_full = cost.total.saturating_sub(self.fixed).as_secs_f64() * area(window) / area(size);
        // Where vertices take most of the time, blurring the picture would gain little.
        let allowed = (BUDGET - self.fixed.as_secs_f64()).max(self.fixed.as_secs_f64());
        let fits = |level: &usize| {
            in_full * SCALES[*level].powi(2) <= allowed * if *level < self.level { HEADROOM } else { 1.0 }
        };
        self.level = (0..SCALES.len()).find(fits).unwrap_or(SCALES.len() - 1);
    }

    /// Makes drafts much coarser, after one has timed out. Returns false if they were at the coarsest scale.
    pub fn coarsen(&mut self) -> bool {
        let coarser = (self.level + 4).min(SCALES.len() - 1);
        std::mem::replace(&mut self.level, coarser) != coarser
    }
}

#[cfg(test)]
mod tests {
    use qlpipe_api::StageTimes;

    use super::*;

    const WINDOW: UVec2 = UVec2::new(1280, 720);

    fn cost(vertex: u64, shading: u64) -> Cost {
        let [vertex, shading] = [vertex, shading].map(Duration::from_millis);
        Cost { total: vertex + shading, stages: StageTimes { vertex, shading, ..StageTimes::default() } }
    }

    #[test]
    fn slow_pixels_lower_the_resolution_until_they_are_quick_again() {
        let mut resolution = Resolution::default();
        resolution.record(cost(0, 150), WINDOW, WINDOW);
        assert_eq!(resolution.draft(WINDOW), WINDOW / 2);
        resolution.record(cost(0, 5), WINDOW / 2, WINDOW);
        assert_eq!(resolution.draft(WINDOW), WINDOW);
    }

    #[test]
    fn slow_vertices_do_not() {
        let mut resolution = Resolution::default();
        resolution.record(cost(140, 10), WINDOW, WINDOW);
        assert_eq!(resolution.draft(WINDOW), WINDOW);
    }

    #[test]
    fn coarsening_ends_at_a_size_that_has_pixels() {
        let mut resolution = Resolution::default();
        assert_eq!([(); 3].map(|()| resolution.coarsen()), [true, true, false]);
        assert_eq!(resolution.draft(UVec2::new(1, 160)), UVec2::new(1, 10));
    }
}
