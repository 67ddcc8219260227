//! A tile that is drawn a primitive at a time, so that a trace can look at one of its pixels in between.

use super::block::{SampleBlock, Sink};
use super::depth::DepthTest;
use super::depth_stencil::{DepthStencil, TestedPlanes};
use super::planes::{column_word, row_word, tile_origin};
use super::queue::TileContext;
use super::scan::Scan;
use super::{TileRasterizer, TileScratch, TileView};
use crate::context::{AttachmentPlanes, DrawContext, PassContext, TileLayout};
use crate::geometry::{Chunk, ChunkGroup};
use crate::kernel::KernelCaller;
use crate::simd::{self, AlignedWords, Task, Vector};
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{PLANE_WORDS, SUBPIXEL_BITS, TILE_SIZE};
use qlpipe_jit::state::{Compare, Depth, Format};

pub(crate) struct TracedTile {
    pixel: UVec2,
    tile: AlignedWords,
}

fn tile_of(pixel: UVec2) -> UVec2 {
    pixel / TILE_SIZE as u32
}

fn word_of(pixel: UVec2) -> usize {
    column_word(pixel.x as usize % TILE_SIZE) | row_word(pixel.y as usize % TILE_SIZE)
}

impl TracedTile {
    /// The pixel's tile as the pass starts it.
    pub fn load(pass: &PassContext<'_>, pixel: UVec2, view: &mut TileView<'_, '_>) -> Self {
        let mut tile = AlignedWords::default();
        tile.grow(pass.planes.words());
        view.load(pass, &mut tile, false);
        Self { pixel, tile }
    }

    pub fn draw(
        &mut self,
        pass: &PassContext<'_>,
        chunk: &Chunk,
        scratch: &mut TileScratch,
        caller: &mut KernelCaller,
    ) {
        let (position, chunks) = (tile_of(self.pixel), std::slice::from_ref(chunk));
        let shading = TileContext { pass, caller, origin: tile_origin(position), tile: &mut self.tile };
        TileRasterizer::new(chunks, position, scratch, shading, None).run(&ChunkGroup::all(chunks));
    }

    pub fn store(mut self, pass: &PassContext<'_>, mut view: TileView<'_, '_>) {
        view.store(pass, &mut self.tile);
    }

    /// The pixel's word in the plane that starts at `plane` within a sample.
    pub fn word(&self, planes: &TileLayout, plane: usize, sample: usize) -> u32 {
        self.tile[sample * planes.sample_words() + plane + word_of(self.pixel)]
    }

    /// What each colour target holds in one sample of the pixel.
    pub fn colors(&self, planes: &TileLayout, sample: usize) -> Vec<(Format, [u32; 4])> {
        let texel = |attachment: &AttachmentPlanes| {
            let word = |at| self.word(planes, attachment.start + at * PLANE_WORDS, sample);
            let words = std::array::from_fn(|at| if at < attachment.format.words() { word(at) } else { 0 });
            (attachment.format, words)
        };
        planes.attachments.iter().filter(|attachment| attachment.format.is_color()).map(texel).collect()
    }

    /// For each sample of the pixel that each of a chunk's primitives covers: its `info`, the sample, and the depth.
    pub fn covered_samples(
        pass: &PassContext<'_>,
        draw: &DrawContext<'_>,
        chunk: &Chunk,
        pixel: UVec2,
    ) -> Vec<(u32, usize, f32)> {
        let (origin, mut found) = (tile_origin(tile_of(pixel)), Vec::new());
        for &entry in chunk.entries(tile_of(pixel), &mut Vec::new()) {
            let primitive = chunk.primitive(entry);
            for (sample, &within) in draw.sample_positions.iter().enumerate() {
                let first_sample = (origin << SUBPIXEL_BITS) + IVec2::from(within);
                let scan = Scan::new(primitive, first_sample, draw.bounds.translated(-origin));
                let depth = scan.and_then(|scan| simd::dispatch(pass.width, Cover { scan, word: word_of(pixel) }));
                found.extend(depth.map(|depth| (primitive.info, sample, depth)));
            }
        }
        found
    }
}

/// Finds a scan's depth at one word of a plane, if it covers that.
struct Cover<'a> {
    scan: Scan<'a>,
    word: usize,
}

struct CoverageProbe {
    word: usize,
    is_covered: bool,
}

impl Sink for CoverageProbe {
    #[inline(always)]
    fn sample<V: Vector>(&mut self, SampleBlock { word, .. }: SampleBlock, passed: V) {
        self.is_covered |=
            word / V::LANES == self.word / V::LANES && passed.movemask() >> (self.word % V::LANES) & 1 != 0;
    }
}

impl Task for Cover<'_> {
    type Output = Option<f32>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Option<f32> {
        let (mut depths, mut probe) = ([0; PLANE_WORDS], CoverageProbe { word: self.word, is_covered: false });
        self.scan.run::<V, _>(
            &mut [0; _],
            &DepthStencil::depth_only(Some(DepthTest::new(Depth { compare: Compare::Always, write: true }))),
            (0, TestedPlanes { depths: &mut depths, stencils: None }),
            &mut probe,
        );
        probe.is_covered.then(|| f32::from_bits(depths[self.word]))
    }
}
