//! The kernels of a pipeline: a shader's stages, wrapped in the fixed functions that feed them and take their results.

mod blend;
mod compute;
mod depth_stencil;
mod fragment;
mod interpolate;
mod line;
mod merge;
mod pixel;
mod plan;
mod schedule;
mod vertex;
mod workgroup;

pub(crate) use plan::PipelinePlan;
pub use plan::{Layout, SideEffects};
pub use schedule::{Granularity, Schedule};

use crate::abi::Worker;
use crate::emit::{EmitContext, Evaluator, Outcome, Vector};
use crate::llvm::{Block, Ir, Lanes, Ptr, Val};
use qlpipe_mir::Scalar;

/// The names of the entry points. No C symbol has a space.
pub(crate) const PROLOGUE: &str = "qlpipe prologue";
pub(crate) const VERTEX: &str = "qlpipe vertex";
pub(crate) const FRAGMENT: &str = "qlpipe fragment";
pub(crate) const COMPUTE: &str = "qlpipe compute";

const WORD: usize = size_of::<u32>();

/// Entry points that can be generated apart from the others.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    /// The prologue and the vertex kernel.
    Vertex,
    Fragment,
    Compute,
}

impl PipelinePlan<'_> {
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let (fragment, compute) = (self.layout.has_fragment_kernel, self.compute.is_some());
        [Some(Part::Vertex), fragment.then_some(Part::Fragment), compute.then_some(Part::Compute)].into_iter().flatten()
    }

    /// Adds a part's entry points to a module.
    pub fn emit(&self, code: Ir<'_>, part: Part) {
        match (part, &self.compute) {
            (Part::Fragment, _) => return fragment::emit(code, self),
            (Part::Compute, Some(compute)) => return compute::emit(code, self, compute),
            _ => {}
        }
        let [bindings] = code.kernel(PROLOGUE, ["bindings"], false);
        let stages = self.vertex.iter().map(|it| &it.stage).chain(self.fragment.iter().map(|it| &it.stage));
        for stage in stages.chain(self.compute.iter().map(|it| &it.stage)) {
            Evaluator::new(stage, self.emit_context(bindings)).run_prologue();
        }
        code.ret(None);
        if let Some(vertex) = &self.vertex {
            vertex::emit(code, self, vertex);
        }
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
    ) -> Outcome<'c> {
        let (code, worker) = (self.worker.code, self.worker);
        let outcome =
            evaluator.run(&Vector { worker, first: self.first * lanes_per_item, running, live, stop: self.stop });
        let faulted = worker.at(std::mem::offset_of!(Worker, faulted)).load(Scalar::U64, 1);
        code.mark_unlikely(code.jump_if(faulted.not_equals(0u64), self.stop));
        outcome
    }
}
