//! The programs that a test starts, and waiting for them.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A process that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    /// Waits until `attempt` gives something, for as long as the process lives.
    #[track_caller]
    pub fn until<T>(&mut self, what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert_eq!(self.0.try_wait().unwrap(), None, "the process ended before {what}");
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asked to end, and not killed, a server removes its socket.
        if let Ok(None) = self.0.try_wait() {
            _ = rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM);
            _ = self.0.wait();
        }
    }
}
