//! Operands with operators, so that the code which emits a formula reads as that formula.

use std::ops;

use super::{Builder, constant};
use crate::{BinaryOp, Comparison, Expression, Operand, Scalar, UnaryOp, eval};

/// An operand, and the builder that operations on it go to.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// The builder.
    pub code: &'a Builder,
    /// The operand.
    pub operand: Operand,
}

impl Builder {
    /// An operand of this function, with operators.
    pub fn term(&self, operand: Operand) -> Term<'_> {
        Term { code: self, operand }
    }
}

impl Term<'_> {
    /// Its type.
    pub fn scalar(self) -> Scalar {
        self.code.scalar_of(self.operand)
    }

    /// A constant of this term's type.
    pub fn number(self, number: impl Into<f64>) -> Self {
        self.code.term(constant(eval::convert(number.into().into(), self.scalar())))
    }

    /// The result of an expression of this operand.
    pub fn apply(self, expression: impl FnOnce(Operand) -> Expression) -> Self {
        self.code.term(self.code.compute(expression(self.operand)))
    }

    /// The result of an operation on it.
    pub fn unary(self, op: UnaryOp) -> Self {
        self.apply(|a| Expression::Unary(op, a))
    }

    /// The result of an operation on it and another.
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        self.apply(|a| Expression::Binary(op, a, other.operand))
    }

    /// Whether a relation holds from it to another.
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        self.apply(|a| Expression::Compare(comparison, a, other.operand))
    }

    /// `self < other`.
    pub fn less(self, other: Self) -> Self {
        self.compare(Comparison::Less, other)
    }

    /// `self == other`.
    pub fn equals(self, other: Self) -> Self {
        self.compare(Comparison::Equal, other)
    }

    /// `self != other`.
    pub fn differs(self, other: Self) -> Self {
        self.compare(Comparison::NotEqual, other)
    }

    /// `then` if this `Bool` is true, else `otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self.apply(|condition| Expression::Select(condition, then.operand, otherwise.operand))
    }

    /// Converts as Rust's `as` does. A number becomes the `Bool` `self != 0`.
    pub fn convert(self, to: Scalar) -> Self {
        if to == Scalar::Bool && self.scalar() != to {
            return self.differs(self.number(0));
        }
        self.apply(|a| Expression::Convert(a, to))
    }

    /// Its bits as another type of the same width.
    pub fn bitcast(self, to: Scalar) -> Self {
        self.apply(|a| Expression::Bitcast(a, to))
    }

    /// The `U32`s that hold this in a [`Memory`](crate::Memory).
    pub fn to_words(self) -> Vec<Self> {
        match self.scalar().bits() {
            64 => {
                let bits = self.bitcast(Scalar::U64);
                vec![bits.convert(Scalar::U32), (bits >> bits.number(32)).convert(Scalar::U32)]
            }
            32 => vec![self.bitcast(Scalar::U32)],
            16 => vec![self.bitcast(Scalar::U16).convert(Scalar::U32)],
            _ => vec![self.convert(Scalar::U32)],
        }
    }

    /// The reverse of [`to_words`](Self::to_words). `next` gives each word in turn.
    pub fn from_words(scalar: Scalar, mut next: impl FnMut() -> Self) -> Self {
        let low = next();
        match scalar.bits() {
            64 => {
                let high = next().convert(Scalar::U64);
                (high << high.number(32) | low.convert(Scalar::U64)).bitcast(scalar)
            }
            32 => low.bitcast(scalar),
            16 => low.convert(Scalar::U16).bitcast(scalar),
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
