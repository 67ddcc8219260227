//! `qlpipe info`

use qlpipe::{MAX_SIZE, Width};

use crate::arguments::MachineArguments;
use crate::console::{self, Outcome};

/// Say what this machine renders with
#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let renderer = arguments.machine.renderer()?;
    let (version, threads, widest) = (env!("CARGO_PKG_VERSION"), renderer.threads(), Width::widest());
    let gallery: Vec<_> = qlpipe::scene::gallery().collect();
    if arguments.json {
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
