//! Draws one tile's share of a batch, on one thread. The tile stays in cache from its clear to its resolve.

mod block;
mod compare;
mod depth;
mod depth_stencil;
mod draw_sorter;
mod first_fault;
mod in_order;
mod occlusion;
mod opaque;
mod overlap;
mod pixels;
mod planes;
mod queue;
mod rasterizer;
mod resolve;
mod run;
mod scan;
mod scatter;
mod stencil;
mod traced;
mod triangle_batch;
mod view;
mod visibility;

pub(crate) use first_fault::shade_postponed;
pub(crate) use traced::TracedTile;
pub(crate) use view::{Segments, TileRow, TileView};

use crate::context::PassContext;
use crate::geometry::{Chunk, ChunkGroup, Entry};
use crate::kernel::KernelCaller;
use crate::pool::{Pool, ThreadIndex};
use crate::simd::AlignedWords;
use in_order::Coverage;
use occlusion::Occlusion;
use planes::tile_origin;
use queue::{Queue, TileContext};
use rasterizer::TileRasterizer;
use triangle_batch::TriangleBatch;
use visibility::{Id, Visibility};

/// Finished tiles keep their memory for later passes until each thread has its share of this much.
const MAX_SPARE_BYTES: usize = 64 << 20;

/// What a thread draws tiles with.
#[derive(Default)]
pub(crate) struct TileScratch {
    /// The planes of a tile that is started and finished in one batch.
    planes: AlignedWords,
    visibility: Visibility,
    occlusion: Occlusion,
    queue: Queue,
    coverage: Coverage,
    batch: Box<TriangleBatch>,
    merged: Vec<Entry>,
    /// For each chunk of a group that is taken out of order, the id of its first primitive.
    first_ids: Vec<Id>,
}

/// One tile of one batch.
pub(crate) struct Job<'a, 'w> {
    pub pass: &'a PassContext<'a>,
    pub chunks: &'a [Chunk],
    pub groups: &'a [ChunkGroup],
    pub view: TileView<'a, 'w>,
    /// Its planes, if an earlier batch drew in it.
    pub kept: &'a mut Option<AlignedWords>,
    /// Whether no batch follows.
    pub is_last: bool,
}

impl Job<'_, '_> {
    pub fn run(mut self, scratch: &mut TileScratch, caller: &mut KernelCaller, pool: &Pool<AlignedWords>) {
        let (pass, planes, position) = (self.pass, &self.pass.planes, self.view.position);
        if pass.log.is_abandoned() {
            return;
        }
        let is_touched = self.chunks.iter().any(|chunk| chunk.may_touch(position));
        let was_kept = self.kept.is_some();
        debug_assert!(is_touched || self.is_last, "an earlier batch has no work for a tile that it does not touch");
        let mut tile = match self.kept.take() {
            Some(tile) => tile,
            None if !is_touched && !planes.resolves_loaded_samples() => {
                return self.view.clear(pass);
            }
            None if self.is_last => std::mem::take(&mut scratch.planes),
            None => pool.take().unwrap_or_default(),
        };
        tile.grow(planes.words());
        let shading = TileContext { pass, caller, origin: tile_origin(position), tile: &mut tile };
        let (groups, unloaded) = (if is_touched { self.groups } else { &[] }, (!was_kept).then_some(&mut self.view));
        TileRasterizer::new(self.chunks, position, scratch, shading, unloaded).run(groups);
        if !self.is_last {
            return *self.kept = Some(tile);
        }
        self.view.store(pass, &mut tile);
        if !was_kept {
            return scratch.planes = tile;
        }
        let mut spare = pool.list(ThreadIndex::current()).lock();
        if spare.len() * size_of_val(&tile[..]) < MAX_SPARE_BYTES / pool.threads() {
            spare.push(tile);
        }
    }
}
