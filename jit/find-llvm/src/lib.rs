//! How to link the LLVM that the features name.
//!
//! The search is this package's build script. Cargo starts first on what most else waits for, so a missing LLVM is
//! reported far sooner from here, a step below the build script of `qlpipe-jit`, than it would be from there.

/// The lines for a build script to print. They link LLVM, and set `QLPIPE_LLVM_VERSION` for the compiler.
pub const INSTRUCTIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/instructions"));
