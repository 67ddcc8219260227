//! Ordinary programs: the same `opt` and `emit` as shaders, with every value uniform and real calls.
//!
//! An object made here needs nothing but the C library. The run-time support that it needs, for printing, faults and
//! the stack, is IR that is linked into it.
//!
//! | Module | Job |
//! |---|---|
//! | `stack` | Which calls must check that the stack has room |
//! | `function` | One function, and how functions call each other |
//! | `entry` | `main` and the exports |
//! | `runtime` | Printing and faults, over `runtime.ll` |
//! | `symbols` | Where imports are found |
//! | `header` | The exports as C declarations |
//! | `link` | Static libraries and executables |
//! | `thunks` | Calls to imports for the interpreter |

mod entry;
mod function;
mod header;
mod link;
mod runtime;
mod stack;
mod symbols;
mod thunks;

pub use header::c_header;
pub use link::{archive, executable, is_static};
pub use symbols::Symbols;
pub use thunks::Thunks;

use crate::llvm::{self, Artifact, Emitted, Ir, Level, LoadedCode, Statistics, Tuning};
use crate::{Error, Machine, opt};
use qlpipe_mir::diagnostic::Diagnostic;
use qlpipe_mir::source::Sources;
use qlpipe_mir::{self as mir, Function, FunctionId, Linkage};
use runtime::{Reporter, RuntimeLibrary};
use stack::Frames;
use std::time::Instant;

/// A program with more operations than this is not optimised unless a level is asked for.
const LONG_PROGRAM: usize = 100_000;
/// The most operations that a program has, which bounds LLVM's time and memory.
const MAX_OPERATIONS: usize = 1_000_000;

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
    _code: LoadedCode,
    /// The code holds its address.
    _reporter: Box<Reporter>,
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
struct ModuleEmitter<'a, 'c> {
    code: Ir<'c>,
    module: &'a mir::Module,
    frames: &'a Frames,
    has_chosen_level: bool,
    runtime: RuntimeLibrary<'a, 'c>,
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
        self.generate(artifact, None)
    }

    /// Loads a program that has a `main` into this process. `report` is given the fault that ends it, if one does.
    #[allow(unsafe_code, reason = "gives loaded code its function type")]
    pub fn load(
        self,
        symbols: &Symbols,
        report: impl Fn(Diagnostic) + Send + Sync + 'static,
    ) -> Result<Runnable, Error> {
        self.machine.check()?;
        symbols.check(&self.program.module)?;
        let reporter = Box::new(Reporter(Box::new(report)));
        let Emitted { bytes, statistics } = self.generate(Artifact::Object, Some(&reporter))?;
        let code = LoadedCode::new(&[bytes], |name| symbols.function(name))?;
        // SAFETY: `entry` defines `main` with this type.
        Ok(Runnable { main: unsafe { code.function(entry::MAIN)? }, statistics, _code: code, _reporter: reporter })
    }

    fn generate(self, artifact: Artifact, reporter: Option<&Reporter>) -> Result<Emitted, Error> {
        let (module, main) = (&self.program.module, self.program.main);
        symbols::check_reserved(self.program)?;
        llvm::on_deep_stack(|| {
            let started = Instant::now();
            let (mut graphs, mut operations) = (Vec::new(), 0);
            for (id, function) in module.functions.iter().filter(|(_, function)| function.body.is_some()) {
                let mut graph = opt::build_function(module, id)?;
                operations += graph.nodes.len();
                if operations > MAX_OPERATIONS {
                    let what = "operations, with the rest of its program";
                    return Err(Error::TooLarge { what, limit: MAX_OPERATIONS, span: function.span });
                }
                opt::eliminate_dead_code(&mut graph, |_| true);
                graphs.push((id, graph));
            }
            let frames = &Frames::new(module, &graphs);
            let (chosen, usual) = (self.tuning.level, if operations > LONG_PROGRAM { Level::O0 } else { Level::O2 });
            let tuning = &Tuning { level: chosen.or(Some(usual)), ..self.tuning.clone() };
            llvm::generate(self.machine, artifact, tuning, started, |code| {
                let runtime = RuntimeLibrary::new(code, self.sources, reporter);
                let emitter = ModuleEmitter { code, module, frames, has_chosen_level: chosen.is_some(), runtime };
                graphs.into_iter().for_each(|(id, graph)| emitter.define(id, graph));
                main.into_iter().for_each(|main| emitter.define_main(main));
                // Nothing could find the exports of loaded code, and ORC alone has no thread-local storage for them.
                for (id, function) in exports(module).filter(|_| reporter.is_none()) {
                    if main.is_none() || function.name != entry::MAIN {
                        emitter.export(id);
                    }
                }
                emitter.runtime.finish();
            })
        })
    }
}
