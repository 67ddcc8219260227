//! How a tile lies in memory.
//!
//! A plane is made of 8x8 cells in reading order, each in Z order. So 4 words are a quad, 8 are a 4x2 block, a cache
//! line is 4x4 pixels, and the pixels that a vector of any length takes in turn lie close together and branch alike.

use crate::context::Bounds;
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE, TileCoord};

pub(super) const TILE_PIXELS: usize = TILE_SIZE * TILE_SIZE;
pub(super) const TILE_BOUNDS: Bounds = Bounds { min: IVec2::ZERO, max: IVec2::splat(TILE_SIZE as i32) };
pub(super) const CELL_SIZE: usize = 8;
pub(super) const CELL_WORDS: usize = CELL_SIZE * CELL_SIZE;

/// One word for each pixel of a tile. Its length being known spares the inner loops their bounds checks.
pub(super) type Plane<T = u32> = [T; PLANE_WORDS];

/// The plane that starts at this word.
#[inline(always)]
pub(super) fn plane_at<T>(words: &mut [T], start: usize) -> &mut Plane<T> {
    words[start..].first_chunk_mut().expect("a whole plane follows")
}

/// The coordinate of padding: the spare words after a plane's pixels.
pub(super) const PADDING: TileCoord = TileCoord { word: TILE_PIXELS as u16, x: 0, y: 0 };

/// The top left pixel of the tile in this column and row.
pub(super) fn tile_origin(position: UVec2) -> IVec2 {
    position.as_ivec2() * TILE_SIZE as i32
}

/// The part of a pixel's word that its x decides.
pub(super) const fn column_word(x: usize) -> usize {
    (x & 1) | (x & 2) << 1 | (x & 4) << 2 | (x & 56) << 3
}

/// The part of a pixel's word that its y decides.
pub(super) const fn row_word(y: usize) -> usize {
    (y & 1) << 1 | (y & 2) << 2 | (y & 4) << 3 | (y & 56) << 6
}

/// The coordinate of the pixel at each word.
pub(super) static PIXEL_COORDS: [TileCoord; TILE_PIXELS] = {
    let mut coords = [PADDING; TILE_PIXELS];
    let mut pixel = 0;
    while pixel < TILE_PIXELS {
        let (x, y) = (pixel % TILE_SIZE, pixel / TILE_SIZE);
        let word = column_word(x) | row_word(y);
        coords[word] = TileCoord { word: word as u16, x: x as u8, y: y as u8 };
        pixel += 1;
    }
    coords
};

/// The coordinate of each quad, in the order of their words.
pub(super) static QUAD_COORDS: [TileCoord; TILE_PIXELS / 4] = {
    let (mut coords, mut quad) = ([PADDING; TILE_PIXELS / 4], 0);
    while quad < coords.len() {
        coords[quad] = PIXEL_COORDS[4 * quad];
        quad += 1;
    }
    coords
};

/// The first word of each cell that holds some of these pixels of a tile.
#[inline(always)]
pub(super) fn cells_around(pixels: Bounds) -> impl Iterator<Item = usize> {
    let cells = |min: i32, max: i32| min as usize / CELL_SIZE..(max.max(0) as usize).div_ceil(CELL_SIZE);
    let in_row =
        move |row| cells(pixels.min.x, pixels.max.x).map(move |column| row_word(row * CELL_SIZE) + column * CELL_WORDS);
    cells(pixels.min.y, pixels.max.y).flat_map(in_row)
}
