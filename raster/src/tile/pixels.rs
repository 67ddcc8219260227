//! Moves pixels between the rows of a target and the planes of a tile, which hold one word of each pixel.

use super::planes::{CELL_SIZE, CELL_WORDS, column_word, row_word};
use crate::simd::Vector;
use glam::UVec2;
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::format::Format;

const WORD: usize = size_of::<u32>();
const LINE_BYTES: usize = 64;
const ROWS_AHEAD: usize = 6;

/// A row of a cell, as pairs of pixels whose words follow each other, and the first word of each pair.
type Pairs = [[u32; 2]; CELL_SIZE / 2];
const PAIRS: [usize; CELL_SIZE / 2] = [column_word(0), column_word(2), column_word(4), LAST_PAIR];
const LAST_PAIR: usize = column_word(6);

/// Calls a function that is generic over the bytes in a pixel.
macro_rules! for_pixel_size {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format.bytes() {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            4 => $function::<4> $arguments,
            8 => $function::<8> $arguments,
            16 => $function::<16> $arguments,
            bytes => unreachable!("no target has {bytes} bytes in a pixel"),
        }
    };
}

/// Loads rows whose first pixel is at `first` in the tile.
pub(super) fn load(format: Format, rows: &[&mut [u8]], first: UVec2, planes: &mut [u32]) {
    for (row, y) in rows.iter().zip(first.y as usize..) {
        for_pixel_size!(format, load_row(row, first.x as usize, &mut planes[row_word(y)..]));
    }
}

#[inline(always)]
pub(super) fn store<V: Vector>(format: Format, planes: &[u32], first: UVec2, rows: &mut [&mut [u8]]) {
    for at in 0..rows.len() {
        prefetch_after::<V>(rows, at);
        for_pixel_size!(format, store_row(&planes[row_word(first.y as usize + at)..], first.x as usize, rows[at]));
    }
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

fn load_row<const BYTES: usize>(row: &[u8], first: usize, words: &mut [u32]) {
    if let (WORD, Ok(row)) = (BYTES, <&[u8; TILE_SIZE * WORD]>::try_from(row)) {
        for (cell, pixels) in row.as_chunks::<{ CELL_SIZE * WORD }>().0.iter().enumerate() {
            let (words, pairs) =
                (&mut words[cell * CELL_WORDS..][..=LAST_PAIR + 1], bytemuck::cast::<_, Pairs>(*pixels));
            PAIRS.iter().zip(pairs).for_each(|(&word, pair)| words[word..word + 2].copy_from_slice(&pair));
        }
        return;
    }
    for (pixel, x) in row.as_chunks::<BYTES>().0.iter().zip(first..) {
        for (plane, bytes) in pixel.chunks(WORD).enumerate() {
            let mut word = [0; WORD];
            word[..bytes.len()].copy_from_slice(bytes);
            words[plane * PLANE_WORDS + column_word(x)] = u32::from_le_bytes(word);
        }
    }
}

#[inline(always)]
fn store_row<const BYTES: usize>(words: &[u32], first: usize, row: &mut [u8]) {
    // The usual case has constant offsets, and moves a cell's row at a time.
    if let (WORD, Ok(row)) = (BYTES, <&mut [u8; TILE_SIZE * WORD]>::try_from(&mut *row)) {
        let words = &words[..column_word(TILE_SIZE - 1) + 1];
        for (cell, pixels) in row.as_chunks_mut::<{ CELL_SIZE * WORD }>().0.iter_mut().enumerate() {
            let words = &words[cell * CELL_WORDS..][..=LAST_PAIR + 1];
            *pixels = bytemuck::cast::<Pairs, _>(PAIRS.map(|word| [words[word], words[word + 1]]));
        }
        return;
    }
    for (pixel, x) in row.as_chunks_mut::<BYTES>().0.iter_mut().zip(first..) {
        for (plane, bytes) in pixel.chunks_mut(WORD).enumerate() {
            bytes.copy_from_slice(&words[plane * PLANE_WORDS + column_word(x)].to_le_bytes()[..bytes.len()]);
        }
    }
}
