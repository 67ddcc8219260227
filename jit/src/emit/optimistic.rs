//! Operations on `F32`s that are cheap if every lane fits an `I32`. A rarely taken branch redoes them if one does not.

use super::Emitter;
use crate::llvm::{Lanes, Val};
use crate::opt::Node;
use qlpipe_mir::{Scalar, UnaryOp};

impl<'c> Emitter<'_, '_, 'c> {
    /// Converts to `I32`s. `None` for other conversions, and where saturating is as cheap as the test.
    pub(super) fn convert_optimistically(&self, operand: Node, result: Node) -> Option<Lanes<'c>> {
        (self.stage.graph.nodes[result].ty == Scalar::I32 && self.stage.has_fast_paths).then_some(())?;
        let numbers = self.value(operand);
        let saturated = || numbers.map(|it| it.convert(Scalar::I32));
        if let Some(number) = numbers.uniform().filter(|it| it.ty == Scalar::F32) {
            let fits = number.unary(UnaryOp::Abs).less(-(i32::MIN as f32));
            return Some(self.unless(!fits, result, &number.truncate_in_range(Scalar::I32).into(), saturated));
        }
        let truncated = self.truncated(&numbers).filter(|_| self.code.machine.nan_filter().is_none())?;
        let overflows = match self.code.machine.has_integer_extremes() {
            true => truncated.reduce(Val::min).equals(i32::MIN).any(),
            false => truncated.map(|it| it.equals(i32::MIN)).any(),
        };
        Some(self.unless(overflows, result, &truncated, saturated))
    }

    /// Rounds down by way of integers. `None` where the machine has an instruction for that.
    pub(super) fn floor_optimistically(&self, operand: Node, result: Node) -> Option<Lanes<'c>> {
        (!self.code.machine.has_rounding()).then_some(())?;
        let numbers = self.value(operand);
        let truncated = self.truncated(&numbers)?;
        let rounded = truncated.map(|it| it.convert(Scalar::F32));
        let is_above = Lanes::combine([&numbers, &rounded], |[number, rounded]| number.less(rounded));
        let whole = Lanes::combine([&truncated, &is_above], |[whole, is_above]| whole + is_above.select(-1, 0));
        // The sign changes for -0, and for every number that does not fit: below the range, the subtraction wraps.
        let signs = Lanes::combine([&numbers, &whole], |[number, whole]| {
            (whole ^ number.bitcast(Scalar::I32)) | number.not_equals(number).select(-1, 0)
        });
        let is_wrong = signs.reduce(|a, b| a | b).less(0).any();
        let floors = whole.map(|it| it.convert(Scalar::F32));
        Some(self.unless(is_wrong, result, &floors, || numbers.map(|it| it.unary(UnaryOp::Floor))))
    }

    /// Varying `F32`s as `I32`s, with `i32::MIN` for what does not fit, if enough registers share the test for that.
    fn truncated(&self, numbers: &Lanes<'c>) -> Option<Lanes<'c>> {
        (self.stage.has_fast_paths && self.stage.registers > 1).then_some(())?;
        (0..self.stage.registers).map(|register| numbers.part(register).truncate_unchecked()).collect()
    }

    /// The value of `result`: `usual`, or what `exact` emits if `fails`.
    fn unless(&self, fails: Val<'c>, result: Node, usual: &Lanes<'c>, exact: impl FnOnce() -> Lanes<'c>) -> Lanes<'c> {
        let value = self.var_for(result).with_value(usual);
        self.code.mark_unlikely(self.code.if_then(fails, "exact", || value.set(&exact())));
        value.get()
    }
}
