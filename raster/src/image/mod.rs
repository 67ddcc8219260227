//! Images that are target, texture and storage in turn: where their texels lie in memory that the caller owns.
//!
//! Memory holds the levels in order, and each level its *slices*: its layers, faces or planes, and within those its
//! samples. A slice has a border of one texel, from the opposite edge or from the neighbouring face of a cube, so that
//! the four texels of a bilinear sample are two pairs of neighbours. Whatever changes texels then calls
//! [`ImageLayout::refresh_borders`].

mod border;
mod copy;
mod mipmap;
mod region;
mod view;

pub use region::ImageBox;
pub use view::{ImageView, ViewBinding};

use crate::record::{MAX_SIZE, Result, require};
use glam::UVec2;
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::{Format, Usage};
use qlpipe_jit::state::Samples;
use qlpipe_mir::Dimension;
use std::ops::Range;

/// The most layers in an array, counting each face of a cube, and the most planes in a volume.
pub const MAX_LAYERS: u32 = 2048;

const WORD: usize = size_of::<u32>();
/// The words in a cache line.
const LINE: usize = 16;

/// The shape and format of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageDescription {
    /// How it is addressed. Only a cube or an array of them can be viewed as one.
    pub dimension: Dimension,
    /// How texels are stored.
    pub format: Format,
    /// The width and height of level 0.
    pub size: UVec2,
    /// How many layers there are, counting each face of a cube. For a volume, the depth of level 0.
    pub layers: u32,
    /// How many levels there are. Each is half the size of the one before, rounded down.
    pub levels: u32,
    /// How many samples a texel has.
    pub samples: Samples,
}

impl ImageDescription {
    /// A flat image with one layer, level and sample.
    pub fn new(width: u32, height: u32, format: Format) -> Self {
        let size = UVec2::new(width, height);
        Self { dimension: Dimension::D2, format, size, layers: 1, levels: 1, samples: Samples::One }
    }

    /// The same, with levels down to one texel.
    #[must_use]
    pub fn with_all_levels(self) -> Self {
        let depth = if self.dimension == Dimension::D3 { self.layers } else { 1 };
        Self { levels: self.size.max_element().max(depth).max(1).ilog2() + 1, ..self }
    }

    /// The width and height of a level.
    pub fn size_of(&self, level: u32) -> UVec2 {
        (self.size >> level).max(UVec2::ONE)
    }

    /// How many layers or planes a level has.
    pub fn layers_of(&self, level: u32) -> u32 {
        if self.dimension == Dimension::D3 { (self.layers >> level).max(1) } else { self.layers }
    }

    fn check(&self) -> Result<()> {
        let Self { dimension, format, size: UVec2 { x: width, y: height }, layers, levels, samples } = *self;
        require!(dimension != Dimension::Buffer, "a buffer of texels is a buffer, and not a texture");
        require!(format.supports(Usage::SAMPLED), "a texture cannot have the format {format:?}");
        require!(
            format.decompressed().is_none(),
            "a texture of the compressed format {format:?} must be made from images"
        );
        require!(
            width.min(height) >= 1 && width.max(height) <= MAX_SIZE,
            "a texture cannot be {width}x{height}: each side must be from 1 to {MAX_SIZE}"
        );
        require!(
            (1..=MAX_LAYERS).contains(&layers),
            "a texture cannot have {layers} layers: it must have from 1 to {MAX_LAYERS}"
        );
        require!(dimension.axes() > 1 || height == 1, "a {dimension} texture must be 1 high, not {height}");
        require!(!dimension.is_cube() || width == height, "a cube's faces must be square, not {width}x{height}");
        check_layers(dimension, layers)?;
        let (most, count) = (self.with_all_levels().levels, samples.count());
        require!((1..=most).contains(&levels), "a {width}x{height} texture has from 1 to {most} levels, not {levels}");
        require!(dimension.is_multisampled() == (count > 1), "a {dimension} texture cannot have {count} samples");
        require!(count == 1 || levels == 1, "a multisampled texture has one level, not {levels}");
        Ok(())
    }
}

fn check_layers(dimension: Dimension, layers: u32) -> Result<()> {
    let (fits, wanted) = match dimension {
        Dimension::Cube => (layers == 6, "six layers"),
        Dimension::CubeArray => (layers.is_multiple_of(6), "six layers for each cube"),
        _ => (layers == 1 || dimension.is_array() || dimension == Dimension::D3, "one layer"),
    };
    require!(fits, "a {dimension} texture has {wanted}, not {layers}");
    Ok(())
}

/// Where the texels of an image are.
#[derive(Clone, Debug)]
pub struct ImageLayout {
    description: ImageDescription,
    /// The first word of each level, and then the end of the last.
    starts: Vec<usize>,
}

impl ImageLayout {
    /// The layout of an image, if it is possible and within the limits.
    pub fn new(description: ImageDescription) -> Result<Self> {
        description.check()?;
        // In aligned memory, the long rows of texels of a word or more then start on cache lines.
        let first = LINE - description.format.words();
        let mut layout = Self { description, starts: vec![first] };
        for level in 0..description.levels {
            layout.starts.push(layout.slice(level, description.layers_of(level)).start);
        }
        require!(
            layout.words() <= Words::LIMIT,
            "a texture cannot take more than 8 GiB, and this one would take {} MiB",
            (layout.words() * WORD) >> 20
        );
        Ok(layout)
    }

    /// What it is the layout of.
    pub fn description(&self) -> &ImageDescription {
        &self.description
    }

    /// How many words of memory the image takes. With all of them zero, so is every texel.
    pub fn words(&self) -> usize {
        self.starts[self.description.levels as usize] + Words::PADDING
    }

    /// The first sample of a layer.
    fn slice(&self, level: u32, layer: u32) -> Slice {
        let (size, format) = (self.description.size_of(level), self.description.format);
        // A long row takes an odd number of cache lines, so that the rows under a vector fall in different cache sets.
        // A short one is long enough that a border row can be the padding of the next slice.
        let words = ((size.x as usize + 2) * format.bytes()).div_ceil(WORD).max(Words::PADDING);
        let pitch = if words > 4 * LINE { (words.div_ceil(LINE) | 1) * LINE } else { words };
        // The sampler takes the pitch of texels of up to a word as 15 bits.
        const { assert!(MAX_SIZE as usize + 2 + 2 * LINE <= i16::MAX as usize) };
        let first = Slice { start: self.starts[level as usize], pitch, size, format };
        Slice { start: first.start + layer as usize * self.description.samples.count() * first.words(), ..first }
    }
}

/// One sample of one layer of one level.
#[derive(Clone, Copy)]
struct Slice {
    /// The first word of its border's top row.
    start: usize,
    /// The words from one row to the next.
    pitch: usize,
    size: UVec2,
    format: Format,
}

impl Slice {
    fn words(self) -> usize {
        (self.size.y as usize + 2) * self.pitch
    }

    /// The bytes of a texel. The border is at -1 and at the size.
    #[inline(always)]
    fn texel(self, x: i32, y: i32) -> Range<usize> {
        let first = (self.start + (y + 1) as usize * self.pitch) * WORD + (x + 1) as usize * self.format.bytes();
        first..first + self.format.bytes()
    }

    /// The bytes of a row, without the border. Rows beyond the last are those of the next samples.
    fn row(self, index: usize) -> Range<usize> {
        let (sample, y) = (index / self.size.y as usize, (index % self.size.y as usize) as i32);
        let own = Self { start: self.start + sample * self.words(), ..self };
        own.texel(0, y).start..own.texel(self.size.x as i32, y).start
    }
}
