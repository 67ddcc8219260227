//! `qlpipe info`

use std::path::PathBuf;

use qlpipe::scene::Warning;
use qlpipe::scene::model::{Model, Options, Summary};
use qlpipe::{MAX_SIZE, Renderer, Width};

use crate::arguments::MachineArguments;
use crate::console::{self, Outcome};

/// Describe a model, or say what this machine renders with
#[derive(clap::Args)]
pub struct Arguments {
    /// A model to describe: its bounds, counts, objects, animations, cameras, variants and extensions
    model: Option<PathBuf>,
    /// A folder whose files the model may refer to, besides those under its own
    #[arg(long, value_name = "FOLDER", requires = "model")]
    root: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let renderer = arguments.machine.renderer()?;
    let Some(path) = &arguments.model else { return describe_machine(&renderer, arguments.json) };
    let options = Options { root: arguments.root, ..Options::default() };
    let model = renderer.install(|| Model::load(path, &options))?;
    console::warn(&model.warnings.iter().cloned().map(Warning::File).collect::<Vec<_>>());
    let summary = Summary::of(&model);
    if arguments.json { console::print(summary.to_json()) } else { console::write(summary.to_string().as_bytes()) }
}

fn describe_machine(renderer: &Renderer, is_json: bool) -> Outcome {
    let (version, threads, widest) = (env!("CARGO_PKG_VERSION"), renderer.threads(), Width::widest());
    let gallery: Vec<_> = qlpipe::scene::gallery().collect();
    if is_json {
        return console::print(serde_json::json!({
            "renderer": renderer.to_string(),
            "version": version,
            "llvm": qlpipe_jit::llvm_version().to_string(),
            "bits": renderer.machine().width.bits(),
            "widest_bits": widest.bits(),
            "threads": threads,
            "max_size": MAX_SIZE,
            "shaders": gallery,
        }));
    }
    console::print(format_args!(
        "{renderer}\nversion: {version}\nwidest registers: {widest}\nthreads: {threads}\n\
         largest image: {MAX_SIZE}x{MAX_SIZE}\nbuilt-in shaders: {}",
        gallery.join(", ")
    ))
}
