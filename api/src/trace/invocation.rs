//! Traces one invocation of a dispatch.

use super::fragment::Step;
use super::recording::{Recording, split_fault, traced_pipeline};
use crate::copies::Copies;
use crate::{Dispatch, Renderer, Result, SourceErrors};
use glam::UVec3;

/// What one invocation of a compute stage did.
#[derive(Debug)]
pub struct InvocationTrace {
    /// Its first steps.
    pub steps: Vec<Step>,
    /// How many more there were.
    pub omitted_steps: u64,
    /// As [`Fragment::first_nan`](super::Fragment::first_nan).
    pub first_nan: Option<(u64, Step)>,
    /// What stopped its workgroup, which may have happened in another invocation.
    pub fault: Option<SourceErrors>,
}

impl Renderer {
    /// Runs the workgroup of the invocation whose global id is `id`, and keeps up to `step_limit` of that invocation's
    /// steps. Gives `None` if the dispatch has no such invocation.
    ///
    /// The workgroup runs alone on copies of the buffers and images, so it sees nothing that the others would write.
    pub fn trace_dispatch(&self, dispatch: &Dispatch, id: UVec3, step_limit: usize) -> Result<Option<InvocationTrace>> {
        let (pipeline, kinds) = traced_pipeline(dispatch.pipeline(), self.machine())?;
        let mut traced = Dispatch { bindings: dispatch.bindings.for_pipeline(pipeline), ..dispatch.clone() };
        traced.bindings.detach(&mut Copies::default())?;
        let shader = traced.pipeline().shader();
        let (recording, on_print) = Recording::start(shader, &kinds, step_limit);
        let run = || traced.with_record(&self.compiler, 0, |record| self.engine.trace_invocation(record, id, on_print));
        let Some((ending, unprinted)) = self.install(run)? else { return Ok(None) };
        let (_, fault) = split_fault(ending, shader)?;
        let Recording { steps, omitted, first_nan, .. } = std::mem::take(&mut *recording.lock());
        Ok(Some(InvocationTrace { steps, omitted_steps: omitted + unprinted, first_nan, fault }))
    }
}
