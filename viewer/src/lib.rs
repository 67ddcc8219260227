//! The live viewer: a window that shows a scene, and loads it again whenever one of its files is saved.
//!
//! | Module | Job |
//! |---|---|
//! | `display` | Reaches the window system, or says why it cannot |
//! | `window` | The event loop's handler |
//! | `orbit` | How the user has moved the camera |
//! | `session` | What should be shown, and which job the worker does next |
//! | `worker` | The thread that loads, compiles, renders and watches files |
//! | `ui` | Keys, the pointer, and the panel and overlays in egui |
//! | `paint` | Draws the picture and egui's triangles into the window, with qlpipe |
//!
//! The event thread never waits for the worker, and the two share no threads, so no scene can freeze the window.

mod display;
mod orbit;
mod paint;
mod session;
mod ui;
mod window;
mod worker;

use std::path::PathBuf;

use qlpipe_api::{HostFunctions, Options};
use qlpipe_scene::{Error, Settings};

/// What to show, and how to start.
pub struct Viewer {
    /// A shader, a scene file, a model or a built-in name. `None` opens the gallery.
    pub input: Option<PathBuf>,
    /// What to change of the input. Its size is that of the window, in pixels. The viewer chooses its pose.
    pub settings: Settings,
    /// How to render, until the panel changes that.
    pub options: Options,
    /// What shaders may call.
    pub host_functions: HostFunctions,
    /// Where time starts and restarts, in seconds.
    pub time: f64,
    /// Whether time stands still at first.
    pub is_paused: bool,
    /// Whether the panel is shown at first.
    pub has_panel: bool,
    /// Takes each error and warning that the window shows, with a terminal's colours.
    pub report: fn(&str),
}

impl Viewer {
    /// Opens the window, and returns when it has been closed. Call it once, on the main thread.
    ///
    /// An input that is not there is a failure. One that is there but wrong is shown, so that it can be mended.
    pub fn run(self) -> Result<(), Error> {
        if let Some(input) = &self.input {
            qlpipe_scene::Input::of(input)?;
            if let (Some(_), Err(cause)) = (input.extension(), input.metadata()) {
                return Err(qlpipe_api::Error::Read { path: input.clone(), cause }.into());
            }
        }
        window::run(display::connect()?, self)
    }
}
