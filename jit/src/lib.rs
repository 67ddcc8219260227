//! The code generator: MIR in, vector machine code out. It is the only crate that knows LLVM.
//!
//! | Module | Job |
//! |---|---|
//! | `machine` | What the CPU offers |
//! | [`format`](mod@format) | The table of formats, and their codecs |
//! | [`state`] | The fixed-function state that code is specialised on |
//! | `opt` | The optimiser: inlining, SSA, folding, code motion and uniformity |
//! | `emit` | A stage as masked vector IR |
//! | `kernel` | Fetching, interpolating and merging around a stage |
//! | [`program`] | Ordinary programs: calls, exports, printing and faults around the same `opt` and `emit` |
//! | `library` | Shared libraries and the functions that they define |
//! | [`headroom`] | Whether there is memory for work that would abort without it |
//! | `llvm` | The typed layer over inkwell, optimisation and loading |
//! | `cache` | Object code on disk |
//! | [`abi`] | What the host and generated code share |

pub mod abi;
mod cache;
mod emit;
pub mod format;
pub mod headroom;
mod import;
mod kernel;
mod library;
mod llvm;
mod machine;
mod opt;
mod perf_map;
mod pipeline;
pub mod program;
pub mod state;

pub use cache::Cache;
pub use format::srgb;
pub use import::{Import, Imports};
pub use kernel::{Granularity, Layout, Schedule, SideEffects, Tier};
pub use library::Library;
pub use llvm::{
    Artifact, Emitted, FunctionSize, Level, Statistics, Tuning, on_deep_stack, print_after_all_passes,
    require_executable_memory, stop_compiling, version as llvm_version, while_llvm_starts,
};
pub use machine::{Machine, Registers, StandardFloats, Width};
pub use pipeline::{Build, Kernels, Specification};

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::Span;

/// Why code could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The code is beyond a limit.
    #[error("this function is too large: it has more than {limit} {what}")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// How much there may be.
        limit: usize,
        /// The entry point.
        span: Span,
    },
    /// A stage is beyond one of MIR's limits.
    #[error(transparent)]
    Stage(#[from] qlpipe_mir::TooLarge),
    /// The code could not run here.
    #[error("cannot use {wanted}: this CPU and operating system allow at most {widest}")]
    TooWide {
        /// The width that was asked for.
        wanted: Width,
        /// The width that there is.
        widest: Width,
    },
    /// A C symbol cannot be had, or cannot be defined.
    #[error("{message}")]
    Symbol {
        /// Which, and why.
        message: String,
        /// Its declaration.
        span: Span,
    },
    /// A shared library cannot be used.
    #[error("cannot load the library `{name}`: {cause}")]
    Library {
        /// What it was asked for by.
        name: String,
        /// What the system said.
        cause: String,
    },
    /// The system's linker or archiver failed.
    #[error("running `{program}` failed: {cause}")]
    Tool {
        /// Its name.
        program: String,
        /// What it or the system said.
        cause: std::io::Error,
    },
    /// LLVM does not understand [`Tuning::passes`].
    #[error("the pass pipeline is not valid: {0}")]
    Passes(String),
    /// LLVM refused.
    #[error("LLVM failed: {0}")]
    Llvm(String),
    /// The system has no room for the compiler's stack or its heap.
    #[error("not enough memory for the compiler: {0}")]
    Memory(std::io::Error),
    /// [`stop_compiling`] has been called.
    #[error("nothing can be compiled once the process is exiting")]
    Exiting,
    /// The system does not let this process make memory executable.
    #[error(
        "cannot get executable memory, which generated code runs in: {0}. A seccomp filter, SELinux or systemd's \
         MemoryDenyWriteExecute may deny it to this process"
    )]
    ExecutableMemory(std::io::Error),
}

impl Error {
    /// The error as a diagnostic, if it has a place in the source.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        match self {
            Self::TooLarge { span, .. } => Some(Diagnostic::error(Code::Limit, *span, self.to_string())),
            Self::Stage(error) => Some((*error).into()),
            Self::Symbol { span, .. } => Some(Diagnostic::error(Code::Extern, *span, self.to_string())),
            _ => None,
        }
    }
}
