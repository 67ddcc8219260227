//! All that the code for one texture is specialised on, and the words in which the standard library reads it.

use super::{Filters, MipmapFilter, Sampler, TexelFilter, Wrap};
use crate::format::{Format, codec};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{Dimension, ResourceId, Scalar, Shader};
use std::hash::{Hash, Hasher};

/// What a shader sees in one channel of a texture. The numbers are those in `std.texel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Swizzle {
    /// The texel's first channel.
    Red = 0,
    /// Its second.
    Green = 1,
    /// Its third.
    Blue = 2,
    /// Its fourth.
    Alpha = 3,
    /// 0.
    Zero = 4,
    /// 1.
    One = 5,
}

impl Swizzle {
    /// Each channel as it is.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];
}

/// The state's word for a number of the sampler that code reads from the descriptor, as in `std.filter`.
const IN_DESCRIPTOR: u32 = u32::MAX;

/// How one texture is stored and read.
///
/// Two states are equal if the same code reads them. Of a sampler's LOD bias, LOD range and border colour, only the
/// commonest values are compiled in, and the rest are [data](Self::sampler_numbers).
#[derive(Clone, Copy, Debug)]
pub struct TextureState {
    /// How it is addressed.
    pub dimension: Dimension,
    /// The uncompressed format of the texels in memory.
    pub format: Format,
    /// The source of each channel.
    pub swizzle: [Swizzle; 4],
    /// Whether its borders may hold something else than its opposite edges: it is a flat view of a cube's faces, or
    /// its memory is written behind the engine's back.
    pub has_foreign_borders: bool,
    /// How it is filtered.
    pub sampler: Sampler,
}

impl TextureState {
    /// The state of a whole texture with no swizzle.
    pub fn new(dimension: Dimension, format: Format, sampler: Sampler) -> Self {
        Self { dimension, format, swizzle: Swizzle::IDENTITY, has_foreign_borders: false, sampler }
    }

    /// The state as `resource_state` gives it. The constants of `std.texel` and then `std.filter` name the words.
    pub fn words(self) -> Vec<u32> {
        let (Self { dimension, format, swizzle, has_foreign_borders, .. }, sampler) = (self, self.compiled_sampler());
        let number = |value: f32| if value.is_nan() { IN_DESCRIPTOR } else { value.to_bits() };
        let Filters { magnify, minify, mipmap, anisotropy } = self.filters();
        let shape =
            [dimension.is_cube(), dimension.is_array(), dimension.is_multisampled(), dimension == Dimension::Buffer];
        [
            &[dimension.axes() as u32][..],
            &shape.map(u32::from),
            &[format.numeric() as u32, format.bytes() as u32],
            &format.fields().map(|field| field.offset),
            &format.fields().map(|field| field.width),
            &swizzle.map(|source| source as u32),
            &[magnify as u32, minify as u32, mipmap as u32, anisotropy.into()],
            &self.wraps().map(|wrap| wrap as u32),
            &[sampler.compare as u32, number(sampler.lod_bias)],
            &sampler.lod_range.map(number),
            &if sampler.border[0].is_nan() { [IN_DESCRIPTOR; 4] } else { self.border_color() },
            &[sampler.unnormalized, has_foreign_borders || !sampler.seamless].map(u32::from),
        ]
        .concat()
    }

    /// The [`words`](Self::words) of a resource of a shader. For a storage image, the index of its buffer follows them.
    pub fn words_in(self, shader: &Shader, resource: ResourceId) -> Vec<u32> {
        let buffer = shader.storage_images().find(|&(image, _)| image == resource);
        self.words().into_iter().chain(buffer.map(|(_, buffer)| buffer.index() as u32)).collect()
    }

    /// The LOD bias, the LOD range and the border colour, if code reads any of them from the descriptor.
    pub fn sampler_numbers(self) -> Option<[u32; 7]> {
        let Sampler { lod_bias, lod_range: [least, greatest], border, .. } = self.compiled_sampler();
        (lod_bias.is_nan() || least.is_nan() || greatest.is_nan() || border[0].is_nan()).then(|| {
            let ([least, greatest], [red, green, blue, alpha]) =
                (self.sampler.lod_range.map(f32::to_bits), self.border_color());
            [self.sampler.lod_bias.to_bits(), least, greatest, red, green, blue, alpha]
        })
    }

    /// The sampler with a NaN for each number that is not compiled in.
    fn compiled_sampler(self) -> Sampler {
        let Sampler { lod_bias, lod_range: [least, greatest], border, .. } = self.sampler;
        // A greatest level of 0 or 0.25 is how Vulkan programs turn mipmaps off.
        let greatest = if [f32::INFINITY, 0.0, 0.25].contains(&greatest) { greatest } else { f32::NAN };
        let is_common_border = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0; 4]].contains(&border);
        Sampler {
            lod_bias: if lod_bias == 0.0 { 0.0 } else { f32::NAN },
            lod_range: [if least > 0.0 { f32::NAN } else { 0.0 }, greatest],
            border: if is_common_border { border } else { [f64::NAN; 4] },
            seamless: self.sampler.seamless || !self.dimension.is_cube(),
            ..self.sampler
        }
    }

    fn key(&self) -> impl Eq + Hash + use<> {
        let Self { dimension, format, swizzle, has_foreign_borders, sampler: _ } = *self;
        (dimension, format, swizzle, has_foreign_borders, self.compiled_sampler())
    }

    fn filters(self) -> Filters {
        let filters = Filters::from(self.sampler.filter);
        if self.format.scalar() == Scalar::F32 {
            return filters;
        }
        let mipmap = if filters.mipmap == MipmapFilter::None { MipmapFilter::None } else { MipmapFilter::Nearest };
        Filters { magnify: TexelFilter::Nearest, minify: TexelFilter::Nearest, mipmap, anisotropy: 1 }
    }

    /// A seamless cube repeats, in that its filter reads the borders. An axis that the texture lacks has no outside.
    fn wraps(self) -> [Wrap; 3] {
        let given = [self.sampler.wrap[0], self.sampler.wrap[1], self.sampler.wrap_depth];
        std::array::from_fn(|axis| match axis < self.dimension.axes() {
            true if self.dimension.is_cube() && self.sampler.seamless => Wrap::Repeat,
            true => given[axis],
            false => Wrap::Clamp,
        })
    }

    /// The border as the colour of a texel, which has only the format's channels.
    fn border_color(self) -> [u32; 4] {
        let (format, absent) = (self.format, self.format.decode([0; 4]));
        std::array::from_fn(|channel| match (self.sampler.border[channel], format.scalar()) {
            _ if channel >= format.channels() => absent[channel],
            (value, Scalar::U32) => value as u32,
            (value, Scalar::I32) => (value as i32).cast_unsigned(),
            (value, _) => codec::clamp(format, (value as f32).to_bits(), 1.0),
        })
    }
}

impl PartialEq for TextureState {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for TextureState {}

impl Hash for TextureState {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
