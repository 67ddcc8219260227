//! Reads a NumPy array as an image.

use std::borrow::Cow;
use std::path::Path;

use super::{Channels, Image, MAX_SIDE, Samples};
use crate::error::{Error, Result};
use crate::npy::{self, Array, Kind};

impl Image<'static> {
    /// Reads an `.npy` file of the shape (height, width) or (height, width, channels), which may be `held` in memory. It
    /// holds floats, or unsigned integers of up to 32 bits.
    pub fn from_npy(path: &Path, held: Option<&[u8]>) -> Result<Self> {
        let Array { element, shape, bytes } = npy::read(path, held)?;
        let all = [Channels::Gray, Channels::GrayAlpha, Channels::Rgb, Channels::Rgba];
        let side = |side: usize| u32::try_from(side).ok().filter(|side| (1..=MAX_SIDE).contains(side));
        let (size, channels) = match shape[..] {
            [height, width] => (side(width).zip(side(height)), Some(Channels::Gray)),
            [height, width, count] => (side(width).zip(side(height)), all.into_iter().find(|it| it.count() == count)),
            _ => (None, None),
        };
        let ((width, height), channels) = size.zip(channels).ok_or_else(|| {
            let wanted =
                format!("[height, width] or [height, width, 1 to 4 channels], with sides from 1 to {MAX_SIDE}");
            Error::new(path, format_args!("an image has the shape {wanted}, not {shape:?}"))
        })?;
        let samples = match (element.kind, element.bytes) {
            (Kind::Unsigned, 1) => Samples::U8(bytes.into()),
            (Kind::Unsigned, 2) => Samples::U16(bytemuck::pod_collect_to_vec(&bytes).into()),
            (Kind::Unsigned, 4) => Samples::U32(bytemuck::pod_collect_to_vec(&bytes).into()),
            (Kind::Float, 4) => Samples::F32(bytemuck::pod_collect_to_vec(&bytes).into()),
            (Kind::Float, size) => Samples::F32(bytes.chunks(size).map(|bytes| element.value(bytes) as f32).collect()),
            _ => return Err(Error::new(path, "an image holds floats, or unsigned integers of 8, 16 or 32 bits")),
        };
        Ok(Self { width, height, channels, samples })
    }

    /// Fills in the missing channels. Integers of 32 bits have no scale, so they become floats.
    pub fn into_rgba(self) -> Self {
        fn fill<T: Copy>(values: Cow<'static, [T]>, channels: Channels, opaque: T) -> Cow<'static, [T]> {
            if channels == Channels::Rgba { values } else { super::as_rgba(&values, channels, opaque).into() }
        }
        let samples = match self.samples {
            Samples::U8(values) => Samples::U8(fill(values, self.channels, u8::MAX)),
            Samples::U16(values) => Samples::U16(fill(values, self.channels, u16::MAX)),
            Samples::F32(values) => Samples::F32(fill(values, self.channels, 1.0)),
            Samples::U32(values) => {
                Samples::F32(fill(values.iter().map(|&it| it as f32).collect(), self.channels, 1.0))
            }
        };
        Self { channels: Channels::Rgba, samples, ..self }
    }
}
