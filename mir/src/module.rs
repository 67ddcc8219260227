//! A module: its functions, and the tables of faults and print formats that they refer to.

use crate::arena::Arena;
use crate::source::Span;
use crate::{Array, Body, Library, Routine, Scalar, Type, handle};

handle! {
    /// The identity of one callable: a function with all its type arguments chosen, or an extern declaration.
    pub struct FunctionId
}

handle! {
    /// One place where a run can stop.
    pub struct FaultId
}

handle! {
    /// The text and argument types of one [`Statement::Print`](crate::Statement::Print).
    pub struct FormatId
}

handle! {
    /// A mutable scalar that every function of one invocation can reach. It starts as zero.
    pub struct GlobalId
}

handle! {
    /// A mutable array that every function of one invocation can reach. It starts as zeros.
    pub struct GlobalArrayId
}

/// Functions that call each other, and the tables that they refer to.
#[derive(Clone, Debug, Default, Hash)]
pub struct Module {
    /// Every function that the entry points reach.
    pub functions: Arena<FunctionId, Function>,
    /// The contents of [`Memory::Constants`](crate::Memory::Constants).
    pub constants: Vec<u32>,
    /// The type of each global. Only a shader has any.
    pub globals: Arena<GlobalId, Scalar>,
    /// The shape of each global array. Only a shader has any.
    pub global_arrays: Arena<GlobalArrayId, Array>,
    /// What each [`Statement::Check`](crate::Statement::Check) and [`Statement::Loop`](crate::Statement::Loop) reports.
    pub faults: Arena<FaultId, Fault>,
    /// What each [`Statement::Print`](crate::Statement::Print) writes.
    pub formats: Arena<FormatId, Format>,
    /// What defines its [`Routine`]s.
    pub library: Option<&'static dyn Library>,
}

/// A module that runs on its own or is linked into a C program.
#[derive(Clone, Debug, Hash)]
pub struct Program {
    /// The code, which may recurse.
    pub module: Module,
    /// Takes nothing, and returns nothing or the exit status as one integer.
    pub main: Option<FunctionId>,
}

/// A definition or a declaration.
#[derive(Clone, Debug, Hash)]
pub struct Function {
    /// The C symbol of an import or export. For the rest, a label for people that need not be unique.
    pub name: String,
    /// Where the function is declared.
    pub span: Span,
    /// Where it is defined, and who may call it.
    pub linkage: Linkage,
    /// The scalars that cross a call.
    pub signature: Signature,
    /// Absent for an import, and for a routine that has yet to be linked.
    pub body: Option<Body>,
}

/// How a function meets the world outside its module. Imports and exports use the C ABI: scalars, one result at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Called only from this module.
    Internal,
    /// Defined here under its plain name.
    Export,
    /// Defined by the host.
    Import {
        /// The result depends on the arguments alone, and a call has no other effect.
        pure: bool,
    },
    /// Defined by the module's library.
    Library(Routine),
    /// Copied from the library, because a routine calls it.
    LibraryInternal,
}

impl Linkage {
    /// Whether the function's code comes from the library.
    pub(crate) fn is_library(self) -> bool {
        matches!(self, Self::Library(_) | Self::LibraryInternal)
    }
}

/// The scalar parameters and results of a function. Those that are arrays are listed in its [`Body`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The type of each argument.
    pub parameters: Vec<Scalar>,
    /// The type of each result.
    pub results: Vec<Scalar>,
}

/// A reason to stop, with its place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The code at fault.
    pub span: Span,
}

/// The ways in which well-typed code can fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// An index was negative, or not below the length.
    IndexOutOfRange,
    /// An integer was divided by zero.
    DivisionByZero,
    /// No arm of a `match` fitted.
    NoMatchingArm,
    /// An atomic was used on a storage image whose texel is not one 32-bit integer.
    NotAtomicFormat,
    /// An `assert` was given `false`, and perhaps a message.
    AssertionFailed(Option<std::sync::Arc<str>>),
    /// One invocation of a shader did more work in loops than its budget allows.
    LoopBudgetExhausted,
}

impl std::fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::IndexOutOfRange => "index out of range",
            Self::DivisionByZero => "integer division by zero",
            Self::NoMatchingArm => "no arm of this `match` fits",
            Self::NotAtomicFormat => "an atomic needs an image of the format R32Uint or R32Sint",
            Self::AssertionFailed(None) => "assertion failed",
            Self::AssertionFailed(Some(message)) => return write!(formatter, "assertion failed: {message}"),
            Self::LoopBudgetExhausted => "this loop exhausted the iteration budget",
        })
    }
}

/// One line of printed output.
#[derive(Clone, Debug, Hash)]
pub struct Format {
    /// The pieces of the line, in order.
    pub pieces: Vec<FormatPiece>,
    /// The call that prints it.
    pub span: Span,
}

impl Format {
    /// The type of each scalar that it prints.
    pub fn argument_types(&self) -> Vec<Scalar> {
        let leaves = self.pieces.iter().flat_map(|piece| match piece {
            FormatPiece::Text(_) => Vec::new(),
            FormatPiece::Value(ty) => ty.leaves(),
        });
        leaves.flat_map(|leaf| std::iter::repeat_n(leaf.scalar, leaf.len.unwrap_or(1) as usize)).collect()
    }
}

/// Part of a [`Format`].
#[derive(Clone, Debug, Hash)]
pub enum FormatPiece {
    /// Literal text.
    Text(String),
    /// A value, which takes one argument for each scalar in its leaves.
    Value(Type),
}

/// The kind of step that a [`Format`] prints in a traced shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A function was entered.
    Call,
    /// A parameter, a binding or the target of an assignment got a value.
    Value,
    /// A condition was tested, or an arm was chosen.
    Branch,
    /// A function other than the stage's own returned a value.
    Return,
    /// The fragment was discarded.
    Discard,
    /// The fragment stage gave this colour.
    Output,
    /// The fragment stage gave this depth, which is the line's one argument.
    Depth,
    /// The shader's own `print`.
    Print,
}
