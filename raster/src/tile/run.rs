//! A run: primitives of one draw that follow each other in a chunk. They are set up and scanned a batch at a time.

use super::block::{BlockNumbers, Sink};
use super::depth_stencil::DepthStencil;
use super::occlusion::Occlusion;
use super::planes::{CELL_SIZE, TILE_BOUNDS};
use super::queue::TileContext;
use super::scan::Scan;
use super::triangle_batch::{BATCH_SIZE, BatchSetup, BlockList, SamplePlane, TriangleBatch};
use crate::context::{Bounds, DrawContext};
use crate::geometry::{Chunk, Entry};
use crate::simd::Vector;
use arrayvec::ArrayVec;
use glam::IVec2;
use qlpipe_jit::Schedule;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS};
use qlpipe_jit::state::Samples;

/// Triangles whose bounding boxes have fewer pixels than this cost little more to scan than to test for occlusion.
const MIN_TESTED_AREA: u32 = 96;

/// A batch skips trivial reject if its triangles have at most this many blocks on average, times the samples.
const MAX_UNREJECTED_BLOCKS: usize = 4;

/// The draw whose primitives are being scanned.
#[derive(Clone, Copy)]
pub(super) struct ActiveDraw<'a> {
    pub draw: &'a DrawContext<'a>,
    tests: DepthStencil,
    /// The pixels that the draw may touch, relative to the tile.
    allowed: Bounds,
}

impl<'a> ActiveDraw<'a> {
    pub fn new(draw: &'a DrawContext<'a>, tile: &TileContext<'_>) -> Self {
        Self { draw, tests: DepthStencil::new(draw, &tile.pass.planes), allowed: draw.bounds.translated(-tile.origin) }
    }

    /// Whether the rasterizer runs a stencil test.
    pub fn tests_stencil(self) -> bool {
        self.tests.stencil.is_some()
    }

    /// The pixels that it may touch in the tile, if they are whole cells and this primitive gives each a new colour.
    pub fn cells_filled_by(self, primitive: &Primitive, tile: &TileContext<'_>) -> Option<Bounds> {
        let pixels = self.allowed.intersect(TILE_BOUNDS);
        let is_opaque = self.draw.layout.has_fragment_kernel && !self.is_in_order();
        let ([within], true) = (self.draw.sample_positions, is_opaque && self.tests.is_empty()) else { return None };
        let scan = Scan::new(primitive, (tile.origin << SUBPIXEL_BITS) + IVec2::from(*within), pixels)?;
        let are_cells = (pixels.min | pixels.max) % CELL_SIZE as i32 == IVec2::ZERO;
        (are_cells && scan.covers(pixels)).then_some(pixels)
    }

    /// Whether its fragments go through the queue as they are found.
    pub fn is_in_order(self) -> bool {
        self.draw.layout.has_fragment_kernel && self.draw.layout.schedule != Schedule::Deferred
    }

    /// Scans listed blocks in a tile with one sample.
    #[inline(always)]
    pub fn scan_listed<V: Vector>(
        self,
        (batch, list): (&TriangleBatch, BlockList),
        tile: &mut TileContext<'_>,
        sink: &mut impl Sink,
    ) {
        let planes = self.tests.planes(tile.tile, &tile.pass.planes);
        batch.scan(list, &mut [SamplePlane::<V>::new(self.draw.sample_positions[0], planes)], &self.tests, sink);
    }

    /// The same for any number of samples.
    #[inline(always)]
    pub fn scan_listed_samples<V: Vector>(
        self,
        (batch, list): (&TriangleBatch, BlockList),
        tile: &mut TileContext<'_>,
        sink: &mut impl Sink,
    ) {
        let (mut samples, layout) = (ArrayVec::<_, { Samples::MAX }>::new(), &tile.pass.planes);
        for (&within, words) in self.draw.sample_positions.iter().zip(tile.tile.chunks_mut(layout.sample_words())) {
            samples.push(SamplePlane::<V>::new(within, self.tests.planes(words, layout)));
        }
        batch.scan(list, &mut samples, &self.tests, sink);
    }

    /// Scans a primitive of any size, one sample after another.
    #[inline(always)]
    pub fn scan_large<V: Vector>(
        self,
        primitive: &Primitive,
        list: &mut BlockNumbers,
        tile: &mut TileContext<'_>,
        sink: &mut impl Sink,
    ) {
        for (sample, &within) in self.draw.sample_positions.iter().enumerate() {
            let layout = &tile.pass.planes;
            let planes = self.tests.planes(&mut tile.tile[sample * layout.sample_words()..], layout);
            if let Some(scan) = Scan::new(primitive, (tile.origin << SUBPIXEL_BITS) + IVec2::from(within), self.allowed)
            {
                scan.run::<V, _>(list, &self.tests, (sample, planes), sink);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub current: ActiveDraw<'a>,
    pub chunk: &'a Chunk,
    pub entries: &'a [Entry],
}

impl Run<'_> {
    /// For a run with no stencil test. Makes that a constant, so that the compiler drops the test from the caller's loops.
    #[inline(always)]
    pub fn without_stencil(self) -> Self {
        let tests = DepthStencil::depth_only(self.current.tests.depth);
        Self { current: ActiveDraw { tests, ..self.current }, ..self }
    }

    /// Sets up the batch of primitives from `first` on, without what is certainly hidden, and asks for the next one's cache lines.
    #[inline(always)]
    pub fn set_up<V: Vector>(
        self,
        first: usize,
        batch: &mut TriangleBatch,
        occlusion: &mut Occlusion,
        tile: &TileContext<'_>,
    ) -> BatchSetup {
        let Self { current, chunk, entries } = self;
        let (own, later) = entries[first..].split_at(BATCH_SIZE.min(entries.len() - first));
        let (sample_bounds, primitive) = (tile.pass.planes.sample_bounds, |at: usize| chunk.primitive(own[at]));
        let mut setup = batch.set_up::<V>(own.len(), primitive, tile.origin, current.allowed, sample_bounds);
        for &entry in later.iter().take(BATCH_SIZE) {
            V::prefetch(chunk.primitive(entry));
        }
        setup.large |= if current.draw.has_rectangles() { u32::MAX } else { 0 };
        let area = batch.area::<V>(own.len());
        setup.skips_reject =
            area as usize * tile.pass.planes.samples.count() <= MAX_UNREJECTED_BLOCKS * V::LANES * own.len();
        if let Some(test) = current.tests.depth {
            // A hidden triangle must still be scanned if failing changes the stencil value.
            let may_skip = area >= MIN_TESTED_AREA * own.len() as u32
                && current.draw.pipeline.state.stencil.is_none_or(|it| !it.writes_on_failure());
            if let Some(direction) = occlusion.is_due(area).filter(|_| may_skip) {
                occlusion.refresh::<V>(setup.pixels, direction, tile);
                batch.remove_hidden::<V>(own.len(), &mut setup, (test, direction), occlusion);
                occlusion.learn(area, batch.area::<V>(own.len()));
            }
            if current.draw.pipeline.state.depth.is_some_and(|depth| depth.write) {
                occlusion.touch(setup.pixels);
            }
        }
        BatchSetup { pixels: setup.pixels.intersect(current.allowed), ..setup }
    }
}

/// What is to be scanned next.
pub(super) enum Work {
    /// The blocks of some triangles.
    Listed(BlockList),
    /// The primitive at this position in its batch.
    Alone(usize),
}

/// Goes through a batch in order, and lists together the primitives between those that are scanned alone.
pub(super) struct BatchCursor {
    next: usize,
    len: usize,
    /// A bit for each primitive that is scanned alone.
    alone: u32,
    skips_reject: bool,
}

impl BatchCursor {
    /// Large primitives are scanned alone, and so are those that have a bit in `others`.
    #[inline(always)]
    pub fn new(len: usize, setup: &BatchSetup, others: u32) -> Self {
        Self { next: 0, len, alone: (setup.large | others) & !setup.hidden, skips_reject: setup.skips_reject }
    }

    #[inline(always)]
    pub fn next<V: Vector>(&mut self, batch: &mut TriangleBatch) -> Option<Work> {
        if self.next >= self.len {
            return None;
        }
        let mut together = self.next..self.len.min(self.next + (self.alone >> self.next).trailing_zeros() as usize);
        if together.is_empty() {
            self.next += 1;
            return Some(Work::Alone(together.start));
        }
        let list = if self.skips_reject {
            batch.list::<V, false>(&mut together)
        } else {
            batch.list::<V, true>(&mut together)
        };
        self.next = together.start;
        Some(Work::Listed(list))
    }
}
