//! The `time`, `time_step` and `frame` uniforms. They move only when a frame starts, so a pause keeps the picture that is shown.

use std::time::Instant;

use qlpipe_scene::Pose;

use super::Direction;

/// The seconds in one step.
const STEP: f64 = 1.0 / 60.0;

pub(crate) struct Clock {
    pub time: f64,
    pub frame: u32,
    /// The seconds that the last frame moved on by.
    pub time_step: f64,
    pub is_paused: bool,
    start: f64,
    /// Whether time has run since it started or restarted.
    has_run: bool,
    /// When the last frame started, if time has run ever since.
    last_tick: Option<Instant>,
}

impl Clock {
    pub(super) fn new(start: f64, is_paused: bool) -> Self {
        Self { time: start, frame: 0, time_step: STEP, is_paused, start, has_run: !is_paused, last_tick: None }
    }

    /// Moves on to the next frame. With fixed steps, a simulation runs as it does in `render`, however slowly.
    /// Time wraps round at `period`.
    pub(super) fn tick(&mut self, now: Instant, has_fixed_steps: bool, period: Option<f64>) {
        self.has_run = true;
        if let Some(last) = self.last_tick.replace(now) {
            self.time_step = if has_fixed_steps { STEP } else { (now - last).as_secs_f64() };
            self.time += self.time_step;
            self.time = period.map_or(self.time, |period| self.time % period);
            self.frame = self.frame.wrapping_add(1);
        }
    }

    /// Until time runs, a model is framed as `render --time` frames it. After that one camera takes in its whole
    /// animation, as under `render --frames`, so that a pause does not move it.
    pub(super) fn pose(&self) -> Pose {
        if self.has_run || !self.is_paused { Pose::Playing } else { Pose::At(self.time) }
    }

    /// The frames from time 0 to the start, which feedback has to run through.
    pub(super) fn frames_before_start(&self) -> u32 {
        (self.start / STEP + 0.5) as u32
    }

    /// Stops counting wall time until the next tick.
    pub(super) fn hold(&mut self) {
        self.last_tick = None;
    }

    pub(super) fn step(&mut self, direction: Direction) {
        (self.is_paused, self.time_step) = (true, STEP);
        (self.time, self.frame) = match direction {
            Direction::Forward => (self.time + STEP, self.frame.wrapping_add(1)),
            Direction::Back => ((self.time - STEP).max(self.start.min(self.time)), self.frame.saturating_sub(1)),
        };
    }

    pub(super) fn restart(&mut self) {
        *self = Self::new(self.start, self.is_paused);
    }
}
