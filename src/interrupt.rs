//! Lets Ctrl-C end the process at once, but not while a temporary file exists.

use std::sync::{Arc, LazyLock, OnceLock, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use qlpipe::CancelToken;
use signal_hook::consts::{SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// A writer that takes longer than this to stop is blocked on a pipe or a device, and has no temporary file.
const WRITER_TIMEOUT: Duration = Duration::from_secs(10);

static CANCEL: LazyLock<CancelToken> = LazyLock::new(CancelToken::new);

/// A thread holds a read lock for as long as it has a temporary file.
static WRITERS: RwLock<()> = RwLock::new(());

static BEFORE_EXIT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// From now on, an interrupt cancels the returned token, waits for every guard from [`defer`], and ends the process.
/// A write past the limit on a file's size fails, as on a full disk, where it would have ended the process.
///
/// If no thread can be started to wait for it, an interrupt ends the process at once, as `SIGKILL` does.
pub fn catch() -> std::io::Result<CancelToken> {
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([0; 0])?;
    let handle = signals.handle();
    let watcher = std::thread::Builder::new().name("interrupt".to_owned()).spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        CANCEL.cancel();
        let started = Instant::now();
        let _no_more_writers = loop {
            match WRITERS.try_write() {
                Err(_) if started.elapsed() < WRITER_TIMEOUT => std::thread::sleep(Duration::from_millis(1)),
                held => break held,
            }
        };
        if let Some(last_work) = BEFORE_EXIT.get() {
            last_work();
        }
        // A shell stops its own loop only if the child was killed by the signal.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    if watcher.is_ok() {
        [SIGINT, SIGTERM].into_iter().try_for_each(|signal| handle.add_signal(signal))?;
    }
    Ok(CANCEL.clone())
}

/// Has an interrupt do `work` once every guard is gone, just before it ends the process. Only the first call counts.
pub fn before_exit(work: impl Fn() + Send + Sync + 'static) {
    _ = BEFORE_EXIT.set(Box::new(work));
}

/// From now on, writing to a closed pipe ends the process, as it ends a C program.
pub fn exit_on_broken_pipe() -> std::io::Result<()> {
    signal_hook::flag::register_conditional_default(SIGPIPE, Arc::new(true.into())).map(drop)
}

/// Defers an interrupt until the guard is dropped. Long work must poll the cancel token meanwhile.
pub fn defer() -> RwLockReadGuard<'static, ()> {
    WRITERS.read().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Never returns if there has been an interrupt, which is about to end the process.
pub fn park_if_interrupted() {
    while CANCEL.is_cancelled() {
        std::thread::park();
    }
}
