//! Plays a model's animation.

use super::{Director, geometry};
use crate::camera::Sphere;
use crate::failure::Result;
use crate::load::Session;
use crate::model::Rig;
use crate::scene::{ScenePass, Space};
use crate::{Loader, Settings};

/// An animation is framed by its poses at the ends of this many equal steps.
const FRAMING_STEPS: u8 = 12;

/// What it takes to stage a model again at another time.
pub(crate) struct Playback {
    rig: Rig,
    director: Director,
    settings: Settings,
    pub duration: f64,
    time: f64,
}

impl Playback {
    /// `director` has staged the pose at time 0.
    pub(super) fn new(rig: Rig, director: Director, settings: Settings, duration: f64) -> Self {
        Self { rig, director, settings, duration, time: 0.0 }
    }

    /// The passes at `time`, unless they are the same as the last.
    pub fn seek(&mut self, loader: &Loader, time: f64, space: &mut Space) -> Result<Option<Vec<ScenePass>>> {
        let time = time.clamp(0.0, self.duration);
        if time == self.time {
            return Ok(None);
        }
        let model = self.rig.pose(time as f32)?;
        space.contents = space.contents.map(|_| geometry::extent(&model));
        let passes = self.director.passes(&Session::new(loader, &self.settings), model, *space)?;
        self.time = time;
        Ok(Some(passes))
    }
}

/// A ball around the model as it moves after time 0.
pub(super) fn extent(rig: &mut Rig, duration: f32) -> Result<Sphere> {
    let mut pose = |step: u8| -> Result<Sphere> {
        Ok(geometry::extent(&rig.pose(duration * f32::from(step) / f32::from(FRAMING_STEPS))?))
    };
    let last = pose(FRAMING_STEPS)?;
    (1..FRAMING_STEPS).try_fold(last, |all, step| Ok(all.union(pose(step)?)))
}
