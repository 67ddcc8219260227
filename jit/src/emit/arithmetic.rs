//! Arithmetic, and how it is scheduled across the registers of a varying value.

use super::read::Reads;
use super::{Emitter, Evaluator};
use crate::llvm::{Lanes, LanesVar, Val};
use crate::opt::{Definition, Exit, Inst, Node, Op, Region};
use std::collections::BTreeSet;

impl<'c> Evaluator<'_, 'c> {
    /// Emits an arithmetic node for one register.
    fn compute(&self, node: Node, register: usize) -> Val<'c> {
        let Definition { ty, op } = self.stage.graph.nodes[node];
        let value = |node| self.value(node).part(register);
        match op {
            Op::Unary(op, a) => value(a).unary(op),
            Op::Binary(op, a, b) => value(a).binary(op, value(b)),
            Op::Compare(relation, a, b) => value(a).compare(relation, value(b)),
            Op::Select(condition, a, b) => value(condition).select(value(a), value(b)),
            Op::Convert(a) => value(a).convert(ty),
            Op::BufferSize(index) => self.buffer_size(value(index)),
            Op::Bitcast(a) => value(a).bitcast(ty),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// Computes a uniform node that depends on its operands alone.
    pub(super) fn define(&mut self, node: Node) {
        self.values[node] = Some(match self.stage.graph.nodes[node].op {
            Op::Read(source, index, offset) => self.read(source, &self.value(index), offset, 1).remove(0),
            Op::Column { resource, index, offset, pitch, part } => {
                Reads::default().column(self, resource, [index, pitch], offset, part)
            }
            _ => self.compute(node, 0).into(),
        });
    }

    /// Computes an arithmetic node for every register before anything else. That spills more than finishing one
    /// register first would, but a processor cannot look far enough ahead to overlap long chains by itself.
    pub(super) fn define_arithmetic(&mut self, node: Node, registers: usize) {
        let first = self.compute(node, 0);
        let others = (1..registers).filter(|_| first.lanes() > 1).map(|register| self.compute(node, register));
        self.values[node] = Some([first].into_iter().chain(others).collect());
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    fn arithmetic(&self, inst: &Inst) -> Option<Node> {
        let Inst::Let(node) = *inst else { return None };
        let op = self.stage.graph.nodes[node].op;
        (op.is_speculatable() && !op.reads_memory()).then_some(node)
    }

    /// If an arm is pure arithmetic with 64-bit values, emits it once in a loop over the registers and returns true.
    /// Such arms are the long, rarely taken paths of maths functions, so code size matters more than latency.
    pub(super) fn try_arm_as_register_loop(
        &mut self,
        arm: &Region,
        takes: &Lanes<'c>,
        results: &[LanesVar<'c>],
    ) -> bool {
        let (code, graph, registers) = (self.code, &self.stage.graph, self.stage.registers);
        let nodes: Option<Vec<_>> = arm.insts.iter().map(|inst| self.arithmetic(inst)).collect();
        let (Some(nodes), Exit::Yield(yields)) = (nodes, &arm.exit) else { return false };
        if registers == 1 || nodes.iter().all(|&node| graph.nodes[node].ty.bits() < 64) {
            return false;
        }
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
        results.iter().zip(&outputs).for_each(|(result, output)| result.set_where(takes, &output.get()));
        true
    }
}
