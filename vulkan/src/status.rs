//! Whether a device is lost, and the one place where threads wait for its fences, semaphores, events and queries.

use crate::exit;
use crate::ffi::Result;
use ash::vk;
use parking_lot::{Condvar, Mutex};
use qlpipe_raster::CancelToken;
use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

/// A timeout in nanoseconds that never passes.
pub(crate) const FOREVER: u64 = u64::MAX;

/// Tells the user of a failure. It is all that the driver ever prints.
pub(crate) fn report(message: impl Display) {
    // The program may have closed its standard error, which `eprintln` would panic over.
    _ = std::io::stderr().write_all(format!("qlpipe: {message}\n").as_bytes());
}

#[derive(Default)]
pub(crate) struct Status {
    /// Cancelled once the device is lost, which also stops the shaders that are running.
    lost: CancelToken,
    /// Held while a waiter tests its condition, so that no wake-up falls between the test and the wait.
    lock: Mutex<()>,
    changed: Condvar,
}

impl Status {
    pub fn check(&self) -> Result {
        if self.lost.is_cancelled() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    pub fn cancel_token(&self) -> CancelToken {
        self.lost.clone()
    }

    /// Stops all work and ends all waits, and prints nothing.
    pub fn abandon(&self) {
        self.lost.cancel();
        self.notify();
    }

    /// Loses the device, and says why unless it was lost already or the process is exiting.
    pub fn lose(&self, cause: impl Display) {
        if self.check().is_ok() && !exit::has_begun() {
            report(format_args!("the device is lost: {cause}"));
        }
        self.abandon();
    }

    pub fn lose_to_panic(&self) {
        self.lose("the driver failed, as printed above");
    }

    /// Loses a device whose work has been stopped for want of memory.
    pub fn lose_to_exhaustion(&self) {
        report("the device is lost: not enough memory to run its commands");
        self.abandon();
    }

    /// Wakes the waiters after something that they may wait for has changed.
    pub fn notify(&self) {
        drop(self.lock.lock());
        self.changed.notify_all();
    }

    /// Waits for up to `timeout` nanoseconds until a condition holds.
    pub fn wait(&self, timeout: u64, is_done: impl Fn() -> bool) -> Result {
        let deadline =
            (timeout != FOREVER).then(|| Instant::now().checked_add(Duration::from_nanos(timeout))).flatten();
        let mut guard = self.lock.lock();
        loop {
            self.check()?;
            match deadline {
                _ if is_done() => return Ok(()),
                Some(deadline) if Instant::now() >= deadline => return Err(vk::Result::TIMEOUT),
                Some(deadline) => _ = self.changed.wait_until(&mut guard, deadline),
                None => self.changed.wait(&mut guard),
            }
        }
    }
}
