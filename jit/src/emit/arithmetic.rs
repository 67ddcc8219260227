//! Arithmetic, and how it is scheduled across the registers of a varying value.

use super::Evaluator;
use super::read::Reads;
use crate::llvm::{Halves, Val};
use crate::opt::{Definition, Node, Op};
use qlpipe_mir::UnaryOp;

impl<'c> Evaluator<'_, 'c> {
    /// Emits an arithmetic node for one register.
    fn compute(&self, node: Node, register: usize) -> Val<'c> {
        let Definition { ty, op } = self.stage.graph.nodes[node];
        let value = |node| self.value(node).part(register);
        match op {
            Op::Unary(UnaryOp::DecodeSrgbHalves, a) if self.stage.graph.known_max(a) <= u8::MAX.into() => {
                value(a).decode_srgb(Halves::Low)
            }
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
