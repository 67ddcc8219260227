//! Pixel formats.

use qlpipe_mir::Scalar;

/// How the pixels of an image are stored. Every pixel is a whole number of 32-bit words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    /// Red, green, blue and alpha bytes that stand for 0 to 1.
    #[default]
    Rgba8,
    /// As [`Rgba8`](Self::Rgba8), with colour encoded as sRGB. Shaders, blending and filtering see linear values.
    Rgba8Srgb,
    /// As [`Rgba8`](Self::Rgba8) with blue first, as windows want it.
    Bgra8,
    /// One float.
    R32Float,
    /// Four floats.
    Rgba32Float,
    /// One unsigned integer.
    R32Uint,
    /// Four unsigned integers.
    Rgba32Uint,
    /// One signed integer.
    R32Sint,
    /// Four signed integers.
    Rgba32Sint,
    /// A depth from 0 to 1.
    Depth32Float,
    /// A stencil value from 0 to 255, in a word of its own.
    Stencil8,
}

impl Format {
    /// How many channels a pixel has.
    pub fn channels(self) -> usize {
        match self {
            Self::R32Float | Self::R32Uint | Self::R32Sint | Self::Depth32Float | Self::Stencil8 => 1,
            _ => 4,
        }
    }

    /// How many 32-bit words a pixel takes.
    pub fn words(self) -> usize {
        if self.is_packed() { 1 } else { self.channels() }
    }

    /// Whether the four channels are the bytes of one word.
    pub fn is_packed(self) -> bool {
        matches!(self, Self::Rgba8 | Self::Rgba8Srgb | Self::Bgra8)
    }

    /// Whether a fragment's colour can be written to it.
    pub fn is_color(self) -> bool {
        !matches!(self, Self::Depth32Float | Self::Stencil8)
    }

    /// The type that a shader sees in each channel.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::R32Uint | Self::Rgba32Uint | Self::Stencil8 => Scalar::U32,
            Self::R32Sint | Self::Rgba32Sint => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// The byte of a packed word that holds a channel.
    pub fn byte_of(self, channel: usize) -> usize {
        if self == Self::Bgra8 { [2, 1, 0, 3][channel] } else { channel }
    }

    /// How a texture made from this format is stored. Integers cannot be filtered, so they make no texture.
    pub fn texels(self) -> Option<Texels> {
        match self {
            Self::Rgba8 | Self::Bgra8 => Some(Texels::Bytes),
            Self::Rgba8Srgb => Some(Texels::Halves),
            Self::Rgba32Float => Some(Texels::FourFloats),
            Self::R32Float | Self::Depth32Float => Some(Texels::OneFloat),
            _ => None,
        }
    }
}

/// How the sampling code finds a texture's texels. The numbers are those in `std.texture`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texels {
    /// One word of red, green, blue and alpha bytes.
    Bytes = 0,
    /// Two words of 16-bit linear values: red and blue, then green and alpha. Decoding sRGB once, when the texture is
    /// made, spares three table look-ups for each texel read.
    Halves = 1,
    /// Four words.
    FourFloats = 2,
    /// One word, read as (value, 0, 0, 1).
    OneFloat = 3,
}

impl Texels {
    /// How many 32-bit words a texel takes.
    pub fn words(self) -> usize {
        match self {
            Self::Bytes | Self::OneFloat => 1,
            Self::Halves => 2,
            Self::FourFloats => 4,
        }
    }
}
