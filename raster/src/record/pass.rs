//! The pass record: the memory that draws go into, and how a caller watches or stops the work.

use super::{Error, Result, require};
use glam::UVec2;
use qlpipe_jit::state::Format;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The most pixels along a side of an image.
pub const MAX_SIZE: u32 = 16384;

/// Where draws go. All its targets have one size.
pub struct Pass<'a> {
    /// The colour attachments, in the order of the shaders' outputs, and then depth and stencil.
    pub attachments: Vec<Attachment<'a>>,
    /// How the caller takes part.
    pub observers: Observers<'a>,
}

impl Pass<'_> {
    /// The size of the targets, once they are checked.
    pub(crate) fn size(&self) -> Result<UVec2> {
        let formats: Vec<_> = self.attachments.iter().map(|attachment| attachment.format).collect();
        let colors = formats.strip_suffix(&[Format::Depth32Float, Format::Stencil8]);
        require!(
            colors.is_some_and(|colors| colors.iter().all(|format| format.is_color())),
            "a pass takes colour attachments and then depth and stencil, not {formats:?}"
        );
        let mut size = None;
        for Attachment { format, target, .. } in &self.attachments {
            let Some(target) = target else { continue };
            let (first, own) = (*size.get_or_insert(target.size), target.size);
            require!(
                own == first,
                "the pass's targets differ in size: {}x{} and {}x{}",
                first.x,
                first.y,
                own.x,
                own.y
            );
            require!(target.format == *format, "an attachment of format {format:?} has a {:?} target", target.format);
        }
        size.ok_or_else(|| Error::Invalid("the pass has no target".to_owned()))
    }
}

/// One colour, depth or stencil buffer of a pass.
pub struct Attachment<'a> {
    /// How its pixels are stored.
    pub format: Format,
    /// What it starts with.
    pub load: LoadOp,
    /// Where it is stored when the pass ends. Without a target it exists only in the tiles.
    pub target: Option<Target<'a>>,
}

/// What an attachment holds when a pass starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadOp {
    /// The pixel with these words, everywhere.
    Clear([u32; 4]),
    /// What the target holds.
    Keep,
}

/// Rows of pixels to draw into.
pub struct Target<'a> {
    pub(crate) size: UVec2,
    pub(crate) format: Format,
    /// The bytes from one row to the next.
    pub(crate) stride: usize,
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
        Ok(size.x as usize * format.words() * size_of::<u32>())
    }

    /// Rows that start `stride` bytes apart. They need not be aligned, and what lies between them is left alone.
    pub fn new(bytes: &'a mut [u8], size: UVec2, format: Format, stride: usize) -> Result<Self> {
        let (row, given, UVec2 { x: width, y: height }) = (Self::row_bytes(size, format)?, bytes.len(), size);
        require!(stride >= row, "rows of {row} bytes cannot start {stride} bytes apart");
        let wanted = stride.saturating_mul(height as usize - 1).saturating_add(row);
        require!(
            given >= wanted,
            "a {width}x{height} target of format {format:?} takes {wanted} bytes, but the buffer has {given}"
        );
        Ok(Self { size, format, stride: stride.min(wanted), bytes: &mut bytes[..wanted] })
    }

    /// How its pixels are stored.
    pub fn format(&self) -> Format {
        self.format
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
    /// The only pixels whose lines count, if not all do.
    pub print_pixels: Option<Vec<UVec2>>,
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
