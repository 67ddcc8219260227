//! What the command needs of the C library, and neither the standard library nor a safe crate offers.

#![allow(unsafe_code, reason = "calls the C library")]

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};
use signal_hook::low_level;

/// Hands freed memory back to the system. Parsing and LLVM each leave a lot of it, in heaps that the threads that
/// render do not allocate from.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it may be called at any time, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has every large block go back to the system when it is freed, and heaps grow a megabyte at a time. Left to itself,
/// glibc comes to keep large blocks, and grows a thread's heap with a system call for each page.
pub fn tune_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets two sizes, under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_TOP_PAD, 1 << 20);
    }
}

/// Undoes [`tune_heap`] for work that frees and allocates the same blocks again and again: the models of a batch, the
/// frames of a sequence, the bands of a picture. A block that goes back to the system costs a page fault for every 4 KiB
/// when it is next needed.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets two sizes, under the allocator's lock.
    unsafe {
        // The first is the most that glibc allows, and the second is the size of a thread's heap.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

/// Does `work` in a copy of this process, which leaves no core dump.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn in_child_process(work: impl FnOnce()) -> io::Result<ExitStatus> {
    // SAFETY: no other thread holds a lock, so the child may do anything.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            // At worst there is a core dump after all.
            let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            work();
            // It ends without flushing what it inherited.
            low_level::exit(0)
        }
        child => {
            let (_, status) = waitpid(Pid::from_raw(child), WaitOptions::empty())?.ok_or(io::ErrorKind::WouldBlock)?;
            Ok(ExitStatus::from_raw(status.as_raw()))
        }
    }
}

/// Writes a line to the C library's standard output, where it stays in order with what C functions write.
pub fn print_through_c(line: &str) {
    for byte in line.bytes().chain([b'\n']) {
        // SAFETY: any byte will do.
        unsafe { libc::putchar(byte.into()) };
    }
}

/// Writes out what the C library's streams hold.
pub fn flush_c_streams() -> io::Result<()> {
    // SAFETY: a null stream stands for all of them.
    if unsafe { libc::fflush(std::ptr::null_mut()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
