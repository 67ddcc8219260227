//! `qlpipe bench`

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use qlpipe::scene::Frame;
use qlpipe::{CodeCache, StageTimes};

use crate::arguments::{MachineArguments, SceneArguments};
use crate::console::{self, Outcome};
use crate::system;

/// Time how long an input takes to compile and to render
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a scene file, a model, or a built-in shader's name
    input: PathBuf,
    /// How many frames to time after frame 0, a sixtieth of a second apart
    #[arg(long, value_name = "N", default_value = "20")]
    frames: NonZeroU32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also split a frame into vertex, binning, raster and shading time, which slows it a little
    #[arg(long)]
    stages: bool,
    /// Use the disk cache, so that a second run shows how long compiling takes with it
    #[arg(long)]
    cache: bool,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    machine: MachineArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    system::tune_heap();
    let loader = arguments.machine.loader_with(if arguments.cache { CodeCache::Usual } else { CodeCache::Off })?;
    let started = Instant::now();
    let mut scene = loader.load(&arguments.input, &arguments.scene.settings())?;
    let (load, compile) = (milliseconds(started.elapsed()), milliseconds(loader.compile_time()));
    console::warn(scene.warnings());

    let size = scene.size();
    let mut stages = StageTimes::default();
    let mut time = |number: u32| -> Outcome<f64> {
        let (started, is_timed) = (Instant::now(), arguments.stages && number > 0);
        stages += scene
            .render(&Frame { number, time: f64::from(number) / 60.0, is_timed, is_final: true, ..Frame::new(size) })?
            .times;
        if scene.has_picture() {
            scene.picture()?;
        }
        Ok(milliseconds(started.elapsed()))
    };
    let first = time(0)?;
    loader.renderer().optimize_at_once();
    let optimizing = time(0)?;
    let mut times = (1..=arguments.frames.get()).map(time).collect::<Outcome<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    let (frames, renderer) = (times.len(), loader.renderer());
    let (median, least, most) = (times[(frames - 1) / 2].midpoint(times[frames / 2]), times[0], times[frames - 1]);
    // Frame 0 runs on quickly made code, and may stop to optimise it. That is part of the wait.
    let (compile, optimize) = (compile + (first - median).max(0.0), (optimizing - median).max(0.0));

    let StageTimes { vertex, binning, raster, shading, serial, span } = stages;
    let stages = [
        ("vertex", vertex),
        ("binning", binning),
        ("raster", raster),
        ("shading", shading),
        ("serial", serial),
        ("span", span),
    ];
    let stages = stages
        .into_iter()
        .filter(|_| arguments.stages)
        .map(|(name, total)| (name, milliseconds(total / frames as u32)));

    if arguments.json {
        let mut report = serde_json::json!({
            "renderer": renderer.to_string(),
            "compile_ms": compile,
            "optimize_ms": optimize,
            "frame_ms": median,
            "min_frame_ms": least,
            "max_frame_ms": most,
            "first_frame_ms": first,
            "load_ms": load,
            "frames": frames,
            "size": size.to_array(),
            "threads": renderer.threads(),
            "pipelines": renderer.compilations(),
        });
        stages.for_each(|(name, mean)| report[format!("{name}_ms")] = mean.into());
        return console::print(report);
    }
    let stages: String = stages.map(|(name, mean)| format!("\n{name:8}{mean:8.2} ms")).collect();
    console::print(format_args!(
        "{renderer}, {} threads, {}x{}\ncompile {compile:8.2} ms\nload    {load:8.2} ms, with compiling\n\
         frame 0 {first:8.2} ms\nframe   {median:8.2} ms, the median of {frames} from {least:.2} to {most:.2}{stages}",
        renderer.threads(),
        size.x,
        size.y
    ))
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
