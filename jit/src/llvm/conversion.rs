//! Conversions between scalar types, as Rust's `as` defines them.

use super::Val;
use crate::machine::CURRENT_ROUNDING;
use inkwell::values::InstructionOpcode as Opcode;
use qlpipe_mir::{Comparison, Literal, Scalar, eval};
use std::cmp::Ordering;

impl Val<'_> {
    pub fn convert(self, to: Scalar) -> Self {
        let from = self.ty;
        let opcode = match (from.is_float(), to.is_float(), to.bits().cmp(&from.bits())) {
            _ if from == to => return self,
            _ if from == Scalar::F16 => return self.half_to_single().convert(to),
            _ if to == Scalar::F16 => return self.convert(Scalar::F32).single_to_half(),
            _ if from == Scalar::Bool => {
                let zero = self.code.zero(to, 1);
                return self.select(zero.number(1), zero);
            }
            _ if to == Scalar::Bool => return self.not_equals(self.number(0)),
            (true, false, _) => return self.truncate_saturating(to),
            (true, true, Ordering::Greater) => Opcode::FPExt,
            (true, true, _) => Opcode::FPTrunc,
            (false, true, _) if from.is_signed() => Opcode::SIToFP,
            (false, true, _) => Opcode::UIToFP,
            (false, false, Ordering::Equal) => return self.bitcast(to),
            (false, false, Ordering::Less) => Opcode::Trunc,
            (false, false, Ordering::Greater) if from.is_signed() => Opcode::SExt,
            (false, false, Ordering::Greater) => Opcode::ZExt,
        };
        self.code.val(to, self.cast(opcode, self.code.ty(to, self.lanes())))
    }

    /// A float as an integer that is known to hold it.
    pub fn truncate_in_range(self, to: Scalar) -> Self {
        let opcode = if to.is_signed() { Opcode::FPToSI } else { Opcode::FPToUI };
        self.code.val(to, self.cast(opcode, self.code.ty(to, self.lanes())))
    }

    /// A register of `F32`s as `I32`s, if the machine has an instruction for that. NaN and overflow give `i32::MIN`.
    pub fn truncate_unchecked(self) -> Option<Self> {
        let is_whole_register = (self.ty, self.lanes()) == (Scalar::F32, self.code.machine.register_lanes());
        let intrinsic = self.code.declare_intrinsic(self.code.machine.truncation().filter(|_| is_whole_register)?, &[]);
        // With mask registers it also takes the value of lanes that are off, the mask, and the rounding mode.
        let others = [
            self.code.zero(Scalar::I32, self.lanes()),
            self.code.literal(u16::MAX),
            self.code.literal(CURRENT_ROUNDING),
        ];
        let arguments = [self].into_iter().chain(others).take(intrinsic.count_params() as usize);
        Some(self.code.val(Scalar::I32, self.code.call(intrinsic, &arguments.map(|it| it.raw).collect::<Vec<_>>())))
    }

    /// LLVM has an intrinsic for this, but turns it into scalar code.
    fn truncate_saturating(self, to: Scalar) -> Self {
        let [least, greatest] = [f64::NEG_INFINITY, f64::INFINITY].map(|end| eval::convert(end.into(), to));
        // One past the greatest is a power of two, which a float holds exactly.
        let beyond = eval::convert(Literal::from((u128::from(greatest.bits()) + 1) as f64), self.ty);
        let too_great = self.compare(Comparison::GreaterEqual, beyond);
        if let Some(truncated) = (to == Scalar::I32).then(|| self.truncate_unchecked()).flatten() {
            if let Some((name, table)) = self.code.machine.nan_filter() {
                let [greatest, table] = [i32::MAX, table].map(|word| self.code.literal(word).splat(self.lanes()));
                let [all_lanes, rounding] = [self.code.literal(u16::MAX), self.code.literal(CURRENT_ROUNDING)];
                let operands = [greatest.bitcast(self.ty), self, table, self.code.literal(0), all_lanes, rounding];
                let out_of_range = self.code.call(self.code.declare_intrinsic(name, &[]), &operands.map(|it| it.raw));
                return self.less(beyond).select(truncated, self.with(out_of_range).bitcast(to));
            }
            return self.equals(self).select(truncated ^ too_great.select(-1, 0), 0);
        }
        let fits = self.less(beyond).select(self.max(self.number(least)), self.number(0));
        fits.truncate_in_range(to) | too_great.select(greatest, self.code.zero(to, 1))
    }

    /// A scalar's bits, zero-extended to a `U64`.
    pub fn widen_bits(self) -> Self {
        self.bitcast(self.ty.unsigned()).convert(Scalar::U64)
    }

    /// The inverse of [`widen_bits`](Self::widen_bits).
    pub fn narrow_bits(self, to: Scalar) -> Self {
        self.convert(to.unsigned()).bitcast(to)
    }

    /// A float with every NaN made the same one, for where its bits can be seen. Other types stay as they are.
    pub fn canonical(self) -> Self {
        let quiet = match self.ty {
            Scalar::F16 => {
                const INFINITY: u16 = 0x7c00;
                let bits = self.bitcast(Scalar::U16);
                return (bits & 0x7fffu16).less(INFINITY + 1).select(bits, Literal::F16_NAN).bitcast(self.ty);
            }
            Scalar::F32 => Literal::from(Literal::F32_NAN),
            Scalar::F64 => Literal::from(Literal::F64_NAN),
            _ => return self,
        };
        self.not_equals(self).select(quiet, self.bitcast(quiet.ty())).bitcast(self.ty)
    }
}
