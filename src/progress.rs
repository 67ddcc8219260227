//! The progress bar of `render`. It appears on a terminal once a run has lasted a second.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use qlpipe::scene::Progress;

/// The bar's steps for one picture.
const STEPS: u64 = 1000;

const DELAY: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// Dropping it clears the bar from the terminal.
pub struct Bar {
    bar: ProgressBar,
    /// Rendering threads store the position here, so that they never wait for the terminal.
    position: Arc<AtomicU64>,
    is_shown: bool,
}

impl Bar {
    pub fn new(pictures: u64) -> Self {
        let count = if pictures > 1 { "{pictures}" } else { "{percent}%" };
        let template = format!("{{bar:30}} {count}, {{elapsed}} so far, {{eta}} left  {{wide_msg}}");
        let finished = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            _ = write!(out, "{}/{pictures}", state.pos() / STEPS);
        };
        let style = ProgressStyle::with_template(&template).expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(pictures.saturating_mul(STEPS)), ProgressDrawTarget::hidden())
            .with_style(style.with_key("pictures", finished));
        let position = Arc::new(AtomicU64::new(0));
        let (shown, latest) = (bar.clone(), position.clone());
        let redraw = move || {
            std::thread::sleep(DELAY);
            shown.set_draw_target(ProgressDrawTarget::stderr());
            while !shown.is_finished() {
                shown.set_position(latest.load(Ordering::Relaxed));
                shown.tick();
                std::thread::sleep(REDRAW_INTERVAL);
            }
        };
        // A process that may start no more threads renders without a bar.
        let is_shown = std::io::stderr().is_terminal()
            && std::thread::Builder::new().name("progress".into()).spawn(redraw).is_ok();
        Self { bar, position, is_shown }
    }

    pub fn set_label(&self, label: String) {
        self.bar.set_message(label);
    }

    /// Starts the picture that follows `finished` others, and gives the callback for its frame.
    pub fn start_picture(&self, finished: u64) -> Option<Progress> {
        let (position, start) = (self.position.clone(), finished.saturating_mul(STEPS));
        position.store(start, Ordering::Relaxed);
        let advance =
            move |share| position.store(start.saturating_add((share * STEPS as f32) as u64), Ordering::Relaxed);
        self.is_shown.then(|| Progress::new(advance))
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
