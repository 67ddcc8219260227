//! A renderer's threads. A forked process inherits none of them, so it starts its own when it first renders.

use qlpipe_raster::Threads;
use std::num::NonZeroUsize;
use std::sync::{PoisonError, RwLock};

pub(crate) struct ProcessThreads {
    count: NonZeroUsize,
    /// With the id of the process that they run in.
    current: RwLock<(u32, Threads)>,
}

impl ProcessThreads {
    pub fn new(threads: Threads) -> Self {
        let count = NonZeroUsize::new(threads.count()).unwrap_or(NonZeroUsize::MIN);
        Self { count, current: RwLock::new((std::process::id(), threads)) }
    }

    /// Those of this process.
    pub fn get(&self) -> Threads {
        let process = std::process::id();
        if let (owner, threads) = &*self.current.read().unwrap_or_else(PoisonError::into_inner)
            && *owner == process
        {
            return threads.clone();
        }
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        if current.0 != process {
            let own = Threads::start(self.count).unwrap_or(Threads::Caller);
            abandon(std::mem::replace(&mut *current, (process, own)).1);
        }
        current.1.clone()
    }
}

impl Drop for ProcessThreads {
    fn drop(&mut self) {
        let (owner, threads) = self.current.get_mut().unwrap_or_else(PoisonError::into_inner);
        if *owner != std::process::id() {
            abandon(std::mem::replace(threads, Threads::Caller));
        }
    }
}

/// Dropping a pool wakes its workers, under locks that they may have held when the process was forked.
fn abandon(inherited: Threads) {
    std::mem::forget(inherited);
}
