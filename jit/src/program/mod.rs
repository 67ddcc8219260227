//! Ordinary programs: the same `flow` and `emit` as shaders, with every value uniform and real calls.
//!
//! An object made here needs nothing but the C library. What little run-time support it wants, for printing, faults and
//! the stack, is IR that is linked into it.
//!
//! | Module | Job |
//! |---|---|
//! | `stack` | Which calls must check that the stack has room |
//! | `routine` | One function, and how functions call each other |
//! | `entry` | `main` and the exports |
//! | `runtime` | Printing and faults, over `runtime.ll` |
//! | `symbols` | Where imports are found |
//! | `header` | The exports as C declarations |
//! | `link` | Static libraries and executables |
//! | `thunks` | Calls to imports for the interpreter |

mod entry;
mod header;
mod link;
mod routine;
mod runtime;
mod stack;
mod symbols;
mod thunks;

pub use header::c_header;
pub use link::{archive, executable, is_static};
pub use symbols::Symbols;
pub use thunks::Thunks;

use crate::llvm::{self, Artifact, Emitted, Ir, Level, Loaded, Statistics, Tuning};
use crate::{Error, Machine, flow};
use qlpipe_lang::Sources;
use qlpipe_lang::mir::{self, Function, FunctionId, Linkage};
use runtime::Support;
use stack::Frames;
use std::time::Instant;

/// All that decides a program's code.
#[derive(Clone, Copy, Debug)]
pub struct Specification<'a> {
    /// The code. If it has a `main`, the object defines C's.
    pub program: &'a mir::Program,
    /// The files that faults point into.
    pub sources: &'a Sources,
    /// What it will run on.
    pub machine: Machine,
    /// How LLVM treats it.
    pub tuning: &'a Tuning,
}

/// A program in executable memory.
#[derive(Debug)]
pub struct Runnable {
    /// What it took to make.
    pub statistics: Statistics,
    main: extern "C" fn() -> i32,
    _code: Loaded,
}

impl Runnable {
    /// Runs `main` and returns its exit status. A fault ends the process, as it does an executable.
    ///
    /// # Safety
    /// The program's extern declarations are true of the C functions, and it calls those only as they allow.
    #[allow(unsafe_code, reason = "runs code that can call any C function")]
    pub unsafe fn run(&self) -> i32 {
        (self.main)()
    }
}

/// A module on its way to IR.
struct Unit<'a, 'c> {
    code: Ir<'c>,
    module: &'a mir::Module,
    frames: &'a Frames,
    support: Support<'a, 'c>,
}

fn imports(module: &mir::Module) -> impl Iterator<Item = (FunctionId, &Function)> {
    module.functions.iter().filter(|(_, function)| matches!(function.linkage, Linkage::Import { .. }))
}

fn exports(module: &mir::Module) -> impl Iterator<Item = (FunctionId, &Function)> {
    module.functions.iter().filter(|(_, function)| function.linkage == Linkage::Export)
}

impl Specification<'_> {
    /// The program as a file. The machine need not be this one.
    pub fn emit(self, artifact: Artifact) -> Result<Emitted, Error> {
        self.generate(artifact, true)
    }

    /// Loads a program that has a `main` into this process.
    #[allow(unsafe_code, reason = "gives loaded code its function type")]
    pub fn load(self, symbols: &Symbols) -> Result<Runnable, Error> {
        self.machine.check()?;
        symbols.check(&self.program.module)?;
        // Nothing outside could find the exports, and ORC on its own has no thread-local storage for them.
        let Emitted { bytes, statistics } = self.generate(Artifact::Object, false)?;
        let code = Loaded::new(&[bytes], |name| symbols.function(name))?;
        // SAFETY: `entry` defines `main` with this type.
        Ok(Runnable { main: unsafe { code.function(entry::MAIN)? }, statistics, _code: code })
    }

    fn generate(self, artifact: Artifact, has_exports: bool) -> Result<Emitted, Error> {
        let (module, main) = (&self.program.module, self.program.main);
        symbols::check_reserved(self.program)?;
        let tuning = &Tuning { level: self.tuning.level.or(Some(Level::O2)), ..self.tuning.clone() };
        llvm::on_deep_stack(|| {
            let started = Instant::now();
            let mut graphs = Vec::new();
            for (id, _) in module.functions.iter().filter(|(_, function)| function.body.is_some()) {
                let mut graph = flow::build_routine(module, id)?;
                flow::prune(&mut graph, |_| true);
                graphs.push((id, graph));
            }
            let frames = &Frames::new(module, &graphs);
            llvm::generate(self.machine, artifact, tuning, started, |code| {
                let unit = Unit { code, module, frames, support: Support::new(code, self.sources) };
                graphs.into_iter().for_each(|(id, graph)| unit.define(id, graph));
                main.into_iter().for_each(|main| unit.define_main(main));
                for (id, function) in exports(module).filter(|_| has_exports) {
                    if main.is_none() || function.name != entry::MAIN {
                        unit.export(id);
                    }
                }
                unit.support.finish();
            })
        })
    }
}
