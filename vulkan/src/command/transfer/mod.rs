//! The transfer commands, in the terms of the engine's regions.

mod record;

pub(crate) use record::*;

use crate::image::{Image, PlaneId};
use crate::memory::MemoryRange;
use glam::IVec3;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Samples, TexelFilter};
use qlpipe_raster::{Error, ImageBox, Region, Result, Source, transfer};
use rayon::prelude::*;
use std::sync::Arc;

/// How much of a buffer one job copies or fills: a huge page, so that two threads seldom fault in the same one.
const JOB_BYTES: usize = 2 << 20;

/// Some texels of one plane of an image.
pub(crate) struct ImagePart {
    image: Arc<Image>,
    plane: PlaneId,
    texels: ImageBox,
}

/// How the texels of an [`ImagePart`] lie in a buffer.
pub(crate) struct BufferTexels {
    memory: MemoryRange,
    format: Format,
    /// The bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

pub(crate) enum Transfer {
    CopyBuffer {
        from: MemoryRange,
        to: MemoryRange,
    },
    UpdateBuffer {
        bytes: Box<[u8]>,
        to: MemoryRange,
    },
    FillBuffer {
        word: u32,
        to: MemoryRange,
    },
    /// Vulkan allows no multisampled image in this or the next, but zink maps depth and stencil buffers through them.
    Upload {
        from: BufferTexels,
        to: ImagePart,
    },
    Download {
        from: ImagePart,
        to: BufferTexels,
    },
    CopyImage {
        from: ImagePart,
        to: ImagePart,
    },
    /// `from` is a whole level, and `corners` bound the box of it that is read.
    Blit {
        from: ImagePart,
        corners: [IVec3; 2],
        filter: TexelFilter,
        to: ImagePart,
    },
    Resolve {
        from: ImagePart,
        to: ImagePart,
    },
    Clear {
        pixel: [u32; 4],
        to: ImagePart,
    },
}

impl ImagePart {
    /// Gives `read` its texels, or a copy of them if `written` is in the same level, where the rows of the two may
    /// interleave.
    unsafe fn read(&self, written: &Self, read: impl FnOnce(Source<'_>) -> Result<()>) -> Result<()> {
        self.image.read(self.plane, self.texels, |source| {
            let subresource = |part: &Self| (Arc::as_ptr(&part.image), part.plane, part.texels.level);
            if subresource(self) != subresource(written) {
                return read(source);
            }
            let (format, size) = (source.format(), source.size());
            let bytes = size.x as usize * size.y as usize * size.z as usize * format.bytes();
            let mut copy: Vec<u8> =
                bytemuck::try_zeroed_vec(bytes).map_err(|()| Error::OutOfMemory("a copy of an image".to_owned()))?;
            transfer::copy(&source, Region::packed(&mut copy[..], format, size)?)?;
            read(Region::packed(&copy[..], format, size)?)
        })
    }
}

impl Transfer {
    pub unsafe fn execute(&self) -> Result<()> {
        match self {
            Self::CopyBuffer { from, to } => {
                let len = from.len().min(to.len());
                let jobs =
                    to.bytes_mut()[..len].par_chunks_mut(JOB_BYTES).zip(from.bytes()[..len].par_chunks(JOB_BYTES));
                jobs.for_each(|(to, from)| to.copy_from_slice(from));
            }
            Self::UpdateBuffer { bytes, to } => to.bytes_mut().copy_from_slice(&bytes[..to.len()]),
            Self::FillBuffer { word, to } => {
                to.words_mut().par_chunks_mut(JOB_BYTES / size_of::<u32>()).for_each(|words| words.fill(*word));
            }
            Self::Upload { from, to } => {
                let source = Region::new(from.memory.bytes(), from.format, to.texels.size, from.pitches)?;
                let samples = [Samples::One, to.image.samples];
                to.image.write(to.plane, to.texels, |texels| transfer::copy_samples(&source, samples, texels))?;
            }
            Self::Download { from, to } => {
                let destination = Region::new(to.memory.bytes_mut(), to.format, from.texels.size, to.pitches)?;
                let samples = [from.image.samples, Samples::One];
                from.image.read(from.plane, from.texels, |it| transfer::copy_samples(&it, samples, destination))?;
            }
            Self::CopyImage { from, to } => {
                from.read(to, |source| to.image.write(to.plane, to.texels, |texels| transfer::copy(&source, texels)))?;
            }
            Self::Blit { from, corners, filter, to } => from.read(to, |source| {
                to.image.write(to.plane, to.texels, |texels| transfer::blit(&source, *corners, *filter, texels))
            })?,
            Self::Resolve { from, to } => from.read(to, |source| {
                to.image.write(to.plane, to.texels, |texels| transfer::resolve(&source, from.image.samples, texels))
            })?,
            Self::Clear { pixel, to } => to.image.write(to.plane, to.texels, |texels| {
                transfer::fill(texels, *pixel);
                Ok(())
            })?,
        }
        Ok(())
    }
}
