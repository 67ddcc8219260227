//! Keeps the process's peak memory down.

/// Hands freed memory back to the system. Parsing and LLVM each leave a lot of it, in heaps that the threads that
/// render do not allocate from.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "calls the C library")]
    // SAFETY: it may be called at any time, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has every large block go back to the system when it is freed. Left to itself, glibc comes to keep them.
pub fn release_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "calls the C library")]
    // SAFETY: it only sets a threshold, under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}
