//! Checks the calls of a lowered shader: nothing recurses, and no stage reaches what only another can do.

use qlpipe_mir::{FunctionId, StageKind};

use super::Lowered;
use super::unit::{StageOnly, Unit};
use crate::diagnostic::{Code, Diagnostic};

impl Unit {
    pub(super) fn check_stages(&self, stages: &[(StageKind, FunctionId)]) -> Lowered<()> {
        self.module.callees_first().map_err(|cycle| self.recursion(&cycle))?;
        let rules = [
            (StageOnly::Discard, StageKind::Fragment, "only a fragment can be discarded"),
            (StageOnly::Barrier, StageKind::Compute, "only the compute stage has barriers"),
            (StageOnly::WorkgroupMemory, StageKind::Compute, "only the compute stage has workgroup memory"),
        ];
        for &(kind, stage) in stages {
            let reached = self.module.reachable_from(stage);
            for (what, _, message) in rules.into_iter().filter(|&(_, allowed, _)| allowed != kind) {
                if let Some(&span) = reached.iter().find_map(|&function| self.stage_only.get(&(function, what))) {
                    let (error, label) = (
                        Diagnostic::error(Code::Stage, span, message),
                        format!("this {} stage reaches it", kind.name()),
                    );
                    return Err(error.with_related(self.module.functions[stage].span, label).into());
                }
            }
        }
        Ok(())
    }

    fn recursion(&self, cycle: &[FunctionId]) -> Box<Diagnostic> {
        let name = |function: FunctionId| &self.module.functions[function].name;
        let last = cycle[cycle.len() - 1];
        let mut error = Diagnostic::error(Code::Recursion, self.calls[&(last, cycle[0])], "a shader cannot recurse")
            .with_label(format!("this calls `{}` while it is still running", name(cycle[0])))
            .with_help("use a loop, with an array as its stack if it needs one");
        for pair in cycle.windows(2).take(4) {
            error = error.with_related(
                self.calls[&(pair[0], pair[1])],
                format!("`{}` calls `{}`", name(pair[0]), name(pair[1])),
            );
        }
        error.into()
    }
}
