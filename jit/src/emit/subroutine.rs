//! Out-of-line texture routines. One is emitted for each pattern of uniform and varying arguments that it is called with.

use super::{EmitContext, Emitter, Evaluator, Stage, Vector};
use crate::llvm::{Lanes, Ptr, Val};
use crate::opt::{self, Node, Subroutine, SubroutineId, Uniformity};
use qlpipe_mir::arena::Handle;
use rustc_hash::FxHashMap;

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn call_subroutine(&mut self, callee: SubroutineId, arguments: &[Node], results: &[Node]) {
        let (code, registers, subroutine) = (self.code, self.stage.registers, &self.stage.graph.subroutines[callee]);
        let mask = (0..registers).map(|register| self.mask.get().register(register)).collect();
        let arguments: Vec<Lanes<'c>> = [mask].into_iter().chain(arguments.iter().map(|&it| self.value(it))).collect();
        let pattern: String = arguments[1..].iter().map(|it| if it.uniform().is_some() { 'u' } else { 'v' }).collect();
        let name = format!("{}.{}.{pattern}", subroutine.routine, callee.index());
        let zero = |&node: &Node| code.zero(self.stage.graph.nodes[node].ty, code.machine.register_lanes());
        let models: Vec<Lanes<'c>> = results.iter().map(|node| (0..registers).map(|_| zero(node)).collect()).collect();
        let context = self.evaluator.context;
        let values = code.call_local(&name, context.bindings, &arguments, &models, |bindings, parameters| {
            define(subroutine, EmitContext { bindings, ..context }, self.stage, &parameters[0], &parameters[1..])
        });
        results.iter().zip(values).for_each(|(&node, value)| self.set(node, value));
    }
}

/// Emits the body of a subroutine for the lanes in `mask`, and gives its results.
fn define<'c>(
    subroutine: &Subroutine,
    context: EmitContext<'_, 'c>,
    &Stage { registers, has_fast_paths, .. }: &Stage,
    mask: &Lanes<'c>,
    parameters: &[Lanes<'c>],
) -> Vec<Lanes<'c>> {
    let (code, mut graph) = (context.bindings.code, subroutine.graph.clone());
    let (resources, inputs) = parameters.split_at(subroutine.routine.resources());
    let inputs: FxHashMap<_, _> = subroutine.inputs.iter().copied().zip(inputs.iter().cloned()).collect();
    let is_uniform = |position| inputs.get(&position).is_none_or(|input: &Lanes<'c>| input.uniform().is_some());
    let uniformity = Uniformity::of(&graph, context.module, is_uniform);
    if has_fast_paths {
        opt::sink(&mut graph, &uniformity);
    }
    let stage = Stage::of_function(graph, uniformity, registers, has_fast_paths);
    let resources: Vec<Val<'c>> = resources.iter().map(|index| index.part(0)).collect();
    let inputs = inputs.into_iter().map(|(position, value)| (position, value.into())).collect();
    let mut evaluator = Evaluator { inputs, resources, ..Evaluator::new(&stage, context) };
    evaluator.run_per_call();

    // Code with no effects and no arrays never uses its worker, and never stops the kernel.
    let worker = Ptr { code, raw: code.pointer_type().into_pointer_type().const_null() };
    let (stop, body) = (code.block("stop"), code.block("body"));
    code.jump(body);
    code.enter(stop);
    code.unreachable();
    code.enter(body);
    let (first, running, live) = (code.literal(0u32), mask.clone(), mask.clone());
    evaluator.run(&Vector { worker, first, running, live, stop, stragglers: None }).results
}
