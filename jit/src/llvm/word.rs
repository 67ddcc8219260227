//! Lets the codecs of the format table emit code.

use super::Val;
use crate::format::codec::{self, Word};
use qlpipe_mir::{BinaryOp, Scalar};

/// A codec's words are `U32`s.
impl Word for Val<'_> {
    fn constant(self, bits: u32) -> Self {
        self.code.literal(bits)
    }

    fn apply(self, ty: Scalar, op: BinaryOp, other: Self) -> Self {
        self.bitcast(ty).binary(op, other.bitcast(ty)).bitcast(Scalar::U32)
    }

    fn if_below(self, limit: u32, then: Self, otherwise: Self) -> Self {
        self.less(limit).select(then, otherwise)
    }

    fn if_nan(self, then: u32, otherwise: Self) -> Self {
        let float = self.bitcast(Scalar::F32);
        float.not_equals(float).select(then, otherwise)
    }

    fn widen_half(self) -> Self {
        match self.code.machine.has_half_conversions() {
            true => self.convert(Scalar::U16).bitcast(Scalar::F16).convert(Scalar::F32).bitcast(Scalar::U32),
            false => codec::widen_half(self),
        }
    }

    fn narrow_to_half(self) -> Self {
        match self.code.machine.has_half_conversions() {
            true => self.bitcast(Scalar::F32).convert(Scalar::F16).bitcast(Scalar::U16).convert(Scalar::U32),
            false => codec::narrow_to_half(self),
        }
    }

    fn shift_signed(self, count: u32) -> Self {
        (self.bitcast(Scalar::I32) >> count.cast_signed()).bitcast(Scalar::U32)
    }

    fn to_float(self) -> Self {
        self.bitcast(Scalar::I32).convert(Scalar::F32).bitcast(Scalar::U32)
    }

    fn truncate(self) -> Self {
        self.bitcast(Scalar::F32).convert(Scalar::I32).bitcast(Scalar::U32)
    }

    fn look_up(self, name: &str, table: &[u32]) -> Self {
        self.look_up_words(name, table)
    }
}
