//! What the passes and dispatches of a submission run with, and the messages for their shaders' faults and checks.

use crate::pipeline::LinkedShader;
use crate::settings::Settings;
use crate::status::{Status, report};
use bumpalo_herd::Herd;
use parking_lot::{Mutex, MutexGuard};
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_raster::{self as engine, Engine, Error, Observers, Report, RunId};

/// An error says why the device is lost.
pub(super) type Outcome<T = ()> = Result<T, String>;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub engine: &'a Engine,
    /// For the lists in the engine's records.
    pub arena: &'a Mutex<Herd>,
    pub settings: &'a Settings,
    pub status: &'a Status,
    /// One for the whole submission, so that using a kernel twice in it does not count as a second frame.
    pub run: RunId,
}

impl<'a> Context<'a> {
    pub fn empty_arena(self) -> MutexGuard<'a, Herd> {
        let mut arena = self.arena.lock();
        arena.reset();
        arena
    }

    pub fn observers(self) -> Observers<'static> {
        let cancel = self.status.cancel_token();
        Observers { cancel, keeps_first_of_each_format: true, run: self.run, ..Observers::default() }
    }
}

/// Prints each check that has failed for the first time, and turns an error into the message of a lost device.
pub(super) fn report_faults<'a>(
    outcome: engine::Result<Report>,
    shader_of: impl Fn(usize) -> &'a LinkedShader,
) -> Outcome<Report> {
    let finished = outcome.map_err(|error| match error {
        Error::Fault { draw, invocation, fault } => {
            let (linked, fault) = (shader_of(draw), &shader_of(draw).shader.module.faults[fault]);
            let diagnostic = Diagnostic::error(Code::Fault, fault.span, fault.kind.to_string())
                .with_label(format!("in {invocation}"))
                .with_help("if the shader does end, raise the budget with QLPIPE_LOOP_BUDGET");
            linked.explain(&diagnostic)
        }
        error => error.to_string(),
    })?;
    for line in &finished.printed {
        let linked = shader_of(line.draw);
        if linked.reported.lock().insert(line.format) {
            let format = &linked.shader.module.formats[line.format];
            let diagnostic = Diagnostic::warning(Code::Fault, format.span, format.line(&line.arguments));
            report(linked.explain(&diagnostic.with_label(format!("in {}", line.invocation))));
        }
    }
    Ok(finished)
}
