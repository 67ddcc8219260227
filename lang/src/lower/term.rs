//! Operands with operators, so that the code which emits a formula reads as that formula.

use std::ops;

use super::builder::{Builder, constant};
use qlpipe_mir::{BinaryOp, Comparison, Expression, Operand, Scalar, UnaryOp, eval};

/// An operand, and the builder that operations on it go to.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub(super) code: &'a Builder,
    pub(super) operand: Operand,
}

impl Builder {
    pub(super) fn term(&self, operand: Operand) -> Term<'_> {
        Term { code: self, operand }
    }
}

impl Term<'_> {
    pub(super) fn scalar(self) -> Scalar {
        self.code.scalar_of(self.operand)
    }

    /// A constant of this term's type.
    pub(super) fn number(self, number: impl Into<f64>) -> Self {
        self.code.term(constant(eval::convert(number.into().into(), self.scalar())))
    }

    pub(super) fn apply(self, expression: impl FnOnce(Operand) -> Expression) -> Self {
        self.code.term(self.code.compute(expression(self.operand)))
    }

    pub(super) fn unary(self, op: UnaryOp) -> Self {
        self.apply(|a| Expression::Unary(op, a))
    }

    pub(super) fn binary(self, op: BinaryOp, other: Self) -> Self {
        self.apply(|a| Expression::Binary(op, a, other.operand))
    }

    pub(super) fn compare(self, comparison: Comparison, other: Self) -> Self {
        self.apply(|a| Expression::Compare(comparison, a, other.operand))
    }

    pub(super) fn less(self, other: Self) -> Self {
        self.compare(Comparison::Less, other)
    }

    pub(super) fn equals(self, other: Self) -> Self {
        self.compare(Comparison::Equal, other)
    }

    pub(super) fn differs(self, other: Self) -> Self {
        self.compare(Comparison::NotEqual, other)
    }

    pub(super) fn select(self, then: Self, otherwise: Self) -> Self {
        self.apply(|condition| Expression::Select(condition, then.operand, otherwise.operand))
    }

    /// As `as` converts, and to a `Bool` by not being zero.
    pub(super) fn convert(self, to: Scalar) -> Self {
        if to == Scalar::Bool && self.scalar() != to {
            return self.differs(self.number(0));
        }
        self.apply(|a| Expression::Convert(a, to))
    }

    pub(super) fn bitcast(self, to: Scalar) -> Self {
        self.apply(|a| Expression::Bitcast(a, to))
    }

    /// The `U32`s that hold this in a [`Memory`](qlpipe_mir::Memory).
    pub(super) fn to_words(self) -> Vec<Self> {
        match self.scalar().bits() {
            64 => {
                let bits = self.bitcast(Scalar::U64);
                vec![bits.convert(Scalar::U32), (bits >> bits.number(32)).convert(Scalar::U32)]
            }
            32 => vec![self.bitcast(Scalar::U32)],
            _ => vec![self.convert(Scalar::U32)],
        }
    }

    /// The reverse of [`to_words`](Self::to_words). `next` gives each word in turn.
    pub(super) fn from_words(scalar: Scalar, mut next: impl FnMut() -> Self) -> Self {
        let low = next();
        match scalar.bits() {
            64 => {
                let high = next().convert(Scalar::U64);
                (high << high.number(32) | low.convert(Scalar::U64)).bitcast(scalar)
            }
            32 => low.bitcast(scalar),
            _ => low.convert(scalar),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl ops::$trait for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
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

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
