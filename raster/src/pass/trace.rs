//! Runs a pass for one pixel. A caller finds the primitives that cover the pixel, draws each on its own with the stages
//! that rendering uses, and looks at the pixel in between.

use crate::assembly::Meshlet;
use crate::context::{Part, PassContext, PrintHandler};
use crate::engine::{Engine, Scratch};
use crate::geometry::{Chunk, DrawRange};
use crate::record::{Attachment, Draw, Pass, Result, require};
use crate::tile::{TileRow, TileView, TracedTile};
use glam::UVec2;
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::{Primitive, TILE_SIZE};
use qlpipe_jit::state::{Format, Samples};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A primitive that covers the traced pixel.
pub struct Hit {
    /// The position of the draw in its pass.
    pub draw: usize,
    /// Which copy of the mesh.
    pub instance: u32,
    /// The primitive's index in the mesh.
    pub primitive: u32,
    /// Whether it faces away.
    pub is_back_facing: bool,
    /// Its depth at each sample that it covers.
    pub depths: BTreeMap<usize, f32>,
    /// The primitive alone, unless it is the full viewport.
    meshlet: Option<Meshlet>,
}

/// A pass that is being drawn for one pixel.
pub struct PixelTracer<'a, 'p> {
    pass: PassContext<'a>,
    attachments: Vec<Attachment<'p>>,
    pixel: UVec2,
    tile: TracedTile,
    chunk: Chunk,
    scratch: Box<Scratch>,
}

impl Engine {
    /// Starts a pass for one pixel. The other pixels of the targets end up unspecified.
    pub fn trace<'a, 'p>(
        &self,
        mut pass: Pass<'p>,
        draws: &'a [Draw<'a>],
        pixel: UVec2,
    ) -> Result<PixelTracer<'a, 'p>> {
        let _floats = StandardFloats::enter();
        pass.observers.print_pixels = Some(Vec::new());
        let (context, mut attachments) =
            (PassContext::new(self.settings(), &pass, draws, &mut Default::default())?, pass.attachments);
        let size = context.area.size();
        require!(
            context.area.contains(pixel.as_ivec2()),
            "there is no pixel {},{} in {}x{}",
            pixel.x,
            pixel.y,
            size.x,
            size.y
        );
        let tile =
            with_view(&context, &mut attachments, pixel, |mut view| TracedTile::load(&context, pixel, &mut view));
        Ok(PixelTracer { pass: context, attachments, pixel, tile, chunk: Chunk::default(), scratch: Box::default() })
    }
}

/// Gives `work` the view of the tile that holds `pixel`.
fn with_view<T>(
    pass: &PassContext<'_>,
    attachments: &mut [Attachment<'_>],
    pixel: UVec2,
    work: impl FnOnce(TileView<'_, '_>) -> T,
) -> T {
    let tile = pixel / TILE_SIZE as u32 - pass.tiles.min.as_uvec2();
    let mut row = TileRow::all(attachments, pass, &mut Vec::new()).swap_remove(tile.y as usize);
    work(row.views(pass, vec![tile.x as i32 + pass.tiles.min.x]).collect::<Vec<_>>().swap_remove(0))
}

impl PixelTracer<'_, '_> {
    /// Every primitive that covers a sample of the pixel, in drawing order.
    pub fn hits(&mut self) -> Result<Vec<Hit>> {
        let (_floats, mut hits, mut assembly) = (StandardFloats::enter(), Vec::<Hit>::new(), Default::default());
        let Self { pass, chunk, scratch, pixel, .. } = self;
        for draw in &pass.draws {
            for (instance, part) in draw.instances().flat_map(|at| draw.parts().map(move |part| (at, part))) {
                let meshlet = part.meshlet(&mut assembly);
                let part = meshlet.map_or(Part::FullViewport, Part::Assembled);
                let range = DrawRange { draw, part, instances: instance..instance + 1 };
                chunk.fill(pass, [range], &mut scratch.geometry, &mut scratch.caller);
                if pass.log.has_ended_before(draw.index + 1) {
                    return pass.log.finish().map(|_| hits);
                }
                for (info, sample, depth) in TracedTile::covered_samples(pass, draw, chunk, *pixel) {
                    // A line, and a clipped triangle, come as several triangles with one index.
                    let primitive = info & Primitive::INDEX;
                    let is_same =
                        |hit: &Hit| (hit.draw, hit.instance, hit.primitive) == (draw.index, instance, primitive);
                    let mut hit = hits.pop_if(|hit| is_same(hit)).unwrap_or_else(|| Hit {
                        draw: draw.index,
                        instance,
                        primitive,
                        meshlet: meshlet.map(|meshlet| meshlet.only(primitive)),
                        is_back_facing: info & Primitive::BACK_FACING != 0,
                        depths: BTreeMap::new(),
                    });
                    hit.depths.insert(sample, depth);
                    hits.push(hit);
                }
            }
        }
        Ok(hits)
    }

    /// Draws one of the [`hits`](Self::hits), and hands what the pixel's shader prints to `on_print`. Returns how many
    /// fragments passed at each sample, if the draw counts them. After a fault the next one can still be drawn.
    pub fn draw(&mut self, hit: &Hit, on_print: PrintHandler) -> Result<Option<[u64; Samples::MAX]>> {
        let (_floats, Self { pass, chunk, scratch, pixel, tile, .. }) = (StandardFloats::enter(), self);
        pass.log = pass.log.for_pixel(*pixel, on_print);
        let part = hit.meshlet.as_ref().map_or(Part::FullViewport, Part::Assembled);
        let range = DrawRange { draw: &pass.draws[hit.draw], part, instances: hit.instance..hit.instance + 1 };
        chunk.fill(pass, [range], &mut scratch.geometry, &mut scratch.caller);
        tile.draw(pass, chunk, &mut scratch.tile, &mut scratch.caller);
        crate::tile::shade_postponed(pass, &mut scratch.caller);
        let passed = pass.draws[hit.draw].take_samples_passed();
        pass.log.finish().map(|_| passed)
    }

    /// How many lines of the last [`draw`](Self::draw) were only counted, as its handler asked.
    pub fn unprinted(&self) -> u64 {
        self.pass.log.unprinted()
    }

    /// The format of each colour attachment, and the words that it now holds in one sample of the pixel.
    pub fn colors(&self, sample: usize) -> Vec<(Format, [u32; 4])> {
        self.tile.colors(&self.pass.planes, sample)
    }

    /// The depth in one sample of the pixel. Some draw must have a depth test.
    pub fn depth(&self, sample: usize) -> f32 {
        let stored = self.tile.word(&self.pass.planes, self.pass.planes.depth, sample);
        f32::from_bits(self.depth_format().decode([stored, 0, 0, 0])[0])
    }

    /// The nearest depth that the depth attachment can hold.
    pub fn round_depth(&self, depth: f32) -> f32 {
        f32::from_bits(self.depth_format().decode(self.depth_format().encode([depth.to_bits(); 4]))[0])
    }

    fn depth_format(&self) -> Format {
        self.attachments[self.attachments.len() - 2].format
    }

    /// The stencil value in one sample of the pixel. Some draw must have a stencil test.
    pub fn stencil(&self, sample: usize) -> u8 {
        self.tile.word(&self.pass.planes, self.pass.planes.stencil, sample) as u8
    }

    /// Stores the pixel in the targets.
    pub fn finish(self) {
        let (_floats, Self { pass, mut attachments, pixel, tile, .. }) = (StandardFloats::enter(), self);
        with_view(&pass, &mut attachments, pixel, |view| tile.store(&pass, view));
    }
}
