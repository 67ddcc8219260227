//! Keeps a scene's models in the pose of the frame that is being drawn.

use super::Scene;
use crate::error::Result;

/// Geometry that depends on time.
pub(crate) trait Animation: Send + Sync {
    /// Brings the scene's draws, and its camera if that is a model's own, to this many seconds in.
    fn pose(&mut self, time: f32, scene: &mut Scene) -> Result<()>;
}

pub(crate) struct Playback {
    animation: Box<dyn Animation>,
    /// Of the pose that the scene is in, unless a failure left it between two.
    time: Option<f32>,
}

impl Playback {
    /// The scene is in the pose of `time`.
    pub fn new(animation: impl Animation + 'static, time: f32) -> Self {
        Self { animation: Box::new(animation), time: Some(time) }
    }

    pub(super) fn time(&self) -> Option<f32> {
        self.time
    }
}

impl Scene {
    pub(super) fn seek(&mut self, time: f64) -> Result<()> {
        let time = time.clamp(0.0, self.duration.unwrap_or(0.0)) as f32;
        let Some(mut playback) = self.playback.take_if(|playback| playback.time != Some(time)) else { return Ok(()) };
        let posed = playback.animation.pose(time, self);
        self.playback = Some(Playback { time: posed.is_ok().then_some(time), ..playback });
        posed?;
        for pass in &mut self.passes {
            self.changes.iter().try_for_each(|(name, value)| pass.set(name, value))?;
        }
        Ok(())
    }
}
