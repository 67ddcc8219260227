//! Starts the driver's threads so that they take none of the signals which the program means for its own threads.

use qlpipe_jit::headroom;
use std::mem::MaybeUninit;
use std::thread::{Builder, JoinHandle};

/// A queue's thread does the engine's work itself if no other can be started.
const STACK_BYTES: usize = 8 << 20;

/// The room that a thread needs to start. The C library aborts if one gets a stack and then no memory for its variables.
pub(crate) const THREAD_BYTES: usize = STACK_BYTES + (4 << 20);

/// The signals that a thread's own instructions raise. The program's crash handler or sandbox must still get them.
const SYNCHRONOUS: [libc::c_int; 6] =
    [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

/// A thread inherits its mask of signals, so this also holds for all that it starts.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    headroom::check(THREAD_BYTES)?;
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` and `pthread_sigmask` fill the two sets before anything reads them.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        SYNCHRONOUS.into_iter().for_each(|signal| _ = libc::sigdelset(blocked.as_mut_ptr(), signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
        let thread = Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut());
        thread
    }
}
