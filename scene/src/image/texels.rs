//! Hands the pixels of an image file to the renderer.

use qlpipe_raster::{Format, Result};

use super::{Image, Samples};
use crate::model::srgb_to_linear;

impl Image<'_> {
    /// A copy of an RGBA image that a texture can be made from. More than 8 bits become floats, which are linear.
    pub(crate) fn to_texels(&self, is_srgb: bool) -> Result<qlpipe_raster::Image> {
        let floats =
            |values: &[f32]| qlpipe_raster::Image::from_pixels(self.width, self.height, Format::Rgba32Float, values);
        match &self.samples {
            Samples::U8(bytes) => {
                let format = if is_srgb { Format::Rgba8Srgb } else { Format::Rgba8 };
                qlpipe_raster::Image::from_pixels(self.width, self.height, format, bytes)
            }
            Samples::U16(values) => {
                let plain = |value: u16| f32::from(value) / f32::from(u16::MAX);
                let decode = |value| if is_srgb { srgb_to_linear(plain(value)) } else { plain(value) };
                let colors: Vec<f32> = (0..=u16::MAX).map(decode).collect();
                let channel =
                    |(at, &value): (usize, &u16)| if at % 4 == 3 { plain(value) } else { colors[usize::from(value)] };
                floats(&values.iter().enumerate().map(channel).collect::<Vec<_>>())
            }
            Samples::F32(values) => floats(values),
            Samples::U32(values) => {
                qlpipe_raster::Image::from_pixels(self.width, self.height, Format::Rgba32Uint, values)
            }
        }
    }
}
