//! Lets Ctrl-C end the process at once, but not while a temporary file exists.

use std::sync::{Arc, LazyLock, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use qlpipe::CancelToken;
use signal_hook::consts::{SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// A writer that takes longer than this to stop is blocked on a pipe or a device, and has no temporary file.
const PATIENCE: Duration = Duration::from_secs(10);

static CANCEL: LazyLock<CancelToken> = LazyLock::new(CancelToken::new);

/// Each thread that has a temporary file holds it for reading.
static WRITERS: RwLock<()> = RwLock::new(());

/// From now on, an interrupt cancels the returned token, waits for whoever has put it off, and ends the process.
/// A write past the limit on a file's size fails, as on a full disk, where it would have ended the process.
pub fn catch() -> std::io::Result<CancelToken> {
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().name("interrupt".to_owned()).spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        CANCEL.cancel();
        let started = Instant::now();
        let _no_more_writers = loop {
            match WRITERS.try_write() {
                Err(_) if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(1)),
                held => break held,
            }
        };
        // Dying of the signal, not exiting, tells a shell to stop its loop too.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    })?;
    Ok(CANCEL.clone())
}

/// From now on, writing to a closed pipe ends the process, as it ends a C program.
pub fn end_with_reader() -> std::io::Result<()> {
    signal_hook::flag::register_conditional_default(SIGPIPE, Arc::new(true.into())).map(drop)
}

/// Puts off an interrupt until the result is dropped. Work that lasts must watch the token meanwhile.
pub fn put_off() -> RwLockReadGuard<'static, ()> {
    WRITERS.read().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Never returns if there has been an interrupt, which is about to end the process.
pub fn give_way() {
    while CANCEL.is_cancelled() {
        std::thread::park();
    }
}
