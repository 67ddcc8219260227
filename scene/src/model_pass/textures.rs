//! The renderer's textures for a model's images, each made once for all passes and poses.

use std::collections::HashMap;
use std::ops::Index;

use qlpipe_api::{Filter, Filters, Format, Image, MipmapFilter, Mipmaps, Sampler, TexelFilter, Texture, Wrap};
use rayon::prelude::*;

use crate::error::Result;
use crate::model::{self, ImageId, Model};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TextureKey {
    /// `None` is a single white texel.
    image: Option<ImageId>,
    is_srgb: bool,
    has_mipmaps: bool,
}

impl TextureKey {
    /// The key and the sampler of a material's texture, or of white if it has none.
    pub fn of(texture: Option<&model::Texture>, is_srgb: bool) -> (Self, Sampler) {
        texture.map_or_else(Default::default, |&model::Texture { image, sampler, .. }| {
            (Self { image: Some(image), is_srgb, has_mipmaps: sampler.mipmap.is_some() }, convert_sampler(sampler))
        })
    }
}

#[derive(Default)]
pub(super) struct Textures(HashMap<TextureKey, Texture>);

impl Textures {
    /// The format that a texture has, or will have.
    pub fn format(&self, model: &Model, key: TextureKey) -> Format {
        match self.0.get(&key) {
            Some(made) => made.format(),
            None => key.image.map_or(Format::Rgba8, |image| model[image].texel_format(key.is_srgb)),
        }
    }

    /// Makes those of `keys` that are new, in parallel.
    pub fn make(&mut self, model: &Model, mut keys: Vec<TextureKey>) -> Result<()> {
        keys.retain(|key| !self.0.contains_key(key));
        keys.sort();
        keys.dedup();
        let make = |key: TextureKey| {
            let texels = match key.image {
                Some(image) => model[image].to_texels(key.is_srgb),
                None => Image::from_pixels(1, 1, Format::Rgba8, &[u32::MAX]),
            };
            Ok((key, Texture::new(&texels?, if key.has_mipmaps { Mipmaps::Generate } else { Mipmaps::None })?))
        };
        self.0.extend(keys.into_par_iter().map(make).collect::<Result<Vec<_>>>()?);
        Ok(())
    }
}

impl Index<TextureKey> for Textures {
    type Output = Texture;

    fn index(&self, key: TextureKey) -> &Texture {
        &self.0[&key]
    }
}

fn convert_sampler(sampler: model::Sampler) -> Sampler {
    let [magnify, minify] = [sampler.magnify, sampler.minify].map(|filter| match filter {
        model::Filter::Nearest => TexelFilter::Nearest,
        model::Filter::Linear => TexelFilter::Linear,
    });
    let mipmap = match sampler.mipmap {
        None => MipmapFilter::None,
        Some(model::Filter::Nearest) => MipmapFilter::Nearest,
        Some(model::Filter::Linear) => MipmapFilter::Linear,
    };
    let filter = Filter::Separate(Filters { magnify, minify, mipmap, ..Filters::default() });
    let wrap = sampler.wrap.map(|wrap| match wrap {
        model::Wrap::Repeat => Wrap::Repeat,
        model::Wrap::Mirror => Wrap::Mirror,
        model::Wrap::Clamp => Wrap::Clamp,
    });
    Sampler { filter, wrap, ..Sampler::default() }
}
