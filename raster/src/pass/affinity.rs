//! Gives each tile first to the thread that wrote most of its primitives. Where cores share no cache, reading another's
//! primitives can take as long as scanning them.

use crate::context::Bounds;
use crate::geometry::Chunk;
use crate::pool::{Pool, ThreadIndex};
use crate::tile::TileView;
use glam::UVec2;
use qlpipe_jit::abi::PLANE_WORDS;
use rayon::prelude::*;

/// Whether the chunks take more memory than a plane of these tiles. If not, it is better that each thread draws the same
/// rows as in the last frame.
pub(super) fn pays(chunks: &[Chunk], tiles: Bounds) -> bool {
    let pixel_bytes = || tiles.size().element_product() as usize * PLANE_WORDS * size_of::<u32>();
    chunks.len() > 1 && !tiles.is_empty() && chunks.iter().map(Chunk::bytes).sum::<usize>() > pixel_bytes()
}

/// A thread that has drawn its own tiles goes on with those of others.
pub(super) fn for_each_tile<'s, 'a: 's, T: Send>(
    tiles: impl ParallelIterator<Item = (TileView<'s, 'a>, T)>,
    chunks: &[Chunk],
    threads: usize,
    draw: impl Fn(TileView<'s, 'a>, T) + Sync,
) {
    let queues = Pool::new(threads);
    tiles.for_each(|tile| queues.put_back(main_writer(chunks, tile.0.position), tile));
    (0..threads).into_par_iter().with_max_len(1).for_each(|_| {
        std::iter::from_fn(|| queues.take()).for_each(|(view, rest)| draw(view, rest));
    });
}

/// The thread that filled the chunk with the most primitives in a tile, or else this one.
fn main_writer(chunks: &[Chunk], tile: UVec2) -> ThreadIndex {
    let counts = chunks.iter().map(|chunk| (chunk.count_in(tile), chunk.writer)).filter(|&(count, _)| count > 0);
    counts.max_by_key(|&(count, _)| count).map_or_else(ThreadIndex::current, |(_, writer)| writer)
}
