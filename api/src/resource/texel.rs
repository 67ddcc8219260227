//! One pixel of an image, in a form that can be printed.

use super::Image;
use crate::{Format, Literal};
use glam::UVec2;
use qlpipe_jit::format::BLOCK_SIZE;
use std::fmt;

/// One pixel as a target stores it. It displays as its channels, which run from 0 to 255 where they are four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texel {
    pub(crate) format: Format,
    /// Those that the format does not use are zero.
    pub(crate) words: [u32; 4],
}

impl Image {
    /// The pixel in this column and row, if it is within the image. A compressed one is decompressed.
    pub fn texel(&self, pixel: UVec2) -> Option<Texel> {
        let (format, [x, y]) = (self.format(), pixel.to_array().map(|at| at as usize));
        let row = format.image_bytes([self.size().x, 1]);
        pixel.cmplt(self.size()).all().then(|| match format.decompressed() {
            None => Texel { format, words: format.read(&self.bytes()[y * row + x * format.bytes()..]) },
            Some(texels) => {
                let block = format.decompress(&self.bytes()[y / BLOCK_SIZE * row + x / BLOCK_SIZE * format.bytes()..]);
                Texel { format: texels, words: block[y % BLOCK_SIZE * BLOCK_SIZE + x % BLOCK_SIZE] }
            }
        })
    }
}

impl fmt::Display for Texel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, words } = *self;
        let channel = |channel: usize| match format.is_packed() {
            true => format.unpack(words)[channel].to_string(),
            false => Literal::from_bits(format.scalar(), format.decode(words)[channel].into()).to_string(),
        };
        write!(formatter, "({})", (0..format.channels()).map(channel).collect::<Vec<_>>().join(", "))
    }
}
