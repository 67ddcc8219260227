//! `qlpipe render`

use std::ops::Range;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use qlpipe::CancelToken;
use qlpipe::glam::UVec2;
use qlpipe::scene::image::Format;
use qlpipe::scene::{BitDepth, Export, Frame, Loader, OUTPUT, Settings, Warning};

use crate::arguments::{self, ShotArguments};
use crate::batch::{Inputs, Job, Output, Shard, Sources, Writer};
use crate::console::{self, Outcome, Stop};
use crate::progress::Bar;
use crate::{interrupt, system};

/// Render shaders, scene files or models to image files
#[derive(clap::Args)]
pub struct Arguments {
    /// Shaders, scene files, models, folders of models, names of built-in shaders, or - for a model on standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// A .png, .jpg, .exr, .npy or .gif file, which may have {name} and {frame} in it; a folder; or - for raw RGBA
    #[arg(short, long, value_name = "OUT", required_unless_present = "save")]
    output: Option<PathBuf>,
    /// Bits in a channel: 16 for PNG, 32 for NPY [default: 8, and 32 for EXR]
    #[arg(long, value_name = "BITS", value_parser = bit_depths())]
    bit_depth: Option<BitDepth>,
    /// Also write a model's depth along the camera's axis, in its own units
    #[arg(long, value_name = "OUT")]
    depth: Option<PathBuf>,
    /// How many steps of a PNG depth map make one unit
    #[arg(long, value_name = "STEPS", value_parser = arguments::number, default_value_t = Export::default().depth_scale)]
    depth_scale: f64,
    /// Also write a model's normals
    #[arg(long, value_name = "OUT")]
    normals: Option<PathBuf>,
    /// Also write the number of the object at each pixel, from 1
    #[arg(long, value_name = "OUT")]
    ids: Option<PathBuf>,
    /// Also write one of a scene file's targets, or one of its buffers to a .npy file
    #[arg(long, value_name = "NAME=OUT", value_parser = named_output)]
    save: Vec<(String, PathBuf)>,
    /// Do only share K of N: of the inputs if there are several, else of the frames
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Show what shaders print only at this pixel
    #[arg(long = "print-pixel", value_name = "X,Y", value_parser = arguments::pixel)]
    print_pixels: Vec<UVec2>,
    /// How many printed lines to show for each pass
    #[arg(long, value_name = "N", default_value_t = Frame::new(UVec2::ONE).print_limit)]
    print_limit: usize,
    #[command(flatten)]
    shot: ShotArguments,
}

fn bit_depths() -> impl TypedValueParser<Value = BitDepth> {
    PossibleValuesParser::new(["8", "16", "32"]).map(|bits| match bits.as_str() {
        "8" => BitDepth::Eight,
        "16" => BitDepth::Sixteen,
        _ => BitDepth::ThirtyTwo,
    })
}

fn named_output(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(target, path)| (target.to_owned(), path.into())).ok_or("write it as NAME=OUT")
}

impl Arguments {
    /// The picture's output if it has one, and then the others.
    fn outputs(&self, is_batch: bool) -> Outcome<Vec<Output>> {
        let maps = [("depth", &self.depth), ("normals", &self.normals), ("ids", &self.ids)];
        let maps = maps.into_iter().filter_map(|(target, path)| Some((target, path.as_ref()?)));
        let saved = self.save.iter().map(|(target, path)| (target.as_str(), path));
        let mut outputs: Vec<Output> = Vec::new();
        for (target, path) in self.output.iter().map(|path| (OUTPUT, path)).chain(maps).chain(saved) {
            // `--bit-depth 8` narrows only the picture: the other outputs may hold data.
            let bit_depth =
                self.bit_depth.filter(|&depth| depth != BitDepth::Eight || (outputs.is_empty() && target == OUTPUT));
            let export = Export { bit_depth, depth_scale: self.depth_scale, ..Export::default() };
            let output = Output::new(target, path, export, is_batch, self.shot.sequence.is_sequence())?;
            if outputs.iter().any(|other| other.collides_with(&output)) {
                return Err(Stop::Usage(format!("two outputs cannot both go to `{}`", path.display())));
            }
            outputs.push(output);
        }
        match self.bit_depth.filter(|&depth| !outputs[0].supports(depth)).zip(self.output.as_ref()) {
            Some((depth, path)) => {
                Err(Stop::Usage(format!("`{}` cannot have {} bits in a channel", path.display(), depth as u8)))
            }
            None => Ok(outputs),
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    system::tune_heap();
    let settings = arguments.shot.settings();
    let Inputs { mut jobs, skipped, failures: search_failures } =
        Inputs::find(&arguments.inputs, settings.root.as_deref())?;
    let is_batch = !matches!((&arguments.inputs[..], &jobs[..]), ([input], [job]) if *input == job.input);
    let (outputs, mut frames) = (arguments.outputs(is_batch)?, arguments.shot.sequence.numbers());
    let is_exr = outputs[0].target == OUTPUT && outputs[0].export.format == Format::Exr;
    let is_linear = is_exr || arguments.bit_depth == Some(BitDepth::ThirtyTwo);
    let settings = Settings {
        is_deep: is_linear || arguments.bit_depth == Some(BitDepth::Sixteen),
        is_linear,
        has_maps: outputs.iter().any(|output| output.target != OUTPUT),
        ..settings
    };
    // Its thread starts first, since the renderer may take all that the system allows.
    let cancel = interrupt::catch().map_err(Stop::failed)?;
    let loader = arguments.shot.machine.loader()?;
    let sources = Sources::new(&jobs, &settings, &arguments.shot.machine.link.libraries);
    match arguments.shard {
        Some(shard) if is_batch => jobs = shard.select_inputs(jobs),
        Some(_) if outputs.iter().any(Output::is_animated) => {
            return Err(Stop::Usage("one animated file cannot be made in shards: put {frame} in its name".to_owned()));
        }
        Some(shard) => frames = shard.select_frames(frames),
        None => {}
    }
    let progress = Bar::new(jobs.len() as u64 * frames.len() as u64);
    let run =
        Run { arguments: &arguments, loader: &loader, settings: &settings, sources, outputs, frames, cancel, progress };

    console::warn(&skipped);
    search_failures.iter().for_each(console::report);
    let mut failed = 0;
    for (job, index) in jobs.iter().zip(0..) {
        let outcome = run.render(job, index * run.frames.len() as u64);
        interrupt::park_if_interrupted();
        match outcome {
            Err(Stop::Failed(failure)) if is_batch => {
                run.progress.suspend(|| console::report_about(&job.input, &failure));
                failed += 1;
            }
            outcome => outcome?,
        }
    }
    match failed {
        0 if search_failures.is_empty() => Ok(()),
        0 => Err(Stop::Status(1)),
        _ => Err(Stop::failed(format_args!("{failed} of {} inputs failed", jobs.len()))),
    }
}

/// What all the jobs share.
struct Run<'a> {
    arguments: &'a Arguments,
    loader: &'a Loader,
    settings: &'a Settings,
    sources: Sources<'a>,
    outputs: Vec<Output>,
    frames: Range<u32>,
    cancel: CancelToken,
    progress: Bar,
}

impl Run<'_> {
    /// `finished` counts the pictures of the jobs before this one.
    fn render(&self, job: &Job, finished: u64) -> Outcome {
        let Arguments { shot: ShotArguments { sequence, .. }, print_pixels, print_limit, .. } = self.arguments;
        self.progress.set_label(job.input.to_string_lossy().escape_debug().to_string());
        let mut scene = self.loader.load(&job.input, self.settings)?;
        system::release_freed_memory();
        self.progress.suspend(|| console::warn(scene.warnings()));
        let mut writer =
            Writer::new(&self.outputs, job, &self.sources, &scene, self.frames.len() as u32, sequence.fps)?;
        let mut has_warned = false;
        for (number, finished) in self.frames.clone().zip(finished..) {
            let progress = self.progress.start_picture(finished);
            let (cancel, print_pixels) = (self.cancel.clone(), print_pixels.clone());
            let frame =
                Frame { cancel, print_pixels, print_limit: *print_limit, progress, ..sequence.frame(&scene, number) };
            let printout = scene.render(&frame)?;
            if !printout.lines.is_empty() {
                self.progress.suspend(|| console::print_shader_output(&printout));
            }
            if printout.is_blank && !std::mem::replace(&mut has_warned, true) {
                let warning = Warning::blank(&job.input, sequence.is_sequence().then_some(number));
                self.progress.suspend(|| console::warn(&[warning]));
            }
            writer.push(&scene, number)?;
        }
        writer.finish()
    }
}
