//! Draws one tile's share of a batch, on one thread. The tile stays in cache from its clear to its resolve.

mod bounds;
mod paint;
mod planes;
mod probe;
mod queue;
mod resolve;
mod scan;
mod swarm;
mod visibility;
mod window;

pub(crate) use bounds::{Bounds, Extent, SampleSpread};
pub(crate) use planes::Planes;
pub(crate) use probe::Probe;
pub(crate) use resolve::canonical_bits;
pub(crate) use window::Window;

use crate::frame::{Caller, Frame, Workspace};
use crate::geometry::{Chunk, Entry};
use crate::simd::{self, AlignedWords, Task, Vector};
use glam::UVec2;
use paint::{Coverage, Painter};
use queue::{Queue, Shading};
use swarm::Swarm;
use visibility::Visibility;

/// What a thread draws tiles with.
#[derive(Default)]
pub(crate) struct TileScratch {
    /// The planes of a tile that is started and finished in one batch.
    planes: AlignedWords,
    visibility: Visibility,
    queue: Queue,
    coverage: Coverage,
    swarm: Box<Swarm>,
    merged: Vec<Entry>,
}

/// One tile of one batch.
pub(crate) struct Job<'a, 'w> {
    pub frame: &'a Frame<'a>,
    pub chunks: &'a [Chunk],
    /// Its column and row.
    pub position: UVec2,
    pub window: Window<'a, 'w>,
    /// Its planes, if an earlier batch drew in it.
    pub kept: &'a mut Option<AlignedWords>,
    /// Whether no batch follows.
    pub is_last: bool,
}

impl Job<'_, '_> {
    pub fn run(mut self, scratch: &mut TileScratch, caller: &mut Caller, workspace: &Workspace) {
        let (frame, planes) = (self.frame, &self.frame.planes);
        if frame.log.is_abandoned() {
            return;
        }
        let is_touched = self.chunks.iter().any(|chunk| chunk.may_touch(self.position));
        let was_kept = self.kept.is_some();
        let mut tile = match self.kept.take() {
            Some(tile) => tile,
            None if !is_touched && self.is_last => return self.window.clear(planes),
            None if !is_touched => return,
            None => {
                let mut tile = if self.is_last { std::mem::take(&mut scratch.planes) } else { workspace.take_planes() };
                self.window.load(planes, &mut tile);
                tile
            }
        };
        if is_touched {
            let shading = Shading { frame, caller, origin: frame.tile_bounds(self.position).min, tile: &mut tile };
            Painter { chunks: self.chunks, position: self.position, scratch, shading }.run();
        }
        if !self.is_last {
            return *self.kept = Some(tile);
        }
        simd::dispatch(frame.width, Store { window: self.window, planes, tile: &mut tile });
        if was_kept { workspace.return_planes(tile) } else { scratch.planes = tile }
    }
}

/// Writes a tile out. Its loops are vectorised for the instruction set.
struct Store<'a, 'w> {
    window: Window<'a, 'w>,
    planes: &'a Planes,
    tile: &'a mut [u32],
}

impl Task for Store<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        self.window.store::<V>(self.planes, self.tile);
    }
}
