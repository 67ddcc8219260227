//! The code of a function: statements in nested blocks.

use super::{BinaryOp, Comparison, FaultId, FormatId, FunctionId, Literal, Scalar, UnaryOp};
use crate::arena::Arena;
use crate::handle;

handle! {
    /// An immutable scalar: a parameter, or the result of a statement.
    pub struct Value
}

handle! {
    /// A mutable scalar.
    pub struct Local
}

handle! {
    /// A mutable [`Array`].
    pub struct ArrayId
}

/// Mutable storage for scalars of one type, private to one call of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The type of each element.
    pub element: Scalar,
    /// The number of elements, which is at least 1.
    pub len: u32,
}

/// A function's storage and statements.
#[derive(Clone, Debug, Default, Hash)]
pub struct Body {
    /// The type of each value.
    pub values: Arena<Value, Scalar>,
    /// The type of each local.
    pub locals: Arena<Local, Scalar>,
    /// The shape of each array.
    pub arrays: Arena<ArrayId, Array>,
    /// The values that receive the scalar arguments.
    pub parameters: Vec<Value>,
    /// The arrays that start as copies of the array arguments.
    pub array_parameters: Vec<ArrayId>,
    /// The arrays that are copied to the caller on return. One may be a parameter too.
    pub array_results: Vec<ArrayId>,
    /// The code. To run off its end is to return with every scalar result zero.
    pub block: Block,
}

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// An input of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Computed earlier.
    Value(Value),
    /// Known already.
    Constant(Literal),
}

/// Read-only 32-bit words that outlive a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// [`Module::constants`](super::Module::constants).
    Constants,
    /// The values of a shader's [`Uniform`](super::Uniform)s.
    Uniforms,
    /// The texture or slice whose [`ResourceId`](super::ResourceId) has this `U32` as its index.
    Resource(Operand),
}

/// A direction in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// To the right.
    X,
    /// Downwards.
    Y,
}

/// Sixteen bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 0 to 15.
    Low,
    /// Bits 16 to 31.
    High,
}

/// A computation that has one result and changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// An operation on one value.
    Unary(UnaryOp, Operand),
    /// An operation on two values.
    Binary(BinaryOp, Operand, Operand),
    /// Whether a relation holds.
    Compare(Comparison, Operand, Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// A number, or a `Bool` as 0 or 1, as a number of another type, exactly as Rust's `as` gives it: integers wrap,
    /// and a float truncates and saturates to an integer, with NaN as 0.
    Convert(Operand, Scalar),
    /// A number's bits as a number of another type of the same width.
    Bitcast(Operand, Scalar),
    /// What a local holds now.
    Load(Local),
    /// What an array holds now at a `U32` index.
    Element(ArrayId, Operand),
    /// The `U32` at a `U32` index, counted in words.
    Read(Memory, Operand),
    /// A `U32` with the same half of two words of a resource, such as a texel and the one below it. The first word's
    /// is the low half. If either word is out of range, it is any value.
    Halves {
        /// As in [`Memory::Resource`].
        resource: Operand,
        /// The first word's `U32` index.
        index: Operand,
        /// The `U32` count of words from there to the second.
        pitch: Operand,
        /// Which half of each.
        half: Half,
    },
    /// A word of the state of a resource, such as a texture's filter, given the `U32` indices of both. A state is fixed
    /// when a pipeline is made. Beyond its end the word is zero.
    ResourceState(Operand, Operand),
    /// An `F32` in the right or lower pixel of this pixel's row or column of its 2x2 quad, less the same in the other.
    /// It is zero unless both are running this statement, and always zero outside a fragment shader.
    Derivative(Axis, Operand),
}

/// One step of a function.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Statement {
    /// Defines a value.
    Let(Value, Expression),
    /// Changes a local.
    Store(Local, Operand),
    /// Changes one element of an array.
    StoreElement {
        /// The array to change.
        array: ArrayId,
        /// A `U32`.
        index: Operand,
        /// The new element.
        value: Operand,
    },
    /// Runs a function. Its array results are copied out after everything else has been read.
    Call {
        /// The function.
        callee: FunctionId,
        /// One for each scalar parameter.
        arguments: Vec<Operand>,
        /// One of the same shape for each of the callee's array parameters.
        array_arguments: Vec<ArrayId>,
        /// Defines one value for each scalar result.
        results: Vec<Value>,
        /// One of the same shape for each of the callee's array results.
        array_results: Vec<ArrayId>,
    },
    /// Runs one of two blocks.
    If {
        /// A `Bool`.
        condition: Operand,
        /// Runs if it is true.
        then: Block,
        /// Runs if it is false.
        otherwise: Block,
    },
    /// Runs `body` and then `step`, again and again.
    ///
    /// In a shader a loop draws on the invocation's budget: `bound` iterations at once on entry if it has one, else 1
    /// each time that `body` starts. [`Meter`](super::Meter) has the whole rule.
    Loop {
        /// The code that may break or continue.
        body: Block,
        /// Where `Continue` goes. It does not itself break, continue or return.
        step: Block,
        /// A promise that `step` is reached this many times at most.
        bound: Option<u32>,
        /// What to report when the budget runs out here. A bounded loop that the front end made up, such as the copy
        /// of an array, has none: it costs little, and only within a loop that has one. A loop of the library has
        /// neither this nor a bound, and is free.
        fault: Option<FaultId>,
        /// Whether nothing but its own code ends it. It then takes the blame for the loops within it that must end.
        may_be_endless: bool,
    },
    /// Leaves the innermost loop.
    Break,
    /// Goes to the `step` of the innermost loop.
    Continue,
    /// Leaves the function with these scalar results.
    Return(Vec<Operand>),
    /// Stops the invocation with a fault unless a `Bool` is true. A helper lane just stops.
    Check(Operand, FaultId),
    /// Drops the fragment. The invocation goes on as a helper.
    Discard,
    /// Writes one line.
    Print(FormatId, Vec<Operand>),
}
