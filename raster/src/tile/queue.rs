//! Pixels or quads of one draw that are waiting to be shaded, so that vectors are full however small the triangles.

use super::block::{Block, SampleBlock, Sink};
use super::planes::{CELL_WORDS, PADDING, PIXEL_COORDS, QUAD_COORDS, TILE_PIXELS, cells_around};
use super::scatter::{scatter, start_of_run};
use super::triangle_batch::BATCH_SIZE;
use crate::context::{Bounds, DrawContext, PassContext, PostponedItem};
use crate::kernel::{Fragments, KernelCaller, Stragglers};
use crate::simd::{AlignedWords, Vector};
use glam::IVec2;
use qlpipe_jit::abi::{MAX_LANES, PrimitiveAddress, TILE_SIZE, TileCoord};
use qlpipe_jit::state::Samples;
use qlpipe_jit::{Granularity, Schedule};
use qlpipe_mir::StageKind;
use std::ops::Range;

/// Room for every sample of a tile to have an item of its own, and for padding. As a power of two, it lets a mask stand
/// for a bounds check. The part that is never reached takes no memory.
pub(super) const CAPACITY: usize = (8 * TILE_PIXELS + 2 * MAX_LANES).next_power_of_two();

/// How many items go to a kernel at once: a whole number of vectors of any shape, whose results stay in cache.
pub(super) const SLICE: usize = 768;

/// The most quads that a register of a kernel holds.
const MAX_MERGED_QUADS: usize = 4;

/// The coverage of two quads with one sample, for each byte that has a bit for each of their pixels.
static PAIR_COVERAGE: [[u32; 2]; 256] = {
    let (mut table, mut bits) = ([[0; 2]; 256], 0);
    while bits < table.len() {
        table[bits] = [bits as u32 & 0xf, bits as u32 >> 4];
        bits += 1;
    }
    table
};

/// What shading needs to know of the tile.
pub(super) struct TileContext<'a> {
    pub pass: &'a PassContext<'a>,
    pub caller: &'a mut KernelCaller,
    pub origin: IVec2,
    pub tile: &'a mut [u32],
}

pub(super) struct Queue {
    pub primitives: Vec<PrimitiveAddress>,
    pub coords: Box<[TileCoord; CAPACITY]>,
    /// For a quad, as the kernel takes it. For a pixel, a bit for each sample, if there are several.
    pub coverage: Box<[u32; CAPACITY]>,
    pub len: usize,
    /// Whether quads that share a register may cover the same sample. Those of one block cannot.
    pub may_overlap: bool,
    /// Present if the items are the tile's first pixels or quads in order, all of one primitive. They then take their
    /// coordinates from this table, and every slice of them shares the start of the other two lists.
    implicit_coords: Option<&'static [TileCoord]>,
    /// Items that are on their way to later positions.
    pub moved: Vec<(PrimitiveAddress, TileCoord, u32)>,
    /// Where the kernel leaves the words of pixels.
    results: AlignedWords,
    /// All zeros between calls of a kernel.
    stragglers: Box<Stragglers>,
}

impl Default for Queue {
    fn default() -> Self {
        let (primitives, coords) = (bytemuck::zeroed_vec(CAPACITY), bytemuck::zeroed_box());
        let (coverage, stragglers) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
        Self {
            primitives,
            coords,
            coverage,
            len: 0,
            may_overlap: false,
            implicit_coords: None,
            moved: Vec::new(),
            results: AlignedWords::default(),
            stragglers,
        }
    }
}

/// Adds quads to a queue, whose primitives are filled in afterwards. It has its own copy of the length, which can
/// stay in a register until it is dropped.
pub(super) struct QuadWriter<'a> {
    coords: &'a mut [TileCoord; CAPACITY],
    coverage: &'a mut [u32; CAPACITY],
    pub len: usize,
    queue_len: &'a mut usize,
}

impl QuadWriter<'_> {
    /// Adds the quads of the block at `word` that cover anything, given each pixel's bits of its quad's coverage. Returns
    /// them as [`Vector::store_quads`] takes them.
    #[inline(always)]
    pub fn push<V: Vector>(&mut self, word: usize, pixels: V) -> u32 {
        let rows = pixels.or(pixels.swap_columns());
        let coverage = rows.or(rows.swap_rows());
        let (kept, at) = (!coverage.equal(V::splat(0)).movemask() & V::ALL & 0x1111, self.len.min(CAPACITY - 4));
        V::load(&PIXEL_COORDS, (word % TILE_PIXELS) & !(V::LANES - 1)).store_quads(kept, self.coords, at);
        coverage.store_quads(kept, self.coverage, at);
        self.len += kept.count_ones() as usize;
        kept
    }

    /// Adds all quads of the cell at `word`.
    #[inline(always)]
    pub fn push_cell(&mut self, word: usize, coverage: u32) {
        const QUADS: usize = CELL_WORDS / 4;
        self.coords[self.len..][..QUADS].copy_from_slice(&QUAD_COORDS[word / 4..][..QUADS]);
        self.coverage[self.len..][..QUADS].fill(coverage);
        self.len += QUADS;
    }
}

impl Drop for QuadWriter<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.queue_len = self.len;
    }
}

/// Adds the quads of blocks, each with its primitive.
pub(super) struct PrimitiveWriter<'a, const ONE_SAMPLE: bool> {
    quads: QuadWriter<'a>,
    primitives: &'a mut [PrimitiveAddress; CAPACITY],
    addresses: &'a [PrimitiveAddress; BATCH_SIZE],
}

impl<const ONE_SAMPLE: bool> Sink for PrimitiveWriter<'_, ONE_SAMPLE> {
    const IS_QUEUE: bool = true;

    /// Two quads with one sample are quicker to add from the mask's bits than in a vector.
    #[inline(always)]
    fn sample<V: Vector>(&mut self, SampleBlock { primitive, word, .. }: SampleBlock, passed: V) {
        if ONE_SAMPLE && V::LANES == 8 {
            let (writer, bits) = (&mut self.quads, passed.movemask());
            for (quad, coverage) in [bits & 0xf, bits >> 4].into_iter().enumerate() {
                let at = writer.len % CAPACITY;
                self.primitives[at] = self.addresses[primitive % BATCH_SIZE];
                (writer.coords[at], writer.coverage[at]) = (QUAD_COORDS[word % TILE_PIXELS / 8 * 2 + quad], coverage);
                writer.len += usize::from(coverage != 0);
            }
        }
    }

    #[inline(always)]
    fn block<V: Vector>(&mut self, primitive: usize, word: usize, coverage: V) {
        if !ONE_SAMPLE || V::LANES != 8 {
            let at = self.quads.len.min(CAPACITY - MAX_MERGED_QUADS);
            self.primitives[at..][..V::LANES / 4].fill(self.addresses[primitive % BATCH_SIZE]);
            self.quads.push(word, coverage);
        }
    }
}

/// Adds whole blocks with one sample, so that each fills a register of the kernel. Some of their quads cover nothing.
pub(super) struct BlockWriter<'a>(QuadWriter<'a>);

impl BlockWriter<'_> {
    /// Where the next block goes.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.0.len
    }
}

impl Sink for BlockWriter<'_> {
    const TAKES_SPANS: bool = true;
    const IS_QUEUE: bool = true;

    #[inline(always)]
    fn spans<V: Vector>(&mut self, rows: impl Iterator<Item = Range<usize>>) {
        let (first, Self(writer)) = (self.start(), self);
        for blocks in rows {
            // A whole row's worth is written, which takes no branch.
            let quads = Block::quads_from::<V>(blocks.start);
            writer.coords[writer.len.min(CAPACITY - quads.len())..][..quads.len()].copy_from_slice(quads);
            writer.len += (blocks.end - blocks.start) * (V::LANES / 4);
        }
        writer.coverage[first..writer.len].fill(0xf);
    }

    #[inline(always)]
    fn sample<V: Vector>(&mut self, SampleBlock { word, .. }: SampleBlock, passed: V) {
        let (Self(writer), quads, bits) = (self, V::LANES / 4, passed.movemask());
        let at = writer.len % CAPACITY / quads * quads;
        writer.coords[at..][..quads].copy_from_slice(&QUAD_COORDS[word % TILE_PIXELS / V::LANES * quads..][..quads]);
        for (pair, coverage) in writer.coverage[at..][..quads].as_chunks_mut().0.iter_mut().enumerate() {
            *coverage = PAIR_COVERAGE[usize::from((bits >> (8 * pair)) as u8)];
        }
        writer.len += if bits == 0 { 0 } else { quads };
    }
}

impl Queue {
    /// Fills the last group of that many quads with padding.
    #[inline(always)]
    pub fn pad_to_group(&mut self, merged_quads: usize) {
        if self.len > 0 {
            self.pad(MAX_MERGED_QUADS);
            self.len = ((self.len - 1) | (merged_quads - 1)) + 1;
        }
    }

    /// Starts a new group of quads, so that each block that follows is a group.
    #[inline(always)]
    pub fn blocks(&mut self, merged_quads: usize) -> BlockWriter<'_> {
        self.pad_to_group(merged_quads);
        BlockWriter(self.quads())
    }

    #[inline(always)]
    pub fn quads(&mut self) -> QuadWriter<'_> {
        QuadWriter { coords: &mut self.coords, coverage: &mut self.coverage, len: self.len, queue_len: &mut self.len }
    }

    /// Fills the empty queue with every pixel or quad of the cells around some pixels, which have one sample.
    #[inline(always)]
    pub fn fill_cells(&mut self, pixels: Bounds, granularity: Granularity, primitive: PrimitiveAddress) {
        let (table, coverage) = match granularity {
            Granularity::Pixel => (&PIXEL_COORDS[..], 1),
            Granularity::Quad => (&QUAD_COORDS[..], 0xf),
        };
        self.implicit_coords = (pixels.min == IVec2::ZERO && pixels.max.x == TILE_SIZE as i32).then_some(table);
        self.len = pixels.size().element_product() as usize / granularity.lanes();
        let listed = if self.implicit_coords.is_some() { self.len.min(SLICE) } else { self.len };
        self.primitives[..listed].fill(primitive);
        self.coverage[..listed].fill(coverage);
        if self.implicit_coords.is_none() {
            let in_cell = CELL_WORDS / granularity.lanes();
            for (coords, cell) in self.coords.chunks_exact_mut(in_cell).zip(cells_around(pixels)) {
                coords.copy_from_slice(&table[cell / granularity.lanes()..][..in_cell]);
            }
        }
    }

    /// If the queue has [`implicit_coords`](Self::implicit_coords), writes its items from `first` on into the lists.
    fn list_from(&mut self, first: usize) {
        let Some(table) = self.implicit_coords.take() else { return };
        let (rest, primitive, coverage) = (first..self.len, self.primitives[0], self.coverage[0]);
        self.primitives[rest.clone()].fill(primitive);
        self.coverage[rest.clone()].fill(coverage);
        self.coords[rest.clone()].copy_from_slice(&table[rest]);
    }

    /// Adds quads of the primitives at these addresses, which a scan counts from 0.
    #[inline(always)]
    pub fn quads_of<'a, const ONE_SAMPLE: bool>(
        &'a mut self,
        addresses: &'a [PrimitiveAddress; BATCH_SIZE],
    ) -> PrimitiveWriter<'a, ONE_SAMPLE> {
        let Self { coords, coverage, len, primitives, .. } = self;
        let primitives = primitives.first_chunk_mut().expect("the lists are of one length");
        PrimitiveWriter { quads: QuadWriter { coords, coverage, len: *len, queue_len: len }, primitives, addresses }
    }

    /// Shades every item and leaves the queue empty.
    pub fn flush(&mut self, draw: &DrawContext<'_>, shading: &mut TileContext<'_>) {
        let planes = &shading.pass.planes;
        if draw.rasterizer_counts_samples() && draw.layout.schedule == Schedule::EarlyTests {
            for sample in 0..planes.samples.count() {
                let covered = self.coverage[..self.len].iter().map(|quad| (quad >> (4 * sample) & 0xf).count_ones());
                draw.add_samples_passed(sample, covered.sum::<u32>().into());
            }
        }
        if std::mem::take(&mut self.may_overlap) && self.len > 0 && draw.layout.merged_quads > 1 {
            self.separate_overlaps(draw.layout.merged_quads, shading.pass.width);
        }
        self.len = self.shade(draw, shading, true);
        self.len = self.shade(draw, shading, false);
    }

    /// Shades every item. Those that the kernel sheds, if it may, move to the front, and their number is returned.
    fn shade(&mut self, draw: &DrawContext<'_>, shading: &mut TileContext<'_>, may_shed: bool) -> usize {
        let (log, planes, lanes) = (&shading.pass.log, &shading.pass.planes, draw.layout.granularity.lanes());
        let (mut done, mut shed) = (0, 0);
        while done < self.len && !log.has_ended_before(draw.index) {
            if log.has_exhausted_budget() {
                self.list_from(done);
                self.postpone(done, draw, shading);
                break;
            }
            if let Some(fault) = log.fault_in(draw.index) {
                // The picture is lost, and all that matters now is whether an earlier pixel faults too.
                self.list_from(done);
                let items = self.items(done, 0, shading.origin);
                let earlier = (0..self.len - done)
                    .find(|&item| items.coords[item] != PADDING && items.invocation(item, 0) <= fault);
                let Some(skipped) = earlier else { break };
                done += skipped;
            }
            let code = draw.bindings.code(StageKind::Fragment, log);
            let vector = code.layout.fragment_lanes / lanes;
            let count = (self.len - done).min(if log.fault_in(draw.index).is_some() { vector } else { SLICE });
            // Among few items, stragglers would have no others to share a vector with.
            let sheds = may_shed && code.layout.sheds_stragglers && self.len >= 4 * vector;
            if self.implicit_coords.is_none() || !self.len.is_multiple_of(vector) {
                self.list_from(done);
                self.pad(vector);
            }
            self.results.grow(planes.sample_words());
            let first = if self.implicit_coords.is_some() { 0 } else { done };
            let (primitives, coverage) = (&self.primitives[first..], &self.coverage[first..]);
            let coords = &self.implicit_coords.unwrap_or(&self.coords[..])[done..];
            let items = Fragments { primitives, coords, coverage, count, origin: shading.origin };
            // Quads are merged into the tile, and pixels that follow each other there are written in place.
            let start = match draw.layout.granularity {
                Granularity::Quad => Some(0),
                Granularity::Pixel if planes.samples == Samples::One && count.is_multiple_of(vector) => {
                    start_of_run(&coords[..count])
                }
                Granularity::Pixel => None,
            };
            let words = start.map_or(&mut self.results[..], |start| &mut shading.tile[start..]);
            let stragglers = sheds.then_some(&mut *self.stragglers);
            let finished = shading.caller.shade_fragments(log, (draw, code), &items, planes, words, stragglers);
            if start.is_none() {
                scatter(&coords[..finished], &coverage[..finished], &self.results, planes, shading.tile);
            }
            let end = done + if finished < count { finished + vector } else { count };
            for (position, first) in (done..end).step_by(vector).enumerate().filter(|_| sheds) {
                let mut left = std::mem::take(&mut self.stragglers[position]);
                while left != 0 {
                    let item = left.trailing_zeros() as usize / lanes;
                    left &= !(((1 << lanes) - 1) << (item * lanes));
                    self.copy_item(first + item, shed);
                    shed += 1;
                }
            }
            done = end;
        }
        self.implicit_coords = None;
        shed
    }

    fn copy_item(&mut self, from: usize, to: usize) {
        (self.primitives[to], self.coords[to], self.coverage[to]) = match self.implicit_coords {
            Some(table) => (self.primitives[0], table[from], self.coverage[0]),
            None => (self.primitives[from], self.coords[from], self.coverage[from]),
        };
    }

    /// Sets aside those of the items from `first` on that precede the first fault.
    #[cold]
    fn postpone(&self, first: usize, draw: &DrawContext<'_>, shading: &mut TileContext<'_>) {
        let (pass, origin) = (shading.pass, shading.origin);
        let (items, fault) = (self.items(0, self.len, origin), pass.log.first_fault());
        let postponed = (first..self.len).filter(|&item| items.coords[item] != PADDING).map(|item| PostponedItem {
            draw: draw.index,
            invocation: items.invocation(item, 0),
            origin,
            primitive: items.primitives[item],
            coord: items.coords[item],
            coverage: items.coverage[item],
        });
        if pass.postponed.add(postponed.filter(|item| fault.is_none_or(|fault| (item.draw, item.invocation) < fault))) {
            super::first_fault::shade_postponed(pass, shading.caller);
        }
    }

    #[inline(always)]
    pub fn pad(&mut self, vector: usize) {
        let (last, padding) = (self.primitives[self.len - 1], self.len..self.len + vector);
        self.primitives[padding.clone()].fill(last);
        self.coords[padding.clone()].fill(PADDING);
        self.coverage[padding].fill(0);
    }

    fn items(&self, first: usize, count: usize, origin: IVec2) -> Fragments<'_> {
        Fragments {
            primitives: &self.primitives[first..],
            coords: &self.coords[first..],
            coverage: &self.coverage[first..],
            count,
            origin,
        }
    }
}
