//! One value of a shader across all lanes.
//!
//! The registers are split here rather than by LLVM, which is slow to legalise a vector that is too wide.

use super::{Ir, Val, Var};
use qlpipe_mir::{Scalar, UnaryOp};
use smallvec::SmallVec;

/// One scalar if the value is uniform, else a vector for each register.
#[derive(Clone)]
pub(crate) struct Lanes<'c>(SmallVec<[Val<'c>; 4]>);

impl<'c> From<Val<'c>> for Lanes<'c> {
    fn from(uniform: Val<'c>) -> Self {
        Self::from_iter([uniform])
    }
}

impl<'c> FromIterator<Val<'c>> for Lanes<'c> {
    fn from_iter<I: IntoIterator<Item = Val<'c>>>(registers: I) -> Self {
        Self(registers.into_iter().collect())
    }
}

impl<'c> Lanes<'c> {
    /// The scalar, or each register.
    pub(super) fn parts(&self) -> &[Val<'c>] {
        &self.0
    }

    /// The scalar, if it is one.
    pub fn uniform(&self) -> Option<Val<'c>> {
        Some(self.0[0]).filter(|first| first.lanes() == 1)
    }

    /// One register of the value, or the scalar if it is uniform.
    pub fn part(&self, register: usize) -> Val<'c> {
        self.uniform().unwrap_or_else(|| self.0[register])
    }

    /// One register of the value, broadcast if it is uniform.
    pub fn register(&self, register: usize) -> Val<'c> {
        let part = self.part(register);
        part.splat(part.code.machine.register_lanes())
    }

    /// Applies `combine` to each register of the operands, or once if all are uniform.
    pub fn combine<const N: usize>(operands: [&Self; N], mut combine: impl FnMut([Val<'c>; N]) -> Val<'c>) -> Self {
        let registers = operands.iter().map(|operand| operand.0.len()).max().unwrap_or(1);
        (0..registers).map(|register| combine(operands.map(|operand| operand.part(register)))).collect()
    }

    pub fn map(&self, mut change: impl FnMut(Val<'c>) -> Val<'c>) -> Self {
        Self::combine([self], |[value]| change(value))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::combine([self, other], |[a, b]| a & b)
    }

    pub fn and_not(&self, other: &Self) -> Self {
        Self::combine([self, other], |[a, b]| a & !b)
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::combine([self, other], |[a, b]| a | b)
    }

    pub fn select(&self, then: &Self, otherwise: &Self) -> Self {
        Self::combine([self, then, otherwise], |[condition, a, b]| condition.select(a, b))
    }

    /// Combines the registers into one.
    pub fn reduce(&self, combine: impl FnMut(Val<'c>, Val<'c>) -> Val<'c>) -> Val<'c> {
        self.0[1..].iter().copied().fold(self.0[0], combine)
    }

    /// Whether a `Bool` is true in any lane.
    pub fn any(&self) -> Val<'c> {
        self.reduce(|a, b| a | b).any()
    }

    /// Whether a `Bool` is true in every lane.
    pub fn all(&self) -> Val<'c> {
        self.reduce(|a, b| a & b).unary(UnaryOp::AllLanes)
    }

    /// Whether any lane of a 32-bit value has other bits than the first.
    pub fn lanes_differ(&self) -> Val<'c> {
        let bits = |register| self.register(register).bitcast(Scalar::U32);
        let first = bits(0).extract(0u32);
        (0..self.0.len()).map(|register| bits(register).not_equals(first)).collect::<Self>().any()
    }

    /// A varying `Bool` as the low bits of a `U64`.
    pub fn bits(&self) -> Val<'c> {
        let shifted = |register: usize| self.0[register].bits() << (register * self.0[0].lanes()) as u64;
        (1..self.0.len()).fold(shifted(0), |all, register| all | shifted(register))
    }
}

/// A mutable [`Lanes`].
#[derive(Clone)]
pub(crate) struct LanesVar<'c>(SmallVec<[Var<'c>; 4]>);

impl<'c> LanesVar<'c> {
    /// Zero, in that many registers, or as a scalar.
    pub fn zeroed(code: Ir<'c>, ty: Scalar, registers: Option<usize>) -> Self {
        let lanes = registers.map_or(1, |_| code.machine.register_lanes());
        Self((0..registers.unwrap_or(1)).map(|_| code.var(code.zero(ty, lanes))).collect())
    }

    /// A variable that stays on the stack, with unspecified contents.
    pub fn in_memory(code: Ir<'c>, ty: Scalar, registers: usize) -> Self {
        let first = code.var_array(code.zero(ty, code.machine.register_lanes()), registers);
        Self((0..registers as u32).map(|register| first.at(code.literal(register))).collect())
    }

    /// A variable that is written only when lanes diverge. Around a loop it stays on the stack: as phis it would compete
    /// for registers with the loop's own values, and be copied in every iteration.
    pub fn cold(code: Ir<'c>, ty: Scalar, registers: usize, is_around_loop: bool) -> Self {
        let has_own_registers = ty == Scalar::Bool && code.machine.has_mask_registers();
        match is_around_loop && !has_own_registers {
            true => Self::in_memory(code, ty, registers),
            false => Self::zeroed(code, ty, Some(registers)),
        }
    }

    /// One register of a variable that is [`in_memory`](Self::in_memory).
    pub fn at(&self, register: Val<'c>) -> Var<'c> {
        self.0[0].at(register)
    }

    /// That many registers of such a variable, from `first` on.
    pub fn part(&self, first: Val<'c>, registers: usize) -> Self {
        let start = self.at(first).as_first();
        Self((0..registers as u32).map(|register| start.at(first.code.literal(register))).collect())
    }

    pub fn register(&self, register: usize) -> Var<'c> {
        self.0[register]
    }

    /// The variable of each register, or of the scalar.
    pub fn registers(&self) -> impl Iterator<Item = Var<'c>> {
        self.0.iter().copied()
    }

    pub fn with_value(self, value: &Lanes<'c>) -> Self {
        self.set(value);
        self
    }

    pub fn get(&self) -> Lanes<'c> {
        self.0.iter().map(|register| register.get()).collect()
    }

    /// As [`get`](Self::get), but what is in memory is loaded again, and so need not be kept from an earlier load.
    pub fn reload(&self) -> Lanes<'c> {
        self.0.iter().map(|register| register.reload()).collect()
    }

    pub fn set(&self, value: &Lanes<'c>) {
        self.0.iter().enumerate().for_each(|(register, var)| var.set(value.part(register)));
    }

    /// Changes only the lanes in `mask`.
    pub fn set_where(&self, mask: &Lanes<'c>, value: &Lanes<'c>) {
        self.set(&mask.select(value, &self.get()));
    }
}
