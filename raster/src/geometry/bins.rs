//! Which of a chunk's primitives may touch each tile, in drawing order.

use crate::tile::Bounds;
use glam::UVec2;
use qlpipe_jit::abi::TILE_SIZE;

/// A primitive over more tiles than this is listed once, for every tile to look at, which bounds a chunk's memory.
const MOST_TILES: i32 = 32;

const TILE_BITS: u32 = TILE_SIZE.ilog2();

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    /// Where the primitive is in the chunk. Later primitives have greater lines.
    pub(super) line: u32,
    pub draw: u32,
}

#[derive(Default)]
pub(super) struct Bins {
    columns: u32,
    /// Entries with their tiles, as they were added.
    unsorted: Vec<(u32, Entry)>,
    sorted: Vec<Entry>,
    /// Where each tile's entries end in `sorted`.
    ends: Vec<u32>,
    /// The large primitives, with the tiles that they may touch.
    large: Vec<(Bounds, Entry)>,
}

impl Bins {
    pub fn clear(&mut self, tiles: UVec2) {
        self.columns = tiles.x;
        self.unsorted.clear();
        self.large.clear();
        self.ends.clear();
        self.ends.resize(tiles.element_product() as usize, 0);
    }

    #[inline(always)]
    pub fn add(&mut self, line: usize, draw: usize, pixels: Bounds) {
        let entry = Entry { line: line as u32, draw: draw as u32 };
        let (first, last) = (pixels.min >> TILE_BITS, (pixels.max - 1) >> TILE_BITS);
        if first == last {
            self.unsorted.push((first.y as u32 * self.columns + first.x as u32, entry));
        } else if (last - first + 1).element_product() > MOST_TILES {
            self.large.push((Bounds { min: first, max: last + 1 }, entry));
        } else {
            for row in first.y..last.y + 1 {
                self.unsorted
                    .extend((first.x..last.x + 1).map(|column| (row as u32 * self.columns + column as u32, entry)));
            }
        }
    }

    /// A counting sort, by runs, since neighbours in a mesh mostly share a tile.
    pub fn sort(&mut self) {
        let runs = || self.unsorted.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0 as usize, run));
        runs().for_each(|(tile, run)| self.ends[tile] += run.len() as u32);
        self.ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.sorted.resize(self.unsorted.len(), Entry::default());
        for (tile, run) in runs() {
            self.sorted[self.ends[tile] as usize..].iter_mut().zip(run).for_each(|(slot, (_, entry))| *slot = *entry);
            self.ends[tile] += run.len() as u32;
        }
    }

    fn small(&self, tile: UVec2) -> &[Entry] {
        let index = (tile.y * self.columns + tile.x) as usize;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.sorted[start as usize..self.ends[index] as usize]
    }

    fn large(&self, tile: UVec2) -> impl Iterator<Item = Entry> {
        self.large.iter().filter(move |(tiles, _)| tiles.contains(tile.as_ivec2())).map(|(_, entry)| *entry)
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
