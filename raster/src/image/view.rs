//! Some levels and layers of an image, as a shader reads them or a pass draws into them.

use super::{ImageLayout, WORD, check_layers};
use crate::record::{Result, Target, require};
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::{Format, Numeric, Usage, srgb};
use qlpipe_jit::state::{Sampler, Swizzle, TextureState};
use qlpipe_mir::Dimension;
use std::ops::Range;

/// Where the parts of a descriptor start. The sRGB table follows the most levels that there can be.
const SAMPLER_NUMBERS: usize = 4;
const LEVELS: usize = 12;
const SRGB_TABLE: usize = 72;

/// A part of an image, and how it is seen.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageView {
    /// How it is addressed. One level of a volume can also be seen as flat layers.
    pub dimension: Dimension,
    /// The image's own format, or another whose texels have as many bytes.
    pub format: Format,
    /// Which levels.
    pub levels: Range<u32>,
    /// Which layers, counting each face of a cube. A volume has all the planes of its first level.
    pub layers: Range<u32>,
    /// The source of each channel.
    pub swizzle: [Swizzle; 4],
}

/// What a draw needs to read a view.
#[derive(Clone, Debug)]
pub struct ViewBinding {
    /// The words of the image's memory that the draw borrows.
    pub words: Range<usize>,
    /// Where the levels are within those words, as `std.texel` reads it.
    pub descriptor: Words,
}

impl ViewBinding {
    /// The descriptor to bind in place of its own, if code for this state reads numbers of the sampler from there.
    pub fn descriptor_for(&self, state: TextureState) -> Option<Words> {
        let (numbers, mut descriptor) = (state.sampler_numbers()?, self.descriptor.clone());
        descriptor[SAMPLER_NUMBERS..][..numbers.len()].copy_from_slice(&numbers);
        Some(descriptor)
    }
}

impl ImageLayout {
    /// The view of the whole image.
    pub fn whole(&self) -> ImageView {
        let own = &self.description;
        let (levels, layers) = (0..own.levels, 0..own.layers);
        ImageView { dimension: own.dimension, format: own.format, levels, layers, swizzle: Swizzle::IDENTITY }
    }

    fn check_view(&self, view: &ImageView) -> Result<()> {
        let (own, ImageView { dimension, format, levels, layers, .. }) = (&self.description, view);
        require!(
            !levels.is_empty() && levels.end <= own.levels,
            "the texture has the levels 0..{}, so it has no view of {levels:?}",
            own.levels
        );
        let count = own.layers_of(levels.start);
        require!(
            !layers.is_empty() && layers.end <= count,
            "the texture has the layers 0..{count}, so it has no view of {layers:?}"
        );
        let can_address = match (own.dimension.axes(), dimension.axes()) {
            _ if *dimension == Dimension::Buffer => false,
            (3, 3) => *layers == (0..count),
            (3, 2) => levels.len() == 1 && !dimension.is_cube(),
            _ if dimension.is_cube() => own.dimension.is_cube() && layers.start.is_multiple_of(6),
            (axes, seen) => axes == seen,
        };
        require!(
            can_address && dimension.is_multisampled() == own.dimension.is_multisampled(),
            "the levels {levels:?} and layers {layers:?} of a {} texture cannot be seen as {dimension}",
            own.dimension
        );
        require!(
            format.supports(Usage::SAMPLED) && format.decompressed().is_none() && format.bytes() == own.format.bytes(),
            "texels of the format {:?} cannot be seen as {format:?}",
            own.format
        );
        check_layers(*dimension, layers.end - layers.start)
    }

    /// Checks a view, and says where it is.
    pub fn bind(&self, view: &ImageView) -> Result<ViewBinding> {
        self.check_view(view)?;
        let (own, ImageView { dimension, format, levels, layers, .. }) = (&self.description, view);
        let (first, last) = (self.slice(levels.start, layers.start).start, levels.end - 1);
        let end = self.slice(last, layers.end.min(own.layers_of(last))).start;
        let count = (layers.end - layers.start) / if dimension.is_cube() { 6 } else { 1 };
        let mut descriptor = vec![last - levels.start, count, own.samples.count() as u32];
        descriptor.resize(LEVELS, 0);
        for slice in levels.clone().map(|level| self.slice(level, layers.start)) {
            let [width, height] = slice.size.as_vec2().to_array().map(f32::to_bits);
            descriptor.extend([(slice.start - first) as u32, slice.pitch as u32, width, height]);
        }
        if format.numeric() == Numeric::Srgb {
            descriptor.resize(SRGB_TABLE, 0);
            descriptor.extend(srgb::decoding_table());
        }
        Ok(ViewBinding { words: first - Words::PADDING..end + Words::PADDING, descriptor: descriptor[..].into() })
    }

    /// What the code that reads a view is specialised on.
    pub fn state(&self, view: &ImageView, sampler: Sampler) -> TextureState {
        let has_foreign_borders = self.description.dimension.is_cube() && !view.dimension.is_cube();
        TextureState {
            swizzle: view.swizzle,
            has_foreign_borders,
            ..TextureState::new(view.dimension, view.format, sampler)
        }
    }

    /// The words that a pass borrows to write the first level of a checked view, as a target or as the buffer of a
    /// storage image. They are apart from the [`ViewBinding::words`] of any view of other levels, and of any view of
    /// other layers in this level alone.
    pub fn written_words(&self, view: &ImageView) -> Range<usize> {
        let [first, next] = [view.layers.start, view.layers.end].map(|layer| self.slice(view.levels.start, layer));
        first.start + first.pitch..next.start - first.pitch
    }

    /// The first layer of a view as a target, in its [`written_words`](Self::written_words).
    pub fn target<'a>(&self, view: &ImageView, words: &'a mut [u32]) -> Result<Target<'a>> {
        let (slice, samples) = (self.slice(view.levels.start, view.layers.start), self.description.samples);
        let bytes = &mut bytemuck::cast_slice_mut(words)[slice.format.bytes()..];
        Target::multisampled(bytes, slice.size, view.format, slice.pitch * WORD, samples, slice.words() * WORD)
    }
}
