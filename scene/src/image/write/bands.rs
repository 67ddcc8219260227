//! An image that is made a band of rows at a time, so that an encoder needs no converted copy of all of it.

use std::ops::Range;

use rayon::prelude::*;

use super::Encoded;
use crate::image::{Image, Samples};

/// About how many pixels a band has. A JPEG's bytes depend on it, so it must not depend on the machine.
const BAND_PIXELS: u32 = 1 << 17;

/// A band's height is a multiple of the side of a JPEG block.
const ROW_MULTIPLE: u32 = 8;

/// The source of an image that is not empty.
pub(crate) struct Bands<'a> {
    pub width: u32,
    pub height: u32,
    /// Gives these rows as an image. Every band has the same channels and type of sample.
    pub rows: &'a (dyn Fn(Range<u32>) -> Encoded<Image<'a>> + Sync),
}

impl Bands<'_> {
    /// The rows in each band but the last.
    pub(super) fn band_height(&self) -> u32 {
        (BAND_PIXELS / self.width).max(1).next_multiple_of(ROW_MULTIPLE)
    }

    /// Hands each band to `convert` in parallel, and the results to `consume` in order. The next bands are converted
    /// meanwhile.
    pub(super) fn stream<T: Send>(
        &self,
        convert: impl Fn(&Image<'_>) -> Encoded<T> + Sync,
        mut consume: impl FnMut(T) -> Encoded<()> + Send,
    ) -> Encoded<()> {
        let tops: Vec<u32> = (0..self.height).step_by(self.band_height() as usize).collect();
        let band = |&top: &u32| convert(&(self.rows)(top..self.height.min(top + self.band_height()))?);
        let mut ready: Vec<Encoded<T>> = Vec::new();
        for group in tops.chunks(2 * rayon::current_num_threads()).chain([&[][..]]) {
            let (consumed, next) = rayon::join(
                || ready.drain(..).try_for_each(|converted| consume(converted?)),
                || group.par_iter().map(band).collect(),
            );
            consumed?;
            ready = next;
        }
        Ok(())
    }
}

impl Image<'_> {
    /// Some of its rows, borrowed.
    pub(super) fn band(&self, rows: Range<u32>) -> Image<'_> {
        let row = self.width as usize * self.channels.count();
        let range = rows.start as usize * row..rows.end as usize * row;
        let samples = match &self.samples {
            Samples::U8(values) => Samples::U8(values[range].into()),
            Samples::U16(values) => Samples::U16(values[range].into()),
            Samples::F32(values) => Samples::F32(values[range].into()),
            Samples::U32(values) => Samples::U32(values[range].into()),
        };
        Image { width: self.width, height: rows.end - rows.start, channels: self.channels, samples }
    }
}
