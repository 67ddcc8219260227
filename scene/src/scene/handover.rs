//! Gives a caller the memory that a frame was drawn in, so that keeping the frame takes no copy.

use std::borrow::Cow;

use super::{Export, Scene};
use crate::error::Result;
use crate::image::{Image, Samples};

/// An exported target that borrows nothing.
pub enum Pixels {
    /// It had to be converted or copied.
    Converted(Image<'static>),
    /// It is the target itself. The image gives its shape and the type of its samples, and holds none.
    Drawn(Image<'static>, qlpipe_api::Image),
}

impl Scene {
    /// As [`export`](Self::export), but the scene gives the target up until the next frame, unless that frame reads it.
    pub fn take(&mut self, name: &str, export: Export) -> Result<Pixels> {
        let image = self.export(name, export)?;
        let borrowed = match &image.samples {
            _ if self.has_feedback() => None,
            Samples::U8(Cow::Borrowed(values)) => Some((values.as_ptr().addr(), Samples::U8(Cow::default()))),
            Samples::F32(Cow::Borrowed(values)) => Some((values.as_ptr().addr(), Samples::F32(Cow::default()))),
            Samples::U32(Cow::Borrowed(values)) => Some((values.as_ptr().addr(), Samples::U32(Cow::default()))),
            _ => None,
        };
        let Some((address, samples)) = borrowed else { return Ok(Pixels::Converted(image.into_owned())) };
        let shape = Image { width: image.width, height: image.height, channels: image.channels, samples };
        let target = self.targets.iter_mut().find(|target| target.name == name).expect("it was exported");
        // An export borrows either the target's image or its bytes with straight alpha.
        Ok(match target.straight.get().is_some_and(|bytes| bytes.as_ptr().addr() == address) {
            true => {
                let samples = Samples::U8(target.straight.take().unwrap_or_default().into());
                Pixels::Converted(Image { samples, ..shape })
            }
            false => Pixels::Drawn(shape, target.image.take().expect("the export borrowed it")),
        })
    }
}
