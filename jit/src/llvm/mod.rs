//! A thin typed layer over inkwell, so that generated code reads like its formula, and the way from IR to a callable.
//!
//! A [`Val`] is one scalar or one register and has MIR's operations. [`Lanes`] is one value of a shader: a scalar if
//! it is uniform, else several registers. Building IR fails only if this crate has a bug, so nothing here returns an
//! error for it.

mod arithmetic;
mod backend;
mod code;
mod conversion;
mod errata;
mod half;
mod lanes;
mod linking;
mod load;
mod order;
mod permit;
mod pointer;
mod table;
mod threads;
mod transpose;
mod tuning;
mod value;
mod word;

pub use backend::{Artifact, version};
pub(crate) use backend::{Effort, compile_kernels, generate};
pub(crate) use code::{Block, Code, Ir, Var};
pub(crate) use lanes::{Lanes, LanesVar};
pub(crate) use load::LoadedCode;
pub use load::{require_executable_memory, while_llvm_starts};
pub use permit::stop_compiling;
pub(crate) use pointer::{Ptr, field};
pub(crate) use table::Halves;
pub use threads::on_deep_stack;
pub(crate) use threads::{claim_room, map_in_parallel};
pub(crate) use transpose::{
    Pairing, gather_pairs, interleave, interleave_halves, load_halves, load_row_pairs, load_rows, store_rows,
};
pub use tuning::{Emitted, FunctionSize, Level, Statistics, Tuning, print_after_all_passes};
pub(crate) use value::Val;

/// Unwraps what inkwell's builder returns.
trait Built<T> {
    fn built(self) -> T;
}

impl<T> Built<T> for Result<T, inkwell::builder::BuilderError> {
    #[track_caller]
    fn built(self) -> T {
        self.expect("the builder is in a block and the operands fit")
    }
}
