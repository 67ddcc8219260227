//! The shapes of the signatures of built-in functions.

use crate::ty::Primitive;

/// The scalar types that a component-wise function accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// `F32`.
    Single,
    /// `F32` and `F64`.
    Float,
    /// `F32` and every integer.
    SingleOrInteger,
    /// Every number.
    Number,
    /// Every number, and `Bool`.
    Any,
    /// `I32` and `U32`.
    Word,
    /// `I32`.
    Signed,
    /// `U32`.
    Unsigned,
    /// `Bool`.
    Bool,
}

/// The type of one parameter or result of a component-wise function.
///
/// A call has one *scalar* from the [`Domain`] and one *width*, which is 1 unless some argument is a vector. An
/// argument for `Same` or `Each` may be a scalar, which is broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandType {
    /// The call's scalar at the call's width.
    Same,
    /// This scalar at the call's width.
    Each(Primitive),
    /// Exactly this scalar.
    One(Primitive),
}

/// How a built-in is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Parameters, then results. Several results make a tuple.
    ComponentWise(Domain, &'static [OperandType], &'static [OperandType]),
    /// An integer in a buffer or in workgroup memory, then values of its type. All but a store give its old value.
    Atomic,
    /// By a rule of its own.
    Special,
}

impl Domain {
    pub(crate) fn admits(self, primitive: Primitive) -> bool {
        match self {
            Self::Single => primitive == Primitive::F32,
            Self::Float => primitive.scalar().is_float(),
            Self::SingleOrInteger => primitive == Primitive::F32 || primitive.scalar().is_integer(),
            Self::Number => primitive != Primitive::Bool,
            Self::Any => true,
            Self::Word => matches!(primitive, Primitive::I32 | Primitive::U32),
            Self::Signed => primitive == Primitive::I32,
            Self::Unsigned => primitive == Primitive::U32,
            Self::Bool => primitive == Primitive::Bool,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Single => "`F32`s",
            Self::Float => "floats",
            Self::SingleOrInteger => "`F32`s or integers",
            Self::Number => "numbers",
            Self::Any => "numbers or `Bool`s",
            Self::Word => "`I32`s or `U32`s",
            Self::Signed => "`I32`s",
            Self::Unsigned => "`U32`s",
            Self::Bool => "`Bool`s",
        }
    }
}
