//! Checks that memory can be had before starting work that would abort without it, as LLVM does.
//!
//! A check maps that many bytes and unmaps them untouched. So it sees the limits that make an allocation fail: those
//! on address space and on data, and strict overcommit.

#![allow(unsafe_code, reason = "maps memory")]

use rustix::mm::{self, MapFlags, ProtFlags};
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

/// What glibc maps for a moment to give a thread another heap. Without that room, it maps a page for each block.
const NEW_HEAP_BYTES: usize = 128 << 20;

/// The bytes of all the claims that are held.
static CLAIMED: Mutex<usize> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// Fails unless that many bytes can be mapped now.
pub fn check(bytes: usize) -> io::Result<()> {
    let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
    // SAFETY: the pages are fresh, and nothing else refers to them.
    unsafe { Ok(mm::munmap(mm::mmap_anonymous(std::ptr::null_mut(), bytes.max(1), access, flags)?, bytes.max(1))?) }
}

/// The room to ask for so that small blocks with this many bytes in all can be allocated.
pub const fn for_small_blocks(bytes: usize) -> usize {
    // A block of 64 bytes may take a page.
    bytes.saturating_add(if bytes < NEW_HEAP_BYTES / 64 { 64 * bytes } else { NEW_HEAP_BYTES })
}

/// Room that later claims leave alone until it is dropped.
#[must_use]
pub struct Claim(usize);

impl Claim {
    /// Claims room beside that of the other claims, or else waits for those to end, and fails only if there is still
    /// none. So whoever holds a claim must neither make another nor wait for a thread that does.
    pub fn new(bytes: usize) -> io::Result<Self> {
        let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
        while let Err(cause) = check(claimed.saturating_add(bytes)) {
            if *claimed == 0 {
                return Err(cause);
            }
            claimed = RELEASED.wait(claimed).unwrap_or_else(PoisonError::into_inner);
        }
        *claimed += bytes;
        Ok(Self(bytes))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        *CLAIMED.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        RELEASED.notify_all();
    }
}
