//! The visibility buffer: which opaque primitive each sample of a tile shows. Shading waits until no more can cover it,
//! so a pixel is shaded once however many layers were drawn, and a vector is filled from any triangles of the draw.

use super::block::{PIXEL_BITS, SampleBlock, Sink};
use super::draw_sorter::DrawSorter;
use super::planes::{CELL_WORDS, PIXEL_COORDS, Plane, TILE_PIXELS, cells_around};
use super::queue::{CAPACITY, Queue, TileContext};
use super::triangle_batch::BATCH_SIZE;
use crate::context::{Bounds, DrawContext};
use crate::simd::{MAX_LANES, Vector};
use qlpipe_jit::Granularity;
use qlpipe_jit::abi::PrimitiveAddress;
use qlpipe_jit::state::Samples;

const MAX_SAMPLES: usize = Samples::MAX;

/// A primitive's position in `seen`, from 1. It is negative if the draw is shaded in quads, and 0 stands for none.
pub(super) type Id = i32;

/// A plane for each sample.
#[derive(bytemuck::Zeroable)]
#[repr(align(64))]
struct Ids([Plane<Id>; MAX_SAMPLES]);

pub(super) struct Visibility {
    ids: Box<Ids>,
    seen: Vec<PrimitiveAddress>,
    /// The ids of the current triangle batch.
    latest: [Id; 2 * BATCH_SIZE],
    /// For each of `seen`, its position in `draws`.
    runs: Vec<u32>,
    /// The position in the pass of each draw that has a primitive here.
    draws: Vec<usize>,
    /// The bounding box of the pixels with an id, for draws in pixels and for draws in quads.
    touched: [Bounds; 2],
    /// The cells that the only primitive so far fills, if it does. Its ids are written only if another follows.
    filled: Option<Bounds>,
    /// The id of each item in the queue.
    listed: Box<[Id; CAPACITY]>,
    sorter: DrawSorter,
}

impl Default for Visibility {
    fn default() -> Self {
        Self {
            ids: bytemuck::zeroed_box(),
            seen: Vec::new(),
            latest: [0; 2 * BATCH_SIZE],
            runs: Vec::new(),
            draws: Vec::new(),
            touched: [Bounds::EMPTY; 2],
            filled: None,
            listed: bytemuck::zeroed_box(),
            sorter: DrawSorter::default(),
        }
    }
}

/// Writes the ids of some primitives that follow each other.
pub(super) struct IdWriter<'a> {
    planes: &'a mut [Plane<Id>; MAX_SAMPLES],
    ids: &'a [Id; BATCH_SIZE],
}

impl Sink for IdWriter<'_> {
    #[inline(always)]
    fn drawn_later<V: Vector>(&self, SampleBlock { primitive, sample, word }: SampleBlock) -> V {
        let (stored, own) =
            (V::load(&self.planes[sample % MAX_SAMPLES], word), V::splat(self.ids[primitive % BATCH_SIZE]));
        stored.abs().greater(own.abs())
    }

    #[inline(always)]
    fn sample<V: Vector>(&mut self, SampleBlock { primitive, sample, word }: SampleBlock, passed: V) {
        V::splat(self.ids[primitive % BATCH_SIZE]).store_where(passed, &mut self.planes[sample % MAX_SAMPLES], word);
    }
}

#[inline(always)]
fn sign(granularity: Granularity) -> Id {
    if granularity == Granularity::Quad { -1 } else { 1 }
}

#[inline(always)]
fn position(id: Id) -> usize {
    position_given(id > 0, id)
}

/// The same where the sign is known, which saves a loop from testing each id.
#[inline(always)]
fn position_given(is_positive: bool, id: Id) -> usize {
    (if is_positive { id - 1 } else { !id }) as u32 as usize
}

/// Takes the ids of one sign out of a block, for each sample. The others come back as 0.
#[inline(always)]
fn take<V: Vector, const N: usize>(
    planes: &mut [Plane<Id>; MAX_SAMPLES],
    word: usize,
    granularity: Granularity,
) -> [V; N] {
    let (mut taken, zero, word) = ([V::splat(0); N], V::splat(0), word % TILE_PIXELS);
    for (plane, taken) in planes.iter_mut().zip(&mut taken) {
        let ids = V::load(plane, word);
        let own = if granularity == Granularity::Pixel { ids.greater(zero) } else { zero.greater(ids) };
        ids.and_not(own).store(plane, word);
        *taken = own.and(ids);
    }
    taken
}

/// Takes an id of this granularity out of a cell, if every sample there has that one.
#[inline(always)]
fn take_whole_cell<V: Vector, const N: usize>(
    planes: &mut [Plane<Id>; MAX_SAMPLES],
    cell: usize,
    granularity: Granularity,
) -> Option<Id> {
    let (cell, mut same) = (cell % TILE_PIXELS, V::splat(-1));
    let id = planes[0][cell];
    for plane in &planes[..N] {
        for word in (0..CELL_WORDS).step_by(V::LANES) {
            same = same.and(V::load(&plane[cell..cell + CELL_WORDS], word).equal(V::splat(id)));
        }
    }
    (id.signum() == sign(granularity) && same.movemask() == V::ALL).then(|| {
        planes[..N].iter_mut().for_each(|plane| plane[cell..cell + CELL_WORDS].fill(0));
        id
    })
}

impl Visibility {
    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    /// Notes a first primitive that shows in all of some cells of a tile with one sample.
    pub fn fill(&mut self, draw: &DrawContext<'_>, primitive: PrimitiveAddress, cells: Bounds) {
        self.start_batch(draw, self.next_id(), cells);
        self.add(draw, std::iter::once(primitive));
        self.filled = Some(cells);
    }

    /// The magnitude of the id of the next primitive to be added.
    #[inline(always)]
    pub fn next_id(&self) -> Id {
        self.seen.len() as Id + 1
    }

    /// Notes the primitives of a draw that come next in drawing order.
    #[inline(always)]
    pub fn add(&mut self, draw: &DrawContext<'_>, primitives: impl Iterator<Item = PrimitiveAddress>) {
        if self.draws.last() != Some(&draw.index) {
            self.draws.push(draw.index);
        }
        self.seen.extend(primitives);
        self.runs.resize(self.seen.len(), self.draws.len() as u32 - 1);
    }

    /// Prepares for a triangle batch of a draw, whose ids count from the magnitude `first` and will lie within these pixels.
    #[inline(always)]
    pub fn start_batch(&mut self, draw: &DrawContext<'_>, first: Id, pixels: Bounds) {
        if let Some(cells) = self.filled.take() {
            cells_around(cells).for_each(|cell| self.ids.0[0][cell..][..CELL_WORDS].fill(self.latest[0]));
        }
        let granularity = draw.layout.granularity;
        self.touched[granularity as usize] = self.touched[granularity as usize].union(pixels);
        for (slot, id) in self.latest[..BATCH_SIZE].iter_mut().zip(first..) {
            *slot = sign(granularity) * id;
        }
    }

    /// Where the current batch's primitives go, counted from the one at `first`.
    #[inline(always)]
    pub fn id_writer(&mut self, first: usize) -> IdWriter<'_> {
        IdWriter { planes: &mut self.ids.0, ids: self.latest[first..].first_chunk().expect("there are spare ids") }
    }

    /// Shades all that is visible, and forgets it. The queue must be empty.
    #[inline(always)]
    pub fn flush<V: Vector>(&mut self, queue: &mut Queue, shading: &mut TileContext<'_>) {
        let samples = shading.pass.planes.samples.count();
        for granularity in [Granularity::Pixel, Granularity::Quad] {
            let touched = std::mem::replace(&mut self.touched[granularity as usize], Bounds::EMPTY);
            if touched.is_empty() {
                continue;
            }
            if self.filled.take().is_some() {
                queue.fill_cells(touched, granularity, self.seen[0]);
                queue.flush(&shading.pass.draws[self.draws[0]], shading);
                continue;
            }
            match (granularity, samples) {
                (Granularity::Pixel, 1) => self.list_pixels::<V, 1>(touched, queue),
                (Granularity::Pixel, 4) => self.list_pixels::<V, 4>(touched, queue),
                (Granularity::Pixel, _) => self.list_pixels::<V, MAX_SAMPLES>(touched, queue),
                (Granularity::Quad, 1) => self.list_quads::<V, 1>(touched, queue),
                (Granularity::Quad, 4) => self.list_quads::<V, 4>(touched, queue),
                (Granularity::Quad, _) => self.list_quads::<V, MAX_SAMPLES>(touched, queue),
            }
            self.shade(queue, shading);
        }
        self.seen.clear();
        self.runs.clear();
        self.draws.clear();
    }

    /// Queues an item for each primitive that shows in each pixel.
    #[inline(always)]
    fn list_pixels<V: Vector, const N: usize>(&mut self, pixels: Bounds, queue: &mut Queue) {
        let (planes, listed, queued, covered) =
            (&mut self.ids.0, &mut *self.listed, &mut *queue.coords, &mut *queue.coverage);
        let mut len = 0;
        for cell in cells_around(pixels) {
            if let Some(id) = take_whole_cell::<V, N>(planes, cell, Granularity::Pixel) {
                listed[len..][..CELL_WORDS].fill(id);
                queued[len..][..CELL_WORDS].copy_from_slice(&PIXEL_COORDS[cell..][..CELL_WORDS]);
                covered[len..][..CELL_WORDS].fill((1 << N) - 1);
                len += CELL_WORDS;
                continue;
            }
            for word in (cell..cell + CELL_WORDS).step_by(V::LANES) {
                let (mut left, coords) = (take::<V, N>(planes, word, Granularity::Pixel), V::load(&PIXEL_COORDS, word));
                // In each round, every pixel gives up the greatest id that it has left.
                for _ in 0..N {
                    let mut ids = left[0];
                    for other in &left[1..] {
                        ids = ids.max(*other);
                    }
                    let lanes = ids.greater(V::splat(0)).movemask();
                    if lanes == 0 {
                        break;
                    }
                    let mut coverage = V::splat(0);
                    for (sample, left) in left.iter_mut().enumerate() {
                        let same = left.equal(ids);
                        (coverage, *left) = (coverage.or(same.and(V::splat(1 << sample))), left.and_not(same));
                    }
                    ids.store_compressed(lanes, listed, len);
                    coords.store_compressed(lanes, queued, len);
                    if N > 1 {
                        coverage.store_compressed(lanes, covered, len)
                    } else {
                        coverage.store(covered, len)
                    }
                    len += lanes.count_ones() as usize;
                }
            }
        }
        queue.len = len;
    }

    /// Queues an item for each primitive that shows in each quad.
    #[inline(always)]
    fn list_quads<V: Vector, const N: usize>(&mut self, pixels: Bounds, queue: &mut Queue) {
        let (planes, listed, mut quads) = (&mut self.ids.0, &mut *self.listed, queue.quads());
        for cell in cells_around(pixels) {
            if let Some(id) = take_whole_cell::<V, N>(planes, cell, Granularity::Quad) {
                listed[quads.len..][..CELL_WORDS / 4].fill(id);
                quads.push_cell(cell, u32::MAX >> (32 - 4 * N));
                continue;
            }
            for word in (cell..cell + CELL_WORDS).step_by(V::LANES) {
                let mut left = take::<V, N>(planes, word, Granularity::Quad);
                // In each round, every quad gives up the least id that it has left.
                loop {
                    let mut least = left[0];
                    for ids in &left[1..] {
                        least = least.min(*ids);
                    }
                    if least.movemask() == 0 {
                        break;
                    }
                    least = least.min(least.swap_columns());
                    least = least.min(least.swap_rows());
                    let (mut bits, mut pixels) =
                        (V::from_array(PIXEL_BITS).and(V::splat(0).greater(least)), V::splat(0));
                    for left in &mut left {
                        let same = left.equal(least);
                        (pixels, *left, bits) = (pixels.or(same.and(bits)), left.and_not(same), bits.shift_left::<4>());
                    }
                    let at = quads.len;
                    least.store_quads(quads.push(word, pixels), listed, at);
                }
            }
        }
    }

    /// Shades what was listed, a draw at a time.
    fn shade(&mut self, queue: &mut Queue, shading: &mut TileContext<'_>) {
        let (pass, listed) = (shading.pass, &self.listed[..queue.len]);
        if let [only] = self.draws[..] {
            for (slots, ids) in queue.primitives.chunks_mut(CELL_WORDS).zip(listed.chunks(CELL_WORDS)) {
                // Most of a large primitive's items come in long runs.
                if ids[0] == ids[ids.len() - 1] && ids.iter().fold(0, |differ, id| differ | (id ^ ids[0])) == 0 {
                    slots.fill(self.seen[position(ids[0])]);
                } else {
                    // One draw's ids have one sign.
                    let (seen, pairs) = (&self.seen[..], slots.iter_mut().zip(ids));
                    match ids[0] > 0 {
                        true => pairs.for_each(|(slot, &id)| *slot = seen[position_given(true, id)]),
                        false => pairs.for_each(|(slot, &id)| *slot = seen[position_given(false, id)]),
                    }
                }
            }
            return queue.flush(&pass.draws[only], shading);
        }
        let owner = |item: usize| (self.runs[position(listed[item])], self.seen[position(listed[item])]);
        self.sorter.for_each_draw(queue, self.draws.len(), owner, |run, queue| {
            queue.flush(&pass.draws[self.draws[run]], shading)
        });
    }
}

const _: () = assert!(CAPACITY >= MAX_SAMPLES * TILE_PIXELS + MAX_LANES);
