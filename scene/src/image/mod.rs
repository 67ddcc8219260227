//! Image files: reading textures, and writing pictures, data maps and animations.
//!
//! Pixels decode to the same bits, and encode to the same bytes, on every machine. No colour space is converted.

mod animation;
mod array;
mod budget;
mod gif_frame;
mod read;
mod texels;
mod write;

use std::borrow::Cow;

use crate::srgb::to_16_bits;
pub use animation::Animation;
pub(crate) use budget::{ImageBudget, TooLarge};
pub use read::read;
pub(crate) use read::{decode, read_within, reserve};
pub(crate) use write::{Bands, encode_bands};
pub use write::{Format, JPEG_QUALITY, encode, write};

/// The greatest width or height of an image that is read.
pub const MAX_SIDE: u32 = qlpipe_api::MAX_SIZE;

/// The most memory that the pixels of one image may take once decoded: the largest 8-bit image.
pub const MAX_DECODED_BYTES: u64 = 1 << 30;

/// Rows of pixels from the top left, with no padding. Alpha is straight, except to and from an EXR file, whose
/// colours are premultiplied.
#[derive(Clone, Debug, PartialEq)]
pub struct Image<'a> {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// What a pixel holds. An image that was read always has [`Channels::Rgba`].
    pub channels: Channels,
    /// `width * height * channels.count()` values.
    pub samples: Samples<'a>,
}

/// The values of one pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    /// One value: grey, depth or an id.
    Gray = 1,
    /// Two values.
    GrayAlpha,
    /// Three values.
    Rgb,
    /// Four values.
    Rgba,
}

/// The values of an image, borrowed or owned.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples<'a> {
    /// 255 stands for 1.
    U8(Cow<'a, [u8]>),
    /// 65535 stands for 1.
    U16(Cow<'a, [u16]>),
    /// Any range.
    F32(Cow<'a, [f32]>),
    /// Whole numbers such as ids, which are never scaled. An image that was read never has these.
    U32(Cow<'a, [u32]>),
}

/// Divides colour by alpha. Colour with no alpha is light that is only added, and is kept, as is colour with an alpha
/// over 1, which additive blending leaves in floats.
pub(crate) fn unpremultiply(pixel @ [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    if alpha > 0.0 && alpha < 1.0 { [red / alpha, green / alpha, blue / alpha, alpha] } else { pixel }
}

impl Channels {
    /// The number of values in a pixel.
    pub fn count(self) -> usize {
        self as usize
    }
}

impl Image<'_> {
    /// The memory that the pixels take.
    pub fn byte_size(&self) -> usize {
        self.samples.as_bytes().len()
    }

    /// The same image, borrowing nothing.
    pub fn into_owned(self) -> Image<'static> {
        let samples = match self.samples {
            Samples::U8(values) => Samples::U8(values.into_owned().into()),
            Samples::U16(values) => Samples::U16(values.into_owned().into()),
            Samples::F32(values) => Samples::F32(values.into_owned().into()),
            Samples::U32(values) => Samples::U32(values.into_owned().into()),
        };
        Image { width: self.width, height: self.height, channels: self.channels, samples }
    }

    /// Whether any pixel is less than fully opaque.
    pub fn has_transparency(&self) -> bool {
        fn any_below<T: PartialOrd>(values: &[T], count: usize, opaque: T) -> bool {
            values.chunks_exact(count).any(|pixel| pixel[count - 1] < opaque)
        }
        let count = self.channels.count();
        match &self.samples {
            _ if matches!(self.channels, Channels::Gray | Channels::Rgb) => false,
            Samples::U8(values) => any_below(values, count, u8::MAX),
            Samples::U16(values) => any_below(values, count, u16::MAX),
            Samples::F32(values) => any_below(values, count, 1.0),
            Samples::U32(_) => false,
        }
    }

    pub(crate) fn check_shape(&self) -> Result<(), String> {
        let Self { width, height, .. } = *self;
        let expected = u128::from(width) * u128::from(height) * self.channels.count() as u128;
        match self.samples.len() {
            _ if expected == 0 => Err(format!("a {width}x{height} image has no pixels")),
            found if found as u128 == expected => Ok(()),
            found => Err(format!("a {width}x{height} {:?} image has {expected} values, not {found}", self.channels)),
        }
    }

    /// Fills in the missing channels of an 8-bit picture.
    pub fn to_rgba8(&self) -> Result<Vec<u8>, String> {
        let values = self.samples.to_u8()?;
        if self.channels == Channels::Rgba {
            return Ok(values.into_owned());
        }
        Ok(as_rgba(&values, self.channels, u8::MAX))
    }
}

fn as_rgba<T: Copy>(values: &[T], channels: Channels, opaque: T) -> Vec<T> {
    let pixels = values.chunks_exact(channels.count()).map(|pixel| match *pixel {
        [gray] => [gray, gray, gray, opaque],
        [gray, alpha] => [gray, gray, gray, alpha],
        _ => [pixel[0], pixel[1], pixel[2], pixel.get(3).copied().unwrap_or(opaque)],
    });
    pixels.collect::<Vec<_>>().into_flattened()
}

impl Samples<'_> {
    fn len(&self) -> usize {
        match self {
            Self::U8(values) => values.len(),
            Self::U16(values) => values.len(),
            Self::F32(values) => values.len(),
            Self::U32(values) => values.len(),
        }
    }

    /// In this machine's byte order.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::U8(values) => values,
            Self::U16(values) => bytemuck::cast_slice(values),
            Self::F32(values) => bytemuck::cast_slice(values),
            Self::U32(values) => bytemuck::cast_slice(values),
        }
    }

    /// Narrows everything but integers, which have no scale.
    pub(crate) fn into_8_bits(self) -> Self {
        self.to_u8().map(|values| Self::U8(values.into_owned().into())).unwrap_or(self)
    }

    fn to_u8(&self) -> Result<Cow<'_, [u8]>, String> {
        Ok(match self {
            Self::U8(values) => Cow::Borrowed(values),
            Self::U16(values) => values.iter().map(|&value| ((u32::from(value) + 128) / 257) as u8).collect(),
            // The cast saturates, and turns NaN into 0.
            Self::F32(values) => values.iter().map(|&value| (f64::from(value) * 255.0 + 0.5) as u8).collect(),
            Self::U32(_) => return Err("this format cannot keep integers exactly; use .png, .exr or .npy".into()),
        })
    }

    /// The values as a PNG of 16 bits holds them.
    pub fn to_u16(&self) -> Result<Cow<'_, [u16]>, String> {
        let too_large = |value| format!("the value {value} does not fit the 16 bits of a PNG; use .exr or .npy");
        Ok(match self {
            Self::U8(values) => values.iter().map(|&value| u16::from(value) * 257).collect(),
            Self::U16(values) => Cow::Borrowed(values),
            Self::F32(values) => values.iter().copied().map(to_16_bits).collect(),
            Self::U32(values) => values
                .iter()
                .map(|&value| u16::try_from(value).map_err(|_| too_large(value)))
                .collect::<Result<_, _>>()?,
        })
    }
}
