//! A run: primitives of one draw that follow each other in a chunk. They are set up and scanned a batch at a time.

use super::block::{BlockNumbers, Sink};
use super::depth::DepthTest;
use super::occlusion::Occlusion;
use super::planes::{CELL_SIZE, TILE_BOUNDS, plane_at};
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
use qlpipe_jit::state::{Depth, Samples};

/// Triangles whose bounding boxes have fewer pixels than this cost little more to scan than to test for occlusion.
const MIN_TESTED_AREA: u32 = 96;

/// A batch skips trivial reject if its triangles have at most this many blocks on average, times the samples.
const MAX_UNREJECTED_BLOCKS: usize = 4;

/// The draw whose primitives are being scanned.
#[derive(Clone, Copy)]
pub(super) struct ActiveDraw<'a> {
    pub draw: &'a DrawContext<'a>,
    /// The part of the depth test that the rasterizer runs.
    test: Option<DepthTest>,
    /// The pixels that the draw may touch, relative to the tile.
    allowed: Bounds,
}

impl<'a> ActiveDraw<'a> {
    pub fn new(draw: &'a DrawContext<'a>, tile: &TileContext<'_>) -> Self {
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

    /// The pixels that it may touch in the tile, if they are whole cells and this primitive gives each a new colour.
    pub fn cells_filled_by(self, primitive: &Primitive, tile: &TileContext<'_>) -> Option<Bounds> {
        let pixels = self.allowed.intersect(TILE_BOUNDS);
        let is_opaque = self.draw.layout.has_fragment_kernel && !self.is_in_order();
        let ([within], None, true) = (self.draw.sample_positions, self.test, is_opaque) else { return None };
        let scan = Scan::new(primitive, (tile.origin << SUBPIXEL_BITS) + IVec2::from(*within), pixels)?;
        let are_cells = (pixels.min | pixels.max) % CELL_SIZE as i32 == IVec2::ZERO;
        (are_cells && scan.covers(pixels)).then_some(pixels)
    }

    /// Whether its fragments go through the queue as they are found.
    pub fn is_in_order(self) -> bool {
        self.draw.layout.has_fragment_kernel && self.draw.layout.schedule != Schedule::Deferred
    }

    /// Where a sample's depth is. Without a test there may be no such plane, and any will do.
    #[inline(always)]
    fn depth_offset(self, tile: &TileContext<'_>) -> usize {
        self.test.map_or(0, |_| tile.pass.planes.depth)
    }

    /// Scans listed blocks in a tile with one sample.
    #[inline(always)]
    pub fn scan_listed<V: Vector>(
        self,
        (batch, list): (&TriangleBatch, BlockList),
        tile: &mut TileContext<'_>,
        sink: &mut impl Sink,
    ) {
        let depths = plane_at(tile.tile, self.depth_offset(tile));
        batch.scan(list, &mut [SamplePlane::<V>::new(self.draw.sample_positions[0], depths)], self.test, sink);
    }

    /// The same for any number of samples.
    #[inline(always)]
    pub fn scan_listed_samples<V: Vector>(
        self,
        (batch, list): (&TriangleBatch, BlockList),
        tile: &mut TileContext<'_>,
        sink: &mut impl Sink,
    ) {
        let (mut samples, offset) = (ArrayVec::<_, { Samples::MAX }>::new(), self.depth_offset(tile));
        for (&within, words) in
            self.draw.sample_positions.iter().zip(tile.tile.chunks_mut(tile.pass.planes.sample_words()))
        {
            samples.push(SamplePlane::<V>::new(within, plane_at(words, offset)));
        }
        batch.scan(list, &mut samples, self.test, sink);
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
            let depths = plane_at(tile.tile, sample * tile.pass.planes.sample_words() + self.depth_offset(tile));
            if let Some(scan) = Scan::new(primitive, (tile.origin << SUBPIXEL_BITS) + IVec2::from(within), self.allowed)
            {
                scan.run::<V, _>(list, self.test, (sample, depths), sink);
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
        if let Some(test) = current.test {
            if let Some(direction) = occlusion.is_due(area).filter(|_| area >= MIN_TESTED_AREA * own.len() as u32) {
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
