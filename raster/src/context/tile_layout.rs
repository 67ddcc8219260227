//! Which planes the tiles of a pass have.

use super::QUICK_DRAWS_PER_JOB;
use super::SampleBounds;
use crate::record::{Attachment, Draw, LoadOp, Pass, Result, StoreOp, require};
use qlpipe_jit::abi::{PLANE_WORDS, TILE_SIZE};
use qlpipe_jit::format::{Format, Numeric, Usage};
use qlpipe_jit::state::{PipelineState, Samples};
use rayon::prelude::*;
use std::ops::Range;

/// The planes of one attachment.
pub(crate) struct AttachmentPlanes {
    pub format: Format,
    pub load: LoadOp,
    /// The bytes of a tile's row of the clear value, if it is cleared and then stored or resolved.
    pub cleared_row: Option<Vec<u8>>,
    /// Its first word within a sample.
    pub start: usize,
    /// Its target's surfaces among those of the pass: one for each stored sample.
    pub surfaces: Range<usize>,
    /// Whether those are written.
    pub is_stored: bool,
    /// The surface of its resolve target.
    pub resolve: Option<usize>,
}

/// The planes that a pass's tiles have. Each sample has those of the colour targets, then depth, then stencil.
pub(crate) struct TileLayout {
    pub samples: Samples,
    pub sample_bounds: SampleBounds,
    pub attachments: Vec<AttachmentPlanes>,
    /// Where these planes start within a sample, if the pass has any use for them.
    pub depth: usize,
    pub stencil: usize,
    /// What a depth of 1 is in its plane if that holds integers, or 0 if it holds floats.
    pub depth_scale: f32,
    sample_words: usize,
}

impl TileLayout {
    pub fn new(pass: &Pass<'_>, draws: &[Draw<'_>]) -> Result<Self> {
        let any_draw = |test: fn(&PipelineState) -> bool| {
            draws.par_iter().with_min_len(QUICK_DRAWS_PER_JOB).any(|draw| test(&draw.pipeline.state))
        };
        let stored_samples = || pass.targets().map(|target| target.samples).filter(|&samples| samples != Samples::One);
        let samples =
            stored_samples().chain(draws.iter().map(|draw| draw.pipeline.state.samples)).next().unwrap_or_default();
        let (first, other) =
            (samples.count(), stored_samples().find(|&other| other != samples).unwrap_or(samples).count());
        require!(first == other, "the pass's targets differ in their samples for each pixel: {first} and {other}");
        let mut planes = Self {
            samples,
            sample_bounds: SampleBounds::of(samples),
            attachments: Vec::new(),
            depth: 0,
            stencil: 0,
            depth_scale: 0.0,
            sample_words: 0,
        };
        let mut surface_count = 0;
        for &Attachment { format, load, store, ref target, ref resolve } in &pass.attachments {
            if format.supports(Usage::STENCIL) {
                planes.reserve_plane_for_depth();
            }
            let start = planes.sample_words;
            let is_used = if format.supports(Usage::DEPTH) {
                planes.depth = start;
                planes.depth_scale =
                    if format.numeric() == Numeric::Unorm { format.fields()[0].max() as f32 } else { 0.0 };
                any_draw(|state| state.depth.is_some())
            } else if format.supports(Usage::STENCIL) {
                planes.stencil = start;
                any_draw(|state| state.stencil.is_some())
            } else {
                true
            };
            let surfaces = surface_count..surface_count + target.as_ref().map_or(0, |target| target.samples.count());
            let (is_stored, resolve) =
                (target.is_some() && store == StoreOp::Store, resolve.as_ref().map(|_| surfaces.end));
            surface_count = surfaces.end + usize::from(resolve.is_some());
            let load = if target.is_none() && load == LoadOp::Keep { LoadOp::Clear([0; 4]) } else { load };
            if is_used || is_stored || resolve.is_some() {
                let cleared_row = match load {
                    LoadOp::Clear(pixel) if is_stored || resolve.is_some() => {
                        let mut bytes = vec![0; format.bytes()];
                        format.write(pixel, &mut bytes);
                        Some(bytes.repeat(TILE_SIZE))
                    }
                    _ => None,
                };
                planes.attachments.push(AttachmentPlanes {
                    format,
                    load,
                    cleared_row,
                    start,
                    surfaces,
                    is_stored,
                    resolve,
                });
                planes.sample_words += format.words() * PLANE_WORDS;
            }
        }
        planes.reserve_plane_for_depth();
        Ok(planes)
    }

    /// Without a depth test, the rasterizer borrows the first plane in place of depth. So there must be one, and it must
    /// not be that of stencil.
    fn reserve_plane_for_depth(&mut self) {
        self.sample_words = self.sample_words.max(PLANE_WORDS);
    }

    /// Whether even a tile that no draw touches must be loaded, to be resolved.
    pub fn resolves_loaded_samples(&self) -> bool {
        self.attachments.iter().any(|attachment| attachment.load == LoadOp::Keep && attachment.resolve.is_some())
    }

    /// Whether even such a tile is written: cleared or resolved.
    pub fn changes_untouched_tiles(&self) -> bool {
        self.attachments.iter().any(|attachment| attachment.cleared_row.is_some() || attachment.resolve.is_some())
    }

    /// Whether a tile starts with the depths of an earlier pass.
    pub fn loads_depth(&self) -> bool {
        self.attachments
            .iter()
            .any(|attachment| attachment.format.supports(Usage::DEPTH) && attachment.load == LoadOp::Keep)
    }

    /// Checks that a draw's kernels were made for these planes.
    pub fn check(&self, draw: &Draw<'_>) -> Result<()> {
        let state = &draw.pipeline.state;
        let formats = || state.targets.iter().map(|target| target.format);
        require!(
            state.targets.is_empty() || formats().eq(self.color_formats()),
            "the pipeline was made for the colour targets {:?}, but the pass has {:?}",
            formats().collect::<Vec<_>>(),
            self.color_formats().collect::<Vec<_>>()
        );
        let (own, first) = (state.samples.count(), self.samples.count());
        require!(own == first, "the pipeline has {own} samples for each pixel, but the pass has {first}");
        Ok(())
    }

    pub fn color_formats(&self) -> impl Iterator<Item = Format> {
        self.attachments.iter().map(|attachment| attachment.format).filter(|format| format.is_color())
    }

    /// How many planes of colour a sample has.
    pub fn color_planes(&self) -> usize {
        self.depth / PLANE_WORDS
    }

    pub fn sample_words(&self) -> usize {
        self.sample_words
    }

    pub fn words(&self) -> usize {
        self.sample_words * self.samples.count()
    }
}
