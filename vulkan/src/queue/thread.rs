//! Starts a queue's thread so that it takes none of the signals which the program means for its own threads.

use std::mem::MaybeUninit;
use std::thread::{Builder, JoinHandle};

/// It does the engine's work itself if no other thread can be started.
const STACK_BYTES: usize = 8 << 20;

/// The signals that a thread's own instructions raise. The program's crash handler or sandbox must still get them.
const SYNCHRONOUS: [libc::c_int; 6] =
    [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

/// A thread inherits its mask of signals, so this also holds for all that it starts.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` and `pthread_sigmask` fill the two sets before anything reads them.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        SYNCHRONOUS.into_iter().for_each(|signal| _ = libc::sigdelset(blocked.as_mut_ptr(), signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
        let thread = Builder::new().name("qlpipe queue".into()).stack_size(STACK_BYTES).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut());
        thread
    }
}
