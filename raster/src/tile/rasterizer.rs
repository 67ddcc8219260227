//! Takes a tile's primitives in drawing order, and sends each to the scan and the sink that suit it and its draw.

use super::block::Sink;
use super::depth::DepthTest;
use super::planes::{CELL_SIZE, TILE_BOUNDS, TILE_PIXELS, plane_at};
use super::queue::{PIXEL_BITS, Queue, SLICE, TileContext};
use super::scan::Scan;
use super::triangle_batch::{BATCH_SIZE, BatchSetup, BlockList, TriangleBatch};
use super::{TileScratch, TileView};
use crate::context::{Bounds, DrawContext};
use crate::geometry::{Chunk, Entry, ROWS_IN_LINE};
use crate::simd::{self, Task, Vector};
use glam::{IVec2, UVec2};
use qlpipe_jit::Schedule;
use qlpipe_jit::abi::{Primitive, Row, SUBPIXEL_BITS};
use qlpipe_jit::state::Depth;

/// The samples that one primitive covers in each quad, gathered from a scan of each sample.
pub(super) struct Coverage {
    /// For each pixel, its bits of its quad's coverage.
    pixels: Vec<u32>,
    /// The words of the blocks that have any.
    words: Vec<usize>,
    sample: usize,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { pixels: vec![0; TILE_PIXELS], words: Vec::new(), sample: 0 }
    }
}

impl Sink for Coverage {
    #[inline(always)]
    fn block<V: Vector>(&mut self, _: usize, word: usize, passed: V) {
        let earlier = V::load(&self.pixels, word);
        if earlier.equal(V::splat(0)).movemask() == V::ALL && passed.movemask() != 0 {
            self.words.push(word);
        }
        let bits = V::from_array(PIXEL_BITS).multiply(V::splat(1 << (4 * self.sample)));
        earlier.or(passed.and(bits)).store(&mut self.pixels, word);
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

/// The sink of a draw that writes only depth.
struct DepthOnly;

impl Sink for DepthOnly {
    #[inline(always)]
    fn block<V: Vector>(&mut self, _: usize, _: usize, _: V) {}
}

/// Counts the samples that pass if `COUNTS` is set, for an occlusion query, and hands them on.
struct Counter<S, const COUNTS: bool> {
    inner: S,
    count: u64,
}

impl<S: Sink, const COUNTS: bool> Sink for Counter<S, COUNTS> {
    #[inline(always)]
    fn block<V: Vector>(&mut self, primitive: usize, word: usize, passed: V) {
        if COUNTS {
            self.count += u64::from(passed.movemask().count_ones());
        }
        self.inner.block(primitive, word, passed);
    }
}

/// The draw whose primitives are being scanned.
#[derive(Clone, Copy)]
struct ActiveDraw<'a> {
    draw: &'a DrawContext<'a>,
    /// The part of the depth test that the rasterizer runs.
    test: Option<DepthTest>,
    /// The pixels that the draw may touch, relative to the tile.
    allowed: Bounds,
}

impl<'a> ActiveDraw<'a> {
    fn new(draw: &'a DrawContext<'a>, tile: &TileContext<'_>) -> Self {
        let depth = match (draw.layout.schedule, draw.pipeline.state.depth) {
            (Schedule::LateTests { drops_hidden: true }, Some(depth)) => Some(Depth { write: false, ..depth }),
            (Schedule::LateTests { .. }, _) => None,
            (_, depth) => depth,
        };
        Self {
            draw,
            test: depth
                .map(|depth| DepthTest::new(depth).within(draw.bindings.raw.depth_range, tile.pass.planes.depth_scale)),
            allowed: draw.bounds.translated(-tile.origin),
        }
    }

    /// The pixels that it may touch in the tile, if they are whole cells and this primitive shows in all of them.
    #[inline(always)]
    fn cells_filled_by(self, primitive: &Primitive, tile: &TileContext<'_>) -> Option<Bounds> {
        let pixels = self.allowed.intersect(TILE_BOUNDS);
        let ([within], None) = (self.draw.sample_positions, self.test) else { return None };
        let scan = Scan::new(primitive, (tile.origin << SUBPIXEL_BITS) + IVec2::from(*within), pixels)?;
        let are_cells = (pixels.min | pixels.max) % CELL_SIZE as i32 == IVec2::ZERO;
        (are_cells && scan.covers(pixels)).then_some(pixels)
    }

    /// Whether this primitive gives a new colour to every pixel of the render area in the tile.
    fn replaces_tile(self, primitive: &Primitive, tile: &TileContext<'_>) -> bool {
        let area = tile.pass.area.translated(-tile.origin).intersect(TILE_BOUNDS);
        let is_opaque = self.draw.layout.has_fragment_kernel && self.draw.layout.schedule == Schedule::Deferred;
        is_opaque && self.cells_filled_by(primitive, tile) == Some(area)
    }

    /// Whether its fragments go through the queue as they are found.
    fn is_in_order(self) -> bool {
        self.draw.layout.has_fragment_kernel && self.draw.layout.schedule != Schedule::Deferred
    }
}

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
                if let Some(view) = unloaded.take() {
                    let skips_colors = current.replaces_tile(chunk.primitive(own[0]), &self.shading);
                    view.load(pass, self.shading.tile, skips_colors);
                }
                let run = Run { rasterizer: &mut self, current, chunk, entries: own };
                match (current.is_in_order(), current.draw.rasterizer_counts_samples()) {
                    (true, _) => simd::dispatch(pass.width, InOrder(run)),
                    (false, false) => simd::dispatch(pass.width, Opaque::<false>(run)),
                    (false, true) => simd::dispatch(pass.width, Opaque::<true>(run)),
                }
            }
        }
        self.scratch.merged = merged;
        if let Some(view) = unloaded {
            view.load(pass, self.shading.tile, false);
        }
        current.inspect(|last| self.scratch.queue.flush(last.draw, &mut self.shading));
        simd::dispatch(pass.width, ShadeVisible(&mut self));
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

/// Primitives of one draw that follow each other in a chunk.
struct Run<'p, 'a, 's> {
    rasterizer: &'p mut TileRasterizer<'a, 's>,
    current: ActiveDraw<'a>,
    chunk: &'a Chunk,
    entries: &'p [Entry],
}

impl Run<'_, '_, '_> {
    /// Sets up the batch of primitives from `first` on, and asks for the next one's cache lines.
    #[inline(always)]
    fn set_up<V: Vector>(&mut self, first: usize) -> BatchSetup {
        let Self { rasterizer: TileRasterizer { scratch, shading, .. }, current, chunk, entries } = self;
        let (own, later) = entries[first..].split_at(BATCH_SIZE.min(entries.len() - first));
        let (sample_bounds, primitive) = (shading.pass.planes.sample_bounds, |at: usize| chunk.primitive(own[at]));
        let setup = scratch.batch.set_up::<V>(own.len(), primitive, shading.origin, current.allowed, sample_bounds);
        for &entry in later.iter().take(BATCH_SIZE) {
            V::prefetch(chunk.primitive(entry));
        }
        BatchSetup {
            large: if current.draw.has_rectangles() { u32::MAX } else { setup.large },
            pixels: setup.pixels.intersect(current.allowed),
        }
    }
}

/// What is to be scanned next.
#[derive(Clone, Copy)]
enum Work<'a> {
    BlockList(BlockList),
    Large(&'a Primitive),
}

impl Work<'_> {
    #[inline(always)]
    fn scan<V: Vector>(
        self,
        batch: &mut TriangleBatch,
        current: ActiveDraw<'_>,
        shading: &mut TileContext<'_>,
        sample: usize,
        sink: &mut impl Sink,
    ) {
        let (planes, origin) = (&shading.pass.planes, shading.origin << SUBPIXEL_BITS);
        let within = current.draw.sample_positions[sample];
        // Without a test there may be no plane of depth, and any will do.
        let depths = plane_at(shading.tile, current.test.map_or(0, |_| sample * planes.sample_words() + planes.depth));
        match self {
            Self::BlockList(listed) => batch.scan::<V>(listed, within, current.test, depths, sink),
            Self::Large(primitive) => {
                if let Some(scan) = Scan::new(primitive, origin + IVec2::from(within), current.allowed) {
                    scan.run::<V>(&mut batch.list, current.test, depths, sink);
                }
            }
        }
    }

    /// The same, and adds what passes to the draw's count if `COUNTS` is set.
    #[inline(always)]
    fn scan_counted<V: Vector, const COUNTS: bool>(
        self,
        batch: &mut TriangleBatch,
        current: ActiveDraw<'_>,
        shading: &mut TileContext<'_>,
        sample: usize,
        inner: impl Sink,
    ) {
        let mut counter = Counter::<_, COUNTS> { inner, count: 0 };
        self.scan::<V>(batch, current, shading, sample, &mut counter);
        if COUNTS {
            current.draw.add_samples_passed(sample, counter.count);
        }
    }
}

/// Writes depth, and primitive ids if there is anything to shade later.
struct Opaque<'p, 'a, 's, const COUNTS: bool>(Run<'p, 'a, 's>);

impl<const COUNTS: bool> Task for Opaque<'_, '_, '_, COUNTS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let Run { current, chunk, entries, .. } = self.0;
        let has_ids = current.draw.layout.has_fragment_kernel;
        let TileRasterizer { scratch, shading, .. } = self.0.rasterizer;
        if let [only] = *entries
            && has_ids
            && !COUNTS
            && scratch.visibility.is_empty()
            && let Some(pixels) = current.cells_filled_by(chunk.primitive(only), shading)
        {
            return scratch.visibility.fill(current.draw, chunk.address(only), pixels);
        }
        for (index, entries) in entries.chunks(BATCH_SIZE).enumerate() {
            let BatchSetup { large, pixels } = self.0.set_up::<V>(index * BATCH_SIZE);
            let TileRasterizer { scratch: TileScratch { visibility, batch, .. }, shading, .. } = self.0.rasterizer;
            if has_ids {
                visibility.add(current.draw, entries.iter().map(|&entry| chunk.address(entry)), pixels);
            }
            let mut next = 0;
            while next < entries.len() {
                let mut fitting = next..entries.len().min(next + (large >> next).trailing_zeros() as usize);
                let (work, first);
                (work, first, next) = match fitting.is_empty() {
                    true => (Work::Large(chunk.primitive(entries[next])), next, next + 1),
                    false => (Work::BlockList(batch.list::<V>(&mut fitting)), 0, fitting.start),
                };
                for sample in 0..shading.pass.planes.samples.count() {
                    if has_ids {
                        work.scan_counted::<V, COUNTS>(
                            batch,
                            current,
                            shading,
                            sample,
                            visibility.id_writer(sample, first),
                        );
                    } else {
                        work.scan_counted::<V, COUNTS>(batch, current, shading, sample, DepthOnly);
                    }
                }
            }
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
    for corner in &primitive.corners {
        let first = std::ptr::from_ref(primitive).wrapping_byte_offset(corner.varyings as isize).cast::<Row>();
        for row in (0..rows).step_by(ROWS_IN_LINE).chain(rows.checked_sub(1)) {
            V::prefetch(first.wrapping_add(row));
        }
    }
}

/// Queues quads, to be shaded and merged in order.
struct InOrder<'p, 'a, 's>(Run<'p, 'a, 's>);

impl Task for InOrder<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let Run { current, chunk, entries, .. } = self.0;
        let takes_blocks = current.draw.layout.prefers_blocks && 4 * current.draw.layout.merged_quads == V::LANES;
        for (index, entries) in entries.chunks(BATCH_SIZE).enumerate() {
            let large = self.0.set_up::<V>(index * BATCH_SIZE).large;
            let TileRasterizer { scratch: TileScratch { queue, coverage, batch, .. }, shading, .. } = self.0.rasterizer;
            let samples = shading.pass.planes.samples.count();
            let (mut addresses, mut bulky) = ([chunk.address(entries[0]); 2 * BATCH_SIZE], 0u32);
            for (at, &entry) in entries.iter().enumerate() {
                addresses[at] = chunk.address(entry);
                prefetch_varyings::<V>(chunk.primitive(entry), current.draw.layout.varying_rows);
                bulky |= u32::from(takes_blocks && is_bulky(chunk.primitive(entry))) << at;
            }
            // The others are scanned together.
            let alone = if samples == 1 { large | bulky } else { u32::MAX };
            let mut next = 0;
            while next < entries.len() {
                let mut together = next..entries.len().min(next + (alone >> next).trailing_zeros() as usize);
                let own = next;
                let (work, first) = match together.is_empty() {
                    true if large >> own & 1 != 0 => (Work::Large(chunk.primitive(entries[own])), own),
                    true => (Work::BlockList(batch.list_one::<V>(own)), 0),
                    false => (Work::BlockList(batch.list::<V>(&mut together)), 0),
                };
                next = together.start.max(own + 1);
                if samples > 1 {
                    let first_quad = queue.len;
                    for sample in 0..samples {
                        coverage.sample = sample;
                        work.scan::<V>(batch, current, shading, sample, coverage);
                    }
                    coverage.move_to::<V>(queue);
                    queue.primitives[first_quad..queue.len].fill(addresses[own]);
                } else if bulky >> own & 1 != 0 {
                    let mut blocks = queue.blocks(V::LANES / 4);
                    let first_quad = blocks.start();
                    work.scan::<V>(batch, current, shading, 0, &mut blocks);
                    drop(blocks);
                    queue.primitives[first_quad..queue.len].fill(addresses[own]);
                } else {
                    let addresses = addresses[first..].first_chunk().expect("there are spare addresses");
                    work.scan::<V>(batch, current, shading, 0, &mut queue.quads_of(addresses));
                }
                if queue.len >= SLICE / 2 {
                    queue.flush(current.draw, shading);
                }
            }
        }
    }
}
