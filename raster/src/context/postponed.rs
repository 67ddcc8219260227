//! Fragments that wait for the end of their batch, because some invocation has exhausted its loop budget.
//!
//! The fault to report is the first in drawing order, so what precedes a known one must still run. But each vector that
//! faults again costs a whole budget. Run in drawing order, the first of them to fault is also the last that needs to run.

use crate::record::Invocation;
use glam::IVec2;
use parking_lot::Mutex;
use qlpipe_jit::abi::{PrimitiveAddress, TileCoord};

/// With this many waiting, they are run without waiting for the rest of the batch.
const MAX_ITEMS: usize = 1 << 20;

/// An item of a fragment job.
#[derive(Clone, Copy)]
pub(crate) struct PostponedItem {
    pub draw: usize,
    /// Its first pixel.
    pub invocation: Invocation,
    pub origin: IVec2,
    pub primitive: PrimitiveAddress,
    pub coord: TileCoord,
    pub coverage: u32,
}

#[derive(Default)]
pub(crate) struct Postponed(Mutex<Vec<PostponedItem>>);

impl Postponed {
    /// Returns whether they should be run now.
    pub fn add(&self, items: impl Iterator<Item = PostponedItem>) -> bool {
        let mut waiting = self.0.lock();
        waiting.extend(items);
        waiting.len() >= MAX_ITEMS
    }

    /// Removes them all, and returns them in drawing order.
    pub fn take(&self) -> Vec<PostponedItem> {
        let mut items = std::mem::take(&mut *self.0.lock());
        items.sort_by_key(|item| (item.draw, item.invocation));
        items
    }
}
