//! Which of a chunk's primitives may touch each tile, in drawing order.

use super::footprint::Footprint;
use crate::context::{Bounds, Extent};
use crate::simd::Vector;
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{Primitive, TILE_SIZE};
use std::ops::Range;

/// A primitive over more tiles than this is listed once, for every tile to look at, which bounds a chunk's memory.
const MAX_BINNED_TILES: usize = 48;

/// In a bounding box of up to this many tiles, testing the edges costs more than it saves.
const MAX_UNTESTED_TILES: i32 = 4;

const TILE_BITS: u32 = TILE_SIZE.ilog2();

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    /// Where the primitive is in the chunk. Later primitives have greater lines.
    pub(super) line: u32,
    pub draw: u32,
}

#[derive(Default)]
pub(super) struct Bins {
    /// Entries as they were added.
    unsorted: Vec<Entry>,
    /// The tile and the length of each run of those that share one, as neighbours in a mesh mostly do.
    runs: Vec<(IVec2, u32)>,
    sorted: Vec<Entry>,
    /// The bounding box of those entries, in tiles. A chunk mostly touches few, and its work must not grow with the image.
    tiles: Bounds,
    /// Where the entries of each of those tiles end in `sorted`.
    ends: Vec<u32>,
    /// The large primitives, with the tiles that they may touch.
    large: Vec<(Footprint, Entry)>,
}

/// Whether each lane's pixels lie within the tile that starts at `origin`.
#[inline(always)]
fn is_in_tile<V: Vector>(pixels: Extent<V>, origin: i32) -> V {
    pixels.first.greater(V::splat(origin - 1)).and_not(pixels.end.greater(V::splat(origin + TILE_SIZE as i32)))
}

impl Bins {
    pub fn clear(&mut self) {
        self.unsorted.clear();
        self.runs.clear();
        self.large.clear();
    }

    /// Adds the primitive at `first + lane` for each lane whose bit is in `shown`.
    #[inline(always)]
    pub fn add_lanes<V: Vector>(
        &mut self,
        lines: &[Primitive],
        first: usize,
        draw: usize,
        [columns, rows]: [Extent<V>; 2],
        mut shown: u32,
    ) {
        let corner = IVec2::new(columns.first.to_array()[0], rows.first.to_array()[0]);
        let origin = corner & -(TILE_SIZE as i32);
        if shown == V::ALL && is_in_tile(columns, origin.x).and(is_in_tile(rows, origin.y)).movemask() == V::ALL {
            let entries = (0..V::LANES).map(|lane| Entry { line: (first + lane) as u32, draw: draw as u32 });
            return self.extend(corner >> TILE_BITS, entries);
        }
        let pixels = V::zip([columns.first, rows.first, columns.end, rows.end]);
        while shown != 0 {
            let lane = shown.trailing_zeros() as usize % V::LANES;
            let [left, top, right, bottom] = pixels[lane];
            self.add(lines, first + lane, draw, Bounds { min: IVec2::new(left, top), max: IVec2::new(right, bottom) });
            shown &= shown - 1;
        }
    }

    /// Adds the primitive at `line`, whose bounding box is `pixels`.
    #[inline(always)]
    pub fn add(&mut self, lines: &[Primitive], line: usize, draw: usize, pixels: Bounds) {
        let entry = Entry { line: line as u32, draw: draw as u32 };
        let (first, last) = (pixels.min >> TILE_BITS, (pixels.max - 1) >> TILE_BITS);
        if first == last {
            self.extend(first, std::iter::once(entry));
        } else if (last - first + 1).element_product() <= MAX_UNTESTED_TILES {
            (first.y..last.y + 1).for_each(|row| self.add_row(first.x..last.x + 1, row, entry));
        } else {
            self.add_footprint(&lines[line], Bounds { min: first, max: last + 1 }, entry);
        }
    }

    #[inline(always)]
    fn add_row(&mut self, columns: Range<i32>, row: i32, entry: Entry) {
        self.unsorted.extend(columns.clone().map(|_| entry));
        self.runs.extend(columns.map(|column| (IVec2::new(column, row), 1)));
    }

    #[inline(always)]
    fn extend(&mut self, tile: IVec2, entries: impl ExactSizeIterator<Item = Entry>) {
        match self.runs.last_mut() {
            Some((last, len)) if *last == tile => *len += entries.len() as u32,
            _ => self.runs.push((tile, entries.len() as u32)),
        }
        self.unsorted.extend(entries);
    }

    #[inline(never)]
    fn add_footprint(&mut self, primitive: &Primitive, tiles: Bounds, entry: Entry) {
        let (footprint, start, runs) = (Footprint::new(primitive, tiles), self.unsorted.len(), self.runs.len());
        for row in tiles.min.y..tiles.max.y {
            let columns = footprint.columns(row);
            if self.unsorted.len() - start + columns.len() > MAX_BINNED_TILES {
                self.unsorted.truncate(start);
                self.runs.truncate(runs);
                return self.large.push((footprint, entry));
            }
            self.add_row(columns, row, entry);
        }
    }

    /// A counting sort, by runs.
    pub fn sort(&mut self) {
        let include = |tiles: Bounds, &(tile, _): &(IVec2, u32)| tiles.union(Bounds { min: tile, max: tile + 1 });
        self.tiles = self.runs.iter().fold(Bounds::EMPTY, include);
        self.ends.clear();
        self.ends.resize(if self.runs.is_empty() { 0 } else { self.tiles.index(self.tiles.max - 1) + 1 }, 0);
        self.runs.iter().for_each(|&(tile, len)| self.ends[self.tiles.index(tile)] += len);
        self.ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.sorted.resize(self.unsorted.len(), Entry::default());
        let mut rest = &self.unsorted[..];
        for &(tile, len) in &self.runs {
            let end = &mut self.ends[self.tiles.index(tile)];
            match rest.split_off(..len as usize).expect("the runs add up to the entries") {
                &[only] => self.sorted[*end as usize] = only,
                run => self.sorted[*end as usize..][..run.len()].copy_from_slice(run),
            }
            *end += len;
        }
    }

    #[inline]
    pub fn small(&self, tile: UVec2) -> &[Entry] {
        if !self.tiles.contains(tile.as_ivec2()) {
            return &[];
        }
        let index = self.tiles.index(tile.as_ivec2());
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.sorted[start as usize..self.ends[index] as usize]
    }

    fn large(&self, tile: UVec2) -> impl Iterator<Item = Entry> {
        self.large.iter().filter(move |(footprint, _)| footprint.contains(tile.as_ivec2())).map(|(_, entry)| *entry)
    }

    /// A few of the primitives, each with the number of entries in tiles that it stands for.
    pub fn sample(&self) -> impl Iterator<Item = (Entry, f32)> {
        const SAMPLES: usize = 16;
        let [small, large] = [self.sorted.len(), self.large.len()].map(|len| len.div_ceil(SAMPLES).max(1));
        let of_large = move |&(Footprint { tiles, .. }, entry): &(Footprint, Entry)| {
            (entry, large as f32 * tiles.size().element_product() as f32 / 2.0)
        };
        let of_small = self.sorted.iter().step_by(small).map(move |&entry| (entry, small as f32));
        of_small.chain(self.large.iter().step_by(large).map(of_large))
    }

    /// The bounding box of all primitives, in tiles.
    pub fn tile_bounds(&self) -> Bounds {
        self.large.iter().fold(self.tiles, |all, (footprint, _)| all.union(footprint.tiles))
    }

    pub fn may_touch(&self, tile: UVec2) -> bool {
        !self.small(tile).is_empty() || self.large(tile).next().is_some()
    }

    pub fn entries<'a>(&'a self, tile: UVec2, merged: &'a mut Vec<Entry>) -> &'a [Entry] {
        if self.large.is_empty() {
            return self.small(tile);
        }
        merged.clear();
        merged.extend(self.small(tile).iter().copied().chain(self.large(tile)));
        merged.sort_unstable_by_key(|entry| entry.line);
        merged
    }
}
