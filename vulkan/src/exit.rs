//! Keeps the process's exit from destroying LLVM's static objects while one of the driver's threads is using them.
//!
//! Many programs exit without destroying their device, and none knows what is being compiled ahead.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// The process whose threads those are. A child from `fork` would wait for threads that it does not have.
static OWNER: OnceLock<u32> = OnceLock::new();

extern "C" fn stop_compiling() {
    if OWNER.get() == Some(&std::process::id()) {
        HAS_BEGUN.store(true, Ordering::Relaxed);
        qlpipe_jit::stop_compiling();
    }
}

struct StopOnDrop;

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        stop_compiling();
    }
}

fn add_handler() {
    // SAFETY: the library is never unmapped.
    unsafe { libc::atexit(stop_compiling) };
}

/// Whether the process is exiting, so that work which fails is of no concern.
pub(crate) fn has_begun() -> bool {
    HAS_BEGUN.load(Ordering::Relaxed)
}

/// Has the process's exit stop the compiler first.
pub(crate) fn before_compiling() {
    thread_local!(static MAIN_THREAD: StopOnDrop = const { StopOnDrop });
    OWNER.get_or_init(|| {
        add_handler();
        std::process::id()
    });
    // A handler runs after the destructors of the objects that LLVM makes later, as it first needs them. Those of the
    // exiting thread's variables run before any, and the main thread's run only when the process exits.
    // SAFETY: neither call can fail.
    if unsafe { libc::gettid() == libc::getpid() } {
        _ = MAIN_THREAD.try_with(|_| ());
    }
}

/// Puts a handler ahead of the destructors of what LLVM has made by now, for an exit on another thread.
pub(crate) fn after_compiling() {
    static FIRST: Once = Once::new();
    FIRST.call_once(add_handler);
}
