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
/// argument for `Same` or `Each` may be a lone scalar, which spreads.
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
