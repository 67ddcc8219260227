//! Runs work on the renderer's threads while the calling thread, without the interpreter lock, watches for signals.
//!
//! A fork waits until no such work is running, so a child inherits no held lock and no half-drawn scene.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use qlpipe_api::CancelToken;
use qlpipe_scene::Loader;

use crate::error::Error;

/// How long Ctrl-C may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// How often a fork and the work that it holds up look at each other.
const FORK_INTERVAL: Duration = Duration::from_micros(200);

// These are atomics because a lock could be held, by a thread that is about to wait, at the moment of the fork.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static PENDING_FORKS: AtomicUsize = AtomicUsize::new(0);

/// No fork happens while one of these exists.
struct Running;

impl Running {
    fn begin() -> Option<Self> {
        RUNNING.fetch_add(1, SeqCst);
        let running = Self;
        (PENDING_FORKS.load(SeqCst) == 0).then_some(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

#[pyfunction]
fn before_fork(py: Python<'_>) {
    PENDING_FORKS.fetch_add(1, SeqCst);
    while RUNNING.load(SeqCst) > 0 {
        py.detach(|| std::thread::sleep(FORK_INTERVAL));
    }
}

#[pyfunction]
fn after_fork_in_parent() {
    _ = PENDING_FORKS.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
}

#[pyfunction]
fn after_fork_in_child() {
    [&RUNNING, &PENDING_FORKS].into_iter().for_each(|count| count.store(0, SeqCst));
}

/// Work that was interrupted, or that a daemon thread began, may still be in LLVM when the exit destroys its objects.
extern "C" fn before_exit() {
    qlpipe_jit::stop_compiling();
}

#[allow(unsafe_code, reason = "PyO3 has no safe way to run code after the interpreter has ended")]
pub fn guard_forks_and_exit(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let hooks = PyDict::new(module.py());
    hooks.set_item("before", wrap_pyfunction!(before_fork, module)?)?;
    hooks.set_item("after_in_parent", wrap_pyfunction!(after_fork_in_parent, module)?)?;
    hooks.set_item("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?)?;
    module.py().import("os")?.call_method("register_at_fork", (), Some(&hooks))?;
    // SAFETY: this thread is attached, the function calls nothing of Python's, and a module is never unloaded.
    unsafe { pyo3::ffi::Py_AtExit(Some(before_exit)) };
    Ok(())
}

/// A value that one piece of work has at a time. The caller waits for it, and not the worker: a worker that waits
/// within one piece of work may start another, which would then wait for itself.
pub struct Exclusive<T>(Arc<(Mutex<Option<T>>, Condvar)>);

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new((Mutex::new(Some(value)), Condvar::new())))
    }

    fn take(&self, timeout: Duration) -> Option<T> {
        let (slot, returned) = &*self.0;
        let slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        returned
            .wait_timeout_while(slot, timeout, |slot| slot.is_none())
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .take()
    }

    fn give_back(self, value: T) {
        let (slot, returned) = &*self.0;
        *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
        returned.notify_one();
    }
}

/// If a signal's handler raises an exception, this cancels the work and returns at once. Loading and compiling cannot
/// be cancelled, so they run to their end unwatched.
pub fn run<State: Send + 'static, T: Send + 'static>(
    py: Python<'_>,
    loader: &Loader,
    state: &Exclusive<State>,
    work: impl FnOnce(&mut State, &CancelToken) -> T + Send + 'static,
) -> PyResult<T> {
    let (cancel, (sender, receiver)) = (CancelToken::new(), mpsc::sync_channel(1));
    let (mut unstarted, mut receiver) = (Some((work, sender)), receiver);
    let mut start = || {
        if unstarted.is_none() {
            return Some(());
        }
        let Some(running) = Running::begin() else {
            std::thread::sleep(FORK_INTERVAL);
            return None;
        };
        let (mut value, (work, sender)) = (state.take(SIGNAL_INTERVAL)?, unstarted.take()?);
        let (state, cancel) = (Exclusive(state.0.clone()), cancel.clone());
        loader.renderer().spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut value, &cancel)));
            state.give_back(value);
            _ = sender.send(outcome);
            drop((sender, running));
        });
        Some(())
    };
    loop {
        // A receiver may move to another thread but not be shared with one, so the closure takes it mutably.
        let (start, receiver) = (&mut start, &mut receiver);
        if let Some(outcome) = py.detach(move || start().and_then(|()| receiver.recv_timeout(SIGNAL_INTERVAL).ok())) {
            return outcome.map_err(|_| Error::new_err("qlpipe failed internally; standard error has the place"));
        }
        py.check_signals().inspect_err(|_| cancel.cancel())?;
    }
}
