//! The long, rarely taken arms of maths functions, such as the reduction of a huge angle. What matters is the size of
//! their code, and the cost of passing them by.

use super::Emitter;
use crate::llvm::{Lanes, LanesVar, Val};
use crate::opt::{Exit, Inst, Node, Op, Region};
use qlpipe_mir::{Comparison, Scalar, UnaryOp};
use std::collections::BTreeSet;

impl<'c> Emitter<'_, '_, 'c> {
    /// The nodes of an arm that is pure arithmetic with 64-bit values, as only such a path is.
    pub(super) fn as_slow_path(&self, arm: &Region) -> Option<Vec<Node>> {
        let graph = &self.stage.graph;
        let is_arithmetic = |op: Op| op.is_speculatable() && !op.reads_memory();
        let arithmetic = |inst: &Inst| match *inst {
            Inst::Let(node) if is_arithmetic(graph.nodes[node].op) => Some(node),
            _ => None,
        };
        let nodes: Vec<_> = arm.insts.iter().map(arithmetic).collect::<Option<_>>()?;
        let is_wide = nodes.iter().any(|&node| graph.nodes[node].ty.bits() == 64);
        (self.stage.registers > 1 && is_wide && matches!(arm.exit, Exit::Yield(_))).then_some(nodes)
    }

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

    /// Gives `results` what the nodes yield, in the active lanes of `takes`. Their code is one loop over the registers.
    pub(super) fn slow_path(
        &mut self,
        may_take: Val<'c>,
        takes: &Lanes<'c>,
        nodes: &[Node],
        yields: &[Node],
        results: &[LanesVar<'c>],
    ) {
        let code = self.code;
        code.mark_unlikely(code.if_then(may_take, "slow_test", || {
            let entering = self.mask.get().and(takes);
            code.if_then(entering.any(), "slow_path", || {
                let outputs = self.register_loop(nodes, yields);
                results.iter().zip(&outputs).for_each(|(result, output)| result.set_where(&entering, &output.get()));
            });
        }));
    }

    fn register_loop(&mut self, nodes: &[Node], yields: &[Node]) -> Vec<LanesVar<'c>> {
        let (code, graph, registers) = (self.code, &self.stage.graph, self.stage.registers);
        let used: BTreeSet<_> =
            nodes.iter().flat_map(|&node| graph.nodes[node].op.operands()).chain(yields.iter().copied()).collect();
        let from_outside = used.into_iter().filter(|node| !nodes.contains(node)).map(|node| (node, self.value(node)));
        let inputs: Vec<_> = from_outside.filter(|(_, value)| value.uniform().is_none()).collect();
        let spill = |ty| LanesVar::in_memory(code, ty, registers);
        let spilled: Vec<_> =
            inputs.iter().map(|(node, value)| spill(graph.nodes[*node].ty).with_value(value)).collect();
        let outputs: Vec<_> = yields.iter().map(|&node| spill(graph.nodes[node].ty)).collect();

        let outer: Vec<_> = inputs.iter().map(|(node, _)| (*node, self.evaluator.values[*node].take())).collect();
        code.counted_loop("register", code.literal(registers as u32), 1, |register| {
            inputs.iter().zip(&spilled).for_each(|((node, _), var)| self.set(*node, var.at(register).get().into()));
            nodes.iter().for_each(|&node| self.evaluator.define_arithmetic(node, 1));
            yields.iter().zip(&outputs).for_each(|(&node, var)| var.at(register).set(self.value(node).part(0)));
        });
        outer.into_iter().for_each(|(node, value)| self.evaluator.values[node] = value);
        outputs
    }
}
