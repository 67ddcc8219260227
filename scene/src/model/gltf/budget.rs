//! Limits what a file's geometry and animation decode to, so that a small file cannot ask for a huge mesh.

use std::cell::Cell;

use super::document::Item;
use crate::capacity;
use crate::error::{Error, Result};

/// A file may decode to this many bytes, and `EXPANSION` more for each byte of its buffers.
const BASE_BYTES: usize = 256 << 20;
const EXPANSION: usize = 32;

/// What may still be decoded.
#[derive(Clone)]
pub(super) struct Budget {
    left: Cell<usize>,
    /// The caller's own limit, if that is the lower one.
    lowered: Option<usize>,
}

impl Budget {
    pub(super) fn new(buffer_bytes: usize, max_bytes: Option<u64>) -> Self {
        let usual = BASE_BYTES + EXPANSION * buffer_bytes;
        let lowered = max_bytes.map(|bytes| bytes as usize).filter(|&bytes| bytes < usual);
        Self { left: lowered.unwrap_or(usual).into(), lowered }
    }

    pub(super) fn left(&self) -> usize {
        self.left.get()
    }

    /// Accounts for memory before it is allocated.
    pub(super) fn charge(&self, item: Item, bytes: usize) -> Result<()> {
        let left = self.left.get().checked_sub(bytes).ok_or_else(|| self.refusal(item))?;
        if !capacity::has_room(bytes as u64) {
            return Err(item.error(format_args!("there is not enough memory for its {} MiB", bytes >> 20)));
        }
        self.left.set(left);
        Ok(())
    }

    /// The error for an item that does not fit.
    pub(super) fn refusal(&self, item: Item) -> Error {
        let limit = match self.lowered {
            Some(bytes) => format!("{bytes} bytes"),
            None => format!("{} MiB plus {EXPANSION} times its buffers", BASE_BYTES >> 20),
        };
        item.error(format_args!("the geometry decodes to over the limit of {limit}"))
    }
}
