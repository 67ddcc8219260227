//! Blocks: the pixels of a tile that one vector holds. They are 4x2 with 8 lanes and 4x4 with 16, and their words follow
//! each other in a plane.

use super::planes::{PADDING, QUAD_COORDS, TILE_PIXELS, column_word, row_word};
use crate::simd::{Lanes, MAX_LANES, Vector};
use glam::IVec2;
use qlpipe_jit::abi::{SUBPIXEL_BITS, TILE_SIZE, TileCoord};
use std::ops::Range;

pub(super) const PIXEL: i32 = 1 << SUBPIXEL_BITS;
pub(super) const WIDTH: i32 = 4;
pub(super) const COLUMNS: usize = TILE_SIZE / WIDTH as usize;

/// The most blocks that a tile has. They are numbered in reading order.
pub(super) const MAX_BLOCKS: usize = TILE_PIXELS / 8;

/// The x and the y of each lane's pixel in its block.
pub(super) const LANE_PIXELS: [Lanes; 2] =
    [[0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3], [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3]];

/// Numbers of blocks, with room for a tile's worth after a list that is not yet full, and for a vector after that.
pub(super) type BlockNumbers = [i32; 2 * MAX_BLOCKS + MAX_LANES];

/// The bit of each lane's pixel in the coverage of its quad's first sample.
pub(super) const PIXEL_BITS: Lanes = [1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8];

/// One sample of a block that a primitive may cover.
#[derive(Clone, Copy)]
pub(super) struct SampleBlock {
    /// Counts the primitives that are scanned together.
    pub primitive: usize,
    pub sample: usize,
    /// Its first word in a plane.
    pub word: usize,
}

/// What receives the blocks of a scan, in whichever of two forms suits it.
pub(super) trait Sink {
    /// Whether it has [`spans`](Self::spans).
    const TAKES_SPANS: bool = false;

    /// Whether it queues quads, which takes longer than testing whether a block has any.
    const IS_QUEUE: bool = false;

    /// Takes the numbers of some blocks in each of some rows, all of whose lanes passed. The tile has one sample.
    #[inline(always)]
    fn spans<V: Vector>(&mut self, _rows: impl Iterator<Item = Range<usize>>) {}

    /// A mask of the lanes whose stored depth is that of a primitive that comes later in drawing order.
    #[inline(always)]
    fn drawn_later<V: Vector>(&self, _block: SampleBlock) -> V {
        V::splat(0)
    }

    /// Takes a mask of the lanes that passed at one sample.
    #[inline(always)]
    fn sample<V: Vector>(&mut self, _block: SampleBlock, _passed: V) {}

    /// Takes each pixel's bits of its quad's coverage, for all samples that are scanned together.
    #[inline(always)]
    fn block<V: Vector>(&mut self, _primitive: usize, _word: usize, _coverage: V) {}
}

/// Where a block is in its tile.
#[derive(Clone, Copy)]
pub(super) struct Block {
    word: u32,
    /// Its x and y in sub-pixel steps, as the halves of a word and as floats.
    pub halves: i32,
    pub floats: [f32; 2],
}

/// The blocks of a tile, for each height.
static BLOCKS: [[Block; MAX_BLOCKS]; 2] = [Block::all(2), Block::all(4)];

/// For each height, the quads of each block in turn, and then padding for a row of blocks.
static BLOCK_QUADS: [[TileCoord; QUADS_WITH_PADDING]; 2] = [Block::quads(2), Block::quads(4)];
const QUADS_WITH_PADDING: usize = TILE_PIXELS / 4 + MAX_LANES / 4 * COLUMNS;

impl Block {
    const fn quads(height: usize) -> [TileCoord; QUADS_WITH_PADDING] {
        let (blocks, mut quads, mut at) = (Self::all(height), [PADDING; _], 0);
        // A block has as many quads as rows.
        while at < TILE_PIXELS / 4 {
            quads[at] = QUAD_COORDS[blocks[at / height].word as usize / 4 + at % height];
            at += 1;
        }
        quads
    }

    /// The quads of a row's worth of blocks, from the one with this number on.
    #[inline(always)]
    pub fn quads_from<V: Vector>(number: usize) -> &'static [TileCoord] {
        &BLOCK_QUADS[V::LANES / MAX_LANES][number * V::LANES % TILE_PIXELS / 4..][..V::LANES / 4 * COLUMNS]
    }

    const fn all(height: usize) -> [Self; MAX_BLOCKS] {
        let (mut blocks, mut at) = ([Self { word: 0, halves: 0, floats: [0.0; 2] }; MAX_BLOCKS], 0);
        while at < TILE_SIZE / height * COLUMNS {
            let (column, row) = (at % COLUMNS * WIDTH as usize, at / COLUMNS * height);
            let (word, x, y) =
                ((column_word(column) | row_word(row)) as u32, column as i32 * PIXEL, row as i32 * PIXEL);
            blocks[at] = Self { word, halves: x | y << 16, floats: [x as f32, y as f32] };
            at += 1;
        }
        blocks
    }

    /// In pixels.
    #[inline(always)]
    pub fn size<V: Vector>() -> IVec2 {
        IVec2::new(WIDTH, V::LANES as i32 / WIDTH)
    }

    /// The block with this number, modulo [`MAX_BLOCKS`].
    #[inline(always)]
    pub fn numbered<V: Vector>(number: i32) -> &'static Self {
        &BLOCKS[V::LANES / MAX_LANES][number as usize % MAX_BLOCKS]
    }

    /// The [`halves`](Self::halves) of the block with each lane's number, modulo [`MAX_BLOCKS`].
    #[inline(always)]
    pub fn corners<V: Vector>(numbers: V) -> V {
        const ROW_SHIFT: i32 = 16 + (2 * PIXEL).ilog2() as i32 - COLUMNS.ilog2() as i32;
        let x = numbers.and(V::splat(COLUMNS as i32 - 1)).shift_left::<{ (WIDTH * PIXEL).ilog2() as i32 }>();
        let y = numbers.and(V::splat((MAX_BLOCKS - COLUMNS) as i32)).shift_left::<ROW_SHIFT>();
        x.or(if Self::size::<V>().y == 2 { y } else { y.add(y) })
    }

    /// Its first word in a plane.
    #[inline(always)]
    pub fn word(&self) -> usize {
        self.word as usize % TILE_PIXELS
    }
}

/// The x and the y of each lane's pixel in its block, in sub-pixel steps, plus an offset.
#[inline(always)]
pub(super) fn lane_steps<V: Vector>(offset: IVec2) -> [V; 2] {
    let xs = V::from_array(LANE_PIXELS[0]).shift_left::<{ SUBPIXEL_BITS as i32 }>();
    let ys = V::from_array(LANE_PIXELS[1]).shift_left::<{ SUBPIXEL_BITS as i32 }>();
    [xs.add(V::splat(offset.x)), ys.add(V::splat(offset.y))]
}

/// Two 16-bit numbers in each lane.
#[inline(always)]
pub(super) fn halves<V: Vector>(low: V, high: V) -> V {
    low.and(V::splat(0xffff)).or(high.shift_left::<16>())
}
