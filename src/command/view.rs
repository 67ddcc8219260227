//! `qlpipe view`

use std::path::PathBuf;

use qlpipe_viewer::Viewer;

use crate::arguments::{self, MachineArguments, SceneArguments};
use crate::console::{self, Outcome};

/// Show an input in a window, and reload it whenever one of its files is saved
#[derive(clap::Args)]
#[command(after_help = "Press H in the window for its keys.")]
pub struct Arguments {
    /// A shader, a scene file, a model, or a built-in shader's name [default: the gallery]
    input: Option<PathBuf>,
    /// Where time starts, in seconds
    #[arg(long, value_name = "SECONDS", value_parser = arguments::number, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Start with time standing still
    #[arg(long)]
    paused: bool,
    /// Start with the panel hidden
    #[arg(long)]
    no_panel: bool,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    machine: MachineArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let viewer = Viewer {
        input: arguments.input,
        settings: arguments.scene.settings(),
        options: arguments.machine.options(),
        host_functions: arguments.machine.host_functions()?,
        time: arguments.time.unwrap_or(0.0),
        is_paused: arguments.paused,
        has_panel: !arguments.no_panel,
        report: |message| console::eprint(message),
    };
    Ok(viewer.run()?)
}
