//! Memory that a display server maps too.

use crate::ffi::Result;
use ash::vk;
use memmap2::MmapMut;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, ftruncate, memfd_create};
use std::os::fd::OwnedFd;

/// The driver's mapping of some new memory, and the descriptor to send to the server.
pub(super) fn allocate(bytes: usize) -> Result<(MmapMut, OwnedFd)> {
    let allocate = || -> std::io::Result<_> {
        let file = memfd_create(c"qlpipe frame", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&file, bytes as u64)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::SEAL)?;
        // SAFETY: the seal keeps the pages in place, and the server only reads them.
        Ok((unsafe { MmapMut::map_mut(&file) }?, file))
    };
    allocate().map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)
}
