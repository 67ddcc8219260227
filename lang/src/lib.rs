//! The Qlang front end: parsing to HIR, name resolution, type checking and lowering to MIR.
//!
//! This crate does no I/O and never stops at the first error.

mod analysis;
pub mod builtin;
pub mod diagnostic;
mod dump;
pub mod editor;
mod foreign;
pub mod format;
pub mod hir;
mod lower;
pub mod resolve;
mod syntax;
pub mod token;
pub mod ty;
pub mod typeck;

pub use analysis::{Analysis, analyze};
pub use diagnostic::{Code, Diagnostic, Severity, Style};
pub use lower::{StandardLibrary, TracedShader};
pub use qlpipe_mir as mir;
pub use qlpipe_mir::source::{self, Sources, Span};
pub use qlpipe_mir::{StepKind, arena, interpret};
pub use resolve::{Loader, NoFiles};
