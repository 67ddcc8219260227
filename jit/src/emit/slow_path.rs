//! The long, rarely taken arms of maths functions, such as the reduction of a huge angle. What matters is the size of
//! their code, and the cost of passing them by. So quick code calls a function, which equal arms share. Optimised code
//! would spill its registers round a call, and has a loop over them in place.

use super::Emitter;
use crate::cache::Key;
use crate::llvm::{Lanes, LanesVar, Val};
use crate::opt::{Definition, Node, Op, Region};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{Comparison, Scalar, UnaryOp};
use rustc_hash::FxHashMap;

impl<'c> Emitter<'_, '_, 'c> {
    /// A cheap test that is true if a condition holds in any lane, active or not, and is seldom true otherwise.
    pub(super) fn may_hold(&self, condition: Node) -> Val<'c> {
        let nodes = &self.stage.graph.nodes;
        // A barrier saves the condition, but not what it was computed from.
        if !self.has_barriers
            && let Op::Compare(Comparison::Greater, magnitude, limit) = nodes[condition].op
            && let (Op::Unary(UnaryOp::Abs, _), Scalar::F32) = (nodes[magnitude].op, nodes[magnitude].ty)
            && let Some(limit) = self.value(limit).uniform()
        {
            // Magnitudes order as their bits do, and a NaN then hides no other lane.
            let bits = (0..self.stage.registers).map(|at| self.value(magnitude).register(at).bitcast(Scalar::I32));
            return limit.bitcast(Scalar::I32).less(bits.reduce(Val::max).expect("there is a register")).any();
        }
        self.value(condition).any()
    }

    /// Gives `results` what an arm yields, in the active lanes of `takes`.
    pub(super) fn slow_path(&mut self, may_take: Val<'c>, takes: &Lanes<'c>, arm: &Region, results: &[LanesVar<'c>]) {
        let code = self.code;
        code.mark_unlikely(code.if_then(may_take, "slow_test", || {
            let entering = self.mask.get().and(takes);
            code.if_then(entering.any(), "slow_path", || {
                let values = if self.stage.has_fast_paths { self.register_loop(arm) } else { self.call_arm(arm) };
                results.iter().zip(&values).for_each(|(result, value)| result.set_where(&entering, value));
            });
        }));
    }

    /// What an arm uses from outside, apart from constants.
    fn inputs_of(&self, arm: &Region) -> Vec<Node> {
        self.stage
            .graph
            .free_nodes_in(arm)
            .into_iter()
            .filter(|&node| self.stage.graph.literal(node).is_none())
            .collect()
    }

    /// What an arm yields if its inputs have these values, in that many registers.
    fn compute_arm(&mut self, arm: &Region, values: &[Lanes<'c>], registers: usize) -> Vec<Lanes<'c>> {
        let inputs = self.inputs_of(arm);
        let bind = |(node, value): (Node, &Lanes<'c>)| (node, self.evaluator.values[node].replace(value.clone()));
        let outer: Vec<_> = inputs.into_iter().zip(values).map(bind).collect();
        self.nodes_of(arm).into_iter().for_each(|node| self.evaluator.define_arithmetic(node, registers));
        let results = arm.exit.arguments().iter().map(|&node| self.value(node)).collect();
        outer.into_iter().for_each(|(node, value)| self.evaluator.values[node] = value);
        results
    }

    fn register_loop(&mut self, arm: &Region) -> Vec<Lanes<'c>> {
        let (code, registers) = (self.code, self.stage.registers);
        let spill = |&node: &Node| LanesVar::in_memory(code, self.stage.graph.nodes[node].ty, registers);
        let inputs: Vec<_> =
            self.inputs_of(arm).iter().map(|node| spill(node).with_value(&self.value(*node))).collect();
        let outputs: Vec<_> = arm.exit.arguments().iter().map(spill).collect();
        code.counted_loop("register", code.literal(registers as u32), 1, |register| {
            let values: Vec<_> = inputs.iter().map(|input| input.at(register).get().into()).collect();
            let results = self.compute_arm(arm, &values, 1);
            outputs.iter().zip(results).for_each(|(output, result)| output.at(register).set(result.part(0)));
        });
        outputs.iter().map(LanesVar::get).collect()
    }

    fn nodes_of(&self, arm: &Region) -> Vec<Node> {
        arm.insts.iter().flat_map(|inst| self.stage.graph.results_of(inst)).copied().collect()
    }

    fn call_arm(&mut self, arm: &Region) -> Vec<Lanes<'c>> {
        let (code, graph, registers) = (self.code, &self.stage.graph, self.stage.registers);
        let inputs = self.inputs_of(arm);
        let arguments: Vec<_> = inputs.iter().map(|&node| self.value(node)).collect();
        let zero = |&node: &Node| code.zero(graph.nodes[node].ty, code.machine.register_lanes());
        let model = |node| (0..registers).map(|_| zero(node)).collect();
        let models: Vec<Lanes<'c>> = arm.exit.arguments().iter().map(model).collect();
        let name = format!("slow_path.{:.16}", self.key_of(arm, &inputs));
        code.call_local(&name, self.evaluator.context.bindings, &arguments, &models, |_, parameters| {
            self.compute_arm(arm, parameters, registers)
        })
    }

    /// What two arms share only if they compute the same from their inputs.
    fn key_of(&self, arm: &Region, inputs: &[Node]) -> Key {
        let (graph, nodes) = (&self.stage.graph, self.nodes_of(arm));
        let positions: FxHashMap<_, usize> = inputs.iter().chain(&nodes).copied().zip(0..).collect();
        let operands = |nodes: &[Node]| -> Vec<_> {
            nodes.iter().map(|node| positions.get(node).ok_or_else(|| graph.literal(*node))).collect()
        };
        let parameter = |&node: &Node| (graph.nodes[node].ty, self.value(node).uniform().is_some());
        let step = |&node: &Node| {
            let Definition { ty, op } = graph.nodes[node];
            (ty, op.map(|_| Node::from_index(0)), operands(&op.operands()))
        };
        let (parameters, steps): (Vec<_>, Vec<_>) =
            (inputs.iter().map(parameter).collect(), nodes.iter().map(step).collect());
        Key::of((parameters, steps, operands(arm.exit.arguments())))
    }
}
