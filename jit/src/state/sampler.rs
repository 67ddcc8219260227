//! How a texture is filtered and wrapped.

use super::{Compare, Format};

/// How texels are combined into one sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest texel of the full-size image, or of the nearest level when the shader names one.
    Nearest,
    /// The four nearest texels of the full-size image, or of the nearest level when the shader names one.
    Bilinear,
    /// Bilinear in the two mipmap levels that best fit the pixel.
    #[default]
    Trilinear,
    /// Up to this many trilinear samples, from 1 to 16, along the long axis of the pixel's footprint.
    Anisotropic(u8),
    /// Magnifying, minifying and mipmap filters that are chosen one by one.
    Separate(Filters),
}

/// How the texels of one level are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TexelFilter {
    /// The nearest texel.
    Nearest,
    /// The two nearest texels on each axis.
    #[default]
    Linear,
}

/// Which mipmap levels are read. The numbers are those in `std.texture`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MipmapFilter {
    /// The full-size image, or the nearest level when the shader names one.
    None = 0,
    /// The level that best fits the pixel.
    Nearest = 1,
    /// The two levels that best fit the pixel.
    #[default]
    Linear = 2,
}

/// The parts of a [`Filter`]. The default is trilinear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Filters {
    /// Used where a texel is at least as large as a pixel: at a level of detail of 0 or less.
    pub magnify: TexelFilter,
    /// Used everywhere else.
    pub minify: TexelFilter,
    /// Which levels are read.
    pub mipmap: MipmapFilter,
    /// The most samples to take along the long axis of the pixel's footprint, from 1 to 16.
    pub anisotropy: u8,
}

impl Default for Filters {
    fn default() -> Self {
        Self { magnify: TexelFilter::Linear, minify: TexelFilter::Linear, mipmap: MipmapFilter::Linear, anisotropy: 1 }
    }
}

impl From<Filter> for Filters {
    fn from(filter: Filter) -> Self {
        let one_level = |texels| Self { magnify: texels, minify: texels, mipmap: MipmapFilter::None, anisotropy: 1 };
        match filter {
            Filter::Nearest => one_level(TexelFilter::Nearest),
            Filter::Bilinear => one_level(TexelFilter::Linear),
            Filter::Trilinear => Self::default(),
            Filter::Anisotropic(anisotropy) => Self { anisotropy, ..Self::default() },
            Filter::Separate(filters) => filters,
        }
    }
}

/// What lies outside coordinates 0 to 1. The numbers are those in `std.texture`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat = 0,
    /// The image again, flipped each time.
    Mirror = 1,
    /// The texels at the edge.
    Clamp = 2,
}

/// How a shader's `sample` calls read one texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// How texels are combined.
    pub filter: Filter,
    /// What lies beyond the sides, and beyond the top and bottom. A cube has no outside and ignores it.
    pub wrap: [Wrap; 2],
    /// How `sample_compare` relates its reference to each texel.
    pub compare: Compare,
}

impl Sampler {
    /// A sampler that wraps both axes alike, and whose comparison passes where the reference is not beyond the texel.
    pub fn new(filter: Filter, wrap: Wrap) -> Self {
        Self { filter, wrap: [wrap; 2], compare: Compare::LessEqual }
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::default(), Wrap::default())
    }
}

/// All that the code for one texture is specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureState {
    /// How it is stored.
    pub texels: Texels,
    /// How it is read.
    pub sampler: Sampler,
}

impl TextureState {
    /// The state as `std.texture` reads it, with `resource_state`.
    pub fn words(self) -> Vec<u32> {
        let Filters { magnify, minify, mipmap, anisotropy } = self.sampler.filter.into();
        let (filter, probes) = (magnify as u32 | (minify as u32) << 1 | (mipmap as u32) << 2, u32::from(anisotropy));
        let [across, down] = self.sampler.wrap;
        vec![self.texels as u32, filter, across as u32, down as u32, self.sampler.compare as u32, probes]
    }
}

impl Format {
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
