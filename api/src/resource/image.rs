//! Rows of pixels: owned, or borrowed to be drawn into.

use crate::error::require;
use crate::{Error, Format, Result, Samples};
use bytemuck::Pod;
use glam::UVec2;

/// The bytes in one row, if the size is allowed.
fn row_bytes(size: UVec2, format: Format) -> Result<usize> {
    Ok(qlpipe_raster::Target::row_bytes(size, format)?)
}

/// Pixels in memory, row by row from the top, with no gaps. With several samples, all the rows of one follow those of
/// another.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    size: UVec2,
    format: Format,
    samples: Samples,
    words: Vec<u32>,
}

impl Image {
    /// An image whose bits are all zero.
    pub fn new(width: u32, height: u32, format: Format) -> Result<Self> {
        Self::multisampled(width, height, format, Samples::One)
    }

    /// The same with room for every sample of each pixel, so that a later pass can go on with them.
    pub fn multisampled(width: u32, height: u32, format: Format, samples: Samples) -> Result<Self> {
        let size = UVec2::new(width, height);
        let bytes = row_bytes(size, format)? * height as usize * samples.count();
        let words = bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<u32>()));
        Ok(Self {
            size,
            format,
            samples,
            words: words.map_err(|()| Error::OutOfMemory(format!("a {width}x{height} image")))?,
        })
    }

    /// A copy of `pixels`, which may be bytes, channels or whole pixels.
    pub fn from_pixels<T: Pod>(width: u32, height: u32, format: Format, pixels: &[T]) -> Result<Self> {
        let (wanted, given) = (row_bytes(UVec2::new(width, height), format)? * height as usize, size_of_val(pixels));
        require!(given == wanted, "a {width}x{height} image of format {format:?} takes {wanted} bytes, not {given}");
        let mut image = Self::new(width, height, format)?;
        bytemuck::cast_slice_mut::<_, u8>(&mut image.words)[..given].copy_from_slice(bytemuck::cast_slice(pixels));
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
        let len = self.size.element_product() as usize * self.samples.count() * self.format.bytes();
        &bytemuck::cast_slice(&self.words)[..len]
    }

    /// The pixels as words: for the integer formats, one for each channel.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The pixels as floats: for the float and depth formats, one for each channel.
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

/// Memory that a pass draws into: a `&mut` [`Image`], or a buffer of the caller's.
pub struct Target<'a>(pub(crate) qlpipe_raster::Target<'a>);

impl<'a> Target<'a> {
    /// A buffer whose rows have no gaps between them. It need not be aligned.
    pub fn new<T: Pod>(buffer: &'a mut [T], width: u32, height: u32, format: Format) -> Result<Self> {
        Self::with_stride(buffer, width, height, format, row_bytes(UVec2::new(width, height), format)?)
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
        Ok(Self(qlpipe_raster::Target::new(bytes, UVec2::new(width, height), format, stride)?))
    }
}

impl<'a> From<&'a mut Image> for Target<'a> {
    fn from(image: &'a mut Image) -> Self {
        let Image { size, format, samples, ref mut words } = *image;
        let (bytes, row) = (bytemuck::cast_slice_mut(words), size.x as usize * format.bytes());
        let target = qlpipe_raster::Target::multisampled(bytes, size, format, row, samples, row * size.y as usize);
        Self(target.expect("an image has all its pixels"))
    }
}
