//! Runs the passes of one frame in order: the dispatches of each, and then its draws.

use super::context::{RunContext, RunLog};
use super::history::Inputs;
use super::{Frame, PassId, Phase, Printout, Run, Scene, SceneBuffer, ScenePass, TargetId, target};
use crate::error::Result;

impl Scene {
    pub(super) fn run_passes(&mut self, frame: &Frame) -> Result<Printout> {
        self.seek(frame.time)?;
        target::allocate(&mut self.targets, frame.size)?;
        self.buffers.iter_mut().try_for_each(SceneBuffer::begin_frame)?;
        let (camera, pose) = (self.camera_in_pose(frame), self.playback.as_ref().and_then(|playback| playback.time()));
        let inputs = Inputs { size: frame.size, camera, mouse: frame.mouse, pose, revision: self.revision };
        let still_frames = self.history.as_mut().map_or(0, |history| history.still_frames(inputs));
        let view = |pass: &ScenePass| pass.view(camera, self.space, &self.targets, frame.size);
        let views: Vec<_> = self.passes.iter().map(view).collect();

        let mut printout = Printout::default();
        let (mut covered, mut lines_left) = (vec![false; views.len()], vec![frame.print_limit; views.len()]);
        for position in 0..self.runs.len() {
            let run @ Run { pass: PassId(pass), iteration, .. } = self.runs[position];
            let progress = frame.progress.as_ref().map(|all| all.part(position, self.runs.len()));
            let log = RunLog { printout: &mut printout, lines_left: &mut lines_left[pass], iteration, progress };
            covered[pass] |= self.run_pass(position, &RunContext { frame, run, views: &views, still_frames }, log)?;
        }
        let covers = |is_among: fn(&ScenePass) -> bool| {
            let among = self.passes.iter().zip(&covered).filter(|(pass, _)| is_among(pass));
            among.map(|(_, &covered)| covered).reduce(|earlier, covered| earlier || covered)
        };
        let (picture, geometry) = (covers(|pass| pass.draws_to(TargetId::PICTURE)), covers(ScenePass::has_geometry));
        let is_stored = self.passes.iter().any(|pass| pass.stores_to(TargetId::PICTURE));
        printout.is_blank = (picture == Some(false) && !is_stored) || geometry == Some(false);
        Ok(printout)
    }

    /// Returns whether any primitive covered a sample.
    fn run_pass(&mut self, position: usize, context: &RunContext<'_>, mut log: RunLog<'_>) -> Result<bool> {
        let Self { renderer, passes, targets, buffers, tracer, .. } = self;
        let (pass, progress) = (&mut passes[context.run.pass.0], log.progress.take());
        let calls = pass.dispatches.len() + usize::from(pass.has_targets());
        let share = |call: usize| progress.as_ref().map(|all| all.part(call, calls));
        for index in 0..pass.dispatches.len() {
            log.progress = share(index);
            pass.begin_stores(Phase::Dispatch(index), context.run, renderer, targets)?;
            pass.dispatches[index].prepare(context, targets, buffers)?;
            let traced =
                tracer.as_mut().map(|tracer| tracer.trace_dispatch(position, pass, index, renderer, context.run));
            pass.dispatches[index].run(index, renderer, context, &mut log)?;
            traced.transpose()?;
            pass.end_stores(Phase::Dispatch(index), targets);
        }
        if !pass.has_targets() {
            return Ok(false);
        }
        pass.begin_stores(Phase::Draws, context.run, renderer, targets)?;
        pass.draws.iter_mut().try_for_each(|draw| draw.update_uniforms(context, targets, buffers))?;
        // The pass's own error, which has its place in the scene file, comes before the trace's.
        let traced =
            tracer.as_mut().map_or(Ok(()), |tracer| tracer.trace_draws(position, pass, renderer, context, targets));
        log.progress = share(calls - 1);
        let mut surfaces = pass.begin(context.run, targets)?;
        pass.clear_layers(context.run, renderer, &surfaces)?;
        let covered = pass.draw(renderer, context, &mut surfaces, buffers, &mut log)?;
        pass.end(targets, surfaces);
        pass.end_stores(Phase::Draws, targets);
        traced.map(|()| covered)
    }
}
