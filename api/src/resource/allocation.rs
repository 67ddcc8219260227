//! Allocates the memory of images, textures and buffers.

use crate::{Error, Result};
use bytemuck::Zeroable;
use std::ops::{Deref, DerefMut, Range};

const LINE_WORDS: usize = 16;

/// Words that start on a cache line, so that a pass's vector stores do not straddle two. It skips the first few words of
/// an ordinary block, since a zeroed block with a greater alignment is written at once, and not as its pages are used.
pub(crate) struct TexelWords {
    block: Vec<u32>,
    used: Range<usize>,
}

impl TexelWords {
    /// As [`zeroed`].
    pub fn zeroed(len: usize, what: std::fmt::Arguments<'_>) -> Result<Self> {
        Ok(Self::within(zeroed(len + LINE_WORDS - 1, what)?))
    }

    fn within(block: Vec<u32>) -> Self {
        let start = (block.as_ptr().addr() / size_of::<u32>()).wrapping_neg() % LINE_WORDS;
        Self { used: start..start + block.len() - (LINE_WORDS - 1), block }
    }
}

impl Clone for TexelWords {
    fn clone(&self) -> Self {
        let mut copy = Self::within(vec![0; self.block.len()]);
        copy.copy_from_slice(self);
        copy
    }
}

impl PartialEq for TexelWords {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for TexelWords {}

impl Deref for TexelWords {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.block[self.used.clone()]
    }
}

impl DerefMut for TexelWords {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.block[self.used.clone()]
    }
}

/// That many zeros. If there is no room, the error names them as `what` does.
pub(super) fn zeroed<T: Zeroable>(len: usize, what: std::fmt::Arguments<'_>) -> Result<Vec<T>> {
    let elements = bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory(what.to_string()))?;
    #[cfg(target_os = "linux")]
    advise_huge_pages(&elements);
    Ok(elements)
}

/// Asks for huge pages wherever a whole one fits in a large block, which saves page faults and TLB misses.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "calls `madvise`")]
fn advise_huge_pages<T>(elements: &[T]) {
    use rustix::mm::{Advice, madvise};
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (elements.as_ptr().cast::<u8>(), size_of_val(elements));
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let (first, len) = (start.wrapping_add(skipped), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE);
        // SAFETY: the pages lie within the block, and this advice changes none of their bytes. The kernel may refuse it.
        _ = unsafe { madvise(first.cast_mut().cast(), len, Advice::LinuxHugepage) };
    }
}
