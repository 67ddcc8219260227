//! Arithmetic, and how it is scheduled across the registers of a varying value.

use super::read::Reads;
use super::{Emitter, Evaluator};
use crate::llvm::{Halves, Lanes, Val};
use crate::opt::{Definition, Inst, Node, Op};
use qlpipe_mir::{Scalar, UnaryOp};

/// The most varying operations among which LLVM may reorder instructions. Given a long run that needs many registers, it
/// finishes one register's chain before it starts the next, which halves the speed.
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
        let run = run + usize::from(self.stage.uniformity.varies[node] && op.cost() > 0);
        if run == SCHEDULING_REGION {
            self.code.end_scheduling_region();
        }
        run % SCHEDULING_REGION
    }

    /// Converts `F32`s to `I32`s, and saturates them in a branch that is taken only if one did not fit. `None` for other
    /// conversions, and where saturating is as cheap as the test.
    pub(super) fn convert_optimistically(&self, operand: Node, result: Node) -> Option<Lanes<'c>> {
        let (code, stage) = (self.code, self.stage);
        let pays = stage.has_fast_paths && stage.registers > 1 && code.machine.nan_filter().is_none();
        (pays && stage.graph.nodes[result].ty == Scalar::I32).then_some(())?;
        let numbers = self.value(operand);
        let truncated = (0..stage.registers).map(|at| numbers.part(at).truncate_unchecked());
        let truncated: Vec<_> = truncated.collect::<Option<_>>()?;
        let converted = self.var_for(result).with_value(&truncated.iter().copied().collect());
        let overflows = truncated.into_iter().reduce(Val::min)?.equals(i32::MIN).any();
        code.mark_unlikely(code.if_then(overflows, "saturate", || {
            converted.set(&numbers.map(|it| it.convert(Scalar::I32)));
        }));
        Some(converted.get())
    }
}
