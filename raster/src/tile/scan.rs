//! Finds the pixels of a tile at which a primitive of any size covers one sample and passes the depth test.
//!
//! Edge functions are exact integers, so triangles that share an edge never both cover a sample, nor both miss it. The
//! blocks that no edge leaves wholly outside are listed first, so that only the end of each loop is mispredicted.

use super::block::{
    Block, BlockNumbers, COLUMNS, LANE_PIXELS, PIXEL, PIXEL_BITS, SampleBlock, Sink, halves, lane_steps,
};
use super::depth::DepthTest;
use super::planes::{Plane, TILE_BOUNDS};
use crate::context::Bounds;
use crate::simd::{LANE_NUMBERS, Vector};
use glam::IVec2;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS, ScreenVertex, TILE_SIZE};

/// An edge function beyond this keeps its sign over a whole tile, so it can be clamped to fit 32 bits.
const FAR: i64 = 1 << 30;

const MAX_ROWS: usize = TILE_SIZE / 2;

/// `factors · pixel + constant`, which is not negative inside. Pixels count from the tile's first.
#[derive(Clone, Copy)]
struct Edge {
    factors: IVec2,
    constant: i32,
}

impl Edge {
    /// The side of a triangle, with the first pixel's sample at `start`. Samples are whole pixels apart, so the sub-pixel
    /// bits of the function never change and can be dropped.
    #[inline(always)]
    fn between(from: &ScreenVertex, to: &ScreenVertex, start: IVec2) -> Self {
        let (a, b) = (from.y - to.y, to.x - from.x);
        let is_top_or_left = (a > 0) | ((a == 0) & (b > 0));
        let exact = i64::from(a) * i64::from(start.x - from.x) + i64::from(b) * i64::from(start.y - from.y);
        let constant = ((exact - i64::from(!is_top_or_left)) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32;
        Self { factors: IVec2::new(a, b), constant }
    }

    /// Whether all of these pixels are inside.
    #[inline(always)]
    fn accepts(self, pixels: Bounds) -> bool {
        (self.factors * pixels.min).min(self.factors * (pixels.max - 1)).element_sum() + self.constant >= 0
    }
}

/// An edge's function as a sum of three terms: for the lane, for the block's column, and for its row.
#[derive(Clone, Copy)]
struct EdgeTerms<V> {
    lanes: V,
    columns: [i32; COLUMNS],
    rows: [i32; MAX_ROWS],
    /// The greatest and the least of `lanes`.
    greatest: i32,
    least: i32,
}

impl<V: Vector> EdgeTerms<V> {
    #[inline(always)]
    fn new(Edge { factors, constant }: Edge) -> Self {
        let (size, numbers) = (Block::size::<V>(), V::from_array(LANE_NUMBERS));
        let (across, down) = (V::splat(factors.x), V::splat(factors.y));
        let lanes = across.multiply(V::from_array(LANE_PIXELS[0])).add(down.multiply(V::from_array(LANE_PIXELS[1])));
        let (mut columns, mut rows) = ([0; COLUMNS], [0; MAX_ROWS]);
        for at in (0..COLUMNS).step_by(V::LANES) {
            across.multiply(numbers.add(V::splat(at as i32)).multiply(V::splat(size.x))).store(&mut columns, at);
        }
        for at in (0..TILE_SIZE / size.y as usize).step_by(V::LANES) {
            let ys = numbers.add(V::splat(at as i32)).multiply(V::splat(size.y));
            down.multiply(ys).add(V::splat(constant)).store(&mut rows, at);
        }
        let (greatest, least) = (factors.max(IVec2::ZERO).dot(size - 1), factors.min(IVec2::ZERO).dot(size - 1));
        Self { lanes, columns, rows, greatest, least }
    }
}

/// The columns whose bits are set, which follow each other: the first and how many. With none, the first is [`COLUMNS`].
#[inline(always)]
fn run_of(bits: u32) -> (usize, usize) {
    ((bits | 1 << COLUMNS).trailing_zeros() as usize, bits.count_ones() as usize)
}

/// One sample of one primitive in one tile.
pub(super) struct Scan<'a> {
    primitive: &'a Primitive,
    /// The sample of the tile's first pixel, in sub-pixel steps.
    origin: IVec2,
    /// The tile's pixels whose sample may be covered.
    pixels: Bounds,
    /// Whether it extends beyond what its draw may touch.
    is_scissored: bool,
}

impl<'a> Scan<'a> {
    /// `allowed` is the pixels that the draw may touch, relative to the tile.
    #[inline(always)]
    pub fn new(primitive: &'a Primitive, origin: IVec2, allowed: Bounds) -> Option<Self> {
        let steps = Bounds::around(primitive).translated(PIXEL - 1 - origin);
        let own = Bounds { min: steps.min >> SUBPIXEL_BITS, max: steps.max >> SUBPIXEL_BITS };
        let in_tile = own.intersect(TILE_BOUNDS);
        let pixels = in_tile.intersect(allowed);
        (!pixels.is_empty()).then_some(Self { primitive, origin, pixels, is_scissored: pixels != in_tile })
    }

    /// Whether the primitive covers its sample in all of these pixels of the tile.
    #[inline(always)]
    pub fn covers(&self, pixels: Bounds) -> bool {
        self.pixels == pixels && self.edges().into_iter().flatten().all(|edge| edge.accepts(pixels))
    }

    /// A rectangle has none.
    #[inline(always)]
    fn edges(&self) -> Option<[Edge; 3]> {
        let ([a, b, c], origin) = (&self.primitive.corners, self.origin);
        (self.primitive.info & Primitive::RECTANGLE == 0)
            .then(|| [Edge::between(a, b, origin), Edge::between(b, c, origin), Edge::between(c, a, origin)])
    }

    /// Hands the blocks to `sink`, after testing and writing depth if there is a test. `depths` is the sample's number
    /// and its plane.
    #[inline(always)]
    pub fn run<V: Vector, S: Sink>(
        &self,
        list: &mut BlockNumbers,
        test: Option<DepthTest>,
        depths: (usize, &mut Plane),
        sink: &mut S,
    ) {
        let takes_spans = S::TAKES_SPANS && test.is_none() && !self.is_scissored;
        if let Some([ab, bc, ca]) = self.edges()
            && !(ab.accepts(self.pixels) & bc.accepts(self.pixels) & ca.accepts(self.pixels))
        {
            let edges = [EdgeTerms::<V>::new(ab), EdgeTerms::new(bc), EdgeTerms::new(ca)];
            let len = match takes_spans {
                true => self.list::<V, 3, true>(&edges, list, sink),
                false => self.list::<V, 3, false>(&edges, list, sink),
            };
            return self.blocks(&edges, self.is_scissored, &list[..len], test, depths, sink);
        }
        let has_ragged_box = (self.pixels.min | self.pixels.max) & (Block::size::<V>() - 1) != IVec2::ZERO;
        let len = match takes_spans && !has_ragged_box {
            true => self.list::<V, 0, true>(&[], list, sink),
            false => self.list::<V, 0, false>(&[], list, sink),
        };
        self.blocks::<V, 0>(&[], has_ragged_box, &list[..len], test, depths, sink);
    }

    /// Lists the blocks of the bounding box that no edge leaves wholly outside. In each row they follow each other. With
    /// `SPANS`, those that are wholly inside go to `sink` instead, as one span for each row.
    #[inline(always)]
    fn list<V: Vector, const N: usize, const SPANS: bool>(
        &self,
        edges: &[EdgeTerms<V>; N],
        list: &mut BlockNumbers,
        sink: &mut impl Sink,
    ) -> usize {
        let size = Block::size::<V>().as_uvec2();
        let (first, last) = (self.pixels.min.as_uvec2() / size, (self.pixels.max - 1).as_uvec2() / size);
        let (in_box, mut len) = ((2u32 << last.x) - (1 << first.x), 0);
        let mut add = |row: usize, (first, count): (usize, usize)| {
            for at in (0..COLUMNS).step_by(V::LANES) {
                let start = V::splat((row * COLUMNS + first + at) as i32);
                start.add(V::from_array(LANE_NUMBERS)).store(list, len + at);
            }
            len += count;
        };
        for row in first.y as usize..last.y as usize + 1 {
            let (mut touched, mut inside) = (in_box, in_box);
            for at in (0..COLUMNS).step_by(V::LANES) {
                let (mut at_best, mut at_worst) = (V::splat(0), V::splat(0));
                for edge in edges {
                    let corner = V::load(&edge.columns, at).add(V::splat(edge.rows[row % MAX_ROWS]));
                    at_best = at_best.or(corner.add(V::splat(edge.greatest)));
                    at_worst = at_worst.or(corner.add(V::splat(edge.least)));
                }
                touched &= !(at_best.movemask() << at);
                inside &= !(at_worst.movemask() << at);
            }
            let touched @ (first, count) = run_of(touched);
            if SPANS {
                let (first_inside, count_inside) = run_of(inside);
                let left = count.min(first_inside - first);
                sink.span::<V>(row * COLUMNS + first_inside, count_inside);
                add(row, (first, left));
                add(row, (first_inside + count_inside, count - left - count_inside));
            } else {
                add(row, touched);
            }
        }
        len
    }

    #[inline(always)]
    fn blocks<V: Vector, const N: usize>(
        &self,
        edges: &[EdgeTerms<V>; N],
        tests_box: bool,
        list: &[i32],
        test: Option<DepthTest>,
        (sample, depths): (usize, &mut Plane),
        sink: &mut impl Sink,
    ) {
        let Primitive { corners: [corner, ..], depth, slope, .. } = self.primitive;
        let (depth, slope) = (V::float(*depth), [V::float(slope[0]), V::float(slope[1])]);
        let [xs, ys] = lane_steps::<V>(self.origin - IVec2::new(corner.x, corner.y));
        let (xs, ys, [across, down]) = (xs.to_float(), ys.to_float(), lane_steps::<V>(IVec2::ZERO));
        let [min, max] = [self.pixels.min, self.pixels.max - 1].map(|pixel| (pixel.x | pixel.y << 16) * PIXEL);
        let (after_min, before_max) =
            (halves(across, down).subtract(V::splat(min)), V::splat(max).subtract(halves(across, down)));
        let bits = V::from_array(PIXEL_BITS).multiply(V::splat(1 << (4 * sample)));
        for &number in list {
            let (block, mut outside) = (Block::numbered::<V>(number), V::splat(0));
            for edge in edges {
                let (column, row) =
                    (edge.columns[number as usize % COLUMNS], edge.rows[number as usize / COLUMNS % MAX_ROWS]);
                outside = outside.or(edge.lanes.add(V::splat(column)).add(V::splat(row)));
            }
            if tests_box {
                // A borrow from the high half happens only where the low half is outside already.
                let both = after_min.add(V::splat(block.halves)).or(before_max.subtract(V::splat(block.halves)));
                outside = outside.or(both).or(both.shift_left::<16>());
            }
            let mut passed = outside.greater(V::splat(-1)).opaque();
            let own = SampleBlock { primitive: 0, sample, word: block.word() };
            if let Some(test) = test {
                let run = slope[0].float_multiply(xs.float_add(V::float(block.floats[0])));
                let rise = slope[1].float_multiply(ys.float_add(V::float(block.floats[1])));
                passed = test.run(
                    depth.float_add(run.float_add(rise)),
                    [passed, sink.drawn_later(own)],
                    depths,
                    block.word(),
                );
            }
            sink.sample(own, passed);
            sink.block(0, block.word(), passed.and(bits));
        }
    }
}
