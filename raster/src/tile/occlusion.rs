//! Hierarchical depth: the farthest depth in each cell of a tile, which tells where a triangle cannot show.

use super::planes::{CELL_SIZE, CELL_WORDS, TILE_PIXELS};
use super::queue::TileContext;
use crate::context::{Bounds, Direction};
use crate::simd::Vector;
use glam::IVec2;
use qlpipe_jit::abi::TILE_SIZE;

const CELLS: usize = TILE_PIXELS / CELL_WORDS;
const CELLS_IN_ROW: usize = TILE_SIZE / CELL_SIZE;

/// Some of a tile's cells, as a bit for each in reading order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CellSet(u64);

impl CellSet {
    const ALL: Self = Self(u64::MAX);
    const FIRST_COLUMN: u64 = 0x0101_0101_0101_0101;

    /// Those that hold any of these pixels of the tile.
    #[inline(always)]
    pub fn around(pixels: Bounds) -> Self {
        if pixels.is_empty() {
            return Self(0);
        }
        let (first, last) = (pixels.min / CELL_SIZE as i32, (pixels.max - 1) / CELL_SIZE as i32);
        let rows = u64::MAX << (first.y * 8) & u64::MAX >> (56 - last.y * 8);
        Self(rows & (Self::FIRST_COLUMN * ((2 << last.x) - (1 << first.x))))
    }

    /// The bounding box of their pixels.
    #[inline(always)]
    fn bounds(self) -> Bounds {
        let columns = [32, 16, 8].into_iter().fold(self.0, |cells, shift| cells | cells >> shift) as u8;
        let min = IVec2::new(columns.trailing_zeros() as i32, self.0.trailing_zeros() as i32 / 8);
        let max = 8 - IVec2::new(columns.leading_zeros() as i32, self.0.leading_zeros() as i32 / 8);
        Bounds { min: min * CELL_SIZE as i32, max: max * CELL_SIZE as i32 }
    }
}

const _: () = assert!(CELLS == u64::BITS as usize && CELLS_IN_ROW == 8);

pub(super) struct Occlusion {
    /// For each cell, a [distance](Direction::distance) that none of its samples exceeds.
    farthest: [i32; CELLS],
    /// The cells that may have come nearer since.
    stale: CellSet,
    /// The way that depths have moved since all were stale.
    direction: Option<Direction>,
    /// The area of bounding boxes that is to be scanned before the next test.
    wait: u32,
    /// The wait after the last test. It doubles with each test that hides little.
    backoff: u32,
}

impl Default for Occlusion {
    fn default() -> Self {
        Self { farthest: [0; CELLS], stale: CellSet::ALL, direction: None, wait: 0, backoff: 0 }
    }
}

impl Occlusion {
    pub fn start_tile(&mut self, is_cleared: bool) {
        // A cleared tile hides little until bounding boxes have covered it twice.
        (self.stale, self.wait, self.backoff) = (CellSet::ALL, if is_cleared { 2 * TILE_PIXELS as u32 } else { 0 }, 0);
    }

    /// For a draw that moves depths only in this direction, if in any.
    pub fn start_draw(&mut self, direction: Option<Direction>) {
        if std::mem::replace(&mut self.direction, direction) != direction {
            self.stale = CellSet::ALL;
        }
    }

    /// Notes that depths may be written within these pixels.
    #[inline(always)]
    pub fn touch(&mut self, pixels: Bounds) {
        self.stale.0 |= CellSet::around(pixels).0;
    }

    /// The direction of the current draw's test, if triangles of this area are worth testing now.
    #[inline(always)]
    pub fn is_due(&mut self, area: u32) -> Option<Direction> {
        let direction = self.direction.filter(|_| self.wait == 0);
        self.wait = self.wait.saturating_sub(area);
        direction
    }

    /// Notes the area of some triangles before and after a test. Tests that hide little get ever rarer.
    #[inline(always)]
    pub fn learn(&mut self, before: u32, after: u32) {
        self.backoff = if after > before - before / 8 { self.backoff.saturating_mul(2).max(before / 2) } else { 0 };
        self.wait = self.backoff;
    }

    /// Brings the cells around some pixels up to date.
    #[inline(always)]
    pub fn refresh<V: Vector>(&mut self, pixels: Bounds, direction: Direction, tile: &TileContext<'_>) {
        let (planes, mut cells) = (&tile.pass.planes, self.stale.0 & CellSet::around(pixels).0);
        self.stale.0 &= !cells;
        while cells != 0 {
            let (cell, mut farthest) = (cells.trailing_zeros() as usize, V::splat(i32::MIN));
            for sample in 0..planes.samples.count() {
                let depths =
                    &tile.tile[sample * planes.sample_words() + planes.depth + cell * CELL_WORDS..][..CELL_WORDS];
                for word in (0..CELL_WORDS).step_by(V::LANES) {
                    farthest = farthest.max(direction.distance(V::load(depths, word)));
                }
            }
            self.farthest[cell] = farthest.to_array()[..V::LANES].iter().fold(i32::MIN, |all, &lane| all.max(lane));
            cells &= cells - 1;
        }
    }

    /// The part of some refreshed pixels outside which nothing at this distance or beyond passes the test.
    #[inline(always)]
    pub fn unhidden<V: Vector>(&self, pixels: Bounds, distance: i32) -> Bounds {
        let mut hiding = 0;
        for cell in (0..CELLS).step_by(V::LANES) {
            hiding |= u64::from(V::splat(distance).greater(V::load(&self.farthest, cell)).movemask()) << cell;
        }
        CellSet(CellSet::around(pixels).0 & !hiding).bounds().intersect(pixels)
    }
}
