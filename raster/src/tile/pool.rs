//! Memory for the planes of tiles that take more than one batch.

use crate::simd::AlignedWords;
use parking_lot::Mutex;

/// The most memory that is kept for later passes.
const MAX_SPARE_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct PlanePool(Mutex<Vec<AlignedWords>>);

impl PlanePool {
    /// Room for a tile's planes, of any length.
    pub(super) fn take(&self) -> AlignedWords {
        self.0.lock().pop().unwrap_or_default()
    }

    pub(super) fn put_back(&self, planes: AlignedWords) {
        let mut spare = self.0.lock();
        if spare.len() * size_of_val(&planes[..]) < MAX_SPARE_BYTES {
            spare.push(planes);
        }
    }
}
