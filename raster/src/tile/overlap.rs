//! Keeps quads that cover the same sample out of one register, whose quads the kernel merges at once.
//!
//! Neighbouring triangles of a mesh share quads but no samples, so they can share a register, and few groups are split.

use super::queue::Queue;
use crate::simd::{self, Task, Vector};
use qlpipe_jit::Width;

impl Queue {
    /// Splits each group of that many quads in which two cover the same sample.
    pub fn separate_overlaps(&mut self, merged_quads: usize, width: Width) {
        self.pad(simd::MAX_LANES);
        let Some(first) = simd::dispatch(width, FindOverlap { queue: self, merged_quads }) else { return };
        let (mut rest, end) = (std::mem::take(&mut self.moved), self.len.next_multiple_of(merged_quads));
        rest.extend((first..end).map(|item| (self.primitives[item], self.coords[item], self.coverage[item])));
        self.len = first;
        for group in rest.chunks(merged_quads) {
            for &item @ (_, coord, coverage) in group {
                let mut earlier = self.len & !(merged_quads - 1)..self.len;
                if earlier.any(|item| self.coords[item] == coord && self.coverage[item] & coverage != 0) {
                    self.pad_to_group(merged_quads);
                }
                (self.primitives[self.len], self.coords[self.len], self.coverage[self.len]) = item;
                self.len += 1;
            }
            self.pad_to_group(merged_quads);
        }
        rest.clear();
        self.moved = rest;
    }
}

/// Finds the first vector of a padded queue in which a group of two or four quads covers some sample twice.
struct FindOverlap<'a> {
    queue: &'a Queue,
    merged_quads: usize,
}

impl Task for FindOverlap<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Option<usize> {
        let Self { queue, merged_quads } = self;
        for first in (0..queue.len).step_by(V::LANES) {
            let (coords, coverage) = (V::load(&queue.coords[..], first), V::load(&queue.coverage[..], first));
            let (next_coords, next_coverage) = (coords.swap_columns(), coverage.swap_columns());
            let mut shared = coords.equal(next_coords).and(next_coverage);
            if merged_quads > 2 {
                shared = shared.or(coords.equal(coords.swap_rows()).and(coverage.swap_rows()));
                shared = shared.or(coords.equal(next_coords.swap_rows()).and(next_coverage.swap_rows()));
            }
            if shared.and(coverage).equal(V::splat(0)).movemask() != V::ALL {
                return Some(first);
            }
        }
        None
    }
}
