//! Which tiles a primitive may touch: those in its bounding box that none of its edges leaves wholly outside.

use crate::context::Bounds;
use glam::IVec2;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS, ScreenVertex, TILE_SIZE};
use std::ops::Range;

/// A tile's side, in sub-pixel steps.
const TILE: i64 = (TILE_SIZE as i64) << SUBPIXEL_BITS;

/// An edge function's greatest value in a tile: `across * column + down * row + constant`. Inside, it is not negative.
#[derive(Clone, Copy, Default)]
struct Edge {
    across: i64,
    down: i64,
    constant: i64,
}

impl Edge {
    fn between(from: &ScreenVertex, to: &ScreenVertex) -> Self {
        let (a, b) = (i64::from(from.y - to.y), i64::from(to.x - from.x));
        let constant = (a.max(0) + b.max(0)) * TILE - a * i64::from(from.x) - b * i64::from(from.y);
        Self { across: a * TILE, down: b * TILE, constant }
    }

    fn at(self, column: i32, row: i32) -> i64 {
        self.across * i64::from(column) + self.down * i64::from(row) + self.constant
    }
}

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    /// The bounding box, in tiles.
    pub tiles: Bounds,
    edges: [Edge; 3],
}

impl Footprint {
    pub fn new(primitive: &Primitive, tiles: Bounds) -> Self {
        let [a, b, c] = &primitive.corners;
        let edges = match primitive.info & Primitive::RECTANGLE {
            0 => [Edge::between(a, b), Edge::between(b, c), Edge::between(c, a)],
            _ => Default::default(),
        };
        Self { tiles, edges }
    }

    pub fn contains(&self, tile: IVec2) -> bool {
        self.tiles.contains(tile) && self.edges.iter().all(|edge| edge.at(tile.x, tile.y) >= 0)
    }

    /// The columns that it contains in one row of its bounding box.
    pub fn columns(&self, row: i32) -> Range<i32> {
        let (mut first, mut end) = (i64::from(self.tiles.min.x), i64::from(self.tiles.max.x));
        for edge in self.edges {
            let value = edge.at(0, row);
            match edge.across {
                1.. => first = first.max(-value.div_euclid(edge.across)),
                ..0 => end = end.min(value.div_euclid(-edge.across) + 1),
                0 if value < 0 => return 0..0,
                0 => {}
            }
        }
        if first < end { first as i32..end as i32 } else { 0..0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(corners: [[i32; 2]; 3]) -> Footprint {
        let vertex =
            |[x, y]: [i32; 2]| ScreenVertex { x: x << SUBPIXEL_BITS, y: y << SUBPIXEL_BITS, ..Default::default() };
        let primitive = Primitive { corners: corners.map(vertex), ..Primitive::default() };
        Footprint::new(&primitive, Bounds { min: IVec2::ZERO, max: IVec2::splat(4) })
    }

    #[test]
    fn a_sliver_touches_only_the_tiles_along_it() {
        let falling = footprint([[0, 32], [220, 250], [220, 252]]);
        assert_eq!([0, 1, 2, 3].map(|row| falling.columns(row)), [0..1, 0..2, 1..3, 2..4]);
        let rising = footprint([[0, 220], [220, 0], [222, 0]]);
        assert_eq!([0, 1, 2, 3].map(|row| rising.columns(row)), [2..4, 1..3, 0..2, 0..1]);
        for sliver in [falling, rising] {
            for tile in (0..16).map(|at| IVec2::new(at % 4, at / 4)) {
                assert_eq!(sliver.contains(tile), sliver.columns(tile.y).contains(&tile.x), "{tile}");
            }
        }
    }
}
