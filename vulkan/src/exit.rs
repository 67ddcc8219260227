//! Keeps the process's exit from destroying LLVM's static objects while a thread compiles ahead.
//!
//! A program that has waited for its queue may exit without destroying its device, and knows nothing of that work.

use std::sync::{OnceLock, PoisonError, RwLock};

/// Held for reading while work runs in the background.
static IS_EXITING: RwLock<bool> = RwLock::new(false);

/// The process whose threads those are. A child from `fork` has the lock, but no thread that would release it.
static OWNER: OnceLock<u32> = OnceLock::new();

extern "C" fn finish_work() {
    if OWNER.get() == Some(&std::process::id()) {
        *IS_EXITING.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}

struct FinishOnDrop;

impl Drop for FinishOnDrop {
    fn drop(&mut self) {
        finish_work();
    }
}

/// Has the process's exit wait for what runs in [`unless_exiting`].
pub(crate) fn wait_for_work() {
    thread_local!(static MAIN_THREAD: FinishOnDrop = const { FinishOnDrop });
    OWNER.get_or_init(|| {
        // SAFETY: the library is never unmapped.
        unsafe { libc::atexit(finish_work) };
        std::process::id()
    });
    // That handler runs only after the destructors of the objects that LLVM is yet to make. Those of the exiting
    // thread's variables run before any, and the main thread ends only with the process.
    // SAFETY: neither call can fail.
    if unsafe { libc::gettid() == libc::getpid() } {
        _ = MAIN_THREAD.try_with(|_| ());
    }
}

pub(crate) fn unless_exiting(work: impl FnOnce()) {
    let is_exiting = IS_EXITING.read().unwrap_or_else(PoisonError::into_inner);
    if !*is_exiting {
        work();
    }
}
