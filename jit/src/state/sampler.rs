//! How a texture is filtered and wrapped.

use super::{Compare, Texels};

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
        let (filter, probes) = match self.sampler.filter {
            Filter::Nearest => (0, 1),
            Filter::Bilinear => (1, 1),
            Filter::Trilinear => (2, 1),
            Filter::Anisotropic(probes) => (2, u32::from(probes)),
        };
        let [across, down] = self.sampler.wrap;
        vec![self.texels as u32, filter, across as u32, down as u32, self.sampler.compare as u32, probes]
    }
}
