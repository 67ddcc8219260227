//! How a texture is filtered and wrapped.

use super::Compare;
use std::hash::{Hash, Hasher};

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

/// Which mipmap levels are read. The numbers are those in `std.filter`.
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

/// What lies outside coordinates 0 to 1. The numbers are those in `std.filter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat = 0,
    /// The image again, flipped each time.
    Mirror = 1,
    /// The texels at the edge.
    Clamp = 2,
    /// The sampler's border colour.
    Border = 3,
    /// The image flipped once about 0, and then the texels at its edge.
    MirrorOnce = 4,
}

/// How a shader's `sample` calls read one texture.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// How texels are combined. Integers are never mixed: for them, each filter takes the nearest.
    pub filter: Filter,
    /// What lies beyond the sides, and beyond the top and bottom. A seamless cube has no outside and ignores it.
    pub wrap: [Wrap; 2],
    /// What lies beyond the front and back of a volume.
    pub wrap_depth: Wrap,
    /// How `sample_compare` relates its reference to each texel.
    pub compare: Compare,
    /// The colour of [`Wrap::Border`]. It is clamped to a normalised format's range, and truncated for integers,
    /// all of which an `f64` holds exactly.
    pub border: [f64; 4],
    /// What is added to every level of detail.
    pub lod_bias: f32,
    /// The least and greatest level of detail, after the bias.
    pub lod_range: [f32; 2],
    /// Whether coordinates count texels instead of running from 0 to 1. Each axis must then clamp or have a border.
    pub unnormalized: bool,
    /// Whether a cube is filtered across its edges. If not, each face wraps by itself, as in OpenGL 2.
    pub seamless: bool,
}

impl Sampler {
    /// A sampler that wraps all axes alike, and whose comparison passes where the reference is not beyond the texel.
    /// Its border is transparent black, and it leaves the level of detail as it is.
    pub fn new(filter: Filter, wrap: Wrap) -> Self {
        Self {
            filter,
            wrap: [wrap; 2],
            wrap_depth: wrap,
            compare: Compare::LessEqual,
            border: [0.0; 4],
            lod_bias: 0.0,
            lod_range: [0.0, f32::INFINITY],
            unnormalized: false,
            seamless: true,
        }
    }

    /// What samplers are compared by. Floats count by their bits.
    fn key(&self) -> impl Eq + Hash + use<> {
        let Self { filter, wrap, wrap_depth, compare, border, lod_bias, lod_range, unnormalized, seamless } = *self;
        let floats = (border.map(f64::to_bits), lod_bias.to_bits(), lod_range.map(f32::to_bits));
        (filter, wrap, wrap_depth, compare, floats, unnormalized, seamless)
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::default(), Wrap::default())
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Sampler {}

impl Hash for Sampler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
