//! Arithmetic, and how it is scheduled across the registers of a varying value.

use super::read::Reads;
use super::{Emitter, Evaluator};
use crate::llvm::{Halves, Val};
use crate::opt::{Definition, Inst, Node, Op};
use qlpipe_mir::UnaryOp;

/// The most varying operations among which LLVM may reorder instructions. Given a long run that needs many registers, it
/// finishes one register's chain before it starts the next, which halves the speed. A float operation counts as
/// several: see `Machine::float_weight`.
const SCHEDULING_REGION: usize = 120;

impl<'c> Evaluator<'_, 'c> {
    /// Emits an arithmetic node for one register.
    fn compute(&self, node: Node, register: usize) -> Val<'c> {
        let Definition { ty, op } = self.stage.graph.nodes[node];
        let value = |node| self.part(node, register);
        match op {
            Op::Unary(UnaryOp::DecodeSrgbHalves, a) if self.stage.graph.known_max(a) <= u8::MAX.into() => {
                value(a).decode_srgb(Halves::Low)
            }
            Op::Unary(op, a) => value(a).unary(op),
            Op::Binary(op, a, b) => value(a).binary(op, value(b)),
            Op::Compare(relation, a, b) => value(a).compare(relation, value(b)),
            Op::Select(condition, a, b) => value(condition).select(value(a), value(b)),
            Op::Convert(a) => value(a).convert(ty),
            Op::Truncate(a) => value(a).truncate_unchecked().unwrap_or_else(|| value(a).convert(ty)),
            Op::BufferSize(index) => self.buffer_size(value(index)),
            Op::Bitcast(a) | Op::Bounded(a, _) => value(a).bitcast(ty),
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
    /// Ends a run of arithmetic that has grown too long. Takes its length before an instruction, and gives that after it.
    pub(super) fn bound_scheduling_region(&self, run: usize, inst: &Inst) -> usize {
        let Inst::Let(node) = *inst else { return 0 };
        let op = self.stage.graph.nodes[node].op;
        if op.reads_memory() || !self.stage.has_fast_paths {
            return 0;
        }
        let is_float = self.stage.graph.nodes[node].ty.is_float();
        let counts = self.stage.uniformity.varies[node] && op.cost() > 0;
        let run = run + usize::from(counts) * if is_float { self.code.machine.float_weight() } else { 1 };
        if run < SCHEDULING_REGION {
            return run;
        }
        self.code.end_scheduling_region();
        0
    }
}
