//! A tile's part of each target, and the moves between it and the tile's planes.

use super::planes::{TILE_PIXELS, column_word, row_word};
use super::resolve::resolve;
use crate::context::{AttachmentPlanes, TileLayout};
use crate::record::{Attachment, LoadOp};
use crate::simd::{AlignedWords, Vector};
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::state::Format;
use rayon::prelude::*;

const WORD: usize = size_of::<u32>();
const LINE_BYTES: usize = 64;
const ROWS_AHEAD: usize = 6;

/// The rows of each target that one row of tiles covers.
pub(crate) struct TileRow<'a>(Vec<Rows<'a>>);

struct Rows<'a> {
    bytes: &'a mut [u8],
    stride: usize,
    pixel_bytes: usize,
}

impl<'a> TileRow<'a> {
    /// Cuts the rows at the tiles' edges, and lists the parts by tile, then by target, then by row.
    pub fn segments(self, width: u32) -> Vec<&'a mut [u8]> {
        let cut = |Rows { bytes, stride, pixel_bytes }: Rows<'a>| {
            bytes
                .chunks_mut(stride)
                .map(move |row| row[..width as usize * pixel_bytes].chunks_mut(TILE_SIZE * pixel_bytes))
        };
        let (mut rows, columns): (Vec<_>, _) =
            (self.0.into_iter().flat_map(cut).collect(), (width as usize).div_ceil(TILE_SIZE));
        let mut segments = Vec::with_capacity(rows.len() * columns);
        (0..columns).for_each(|_| segments.extend(rows.iter_mut().filter_map(Iterator::next)));
        segments
    }
}

/// One tile's rows, of one target after another.
pub(crate) struct TileView<'s, 'a>(&'s mut [&'a mut [u8]]);

impl<'s, 'a> TileView<'s, 'a> {
    pub fn tile_rows(attachments: &'a mut [Attachment<'_>], height: u32) -> Vec<TileRow<'a>> {
        let mut tile_rows: Vec<_> = (0..(height as usize).div_ceil(TILE_SIZE)).map(|_| TileRow(Vec::new())).collect();
        for target in attachments.iter_mut().filter_map(|attachment| attachment.target.as_mut()) {
            let (stride, pixel_bytes) = (target.stride, target.format.words() * WORD);
            for (tile_row, bytes) in tile_rows.iter_mut().zip(target.bytes.chunks_mut(stride * TILE_SIZE)) {
                tile_row.0.push(Rows { bytes, stride, pixel_bytes });
            }
        }
        tile_rows
    }

    /// The view of each of a tile row's tiles.
    pub fn each(segments: &'s mut [&'a mut [u8]], tiles: usize) -> impl IndexedParallelIterator<Item = Self> {
        segments.par_chunks_mut(segments.len() / tiles).map(Self)
    }

    /// Each layer that has a target, with its rows.
    fn layers<'p>(
        &mut self,
        planes: &'p TileLayout,
    ) -> impl Iterator<Item = (&'p AttachmentPlanes, &mut [&'a mut [u8]])> {
        let stored = || planes.layers.iter().filter(|layer| layer.is_stored);
        stored().zip(self.0.chunks_mut(self.0.len() / stored().count()))
    }

    /// Gives a tile what the pass starts with.
    pub(super) fn load(&mut self, planes: &TileLayout, tile: &mut AlignedWords) {
        tile.grow(planes.words());
        let (first, others) = tile[..planes.words()].split_at_mut(planes.sample_words());
        for layer in &planes.layers {
            if let LoadOp::Clear(pixel) = layer.load {
                let own = first[layer.start..].chunks_mut(PLANE_WORDS).zip(&pixel[..layer.format.words()]);
                own.for_each(|(plane, &word)| plane.fill(word));
            }
        }
        for (layer, rows) in self.layers(planes).filter(|(layer, _)| layer.load == LoadOp::Keep) {
            let (words, own) = (layer.format.words(), &mut first[layer.start..]);
            for (y, row) in rows.iter().enumerate() {
                for (at, bytes) in row.as_chunks::<WORD>().0.iter().enumerate() {
                    let (x, plane) = (at >> words.ilog2(), at & (words - 1));
                    own[plane * PLANE_WORDS + row_word(y) + column_word(x)] = u32::from_ne_bytes(*bytes);
                }
            }
            sanitize(layer.format, &mut own[..TILE_PIXELS]);
        }
        others.chunks_mut(first.len()).for_each(|sample| sample.copy_from_slice(first));
    }

    /// Resolves a finished tile, and writes it to the targets.
    #[inline(always)]
    pub(super) fn store<V: Vector>(&mut self, planes: &TileLayout, tile: &mut [u32]) {
        for (layer, rows) in self.layers(planes) {
            resolve(layer, planes, tile);
            let (words, own) = (layer.format.words(), &tile[layer.start..]);
            for y in 0..rows.len() {
                // Rows are too far apart for the processor to see that they follow each other.
                if let Some(later) = rows.get(y + ROWS_AHEAD) {
                    later.iter().step_by(LINE_BYTES).for_each(|byte| V::prefetch(byte));
                }
                let row = &mut rows[y];
                match <&mut [u8; TILE_SIZE * WORD]>::try_from(&mut **row) {
                    Ok(row) if words == 1 => store_whole_row(row, &own[row_word(y)..]),
                    _ => row.as_chunks_mut::<WORD>().0.iter_mut().enumerate().for_each(|(at, bytes)| {
                        let (x, plane) = (at >> words.ilog2(), at & (words - 1));
                        *bytes = own[plane * PLANE_WORDS + row_word(y) + column_word(x)].to_ne_bytes();
                    }),
                }
            }
        }
    }

    /// Finishes a tile that nothing touched.
    pub(super) fn clear(&mut self, planes: &TileLayout) {
        for (layer, rows) in self.layers(planes) {
            let LoadOp::Clear(pixel) = layer.load else { continue };
            let pattern: [u32; 4 * TILE_SIZE] = std::array::from_fn(|at| pixel[at & (layer.format.words() - 1)]);
            rows.iter_mut().for_each(|row| row.copy_from_slice(&bytemuck::cast_slice(&pattern)[..row.len()]));
        }
    }
}

/// The usual case, with constant offsets: two pixels at a time.
#[inline(always)]
fn store_whole_row(row: &mut [u8; TILE_SIZE * WORD], words: &[u32]) {
    let words = &words[..column_word(TILE_SIZE - 1) + 1];
    for (pair, bytes) in row.as_chunks_mut::<{ 2 * WORD }>().0.iter_mut().enumerate() {
        let word = column_word(2 * pair);
        *bytes = bytemuck::cast([words[word], words[word + 1]]);
    }
}

/// A caller's image may hold anything, but the tests rely on depth and stencil being in range.
fn sanitize(format: Format, plane: &mut [u32]) {
    let in_range = |depth: f32| if depth > 0.0 { depth.min(1.0) } else { 0.0 };
    match format {
        Format::Depth32Float => plane.iter_mut().for_each(|word| *word = in_range(f32::from_bits(*word)).to_bits()),
        Format::Stencil8 => plane.iter_mut().for_each(|word| *word &= 0xff),
        _ => {}
    }
}
