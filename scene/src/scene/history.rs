//! Feedback: brings a scene's targets and buffers to the start of a frame, by drawing the frames before it.

use glam::{UVec2, Vec4};

use super::{Frame, Printout, Scene, SceneBuffer, ScenePass, SceneTarget};
use crate::camera::Camera;
use crate::error::Result;

/// Which frame a scene with feedback last drew, and whether it can go on from there.
#[derive(Default)]
pub(super) struct History {
    /// The frame that was last begun.
    frame: u32,
    /// Whether it ran to its end, so that the targets and buffers hold what the next one reads.
    is_complete: bool,
    /// Whether what it started from is still known.
    can_restart: bool,
    /// The inputs of the last frame, and the number of the first frame that had them.
    inputs: Option<(Inputs, u32)>,
}

/// All that a caller can change between frames, time aside.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Inputs {
    pub size: UVec2,
    pub camera: Camera,
    pub mouse: Vec4,
    /// The time of the models' pose.
    pub pose: Option<f32>,
    /// Counts the changes of uniforms.
    pub revision: u64,
}

impl History {
    /// `None` if no frame depends on an earlier one. The passes are in the order of their first runs.
    pub fn if_needed(passes: &[&ScenePass], buffers: &[SceneBuffer]) -> Option<Self> {
        let is_written = |before: usize, target| passes[..before].iter().any(|pass| pass.writes(target));
        let reads_old_target =
            passes.iter().enumerate().any(|(index, pass)| pass.inputs().any(|target| !is_written(index, target)));
        let counts_frames =
            passes.iter().flat_map(|pass| pass.commands()).any(|(_, uniforms)| uniforms.count_still_frames());
        (reads_old_target || counts_frames || buffers.iter().any(SceneBuffer::has_feedback)).then(Self::default)
    }

    /// The frame to start at, in order to reach `wanted`.
    fn first_needed(&self, wanted: u32) -> u32 {
        match self.frame {
            last if last < wanted && self.is_complete => last + 1,
            last if last <= wanted && self.can_restart => last,
            _ => 0,
        }
    }

    /// Notes the inputs of the current frame, and returns how many frames before it had the same.
    pub fn still_frames(&mut self, inputs: Inputs) -> u32 {
        let since = self.inputs.filter(|&(last, _)| last == inputs).map_or(self.frame, |(_, since)| since);
        self.inputs = Some((inputs, since));
        self.frame - since
    }
}

impl Scene {
    /// Draws a frame. With feedback, it first draws those before it that have not been drawn; going back starts from 0.
    pub fn render(&mut self, frame: &Frame) -> Result<Printout> {
        let first = self.history.as_ref().map_or(frame.number, |history| history.first_needed(frame.number));
        self.check_work(frame.size, frame.number - first)?;
        self.renderer.clone().install(|| {
            let mut printout = Printout::default();
            for number in first..=frame.number {
                let count = (frame.number - first) as usize + 1;
                let progress = frame.progress.as_ref().map(|all| all.part((number - first) as usize, count));
                let frame = Frame { number, time: frame.time_of(number), progress, ..frame.clone() };
                self.rewind_for(&frame)?;
                printout = self.run_passes(&frame)?;
                self.history.iter_mut().for_each(|history| history.is_complete = true);
            }
            Ok(printout)
        })
    }

    /// Has feedback start from frame 0 again.
    pub(crate) fn forget_frames(&mut self) {
        self.history.iter_mut().for_each(|history| *history = History::default());
    }

    /// Puts the targets and buffers in the state that a frame starts from. It is the first, the last again, or the next.
    fn rewind_for(&mut self, frame: &Frame) -> Result<()> {
        let Self { history: Some(history), targets, buffers, .. } = self else { return Ok(()) };
        let last = std::mem::replace(&mut history.frame, frame.number);
        history.is_complete = false;
        if frame.number == 0 {
            *history = History::default();
            targets.iter_mut().for_each(SceneTarget::forget_textures);
            return buffers.iter_mut().try_for_each(SceneBuffer::reset);
        }
        if frame.number == last {
            targets.iter_mut().for_each(SceneTarget::restore);
            return buffers.iter().try_for_each(SceneBuffer::restore);
        }
        history.can_restart = false;
        targets.iter_mut().for_each(SceneTarget::save);
        if !frame.is_final {
            buffers.iter_mut().try_for_each(SceneBuffer::save)?;
            history.can_restart = true;
        }
        Ok(())
    }
}
