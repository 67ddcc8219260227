//! The memory that an engine keeps from one pass to the next, so that steady frames hardly allocate.

use crate::geometry::{Chunk, GeometryScratch};
use crate::kernel::KernelCaller;
use crate::tile::{PlanePool, TileScratch};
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
    /// One for each thread, so that it stays in that core's cache.
    scratch: Vec<Mutex<Option<Box<Scratch>>>>,
    chunks: Mutex<Vec<Chunk>>,
    hoisted: Mutex<Vec<Vec<u64>>>,
    pub planes: PlanePool,
}

impl Workspace {
    pub fn new(threads: usize) -> Self {
        Self {
            scratch: (0..threads).map(|_| Mutex::new(None)).collect(),
            chunks: Mutex::default(),
            hoisted: Mutex::default(),
            planes: PlanePool::default(),
        }
    }

    pub fn threads(&self) -> usize {
        self.scratch.len()
    }

    /// Runs `work` with this thread's scratch memory, in the standard floating-point mode.
    pub fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let _floats = StandardFloats::enter();
        let slot = &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
        let taken = slot.lock().take();
        let mut scratch = taken.unwrap_or_default();
        let result = work(&mut scratch);
        *slot.lock() = Some(scratch);
        result
    }

    pub fn take_chunks(&self) -> Vec<Chunk> {
        std::mem::take(&mut self.chunks.lock())
    }

    pub fn return_chunks(&self, chunks: Vec<Chunk>) {
        *self.chunks.lock() = chunks;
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
