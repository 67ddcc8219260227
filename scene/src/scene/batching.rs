//! Groups an ordered list of primitives into few draws, without changing the order of any two that overlap.
//!
//! A draw holds primitives of one surface. Each primitive joins the earliest draw of its surface that is not before any
//! draw that it overlaps, and otherwise starts a new draw at the end. A pyramid of grids over the screen records the
//! latest draw at each cell, so that a primitive of any size costs a bounded number of steps.

use glam::{DVec2, UVec2};

/// Level 0 of the pyramid has `1 << FINEST_BITS` cells a side, and each further level half as many.
const FINEST_BITS: usize = 10;

/// A primitive is recorded at the finest level where it spans at most this many cells a side.
const MAX_SPAN: u32 = 4;

/// An inclusive range of the cells of level 0.
#[derive(Clone, Copy)]
pub(super) struct CellRect {
    min: UVec2,
    max: UVec2,
}

impl CellRect {
    /// The cells that a box in normalized device coordinates touches, if it touches any.
    pub fn covering(min: DVec2, max: DVec2) -> Option<Self> {
        let side = f64::from(1 << FINEST_BITS);
        let cell = |point: DVec2| ((point + 1.0) * (side / 2.0)).min(DVec2::splat(side - 1.0)).as_uvec2();
        (min.max_element() <= 1.0 && max.min_element() >= -1.0).then(|| Self { min: cell(min), max: cell(max) })
    }

    /// The index of each of its cells in the grid of `level`.
    fn cells(self, level: usize) -> impl Iterator<Item = usize> {
        let [left, top, right, bottom] =
            [self.min.x, self.min.y, self.max.x, self.max.y].map(|edge| (edge >> level) as usize);
        (top..bottom + 1).flat_map(move |y| (left..right + 1).map(move |x| y << (FINEST_BITS - level) | x))
    }

    fn level(self) -> usize {
        let fits = |&level: &usize| ((self.max >> level as u32) - (self.min >> level as u32)).max_element() < MAX_SPAN;
        (0..FINEST_BITS).find(fits).unwrap_or(FINEST_BITS)
    }
}

/// The latest draws that touch one cell.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// Of the primitives that are recorded at this level.
    own: u32,
    /// Of those at this level or a finer one.
    subtree: u32,
}

pub(super) struct Batcher {
    levels: Vec<Vec<Cell>>,
    /// The coarsest level that any primitive is recorded at.
    coarsest: usize,
    /// The draws of each surface, in ascending order.
    draws: Vec<Vec<u32>>,
    draw_count: u32,
}

impl Batcher {
    pub fn new(surfaces: usize) -> Self {
        let levels = (0..=FINEST_BITS).rev().map(|bits| vec![Cell::default(); 1 << (2 * bits)]).collect();
        Self { levels, coarsest: 0, draws: vec![Vec::new(); surfaces], draw_count: 0 }
    }

    /// The draw that the next primitive is to be appended to. Draws are numbered from 0 as they are started.
    pub fn push(&mut self, surface: usize, bounds: Option<CellRect>) -> usize {
        let bounds = bounds.map(|bounds| (bounds, bounds.level()));
        let earliest = bounds.map_or(0, |(bounds, level)| self.latest_draw(bounds, level));
        let draws = &mut self.draws[surface];
        let draw = draws.get(draws.partition_point(|&draw| draw < earliest)).copied().unwrap_or_else(|| {
            draws.push(self.draw_count);
            self.draw_count += 1;
            self.draw_count - 1
        });
        if let Some((bounds, level)) = bounds {
            self.record(bounds, level, draw);
        }
        draw as usize
    }

    fn latest_draw(&self, bounds: CellRect, level: usize) -> u32 {
        let finer = bounds.cells(level).map(|cell| self.levels[level][cell].subtree);
        let coarser = (level + 1..=self.coarsest)
            .flat_map(|level| bounds.cells(level).map(move |cell| self.levels[level][cell].own));
        finer.chain(coarser).fold(0, u32::max)
    }

    /// `draw` is no earlier than any that the cells of `level` hold.
    fn record(&mut self, bounds: CellRect, level: usize, draw: u32) {
        self.coarsest = self.coarsest.max(level);
        bounds.cells(level).for_each(|cell| self.levels[level][cell] = Cell { own: draw, subtree: draw });
        for (level, cells) in self.levels.iter_mut().enumerate().skip(level + 1) {
            let mut has_changed = false;
            bounds.cells(level).for_each(|cell| {
                has_changed |= cells[cell].subtree < draw;
                cells[cell].subtree = cells[cell].subtree.max(draw);
            });
            // A parent's value is at least its children's, so the coarser levels are up to date too.
            if !has_changed {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_primitives_keep_their_order_and_the_rest_share_draws() {
        let mut state = 1_u32;
        let mut random = |bound: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) % bound
        };
        let (mut batcher, mut pushed) = (Batcher::new(5), Vec::<(CellRect, u32, usize)>::new());
        for index in 0..2000 {
            let largest = if index % 100 == 0 { 700 } else { 2 << random(5) };
            let min = UVec2::new(random(1024), random(1024));
            let max = (min + UVec2::new(random(largest), random(largest))).min(UVec2::splat(1023));
            let (bounds, surface) = (CellRect { min, max }, random(5));
            let draw = batcher.push(surface as usize, Some(bounds));
            for &(earlier, its_surface, its_draw) in &pushed {
                let overlaps = earlier.min.cmple(max).all() && min.cmple(earlier.max).all();
                assert!((its_draw <= draw || !overlaps) && (its_draw != draw || its_surface == surface));
            }
            pushed.push((bounds, surface, draw));
        }
        assert!(batcher.draw_count < 200, "{} draws", batcher.draw_count);
    }
}
