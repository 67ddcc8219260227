//! One run of a pass within a frame: what its draws and dispatches are told, and what they report.

use glam::{DMat4, DVec3, UVec2};
use qlpipe_api::{Report, Shader};

use super::{Frame, Printout, Progress};
use crate::error::{Error, Excerpt};

/// A position in a scene's list of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PassId(pub usize);

/// A camera as the shaders of one pass see it.
pub(super) struct View {
    pub size: UVec2,
    pub eye: DVec3,
    pub view: DMat4,
    pub projection: DMat4,
}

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
    pub printout: &'a mut Printout,
    /// How many more lines the pass may print.
    pub lines_left: &'a mut usize,
    pub iteration: Option<u32>,
    /// The progress of the next call of the renderer.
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
