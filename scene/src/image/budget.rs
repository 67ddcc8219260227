//! The limits on the size of one decoded image, and on all those of a model or a scene.

use std::fmt;

use super::{MAX_DECODED_BYTES, MAX_SIDE};
use crate::capacity;

/// What the images of one input may still take once decoded.
pub(crate) struct ImageBudget {
    limit: u64,
    taken: u64,
    /// The width, height and bytes in a pixel of the last image that was asked for.
    pub(super) request: Option<(usize, usize, usize)>,
}

/// An image that is refused for its size, though it may be valid.
#[derive(Debug)]
pub(crate) struct TooLarge(String);

impl ImageBudget {
    pub fn new(limit: u64) -> Self {
        Self { limit, taken: 0, request: None }
    }

    /// Accounts for an image before it is decoded. It counts even if it turns out to be broken, which bounds the time
    /// that a model's broken images can take.
    pub fn take(&mut self, width: usize, height: usize, pixel_bytes: usize) -> Result<(), TooLarge> {
        self.request = Some((width, height, pixel_bytes));
        let bytes = Self::check(width, height, pixel_bytes)?;
        if self.taken + bytes > self.limit {
            let cause = format!("takes the images together over the limit of {} MiB", self.limit >> 20);
            return Err(TooLarge::new(width, height, &cause));
        }
        self.taken += bytes;
        Ok(())
    }

    /// The bytes of one image, or of a part that a decoder holds, if it is within the limits and there is room for it.
    pub fn check(width: usize, height: usize, pixel_bytes: usize) -> Result<u64, TooLarge> {
        let refuse = |cause: String| Err(TooLarge::new(width, height, &cause));
        if width.max(height) > MAX_SIDE as usize {
            return refuse(format!("is over the limit of {MAX_SIDE} pixels a side"));
        }
        let bytes = width as u64 * height as u64 * pixel_bytes as u64;
        let mebibytes = bytes.div_ceil(1 << 20);
        if bytes > MAX_DECODED_BYTES {
            return refuse(format!("decodes to {mebibytes} MiB, over the limit of {} MiB", MAX_DECODED_BYTES >> 20));
        }
        // A decoder holds the file's own channels beside the result.
        if !capacity::has_room(2 * bytes) {
            return refuse(format!("decodes to {mebibytes} MiB, and there is not enough memory for that"));
        }
        Ok(bytes)
    }
}

impl TooLarge {
    fn new(width: usize, height: usize, cause: &str) -> Self {
        Self(format!("the {width}x{height} image {cause}"))
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for TooLarge {}

#[cfg(test)]
mod tests {
    use super::ImageBudget;

    #[test]
    fn images_count_together_and_a_refused_one_does_not() {
        let mut budget = ImageBudget::new(3 << 20);
        budget.take(512, 1024, 4).unwrap();
        let refusal = budget.take(512, 513, 4).unwrap_err().to_string();
        assert_eq!(refusal, "the 512x513 image takes the images together over the limit of 3 MiB");
        budget.take(512, 512, 4).unwrap();
    }
}
