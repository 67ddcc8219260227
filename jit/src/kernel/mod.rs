//! The kernels of a pipeline: a shader's stages, wrapped in the fixed functions that feed them and take their results.

mod blend;
mod compute;
mod depth_stencil;
mod fragment;
mod interpolate;
mod items;
mod line;
mod merge;
mod pixel;
mod plan;
mod schedule;
mod setup;
mod unit;
mod vertex;
mod workgroup;

pub(crate) use plan::PipelinePlan;
pub use plan::{Layout, SideEffects};
pub use schedule::{Granularity, Schedule};
pub use unit::Tier;
pub(crate) use unit::Unit;

use crate::abi::{WORD, Worker};
use crate::emit::{EmitContext, Evaluator, Outcome, StragglerList, Vector};
use crate::llvm::{Block, Lanes, Ptr, Val};
use qlpipe_mir::Scalar;

/// The names of the entry points. No C symbol has a space.
pub(crate) const PROLOGUE: &str = "qlpipe prologue";
pub(crate) const VERTEX: &str = "qlpipe vertex";
pub(crate) const FRAGMENT: &str = "qlpipe fragment";
pub(crate) const COMPUTE: &str = "qlpipe compute";

impl PipelinePlan<'_> {
    /// Whether the fragment kernel has code of its own for common cases.
    fn has_fast_paths(&self) -> bool {
        self.fragment.iter().any(|fragment| fragment.stage.has_fast_paths)
    }

    fn emit_context<'c>(&self, bindings: Ptr<'c>) -> EmitContext<'_, 'c> {
        EmitContext {
            module: &self.shader.module,
            imports: self.imports,
            bindings,
            buffers: self.shader.buffer_count() as u32,
        }
    }
}

/// One iteration of a kernel's loop over its job.
struct Iteration<'c> {
    worker: Ptr<'c>,
    /// The position of the first item.
    first: Val<'c>,
    /// Returns `first` to the host.
    stop: Block<'c>,
}

/// Emits the rest of a kernel: a loop over `count` items, `step` at a time. There is at least one.
fn for_each_vector<'c>(worker: Ptr<'c>, count: Val<'c>, step: usize, body: impl FnOnce(&Iteration<'c>)) {
    let code = worker.code;
    let (stop, done) = (code.block("stop"), code.var(code.literal(0u32)));
    code.counted_loop("vector", count, step as u32, |first| {
        done.set(first);
        body(&Iteration { worker, first, stop });
    });
    code.ret(Some(count));
    code.enter(stop);
    code.ret(Some(done.get()));
}

impl<'c> Iteration<'c> {
    /// The lanes that are within the job, when each is one item.
    fn lanes_below(&self, count: Val<'c>, registers: usize) -> Lanes<'c> {
        let (code, left) = (count.code, (count - self.first).bitcast(Scalar::I32));
        let lanes = code.machine.register_lanes() as i32;
        (0..registers as i32).map(|register| code.vector(register * lanes..(register + 1) * lanes).less(left)).collect()
    }

    /// Runs the shader, and stops the kernel if a lane faulted.
    fn shade(
        &self,
        evaluator: &mut Evaluator<'_, 'c>,
        lanes_per_item: u32,
        running: Lanes<'c>,
        live: Lanes<'c>,
        stragglers: Option<StragglerList<'c>>,
    ) -> Outcome<'c> {
        let (code, worker, first) = (self.worker.code, self.worker, self.first * lanes_per_item);
        let outcome = evaluator.run(&Vector { worker, first, running, live, stop: self.stop, stragglers });
        let faulted = worker.at(std::mem::offset_of!(Worker, faulted)).load(Scalar::U64, 1);
        code.mark_unlikely(code.jump_if(faulted.not_equals(0u64), self.stop));
        outcome
    }
}
