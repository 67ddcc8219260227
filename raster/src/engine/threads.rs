//! The threads that an engine works on. Where the system allows fewer than were asked for, as in a container at its
//! limit, it uses those that did start, or else the calling thread.

use crate::record::{Result, require};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use std::num::NonZeroUsize;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;

/// More threads than this would only use up the system's.
const MAX_THREADS: usize = 1024;

/// Beyond this many, no more than two are started for each core: every idle worker of rayon's searches all the others.
const ALWAYS_ALLOWED: usize = 64;

/// Where work runs.
#[derive(Clone)]
pub enum Threads {
    /// Rayon's global pool, or the pool that the caller is already on.
    Global,
    /// A pool of its own.
    Pool(Arc<ThreadPool>),
    /// No thread could be started, so each caller does its own work.
    Caller,
}

/// Threads that have started, and wait to be made a pool's workers. Rayon fails for good if it cannot start a thread,
/// so they are started first, and the pool is made for as many as there are. Those that get no work end.
struct Reserved(Vec<(Sender<ThreadBuilder>, JoinHandle<()>)>);

impl Reserved {
    fn up_to(count: usize) -> Self {
        let start = |index| {
            let (sender, receiver) = channel::<ThreadBuilder>();
            let thread = std::thread::Builder::new().name(format!("qlpipe-{index}"));
            Some((sender, thread.spawn(move || _ = receiver.recv().map(ThreadBuilder::run)).ok()?))
        };
        let useful = std::thread::available_parallelism().map_or(0, |cores| 2 * cores.get()).max(ALWAYS_ALLOWED);
        Self((0..count.min(useful)).map_while(start).collect())
    }

    fn hand_over(&self, worker: ThreadBuilder) -> std::io::Result<()> {
        self.0[worker.index()].0.send(worker).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    }

    fn pool(&self) -> Threads {
        if self.0.is_empty() {
            return Threads::Caller;
        }
        let pool =
            ThreadPoolBuilder::new().num_threads(self.0.len()).spawn_handler(|worker| self.hand_over(worker)).build();
        Threads::Pool(Arc::new(pool.expect("the pool's threads are running")))
    }
}

impl Threads {
    /// Rayon's global pool, which is started here unless the program has started it.
    pub fn global() -> Self {
        static GLOBAL: LazyLock<Threads> = LazyLock::new(|| {
            let from_environment = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
            let wanted = from_environment.or_else(|| std::thread::available_parallelism().ok());
            let reserved = Reserved::up_to(wanted.map_or(1, NonZeroUsize::get));
            if reserved.0.is_empty() {
                return Threads::Caller;
            }
            let builder = ThreadPoolBuilder::new().num_threads(reserved.0.len());
            // It fails only if the pool exists already.
            let _ = builder.spawn_handler(|worker| reserved.hand_over(worker)).build_global();
            Threads::Global
        });
        GLOBAL.clone()
    }

    /// Refuses a count that is too great.
    pub fn check_count(count: NonZeroUsize) -> Result<()> {
        require!(count.get() <= MAX_THREADS, "cannot use {count} threads: the most is {MAX_THREADS}");
        Ok(())
    }

    /// A pool of up to `count` threads. They end soon after the last clone is dropped.
    pub fn start(count: NonZeroUsize) -> Result<Self> {
        Self::check_count(count).map(|()| Reserved::up_to(count.get()).pool())
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Global => rayon::current_num_threads(),
            Self::Pool(pool) => pool.current_num_threads(),
            Self::Caller => 1,
        }
    }

    /// Runs `work` so that what it does with rayon keeps to these threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self {
            Self::Global => rayon::scope(|_| work()),
            Self::Pool(pool) => pool.install(work),
            Self::Caller => {
                thread_local! {
                    /// Makes this thread the only worker of a pool. That fails only if it is in a pool already.
                    static OWN_POOL: Option<ThreadPool> =
                        ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
                }
                OWN_POOL.with(|_| work())
            }
        }
    }
}

/// A pool whose threads have all ended by the time that it has been dropped, as a guest in another's process needs.
pub struct OwnedThreads {
    threads: Threads,
    reserved: Reserved,
}

impl OwnedThreads {
    /// Starts up to `count` threads.
    pub fn start(count: NonZeroUsize) -> Self {
        let reserved = Reserved::up_to(count.get().min(MAX_THREADS));
        Self { threads: reserved.pool(), reserved }
    }

    /// As [`Threads::count`].
    pub fn count(&self) -> usize {
        self.threads.count()
    }

    /// As [`Threads::install`].
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.install(work)
    }
}

impl Drop for OwnedThreads {
    fn drop(&mut self) {
        self.threads = Threads::Caller;
        self.reserved.0.drain(..).for_each(|(_, thread)| _ = thread.join());
    }
}
