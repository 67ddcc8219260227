//! Moves pixels between the rows of a target and the planes of a tile, which hold one word of each pixel.

use super::planes::{column_word, row_word};
use crate::simd::{Lanes, MAX_LANES, Vector};
use glam::UVec2;
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::format::Format;

const WORD: usize = size_of::<u32>();
const LINE_BYTES: usize = 64;
const ROWS_AHEAD: usize = 6;

/// A row of a tile's pixels.
type Row<const BYTES: usize> = [[u8; BYTES]; TILE_SIZE];

/// The words of a plane from the first quad in a row of quads to the last.
const QUAD_ROW_WORDS: usize = column_word(TILE_SIZE - 2) + 4;

/// The words of two quads side by side, which follow each other in a plane.
const RUN: usize = 8;

/// Calls a function that is generic over the vector, and over the bytes and the planes of a pixel.
macro_rules! for_pixel_size {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format.bytes() {
            1 => $function::<V, 1, 1> $arguments,
            2 => $function::<V, 2, 1> $arguments,
            4 => $function::<V, 4, 1> $arguments,
            8 => $function::<V, 8, 2> $arguments,
            16 => $function::<V, 16, 4> $arguments,
            bytes => unreachable!("no target has {bytes} bytes in a pixel"),
        }
    };
}

/// Loads rows whose first pixel is at `first` in the tile. Pixels that they do not cover are left with any value.
#[inline(always)]
pub(super) fn load<V: Vector>(format: Format, rows: &[&mut [u8]], first: UVec2, planes: &mut [u32]) {
    for_pixel_size!(format, load_rows(rows, first, planes))
}

#[inline(always)]
pub(super) fn store<V: Vector>(format: Format, planes: &[u32], first: UVec2, rows: &mut [&mut [u8]]) {
    for_pixel_size!(format, store_rows(planes, first, rows))
}

/// Fills rows with the pixel that `source` repeats, for at least a cache line.
#[inline(always)]
pub(super) fn fill<V: Vector>(source: &[u8], rows: &mut [&mut [u8]]) {
    for at in 0..rows.len() {
        prefetch_after::<V>(rows, at, source.len());
        let (lines, rest) = rows[at].as_chunks_mut::<LINE_BYTES>();
        lines.iter_mut().for_each(|line| line.copy_from_slice(&source[..LINE_BYTES]));
        if !rest.is_empty() {
            rest.copy_from_slice(&source[..rest.len()]);
        }
    }
}

/// Rows are too far apart for the processor to see that they follow each other.
#[inline(always)]
fn prefetch_after<V: Vector>(rows: &[&mut [u8]], at: usize, bytes: usize) {
    if let Some(later) = rows.get(at + ROWS_AHEAD) {
        (0..bytes).step_by(LINE_BYTES).for_each(|byte| V::prefetch(later.as_ptr().wrapping_add(byte)));
    }
}

/// The upper row of each row of quads that `count` rows from `first` on lie in.
#[inline(always)]
fn quad_rows(first: UVec2, count: usize) -> impl Iterator<Item = usize> {
    (first.y as usize / 2..(first.y as usize + count).div_ceil(2)).map(|quad_row| 2 * quad_row)
}

#[inline(always)]
fn load_rows<V: Vector, const BYTES: usize, const PLANES: usize>(rows: &[&mut [u8]], first: UVec2, planes: &mut [u32]) {
    // A row that the render area cuts goes through here.
    let mut staged = [[[0; BYTES]; TILE_SIZE]; 2];
    for y in quad_rows(first, rows.len()) {
        let mut pair = [None; 2];
        for (lower, (whole, staged)) in pair.iter_mut().zip(&mut staged).enumerate() {
            let at = (y + lower).wrapping_sub(first.y as usize);
            let Some(row) = rows.get(at) else { continue };
            prefetch_after::<V>(rows, at, size_of::<Row<BYTES>>());
            *whole = row.as_chunks().0.first_chunk();
            if whole.is_none() {
                staged[first.x as usize..].as_flattened_mut()[..row.len()].copy_from_slice(row);
            }
        }
        let pair = [pair[0].unwrap_or(&staged[0]), pair[1].unwrap_or(&staged[1])];
        for plane in 0..PLANES {
            let words = &mut planes[plane * PLANE_WORDS + row_word(y)..][..QUAD_ROW_WORDS];
            for x in (0..TILE_SIZE).step_by(V::LANES) {
                let rows = [word_of_each::<V, BYTES>(&pair[0][x..], plane), word_of_each(&pair[1][x..], plane)];
                let [left, right] = V::quads_of_rows(rows);
                store_quads(left, words, x);
                store_quads(right, words, x + V::LANES / 2);
            }
        }
    }
}

#[inline(always)]
fn store_rows<V: Vector, const BYTES: usize, const PLANES: usize>(
    planes: &[u32],
    first: UVec2,
    rows: &mut [&mut [u8]],
) {
    // A row that the render area cuts goes through here.
    let mut staged = [[[0; BYTES]; TILE_SIZE]; 2];
    for y in quad_rows(first, rows.len()) {
        let own = y.saturating_sub(first.y as usize)..(y + 2 - first.y as usize).min(rows.len());
        own.clone().for_each(|at| prefetch_after::<V>(rows, at, size_of::<Row<BYTES>>()));
        let own = &mut rows[own];
        let is_whole = own.len() == 2 && own[0].len() == size_of::<Row<BYTES>>();
        let [upper, lower]: [&mut [[u8; BYTES]]; 2] = match own {
            [upper, lower] if is_whole => [upper.as_chunks_mut().0, lower.as_chunks_mut().0],
            _ => staged.each_mut().map(|row| &mut row[..]),
        };
        let (upper, lower) = (&mut upper[..TILE_SIZE], &mut lower[..TILE_SIZE]);
        let words: [_; PLANES] = std::array::from_fn(|at| &planes[at * PLANE_WORDS + row_word(y)..][..QUAD_ROW_WORDS]);
        for x in (0..TILE_SIZE).step_by(V::LANES) {
            let mut pair = [[[0; MAX_LANES]; PLANES]; 2];
            for (plane, words) in words.iter().enumerate() {
                let rows = V::rows_of_quads([load_quads::<V>(words, x), load_quads(words, x + V::LANES / 2)]);
                (pair[0][plane], pair[1][plane]) = (rows[0].to_array(), rows[1].to_array());
            }
            join_words(&pair[0], &mut upper[x..x + V::LANES]);
            join_words(&pair[1], &mut lower[x..x + V::LANES]);
        }
        if !is_whole {
            for (row, staged) in own.iter_mut().zip(&staged[usize::from(y < first.y as usize)..]) {
                let len = row.len();
                row.copy_from_slice(&staged[first.x as usize..].as_flattened()[..len]);
            }
        }
    }
}

/// One word of each of the first pixels.
#[inline(always)]
fn word_of_each<V: Vector, const BYTES: usize>(pixels: &[[u8; BYTES]], word: usize) -> V {
    let mut words = [[0; WORD]; MAX_LANES];
    for (own, pixel) in words.iter_mut().zip(&pixels[..V::LANES]) {
        own[..BYTES.min(WORD)].copy_from_slice(&pixel[word * WORD..][..BYTES.min(WORD)]);
    }
    V::load(&words, 0)
}

/// Makes pixels from the lanes of each of their words.
#[inline(always)]
fn join_words<const BYTES: usize>(words: &[Lanes], pixels: &mut [[u8; BYTES]]) {
    for (lane, pixel) in pixels.iter_mut().enumerate() {
        for (lanes, bytes) in words.iter().zip(pixel.chunks_mut(WORD)) {
            bytes.copy_from_slice(&lanes[lane].to_le_bytes()[..bytes.len()]);
        }
    }
}

/// The quads of a row of quads from `x` on.
#[inline(always)]
fn load_quads<V: Vector>(words: &[u32], x: usize) -> V {
    let mut lanes = [0; MAX_LANES];
    for lane in (0..V::LANES).step_by(RUN) {
        lanes[lane..][..RUN].copy_from_slice(&words[column_word(x + lane / 2)..][..RUN]);
    }
    V::load(&lanes, 0)
}

#[inline(always)]
fn store_quads<V: Vector>(quads: V, words: &mut [u32], x: usize) {
    let lanes = quads.to_array();
    for lane in (0..V::LANES).step_by(RUN) {
        words[column_word(x + lane / 2)..][..RUN].copy_from_slice(bytemuck::cast_slice(&lanes[lane..][..RUN]));
    }
}
