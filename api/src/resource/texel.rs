//! One pixel of an image, for people to read.

use super::Image;
use crate::{Format, Literal};
use glam::UVec2;
use std::fmt;

/// One pixel as a target stores it. It displays as its channels, which run from 0 to 255 in the 8-bit formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texel {
    pub(crate) format: Format,
    /// Those that the format does not use are zero.
    pub(crate) words: [u32; 4],
}

impl Image {
    /// The pixel in this column and row, if it is within the image.
    pub fn texel(&self, pixel: UVec2) -> Option<Texel> {
        let (format, mut words) = (self.format(), [0; 4]);
        let first = (pixel.y as usize * self.size().x as usize + pixel.x as usize) * format.words();
        let stored = pixel.cmplt(self.size()).all().then(|| &self.words()[first..][..format.words()])?;
        words[..stored.len()].copy_from_slice(stored);
        Some(Texel { format, words })
    }
}

impl fmt::Display for Texel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, words } = *self;
        let channel = |channel: usize| match format.is_packed() {
            true => words[0].to_le_bytes()[format.byte_of(channel)].to_string(),
            false => Literal::from_bits(format.scalar(), words[channel].into()).to_string(),
        };
        write!(formatter, "({})", (0..format.channels()).map(channel).collect::<Vec<_>>().join(", "))
    }
}
