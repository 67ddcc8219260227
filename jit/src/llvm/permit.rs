//! The right to compile or to load code. It takes room in memory, and ends when the process begins to exit.

use crate::Error;
use crate::headroom::Claim;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

/// Each permit holds this for reading.
static IS_STOPPED: RwLock<bool> = RwLock::new(false);

/// Whoever holds one must neither take another nor wait for a thread that does.
pub(crate) struct CompilePermit {
    _room: Claim,
    _running: RwLockReadGuard<'static, bool>,
}

impl CompilePermit {
    /// Waits for room for this many bytes, if other permits have it.
    pub fn take(bytes: usize) -> Result<Self, Error> {
        let is_stopped = IS_STOPPED.read().unwrap_or_else(PoisonError::into_inner);
        if *is_stopped {
            return Err(Error::Exiting);
        }
        Ok(Self { _room: Claim::new(bytes).map_err(Error::Memory)?, _running: is_stopped })
    }
}

/// Waits until no thread is in LLVM, and keeps all out of it from then on, so that the process's exit can destroy LLVM's
/// static objects. Code that is loaded goes on working.
pub fn stop_compiling() {
    *IS_STOPPED.write().unwrap_or_else(PoisonError::into_inner) = true;
}
