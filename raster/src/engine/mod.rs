//! What passes and dispatches share: the settings, the threads, the working memory, and progress reports.

pub mod environment;
mod progress;
mod threads;
mod workspace;

pub(crate) use progress::Progress;
pub use threads::{OwnedThreads, Threads};
pub(crate) use workspace::{Scratch, Workspace};

use crate::context::Settings;
use crate::record::{Demand, Outlook, Pipeline, RunId};
use qlpipe_jit::{Machine, Width};
use qlpipe_mir::StageKind;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

/// The work that one invocation may do in loops, unless the user chooses otherwise.
pub const DEFAULT_LOOP_BUDGET: u32 = 100_000_000;

/// What a renderer is called, such as `qlpipe (LLVM 22.1.8, 256 bits)`.
pub fn renderer_string(machine: Machine) -> String {
    format!("qlpipe (LLVM {}, {})", qlpipe_jit::llvm_version(), machine.width)
}

/// Runs passes and dispatches on the current rayon pool, and keeps their working memory. Any number of threads may use
/// one at once.
pub struct Engine {
    width: Width,
    loop_budget: i32,
    optimizes_at_once: AtomicBool,
    pub(crate) workspace: Workspace,
}

impl Engine {
    /// An engine whose own loops use instructions of up to this width, for a pool of this many threads. Each vertex
    /// or fragment may charge its loops up to `loop_budget`.
    pub fn new(width: Width, threads: usize, loop_budget: i32) -> Self {
        Self {
            width,
            loop_budget: loop_budget.max(0),
            optimizes_at_once: AtomicBool::new(environment::optimizes_at_once()),
            workspace: Workspace::new(threads.max(1)),
        }
    }

    /// From now on, optimises each kernel when it is next called, and not only once it has proved hot.
    pub fn optimize_at_once(&self) {
        self.optimizes_at_once.store(true, Ordering::Relaxed);
    }

    /// Optimises the kernels of these pipelines that earlier runs have shown to be hot, on all threads. Left to the passes
    /// of `run`, they would be optimised one after another.
    pub fn optimize_hot<'a>(&self, pipelines: impl Iterator<Item = &'a Pipeline>, run: RunId) {
        let kernels = pipelines.flat_map(|pipeline| StageKind::ALL.map(|kind| (pipeline, kind)));
        let mut hot: Vec<_> = kernels.filter(|&(pipeline, kind)| pipeline.claim(kind, self.when_hot(), run)).collect();
        // Threads take them in this order, so that none is left alone with a long one.
        hot.sort_by_key(|(pipeline, _)| Reverse(pipeline.kernels.compile_time));
        if !hot.is_empty() {
            hot.into_iter().par_bridge().for_each(|(pipeline, kind)| pipeline.optimize(kind));
        }
    }

    fn when_hot(&self) -> Demand {
        Demand::WhenHot(Outlook { threads: self.threads(), progress: None })
    }

    pub(crate) fn settings(&self) -> Settings {
        let demand = if self.optimizes_at_once.load(Ordering::Relaxed) { Demand::AtOnce } else { self.when_hot() };
        Settings { width: self.width, loop_budget: self.loop_budget, demand }
    }

    /// How many threads it keeps memory for.
    pub fn threads(&self) -> usize {
        self.workspace.threads()
    }
}
