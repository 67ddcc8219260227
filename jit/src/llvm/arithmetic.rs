//! MIR's operations on a [`Val`], with no undefined behaviour, no call to libm, and no rounding but IEEE 754's.

use super::value::Argument;
use super::{Built, Halves, Val};
use crate::machine::CURRENT_ROUNDING;
use inkwell::values::{BasicValueEnum, InstructionOpcode as Opcode};
use inkwell::{FloatPredicate, IntPredicate};
use qlpipe_mir::{BinaryOp, Comparison, Literal, Scalar, UnaryOp, eval};

impl<'c> Val<'c> {
    /// A number as a constant of this value's type.
    pub fn number(self, number: impl Into<Literal>) -> Self {
        self.code.literal(eval::convert(number.into(), self.ty))
    }

    fn instruction(self, opcode: Opcode, other: impl Argument<'c>) -> Self {
        let (a, b) = self.paired(other);
        a.with(self.code.builder.build_binop(opcode, a.raw, b.raw, "").built())
    }

    fn intrinsic(self, name: &str, others: &[Self]) -> Self {
        let arguments: Vec<_> = [self].iter().chain(others).map(|argument| argument.raw).collect();
        self.with(self.code.call(self.code.declare_intrinsic(name, &[self.raw.get_type()]), &arguments))
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        match op {
            UnaryOp::Negate if self.ty.is_float() => self.with(match self.raw {
                BasicValueEnum::VectorValue(vector) => {
                    BasicValueEnum::from(self.code.builder.build_float_neg(vector, "").built())
                }
                scalar => self.code.builder.build_float_neg(scalar.into_float_value(), "").built().into(),
            }),
            UnaryOp::Negate => self.number(0) - self,
            UnaryOp::Not => self ^ Literal::from_bits(self.ty, u64::MAX),
            UnaryOp::Abs => self.intrinsic("llvm.fabs", &[]),
            UnaryOp::Sqrt => self.intrinsic("llvm.sqrt", &[]),
            UnaryOp::CountOnes => self.intrinsic("llvm.ctpop", &[]),
            UnaryOp::LeadingZeros => self.intrinsic("llvm.ctlz", &[self.code.literal(false)]),
            UnaryOp::AllLanes => !(!self).any(),
            UnaryOp::DecodeSrgbHalves => self.decode_srgb(Halves::Both),
            _ if !self.code.machine.has_rounding() => self.round_by_addition(op),
            UnaryOp::Floor => self.intrinsic("llvm.floor", &[]),
            UnaryOp::Ceil => self.intrinsic("llvm.ceil", &[]),
            UnaryOp::Trunc => self.intrinsic("llvm.trunc", &[]),
            UnaryOp::RoundEven => self.intrinsic("llvm.roundeven", &[]),
        }
    }

    /// The zeros below the lowest set bit: the width, for zero.
    pub fn trailing_zeros(self) -> Self {
        self.intrinsic("llvm.cttz", &[self.code.literal(false)])
    }

    /// Adding the least float that has no fraction bits, and taking it away again, rounds to the nearest integer.
    fn round_by_addition(self, op: UnaryOp) -> Self {
        let whole = self.number(if self.ty == Scalar::F32 { 1i64 << 23 } else { 1 << 52 });
        let (zero, one, magnitude) = (self.number(0), self.number(1), self.unary(UnaryOp::Abs));
        let shift = magnitude.less(whole).select(whole, zero);
        let signed = |value: Self| value.intrinsic("llvm.copysign", &[self]);
        let nearest = (magnitude + shift) - shift;
        match op {
            UnaryOp::Floor => signed(nearest) - self.less(signed(nearest)).select(one, zero),
            UnaryOp::Ceil => signed(signed(nearest) + signed(nearest).less(self).select(one, zero)),
            UnaryOp::Trunc => signed(nearest - magnitude.less(nearest).select(one, zero)),
            _ => signed(nearest),
        }
    }

    pub fn binary(self, op: BinaryOp, other: impl Argument<'c>) -> Self {
        let other = other.into_val(self.code);
        let pick = |float, integer| self.instruction(if self.ty.is_float() { float } else { integer }, other);
        let count = || other & other.number(self.ty.bits() - 1);
        match op {
            BinaryOp::Add => pick(Opcode::FAdd, Opcode::Add),
            BinaryOp::Subtract => pick(Opcode::FSub, Opcode::Sub),
            BinaryOp::Multiply => pick(Opcode::FMul, Opcode::Mul),
            BinaryOp::Divide if self.ty.is_float() => self.instruction(Opcode::FDiv, other),
            BinaryOp::Divide => self.quotient(other),
            BinaryOp::Remainder => {
                other.equals(self.number(0)).select(self.number(0), self - self.quotient(other) * other)
            }
            BinaryOp::Min | BinaryOp::Max => self.extreme(op, other),
            BinaryOp::And => self.instruction(Opcode::And, other),
            BinaryOp::Or => self.instruction(Opcode::Or, other),
            BinaryOp::Xor => self.instruction(Opcode::Xor, other),
            BinaryOp::ShiftLeft => self.instruction(Opcode::Shl, count()),
            BinaryOp::ShiftRight => {
                self.instruction(if self.ty.is_signed() { Opcode::AShr } else { Opcode::LShr }, count())
            }
            BinaryOp::DotHalves | BinaryOp::MultiplyHalvesHigh => self.multiply_halves(op, other),
        }
    }

    /// LLVM finds the instructions for the plain formulas only while no pass has moved a part of them.
    fn multiply_halves(self, op: BinaryOp, other: Self) -> Self {
        let (a, b) = self.paired(other);
        if let Some(name) = self.code.machine.halves_intrinsic(op).filter(|_| a.lanes() > 1) {
            let halves = [a, b].map(|word| word.bitcast(Scalar::I16).raw);
            let product = a.with(self.code.call(self.code.declare_intrinsic(name, &[]), &halves));
            return a.with(product.cast(Opcode::BitCast, a.raw.get_type()));
        }
        if op == BinaryOp::MultiplyHalvesHigh {
            return (((a & 0xffffu32) * (b & 0xffffu32)) >> 16u32) | (((a >> 16u32) * (b >> 16u32)) & !0xffffu32);
        }
        let [a, b] = [a, b].map(|word| word.bitcast(Scalar::I32));
        (((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16)).bitcast(Scalar::U32)
    }

    /// The comparison feeds the select directly, which is the pattern that LLVM turns into min and max instructions. With
    /// mask registers it often prefers a masked operation on what follows, which is slower, so floats get an intrinsic.
    fn extreme(self, op: BinaryOp, other: Self) -> Self {
        let (a, b) = self.paired(other);
        let is_float_register = (a.ty, a.lanes()) == (Scalar::F32, self.code.machine.register_lanes());
        if let Some(name) = self.code.machine.float_extreme(op).filter(|_| is_float_register) {
            let arguments = [a.raw, b.raw, self.code.literal(CURRENT_ROUNDING).raw];
            return a.with(self.code.call(self.code.declare_intrinsic(name, &[]), &arguments));
        }
        let relation = if op == BinaryOp::Min { Comparison::Less } else { Comparison::Greater };
        a.with(match a.relate(relation, b) {
            BasicValueEnum::VectorValue(lanes) => self.code.builder.build_select(lanes, a.raw, b.raw, "").built(),
            all => self.code.builder.build_select(all.into_int_value(), a.raw, b.raw, "").built(),
        })
    }

    fn quotient(self, divisor: Self) -> Self {
        let one = self.number(1);
        let negates = if self.ty.is_signed() { divisor.equals(self.number(-1)) } else { self.code.literal(false) };
        let safe = (divisor.equals(self.number(0)) | negates).select(one, divisor);
        let (a, b) = self.paired(safe);
        let is_constant = matches!(safe.raw, BasicValueEnum::IntValue(integer) if integer.is_const());
        let quotient = if a.lanes() > 1 && !is_constant && self.ty.bits() <= 32 {
            // There is no vector instruction for this, and an `F64` is precise enough to truncate the same way.
            (a.convert(Scalar::F64) / b.convert(Scalar::F64)).truncate_in_range(self.ty)
        } else {
            a.instruction(if self.ty.is_signed() { Opcode::SDiv } else { Opcode::UDiv }, b)
        };
        negates.select(-self, quotient)
    }

    fn relate(self, relation: Comparison, other: Self) -> BasicValueEnum<'c> {
        use {FloatPredicate as F, IntPredicate as I};
        let (float, signed, unsigned) = match relation {
            Comparison::Equal => (F::OEQ, I::EQ, I::EQ),
            Comparison::NotEqual => (F::UNE, I::NE, I::NE),
            Comparison::Less => (F::OLT, I::SLT, I::ULT),
            Comparison::LessEqual => (F::OLE, I::SLE, I::ULE),
            Comparison::Greater => (F::OGT, I::SGT, I::UGT),
            Comparison::GreaterEqual => (F::OGE, I::SGE, I::UGE),
        };
        let (builder, integer) = (self.code.builder, if self.ty.is_signed() { signed } else { unsigned });
        match (self.raw, other.raw) {
            (BasicValueEnum::VectorValue(a), BasicValueEnum::VectorValue(b)) => match self.ty.is_float() {
                true => builder.build_float_compare(float, a, b, "").built().into(),
                false => builder.build_int_compare(integer, a, b, "").built().into(),
            },
            (BasicValueEnum::FloatValue(a), b) => {
                builder.build_float_compare(float, a, b.into_float_value(), "").built().into()
            }
            (a, b) => builder.build_int_compare(integer, a.into_int_value(), b.into_int_value(), "").built().into(),
        }
    }

    pub fn compare(self, relation: Comparison, other: impl Argument<'c>) -> Self {
        let (a, b) = self.paired(other);
        a.predicate_to_bool(a.relate(relation, b))
    }

    pub fn less(self, other: impl Argument<'c>) -> Self {
        self.compare(Comparison::Less, other)
    }

    pub fn equals(self, other: impl Argument<'c>) -> Self {
        self.compare(Comparison::Equal, other)
    }

    pub fn not_equals(self, other: impl Argument<'c>) -> Self {
        self.compare(Comparison::NotEqual, other)
    }

    pub fn min(self, other: impl Argument<'c>) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    pub fn max(self, other: impl Argument<'c>) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    /// An `F32` within 0 to 1, and NaN as 0.
    pub fn saturate(self) -> Self {
        self.max(0.0f32).min(1.0f32)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'c, T: Argument<'c>> std::ops::$trait<T> for Val<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    Div div Divide,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

impl std::ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

impl std::ops::Neg for Val<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}
