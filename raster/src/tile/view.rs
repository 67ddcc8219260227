//! A tile's part of each target, and the load and store operations between it and the tile's planes.
//!
//! A *surface* is the rows of one sample of one target.

use super::pixels;
use super::planes::{TILE_PIXELS, tile_origin};
use super::resolve::resolve;
use crate::context::{PassContext, TileLayout};
use crate::pool::recycled;
use crate::record::{Attachment, LoadOp};
use crate::simd::{self, Task, Vector};
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::format::{Format, Usage};
use rayon::prelude::*;

/// The part of each surface that one row of tiles covers.
pub(crate) struct TileRow<'a> {
    number: i32,
    surfaces: Vec<Rows<'a>>,
    /// Those rows cut at the tiles' edges, and listed by tile, then by surface, then by row.
    segments: Segments<'a>,
}

/// Parts of a surface's rows, each within one tile.
pub(crate) type Segments<'a> = Vec<&'a mut [u8]>;

struct Rows<'a> {
    bytes: &'a mut [u8],
    stride: usize,
    pixel_bytes: usize,
}

/// Cuts rows that are `stride` bytes apart at every tile's edge from `start` up to `end`. The last row may be short.
fn cut_at_tiles(bytes: &mut [u8], stride: usize, start: i32, end: i32) -> impl Iterator<Item = &mut [u8]> {
    let (start, len) = (start as usize, bytes.len());
    let within = &mut bytes[start * stride..len.min(end as usize * stride)];
    let (first, rest) = within.split_at_mut(within.len().min((TILE_SIZE - start % TILE_SIZE) * stride));
    std::iter::once(first).chain(rest.chunks_mut(TILE_SIZE * stride))
}

impl<'a> TileRow<'a> {
    /// Each row of tiles in the pass's render area. They take their memory from `spare`.
    pub fn all(
        attachments: &'a mut [Attachment<'_>],
        pass: &PassContext<'_>,
        spare: &mut Vec<Segments<'static>>,
    ) -> Vec<Self> {
        let empty = |number| Self { number, surfaces: Vec::new(), segments: spare.pop().unwrap_or_default() };
        let mut rows: Vec<_> = (pass.tiles.min.y..pass.tiles.max.y).map(empty).collect();
        for target in
            attachments.iter_mut().flat_map(|attachment| attachment.target.iter_mut().chain(&mut attachment.resolve))
        {
            let (stride, pixel_bytes) = (target.stride, target.format.bytes());
            for surface in target.slices() {
                for (row, bytes) in rows.iter_mut().zip(cut_at_tiles(surface, stride, pass.area.min.y, pass.area.max.y))
                {
                    row.surfaces.push(Rows { bytes, stride, pixel_bytes });
                }
            }
        }
        rows
    }

    /// Its memory, for a later row.
    pub fn into_spare(self) -> Segments<'static> {
        recycled(self.segments)
    }

    /// Which row of tiles it is.
    pub fn number(&self) -> i32 {
        self.number
    }

    /// The views of the tiles in some columns, which are in ascending order. This can be called once.
    pub fn views(
        &mut self,
        pass: &PassContext<'_>,
        columns: Vec<i32>,
    ) -> impl IndexedParallelIterator<Item = TileView<'_, 'a>> {
        let (area, number, surfaces) = (pass.area, self.number, self.surfaces.len());
        if surfaces == 0 {
            // Each tile of a pass with no targets gets one empty row, so that there is something to cut.
            self.segments.resize_with(columns.len(), Default::default);
        }
        let mut rows = Vec::with_capacity(surfaces * TILE_SIZE);
        for Rows { bytes, stride, pixel_bytes } in self.surfaces.drain(..).filter(|_| !columns.is_empty()) {
            rows.extend(bytes.chunks_mut(stride).map(|row| (row, pixel_bytes)));
        }
        self.segments.reserve(rows.len() * columns.len());
        let mut cut = 0;
        for left in columns.iter().map(|column| column * TILE_SIZE as i32) {
            let [start, end] =
                [area.min.x.max(left), area.max.x.min(left + TILE_SIZE as i32)].map(|x| x as usize - cut);
            self.segments.extend(rows.iter_mut().map(|(rest, pixel_bytes)| {
                let segment = rest.split_off_mut(..end * *pixel_bytes).expect("a row reaches the edge of the area");
                &mut segment[start * *pixel_bytes..]
            }));
            cut += end;
        }
        self.segments.par_chunks_mut(rows.len().max(1)).zip(columns).map(move |(rows, column)| {
            let position = IVec2::new(column, number).as_uvec2();
            let first_pixel = (area.min - tile_origin(position)).max(IVec2::ZERO).as_uvec2();
            TileView { position, first_pixel, height: rows.len() / surfaces.max(1), rows }
        })
    }
}

/// One tile's part of each surface.
pub(crate) struct TileView<'s, 'a> {
    /// The tile's column and row.
    pub position: UVec2,
    /// Where the render area starts within the tile.
    first_pixel: UVec2,
    /// How many rows each surface has here.
    height: usize,
    /// Those of one surface after another.
    rows: &'s mut [&'a mut [u8]],
}

impl<'a> TileView<'_, 'a> {
    fn surface(&mut self, surface: usize) -> &mut [&'a mut [u8]] {
        &mut self.rows[surface * self.height..][..self.height]
    }

    /// Gives a tile what the pass starts with. That leaves out its colours if a draw is about to replace them all.
    pub(super) fn load(&mut self, pass: &PassContext<'_>, tile: &mut [u32], skips_colors: bool) {
        simd::dispatch(pass.width, Load { view: self, planes: &pass.planes, tile, skips_colors });
    }

    /// Writes a finished tile to the targets. Resolving overwrites the tile's first sample.
    pub(super) fn store(&mut self, pass: &PassContext<'_>, tile: &mut [u32]) {
        simd::dispatch(pass.width, Store { view: self, planes: &pass.planes, tile });
    }

    /// Finishes a tile that nothing touched.
    pub(super) fn clear(&mut self, pass: &PassContext<'_>) {
        simd::dispatch(pass.width, Clear { view: self, planes: &pass.planes });
    }
}

struct Load<'v, 's, 'a> {
    view: &'v mut TileView<'s, 'a>,
    planes: &'v TileLayout,
    tile: &'v mut [u32],
    skips_colors: bool,
}

impl Task for Load<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { view, planes, tile, skips_colors } = self;
        let first_pixel = view.first_pixel;
        for attachment in planes.attachments.iter().filter(|it| !(skips_colors && it.format.is_color())) {
            let len = attachment.format.words() * PLANE_WORDS;
            for sample in 0..planes.samples.count() {
                let start = sample * planes.sample_words() + attachment.start;
                match (attachment.load, attachment.surfaces.clone().nth(sample)) {
                    (LoadOp::Clear(pixel), _) => {
                        for (plane, word) in tile[start..][..len].chunks_exact_mut(PLANE_WORDS).zip(pixel) {
                            plane.fill(word);
                        }
                    }
                    (LoadOp::Keep, Some(surface)) => {
                        pixels::load::<V>(
                            attachment.format,
                            view.surface(surface),
                            first_pixel,
                            &mut tile[start..][..len],
                        );
                        sanitize(attachment.format, &mut tile[start..][..TILE_PIXELS]);
                    }
                    (LoadOp::Keep, None) => tile.copy_within(attachment.start..attachment.start + len, start),
                }
            }
        }
    }
}

struct Store<'v, 's, 'a> {
    view: &'v mut TileView<'s, 'a>,
    planes: &'v TileLayout,
    tile: &'v mut [u32],
}

impl Task for Store<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { view, planes, tile } = self;
        let first_pixel = view.first_pixel;
        for attachment in &planes.attachments {
            let stored = if attachment.is_stored { attachment.surfaces.clone() } else { 0..0 };
            let samples = stored.clone().zip(0..).filter(|_| stored.len() > 1);
            let resolved = stored.clone().filter(|_| stored.len() == 1).chain(attachment.resolve);
            // One loop serves both, so that the code that stores pixels is inlined once.
            let mut is_resolved = false;
            for (surface, sample) in
                samples.map(|(surface, sample)| (surface, Some(sample))).chain(resolved.map(|surface| (surface, None)))
            {
                if sample.is_none() && !std::mem::replace(&mut is_resolved, true) {
                    resolve::<V>(attachment, planes, tile);
                }
                let own = &tile[sample.unwrap_or(0) * planes.sample_words() + attachment.start..];
                pixels::store::<V>(attachment.format, own, first_pixel, view.surface(surface));
            }
        }
    }
}

struct Clear<'v, 's, 'a> {
    view: &'v mut TileView<'s, 'a>,
    planes: &'v TileLayout,
}

impl Task for Clear<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { view, planes } = self;
        for attachment in &planes.attachments {
            let Some(cleared) = &attachment.cleared_row else { continue };
            for surface in attachment.surfaces.clone().filter(|_| attachment.is_stored).chain(attachment.resolve) {
                pixels::fill::<V>(cleared, view.surface(surface));
            }
        }
    }
}

/// A caller's image may hold anything, but the tests rely on depth and stencil being in range.
#[inline(always)]
fn sanitize(format: Format, plane: &mut [u32]) {
    let in_range = |depth: f32| if depth > 0.0 { depth.min(1.0) } else { 0.0 };
    if format == Format::Depth32Float {
        plane.iter_mut().for_each(|word| *word = in_range(f32::from_bits(*word)).to_bits());
    } else if format.supports(Usage::DEPTH) || format.supports(Usage::STENCIL) {
        let bits = format.fields()[0].max();
        plane.iter_mut().for_each(|word| *word &= bits);
    }
}
