//! The parameters of one frame, and its report.

use std::num::NonZeroU32;

use glam::{UVec2, Vec2, Vec4};
use qlpipe_api::CancelToken;

use super::Progress;
use crate::camera::Camera;

/// What differs from one picture of a scene to the next.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The picture's width and height.
    pub size: UVec2,
    /// The `time` uniform, in seconds.
    pub time: f64,
    /// The `frame` uniform. It also chooses among the [views](crate::Settings::views).
    pub number: u32,
    /// The `time_step` uniform: the seconds from one frame to the next. It gives the times of the earlier frames that
    /// feedback needs.
    pub interval: f64,
    /// The time of frame 0, from which those times are counted. Without it they are counted back from `time`, and
    /// their rounding depends on which frame was asked for.
    pub start: Option<f64>,
    /// The `mouse` uniform.
    pub mouse: Vec4,
    /// The latest drag with the left button, for Shadertoy's `iMouse`.
    pub drag: Option<Drag>,
    /// Takes the place of [`Scene::camera`]. Its intrinsics are in pixels of `size`. A pass with its own camera keeps that.
    pub camera: Option<Camera>,
    /// Has the camera go once round in this many frames. An automatic one stands where it sees all of every frame.
    pub turntable: Option<NonZeroU32>,
    /// Stops the frame from another thread.
    pub cancel: CancelToken,
    /// The only pixels whose `print` calls count, if any are named.
    pub print_pixels: Vec<UVec2>,
    /// How many printed lines each pass keeps, in all its iterations together.
    pub print_limit: usize,
    /// Whether to fill in [`Printout::times`].
    pub is_timed: bool,
    /// Is told how much of the frame has been drawn.
    pub progress: Option<Progress>,
    /// Says that it will not be drawn twice, which saves a copy of the buffers that it changes. If it is after all,
    /// feedback starts from frame 0 again.
    pub is_final: bool,
}

/// A drag of the mouse, in the picture's pixels from its top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drag {
    /// Where the button went down.
    pub start: Vec2,
    /// Where it came up, or where the cursor is.
    pub end: Vec2,
    /// Whether the button is still down.
    pub is_held: bool,
}

impl Frame {
    /// Frame 0 of 60 a second.
    pub fn new(size: UVec2) -> Self {
        let (mouse, cancel) = (Vec4::ZERO, CancelToken::new());
        Self {
            size,
            time: 0.0,
            number: 0,
            interval: 1.0 / 60.0,
            start: None,
            mouse,
            drag: None,
            camera: None,
            turntable: None,
            cancel,
            print_pixels: Vec::new(),
            print_limit: 100,
            is_timed: false,
            progress: None,
            is_final: false,
        }
    }

    /// The time of this frame, or of an earlier one of its sequence.
    pub(super) fn time_of(&self, number: u32) -> f64 {
        match self.start {
            Some(start) if number < self.number => start + f64::from(number) * self.interval,
            _ => self.time - f64::from(self.number - number) * self.interval,
        }
    }
}

/// What shaders printed in one frame, and what else was noted of it.
#[derive(Clone, Debug, Default)]
pub struct Printout {
    /// The first lines of each pass, as `path:line:column: pixel X,Y: text`.
    pub lines: Vec<String>,
    /// How many more there were.
    pub omitted: u64,
    /// Where the time of all its passes went, if the frame [asked](Frame::is_timed).
    pub times: qlpipe_api::StageTimes,
    /// Whether nothing was drawn in the picture, or none of the scene's geometry was drawn in any pass.
    pub is_blank: bool,
}
