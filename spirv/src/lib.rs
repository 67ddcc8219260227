//! The SPIR-V front end: translates vertex, fragment and compute entry points to one MIR shader.
//!
//! 1. [`Module::parse`] splits the words into instructions and indexes them.
//! 2. `structure` turns each function's graph of blocks into nested branches, loops and scopes.
//! 3. `lower` makes one MIR function for each stage, with every call inlined. So a pointer or an image is always a
//!    known variable, and exists only during translation.
//! 4. `simplify` forwards stores to loads, takes arrays with constant indices apart, and counts the trips of loops.
//!
//! [`source`] makes the modules from a shader's files, in GLSL, WGSL or SPIR-V.
//!
//! Whatever SPIR-V leaves undefined has a fixed value. An unset variable, a read out of range and an integer divided by
//! zero give zero, a write out of range is dropped, and a shift count is masked. No input makes this crate panic.

mod conventions;
mod error;
mod lower;
mod module;
mod options;
mod simplify;
mod slots;
pub mod source;
mod structure;

pub use conventions::Conventions;
pub use lower::translate;
pub use module::{EntryPoint, Line, Module, ParseError};
pub use options::{Bindings, Locate, Options, Stage, Translation, sources};
pub use qlpipe_mir::StageKind;
pub use slots::{Descriptor, DrawParameter, OutputSlot, PUSH_CONSTANT_WORDS, ResourceSlot, Slots};
