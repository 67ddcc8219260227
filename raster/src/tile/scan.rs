//! Finds the pixels of a tile at which any primitive covers one sample and passes the depth test, a 4x2 block at a time.
//!
//! Edge functions are exact integers, so triangles that share an edge never both cover a sample, nor both miss it.

use super::planes::{Plane, TILE_PIXELS, column_word, row_word};
use crate::context::Bounds;
use crate::simd::{LANES, Vector};
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS, ScreenVertex, TILE_SIZE};
use qlpipe_jit::state::{Compare, Depth};
use std::cmp::Ordering;
use std::ops::Range;

pub(super) const BLOCK: IVec2 = IVec2::new(4, 2);
pub(super) const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// The x and the y of each lane's pixel in its block, in sub-pixel steps.
pub(super) const LANE_STEPS: [[i32; LANES]; 2] = [scaled([0, 1, 0, 1, 2, 3, 2, 3]), scaled([0, 0, 1, 1, 0, 0, 1, 1])];

/// An edge function beyond this keeps its sign over a whole tile, so it can be clamped to fit 32 bits.
const FAR: i64 = 1 << 30;

/// What receives the blocks.
pub(super) trait Sink {
    /// `passed` is a mask of the lanes of the block that starts at `word`. `primitive` counts those that are scanned
    /// together.
    fn block<V: Vector>(&mut self, primitive: usize, word: usize, passed: V);
}

/// Any depth comparison as one test. Depths are not negative, so they order as their bits do, and each comparison
/// accepts one range of differences. With wrapping that is true even of "not equal".
#[derive(Clone, Copy)]
pub(super) struct DepthTest {
    /// Moves the range to start at the least integer.
    shift: i32,
    limit: i32,
    /// All ones if depth is written.
    write: i32,
    /// What a primitive's depth is clamped to.
    range: [f32; 2],
    /// What a depth of 1 is in the plane if that holds integers, or 0 if it holds floats.
    scale: f32,
}

impl DepthTest {
    pub fn new(Depth { compare, write }: Depth) -> Self {
        let span = |order| if compare.accepts(order) { 1u32 << 30 } else { 0 };
        let (less, equal, greater) =
            (span(Ordering::Less), u32::from(compare.accepts(Ordering::Equal)), span(Ordering::Greater));
        let (start, len) = match compare {
            Compare::NotEqual => (1, u32::MAX),
            Compare::Greater => (1, greater),
            _ => (-(less as i32), less + equal + greater),
        };
        Self {
            shift: i32::MIN.wrapping_sub(start),
            limit: i32::MIN.wrapping_add_unsigned(len),
            write: -i32::from(write),
            range: [0.0, 1.0],
            scale: 0.0,
        }
    }

    pub fn within(self, range: [f32; 2], scale: f32) -> Self {
        Self { range, scale, ..self }
    }

    /// Tests and writes the `covered` lanes of the block at `word`, and returns those that passed.
    #[inline(always)]
    pub fn run<V: Vector>(self, own: V, covered: V, depths: &mut Plane, word: usize) -> V {
        let stored = V::load(depths, word);
        let mut own = own.float_max(V::float(self.range[0])).float_min(V::float(self.range[1]));
        if self.scale.to_bits() != 0 {
            own = own.float_multiply(V::float(self.scale)).round().opaque();
        }
        let nearer = own.subtract(stored);
        let passed = covered.and(V::splat(self.limit).greater(nearer.add(V::splat(self.shift))).opaque());
        stored.add(nearer.and(V::splat(self.write).opaque()).and(passed)).store(depths, word);
        passed
    }
}

/// A function of x and y that is not negative inside, over the lanes of a block.
#[derive(Clone, Copy)]
struct Edge<V> {
    value: V,
    across: V,
    down: V,
}

impl<V: Vector> Edge<V> {
    /// `a * x + b * y + c`, where x and y count pixels from the first block.
    #[inline(always)]
    fn new(a: i32, b: i32, c: i32) -> Self {
        let (a, b) = (V::splat(a), V::splat(b));
        let (twice, odd_column, far_columns) =
            (a.add(a), V::from_array([0, -1, 0, -1, 0, -1, 0, -1]), V::from_array([0, 0, 0, 0, -1, -1, -1, -1]));
        let in_block =
            a.and(odd_column).add(twice.and(far_columns)).add(b.and(V::from_array([0, 0, -1, -1, 0, 0, -1, -1])));
        Self { value: V::splat(c).add(in_block), across: twice.add(twice), down: b.add(b) }
    }

    /// The side of a triangle, with the first block's sample at `start`. Samples are whole pixels apart, so the
    /// sub-pixel bits of the function never change and can be dropped.
    #[inline(always)]
    fn side(from: &ScreenVertex, to: &ScreenVertex, start: IVec2) -> Self {
        let (a, b) = (from.y - to.y, to.x - from.x);
        let is_top_or_left = (a > 0) | ((a == 0) & (b > 0));
        let exact = i64::from(a) * i64::from(start.x - from.x) + i64::from(b) * i64::from(start.y - from.y);
        Self::new(a, b, ((exact - i64::from(!is_top_or_left)) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32)
    }
}

/// An edge's greatest value in each of a row's blocks, which says which of them it leaves wholly outside.
#[derive(Clone, Copy)]
struct TrivialReject<V> {
    /// A lane for each block.
    blocks: [V; 2],
    /// From the greatest value in a block to that in each of its lanes.
    to_lanes: V,
}

impl<V: Vector> TrivialReject<V> {
    #[inline(always)]
    fn of(edge: Edge<V>) -> Self {
        let greatest = V::splat(edge.value.to_array().into_iter().fold(i32::MIN, i32::max));
        let near = greatest.add(edge.across.multiply(V::from_array([0, 1, 2, 3, 4, 5, 6, 7])));
        Self { blocks: [near, near.add(edge.across.shift_left::<3>())], to_lanes: edge.value.subtract(greatest) }
    }
}

/// Of `blocks`, counted from the edges' first, the run of rows that no edge leaves wholly outside.
#[inline(always)]
fn rows_within<V: Vector>(edges: &[Edge<V>], rejects: &[TrivialReject<V>], blocks: UVec2) -> Range<u32> {
    const VECTORS: usize = TILE_SIZE / BLOCK.y as usize / LANES;
    let mut outside = [V::splat(0); VECTORS];
    for (edge, reject) in edges.iter().zip(rejects) {
        let gain = edge.across.and(edge.across.greater(V::splat(0))).multiply(V::splat(blocks.x as i32 - 1));
        let greatest = edge.value.subtract(reject.to_lanes).add(gain);
        let mut rows = greatest.add(edge.down.multiply(V::from_array([0, 1, 2, 3, 4, 5, 6, 7])));
        for outside in &mut outside {
            (*outside, rows) = (outside.or(rows), rows.add(edge.down.shift_left::<3>()));
        }
    }
    let mut run = u32::MAX >> (u32::BITS - blocks.y);
    for (at, outside) in outside.into_iter().enumerate() {
        run &= !(outside.movemask() << (at * LANES));
    }
    let first = run.trailing_zeros() % u32::BITS;
    first..first + run.count_ones()
}

/// One sample of one primitive in one tile.
pub(super) struct Scan<'a> {
    primitive: &'a Primitive,
    /// The sample of the tile's first pixel, in sub-pixel steps.
    origin: IVec2,
    /// The tile's pixels whose sample may be covered.
    pub pixels: Bounds,
    /// Whether it extends beyond what its draw may touch.
    is_scissored: bool,
}

impl<'a> Scan<'a> {
    /// `allowed` is the pixels that the draw may touch, relative to the tile.
    #[inline(always)]
    pub fn new(primitive: &'a Primitive, origin: IVec2, allowed: Bounds) -> Option<Self> {
        let steps = Bounds::around(primitive).translated(PIXEL - 1 - origin);
        let own = Bounds { min: steps.min >> SUBPIXEL_BITS, max: steps.max >> SUBPIXEL_BITS };
        let in_tile = own.intersect(Bounds { min: IVec2::ZERO, max: IVec2::splat(TILE_SIZE as i32) });
        let pixels = in_tile.intersect(allowed);
        (!pixels.is_empty()).then_some(Self { primitive, origin, pixels, is_scissored: pixels != in_tile })
    }

    /// Hands the blocks to `sink`, after testing and writing the sample's plane of depth if there is a test.
    #[inline(always)]
    pub fn run<V: Vector>(&self, test: Option<DepthTest>, depths: &mut Plane, sink: &mut impl Sink) {
        let first = self.pixels.min & -BLOCK;
        let (start, [a, b, c]) = (self.origin + first * PIXEL, &self.primitive.corners);
        let samples =
            [V::splat(start.x).add(V::from_array(LANE_STEPS[0])), V::splat(start.y).add(V::from_array(LANE_STEPS[1]))];
        let is_rectangle = self.primitive.info & Primitive::RECTANGLE != 0;
        if is_rectangle && (self.pixels.min | self.pixels.max) & (BLOCK - 1) == IVec2::ZERO {
            return self.blocks(samples, [], test, depths, sink);
        }
        let (before, last) = (first - self.pixels.min, self.pixels.max - 1 - first);
        let (left, top) = (Edge::new(1, 0, before.x), Edge::new(0, 1, before.y));
        let (right, bottom) = (Edge::new(-1, 0, last.x), Edge::new(0, -1, last.y));
        if is_rectangle {
            return self.blocks(samples, [left, top, right, bottom], test, depths, sink);
        }
        let [ab, bc, ca] = [Edge::side(a, b, start), Edge::side(b, c, start), Edge::side(c, a, start)];
        match self.is_scissored {
            true => self.blocks(samples, [ab, bc, ca, left, top, right, bottom], test, depths, sink),
            false => self.blocks(samples, [ab, bc, ca], test, depths, sink),
        }
    }

    /// Of a triangle, it visits only the run of rows, and the run of blocks in each, that no edge leaves wholly outside.
    #[inline(always)]
    fn blocks<V: Vector, const N: usize>(
        &self,
        samples: [V; 2],
        mut edges: [Edge<V>; N],
        test: Option<DepthTest>,
        depths: &mut Plane,
        sink: &mut impl Sink,
    ) {
        const COLUMNS: usize = column_word(TILE_SIZE - BLOCK.x as usize);
        let Primitive { corners: [corner, ..], depth, slope, .. } = self.primitive;
        let (depth, slope) = (V::float(*depth), [V::float(slope[0]), V::float(slope[1])]);
        let first_xs = samples[0].subtract(V::splat(corner.x));
        let mut ys = samples[1].subtract(V::splat(corner.y)).to_float();
        let (first, last) = ((self.pixels.min / BLOCK).as_uvec2(), ((self.pixels.max - 1) / BLOCK).as_uvec2());
        let mut rejects = [TrivialReject { blocks: [ys; 2], to_lanes: ys }; N];
        let skips = !matches!(N, 0 | 4);
        for edge in 0..N * usize::from(skips) {
            rejects[edge] = TrivialReject::of(edges[edge]);
        }
        let mut rows = 0..last.y - first.y + 1;
        if skips {
            rows = rows_within(&edges, &rejects, last - first + 1);
            let skipped = V::splat(rows.start as i32);
            for (edge, reject) in edges.iter().zip(&mut rejects) {
                let step = edge.down.multiply(skipped);
                reject.blocks = [reject.blocks[0].add(step), reject.blocks[1].add(step)];
            }
            ys = ys.float_add(V::float((rows.start as i32 * BLOCK.y * PIXEL) as f32));
        }
        for row in first.y + rows.start..first.y + rows.end {
            let (mut sides, mut skipped, mut count) = (edges, 0, last.x - first.x + 1);
            if skips {
                let mut outside = [V::splat(0); 2];
                for TrivialReject { blocks: [near, far], .. } in rejects {
                    outside = [outside[0].or(near), outside[1].or(far)];
                }
                let run = !(outside[0].movemask() + (outside[1].movemask() << LANES)) & ((1 << count) - 1);
                (skipped, count) = (run.trailing_zeros() % 16, run.count_ones());
                for ((side, reject), edge) in sides.iter_mut().zip(&mut rejects).zip(&edges) {
                    let greatest =
                        [reject.blocks[0].to_array(), reject.blocks[1].to_array()].as_flattened()[skipped as usize];
                    side.value = reject.to_lanes.add(V::splat(greatest));
                    reject.blocks = [reject.blocks[0].add(edge.down), reject.blocks[1].add(edge.down)];
                }
            }
            let mut column = column_word(((first.x + skipped) * BLOCK.x as u32) as usize);
            let mut xs = first_xs.add(V::splat(skipped as i32 * BLOCK.x * PIXEL)).to_float();
            let (row, rise) = (row_word((row * BLOCK.y as u32) as usize), slope[1].float_multiply(ys));
            for _ in 0..count {
                let mut outside = V::splat(0);
                for edge in &mut sides {
                    outside = outside.or(edge.value);
                    edge.value = edge.value.add(edge.across);
                }
                let (word, mut passed) = ((row | column) % TILE_PIXELS, outside.greater(V::splat(-1)).opaque());
                if let Some(test) = test {
                    passed =
                        test.run(depth.float_add(slope[0].float_multiply(xs).float_add(rise)), passed, depths, word);
                }
                sink.block(0, word, passed);
                // Subtracting the mask carries across the gaps in it.
                (xs, column) =
                    (xs.float_add(V::float((BLOCK.x * PIXEL) as f32)), column.wrapping_sub(COLUMNS) & COLUMNS);
            }
            for edge in &mut edges {
                edge.value = edge.value.add(edge.down);
            }
            ys = ys.float_add(V::float((BLOCK.y * PIXEL) as f32));
        }
    }
}

/// Pixels as sub-pixel steps.
const fn scaled(mut lanes: [i32; LANES]) -> [i32; LANES] {
    let mut lane = 0;
    while lane < LANES {
        lanes[lane] *= PIXEL;
        lane += 1;
    }
    lanes
}
