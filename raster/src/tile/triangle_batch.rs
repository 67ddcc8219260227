//! Scans triangles of up to two tiles' length, many at a time.
//!
//! For most triangles, setting up and mispredicting the loops of a [`Scan`](super::scan::Scan) cost more than their
//! blocks. So here triangles are set up a vector at a time, and so are the blocks that they may touch, and
//! one loop works through the list. The coverage and the depth are exactly those of a scan.

use super::block::{
    Block, BlockNumbers, COLUMNS, MAX_BLOCKS, PIXEL, PIXEL_BITS, SampleBlock, Sink, WIDTH, halves, lane_steps,
};
use super::depth::DepthTest;
use super::depth_stencil::{DepthStencil, TestedBlock, TestedPlanes};
use super::occlusion::Occlusion;
use crate::context::{Bounds, Direction, Extent, SampleBounds};
use crate::simd::{Lanes, MAX_LANES, Vector};
use glam::IVec2;
use qlpipe_jit::abi::{Primitive, TILE_SIZE};
use std::ops::Range;

/// How many triangles are set up before any is scanned.
pub(super) const BATCH_SIZE: usize = 32;

/// The greatest width and height of a triangle, in sub-pixel steps. The factors of its edge functions then fit 16 bits,
/// and their values around it 32.
const LONGEST: i32 = 127 * PIXEL;

/// For each number of columns, less one: the blocks of a rectangle in reading order, counted from its first.
static OFFSETS: [[i32; MAX_BLOCKS]; COLUMNS] = {
    let (mut offsets, mut at) = ([[0; MAX_BLOCKS]; COLUMNS], 0);
    while at < COLUMNS * MAX_BLOCKS {
        let (columns, block) = (at / MAX_BLOCKS + 1, at % MAX_BLOCKS);
        offsets[columns - 1][block] = (block / columns * COLUMNS + block % columns) as i32;
        at += 1;
    }
    offsets
};

type Each<T = i32> = [T; BATCH_SIZE];

/// Some triangles that follow each other in a tile. Positions are counted from the tile.
#[derive(bytemuck::Zeroable)]
#[repr(align(64))]
pub(super) struct TriangleBatch {
    /// For each edge, its function's factors of x and y as the halves of a word, and its constant.
    factors: [Each; 3],
    constants: [Each; 3],
    /// For trivial reject: with this constant, a function at a block's corner gives its greatest value in the block.
    reject_constants: [Each; 3],
    /// The first corner's x and y, the plane of depth there, and the flags, as in a [`Primitive`].
    corner: [Each<f32>; 2],
    depth: Each<f32>,
    slope: [Each<f32>; 2],
    info: Each<u32>,
    /// The rectangle of blocks around each.
    first_block: Each,
    columns: Each,
    blocks: Each,
    /// Along each axis, the first of its pixels and the end of them.
    pixels: [[Each; 2]; 2],
    /// Each entry is a triangle times [`MAX_BLOCKS`], plus a block.
    pub list: BlockNumbers,
}

/// Along one side of a block, where the sample is at which a function with this factor is greatest.
#[inline(always)]
fn furthest_sample<V: Vector>(factor: V, pixels: i32, sample_bounds: SampleBounds) -> V {
    let (first, last) = (PIXEL - 1 - sample_bounds.end, pixels * PIXEL - 1 - sample_bounds.first);
    factor.greater(V::splat(0)).and(V::splat(last - first)).add(V::splat(first))
}

/// Along one axis: each triangle's pixels in the tile, and whether it is too long or reaches beyond `min` or `max`.
#[inline(always)]
fn measure<V: Vector>([a, b, c]: [V; 3], sample_bounds: SampleBounds, min: i32, max: i32) -> (Extent<V>, V) {
    let corners = [a.to_float(), b.to_float(), c.to_float()];
    let (pixels, [least, greatest]) =
        (Extent::clamped(corners, sample_bounds, [0, TILE_SIZE as i32]), Extent::ends(corners));
    let is_long = V::float(LONGEST as f32).float_less(greatest.float_subtract(least));
    (pixels, is_long.or(V::splat(min).greater(pixels.first)).or(pixels.end.greater(V::splat(max))))
}

/// The first block of some pixels, and how many there are, where a block has `1 << BITS` pixels.
#[inline(always)]
fn blocks_of<V: Vector, const BITS: i32>(pixels: Extent<V>) -> (V, V) {
    let first = pixels.first.shift_right::<BITS>();
    (first, pixels.end.add(V::splat((1 << BITS) - 1)).shift_right::<BITS>().subtract(first))
}

/// Negative in the lanes where the function of one of the edges is, at positions given as halves.
#[inline(always)]
fn outside<V: Vector>(edges: [[V; 2]; 3], positions: V) -> V {
    let mut outside = V::splat(0);
    for [factors, constant] in edges {
        outside = outside.or(positions.dot_halves(factors).add(constant));
    }
    outside
}

/// The blocks in a batch's list.
#[derive(Clone, Copy)]
pub(super) struct BlockList {
    len: usize,
}

/// What scanning needs of one sample of a tile.
pub(super) struct SamplePlane<'a, V> {
    /// Where it is in each lane's pixel, counted from the block: as halves, and as floats.
    halves: V,
    floats: [V; 2],
    planes: TestedPlanes<'a>,
}

impl<'a, V: Vector> SamplePlane<'a, V> {
    /// For the sample at `within` in each pixel.
    #[inline(always)]
    pub fn new(within: [i32; 2], planes: TestedPlanes<'a>) -> Self {
        let [xs, ys] = lane_steps::<V>(within.into());
        Self { halves: halves(xs, ys), floats: [xs.to_float(), ys.to_float()], planes }
    }
}

/// The result of setting up a batch.
pub(super) struct BatchSetup {
    /// A bit for each triangle that is too large for the batch, or is scissored, and so needs a scan of its own.
    pub large: u32,
    /// A bit for each that cannot pass the depth test.
    pub hidden: u32,
    /// The bounding box of the rest.
    pub pixels: Bounds,
    /// Whether they have so few blocks that scanning all costs less than trivial reject does. The caller decides.
    pub skips_reject: bool,
}

impl Default for TriangleBatch {
    fn default() -> Self {
        bytemuck::Zeroable::zeroed()
    }
}

impl TriangleBatch {
    /// Takes up to [`BATCH_SIZE`] triangles, each of which may touch the tile at `origin` within `allowed`.
    #[inline(always)]
    pub fn set_up<'a, V: Vector>(
        &mut self,
        count: usize,
        triangle: impl Fn(usize) -> &'a Primitive,
        origin: IVec2,
        allowed: Bounds,
        sample_bounds: SampleBounds,
    ) -> BatchSetup {
        let (mut large, mut all) = (0u32, [Extent { first: V::splat(i32::MAX), end: V::splat(0) }; 2]);
        for at in (0..count.min(BATCH_SIZE)).step_by(V::LANES) {
            let mut own = [triangle(at); MAX_LANES];
            for (lane, own) in own[..V::LANES].iter_mut().enumerate() {
                *own = triangle((at + lane).min(count - 1));
            }
            let [xs, ys] = self.load::<V>(at, &own, origin);
            self.set_up_edge(0, at, [[xs[0], xs[1]], [ys[0], ys[1]]], sample_bounds);
            self.set_up_edge(1, at, [[xs[1], xs[2]], [ys[1], ys[2]]], sample_bounds);
            self.set_up_edge(2, at, [[xs[2], xs[0]], [ys[2], ys[0]]], sample_bounds);
            let (across, is_too_wide) = measure(xs, sample_bounds, allowed.min.x, allowed.max.x);
            let (down, is_too_tall) = measure(ys, sample_bounds, allowed.min.y, allowed.max.y);
            let (column, columns) = blocks_of::<V, { WIDTH.ilog2() as i32 }>(across);
            let (row, rows) = if Block::size::<V>().y == 2 { blocks_of::<V, 1>(down) } else { blocks_of::<V, 2>(down) };
            row.shift_left::<{ COLUMNS.ilog2() as i32 }>().add(column).store(&mut self.first_block, at);
            columns.store(&mut self.columns, at);
            columns.dot_halves(rows).store(&mut self.blocks, at);
            large |= is_too_wide.or(is_too_tall).movemask() << at;
            for ((all, own), [first, end]) in all.iter_mut().zip([across, down]).zip(&mut self.pixels) {
                own.first.store(first, at);
                own.end.store(end, at);
                *all = Extent { first: all.first.min(own.first), end: all.end.max(own.end) };
            }
        }
        let (firsts, ends) =
            ([all[0].first.to_array(), all[1].first.to_array()], [all[0].end.to_array(), all[1].end.to_array()]);
        let min = firsts.map(|lanes| lanes[..V::LANES].iter().fold(i32::MAX, |least, &lane| least.min(lane)));
        let max = ends.map(|lanes| lanes[..V::LANES].iter().fold(0, |greatest, &lane| greatest.max(lane)));
        BatchSetup { large, hidden: 0, pixels: Bounds { min: min.into(), max: max.into() }, skips_reject: false }
    }

    /// The sum of the pixels in the blocks around the first `count` triangles.
    #[inline(always)]
    pub fn area<V: Vector>(&self, count: usize) -> u32 {
        self.blocks[..count].iter().sum::<i32>() as u32 * V::LANES as u32
    }

    /// Shrinks the rectangles of the first `count` triangles to where they may show, and `setup` with them.
    #[inline(always)]
    pub fn remove_hidden<V: Vector>(
        &mut self,
        count: usize,
        setup: &mut BatchSetup,
        (test, direction): (DepthTest, Direction),
        occlusion: &Occlusion,
    ) {
        let (mut distances, size) = ([0; BATCH_SIZE], Block::size::<V>());
        for at in (0..count).step_by(V::LANES) {
            direction.distance(test.as_stored(self.nearest_depths::<V>(at, direction))).store(&mut distances, at);
        }
        setup.pixels = Bounds::EMPTY;
        for (triangle, &distance) in distances.iter().enumerate().take(count) {
            let [min, max] = [0, 1].map(|end| IVec2::new(self.pixels[0][end][triangle], self.pixels[1][end][triangle]));
            let pixels = occlusion.unhidden::<V>(Bounds { min, max }, distance);
            if pixels.is_empty() {
                self.blocks[triangle] = 0;
                setup.hidden |= 1 << triangle;
                continue;
            }
            // A large triangle is scanned whole.
            setup.pixels =
                setup.pixels.union(if setup.large >> triangle & 1 == 0 { pixels } else { Bounds { min, max } });
            let first = pixels.min.as_uvec2() / size.as_uvec2();
            let blocks = ((pixels.max - 1).as_uvec2() / size.as_uvec2() + 1 - first).as_ivec2();
            self.first_block[triangle] = (first.y * COLUMNS as u32 + first.x) as i32;
            (self.columns[triangle], self.blocks[triangle]) = (blocks.x, blocks.element_product());
        }
    }

    /// For a vector of triangles, a depth that is no farther than any that a scan finds. Each step of the formula is
    /// monotonic, so that is its value at a corner of the bounding box.
    #[inline(always)]
    fn nearest_depths<V: Vector>(&self, at: usize, direction: Direction) -> V {
        let mut terms = [V::splat(0); 2];
        for (axis, term) in terms.iter_mut().enumerate() {
            let (slope, corner) = (V::load(&self.slope[axis], at), V::load(&self.corner[axis], at));
            let mut ends = [V::splat(0); 2];
            for (end, pixels) in ends.iter_mut().zip(&self.pixels[axis]) {
                let steps = V::load(pixels, at).shift_left::<{ PIXEL.ilog2() as i32 }>().to_float();
                *end = slope.float_multiply(steps.float_subtract(corner));
            }
            *term = if direction == Direction::Less { ends[0].float_min(ends[1]) } else { ends[0].float_max(ends[1]) };
        }
        let nearest = V::load(&self.depth, at).float_add(terms[0].float_add(terms[1]));
        // An infinite slope gives a NaN somewhere, which has no place in that order.
        let is_finite = nearest.float_subtract(nearest).equal(V::splat(0));
        is_finite.select(nearest, V::float(if direction == Direction::Less { f32::MIN } else { f32::MAX }))
    }

    /// Keeps the planes of depth of a vector of triangles from `at` on, and returns the x and the y of their corners.
    #[inline(always)]
    fn load<V: Vector>(&mut self, at: usize, triangles: &Lanes<&Primitive>, origin: IVec2) -> [[V; 3]; 2] {
        let [depth, across, down, info] =
            V::transpose(|lane| bytemuck::cast_ref::<_, [[i32; 4]; 4]>(triangles[lane])[3]);
        depth.store(&mut self.depth, at);
        across.store(&mut self.slope[0], at);
        down.store(&mut self.slope[1], at);
        info.store(&mut self.info, at);
        let [mut xs, mut ys] = [[V::splat(0); 3]; 2];
        for corner in 0..3 {
            let [x, y, ..] = V::transpose(|lane| bytemuck::cast(triangles[lane].corners[corner]));
            (xs[corner], ys[corner]) = (x.subtract(V::splat(origin.x * PIXEL)), y.subtract(V::splat(origin.y * PIXEL)));
        }
        xs[0].to_float().store(&mut self.corner[0], at);
        ys[0].to_float().store(&mut self.corner[1], at);
        [xs, ys]
    }

    /// Sets up one edge of a vector of triangles, from the x and the y of its ends.
    #[inline(always)]
    fn set_up_edge<V: Vector>(&mut self, edge: usize, at: usize, [xs, ys]: [[V; 2]; 2], sample_bounds: SampleBounds) {
        let (a, b) = (ys[0].subtract(ys[1]), xs[1].subtract(xs[0]));
        // The top-left rule: -1 for an edge whose own samples are outside.
        let bias = V::splat(1).greater(a.shift_left::<16>().add(b));
        let (factors, constant) = (halves(a, b), bias.subtract(a.multiply(xs[0]).add(b.multiply(ys[0]))));
        let size = Block::size::<V>();
        let furthest = halves(furthest_sample(a, size.x, sample_bounds), furthest_sample(b, size.y, sample_bounds));
        factors.store(&mut self.factors[edge], at);
        constant.store(&mut self.constants[edge], at);
        constant.add(factors.dot_halves(furthest)).store(&mut self.reject_constants[edge], at);
    }

    /// Lists the blocks around some triangles, none of which is large. With `REJECTS`, it leaves out those that lie outside
    /// an edge. It takes as many triangles from the start of the range as there is room for, which is at least one.
    #[inline(always)]
    pub fn list<V: Vector, const REJECTS: bool>(&mut self, triangles: &mut Range<usize>) -> BlockList {
        let mut len = 0;
        while len <= MAX_BLOCKS
            && let Some(triangle) = triangles.next().map(|triangle| triangle % BATCH_SIZE)
        {
            let (offsets, blocks) =
                (&OFFSETS[(self.columns[triangle] - 1) as usize % COLUMNS], self.blocks[triangle] as usize);
            let edges = self.edges(triangle, &self.reject_constants);
            let (first, mut at) = (V::splat(self.first_block[triangle] + (triangle * MAX_BLOCKS) as i32), 0);
            loop {
                let (entries, count) = (first.add(V::load(offsets, at)), (blocks - at).min(V::LANES));
                if REJECTS {
                    let kept = !outside(edges, Block::corners(entries)).movemask() & ((1 << count) - 1);
                    entries.store_compressed(kept, &mut self.list, len);
                    len += kept.count_ones() as usize;
                } else {
                    entries.store(&mut self.list, len);
                    len += count;
                }
                at += V::LANES;
                if at >= blocks {
                    break;
                }
            }
        }
        BlockList { len }
    }

    /// The factors and the constant of each of a triangle's edges.
    #[inline(always)]
    fn edges<V: Vector>(&self, triangle: usize, constants: &[Each; 3]) -> [[V; 2]; 3] {
        let mut edges = [[V::splat(0); 2]; 3];
        for (edge, own) in edges.iter_mut().enumerate() {
            *own = [V::splat(self.factors[edge][triangle]), V::splat(constants[edge][triangle])];
        }
        edges
    }

    /// Hands the listed blocks to `sink`, as a scan does.
    #[inline(always)]
    pub fn scan<V: Vector>(
        &self,
        list: BlockList,
        samples: &mut [SamplePlane<'_, V>],
        tests: &DepthStencil,
        sink: &mut impl Sink,
    ) {
        // Each call is a loop of its own, with less to decide.
        let only = |test: DepthTest, write| DepthStencil::depth_only(Some(test.writing(write)));
        match tests.depth {
            _ if tests.stencil.is_some() => self.scan_blocks(list, samples, tests, sink),
            Some(test) if test.write => self.scan_blocks(list, samples, &only(test, true), sink),
            Some(test) => self.scan_blocks(list, samples, &only(test, false), sink),
            None => self.scan_blocks(list, samples, &DepthStencil::depth_only(None), sink),
        }
    }

    #[inline(always)]
    fn scan_blocks<V: Vector>(
        &self,
        BlockList { len }: BlockList,
        samples: &mut [SamplePlane<'_, V>],
        tests: &DepthStencil,
        sink: &mut impl Sink,
    ) {
        for &entry in &self.list[..len] {
            let (primitive, block) = (entry as usize / MAX_BLOCKS % BATCH_SIZE, Block::numbered::<V>(entry));
            let edges = self.edges(primitive, &self.constants);
            let (word, halves, depth) = (block.word(), V::splat(block.halves), V::float(self.depth[primitive]));
            let slope = [V::float(self.slope[0][primitive]), V::float(self.slope[1][primitive])];
            // Both are whole numbers below 2^16, so their difference is exact.
            let x = V::float(block.floats[0]).float_subtract(V::float(self.corner[0][primitive]));
            let y = V::float(block.floats[1]).float_subtract(V::float(self.corner[1][primitive]));
            let (mut coverage, mut bits) = (V::splat(0), V::from_array(PIXEL_BITS));
            for (sample, plane) in samples.iter_mut().enumerate() {
                let mut passed = outside(edges, plane.halves.add(halves)).greater(V::splat(-1)).opaque();
                let own = SampleBlock { primitive, sample, word };
                if !tests.is_empty() {
                    let run = slope[0].float_multiply(plane.floats[0].float_add(x));
                    let rise = slope[1].float_multiply(plane.floats[1].float_add(y));
                    let (depths, drawn_later) = (depth.float_add(run.float_add(rise)), sink.drawn_later(own));
                    let tested = TestedBlock { word, info: self.info[primitive], depths, covered: passed, drawn_later };
                    passed = tests.run(tested, &mut plane.planes);
                }
                sink.sample(own, passed);
                (coverage, bits) = (coverage.or(passed.and(bits)), bits.shift_left::<4>());
            }
            sink.block(primitive, word, coverage);
        }
    }
}
