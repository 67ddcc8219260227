//! Draws one tile's share of a batch, on one thread. The tile stays in cache from its clear to its resolve.

mod bounds;
mod planes;
mod probe;
mod queue;
mod resolve;
mod scan;
mod visibility;
mod window;

pub(crate) use bounds::{Bounds, SampleSpread};
pub(crate) use planes::Planes;
pub(crate) use probe::Probe;
pub(crate) use resolve::canonical_bits;
pub(crate) use window::Window;

use crate::Depth;
use crate::frame::{Caller, Frame, Prepared, Workspace};
use crate::geometry::{Chunk, Entry};
use crate::simd::{self, Task, Vector};
use glam::{IVec2, UVec2};
use planes::{TILE_PIXELS, plane_at, words_around};
use qlpipe_jit::Schedule;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS};
use queue::{Queue, SLICE, Shading};
use scan::{DepthTest, Scan, Sink};
use visibility::Visibility;

const PREFETCH_DISTANCE: usize = 4;

/// What a thread draws tiles with.
#[derive(Default)]
pub(crate) struct TileScratch {
    /// The planes of a tile that is started and finished in one batch.
    planes: Vec<u32>,
    visibility: Visibility,
    queue: Queue,
    coverage: Coverage,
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
    pub kept: &'a mut Option<Vec<u32>>,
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
            simd::dispatch(frame.width, Painter { chunks: self.chunks, position: self.position, scratch, shading });
        }
        if !self.is_last {
            return *self.kept = Some(tile);
        }
        simd::dispatch(frame.width, Store { window: self.window, planes, tile: &mut tile });
        if was_kept { workspace.return_planes(tile) } else { scratch.planes = tile }
    }
}

/// Writes a tile out. It uses no [`Vector`], but its loops are vectorised for the instruction set.
struct Store<'a, 'w> {
    window: Window<'a, 'w>,
    planes: &'a Planes,
    tile: &'a mut [u32],
}

impl Task for Store<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        self.window.store(self.planes, self.tile);
    }
}

/// The samples that one primitive covers in each quad, gathered from a scan of each sample.
struct Coverage {
    quads: Vec<u32>,
    sample: usize,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { quads: vec![0; TILE_PIXELS / 4], sample: 0 }
    }
}

impl Sink for Coverage {
    #[inline(always)]
    fn block<V: Vector>(&mut self, word: usize, passed: V) {
        let lanes = passed.signs();
        self.quads[word / 4] |= (lanes & 0xf) << (4 * self.sample);
        self.quads[word / 4 + 1] |= (lanes >> 4) << (4 * self.sample);
    }
}

/// For a draw whose depth is all that it leaves.
struct DepthOnly;

impl Sink for DepthOnly {
    #[inline(always)]
    fn block<V: Vector>(&mut self, _: usize, _: V) {}
}

/// The draw whose primitives are being scanned.
#[derive(Clone, Copy)]
struct Current<'a> {
    draw: &'a Prepared<'a>,
    /// The part of the depth test that the rasterizer runs.
    test: Option<DepthTest>,
    /// The draw's pixels, counted from the tile's first.
    allowed: Bounds,
}

impl<'a> Current<'a> {
    fn new(draw: &'a Prepared<'a>, origin: IVec2) -> Self {
        let depth = match (draw.layout.schedule, draw.pipeline.state.depth) {
            (Schedule::LateTests { drops_hidden: true }, Some(depth)) => Some(Depth { write: false, ..depth }),
            (Schedule::LateTests { .. }, _) => None,
            (_, depth) => depth,
        };
        Self {
            draw,
            test: depth.map(|depth| DepthTest::new(depth).within(draw.depth_range())),
            allowed: draw.bounds.moved(-origin),
        }
    }

    /// Whether its fragments go through the queue as they are found.
    fn is_in_order(self) -> bool {
        self.draw.layout.has_fragment_kernel && self.draw.layout.schedule != Schedule::Deferred
    }
}

/// Draws a tile's primitives in order.
struct Painter<'a, 's> {
    chunks: &'a [Chunk],
    position: UVec2,
    scratch: &'s mut TileScratch,
    shading: Shading<'a>,
}

impl Task for Painter<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let frame = self.shading.frame;
        let mut current = Current::new(&frame.draws[0], self.shading.origin);
        let mut merged = std::mem::take(&mut self.scratch.merged);
        for chunk in self.chunks {
            for &entry in chunk.entries(self.position, &mut merged) {
                let (draw, (primitive, address)) = (entry.draw as usize, chunk.primitive(entry));
                // The primitives of a tile mostly follow each other in their chunk.
                V::prefetch(address.wrapping_add(PREFETCH_DISTANCE));
                if draw != current.draw.index {
                    self.scratch.queue.flush(current.draw, &mut self.shading);
                    current = Current::new(&frame.draws[draw], self.shading.origin);
                    if current.is_in_order() {
                        self.shade_visible();
                    }
                }
                self.paint::<V>(current, primitive, address);
            }
            if frame.log.is_abandoned() {
                break;
            }
        }
        self.scratch.merged = merged;
        self.scratch.queue.flush(current.draw, &mut self.shading);
        self.shade_visible();
    }
}

impl Painter<'_, '_> {
    /// Out of line, so that it does not crowd the loop over primitives.
    fn shade_visible(&mut self) {
        struct Flush<'p, 'a, 's>(&'p mut Painter<'a, 's>);

        impl Task for Flush<'_, '_, '_> {
            type Output = ();

            #[inline(always)]
            fn run<V: Vector>(self) {
                let Painter { scratch, shading, .. } = self.0;
                scratch.visibility.flush::<V>(&mut scratch.queue, shading);
            }
        }

        simd::dispatch(self.shading.frame.width, Flush(self));
    }

    #[inline(always)]
    fn paint<V: Vector>(&mut self, current: Current<'_>, primitive: &Primitive, address: *const Primitive) {
        let (TileScratch { visibility, queue, coverage, .. }, shading) = (&mut *self.scratch, &mut self.shading);
        let (planes, layout) = (&shading.frame.planes, current.draw.layout);
        let (samples, first_quad, mut touched) = (planes.samples.positions(), queue.len, Bounds::NOTHING);
        if layout.schedule == Schedule::Deferred {
            visibility.add(current.draw, address);
        }
        for (sample, &within) in samples.iter().enumerate() {
            let origin = (shading.origin << SUBPIXEL_BITS) + IVec2::from(within);
            let Some(scan) = Scan::new(primitive, origin, current.allowed) else { continue };
            // Without a test there may be no plane of depth, and any will do.
            let depths =
                plane_at(shading.tile, current.test.map_or(0, |_| sample * planes.sample_words() + planes.depth));
            match layout.schedule {
                Schedule::Deferred => {
                    scan.run::<V>(current.test, depths, &mut visibility.stamp(layout.granularity, sample, scan.pixels))
                }
                _ if !layout.has_fragment_kernel => scan.run::<V>(current.test, depths, &mut DepthOnly),
                _ if samples.len() == 1 => scan.run::<V>(current.test, depths, &mut queue.quads()),
                _ => {
                    (coverage.sample, touched) = (sample, touched.join(scan.pixels));
                    scan.run::<V>(current.test, depths, coverage);
                }
            }
        }
        if !touched.is_empty() {
            let mut quads = queue.quads();
            for word in words_around(touched).flat_map(|words| words.step_by(simd::LANES)) {
                quads.push(word, [0, 1].map(|side| std::mem::take(&mut coverage.quads[word / 4 + side])));
            }
        }
        if queue.len > first_quad {
            queue.finish_primitive(first_quad, address, layout.merged_quads);
            if queue.len >= SLICE / 2 {
                queue.flush(current.draw, shading);
            }
        }
    }
}
