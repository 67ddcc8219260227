//! Which opaque primitive each sample of a tile shows. Shading waits until no more can cover it, so a pixel is shaded
//! once however many layers were drawn, and a vector is filled from any triangles of the draw.

use super::Bounds;
use super::planes::{PLACES, Plane, TILE_PIXELS, blocks_around, plane_at};
use super::queue::{CAPACITY, Queue, Shading};
use super::scan::Sink;
use crate::frame::Prepared;
use crate::simd::{LANES, SET_BITS, Vector};
use qlpipe_jit::Granularity;
use qlpipe_jit::abi::{PLANE_WORDS, Place, Primitive};

const MAX_SAMPLES: usize = 8;

/// A primitive's position in `seen`, from 1. It is negative if the draw is shaded in quads, and 0 stands for none.
type Id = i32;

pub(super) struct Visibility {
    /// A plane for each sample.
    ids: Vec<Id>,
    seen: Vec<*const Primitive>,
    /// For each of `seen`, its position in `draws`.
    runs: Vec<u32>,
    /// The position in the pass of each draw that has a primitive here.
    draws: Vec<usize>,
    /// Around the pixels with an id, for draws in pixels and for draws in quads.
    touched: [Bounds; 2],
    /// The id of each item in the queue.
    listed: Vec<Id>,
    /// The items of several draws, while they are sorted: the draw's position in `draws`, and the item.
    sorted: Vec<(u32, Id, Place, u32)>,
    counts: Vec<usize>,
}

// SAFETY: the addresses are followed only during the tile that listed them, on its thread.
#[allow(unsafe_code, reason = "holds addresses for generated code")]
unsafe impl Send for Visibility {}

impl Default for Visibility {
    fn default() -> Self {
        Self {
            ids: vec![0; MAX_SAMPLES * PLANE_WORDS],
            seen: Vec::new(),
            runs: Vec::new(),
            draws: Vec::new(),
            touched: [Bounds::NOTHING; 2],
            listed: vec![0; CAPACITY],
            sorted: Vec::new(),
            counts: Vec::new(),
        }
    }
}

/// Writes one id into one sample's plane.
pub(super) struct Stamp<'a> {
    plane: &'a mut Plane<Id>,
    id: Id,
}

impl Sink for Stamp<'_> {
    #[inline(always)]
    fn block<V: Vector>(&mut self, word: usize, passed: V) {
        passed.select(V::splat(self.id), V::load(self.plane, word)).store(self.plane, word);
    }
}

fn position(id: Id) -> usize {
    id.unsigned_abs() as usize - 1
}

impl Visibility {
    #[inline(always)]
    pub fn add(&mut self, draw: &Prepared<'_>, primitive: *const Primitive) {
        if self.draws.last() != Some(&draw.index) {
            self.draws.push(draw.index);
        }
        self.seen.push(primitive);
        self.runs.push(self.draws.len() as u32 - 1);
    }

    /// Where the primitive that was added last goes, within these pixels of a sample.
    #[inline(always)]
    pub fn stamp(&mut self, granularity: Granularity, sample: usize, pixels: Bounds) -> Stamp<'_> {
        let touched = &mut self.touched[granularity as usize];
        *touched = touched.join(pixels);
        let id = self.seen.len() as Id * if granularity == Granularity::Quad { -1 } else { 1 };
        Stamp { plane: plane_at(&mut self.ids, sample * PLANE_WORDS), id }
    }

    /// Shades all that is visible, and forgets it. The queue must be empty.
    #[inline(always)]
    pub fn flush<V: Vector>(&mut self, queue: &mut Queue, shading: &mut Shading<'_>) {
        let samples = shading.frame.planes.samples.count();
        for granularity in [Granularity::Pixel, Granularity::Quad] {
            let touched = std::mem::replace(&mut self.touched[granularity as usize], Bounds::NOTHING);
            if touched.is_empty() {
                continue;
            }
            for word in blocks_around(touched) {
                match (granularity, samples) {
                    (Granularity::Pixel, 1) => self.list_pixels::<V, 1>(word, queue),
                    (Granularity::Pixel, 4) => self.list_pixels::<V, 4>(word, queue),
                    (Granularity::Pixel, _) => self.list_pixels::<V, MAX_SAMPLES>(word, queue),
                    (Granularity::Quad, 1) => self.list_quads::<V, 1>(word, queue),
                    (Granularity::Quad, 4) => self.list_quads::<V, 4>(word, queue),
                    (Granularity::Quad, _) => self.list_quads::<V, MAX_SAMPLES>(word, queue),
                }
            }
            self.shade(queue, shading);
        }
        self.seen.clear();
        self.runs.clear();
        self.draws.clear();
    }

    /// Takes the ids of one sign out of a block, for each sample. The others come back as 0.
    #[inline(always)]
    fn take<V: Vector, const N: usize>(&mut self, word: usize, granularity: Granularity) -> [V; N] {
        let mut taken = [V::splat(0); N];
        for (sample, taken) in taken.iter_mut().enumerate() {
            let (at, zero) = (sample * PLANE_WORDS + word, V::splat(0));
            let ids = V::load(&self.ids, at);
            let own = if granularity == Granularity::Pixel { ids.greater(zero) } else { zero.greater(ids) };
            own.clear_in(ids).store(&mut self.ids, at);
            *taken = own.and(ids);
        }
        taken
    }

    /// Queues an item for each primitive that shows in each pixel of a block.
    #[inline(always)]
    fn list_pixels<V: Vector, const N: usize>(&mut self, word: usize, queue: &mut Queue) {
        let mut left = self.take::<V, N>(word, Granularity::Pixel);
        for sample in 0..N {
            let (ids, lanes) = (left[sample], left[sample].greater(V::splat(0)).signs());
            if lanes == 0 {
                continue;
            }
            let mut coverage = V::splat(1 << sample);
            for (later, left) in left.iter_mut().enumerate().skip(sample + 1) {
                let same = left.equal(ids);
                (coverage, *left) = (coverage.or(same.and(V::splat(1 << later))), same.clear_in(*left));
            }
            let (at, places) = (queue.len, &PLACES[word..word + LANES]);
            let (listed, queued) = (&mut self.listed[at..at + LANES], &mut queue.places[at..at + LANES]);
            if lanes == 0xff {
                ids.store(listed, 0);
                queued.copy_from_slice(places);
                coverage.store(&mut queue.coverage, at);
            } else {
                let (ids, coverage, covered) =
                    (ids.to_array(), coverage.to_array(), &mut queue.coverage[at..at + LANES]);
                for (slot, &lane) in SET_BITS[lanes as usize % 256].iter().enumerate() {
                    let lane = usize::from(lane) % LANES;
                    (listed[slot], queued[slot], covered[slot]) = (ids[lane], places[lane], coverage[lane] as u32);
                }
            }
            queue.len += lanes.count_ones() as usize;
        }
    }

    /// Queues an item for each primitive that shows in each quad of a block.
    #[inline(always)]
    fn list_quads<V: Vector, const N: usize>(&mut self, word: usize, queue: &mut Queue) {
        let mut left = self.take::<V, N>(word, Granularity::Quad);
        for sample in 0..N {
            while let lanes @ 1.. = left[sample].signs() {
                let id = left[sample].to_array()[lanes.trailing_zeros() as usize % LANES];
                let mut coverage = [0; 2];
                for (later, left) in left.iter_mut().enumerate().skip(sample) {
                    let same = left.equal(V::splat(id));
                    coverage = [
                        coverage[0] | (same.signs() & 0xf) << (4 * later),
                        coverage[1] | (same.signs() >> 4) << (4 * later),
                    ];
                    *left = same.clear_in(*left);
                }
                self.listed[queue.len..queue.len + 2].fill(id);
                queue.push_quad(word, coverage[0]);
                queue.push_quad(word + 4, coverage[1]);
            }
        }
    }

    /// Shades what was listed, a draw at a time.
    fn shade(&mut self, queue: &mut Queue, shading: &mut Shading<'_>) {
        let (frame, listed) = (shading.frame, &self.listed[..queue.len]);
        if let [only] = self.draws[..] {
            queue.primitives.iter_mut().zip(listed).for_each(|(primitive, &id)| *primitive = self.seen[position(id)]);
            return queue.flush(&frame.draws[only], shading);
        }
        self.counts.clear();
        self.counts.resize(self.draws.len(), 0);
        listed.iter().for_each(|&id| self.counts[self.runs[position(id)] as usize] += 1);
        self.counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.sorted.resize(listed.len(), Default::default());
        for (item, &id) in listed.iter().enumerate() {
            let run = self.runs[position(id)];
            self.sorted[self.counts[run as usize]] = (run, id, queue.places[item], queue.coverage[item]);
            self.counts[run as usize] += 1;
        }
        queue.len = 0;
        for items in self.sorted.chunk_by(|a, b| a.0 == b.0) {
            for (at, &(_, id, place, coverage)) in items.iter().enumerate() {
                (queue.primitives[at], queue.places[at], queue.coverage[at]) =
                    (self.seen[position(id)], place, coverage);
            }
            queue.len = items.len();
            queue.flush(&frame.draws[self.draws[items[0].0 as usize]], shading);
        }
    }
}

const _: () = assert!(CAPACITY >= MAX_SAMPLES * TILE_PIXELS + LANES);
