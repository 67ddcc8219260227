//! The mid-level IR: the contract between a front end and whatever runs its code.
//!
//! MIR is typed, monomorphic and structured, and knows no source language and no LLVM.
//!
//! - **Everything is a scalar.** A front end flattens vectors, structs, enums and closures into *leaves*, as
//!   [`Type::leaves`] describes. A leaf is one scalar or one flat array of scalars. So a back end sees each component
//!   on its own, and can find that one is constant, uniform or unused.
//! - **A [`Value`] is defined once**, and is visible in the rest of its block and the blocks nested there. Whatever
//!   changes, or leaves a block, goes through a [`Local`] or an [`Array`]. Those hold unspecified contents until they
//!   are written, so a front end writes them before it reads them.
//! - **Every operation is total.** Dividing by zero and indexing out of range give some harmless result. A front end
//!   that wants a fault says so with [`Statement::Check`] first.
//! - **Maths and texture reads are [`Routine`]s.** A front end declares them, and [`Module::link`] adds their code.
//! - **Code describes one invocation.** Only [`Expression::Derivative`], [`Expression::Broadcast`], and [`Storage`]
//!   with its atomics and barriers, can tell that others run beside it. [`UnaryOp::AllLanes`] could, but must not show it.
//! - **Loops are priced.** A front end calls [`Module::price_loops`], so that an endless loop soon exhausts its budget.

pub mod arena;
mod body;
mod budget;
pub mod build;
mod call_graph;
mod compute;
mod cost;
pub mod diagnostic;
mod display;
pub mod eval;
mod interface;
pub mod interpret;
mod layout;
mod limits;
mod link;
mod module;
mod operation;
mod print;
mod routine;
mod scalar;
pub mod source;
pub mod srgb;
mod stack;
mod stage;
mod storage;
mod texture;
mod types;
mod usage;
mod verify;
mod visit;

pub use body::{
    Array, ArrayId, Axis, Block, Body, Case, ColumnPart, Expression, Local, Memory, Operand, Statement, Value,
};
pub use budget::{Charge, Charges, LoopBudget, Meter};
pub use compute::{ComputeInput, ComputeStage};
pub use cost::Execution;
pub use interface::{
    Attribute, AttributeId, FragmentInput, FragmentOutput, FragmentStage, Interpolation, LONE_HELPER_ITERATIONS,
    Output, OutputId, Resource, ResourceId, SUBGROUP_SIZE, Sampling, Shader, Uniform, Varying, VaryingId, VertexInput,
    VertexOutput, VertexStage,
};
pub use limits::TooLarge;
pub use link::Library;
pub use module::{
    Fault, FaultId, FaultKind, Format, FormatId, FormatPiece, Function, FunctionId, GlobalArrayId, GlobalId, Linkage,
    Module, Program, Signature, StepKind,
};
pub use operation::{BinaryOp, Comparison, UnaryOp};
pub use print::Segment;
pub use routine::{Math, Routine};
pub use scalar::{Literal, Scalar};
pub use stack::on_new_stack;
pub use stage::{StageKind, Stages};
pub use storage::{Address, AtomicOp, Buffer, BufferId, Storage, alignment};
pub use texture::{Dimension, TextureOp, TextureType};
pub use types::{Field, Leaf, Type, Variant};
pub use verify::VerifyError;
pub use visit::statements;

/// A hash of this crate's source. Generated code follows the rules here, so a cache of it must be keyed on this.
pub const FINGERPRINT: &str = env!("QLPIPE_FINGERPRINT");
