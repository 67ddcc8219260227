//! Runs a graph as one function of a program: every value is uniform, so the masks take no registers at all.

use super::{EmitContext, Emitter, Environment, Evaluator, Stage};
use crate::Imports;
use crate::llvm::{Ir, LanesVar, Ptr, Val};
use crate::opt::{Array, Graph, Inst, Node, Uniformity};
use qlpipe_mir::{self as mir, FaultId, FormatId, FunctionId, Scalar};

/// How a program's arrays, faults, printing and calls are emitted.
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
pub(crate) fn emit_function<'c>(
    code: Ir<'c>,
    module: &mir::Module,
    graph: Graph,
    arguments: &[Val<'c>],
    runtime: &dyn Runtime<'c>,
) -> Vec<Val<'c>> {
    let uniformity = Uniformity::total(&graph);
    let stage = &Stage::of_function(graph, uniformity, 0, false);
    // A program has no uniforms, resources or budget, so nothing is loaded from its bindings.
    let bindings = Ptr { code, raw: code.pointer_type().into_pointer_type().const_null() };
    let imports = &Imports::new();
    let evaluator = &mut Evaluator::new(stage, EmitContext { module, imports, bindings, buffers: 0 });
    for (position, &argument) in arguments.iter().enumerate() {
        evaluator.set_input(position, argument);
    }
    let no_lanes = LanesVar::zeroed(code, Scalar::Bool, Some(stage.registers));
    let emitter = Emitter::new(evaluator, Environment::Program(runtime), [no_lanes.clone(), no_lanes]);
    emitter.body().results.iter().map(|result| result.part(0)).collect()
}

impl Emitter<'_, '_, '_> {
    /// Hands an instruction to the runtime if this is a program and the instruction is an effect, and returns whether it was.
    pub(super) fn run_in_program(&mut self, inst: &Inst) -> bool {
        let Environment::Program(runtime) = self.environment else { return false };
        let scalars = |nodes: &[Node]| nodes.iter().map(|&node| self.value(node).part(0)).collect::<Vec<_>>();
        match inst {
            Inst::Check(condition, fault) => runtime.check(self.value(*condition).part(0), *fault),
            Inst::Print(format, arguments) => runtime.print(*format, &scalars(arguments)),
            Inst::Call { function, arguments, arrays, results } => {
                let values = runtime.call(*function, &scalars(arguments), arrays);
                results.iter().zip(values).for_each(|(&node, value)| self.set(node, value.into()));
            }
            Inst::Discard => {}
            _ => return false,
        }
        true
    }
}
