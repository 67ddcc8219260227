//! `qlpipe render`

use std::ops::Range;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use qlpipe::CancelToken;
use qlpipe::glam::UVec2;
use qlpipe::scene::image::{Format, JPEG_QUALITY};
use qlpipe::scene::{BitDepth, Error, Export, Frame, Loader, OUTPUT, Scene, Sequence, Settings, Warning};

use crate::arguments::{self, ReportArguments, ShotArguments};
use crate::batch::{
    CameraOutput, Inputs, Job, JobLog, Output, ProtectedFiles, Report, Shard, Workers, Writer, id_names_path,
    is_standard_output,
};
use crate::console::{self, Outcome, Stop};
use crate::progress::Bar;
use crate::{file_id, interrupt, system};

/// Render shaders, scene files or models to image files
#[derive(clap::Args)]
pub struct Arguments {
    /// Shaders, scene files, models, folders of models, names of built-in shaders, or - for a model on standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// A .png, .jpg, .webp, .exr, .npy or .gif file, which may have {name} and {frame} in it; a folder; or - for raw RGBA
    #[arg(short, long, value_name = "OUT", required_unless_present = "save")]
    output: Option<PathBuf>,
    /// Bits in a channel: 16 for PNG, 32 for NPY [default: 8, and 32 for EXR]
    #[arg(long, value_name = "BITS", value_parser = bit_depths())]
    bit_depth: Option<BitDepth>,
    /// The quality of a JPEG, from 1 to 100 [default: 92]
    #[arg(long, alias = "jpeg-quality", value_name = "1..100", value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// Also write a model's depth along the camera's axis, in its own units
    #[arg(long, value_name = "OUT")]
    depth: Option<PathBuf>,
    /// How many steps of a PNG depth map make one unit
    #[arg(long, value_name = "STEPS", value_parser = arguments::number, default_value_t = Export::default().depth_scale)]
    depth_scale: f64,
    /// Also write a model's normals
    #[arg(long, value_name = "OUT")]
    normals: Option<PathBuf>,
    /// Also write the number of the object at each pixel, from 1, and their names to OUT.json
    #[arg(long, value_name = "OUT")]
    ids: Option<PathBuf>,
    /// Also write one of a scene file's targets, or one of its buffers to a .npy file
    #[arg(long, value_name = "NAME=OUT", value_parser = named_output)]
    save: Vec<(String, PathBuf)>,
    /// Also write the cameras that were used, as a NeRF transforms.json
    #[arg(long, value_name = "FILE.json")]
    cameras: Option<PathBuf>,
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
    #[command(flatten)]
    reporting: ReportArguments,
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
    fn outputs(&self, is_batch: bool, is_sequence: bool) -> Outcome<Vec<Output>> {
        let maps = [("depth", &self.depth), ("normals", &self.normals), ("ids", &self.ids)];
        let maps = maps.into_iter().filter_map(|(target, path)| Some((target, path.as_ref()?)));
        let saved = self.save.iter().map(|(target, path)| (target.as_str(), path));
        let mut outputs: Vec<Output> = Vec::new();
        for (target, path) in self.output.iter().map(|path| (OUTPUT, path)).chain(maps).chain(saved) {
            // `--bit-depth 8` narrows only the picture: the other outputs may hold data.
            let bit_depth =
                self.bit_depth.filter(|&depth| depth != BitDepth::Eight || (outputs.is_empty() && target == OUTPUT));
            let jpeg_quality = self.quality.unwrap_or(JPEG_QUALITY);
            let export = Export { bit_depth, depth_scale: self.depth_scale, jpeg_quality, ..Export::default() };
            let output = Output::new(target, path, export, is_batch, is_sequence)?;
            if outputs.iter().any(|other| other.collides_with(&output)) {
                return Err(Stop::Usage(format!("two outputs cannot both go to `{}`", path.display())));
            }
            outputs.push(output);
        }
        if self.quality.is_some() && outputs.iter().all(|output| output.export.format != Format::Jpeg) {
            return Err(Stop::Usage("`--quality` goes only with a .jpg file; a WebP is lossless".to_owned()));
        }
        if self.reporting.report.as_deref().is_some_and(is_standard_output) && outputs.iter().any(Output::is_raw) {
            return Err(Stop::Usage("the report and a picture cannot both go to standard output".to_owned()));
        }
        self.check_json_files()?;
        match self.bit_depth.filter(|&depth| !outputs[0].supports(depth)).zip(self.output.as_ref()) {
            Some((depth, path)) => {
                Err(Stop::Usage(format!("`{}` cannot have {} bits in a channel", path.display(), depth as u8)))
            }
            None => Ok(outputs),
        }
    }

    /// Fails if two of the JSON files of the run are one file.
    fn check_json_files(&self) -> Outcome {
        let files = [
            ("the cameras", self.cameras.clone()),
            ("the report", self.reporting.report.clone()),
            ("the names of the ids", self.ids.as_deref().map(id_names_path)),
        ];
        let files: Vec<_> = files.into_iter().filter_map(|(what, path)| Some((what, path?))).collect();
        for (at, (what, path)) in files.iter().enumerate() {
            if let Some((other, _)) = files[..at].iter().find(|(_, it)| file_id::resolve(it) == file_id::resolve(path))
            {
                return Err(Stop::Usage(format!("{other} and {what} cannot both go to `{}`", path.display())));
            }
        }
        Ok(())
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    system::tune_heap();
    let (settings, sequence) = arguments.shot.settings()?;
    let Inputs { mut jobs, skipped, failures: mut search_failures } =
        Inputs::find(&arguments.inputs, settings.root.as_deref())?;
    let is_batch = !matches!((&arguments.inputs[..], &jobs[..]), ([input], [job]) if *input == job.input);
    let (outputs, mut frames) = (arguments.outputs(is_batch, sequence.is_series())?, sequence.numbers());
    let cameras = arguments.cameras.as_deref().map(|path| CameraOutput::new(path, is_batch)).transpose()?;
    let is_exr = outputs[0].target == OUTPUT && outputs[0].export.format == Format::Exr;
    let is_linear = is_exr || arguments.bit_depth == Some(BitDepth::ThirtyTwo);
    let settings = Settings {
        is_deep: is_linear || arguments.bit_depth == Some(BitDepth::Sixteen),
        is_linear,
        has_maps: outputs.iter().any(|output| matches!(output.target.as_str(), "depth" | "normals" | "ids")),
        ..settings
    };
    // Its thread starts first, since the renderer may take all that the system allows.
    let cancel = interrupt::catch().map_err(Stop::failed)?;
    let loader = arguments.shot.machine.loader()?;
    let protected = ProtectedFiles::new(&jobs, &settings, &arguments.shot.machine.link.libraries);
    match arguments.shard {
        Some(shard) if is_batch => jobs = shard.select_inputs(jobs),
        Some(_) if outputs.iter().any(Output::is_animated) => {
            return Err(Stop::Usage("one animated file cannot be made in shards: put {frame} in its name".to_owned()));
        }
        Some(shard) => frames = shard.select_frames(frames),
        None => {}
    }
    let report = arguments.reporting.report.as_deref().map(|path| Report::start(path, &jobs, &protected));
    let report = report.transpose()?.unwrap_or_default();
    console::warn(&skipped);
    report.add_warnings(None, &skipped);
    if arguments.reporting.strict && !skipped.is_empty() {
        search_failures.push(Error::msg("files were skipped, which `--strict` treats as an error"));
    }
    for failure in &search_failures {
        console::report(failure);
        report.add_error(None, failure);
    }
    let progress = Bar::new(jobs.len() as u64 * frames.len() as u64);
    let run = Run {
        arguments: &arguments,
        loader: &loader,
        settings: &settings,
        sequence,
        protected,
        outputs,
        cameras,
        frames,
        cancel,
        progress,
    };
    let outcome = run.render_all(&jobs, is_batch, &report);
    report.finish(outcome.and(if search_failures.is_empty() { Ok(()) } else { Err(Stop::Status(1)) }))
}

/// What all the jobs share.
struct Run<'a> {
    arguments: &'a Arguments,
    loader: &'a Loader,
    settings: &'a Settings,
    sequence: Sequence,
    protected: ProtectedFiles<'a>,
    outputs: Vec<Output>,
    cameras: Option<CameraOutput>,
    frames: Range<u32>,
    cancel: CancelToken,
    progress: Bar,
}

impl Run<'_> {
    /// In a batch, a job that fails is reported and the rest go on.
    fn render_all(&self, jobs: &[Job], is_batch: bool, report: &Report) -> Outcome {
        // Standard output and the calls of host functions must keep their order.
        let has_links = !self.arguments.shot.machine.link.libraries.is_empty();
        let is_serial = has_links || self.outputs.iter().any(Output::is_raw);
        let workers =
            Workers::new(jobs.len(), if is_serial { 1 } else { self.loader.renderer().threads() }, self.settings);
        if jobs.len() > 1 {
            system::keep_freed_memory();
        }
        let log = |index: usize| JobLog::new(&jobs[index], index, report, self.arguments.reporting.strict);
        let attempt = |index: usize| {
            // If it does not load within a worker's limits, the main thread tries again and reports any error.
            let scene = self.loader.load(&jobs[index].input, &workers.settings).ok()?;
            let log = log(index);
            let outcome = self.render(scene, &log);
            log.end(&outcome);
            Some((log, outcome))
        };
        let mut failed = 0;
        workers.run(jobs, attempt, |index, attempted| {
            let input = &jobs[index].input;
            self.progress.set_label(input.to_string_lossy().escape_debug().to_string());
            self.progress.start_picture(index as u64 * self.frames.len() as u64);
            let (mut log, outcome) = attempted.map_or_else(|| (log(index), None), |(it, end)| (it, Some(end)));
            log.show(&self.progress);
            let outcome = outcome.unwrap_or_else(|| {
                let scene = self.loader.load(input, self.settings).map_err(Stop::Failed);
                if jobs.len() == 1 || !workers.is_small(&jobs[index]) {
                    system::release_freed_memory();
                }
                system::keep_freed_memory();
                let outcome = scene.and_then(|scene| self.render(scene, &log));
                log.end(&outcome);
                outcome
            });
            match outcome {
                Err(Stop::Failed(failure)) if is_batch => {
                    self.progress.suspend(|| console::report_about(input, &failure));
                    failed += 1;
                    Ok(())
                }
                outcome => outcome,
            }
        })?;
        if failed == 0 { Ok(()) } else { Err(Stop::failed(format_args!("{failed} of {} inputs failed", jobs.len()))) }
    }

    fn render(&self, mut scene: Scene, log: &JobLog<'_>) -> Outcome {
        let (Arguments { print_pixels, print_limit, .. }, sequence) = (self.arguments, &self.sequence);
        log.warn(scene.warnings())?;
        let cameras =
            self.cameras.as_ref().map(|it| it.prepare(log.job, &self.outputs, &scene, &self.protected)).transpose()?;
        let mut writer =
            Writer::new(&self.outputs, log, &self.protected, &scene, self.frames.len() as u32, sequence.fps)?;
        let mut has_warned = false;
        for (number, finished) in self.frames.clone().zip(log.index as u64 * self.frames.len() as u64..) {
            let progress = log.progress.and_then(|bar| bar.start_picture(finished));
            let (cancel, print_pixels) = (self.cancel.clone(), print_pixels.clone());
            let frame =
                Frame { cancel, print_pixels, print_limit: *print_limit, progress, ..sequence.frame(&scene, number) };
            let printout = scene.render(&frame)?;
            let is_blank = printout.is_blank;
            log.print(printout);
            if is_blank && !std::mem::replace(&mut has_warned, true) {
                log.warn(&[Warning::blank(&log.job.input, sequence.is_series().then_some(number))])?;
            }
            writer.push(&scene, number)?;
        }
        writer.finish()?;
        if let Some(cameras) = cameras {
            // A shard lists the frames of all, so that whichever finishes last leaves the same file.
            let (numbers, frame) = (sequence.numbers(), |scene: &Scene, number| sequence.frame(scene, number));
            log.wrote(&cameras.write(&mut scene, numbers, frame, sequence.is_timed())?);
        }
        Ok(())
    }
}
