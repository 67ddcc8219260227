//! The memory that a renderer keeps from one pass to the next, so that steady frames hardly allocate.

use super::Caller;
use crate::geometry::{Chunk, VertexScratch};
use crate::simd::AlignedWords;
use crate::tile::TileScratch;
use parking_lot::Mutex;
use qlpipe_jit::StandardFloats;

/// The planes of unfinished tiles are kept for later passes only up to this many bytes.
const SPARE_PLANE_BYTES: usize = 64 << 20;

/// What one thread works in.
#[derive(Default)]
pub(crate) struct Scratch {
    pub vertices: VertexScratch,
    pub tile: TileScratch,
    pub caller: Caller,
}

/// Everything is taken out while it is in use, so passes that run at once, or within each other, just make more.
pub(crate) struct Workspace {
    /// One for each thread, so that it stays in that core's cache.
    scratch: Vec<Mutex<Option<Box<Scratch>>>>,
    chunks: Mutex<Vec<Chunk>>,
    planes: Mutex<Vec<AlignedWords>>,
}

impl Workspace {
    pub fn new(threads: usize) -> Self {
        Self {
            scratch: (0..threads).map(|_| Mutex::new(None)).collect(),
            chunks: Mutex::default(),
            planes: Mutex::default(),
        }
    }

    pub fn threads(&self) -> usize {
        self.scratch.len()
    }

    /// Runs `work` with this thread's scratch memory, in the standard floating-point mode.
    pub(super) fn with_scratch(&self, work: impl FnOnce(&mut Scratch)) {
        let _floats = StandardFloats::enter();
        let slot = &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
        let taken = slot.lock().take();
        let mut scratch = taken.unwrap_or_default();
        work(&mut scratch);
        *slot.lock() = Some(scratch);
    }

    pub(super) fn take_chunks(&self) -> Vec<Chunk> {
        std::mem::take(&mut self.chunks.lock())
    }

    pub(super) fn return_chunks(&self, chunks: Vec<Chunk>) {
        *self.chunks.lock() = chunks;
    }

    /// Room for a tile's planes, of any length.
    pub fn take_planes(&self) -> AlignedWords {
        self.planes.lock().pop().unwrap_or_default()
    }

    pub fn return_planes(&self, planes: AlignedWords) {
        let mut spare = self.planes.lock();
        if spare.len() * size_of_val(&planes[..]) < SPARE_PLANE_BYTES {
            spare.push(planes);
        }
    }
}
