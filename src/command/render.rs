//! `qlpipe render`

use std::path::PathBuf;

use qlpipe::glam::UVec2;
use qlpipe::scene::image::{self, Format};
use qlpipe::scene::{Export, Frame, OUTPUT, Settings};

use crate::arguments::{self, MachineArguments, SceneArguments};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;

/// Render shaders, scene files or models to image files
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a scene file, a model, or a built-in shader's name
    input: PathBuf,
    /// The file to write: .png, .jpg, .exr or .npy
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The time in seconds
    #[arg(long, value_name = "SECONDS", value_parser = arguments::number, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Show what shaders print only at this pixel
    #[arg(long = "print-pixel", value_name = "X,Y", value_parser = arguments::pixel)]
    print_pixels: Vec<UVec2>,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    machine: MachineArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (format, cancel) = (Format::of(&arguments.output)?, interrupt::catch().map_err(Stop::failed)?);
    let settings = Settings { is_deep: format == Format::Exr, ..arguments.scene.settings() };
    let mut scene = arguments.machine.loader()?.load(&arguments.input, &settings)?;
    console::warn(scene.warnings());
    let (time, print_pixels) = (arguments.time.unwrap_or(0.0), arguments.print_pixels);
    let printout = scene.render(&Frame { time, cancel, print_pixels, ..Frame::new(scene.size()) });
    interrupt::give_way();
    console::relay(&printout?);
    let _writing = interrupt::put_off();
    Ok(image::write(&arguments.output, &scene.export(OUTPUT, Export { format, ..Export::default() })?)?)
}
