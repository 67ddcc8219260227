//! Hands the pixels of an image file to the renderer.

use qlpipe_api::{Format, Result};

use super::{Image, Samples};
use crate::srgb::srgb_to_linear;

impl Image<'_> {
    /// The format of [`to_texels`](Self::to_texels).
    pub(crate) fn texel_format(&self, is_srgb: bool) -> Format {
        match self.samples {
            Samples::U8(_) if is_srgb => Format::Rgba8Srgb,
            Samples::U8(_) => Format::Rgba8,
            Samples::U16(_) | Samples::F32(_) => Format::Rgba32Float,
            Samples::U32(_) => Format::Rgba32Uint,
        }
    }

    /// A copy of an RGBA image that a texture can be made from. More than 8 bits become floats, which are linear.
    pub(crate) fn to_texels(&self, is_srgb: bool) -> Result<qlpipe_api::Image> {
        let copy =
            |bytes: &[u8]| qlpipe_api::Image::from_pixels(self.width, self.height, self.texel_format(is_srgb), bytes);
        match &self.samples {
            Samples::U16(values) => {
                let plain = |value: u16| f32::from(value) / f32::from(u16::MAX);
                let decode = |value| if is_srgb { srgb_to_linear(plain(value)) } else { plain(value) };
                let colors: Vec<f32> = (0..=u16::MAX).map(decode).collect();
                let channel =
                    |(at, &value): (usize, &u16)| if at % 4 == 3 { plain(value) } else { colors[usize::from(value)] };
                copy(bytemuck::cast_slice(&values.iter().enumerate().map(channel).collect::<Vec<_>>()))
            }
            samples => copy(samples.as_bytes()),
        }
    }
}
