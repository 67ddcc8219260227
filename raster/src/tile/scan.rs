//! Finds the pixels of a tile at which a primitive covers one sample and passes the depth test, a 4x2 block at a time.
//!
//! Edge functions are exact integers, so triangles that share an edge never both cover a sample, nor both miss it.

use super::Bounds;
use super::planes::{Plane, TILE_PIXELS, column_word, row_word};
use crate::simd::{LANES, Vector};
use crate::{Compare, Depth};
use glam::IVec2;
use qlpipe_jit::abi::{Corner, Primitive, SUBPIXEL_BITS, TILE_SIZE};
use std::cmp::Ordering;

const BLOCK: IVec2 = IVec2::new(4, 2);
const LANE_X: [i32; LANES] = [0, 1, 0, 1, 2, 3, 2, 3];
const LANE_Y: [i32; LANES] = [0, 0, 1, 1, 0, 0, 1, 1];
const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// An edge function beyond this keeps its sign over a whole tile, so it can be clamped to fit 32 bits.
const FAR: i64 = 1 << 30;

/// A triangle whose samples span no more pixels than this has sides shorter than 2^14 steps along each axis.
const SMALL: i32 = 62;

/// Up to this width, doing the work of an empty block costs less than a mispredicted branch around it.
const NARROW: u32 = 12;

/// What receives the blocks.
pub(super) trait Sink {
    /// `passed` is a mask of the lanes of the block that starts at `word`.
    fn block<V: Vector>(&mut self, word: usize, passed: V);
}

/// Any depth comparison as one test. Depths are not negative, so they order as their bits do, and each comparison
/// accepts one range of differences. With wrapping that is true even of "not equal".
#[derive(Clone, Copy)]
pub(super) struct DepthTest {
    /// Moves the range to start at the least integer.
    shift: i32,
    limit: i32,
    /// All ones if depth is written. If the compiler knew that it is a mask, it would pack and unpack it in each block.
    write: i32,
    /// What a primitive's depth is clamped to.
    range: [f32; 2],
}

impl DepthTest {
    pub fn new(Depth { compare, write }: Depth) -> Self {
        let reach = |order| if compare.accepts(order) { 1u32 << 30 } else { 0 };
        let (less, equal, greater) =
            (reach(Ordering::Less), u32::from(compare.accepts(Ordering::Equal)), reach(Ordering::Greater));
        let (start, len) = match compare {
            Compare::NotEqual => (1, u32::MAX),
            Compare::Greater => (1, greater),
            _ => (-(less as i32), less + equal + greater),
        };
        Self {
            shift: i32::MIN.wrapping_sub(start),
            limit: i32::MIN.wrapping_add_unsigned(len),
            write: std::hint::black_box(-i32::from(write)),
            range: [0.0, 1.0],
        }
    }

    pub fn within(self, range: [f32; 2]) -> Self {
        Self { range, ..self }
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
    fn side(from: &Corner, to: &Corner, start: IVec2) -> Self {
        let (a, b) = (from.y - to.y, to.x - from.x);
        let is_top_or_left = (a > 0) | ((a == 0) & (b > 0));
        let exact = i64::from(a) * i64::from(start.x - from.x) + i64::from(b) * i64::from(start.y - from.y);
        Self::new(a, b, ((exact - i64::from(!is_top_or_left)) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32)
    }

    /// The same for a triangle so small that the whole function fits 32 bits. `samples` are the first block's.
    #[inline(always)]
    fn short_side(from: &Corner, to: &Corner, samples: [V; 2]) -> Self {
        let (x, y) = (V::splat(from.x), V::splat(from.y));
        let (a, b) = (y.subtract(V::splat(to.y)), V::splat(to.x).subtract(x));
        let bias = V::splat(1).greater(a.shift_left::<16>().add(b));
        let value = a.multiply(samples[0].subtract(x)).add(b.multiply(samples[1].subtract(y))).add(bias);
        Self {
            value,
            across: a.shift_left::<{ SUBPIXEL_BITS as i32 + 2 }>(),
            down: b.shift_left::<{ SUBPIXEL_BITS as i32 + 1 }>(),
        }
    }
}

/// One sample of one primitive in one tile.
pub(super) struct Scan<'a> {
    primitive: &'a Primitive,
    /// The sample of the tile's first pixel, in sub-pixel steps.
    origin: IVec2,
    /// The tile's pixels whose sample may be covered.
    pub pixels: Bounds,
    /// Whether the sides of a triangle are not enough to keep within `pixels`.
    is_boxed: bool,
    is_small: bool,
}

impl<'a> Scan<'a> {
    /// `allowed` is the draw's pixels, counted from the tile's first.
    #[inline(always)]
    pub fn new(primitive: &'a Primitive, origin: IVec2, allowed: Bounds) -> Option<Self> {
        let steps = Bounds::around(primitive).moved(PIXEL - 1 - origin);
        let own = Bounds { min: steps.min >> SUBPIXEL_BITS, max: steps.max >> SUBPIXEL_BITS };
        let in_tile = own.meet(Bounds { min: IVec2::ZERO, max: IVec2::splat(TILE_SIZE as i32) });
        let pixels = in_tile.meet(allowed);
        let is_boxed = (primitive.info & Primitive::RECTANGLE != 0) | (pixels != in_tile);
        let is_small = (own.max - own.min).max_element() <= SMALL;
        (!pixels.is_empty()).then_some(Self { primitive, origin, pixels, is_boxed, is_small })
    }

    /// Hands the blocks to `sink`, after testing and writing the sample's plane of depth if there is a test.
    #[inline(always)]
    pub fn run<V: Vector>(&self, test: Option<DepthTest>, depths: &mut Plane, sink: &mut impl Sink) {
        let first = self.pixels.min & -BLOCK;
        let (start, [a, b, c]) = (self.origin + first * PIXEL, &self.primitive.corners);
        let samples = [
            V::splat(start.x).add(V::from_array(const { scaled(LANE_X) })),
            V::splat(start.y).add(V::from_array(const { scaled(LANE_Y) })),
        ];
        let mut sides = match self.is_small {
            true => [Edge::short_side(a, b, samples), Edge::short_side(b, c, samples), Edge::short_side(c, a, samples)],
            false => [Edge::side(a, b, start), Edge::side(b, c, start), Edge::side(c, a, start)],
        };
        if !self.is_boxed {
            return self.blocks(samples, sides, test, depths, sink);
        }
        if self.primitive.info & Primitive::RECTANGLE != 0 {
            if (self.pixels.min | self.pixels.max) & (BLOCK - 1) == IVec2::ZERO {
                return self.blocks(samples, [], test, depths, sink);
            }
            sides = [Edge::new(0, 0, 0); 3];
        }
        let (before, last) = (first - self.pixels.min, self.pixels.max - 1 - first);
        let (left, top) = (Edge::new(1, 0, before.x), Edge::new(0, 1, before.y));
        let (right, bottom) = (Edge::new(-1, 0, last.x), Edge::new(0, -1, last.y));
        self.blocks(samples, [sides[0], sides[1], sides[2], left, top, right, bottom], test, depths, sink);
    }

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
        const ROWS: usize = row_word(TILE_SIZE - BLOCK.y as usize);
        let Primitive { corners: [corner, ..], depth, slope, .. } = self.primitive;
        let (depth, slope) = (V::float(*depth), [V::float(slope[0]), V::float(slope[1])]);
        let first_xs = samples[0].subtract(V::splat(corner.x)).to_float();
        let mut ys = samples[1].subtract(V::splat(corner.y)).to_float();
        let (first, last) = (self.pixels.min.as_uvec2(), self.pixels.max.as_uvec2() - 1);
        let (first_column, last_column) =
            (column_word(first.x as usize) & COLUMNS, column_word(last.x as usize) & COLUMNS);
        let (mut row, last_row) = (row_word(first.y as usize) & ROWS, row_word(last.y as usize) & ROWS);
        let skips_empty = last.x - first.x >= NARROW;
        loop {
            let (mut sides, mut xs, mut column, rise) = (edges, first_xs, first_column, slope[1].float_multiply(ys));
            loop {
                let mut outside = V::splat(0);
                for edge in &mut sides {
                    outside = outside.or(edge.value);
                    edge.value = edge.value.add(edge.across);
                }
                if !skips_empty || outside.signs() != 0xff {
                    let (word, mut passed) = ((row | column) % TILE_PIXELS, outside.greater(V::splat(-1)));
                    if let Some(test) = test {
                        let own = depth.float_add(slope[0].float_multiply(xs).float_add(rise));
                        let (own, stored) = (
                            own.float_max(V::float(test.range[0])).float_min(V::float(test.range[1])),
                            V::load(depths, word),
                        );
                        let nearer = own.subtract(stored);
                        passed = passed.and(V::splat(test.limit).greater(nearer.add(V::splat(test.shift))));
                        stored.add(nearer.and(V::splat(test.write)).and(passed)).store(depths, word);
                    }
                    sink.block(word, passed);
                }
                if column == last_column {
                    break;
                }
                // Subtracting the mask carries across the gaps in it.
                (xs, column) =
                    (xs.float_add(V::float((BLOCK.x * PIXEL) as f32)), column.wrapping_sub(COLUMNS) & COLUMNS);
            }
            if row == last_row {
                break;
            }
            for edge in &mut edges {
                edge.value = edge.value.add(edge.down);
            }
            (ys, row) = (ys.float_add(V::float((BLOCK.y * PIXEL) as f32)), row.wrapping_sub(ROWS) & ROWS);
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
