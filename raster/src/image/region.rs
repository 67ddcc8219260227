//! Boxes of an image's texels, for transfers and for a host that maps its memory.

use super::{ImageLayout, WORD};
use crate::record::{Destination, Region, Result, Source, require};
use glam::UVec3;

/// Some texels of one level. Along z they are layers, or the planes of a volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBox {
    /// Which level.
    pub level: u32,
    /// The first texel.
    pub origin: UVec3,
    /// How many there are along each axis.
    pub size: UVec3,
}

impl ImageLayout {
    /// All of a level.
    pub fn level_box(&self, level: u32) -> ImageBox {
        let size = self.description.size_of(level).extend(self.description.layers_of(level));
        ImageBox { level, origin: UVec3::ZERO, size }
    }

    /// The byte at which a box starts, and the bytes from one of its rows to the next and from one slice to the next.
    pub fn locate(&self, ImageBox { level, origin, size }: ImageBox) -> Result<(usize, [usize; 2])> {
        require!(level < self.description.levels, "the image has no level {level}");
        let whole = self.level_box(level).size;
        require!(origin.saturating_add(size).cmple(whole).all(), "{size} texels at {origin} are not within {whole}");
        let slice = self.slice(level, origin.z);
        Ok((slice.texel(origin.x as i32, origin.y as i32).start, [slice.pitch * WORD, slice.words() * WORD]))
    }

    /// A box in the image's memory, with a slice for each sample of each layer.
    pub fn source<'a>(&self, memory: &'a [u32], texels: ImageBox) -> Result<Source<'a>> {
        let (start, pitches) = self.locate(texels)?;
        let bytes = bytemuck::cast_slice(memory).get(start..).unwrap_or_default();
        Region::new(bytes, self.description.format, self.with_samples(texels.size), pitches)
    }

    /// The same, to be written.
    pub fn destination<'a>(&self, memory: &'a mut [u32], texels: ImageBox) -> Result<Destination<'a>> {
        let (start, pitches) = self.locate(texels)?;
        let bytes = bytemuck::cast_slice_mut(memory).get_mut(start..).unwrap_or_default();
        Region::new(bytes, self.description.format, self.with_samples(texels.size), pitches)
    }

    fn with_samples(&self, size: UVec3) -> UVec3 {
        size.with_z(size.z * self.description.samples.count() as u32)
    }
}
