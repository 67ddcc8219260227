//! Finds the pixels of a tile at which a primitive of any size covers one sample and passes the depth and stencil tests.
//!
//! Edge functions are exact integers, so triangles that share an edge never both cover a sample, nor both miss it. The
//! blocks that no edge leaves wholly outside are listed first, so that only the end of each loop is mispredicted.

use super::block::{
    Block, BlockNumbers, COLUMNS, LANE_PIXELS, MAX_BLOCKS, PIXEL, PIXEL_BITS, SampleBlock, Sink, halves, lane_steps,
};
use super::depth_stencil::{DepthStencil, TestedBlock, TestedPlanes};
use super::planes::TILE_BOUNDS;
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

/// Which blocks of a row are wanted. The answer may err by one at each end, in the direction that only costs a test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    /// All that no edge leaves wholly outside.
    Touched,
    /// Only such as lie wholly inside.
    Inside,
}

/// For a vector of rows from `row` on: the first wanted column and the one after the last, as floats to be rounded. They
/// lie within `limits`, and are in order.
#[inline(always)]
fn columns<V: Vector>(edges: &[EdgeTerms<V>], row: usize, wanted: Wanted, [least, greatest]: [V; 2]) -> [V; 2] {
    /// In columns. It is far more than the error of floats, where a crossing is in the tile.
    const MARGIN: f32 = 1.0 / 256.0;
    let margin = if wanted == Wanted::Touched { MARGIN } else { -MARGIN };
    let (mut first, mut end) = (least, greatest);
    for edge in edges {
        let corner = if wanted == Wanted::Touched { edge.greatest } else { edge.least };
        // With a half added, the function is positive inside and negative outside, and never zero.
        let at_start = V::load(&edge.rows, row).add(V::splat(corner)).to_float().float_add(V::float(0.5));
        // Treat a horizontal edge as crossing the row far outside the tile.
        let step = if edge.columns[1] == 0 { 0.25 / COLUMNS as f32 } else { edge.columns[1] as f32 };
        let crossing = at_start.float_multiply(V::float(-1.0 / step));
        let [to_first, to_end] = if step > 0.0 { [0.5 - margin, f32::MAX] } else { [f32::MIN, 0.5 + margin] };
        first = first.float_max(crossing.float_add(V::float(to_first)));
        end = end.float_min(crossing.float_add(V::float(to_end)));
    }
    let first = first.float_min(greatest);
    [first, end.float_max(first)]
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

    /// Hands the blocks to `sink`, after any tests. `planes` is the sample's number and its planes.
    #[inline(always)]
    pub fn run<V: Vector, S: Sink>(
        &self,
        list: &mut BlockNumbers,
        tests: &DepthStencil,
        planes: (usize, TestedPlanes<'_>),
        sink: &mut S,
    ) {
        let takes_spans = S::TAKES_SPANS && tests.is_empty();
        if let Some([ab, bc, ca]) = self.edges()
            && !(ab.accepts(self.pixels) & bc.accepts(self.pixels) & ca.accepts(self.pixels))
        {
            let edges = [EdgeTerms::<V>::new(ab), EdgeTerms::new(bc), EdgeTerms::new(ca)];
            let len = match takes_spans {
                true => self.list::<V, 3, true>(&edges, list, sink),
                false => self.list::<V, 3, false>(&edges, list, sink),
            };
            return self.blocks(&edges, self.is_scissored, &list[..len], tests, planes, sink);
        }
        let has_ragged_box = (self.pixels.min | self.pixels.max) & (Block::size::<V>() - 1) != IVec2::ZERO;
        let len = match takes_spans {
            true => self.list::<V, 0, true>(&[], list, sink),
            false => self.list::<V, 0, false>(&[], list, sink),
        };
        self.blocks::<V, 0, S>(&[], has_ragged_box, &list[..len], tests, planes, sink);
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
        let rows = first.y as usize..last.y as usize + 1;
        if N == 0 && !SPANS && last.x - first.x < V::LANES as u32 {
            // Points come this way, and most have a block or two.
            let (columns, mut len) = ((last.x - first.x) as usize + 1, 0);
            for start in rows.map(|row| row * COLUMNS + first.x as usize) {
                V::from_array(LANE_NUMBERS).add(V::splat(start as i32)).store(list, len % (2 * MAX_BLOCKS));
                len += columns;
            }
            return len;
        }
        // The blocks that lie wholly within the bounding box.
        let [min, max] =
            [self.pixels.min + size.as_ivec2() - 1, self.pixels.max].map(|at| (at.as_uvec2() / size).as_ivec2());
        let whole = Bounds { min, max };
        // For each row, the numbers of the first touched block and the one after the last, and the same for those inside.
        let [mut starts, mut ends, mut inner_starts, mut inner_ends] = [[0; MAX_ROWS]; 4];
        for row in (rows.start / V::LANES * V::LANES..rows.end).step_by(V::LANES) {
            let ys = V::from_array(LANE_NUMBERS).add(V::splat(row as i32));
            let numbers = ys.shift_left::<{ COLUMNS.ilog2() as i32 }>();
            let in_box = [V::float(first.x as f32), V::float((last.x + 1) as f32)];
            let touched = columns(edges, row, Wanted::Touched, in_box);
            touched[0].round().add(numbers).store(&mut starts, row);
            touched[1].round().add(numbers).store(&mut ends, row);
            if SPANS {
                let least = touched[0].float_max(V::float(whole.min.x as f32)).float_min(touched[1]);
                let greatest = touched[1].float_min(V::float(whole.max.x as f32)).float_max(least);
                let inside = columns(edges, row, Wanted::Inside, [least, greatest]);
                let is_whole = ys.greater(V::splat(whole.min.y - 1)).and(V::splat(whole.max.y).greater(ys));
                inside[0].round().add(numbers).store(&mut inner_starts, row);
                is_whole.select(inside[1], inside[0]).round().add(numbers).store(&mut inner_ends, row);
            }
        }
        let mut len = 0;
        let mut add = |start: i32, end: i32| {
            // Whole vectors are written, and one is nearly always enough.
            let numbers = V::from_array(LANE_NUMBERS).add(V::splat(start));
            numbers.store(list, len % (2 * MAX_BLOCKS));
            if V::LANES < COLUMNS && end - start > V::LANES as i32 {
                numbers.add(V::splat(V::LANES as i32)).store(list, len % (2 * MAX_BLOCKS) + V::LANES);
            }
            len += (end - start) as usize;
        };
        let rows = rows.map(|row| row % MAX_ROWS);
        if SPANS {
            sink.spans::<V>(rows.clone().map(|row| inner_starts[row] as usize..inner_ends[row] as usize));
        }
        for row in rows {
            if SPANS {
                add(starts[row], inner_starts[row]);
                add(inner_ends[row], ends[row]);
            } else {
                add(starts[row], ends[row]);
            }
        }
        len
    }

    #[inline(always)]
    fn blocks<V: Vector, const N: usize, S: Sink>(
        &self,
        edges: &[EdgeTerms<V>; N],
        tests_box: bool,
        list: &[i32],
        tests: &DepthStencil,
        (sample, mut planes): (usize, TestedPlanes<'_>),
        sink: &mut S,
    ) {
        let Primitive { corners: [corner, ..], depth, slope, info } = self.primitive;
        let (depth, slope) = (V::float(*depth), [V::float(slope[0]), V::float(slope[1])]);
        let [xs, ys] = lane_steps::<V>(self.origin - IVec2::new(corner.x, corner.y));
        let (xs, ys, [across, down]) = (xs.to_float(), ys.to_float(), lane_steps::<V>(IVec2::ZERO));
        let [min, max] = [self.pixels.min, self.pixels.max - 1].map(|pixel| (pixel.x | pixel.y << 16) * PIXEL);
        let (after_min, before_max) =
            (halves(across, down).subtract(V::splat(min)), V::splat(max).subtract(halves(across, down)));
        let (bits, tests) =
            (V::from_array(PIXEL_BITS).multiply(V::splat(1 << (4 * sample))), tests.for_primitive(*info));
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
            if !tests.is_empty() {
                let run = slope[0].float_multiply(xs.float_add(V::float(block.floats[0])));
                let rise = slope[1].float_multiply(ys.float_add(V::float(block.floats[1])));
                let (depths, drawn_later) = (depth.float_add(run.float_add(rise)), sink.drawn_later(own));
                let tested = TestedBlock { word: own.word, info: *info, depths, covered: passed, drawn_later };
                passed = tests.run(tested, &mut planes);
                // A large primitive is hidden in long stretches, so this is predicted well.
                if S::IS_QUEUE && passed.movemask() == 0 {
                    continue;
                }
            }
            sink.sample(own, passed);
            sink.block(0, block.word(), passed.and(bits));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Task, dispatch};
    use qlpipe_jit::Width;

    /// Checks the columns that are found for each row against the edge's exact function.
    struct CheckColumns(Edge);

    impl Task for CheckColumns {
        type Output = ();

        #[inline(always)]
        fn run<V: Vector>(self) {
            let (edge, limits) = (EdgeTerms::<V>::new(self.0), [V::float(0.0), V::float(COLUMNS as f32)]);
            for (wanted, corner) in [(Wanted::Touched, edge.greatest), (Wanted::Inside, edge.least)] {
                let [firsts, ends] = columns(&[edge], 0, wanted, limits);
                let (firsts, ends) = (firsts.round().to_array(), ends.round().to_array());
                for row in 0..V::LANES {
                    let found = firsts[row]..ends[row];
                    let holds = |column: i32| edge.rows[row] + edge.columns[column as usize] + corner >= 0;
                    let wrong: Vec<_> = (0..COLUMNS as i32).filter(|it| found.contains(it) != holds(*it)).collect();
                    let is_safe = wrong.iter().all(|&column| holds(column) == (wanted == Wanted::Inside));
                    assert!(is_safe && wrong.len() <= 1, "{found:?} for {}, {}", self.0.factors, self.0.constant);
                }
            }
        }
    }

    #[test]
    fn the_blocks_of_a_row_err_by_one_at_most_and_on_the_safe_side() {
        let slopes = [0, 1, 3, 255, 70_001, 8_191_999].into_iter().flat_map(|slope| [slope, -slope]);
        for factors in slopes.clone().flat_map(|x| slopes.clone().map(move |y| IVec2::new(x, y))) {
            // Edges that pass through the corners of blocks, and just beside them.
            let through = (0..TILE_SIZE as i32).flat_map(|x| [0, 1, 3].map(|y| -factors.dot(IVec2::new(x, y))));
            for constant in through.flat_map(|it| [it - 1, it, it + 1]).chain([-FAR as i32, FAR as i32]) {
                for width in Width::ALL.into_iter().filter(|&width| width <= Width::widest()) {
                    dispatch(width, CheckColumns(Edge { factors, constant }));
                }
            }
        }
    }
}
