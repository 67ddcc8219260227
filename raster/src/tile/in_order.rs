//! Rasterizes a draw that reads the tile: queues its quads, to be shaded and merged in order.

use super::TileScratch;
use super::block::Sink;
use super::planes::TILE_PIXELS;
use super::queue::{Queue, SLICE, TileContext};
use super::run::{BatchCursor, Run, Work};
use super::triangle_batch::BATCH_SIZE;
use crate::context::Bounds;
use crate::geometry::ROWS_IN_LINE;
use crate::simd::{Task, Vector};
use glam::IVec2;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS};
use qlpipe_jit::state::Samples;

/// The samples that one large primitive covers in each quad, gathered from a scan of each sample.
pub(super) struct Coverage {
    /// For each pixel, its bits of its quad's coverage.
    pixels: Vec<u32>,
    /// The words of the blocks that have any.
    words: Vec<usize>,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { pixels: vec![0; TILE_PIXELS], words: Vec::new() }
    }
}

impl Sink for Coverage {
    #[inline(always)]
    fn block<V: Vector>(&mut self, _: usize, word: usize, coverage: V) {
        let (earlier, zero) = (V::load(&self.pixels, word), V::splat(0));
        if earlier.equal(zero).movemask() == V::ALL && coverage.equal(zero).movemask() != V::ALL {
            self.words.push(word);
        }
        earlier.or(coverage).store(&mut self.pixels, word);
    }
}

impl Coverage {
    #[inline(always)]
    fn move_to<V: Vector>(&mut self, queue: &mut Queue) {
        let mut quads = queue.quads();
        for word in self.words.drain(..) {
            quads.push(word, V::load(&self.pixels, word));
            V::splat(0).store(&mut self.pixels, word);
        }
    }
}

/// Whether so few of a primitive's blocks lie on its edges that most lanes are busy if they are shaded whole.
#[inline(always)]
fn is_bulky(primitive: &Primitive) -> bool {
    /// The least of twice its area over the sum of its width and height, in pixels.
    const MIN_THICKNESS: u32 = 16;
    let [a, b, c] = primitive.corners.map(|corner| IVec2::new(corner.x, corner.y).as_vec2());
    let extent = Bounds::around(primitive).size().element_sum();
    (b - a).perp_dot(c - a) >= (MIN_THICKNESS << SUBPIXEL_BITS) as f32 * extent as f32
}

/// Asks for what the kernel will interpolate. Scattered primitives, such as points, have it in no nearby cache.
#[inline(always)]
fn prefetch_varyings<V: Vector>(primitive: &Primitive, rows: usize) {
    for corner in 0..primitive.corners.len() {
        for row in (0..rows).step_by(ROWS_IN_LINE).chain(rows.checked_sub(1)) {
            V::prefetch(primitive.varyings_of(corner).wrapping_add(row));
        }
    }
}

pub(super) struct InOrder<'p, 'a, const TESTS_STENCIL: bool> {
    pub run: Run<'p>,
    pub scratch: &'p mut TileScratch,
    pub shading: &'p mut TileContext<'a>,
}

impl<const TESTS_STENCIL: bool> Task for InOrder<'_, '_, TESTS_STENCIL> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { run, scratch: TileScratch { queue, coverage, batch, occlusion, .. }, shading } = self;
        let run @ Run { current, chunk, entries } = if TESTS_STENCIL { run } else { run.without_stencil() };
        let (layout, has_one_sample) = (current.draw.layout, shading.pass.planes.samples == Samples::One);
        let takes_blocks = has_one_sample && layout.prefers_blocks;
        for (index, entries) in entries.chunks(BATCH_SIZE).enumerate() {
            let setup = run.set_up::<V>(index * BATCH_SIZE, batch, occlusion, shading);
            let (mut addresses, mut bulky) = ([chunk.address(entries[0]); 2 * BATCH_SIZE], 0u32);
            for (at, &entry) in entries.iter().enumerate() {
                addresses[at] = chunk.address(entry);
                prefetch_varyings::<V>(chunk.primitive(entry), layout.varying_rows);
                bulky |= u32::from(takes_blocks && is_bulky(chunk.primitive(entry))) << at;
            }
            let from = |first: usize| addresses[first..].first_chunk().expect("there are spare addresses");
            let mut cursor = BatchCursor::new(entries.len(), &setup, bulky);
            while let Some(work) = cursor.next::<V>(batch) {
                let has_blocks = matches!(work, Work::Alone(at) if bulky >> at & 1 != 0);
                queue.may_overlap |= !has_blocks || layout.merged_quads > V::LANES / 4;
                match work {
                    Work::Listed(list) if has_one_sample => {
                        current.scan_listed::<V>((batch, list), shading, &mut queue.quads_of::<true>(from(0)))
                    }
                    Work::Listed(list) => {
                        current.scan_listed_samples::<V>((batch, list), shading, &mut queue.quads_of::<false>(from(0)))
                    }
                    Work::Alone(at) if has_blocks => {
                        let mut blocks = queue.blocks(V::LANES / 4);
                        let first_quad = blocks.start();
                        current.scan_large::<V>(chunk.primitive(entries[at]), &mut batch.list, shading, &mut blocks);
                        drop(blocks);
                        queue.primitives[first_quad..queue.len].fill(addresses[at]);
                    }
                    Work::Alone(at) if has_one_sample => {
                        let quads = &mut queue.quads_of::<true>(from(at));
                        current.scan_large::<V>(chunk.primitive(entries[at]), &mut batch.list, shading, quads);
                    }
                    Work::Alone(at) => {
                        let first_quad = queue.len;
                        current.scan_large::<V>(chunk.primitive(entries[at]), &mut batch.list, shading, coverage);
                        coverage.move_to::<V>(queue);
                        queue.primitives[first_quad..queue.len].fill(addresses[at]);
                    }
                }
                if queue.len >= SLICE / 2 {
                    queue.flush(current.draw, shading);
                }
            }
        }
    }
}
