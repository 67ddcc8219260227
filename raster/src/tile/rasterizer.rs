//! Takes a tile's primitives a chunk at a time, and sends each run of them the way that suits its draw.

use super::in_order::InOrder;
use super::opaque::{General, Opaque, OutOfOrder, Plain};
use super::planes::TILE_BOUNDS;
use super::queue::TileContext;
use super::run::{ActiveDraw, Run};
use super::visibility::Id;
use super::{TileScratch, TileView};
use crate::context::Direction;
use crate::geometry::{Chunk, ChunkGroup, Entry};
use crate::simd::{self, Task, Vector};
use glam::UVec2;

/// Draws a tile's primitives as if in order.
pub(super) struct TileRasterizer<'a, 's, 'v, 'w> {
    chunks: &'a [Chunk],
    position: UVec2,
    scratch: &'s mut TileScratch,
    shading: TileContext<'a>,
    /// Where the tile is to be loaded from, until it has been.
    unloaded: Option<&'s mut TileView<'v, 'w>>,
    current: Option<ActiveDraw<'a>>,
}

/// The entries of each draw in turn.
fn runs(mut entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    std::iter::from_fn(move || {
        let draw = entries.first()?.draw;
        entries.split_off(..entries.partition_point(|entry| entry.draw == draw))
    })
}

impl<'a, 's, 'v, 'w> TileRasterizer<'a, 's, 'v, 'w> {
    pub fn new(
        chunks: &'a [Chunk],
        position: UVec2,
        scratch: &'s mut TileScratch,
        shading: TileContext<'a>,
        unloaded: Option<&'s mut TileView<'v, 'w>>,
    ) -> Self {
        scratch.occlusion.start_tile(unloaded.is_some() && !shading.pass.planes.loads_depth());
        Self { chunks, position, scratch, shading, unloaded, current: None }
    }

    /// Each kind of work is a task of its own, so that its loops have the registers to themselves.
    pub fn run(mut self, groups: &[ChunkGroup]) {
        let (pass, mut merged) = (self.shading.pass, std::mem::take(&mut self.scratch.merged));
        for ChunkGroup { chunks, nearest_first } in groups {
            let Some(order) = nearest_first else {
                self.chunks[chunks.clone()].iter().for_each(|chunk| self.draw_chunk(chunk, None, &mut merged));
                continue;
            };
            self.number(&self.chunks[chunks.clone()], &mut merged);
            for &position in order {
                let first_id = self.scratch.first_ids[position - chunks.start];
                self.draw_chunk(&self.chunks[position], Some(first_id), &mut merged);
            }
        }
        self.scratch.merged = merged;
        if let Some(view) = self.unloaded.take() {
            view.load(pass, self.shading.tile, false);
        }
        self.finish_draw();
        self.shade_visible();
    }

    /// Gives the primitives of some chunks their ids in drawing order, before any of them is scanned.
    fn number(&mut self, chunks: &[Chunk], merged: &mut Vec<Entry>) {
        let TileScratch { visibility, first_ids, .. } = &mut *self.scratch;
        first_ids.clear();
        for chunk in chunks {
            first_ids.push(visibility.next_id());
            for entries in runs(chunk.entries(self.position, merged)) {
                let draw = &self.shading.pass.draws[entries[0].draw as usize];
                if draw.layout.has_fragment_kernel {
                    visibility.add(draw, entries.iter().map(|&entry| chunk.address(entry)));
                }
            }
        }
    }

    /// `first_id` is present if the chunk is out of order, and so has been numbered.
    fn draw_chunk(&mut self, chunk: &Chunk, mut first_id: Option<Id>, merged: &mut Vec<Entry>) {
        if self.shading.pass.log.is_abandoned() {
            return;
        }
        for entries in runs(chunk.entries(self.position, merged)) {
            let current = self.activate(entries[0].draw as usize);
            self.draw(Run { current, chunk, entries }, first_id);
            first_id = first_id.map(|id| id + entries.len() as Id);
        }
    }

    fn activate(&mut self, draw: usize) -> ActiveDraw<'a> {
        if let Some(current) = self.current.filter(|current| current.draw.index == draw) {
            return current;
        }
        self.finish_draw();
        let next = *self.current.insert(ActiveDraw::new(&self.shading.pass.draws[draw], &self.shading));
        self.scratch.occlusion.start_draw(next.draw.pipeline.state.depth.and_then(|it| Direction::of(it.compare)));
        if next.is_in_order() {
            self.shade_visible();
        }
        next
    }

    fn finish_draw(&mut self) {
        self.current.take().inspect(|current| self.scratch.queue.flush(current.draw, &mut self.shading));
    }

    fn shade_visible(&mut self) {
        simd::dispatch(self.shading.pass.width, ShadeVisible { scratch: self.scratch, shading: &mut self.shading });
    }

    fn draw(&mut self, mut run: Run<'_>, first_id: Option<Id>) {
        let (Run { current, chunk, entries }, Self { scratch, shading, unloaded, .. }) = (run, self);
        let (pass, first) = (shading.pass, entries[0]);
        let filled =
            scratch.visibility.is_empty().then(|| current.cells_filled_by(chunk.primitive(first), shading)).flatten();
        if let Some(view) = unloaded.take() {
            view.load(pass, shading.tile, filled == Some(pass.area.translated(-shading.origin).intersect(TILE_BOUNDS)));
        }
        if let Some(cells) = filled.filter(|_| !current.draw.rasterizer_counts_samples()) {
            scratch.visibility.fill(current.draw, chunk.address(first), cells);
            run.entries = &entries[1..];
        }
        let needs_general = current.tests_stencil() || current.draw.rasterizer_counts_samples();
        match (current.is_in_order(), needs_general, first_id) {
            _ if run.entries.is_empty() => {}
            (true, ..) if current.tests_stencil() => {
                simd::dispatch(pass.width, InOrder::<true> { run, scratch, shading })
            }
            (true, ..) => simd::dispatch(pass.width, InOrder::<false> { run, scratch, shading }),
            (_, true, _) => simd::dispatch(pass.width, Opaque { run, scratch, shading, mode: General }),
            (.., Some(first_id)) if current.draw.layout.has_fragment_kernel => {
                simd::dispatch(pass.width, Opaque { run, scratch, shading, mode: OutOfOrder { first_id } })
            }
            _ => simd::dispatch(pass.width, Opaque { run, scratch, shading, mode: Plain }),
        }
    }
}

struct ShadeVisible<'p, 'a> {
    scratch: &'p mut TileScratch,
    shading: &'p mut TileContext<'a>,
}

impl Task for ShadeVisible<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { scratch, shading } = self;
        scratch.visibility.flush::<V>(&mut scratch.queue, shading);
    }
}
