//! Which planes the tiles of a pass have.

use crate::record::{Attachment, Draw, LoadOp, Result, require};
use qlpipe_jit::abi::PLANE_WORDS;
use qlpipe_jit::state::{Format, PipelineState, Samples};

/// The planes of one attachment.
pub(crate) struct AttachmentPlanes {
    pub format: Format,
    pub load: LoadOp,
    /// Its first word within a sample.
    pub start: usize,
    /// Whether the pass has an image for it.
    pub is_stored: bool,
}

/// The planes that a pass's tiles have. Each sample has those of the colour targets, then depth, then stencil.
pub(crate) struct TileLayout {
    pub samples: Samples,
    pub layers: Vec<AttachmentPlanes>,
    /// Where these planes start within a sample, if the pass has any use for them.
    pub depth: usize,
    pub stencil: usize,
    sample_words: usize,
}

impl TileLayout {
    pub fn new(attachments: &[Attachment<'_>], draws: &[Draw<'_>]) -> Self {
        let any_draw = |test: fn(&PipelineState) -> bool| draws.iter().any(|draw| test(&draw.pipeline.state));
        let samples = draws.first().map_or(Samples::One, |draw| draw.pipeline.state.samples);
        let mut planes = Self { samples, layers: Vec::new(), depth: 0, stencil: 0, sample_words: 0 };
        for &Attachment { format, load, ref target } in attachments {
            let (start, is_stored) = (planes.sample_words, target.is_some());
            let is_tested = match format {
                Format::Depth32Float => {
                    planes.depth = start;
                    any_draw(|state| state.depth.is_some())
                }
                Format::Stencil8 => {
                    planes.stencil = start;
                    any_draw(|state| state.stencil.is_some())
                }
                _ => false,
            };
            if is_stored || is_tested || format.is_color() {
                planes.layers.push(AttachmentPlanes { format, load, start, is_stored });
                planes.sample_words += format.words() * PLANE_WORDS;
            }
        }
        planes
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
        require!(own == first, "the pipeline has {own} samples for each pixel, but that of the first draw has {first}");
        Ok(())
    }

    pub fn color_formats(&self) -> impl Iterator<Item = Format> {
        self.layers.iter().map(|layer| layer.format).filter(|format| format.is_color())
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
