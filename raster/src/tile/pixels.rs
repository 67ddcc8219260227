//! Moves pixels between the rows of a target and the planes of a tile, which hold one word of each pixel.

use super::planes::{column_word, row_word};
use crate::simd::{Lanes, MAX_LANES, Vector};
use glam::UVec2;
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::format::Format;

const WORD: usize = size_of::<u32>();
const LINE_BYTES: usize = 64;
const ROWS_AHEAD: usize = 6;

/// The two rows of a plane that a row of quads covers, each from left to right.
type RowPair = [[u32; TILE_SIZE]; 2];

/// The words of a plane from the first quad in a row of quads to the last.
const QUAD_ROW_WORDS: usize = column_word(TILE_SIZE - 2) + 4;

/// The lanes of the lower row of each quad.
const LOWER_ROW: Lanes = [0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1, -1];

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
        prefetch_after::<V>(rows, at);
        let (lines, rest) = rows[at].as_chunks_mut::<LINE_BYTES>();
        lines.iter_mut().for_each(|line| line.copy_from_slice(&source[..LINE_BYTES]));
        if !rest.is_empty() {
            rest.copy_from_slice(&source[..rest.len()]);
        }
    }
}

/// Rows are too far apart for the processor to see that they follow each other.
#[inline(always)]
fn prefetch_after<V: Vector>(rows: &[&mut [u8]], at: usize) {
    if let Some(later) = rows.get(at + ROWS_AHEAD) {
        later.iter().step_by(LINE_BYTES).for_each(|byte| V::prefetch(byte));
    }
}

#[inline(always)]
fn load_rows<V: Vector, const BYTES: usize, const PLANES: usize>(rows: &[&mut [u8]], first: UVec2, planes: &mut [u32]) {
    let mut pairs = [[[0; TILE_SIZE]; 2]; PLANES];
    for (at, row) in rows.iter().enumerate() {
        prefetch_after::<V>(rows, at);
        let (y, pixels) = (first.y as usize + at, row.as_chunks::<BYTES>().0);
        // A whole row has a constant length, so its loop is unrolled.
        match pixels.first_chunk::<TILE_SIZE>() {
            Some(whole) => split_words(whole, 0, y, &mut pairs),
            None => split_words(pixels, first.x as usize, y, &mut pairs),
        }
        if y % 2 == 1 || at + 1 == rows.len() {
            for (plane, pair) in pairs.iter().enumerate() {
                write_quads::<V>(pair, &mut planes[plane * PLANE_WORDS + row_word(y & !1)..][..QUAD_ROW_WORDS]);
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
    let mut pairs = [[[0; TILE_SIZE]; 2]; PLANES];
    for at in 0..rows.len() {
        prefetch_after::<V>(rows, at);
        let (y, pixels) = (first.y as usize + at, rows[at].as_chunks_mut::<BYTES>().0);
        if y % 2 == 0 || at == 0 {
            for (plane, pair) in pairs.iter_mut().enumerate() {
                read_quads::<V>(&planes[plane * PLANE_WORDS + row_word(y & !1)..][..QUAD_ROW_WORDS], pair);
            }
        }
        match pixels.first_chunk_mut::<TILE_SIZE>() {
            Some(whole) => join_words(&pairs, 0, y, whole),
            None => join_words(&pairs, first.x as usize, y, pixels),
        }
    }
}

/// Puts each word of a row's pixels in the row pair of its plane. The first pixel is at `x` and `y` in the tile.
#[inline(always)]
fn split_words<const BYTES: usize>(pixels: &[[u8; BYTES]], x: usize, y: usize, pairs: &mut [RowPair]) {
    for (pixel, x) in pixels.iter().zip(x..TILE_SIZE) {
        for (pair, bytes) in pairs.iter_mut().zip(pixel.chunks(WORD)) {
            let mut word = [0; WORD];
            word[..bytes.len()].copy_from_slice(bytes);
            pair[y % 2][x] = u32::from_le_bytes(word);
        }
    }
}

/// The inverse of [`split_words`].
#[inline(always)]
fn join_words<const BYTES: usize>(pairs: &[RowPair], x: usize, y: usize, pixels: &mut [[u8; BYTES]]) {
    for (pixel, x) in pixels.iter_mut().zip(x..TILE_SIZE) {
        for (pair, bytes) in pairs.iter().zip(pixel.chunks_mut(WORD)) {
            bytes.copy_from_slice(&pair[y % 2][x].to_le_bytes()[..bytes.len()]);
        }
    }
}

/// Turns two quads that lie side by side into two rows of four pixels, or the reverse, in each four lanes.
#[inline(always)]
fn transpose_pairs<V: Vector>(a: V, b: V) -> [V; 2] {
    let lower = V::from_array(LOWER_ROW);
    [lower.select(b.swap_rows(), a), lower.select(b, a.swap_rows())]
}

#[inline(always)]
fn read_quads<V: Vector>(words: &[u32], pair: &mut RowPair) {
    for x in (0..TILE_SIZE).step_by(V::LANES) {
        let (mut left, mut right) = ([0; MAX_LANES], [0; MAX_LANES]);
        for lane in (0..V::LANES).step_by(4) {
            left[lane..][..4].copy_from_slice(&words[column_word(x + lane)..][..4]);
            right[lane..][..4].copy_from_slice(&words[column_word(x + lane + 2)..][..4]);
        }
        let [upper, lower] = transpose_pairs(V::load(&left, 0).opaque(), V::load(&right, 0).opaque());
        upper.store(&mut pair[0], x);
        lower.store(&mut pair[1], x);
    }
}

#[inline(always)]
fn write_quads<V: Vector>(pair: &RowPair, words: &mut [u32]) {
    for x in (0..TILE_SIZE).step_by(V::LANES) {
        let [left, right] = transpose_pairs(V::load(&pair[0], x), V::load(&pair[1], x));
        for (quads, x) in [(left.opaque().to_array(), x), (right.opaque().to_array(), x + 2)] {
            for lane in (0..V::LANES).step_by(4) {
                words[column_word(x + lane)..][..4].copy_from_slice(bytemuck::cast_slice(&quads[lane..][..4]));
            }
        }
    }
}
