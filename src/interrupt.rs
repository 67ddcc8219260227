//! Lets Ctrl-C end the process at once, but not while a temporary file exists.

use std::sync::{LazyLock, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use qlpipe::CancelToken;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// A writer that takes longer than this to stop is blocked on a pipe or a device, and has no temporary file.
const PATIENCE: Duration = Duration::from_secs(10);

static CANCEL: LazyLock<CancelToken> = LazyLock::new(CancelToken::new);

/// Each thread that has a temporary file holds it for reading.
static WRITERS: RwLock<()> = RwLock::new(());

/// From now on, an interrupt cancels the returned token, waits for whoever has put it off, and ends the process.
pub fn catch() -> std::io::Result<CancelToken> {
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
