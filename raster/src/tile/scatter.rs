//! Moves the results of single pixels from the kernel's list into the tile.

use super::planes::TILE_PIXELS;
use crate::context::TileLayout;
use qlpipe_jit::abi::{PLANE_WORDS, TileCoord};
use qlpipe_jit::state::Samples;

/// `results` is shaped like one sample's planes, and has an entry for each coordinate.
pub(super) fn scatter(coords: &[TileCoord], coverage: &[u32], results: &[u32], planes: &TileLayout, tile: &mut [u32]) {
    for (plane, words) in results.chunks(PLANE_WORDS).enumerate().take(planes.color_planes()) {
        let (tile, stride) = (&mut tile[plane * PLANE_WORDS..], planes.sample_words());
        match planes.samples {
            Samples::One => scatter_rising(coords, words, &mut tile[..PLANE_WORDS]),
            Samples::Four => scatter_samples::<4>(coords, coverage, words, tile, stride),
            Samples::Eight => scatter_samples::<8>(coords, coverage, words, tile, stride),
        }
    }
}

/// Stores each word at its coordinate in the plane of each sample that it covers. The planes are `stride` words apart.
fn scatter_samples<const N: usize>(
    coords: &[TileCoord],
    coverage: &[u32],
    words: &[u32],
    tile: &mut [u32],
    stride: usize,
) {
    let mut planes = tile.chunks_mut(stride).map(|sample| sample.first_chunk_mut::<PLANE_WORDS>());
    let mut planes: [_; N] = std::array::from_fn(|_| planes.next().flatten().expect("each sample has the plane"));
    for ((coord, samples), &word) in coords.iter().zip(coverage).zip(words) {
        let pixel = usize::from(coord.word) % TILE_PIXELS;
        for (sample, plane) in planes.iter_mut().enumerate() {
            // A sample that is not covered goes to the padding, so that there is no branch.
            plane[std::hint::select_unpredictable(samples >> sample & 1 != 0, pixel, TILE_PIXELS)] = word;
        }
    }
}

/// Stores each word at its coordinate. The coordinates are in rising order, and mostly follow each other.
fn scatter_rising(coords: &[TileCoord], words: &[u32], plane: &mut [u32]) {
    const RUN: usize = 16;
    for (coords, words) in coords.chunks(RUN).zip(words.chunks(RUN)) {
        match (coords.last_chunk::<RUN>(), words.first_chunk::<RUN>()) {
            (Some([first, .., last]), Some(words)) if usize::from(last.word - first.word) == RUN - 1 => {
                plane[usize::from(first.word)..][..RUN].copy_from_slice(words);
            }
            _ => {
                coords.iter().zip(words).for_each(|(coord, &word)| plane[usize::from(coord.word) % TILE_PIXELS] = word)
            }
        }
    }
}
