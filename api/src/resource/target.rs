//! What a pass draws into: an image, a texture, or memory of the caller's.

use super::{Image, Texture};
use crate::error::require;
use crate::{Format, Result};
use bytemuck::Pod;
use glam::UVec2;
use qlpipe_raster as engine;

/// Memory that a pass draws into: a `&mut` [`Image`], the first level of a [`Texture`] that has one layer, or a buffer
/// of the caller's.
pub struct Target<'a>(Memory<'a>);

enum Memory<'a> {
    Buffer(engine::Target<'a>),
    Image(&'a mut Image),
    Texture(Texture),
}

impl<'a> Target<'a> {
    /// A buffer whose rows have no gaps between them. It need not be aligned.
    pub fn new<T: Pod>(buffer: &'a mut [T], width: u32, height: u32, format: Format) -> Result<Self> {
        Self::with_stride(buffer, width, height, format, engine::Target::row_bytes(UVec2::new(width, height), format)?)
    }

    /// A buffer whose rows start `stride` bytes apart. What lies between them is left alone.
    pub fn with_stride<T: Pod>(
        buffer: &'a mut [T],
        width: u32,
        height: u32,
        format: Format,
        stride: usize,
    ) -> Result<Self> {
        let bytes = bytemuck::cast_slice_mut(buffer);
        Ok(Self(Memory::Buffer(engine::Target::new(bytes, UVec2::new(width, height), format, stride)?)))
    }

    pub(crate) fn format(&self) -> Format {
        match &self.0 {
            Memory::Buffer(target) => target.format(),
            Memory::Image(image) => image.format(),
            Memory::Texture(texture) => texture.format(),
        }
    }

    pub(crate) fn texture(&self) -> Option<&Texture> {
        if let Memory::Texture(texture) = &self.0 { Some(texture) } else { None }
    }

    /// The engine's form of it. A texture's is the next of `borrowed`.
    pub(crate) fn record(self, borrowed: &mut impl Iterator<Item = engine::Target<'a>>) -> Result<engine::Target<'a>> {
        match self.0 {
            Memory::Buffer(target) => Ok(target),
            Memory::Texture(_) => Ok(borrowed.next().expect("each of a pass's textures is borrowed")),
            Memory::Image(image) => {
                let (size, format, samples) = (image.size(), image.format(), image.samples());
                require!(format.decompressed().is_none(), "a target cannot have the compressed format {format:?}");
                let row = size.x as usize * format.bytes();
                Ok(engine::Target::multisampled(image.bytes_mut(), size, format, row, samples, row * size.y as usize)?)
            }
        }
    }
}

impl<'a> From<&'a mut Image> for Target<'a> {
    fn from(image: &'a mut Image) -> Self {
        Self(Memory::Image(image))
    }
}

impl From<Texture> for Target<'_> {
    fn from(texture: Texture) -> Self {
        Self(Memory::Texture(texture))
    }
}

impl From<&Texture> for Target<'_> {
    fn from(texture: &Texture) -> Self {
        texture.clone().into()
    }
}
