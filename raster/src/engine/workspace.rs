//! The memory that an engine keeps from one pass to the next, so that steady frames hardly allocate.

use crate::context::BindingTables;
use crate::geometry::{Chunk, GeometryScratch};
use crate::kernel::KernelCaller;
use crate::pool::{Pool, ThreadIndex};
use crate::simd::AlignedWords;
use crate::tile::TileScratch;
use parking_lot::Mutex;
use qlpipe_jit::StandardFloats;

/// For how many draws the tables are kept. Each may take some KiB.
const MAX_KEPT_TABLES: usize = 1 << 14;

/// What one thread works in.
#[derive(Default)]
pub(crate) struct Scratch {
    pub geometry: GeometryScratch,
    pub tile: TileScratch,
    pub caller: KernelCaller,
}

/// Everything is taken out while it is in use, so passes that run at once, or within each other, just make more.
pub(crate) struct Workspace {
    scratch: Pool<Box<Scratch>>,
    pub chunks: Pool<Chunk>,
    /// For the tiles that take more than one batch.
    pub planes: Pool<AlignedWords>,
    tables: Mutex<Vec<BindingTables>>,
}

impl Workspace {
    pub fn new(threads: usize) -> Self {
        Self {
            scratch: Pool::new(threads),
            chunks: Pool::new(threads),
            planes: Pool::new(threads),
            tables: Mutex::default(),
        }
    }

    pub fn threads(&self) -> usize {
        self.scratch.threads()
    }

    /// Runs `work` with this thread's scratch memory, in the standard floating-point mode.
    pub fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let (_floats, spare) = (StandardFloats::enter(), self.scratch.list(ThreadIndex::current()));
        let taken = spare.lock().pop();
        let mut scratch = taken.unwrap_or_default();
        let result = work(&mut scratch);
        spare.lock().push(scratch);
        result
    }

    /// The tables that earlier passes left for the draws of the next.
    pub fn take_tables(&self) -> Vec<BindingTables> {
        std::mem::take(&mut self.tables.lock())
    }

    pub fn return_tables(&self, mut tables: Vec<BindingTables>) {
        tables.truncate(MAX_KEPT_TABLES);
        tables.shrink_to(MAX_KEPT_TABLES);
        *self.tables.lock() = tables;
    }
}
