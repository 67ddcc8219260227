//! Rows of pixels that the program can read and write.

use super::allocation::TexelWords;
use crate::error::require;
use crate::{Format, Result, Samples};
use bytemuck::Pod;
use glam::UVec2;

/// The bytes in one sample of an image, if the size is allowed.
fn sample_bytes(size: UVec2, format: Format) -> Result<usize> {
    qlpipe_raster::Target::row_bytes(size, format)?;
    Ok(format.image_bytes(size.into()))
}

/// Pixels in memory, row by row from the top, with no gaps. With several samples, all the rows of one follow those of
/// another. A compressed format has rows of 4x4 blocks.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    size: UVec2,
    format: Format,
    samples: Samples,
    words: TexelWords,
}

impl Image {
    /// An image whose bits are all zero.
    pub fn new(width: u32, height: u32, format: Format) -> Result<Self> {
        Self::multisampled(width, height, format, Samples::One)
    }

    /// The same with room for every sample of each pixel, so that a later pass can go on with them.
    pub fn multisampled(width: u32, height: u32, format: Format, samples: Samples) -> Result<Self> {
        let size = UVec2::new(width, height);
        let bytes = sample_bytes(size, format)? * samples.count();
        let words = TexelWords::zeroed(bytes.div_ceil(size_of::<u32>()), format_args!("a {width}x{height} image"))?;
        Ok(Self { size, format, samples, words })
    }

    /// A copy of `pixels`, which may be bytes, channels or whole pixels.
    pub fn from_pixels<T: Pod>(width: u32, height: u32, format: Format, pixels: &[T]) -> Result<Self> {
        let (wanted, given) = (sample_bytes(UVec2::new(width, height), format)?, size_of_val(pixels));
        require!(given == wanted, "a {width}x{height} image of format {format:?} takes {wanted} bytes, not {given}");
        let mut image = Self::new(width, height, format)?;
        image.bytes_mut().copy_from_slice(bytemuck::cast_slice(pixels));
        Ok(image)
    }

    /// The width and the height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// How pixels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many samples each pixel has.
    pub fn samples(&self) -> Samples {
        self.samples
    }

    /// The pixels as bytes: for the 8-bit formats, one for each channel.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.format.image_bytes(self.size.into()) * self.samples.count()]
    }

    /// The same, to be changed.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.bytes().len();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    /// A copy in another format, which holds each colour as nearly as it can. Floats do not become integers or the
    /// reverse, and neither format is compressed.
    pub fn converted(&self, format: Format) -> Result<Self> {
        let own = self.format;
        require!(
            own.scalar() == format.scalar() && own.decompressed().or(format.decompressed()).is_none(),
            "an image cannot be converted from {own:?} to {format:?}"
        );
        let mut image = Self::multisampled(self.size.x, self.size.y, format, self.samples)?;
        qlpipe_raster::transfer::convert_texels(own, self.bytes(), format, image.bytes_mut());
        Ok(image)
    }

    /// The pixels as words: for the 32-bit integer formats, one for each channel.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The pixels as floats: for the formats of 32-bit floats, one for each channel.
    pub fn floats(&self) -> &[f32] {
        bytemuck::cast_slice(&self.words)
    }

    /// The pixels, to be changed.
    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Image({}x{}, {:?})", self.size.x, self.size.y, self.format)
    }
}
