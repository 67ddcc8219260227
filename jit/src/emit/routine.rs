//! Runs a graph as one function of a program: every value is uniform, so the masks take no registers at all.

use super::{ArrayLayout, Emitter, Evaluator, Runner, Stage, Surroundings};
use crate::Imports;
use crate::flow::{Array, Graph, Node, Step, Uniformity};
use crate::llvm::{Ir, LanesVar, Ptr, Val};
use qlpipe_mir::{self as mir, FaultId, FormatId, FunctionId, Scalar};
use rustc_hash::FxHashMap;

/// What a program has in place of a shader's host.
pub(crate) trait Runtime<'c> {
    /// The first element of an array.
    fn array(&self, array: Array) -> Ptr<'c>;
    /// Ends the program unless the condition holds.
    fn check(&self, holds: Val<'c>, fault: FaultId);
    fn print(&self, format: FormatId, arguments: &[Val<'c>]);
    /// Returns the scalar results.
    fn call(&self, function: FunctionId, arguments: &[Val<'c>], arrays: &[Array]) -> Vec<Val<'c>>;
}

/// Emits the body of a function, and returns its results. There are none if it never returns.
pub(crate) fn run_routine<'c>(
    code: Ir<'c>,
    module: &mir::Module,
    graph: Graph,
    arguments: &[Val<'c>],
    runtime: &dyn Runtime<'c>,
) -> Vec<Val<'c>> {
    let uniformity = Uniformity::total(&graph);
    let arrays = ArrayLayout::new(&graph, &uniformity, 1);
    let stage = &Stage { graph, uniformity, registers: 0, slots: FxHashMap::default(), arrays };
    // A program has no uniforms, resources or budget, so nothing is loaded from its bindings.
    let bindings = Ptr { code, raw: code.pointer_type().into_pointer_type().const_null() };
    let imports = &Imports::new();
    let evaluator = &mut Evaluator::new(stage, Surroundings { module, imports, bindings });
    for (position, &argument) in arguments.iter().enumerate() {
        evaluator.set_input(position, argument.into());
    }
    let no_lanes = LanesVar::zeroed(code, Scalar::Bool, Some(stage.registers));
    let emitter = Emitter {
        evaluator,
        code,
        stage,
        runner: Runner::Program(runtime),
        mask: no_lanes.clone(),
        live: no_lanes,
        skip: code.block("finished"),
        has_waiting_lanes: false,
        lone_draws: None,
        open: FxHashMap::default(),
    };
    emitter.body().results.iter().map(|result| result.part(0)).collect()
}

impl Emitter<'_, '_, '_> {
    /// Hands a step to the runtime if this is a program and the step is an effect, and returns whether it was.
    pub(super) fn run_in_program(&mut self, step: &Step) -> bool {
        let Runner::Program(runtime) = self.runner else { return false };
        let scalars = |nodes: &[Node]| nodes.iter().map(|&node| self.value(node).part(0)).collect::<Vec<_>>();
        match step {
            Step::Check(condition, fault) => runtime.check(self.value(*condition).part(0), *fault),
            Step::Print(format, arguments) => runtime.print(*format, &scalars(arguments)),
            Step::Call { function, arguments, arrays, results } => {
                let values = runtime.call(*function, &scalars(arguments), arrays);
                results.iter().zip(values).for_each(|(&node, value)| self.set(node, value.into()));
            }
            Step::Poll | Step::Discard => {}
            _ => return false,
        }
        true
    }
}
