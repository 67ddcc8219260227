//! The memory that an engine keeps from one pass to the next, so that steady frames hardly allocate.

use crate::geometry::{Chunk, GeometryScratch};
use crate::kernel::KernelCaller;
use crate::pool::{Pool, ThreadIndex};
use crate::simd::AlignedWords;
use crate::tile::TileScratch;
use parking_lot::Mutex;
use qlpipe_jit::StandardFloats;

/// For how many draws the memory of the prologue's results is kept. Each may take some KiB.
const MAX_KEPT_HOISTED: usize = 1 << 14;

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
    hoisted: Mutex<Vec<Vec<u64>>>,
}

impl Workspace {
    pub fn new(threads: usize) -> Self {
        Self {
            scratch: Pool::new(threads),
            chunks: Pool::new(threads),
            planes: Pool::new(threads),
            hoisted: Mutex::default(),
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

    /// Memory for the prologues of up to `count` draws.
    pub fn take_hoisted(&self, count: usize) -> Vec<Vec<u64>> {
        let mut kept = self.hoisted.lock();
        let first = kept.len().saturating_sub(count);
        kept.drain(first..).collect()
    }

    pub fn return_hoisted(&self, hoisted: Vec<Vec<u64>>) {
        let mut kept = self.hoisted.lock();
        let room = MAX_KEPT_HOISTED - kept.len();
        kept.extend(hoisted.into_iter().take(room));
    }
}
