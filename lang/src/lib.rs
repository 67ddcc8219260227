//! The Qlang front end: source, syntax, HIR, name resolution, type checking and MIR.
//!
//! This crate does no I/O and never stops at the first error.

pub mod arena;
pub mod interpret;
pub mod mir;
pub mod source;
