//! Turns a target into the values that an image file of it should hold.

use std::borrow::Cow;

use glam::Vec4;
use qlpipe_api::{Format as Storage, Scalar, srgb};

use super::{OUTPUT, Scene};
use crate::Failure;
use crate::failure::Result;
use crate::image::{Channels, Format, Image, Samples};

/// What the values of a target stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// Only the shaders know, so they are saved as they are.
    Values,
    /// Plain colour, weighed by alpha so that samples and layers combine without a dark fringe.
    Coverage,
    /// The same, and linear.
    Light,
    /// A length, or zero for none.
    Distance,
    /// A unit vector and 1, or zeros for none.
    Direction,
}

/// The kind of file that a target is headed for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Export {
    /// The file's format.
    pub format: Format,
    /// Whether a PNG of colours or normals has 16 bits in a channel, where the target has them to give.
    pub is_deep: bool,
    /// How many steps of a PNG depth map make one unit of length.
    pub depth_scale: f64,
}

impl Default for Export {
    fn default() -> Self {
        Self { format: Format::Png, is_deep: false, depth_scale: 1000.0 }
    }
}

impl Scene {
    /// The last frame's picture as a PNG would hold it: for a colour target, 8-bit RGBA with straight alpha.
    pub fn picture(&self) -> Result<Image<'_>> {
        self.export(OUTPUT, Export::default())
    }

    /// A target as the last frame left it, ready for [`image::write`](crate::image::write).
    pub fn export(&self, name: &str, export: Export) -> Result<Image<'_>> {
        let (image, meaning) = (self.image(name)?, self.target(name)?.meaning);
        let (storage, has_floats) = (image.format(), matches!(export.format, Format::Exr | Format::Npy));
        let mut channels = if storage.channels() == 1 { Channels::Gray } else { Channels::Rgba };
        let pixels = || image.floats().as_chunks().0.iter().map(|&pixel| Vec4::from_array(pixel));
        let samples = match meaning {
            Meaning::Values if storage.is_packed() => Samples::U8(image.bytes().into()),
            Meaning::Values if storage.scalar() != Scalar::F32 => Samples::U32(integers(image)?),
            Meaning::Coverage | Meaning::Light if storage.is_packed() => Samples::U8(straight_bytes(image).into()),
            // An EXR file is linear and premultiplied by definition.
            Meaning::Coverage | Meaning::Light if export.format != Format::Exr => {
                Samples::F32(pixels().flat_map(|pixel| straight(pixel, meaning == Meaning::Light).to_array()).collect())
            }
            Meaning::Distance if !has_floats => Samples::U16(depth_steps(image.floats(), export)?),
            Meaning::Direction => {
                let (scale, shift) = if has_floats { (1.0, 0.0) } else { (0.5, 0.5) };
                channels = Channels::Rgb;
                Samples::F32(
                    pixels().flat_map(|pixel| (pixel.truncate() * scale + pixel.w * shift).to_array()).collect(),
                )
            }
            _ => Samples::F32(image.floats().into()),
        };
        let is_shallow = export.format == Format::Png && !export.is_deep && storage == Storage::Rgba32Float;
        let samples = if is_shallow { samples.into_8_bits() } else { samples };
        Ok(Image { width: image.size().x, height: image.size().y, channels, samples })
    }
}

fn integers(image: &qlpipe_api::Image) -> Result<Cow<'_, [u32]>> {
    match image.words().iter().find(|word| image.format().scalar() == Scalar::I32 && word.cast_signed() < 0) {
        Some(word) => Err(Failure::Invalid(format!("an image file cannot hold the integer {}", word.cast_signed()))),
        None => Ok(image.words().into()),
    }
}

fn straight_bytes(image: &qlpipe_api::Image) -> Vec<u8> {
    let mut bytes = image.bytes().to_vec();
    for [color @ .., alpha] in bytes.as_chunks_mut::<4>().0.iter_mut().filter(|[.., alpha]| !matches!(alpha, 0 | 255)) {
        let gain = 255.0 / f32::from(*alpha);
        *color = color.map(|byte| match image.format() {
            Storage::Rgba8Srgb => srgb::encode(srgb::decode(byte) * gain),
            _ => (f32::from(byte) * gain + 0.5) as u8,
        });
    }
    bytes
}

fn straight(pixel: Vec4, is_linear: bool) -> Vec4 {
    let encode =
        |value: f32| if value <= 0.0031308 { 12.92 * value } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 };
    let color = if pixel.w > 0.0 { pixel.truncate() / pixel.w } else { pixel.truncate() };
    if is_linear { color.map(encode) } else { color }.extend(pixel.w)
}

/// Zero means that nothing is there, so a surface must not round to it.
fn depth_steps(depths: &[f32], Export { format, depth_scale, .. }: Export) -> Result<Cow<'static, [u16]>> {
    if format != Format::Png {
        return Err(Failure::Invalid("a depth map needs a .png, .exr or .npy file".to_owned()));
    }
    let step = |&depth: &f32| match f64::from(depth) * depth_scale + 0.5 {
        steps if depth == 0.0 || (1.0..65536.0).contains(&steps) => Ok(steps as u16),
        _ => Err(Failure::Invalid(format!(
            "a depth of {depth} does not fit a 16-bit PNG at {depth_scale} steps to the unit; \
             change `--depth-scale`, or use .exr or .npy"
        ))),
    };
    depths.iter().map(step).collect()
}
