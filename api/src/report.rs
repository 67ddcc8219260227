//! What a pass gives back, with the engine's numbers turned into text and places in the source.

use crate::{Error, Invocation, Shader, StageTimes};
use qlpipe_lang::{Code, Diagnostic, Span};
use qlpipe_mir::FaultKind;
use qlpipe_raster::{self as engine, PrintedLine};
use std::collections::BTreeMap;

/// A line that a shader printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    /// The position of the draw or the dispatch in its pass.
    pub draw: usize,
    /// Who printed it.
    pub invocation: Invocation,
    /// The call to `print`.
    pub span: Span,
    /// The line, without its end.
    pub text: String,
}

/// What a pass gives back besides its pixels.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The first lines that shaders printed, by draw and then by invocation.
    pub printed: Vec<Printed>,
    /// How many more there were.
    pub unprinted: u64,
    /// By the position of each draw that [counts them](crate::Draw::count_samples): how many samples it covered that
    /// were not discarded or masked, and passed the depth and stencil tests as they stood when it was drawn.
    pub samples_passed: BTreeMap<usize, u64>,
    /// Whether any fragment reached a fragment shader. If none did, the colour targets hold what they started with.
    pub covered: bool,
    /// Where the time went, if [`Pass::time_stages`](crate::Pass::time_stages) asked.
    pub times: StageTimes,
}

impl Report {
    /// The engine's report, with its lines formatted by the shaders that `shader_of` gives for their draws.
    pub(crate) fn from_pass<'a>(report: engine::Report, shader_of: impl Fn(usize) -> &'a Shader) -> Self {
        let engine::Report { printed, unprinted, samples_passed, covered, times } = report;
        let line = |PrintedLine { draw, invocation, format, arguments }| {
            let format = &shader_of(draw).mir().module.formats[format];
            Printed { draw, invocation, span: format.span, text: format.line(&arguments) }
        };
        Self { printed: printed.into_iter().map(line).collect(), unprinted, samples_passed, covered, times }
    }
}

/// Converts the engine's error. A fault gets its place in the source, from the shader that `shader_of` gives for its draw.
pub(crate) fn locate_fault<'a>(error: engine::Error, shader_of: impl FnOnce(usize) -> &'a Shader) -> Error {
    let engine::Error::Fault { draw, invocation, fault } = error else { return error.into() };
    let shader = shader_of(draw);
    let fault = &shader.mir().module.faults[fault];
    let kind = if let Invocation::Compute { .. } = invocation { "dispatch" } else { "draw" };
    let mut diagnostic = Diagnostic::error(Code::Fault, fault.span, fault.kind.to_string())
        .with_label(format!("in {invocation} of {kind} {draw}"));
    if fault.kind == FaultKind::LoopBudgetExhausted {
        diagnostic = diagnostic
            .with_help("if the shader does end, raise the budget with `--loop-budget` or `Options::loop_budget`");
    }
    Error::Fault { draw, invocation, errors: shader.locate(diagnostic) }
}
