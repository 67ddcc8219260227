//! What draws and dispatches share: their uniforms, and the messages for what their shaders report.

use crate::command::{Dispatch, PushConstants};
use crate::pipeline::LinkedShader;
use crate::settings::Settings;
use crate::status::{Status, report};
use qlpipe_jit::abi::Words;
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_raster::{self as engine, Engine, Error, Observers, Report};
use qlpipe_spirv::DrawParameter;

/// An error says why the device is lost.
pub(super) type Outcome<T = ()> = Result<T, String>;

/// How many failed checks of one pass or dispatch are looked through for those that are new.
const CHECKS_KEPT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Shading<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub status: &'a Status,
}

/// A shader's uniform words. The parameters that are not given are zero.
pub(super) fn uniforms(push_constants: &PushConstants, parameters: &[(DrawParameter, u32)]) -> Words {
    let mut words = [0; DrawParameter::END as usize];
    words[..push_constants.0.len()].copy_from_slice(&push_constants.0);
    parameters.iter().for_each(|&(parameter, value)| words[parameter.word() as usize] = value);
    Words::from(&words[..])
}

impl Shading<'_> {
    pub fn observers(self) -> Observers<'static> {
        Observers { cancel: self.status.cancel_token(), print_limit: CHECKS_KEPT, ..Observers::default() }
    }

    pub unsafe fn dispatch(self, dispatch: &Dispatch) -> Outcome {
        let (shader, uniforms) = (&dispatch.shader, uniforms(&dispatch.push_constants, &[]));
        let record = engine::Dispatch {
            pipeline: shader.variant.code(self.settings)?,
            bindings: shader.record(&uniforms),
            workgroups: dispatch.workgroups(),
            base: dispatch.base,
        };
        let mut run = self.engine.compute(self.observers(), 1);
        conclude(run.run(&record).and_then(|()| run.finish()), |_| &shader.variant.linked)?;
        shader.finish_stores();
        Ok(())
    }
}

/// Prints each check that has failed for the first time, and puts an error into words.
pub(super) fn conclude<'a>(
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
