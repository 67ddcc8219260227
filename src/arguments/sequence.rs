//! The options that choose frames, and the time and camera of each.

use std::num::NonZeroU32;
use std::ops::Range;

use clap::Args;
use qlpipe::scene::{Frame, Pose, Scene};

use super::number;

/// The `frame` uniform is an `I32`.
const MAX_FRAMES: u32 = i32::MAX as u32;

#[derive(Args)]
#[command(next_help_heading = "Time")]
pub struct SequenceArguments {
    /// The time of frame 0. Without it or --frames, a model is in its rest pose
    #[arg(long, value_name = "SECONDS", value_parser = number, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Render this frame alone
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..i64::from(MAX_FRAMES)))]
    frame: Option<u32>,
    /// Render a sequence: N frames from 0, or A..B without B, or A..=B
    #[arg(long, value_name = "RANGE", value_parser = range, conflicts_with = "frame")]
    frames: Option<Range<u32>>,
    /// Go once round the subject in N frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..i64::from(MAX_FRAMES)))]
    turntable: Option<u32>,
    /// Frames in a second
    #[arg(long, value_name = "RATE", value_parser = rate, default_value_t = 30.0)]
    pub fps: f64,
}

impl SequenceArguments {
    pub fn is_sequence(&self) -> bool {
        self.frames.is_some() || (self.turntable.is_some() && self.frame.is_none())
    }

    pub fn numbers(&self) -> Range<u32> {
        self.frames.clone().or(self.frame.map(|only| only..only + 1)).unwrap_or(0..self.turntable.unwrap_or(1))
    }

    /// A turntable alone holds time still.
    fn is_timed(&self) -> bool {
        self.frames.is_some() || (self.frame.is_some() && self.turntable.is_none())
    }

    pub fn pose(&self) -> Pose {
        if self.is_timed() { Pose::Playing } else { self.time.map_or(Pose::Rest, Pose::At) }
    }

    pub fn frame(&self, scene: &Scene, number: u32) -> Frame {
        let (time, turntable) = (self.time.unwrap_or(0.0), self.turntable.and_then(NonZeroU32::new));
        let (start, interval) = (Some(time), 1.0 / self.fps);
        let frame = Frame { time, number, interval, start, turntable, is_final: true, ..Frame::new(scene.size()) };
        if self.is_timed() {
            Frame { time: time + f64::from(number) * interval, ..frame }
        } else if scene.has_feedback() && turntable.is_none() {
            // What feedback shows at a time is what the frames up to it have built.
            let number = ((time * self.fps + 0.5) as u32).min(MAX_FRAMES);
            Frame { number, start: Some(time - f64::from(number) / self.fps), ..frame }
        } else {
            Frame { interval: if turntable.is_some() { 0.0 } else { interval }, ..frame }
        }
    }
}

fn range(text: &str) -> Result<Range<u32>, &'static str> {
    let whole = |text: &str| text.trim().parse::<u32>().ok().filter(|&number| number < MAX_FRAMES);
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    let end = end.strip_prefix('=').map_or_else(|| whole(end), |last| Some(whole(last)? + 1));
    let range = whole(start).zip(end).map(|(start, end)| start..end);
    range.filter(|range| !range.is_empty()).ok_or("write it as N, A..B or A..=B, with at least one frame")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.01..=1000.0).contains(rate)).ok_or("it must be from 0.01 to 1000")
}
