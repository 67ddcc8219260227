//! Allocates the memory of images, textures and buffers.

use crate::{Error, Result};
use bytemuck::Zeroable;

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
