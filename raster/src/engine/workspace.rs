//! The memory that an engine keeps from one pass to the next, so that steady frames hardly allocate.

use crate::context::SpareDraws;
use crate::geometry::{Chunk, GeometryScratch};
use crate::kernel::KernelCaller;
use crate::pool::{Pool, ThreadIndex};
use crate::simd::AlignedWords;
use crate::tile::{Segments, TileScratch};
use parking_lot::Mutex;
use qlpipe_jit::StandardFloats;

/// For how many draws memory is kept. Each may take some KiB.
const MAX_KEPT_DRAWS: usize = 1 << 14;

/// The most row segments whose memory is kept: 16 MiB.
const MAX_KEPT_SEGMENTS: usize = 1 << 20;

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
    draws: Mutex<SpareDraws>,
    segments: Mutex<Vec<Segments<'static>>>,
}

impl Workspace {
    pub fn new(threads: usize) -> Self {
        Self {
            scratch: Pool::new(threads),
            chunks: Pool::new(threads),
            planes: Pool::new(threads),
            draws: Mutex::default(),
            segments: Mutex::default(),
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

    /// The memory that earlier passes left for the draws of the next.
    pub fn take_draws(&self) -> SpareDraws {
        std::mem::take(&mut self.draws.lock())
    }

    pub fn return_draws(&self, mut spare: SpareDraws) {
        spare.shrink_to(MAX_KEPT_DRAWS);
        *self.draws.lock() = spare;
    }

    /// Spare lists for the rows of tiles, as a stack with the first row's on top.
    pub fn take_segments(&self) -> Vec<Segments<'static>> {
        std::mem::take(&mut self.segments.lock())
    }

    pub fn return_segments(&self, mut spare: Vec<Segments<'static>>) {
        let mut total = 0;
        spare.retain(|segments| {
            total += segments.capacity();
            total <= MAX_KEPT_SEGMENTS
        });
        *self.segments.lock() = spare;
    }
}
