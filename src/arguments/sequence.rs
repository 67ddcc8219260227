//! The options that choose frames, and the time and camera of each.

use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use qlpipe::scene::Sequence;
use qlpipe::scene::camera::{TransformsFile, Viewpoint, Views};

use super::{number, numbers};
use crate::console::{Outcome, Stop};

const MAX_FRAMES: u32 = Sequence::MAX_FRAMES;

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
    /// A frame for each of N cameras spread round the subject, or for each camera of a NeRF transforms.json
    #[arg(long, value_name = "N|FILE.json", conflicts_with_all = ["turntable", "camera", "pose"], help_heading = "Camera")]
    views: Option<PathBuf>,
    /// The least and greatest elevation of --views N [default: -90,90]
    #[arg(long, value_name = "LOW,HIGH", value_parser = elevations, allow_hyphen_values = true, help_heading = "Camera")]
    #[arg(requires = "views", conflicts_with_all = ["elevation", "view"])]
    elevations: Option<[f64; 2]>,
    /// Frames in a second
    #[arg(long, value_name = "RATE", value_parser = rate, default_value_t = Sequence::default().fps)]
    fps: f64,
}

impl SequenceArguments {
    /// The cameras of `--views`, read from their file if they have one. `given` is what the other options say.
    pub fn views(&self, given: Viewpoint) -> Outcome<Option<Views>> {
        let Some(argument) = &self.views else { return Ok(None) };
        let usage = |message: &str| Stop::Usage(message.to_owned());
        if let Some(text) = argument.to_str().filter(|text| number(text).is_ok()) {
            let count = text.parse().ok().filter(|count: &NonZeroU32| count.get() < MAX_FRAMES);
            let count = count.ok_or_else(|| usage("`--views` takes a whole number from 1, or a .json file"))?;
            let elevations = self.elevations.or(given.elevation.map(|ring| [ring; 2]));
            return Ok(Some(elevations.map_or(Views::around(count), |elevations| Views::Around { count, elevations })));
        }
        if given.eye.or(given.target).is_some()
            || given.azimuth.or(given.elevation).is_some()
            || self.elevations.is_some()
        {
            return Err(usage("the file of `--views` places the cameras, so no other option can"));
        }
        Ok(Some(Views::Listed(Arc::new(TransformsFile::read(argument)?))))
    }

    /// `views` are those that [`views`](Self::views) gave.
    pub fn sequence(&self, views: Option<&Views>) -> Sequence {
        let Self { time, frame, fps, .. } = *self;
        let (frames, turntable) = (self.frames.clone(), self.turntable.and_then(NonZeroU32::new));
        Sequence { time, frame, frames, turntable, views: views.map(Views::count), fps }
    }
}

fn range(text: &str) -> Result<Range<u32>, &'static str> {
    let whole = |text: &str| text.trim().parse::<u32>().ok().filter(|&number| number < MAX_FRAMES);
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    let end = end.strip_prefix('=').map_or_else(|| whole(end), |last| Some(whole(last)? + 1));
    let range = whole(start).zip(end).map(|(start, end)| start..end);
    range.filter(|range| !range.is_empty()).ok_or("write it as N, A..B or A..=B, with at least one frame")
}

fn elevations(text: &str) -> Result<[f64; 2], &'static str> {
    let pair = numbers(text).ok().and_then(|numbers| <[f64; 2]>::try_from(numbers).ok());
    pair.filter(|&[low, high]| [-90.0, low, high, 90.0].is_sorted()).ok_or("write it as LOW,HIGH, from -90 to 90")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| Sequence::RATES.contains(rate)).ok_or("it must be from 0.01 to 1000")
}
