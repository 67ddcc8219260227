//! One scalar or one register, and what moves data between its lanes.

use super::{Built, Ir};
use inkwell::IntPredicate;
use inkwell::attributes::AttributeLoc;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValueEnum, InstructionOpcode};
use qlpipe_mir::{Literal, Scalar};

/// A typed LLVM value. Where a scalar meets a vector, it is broadcast.
#[derive(Clone, Copy)]
pub(crate) struct Val<'c> {
    pub code: Ir<'c>,
    pub ty: Scalar,
    pub raw: BasicValueEnum<'c>,
}

/// A [`Val`], or a Rust number that stands for a constant of the same type.
pub(crate) trait Argument<'c>: Copy {
    fn into_val(self, code: Ir<'c>) -> Val<'c>;
}

impl<'c> Argument<'c> for Val<'c> {
    fn into_val(self, _: Ir<'c>) -> Self {
        self
    }
}

impl<'c, T: Into<Literal> + Copy> Argument<'c> for T {
    fn into_val(self, code: Ir<'c>) -> Val<'c> {
        code.literal(self)
    }
}

impl<'c> Val<'c> {
    pub fn lanes(self) -> usize {
        match self.raw {
            BasicValueEnum::VectorValue(vector) => vector.get_type().get_size() as usize,
            _ => 1,
        }
    }

    pub(super) fn with(self, raw: impl Into<BasicValueEnum<'c>>) -> Self {
        Self { raw: raw.into(), ..self }
    }

    pub(super) fn cast(self, opcode: InstructionOpcode, to: BasicTypeEnum<'c>) -> BasicValueEnum<'c> {
        self.code.builder.build_cast(opcode, self.raw, to, "").built()
    }

    /// Both values with the same number of lanes.
    pub(super) fn paired(self, other: impl Argument<'c>) -> (Self, Self) {
        let other = other.into_val(self.code);
        assert_eq!(self.ty, other.ty);
        let lanes = self.lanes().max(other.lanes());
        (self.splat(lanes), other.splat(lanes))
    }

    /// A scalar in every lane. A vector stays as it is.
    pub fn splat(self, lanes: usize) -> Self {
        if self.lanes() == lanes {
            return self;
        }
        assert_eq!(self.lanes(), 1);
        let all = self.code.zero(self.ty, lanes);
        let lane = self.with(
            self.cast_if_needed(InstructionOpcode::SExt, all.raw.into_vector_value().get_type().get_element_type()),
        );
        all.insert(0, lane).shuffle(std::iter::repeat_n(0, lanes))
    }

    fn cast_if_needed(self, opcode: InstructionOpcode, to: BasicTypeEnum<'c>) -> BasicValueEnum<'c> {
        if self.raw.get_type() == to { self.raw } else { self.cast(opcode, to) }
    }

    pub fn extract(self, lane: impl Argument<'c>) -> Self {
        let lane = lane.into_val(self.code).raw.into_int_value();
        self.with(self.code.builder.build_extract_element(self.raw.into_vector_value(), lane, "").built())
    }

    /// An optimisation barrier that forces a scalar integer into a general-purpose register.
    pub(super) fn opaque(self) -> Self {
        let ty = self.raw.get_type().fn_type(&[self.raw.get_type().into()], false);
        let nothing =
            self.code.context.create_inline_asm(ty, String::new(), "=r,0".to_owned(), false, false, None, false);
        let call = self.code.builder.build_indirect_call(ty, nothing, &[self.raw.into()], "").built();
        for name in ["nounwind", "willreturn", if cfg!(feature = "llvm15") { "readnone" } else { "memory" }] {
            call.add_attribute(AttributeLoc::Function, self.code.attribute(name));
        }
        self.with(call.try_as_basic_value().unwrap_basic())
    }

    pub fn insert(self, lane: usize, value: Self) -> Self {
        let lane = self.code.literal(lane as u32).raw.into_int_value();
        self.with(self.code.builder.build_insert_element(self.raw.into_vector_value(), value.raw, lane, "").built())
    }

    /// The chosen lanes of this vector followed by `other`.
    pub fn shuffle_with(self, other: Self, choice: impl IntoIterator<Item = usize>) -> Self {
        let choice = self.code.vector(choice.into_iter().map(|lane| lane as u32));
        let [first, second, choice] = [self, other, choice].map(|vector| vector.raw.into_vector_value());
        self.with(self.code.builder.build_shuffle_vector(first, second, choice, "").built())
    }

    /// The chosen lanes.
    pub fn shuffle(self, choice: impl IntoIterator<Item = usize>) -> Self {
        self.shuffle_with(self, choice)
    }

    /// The same choice of lanes within each group of four.
    pub fn shuffle_quads(self, choice: [usize; 4]) -> Self {
        self.shuffle((0..self.lanes()).map(|lane| lane / 4 * 4 + choice[lane % 4]))
    }

    /// A power of two of equal vectors, end to end.
    pub fn concatenate(parts: &[Self]) -> Self {
        if let [only] = parts {
            return *only;
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let (low, high) = (Self::concatenate(low), Self::concatenate(high));
        low.shuffle_with(high, 0..2 * low.lanes())
    }

    /// The same bits as another type. If the widths differ, so do the numbers of lanes.
    pub fn bitcast(self, to: Scalar) -> Self {
        let lanes = self.lanes() * self.ty.bits() as usize / to.bits() as usize;
        self.code.val(to, self.cast_if_needed(InstructionOpcode::BitCast, self.code.ty(to, lanes)))
    }

    /// A `Bool` from what an LLVM comparison gives.
    pub(super) fn predicate_to_bool(self, predicate: impl Into<BasicValueEnum<'c>>) -> Self {
        let predicate = self.code.val(Scalar::Bool, predicate.into());
        predicate.with(predicate.cast_if_needed(InstructionOpcode::SExt, self.code.ty(Scalar::Bool, predicate.lanes())))
    }

    /// This `Bool` as `i1`s. The sign bit is what blend and move-mask instructions read.
    pub(super) fn predicate(self) -> BasicValueEnum<'c> {
        match self.raw {
            BasicValueEnum::VectorValue(mask) if !self.code.machine.has_mask_registers() => self
                .code
                .builder
                .build_int_compare(IntPredicate::SLT, mask, mask.get_type().const_zero(), "")
                .built()
                .into(),
            raw => raw,
        }
    }

    /// A vector of `Bool`s as the low bits of a `U64`.
    pub fn bits(self) -> Self {
        let width = (self.lanes() as u32).try_into().expect("a vector has lanes");
        let packed = self.code.context.custom_width_int_type(width).expect("a vector has few lanes");
        let packed = self.with(self.with(self.predicate()).cast(InstructionOpcode::BitCast, packed.into()));
        self.code.val(Scalar::U64, packed.cast(InstructionOpcode::ZExt, self.code.ty(Scalar::U64, 1)))
    }

    /// Whether a `Bool` is true in any lane.
    pub fn any(self) -> Self {
        if self.lanes() == 1 { self } else { self.bits().not_equals(0u64) }
    }

    /// `then` where this `Bool` is true, and `otherwise` elsewhere.
    pub fn select(self, then: impl Argument<'c>, otherwise: impl Argument<'c>) -> Self {
        let (then, otherwise) = then.into_val(self.code).paired(otherwise);
        let [then, otherwise] = [then, otherwise].map(|value| value.splat(value.lanes().max(self.lanes())));
        let builder = self.code.builder;
        then.with(match self.predicate() {
            BasicValueEnum::VectorValue(lanes) => builder.build_select(lanes, then.raw, otherwise.raw, "").built(),
            all => builder.build_select(all.into_int_value(), then.raw, otherwise.raw, "").built(),
        })
    }
}
