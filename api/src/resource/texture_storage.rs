//! The memory that a texture shares with its clones and views.

use super::allocation::TexelWords;
use crate::{Error, Result};
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use qlpipe_raster::ImageLayout;

pub(crate) struct Storage {
    pub layout: ImageLayout,
    pub memory: Memory,
}

pub(crate) enum Memory {
    Constant(TexelWords),
    /// The lock is never waited for, because a thread that waits within rayon may be the one that holds it.
    Writable(RwLock<TexelWords>),
}

pub(crate) fn try_read(memory: &RwLock<TexelWords>) -> Result<RwLockReadGuard<'_, TexelWords>> {
    memory
        .try_read()
        .ok_or_else(|| Error::Invalid("a texture cannot be read while something else writes it".to_owned()))
}

/// Zeroed memory for an image.
pub(crate) fn allocate(layout: &ImageLayout) -> Result<TexelWords> {
    let size = layout.description().size;
    TexelWords::zeroed(layout.words(), format_args!("a {}x{} texture", size.x, size.y))
}

impl Storage {
    /// Calls `read` with the memory, unless something is writing it.
    pub fn read<T>(&self, read: impl FnOnce(&[u32]) -> T) -> Result<T> {
        match &self.memory {
            Memory::Constant(memory) => Ok(read(memory)),
            Memory::Writable(memory) => Ok(read(&try_read(memory)?)),
        }
    }

    pub fn try_write(&self) -> Result<RwLockWriteGuard<'_, TexelWords>> {
        let refusal = |text: &str| Error::Invalid(text.to_owned());
        let Memory::Writable(memory) = &self.memory else {
            return Err(refusal("a texture that was made from images cannot change: make it with `Texture::blank`"));
        };
        memory.try_write().ok_or_else(|| refusal("a texture cannot be written while something else uses it"))
    }
}
