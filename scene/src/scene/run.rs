//! Runs the passes of one frame in order: the dispatches of each, and then its draws.

use qlpipe_api::{Report, Shader};

use super::history::Inputs;
use super::pass::View;
use super::{Frame, PassId, Phase, Printout, Progress, Scene, SceneBuffer, ScenePass, TargetId, target};
use crate::error::{Error, Excerpt, Result};

/// One run of a pass within a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub pass: PassId,
    /// The count of the innermost `repeat` around it, from 0.
    pub iteration: Option<u32>,
    /// Whether the pass has not run before in the frame.
    pub is_first: bool,
}

impl Run {
    /// The run of a pass that does not repeat.
    pub fn once(pass: PassId) -> Self {
        Self { pass, iteration: None, is_first: true }
    }
}

/// What the draws and dispatches of one run are told.
pub(super) struct RunContext<'a> {
    pub frame: &'a Frame,
    pub run: Run,
    /// The camera of each pass.
    pub views: &'a [View],
    pub still_frames: u32,
}

impl RunContext<'_> {
    pub fn view(&self) -> &View {
        &self.views[self.run.pass.0]
    }

    /// Adds where and when it happened to an error of the renderer. `what` is the draw or the dispatch, by number.
    pub fn locate(
        &self,
        mut error: qlpipe_api::Error,
        what: std::fmt::Arguments<'_>,
        origin: Option<&Excerpt>,
    ) -> Error {
        match (&mut error, origin) {
            (qlpipe_api::Error::Fault { invocation, errors, .. }, _) => {
                let when = self.run.iteration.map(|count| format!(", in iteration {count}")).unwrap_or_default();
                let labels = errors.diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.labels.first_mut());
                labels.for_each(|label| label.message = format!("in {invocation} of {what}{when}"));
                error.into()
            }
            (qlpipe_api::Error::Draw { .. } | qlpipe_api::Error::Dispatch { .. }, Some(origin)) => origin.locate(error),
            _ => error.into(),
        }
    }
}

/// Collects what the calls of the renderer report in one run.
pub(super) struct RunLog<'a> {
    printout: &'a mut Printout,
    /// How many more lines the pass may print.
    pub lines_left: &'a mut usize,
    iteration: Option<u32>,
    /// That of the next call.
    pub progress: Option<Progress>,
}

impl RunLog<'_> {
    pub fn add<'s>(&mut self, report: &Report, shader_of: impl Fn(usize) -> &'s Shader) {
        self.printout.times += report.times;
        self.printout.omitted += report.unprinted;
        *self.lines_left = self.lines_left.saturating_sub(report.printed.len());
        self.printout.lines.extend(report.printed.iter().map(|line| {
            let place = shader_of(line.draw).warnings().sources.location(line.span);
            let when = self.iteration.map(|count| format!("iteration {count}, ")).unwrap_or_default();
            format!("{place}: {when}{}: {}", line.invocation, line.text)
        }));
    }
}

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
