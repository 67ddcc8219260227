//! Takes a tile's primitives in drawing order, and sends each run of them the way that suits its draw.

use super::in_order::InOrder;
use super::opaque::Opaque;
use super::planes::TILE_BOUNDS;
use super::queue::TileContext;
use super::run::{ActiveDraw, Run};
use super::{TileScratch, TileView};
use crate::geometry::{Chunk, Entry};
use crate::simd::{self, Task, Vector};
use glam::UVec2;

/// Draws a tile's primitives in order.
pub(super) struct TileRasterizer<'a, 's> {
    pub chunks: &'a [Chunk],
    pub position: UVec2,
    pub scratch: &'s mut TileScratch,
    pub shading: TileContext<'a>,
}

impl TileRasterizer<'_, '_> {
    /// Loads the tile from `unloaded` first, if there is one. Each kind of work is a task of its own, so that its loops
    /// have the registers to themselves.
    pub fn run(mut self, mut unloaded: Option<&mut TileView<'_, '_>>) {
        let pass = self.shading.pass;
        let mut current = None::<ActiveDraw<'_>>;
        let mut merged = std::mem::take(&mut self.scratch.merged);
        for chunk in self.chunks.iter().take_while(|_| !pass.log.is_abandoned()) {
            let mut entries = chunk.entries(self.position, &mut merged);
            while let [Entry { draw, .. }, ..] = *entries {
                let current = match current {
                    Some(current) if current.draw.index == draw as usize => current,
                    _ => {
                        current.inspect(|earlier| self.scratch.queue.flush(earlier.draw, &mut self.shading));
                        let next = *current.insert(ActiveDraw::new(&pass.draws[draw as usize], &self.shading));
                        if next.is_in_order() {
                            simd::dispatch(pass.width, ShadeVisible(&mut self));
                        }
                        next
                    }
                };
                let own = entries.split_off(..entries.partition_point(|entry| entry.draw == draw)).unwrap_or_default();
                self.draw(Run { current, chunk, entries: own }, unloaded.take());
            }
        }
        self.scratch.merged = merged;
        if let Some(view) = unloaded {
            view.load(pass, self.shading.tile, false);
        }
        current.inspect(|last| self.scratch.queue.flush(last.draw, &mut self.shading));
        simd::dispatch(pass.width, ShadeVisible(&mut self));
    }

    fn draw(&mut self, mut run: Run<'_>, unloaded: Option<&mut TileView<'_, '_>>) {
        let (Run { current, chunk, entries }, Self { scratch, shading, .. }) = (run, self);
        let (pass, first) = (shading.pass, entries[0]);
        let filled =
            scratch.visibility.is_empty().then(|| current.cells_filled_by(chunk.primitive(first), shading)).flatten();
        if let Some(view) = unloaded {
            view.load(pass, shading.tile, filled == Some(pass.area.translated(-shading.origin).intersect(TILE_BOUNDS)));
        }
        if let Some(cells) = filled.filter(|_| !current.draw.rasterizer_counts_samples()) {
            scratch.visibility.fill(current.draw, chunk.address(first), cells);
            run.entries = &entries[1..];
        }
        match (current.is_in_order(), current.draw.rasterizer_counts_samples()) {
            (true, _) => simd::dispatch(pass.width, InOrder { run, scratch, shading }),
            (false, false) => simd::dispatch(pass.width, Opaque::<false> { run, scratch, shading }),
            (false, true) => simd::dispatch(pass.width, Opaque::<true> { run, scratch, shading }),
        }
    }
}

struct ShadeVisible<'p, 'a, 's>(&'p mut TileRasterizer<'a, 's>);

impl Task for ShadeVisible<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let TileRasterizer { scratch, shading, .. } = self.0;
        scratch.visibility.flush::<V>(&mut scratch.queue, shading);
    }
}
