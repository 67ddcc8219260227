//! Turns a target into the values that an image file of it should hold.

use std::borrow::Cow;

use qlpipe_raster::{Format as Storage, Scalar};

use super::{OUTPUT, Scene};
use crate::failure::Result;
use crate::image::{Channels, Format, Image, Samples};

/// What the values of a target stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// Only the shaders know, so they are saved as they are.
    Values,
}

/// The kind of file that a target is headed for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Export {
    /// The file's format.
    pub format: Format,
    /// Whether a PNG of a colour target of floats has 16 bits in a channel.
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
    /// The last frame's picture in 8 bits, with straight alpha.
    pub fn picture(&self) -> Result<Image<'_>> {
        self.export(OUTPUT, Export::default())
    }

    /// A target as the last frame left it, ready for [`image::write`](crate::image::write).
    pub fn export(&self, name: &str, export: Export) -> Result<Image<'_>> {
        let (image, meaning) = (self.image(name)?, self.target(name)?.meaning);
        let storage = image.format();
        let channels = if storage.channels() == 1 { Channels::Gray } else { Channels::Rgba };
        let samples = match meaning {
            Meaning::Values if storage.is_packed() => Samples::U8(Cow::Borrowed(image.bytes())),
            Meaning::Values if storage.scalar() != Scalar::F32 => Samples::U32(Cow::Borrowed(image.words())),
            Meaning::Values => Samples::F32(Cow::Borrowed(image.floats())),
        };
        let is_shallow = export.format == Format::Png && !export.is_deep && storage == Storage::Rgba32Float;
        let samples = if is_shallow { samples.into_8_bits() } else { samples };
        Ok(Image { width: image.size().x, height: image.size().y, channels, samples })
    }
}
