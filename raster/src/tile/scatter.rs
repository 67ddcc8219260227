//! Moves the results of single pixels from the kernel's list into the tile.

use super::planes::TILE_PIXELS;
use crate::context::TileLayout;
use qlpipe_jit::abi::{PLANE_WORDS, TileCoord};
use qlpipe_jit::state::Samples;

/// How many pixels that follow each other are stored at once: a cache line of them.
const RUN: usize = 16;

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
    for ((coords, coverage), words) in coords.chunks(RUN).zip(coverage.chunks(RUN)).zip(words.chunks(RUN)) {
        // A pixel that is covered whole has no other item, so such pixels are in rising order.
        if let Some((start, words)) = whole_run(coords, words)
            && coverage.iter().fold(u32::MAX, |all, samples| all & samples) == (1 << N) - 1
        {
            planes.iter_mut().for_each(|plane| plane[start..][..RUN].copy_from_slice(words));
            continue;
        }
        for ((coord, samples), &word) in coords.iter().zip(coverage).zip(words) {
            let pixel = usize::from(coord.word) % TILE_PIXELS;
            for (sample, plane) in planes.iter_mut().enumerate() {
                // A sample that is not covered goes to the padding, so that there is no branch.
                plane[std::hint::select_unpredictable(samples >> sample & 1 != 0, pixel, TILE_PIXELS)] = word;
            }
        }
    }
}

/// Where the words go, if there is a whole run of them and their pixels follow each other.
#[inline(always)]
fn whole_run<'a>(coords: &[TileCoord], words: &'a [u32]) -> Option<(usize, &'a [u32; RUN])> {
    start_of_run(coords.first_chunk::<RUN>()?).zip(words.first_chunk())
}

/// The word of the first of some pixels in rising order, if they follow each other in a plane.
pub(super) fn start_of_run(coords: &[TileCoord]) -> Option<usize> {
    let (first, last) = (usize::from(coords.first()?.word), usize::from(coords.last()?.word));
    (last + 1 == first + coords.len()).then_some(first)
}

/// Stores each word at its coordinate. The coordinates are in rising order, and mostly follow each other.
fn scatter_rising(coords: &[TileCoord], words: &[u32], plane: &mut [u32]) {
    for (coords, words) in coords.chunks(RUN).zip(words.chunks(RUN)) {
        match whole_run(coords, words) {
            Some((start, words)) => plane[start..][..RUN].copy_from_slice(words),
            _ => {
                coords.iter().zip(words).for_each(|(coord, &word)| plane[usize::from(coord.word) % TILE_PIXELS] = word)
            }
        }
    }
}
