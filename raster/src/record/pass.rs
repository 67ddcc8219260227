//! The pass record: the memory that draws go into, and how a caller watches or stops the work.

use super::{Error, Rect, Result, require};
use glam::UVec2;
use qlpipe_jit::format::{Format, Usage};
use qlpipe_jit::state::Samples;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The most pixels along a side of an image.
pub const MAX_SIZE: u32 = 16384;

/// Where draws go.
pub struct Pass<'a> {
    /// The colour attachments, in the order of the shaders' outputs, and then depth and stencil.
    pub attachments: Vec<Attachment<'a>>,
    /// The only pixels that the pass reads or writes. Every target must hold them. If `None`, the targets have one
    /// size, and it is the whole of them. A pass with an area needs no target.
    pub area: Option<Rect>,
    /// How the caller takes part.
    pub observers: Observers<'a>,
}

impl Pass<'_> {
    pub(crate) fn targets(&self) -> impl Iterator<Item = &Target<'_>> {
        self.attachments.iter().flat_map(|attachment| attachment.target.iter().chain(&attachment.resolve))
    }

    /// Checks the attachments, and returns the size that all their targets have at least.
    pub(crate) fn size(&self) -> Result<UVec2> {
        let formats: Vec<_> = self.attachments.iter().map(|attachment| attachment.format).collect();
        let is_in_order = matches!(&formats[..], [colors @ .., depth, Format::Stencil8]
            if depth.supports(Usage::DEPTH) && colors.iter().all(|format| format.is_color()));
        require!(is_in_order, "a pass takes colour attachments and then depth and stencil, not {formats:?}");
        for Attachment { format, target, resolve, .. } in &self.attachments {
            for own in target.iter().chain(resolve).map(Target::format) {
                require!(own == *format, "an attachment of format {format:?} cannot have a target of format {own:?}");
            }
            let samples = resolve.as_ref().map_or(1, |resolve| resolve.samples.count());
            require!(samples == 1, "samples cannot be resolved into a target that has {samples} itself");
        }
        let size = self.targets().map(|target| target.size).reduce(UVec2::min);
        let size = size
            .or(self.area.map(|area| area.end().min(UVec2::splat(MAX_SIZE))))
            .ok_or_else(|| Error::Invalid("the pass has no target".to_owned()))?;
        if let Some(area @ Rect { x, y, width, height }) = self.area {
            let is_within = area.end().cmple(size).all() && width > 0 && height > 0;
            require!(
                is_within,
                "a render area of {width}x{height} at {x},{y} is empty or not within {}x{}",
                size.x,
                size.y
            );
            return Ok(size);
        }
        let first = self.targets().next().map_or(size, |target| target.size);
        let other = self.targets().map(|target| target.size).find(|&other| other != first).unwrap_or(first);
        require!(
            other == first,
            "the pass's targets differ in size: {}x{} and {}x{}",
            first.x,
            first.y,
            other.x,
            other.y
        );
        Ok(size)
    }
}

/// One colour, depth or stencil buffer of a pass.
pub struct Attachment<'a> {
    /// How its pixels are stored.
    pub format: Format,
    /// What it starts with.
    pub load: LoadOp,
    /// Whether the target gets the result.
    pub store: StoreOp,
    /// Its memory. Without any it exists only in the tiles. A target with one sample in a pass with several is loaded
    /// into every sample, and stores their resolve.
    pub target: Option<Target<'a>>,
    /// Another target, with one sample, that gets the resolve: the mean of colours, and otherwise the first sample.
    pub resolve: Option<Target<'a>>,
}

/// What becomes of an attachment when a pass ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StoreOp {
    /// It is written to its target.
    #[default]
    Store,
    /// Its target keeps what it had.
    Discard,
}

/// What an attachment holds when a pass starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadOp {
    /// The pixel with these words, everywhere.
    Clear([u32; 4]),
    /// What the target holds, or zeros if there is none.
    Keep,
}

/// Rows of pixels to draw into.
pub struct Target<'a> {
    pub(crate) size: UVec2,
    pub(crate) format: Format,
    /// The bytes from one row to the next.
    pub(crate) stride: usize,
    pub(crate) samples: Samples,
    /// The bytes from the rows of one sample to those of the next.
    pub(crate) sample_stride: usize,
    /// From the first pixel to the end of the last row.
    pub(crate) bytes: &'a mut [u8],
}

impl<'a> Target<'a> {
    /// The bytes in one row of an image, if its size is allowed.
    pub fn row_bytes(size: UVec2, format: Format) -> Result<usize> {
        require!(
            size.min_element() >= 1 && size.max_element() <= MAX_SIZE,
            "an image cannot be {}x{}: each side must be from 1 to {MAX_SIZE}",
            size.x,
            size.y
        );
        Ok(size.x as usize * format.bytes())
    }

    /// Rows that start `stride` bytes apart. They need not be aligned, and what lies between them is left alone.
    pub fn new(bytes: &'a mut [u8], size: UVec2, format: Format, stride: usize) -> Result<Self> {
        Self::multisampled(bytes, size, format, stride, Samples::One, usize::MAX)
    }

    /// The same for each sample, with the first rows of two samples `sample_stride` bytes apart.
    pub fn multisampled(
        bytes: &'a mut [u8],
        size: UVec2,
        format: Format,
        stride: usize,
        samples: Samples,
        sample_stride: usize,
    ) -> Result<Self> {
        let (row, given, UVec2 { x: width, y: height }) = (Self::row_bytes(size, format)?, bytes.len(), size);
        require!(stride >= row, "rows of {row} bytes cannot start {stride} bytes apart");
        let slice = stride.saturating_mul(height as usize - 1).saturating_add(row);
        require!(sample_stride >= slice, "samples of {slice} bytes cannot start {sample_stride} bytes apart");
        let wanted = sample_stride.saturating_mul(samples.count() - 1).saturating_add(slice);
        require!(
            given >= wanted,
            "a {width}x{height} target of format {format:?} takes {wanted} bytes, but the buffer has {given}"
        );
        Ok(Self { size, format, stride: stride.min(slice), samples, sample_stride, bytes: &mut bytes[..wanted] })
    }

    /// How its pixels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The rows of each sample.
    pub(crate) fn slices(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.bytes.chunks_mut(self.sample_stride)
    }
}

/// How the caller takes part while a pass runs.
#[derive(Default)]
pub struct Observers<'a> {
    /// Stops the pass.
    pub cancel: CancelToken,
    /// Is called from any thread, but one at a time, with the share of the work that is done.
    pub progress: Option<Box<dyn FnMut(f32) + Send + 'a>>,
    /// Whether the report says where the time went.
    pub is_timed: bool,
    /// How many printed lines the report keeps.
    pub print_limit: usize,
    /// Whether the report instead keeps the first line of each format in each draw, however many those are.
    pub keeps_first_of_each_format: bool,
    /// The only pixels whose lines count, if not all do.
    pub print_pixels: Option<Vec<UVec2>>,
    /// The piece of work that the pass is part of.
    pub run: super::RunId,
}

/// Stops the passes that hold a clone of it, from any thread.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(pub(crate) Arc<AtomicBool>);

impl CancelToken {
    /// A token that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes those passes end soon with an error, even from within a shader's loop. It cannot be undone.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
