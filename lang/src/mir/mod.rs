//! The mid-level IR: the contract between a front end and whatever runs its code.
//!
//! MIR is typed, monomorphic and structured, and knows nothing of Qlang's syntax.
//!
//! - **Everything is a scalar.** A front end flattens vectors, structs, enums and closures into *leaves*, as
//!   [`Type::leaves`] describes. A leaf is one scalar or one flat array of scalars. So a back end sees each component
//!   on its own, and can find that one is constant, uniform or unused.
//! - **A [`Value`] is defined once**, and is visible in the rest of its block and the blocks nested there. Whatever
//!   changes, or leaves a block, goes through a [`Local`] or an [`Array`]. Those hold unspecified contents until they
//!   are written, so a front end writes them before it reads them.
//! - **Every operation is total.** Dividing by zero and indexing out of range give some harmless result. A front end
//!   that wants a fault says so with [`Statement::Check`] first.
//! - **Code describes one invocation.** Only [`Expression::Derivative`] can tell that others run beside it.

mod body;
mod budget;
mod display;
pub mod eval;
mod interface;
mod operation;
mod print;
mod scalar;
mod types;
mod verify;
mod visit;

pub use body::{Array, ArrayId, Axis, Block, Body, Expression, Half, Local, Memory, Operand, Statement, Value};
pub use budget::{Charge, Charges, Meter};
pub use interface::{
    Attribute, AttributeId, FragmentInput, FragmentOutput, FragmentStage, Interpolation, LONE_HELPER_DRAWS, Output,
    OutputId, Resource, ResourceId, Shader, Uniform, Varying, VaryingId, VertexInput, VertexOutput, VertexStage,
};
pub use operation::{BinaryOp, Comparison, UnaryOp};
pub use print::Segment;
pub use scalar::{Literal, Scalar};
pub use types::{Field, Leaf, Type, Variant};
pub use verify::VerifyError;
pub use visit::statements;

use crate::arena::Arena;
use crate::handle;
use crate::source::Span;

handle! {
    /// The identity of one callable: a function with all its type arguments chosen, or an extern declaration.
    pub struct FunctionId
}

handle! {
    /// One place where a run can stop.
    pub struct FaultId
}

handle! {
    /// The text and argument types of one [`Statement::Print`].
    pub struct FormatId
}

/// Functions that call each other, and the tables that they refer to.
#[derive(Clone, Debug, Default, Hash)]
pub struct Module {
    /// Every function that the entry points reach.
    pub functions: Arena<FunctionId, Function>,
    /// The contents of [`Memory::Constants`].
    pub constants: Vec<u32>,
    /// What each [`Statement::Check`] and [`Statement::Loop`] reports.
    pub faults: Arena<FaultId, Fault>,
    /// What each [`Statement::Print`] writes.
    pub formats: Arena<FormatId, Format>,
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
    /// Who else can see it.
    pub linkage: Linkage,
    /// The scalars that cross a call.
    pub signature: Signature,
    /// Absent exactly for an import.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The code at fault.
    pub span: Span,
}

/// The ways in which well-typed code can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// An index was negative, or not below the length.
    IndexOutOfRange,
    /// An integer was divided by zero.
    DivisionByZero,
    /// No arm of a `match` fitted.
    NoMatchingArm,
    /// An `assert` was given `false`.
    AssertionFailed,
    /// One invocation of a shader ran more loop iterations than its budget.
    LoopBudgetExhausted,
}

impl std::fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::IndexOutOfRange => "index out of range",
            Self::DivisionByZero => "integer division by zero",
            Self::NoMatchingArm => "no arm of this `match` fits",
            Self::AssertionFailed => "assertion failed",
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

/// Part of a [`Format`].
#[derive(Clone, Debug, Hash)]
pub enum FormatPiece {
    /// Literal text.
    Text(String),
    /// A value, which takes one argument for each scalar in its leaves.
    Value(Type),
}

/// The source of the rules that a back end calls as it generates code. Code that is kept depends on it.
pub const RULES: [&str; 2] = [include_str!("budget.rs"), include_str!("eval.rs")];
