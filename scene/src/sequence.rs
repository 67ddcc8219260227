//! Chooses which frames of a scene are drawn, and the time of each.

use std::num::NonZeroU32;
use std::ops::{Range, RangeInclusive};

use crate::load::Pose;
use crate::scene::{Frame, Scene};

/// One picture, or a numbered series of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    /// The time of frame 0. Without it or timed frames, a model is in its rest pose.
    pub time: Option<f64>,
    /// The only frame to draw.
    pub frame: Option<u32>,
    /// The frames to draw, each at its own time.
    pub frames: Option<Range<u32>>,
    /// The camera goes once round the subject in this many frames.
    pub turntable: Option<NonZeroU32>,
    /// How many [views](crate::Settings::views) there are.
    pub views: Option<u32>,
    /// Frames in a second.
    pub fps: f64,
}

impl Default for Sequence {
    fn default() -> Self {
        Self { time: None, frame: None, frames: None, turntable: None, views: None, fps: 30.0 }
    }
}

impl Sequence {
    /// Numbers of frames are below this, since the `frame` uniform is an `I32`.
    pub const MAX_FRAMES: u32 = i32::MAX as u32;

    /// What [`fps`](Self::fps) may be.
    pub const RATES: RangeInclusive<f64> = 0.01..=1000.0;

    /// Whether it is a series. A single view is an ordinary picture.
    pub fn is_series(&self) -> bool {
        let has_views = self.views.is_some_and(|count| count > 1);
        self.frames.is_some() || ((self.turntable.is_some() || has_views) && self.frame.is_none())
    }

    /// The numbers of its frames.
    pub fn numbers(&self) -> Range<u32> {
        let count = self.turntable.map(NonZeroU32::get).or(self.views).unwrap_or(1);
        self.frames.clone().or(self.frame.map(|only| only..only + 1)).unwrap_or(0..count)
    }

    fn moves_camera(&self) -> bool {
        self.turntable.is_some() || self.views.is_some()
    }

    /// Whether time passes from frame to frame. A turntable or views alone hold it still.
    pub fn is_timed(&self) -> bool {
        self.frames.is_some() || (self.frame.is_some() && !self.moves_camera())
    }

    /// The pose to load models in.
    pub fn pose(&self) -> Pose {
        if self.is_timed() { Pose::Playing } else { self.time.map_or(Pose::Rest, Pose::At) }
    }

    /// The frame with this number.
    pub fn frame(&self, scene: &Scene, number: u32) -> Frame {
        let (time, turntable) = (self.time.unwrap_or(0.0), self.turntable);
        let size = scene.size_of(number);
        let (start, interval) = (Some(time), 1.0 / self.fps);
        let frame = Frame { time, number, interval, start, turntable, is_final: true, ..Frame::new(size) };
        if self.is_timed() {
            Frame { time: time + f64::from(number) * interval, ..frame }
        } else if scene.has_feedback() && !self.moves_camera() {
            // What feedback shows at a time is what the frames up to it have built.
            let number = ((time * self.fps + 0.5) as u32).min(Self::MAX_FRAMES);
            Frame { number, start: Some(time - f64::from(number) / self.fps), ..frame }
        } else {
            Frame { interval: if self.moves_camera() { 0.0 } else { interval }, ..frame }
        }
    }
}
