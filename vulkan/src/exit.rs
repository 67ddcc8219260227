//! Keeps the process's exit from destroying LLVM's static objects while one of the driver's threads is using them.
//!
//! Many programs exit without destroying their device, while pipelines may be compiling in the background.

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
    // Exit handlers run in reverse order, so the static objects that LLVM creates later are destroyed before that handler
    // runs. The exiting thread's thread-locals are dropped before any handler, and the main thread's only at exit.
    // SAFETY: neither call can fail.
    if unsafe { libc::gettid() == libc::getpid() } {
        _ = MAIN_THREAD.try_with(|_| ());
    }
}

/// Registers the handler again, so that it runs before LLVM's destructors if a thread other than the main one exits.
pub(crate) fn after_compiling() {
    static FIRST: Once = Once::new();
    FIRST.call_once(add_handler);
}
