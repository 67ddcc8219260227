//! Compiles a pipeline to print its steps, and records the steps of one invocation.

use super::fragment::{Fragment, Step};
use crate::compiler::Compiler;
use crate::report::locate_fault;
use crate::{Error, Literal, Machine, Pipeline, Rasterization, Result, Shader, SourceErrors};
use parking_lot::Mutex;
use qlpipe_lang::StepKind;
use qlpipe_mir::FormatId;
use qlpipe_raster::{self as engine, PrintHandler};
use std::collections::HashMap;
use std::sync::Arc;

/// The kind of step that each format of a traced shader prints.
pub(super) type StepKinds = Arc<HashMap<FormatId, StepKind>>;

/// The same pipeline, but printing its steps, under the default state of the rasterizer. Its code is not cached.
pub(super) fn traced_pipeline(plain: &Pipeline, machine: Machine) -> Result<(Pipeline, StepKinds)> {
    let (shader, kinds) = plain.shader().traced()?;
    let (state, host_bindings) = (plain.code().state().clone(), plain.code().host_bindings().clone());
    let code = Compiler::new(machine, None).compile(&shader, state, host_bindings)?;
    Ok((Pipeline::new(shader, code, Rasterization::default()), Arc::new(kinds)))
}

/// The result of running a shader, or its fault, which is part of a trace and no error.
pub(super) fn split_fault<T>(outcome: engine::Result<T>, shader: &Shader) -> Result<(Option<T>, Option<SourceErrors>)> {
    match outcome.map_err(|error| locate_fault(error, |_| shader)) {
        Err(Error::Fault { errors, .. }) => Ok((None, Some(errors))),
        other => Ok((Some(other?), None)),
    }
}

/// What one invocation printed. A discard, a written depth and the first NaN are noted even past the limit on steps.
#[derive(Default)]
pub(super) struct Recording {
    pub steps: Vec<Step>,
    pub omitted: u64,
    pub first_nan: Option<(u64, Step)>,
    pub is_discarded: bool,
    pub depth: Option<f32>,
}

impl Recording {
    /// An empty recording, and the handler that fills it.
    pub fn start(shader: &Shader, kinds: &StepKinds, step_limit: usize) -> (Arc<Mutex<Self>>, PrintHandler) {
        let recording = Arc::new(Mutex::new(Self::default()));
        let (shader, kinds, shared) = (shader.clone(), kinds.clone(), recording.clone());
        let on_print = Box::new(move |format, arguments: &dyn Fn() -> Vec<Literal>| {
            let kind = kinds.get(&format).copied().unwrap_or(StepKind::Print);
            shared.lock().add(&shader, kind, format, arguments, step_limit)
        });
        (recording, on_print)
    }

    /// Returns whether more steps of this format can be of use.
    fn add(
        &mut self,
        shader: &Shader,
        kind: StepKind,
        format: FormatId,
        arguments: &dyn Fn() -> Vec<Literal>,
        limit: usize,
    ) -> bool {
        let (is_kept, position) = (self.steps.len() < limit, self.steps.len() as u64 + self.omitted);
        let seeks_nan = self.first_nan.is_none() && (is_kept || position < Fragment::NAN_SEARCH_STEPS);
        self.is_discarded |= kind == StepKind::Discard;
        self.omitted += u64::from(!is_kept);
        if !is_kept && !seeks_nan && kind != StepKind::Depth {
            return false;
        }
        let (format, arguments) = (&shader.mir().module.formats[format], arguments());
        if kind == StepKind::Depth {
            let depth = f32::from_bits(arguments[0].bits() as u32);
            self.depth = Some(if depth > 0.0 { depth.min(1.0) } else { 0.0 });
        }
        let step = || Step { kind, span: format.span, text: format.line(&arguments) };
        if seeks_nan && format.shows_nan(&arguments) {
            self.first_nan = Some((position, step()));
        }
        self.steps.extend(is_kept.then(step));
        true
    }
}
