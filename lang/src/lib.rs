//! The Qlang front end: source, syntax, HIR, name resolution, type checking and MIR.
//!
//! This crate does no I/O and never stops at the first error.

mod analysis;
pub mod arena;
pub mod builtin;
pub mod diagnostic;
mod dump;
pub mod editor;
pub mod format;
pub mod hir;
pub mod interpret;
mod library;
mod lower;
pub mod mir;
pub mod resolve;
pub mod source;
pub mod syntax;
pub mod typeck;

pub use analysis::{Analysis, Loader, NoFiles, analyze};
pub use diagnostic::{Code, Diagnostic, Severity, Style};
pub use lower::{StepKind, TracedShader};
pub use source::{Sources, Span};
