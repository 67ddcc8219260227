//! Conversions of `F16`s, which are held as 16-bit integers. The optimiser does their arithmetic in `F32`.

use super::Val;
use crate::format::{Format, codec};
use inkwell::types::BasicTypeEnum;
use inkwell::values::InstructionOpcode as Opcode;
use qlpipe_mir::Scalar;

impl<'c> Val<'c> {
    fn half_type(self) -> BasicTypeEnum<'c> {
        let half = self.code.context.f16_type();
        if self.lanes() == 1 { half.into() } else { half.vec_type(self.lanes() as u32).into() }
    }

    /// An `F16` as an `F32`.
    pub(super) fn half_to_single(self) -> Self {
        if !self.code.machine.has_half_conversions() {
            let bits = self.bitcast(Scalar::U16).convert(Scalar::U32);
            return codec::decode(Format::R16Float, &[bits], 1.0)[0].bitcast(Scalar::F32);
        }
        let half = self.with(self.cast(Opcode::BitCast, self.half_type()));
        self.code.val(Scalar::F32, half.cast(Opcode::FPExt, self.code.ty(Scalar::F32, self.lanes())))
    }

    /// An `F32` rounded to the nearest `F16`.
    pub(super) fn single_to_half(self) -> Self {
        if !self.code.machine.has_half_conversions() {
            let bits = codec::encode(Format::R16Float, [self.bitcast(Scalar::U32); 4])[0];
            return bits.convert(Scalar::U16).bitcast(Scalar::F16);
        }
        let half = self.with(self.cast(Opcode::FPTrunc, self.half_type()));
        self.code.val(Scalar::F16, half.cast(Opcode::BitCast, self.code.ty(Scalar::F16, self.lanes())))
    }
}
