//! The options that several subcommands share. Each group is a struct to be flattened into a subcommand's own.

mod camera;
mod look;
mod report;
mod sequence;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use qlpipe::glam::{UVec2, Vec4};
use qlpipe::scene::{Assignment, Loader, Sequence, Settings};
use qlpipe::{CodeCache, MAX_SIZE, Options, Renderer, Samples, Width};

use crate::console::Outcome;
use crate::link::LinkArguments;
use camera::CameraArguments;
use look::LookArguments;
pub use report::ReportArguments;
use sequence::SequenceArguments;

/// All that decides which pictures of an input are drawn, and how.
#[derive(Args)]
pub struct ShotArguments {
    #[command(flatten)]
    sequence: SequenceArguments,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    pub machine: MachineArguments,
}

impl ShotArguments {
    /// The settings to load an input with, and the frames to draw of it.
    pub fn settings(&self) -> Outcome<(Settings, Sequence)> {
        let settings = self.scene.settings();
        let views = self.sequence.views(settings.viewpoint)?;
        let sequence = self.sequence.sequence(views.as_ref());
        Ok((Settings { pose: sequence.pose(), views, ..settings }, sequence))
    }
}

/// How the work is done, and the libraries that it may call.
#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineArguments {
    /// The widest registers to use [default: the widest that the CPU allows]
    #[arg(long, value_name = "128|256|512")]
    pub bits: Option<Width>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// How much work each vertex or pixel may do in loops, in iterations of a short loop
    #[arg(long, value_name = "N", default_value_t = Options::default().loop_budget)]
    pub loop_budget: u32,
    #[command(flatten)]
    pub link: LinkArguments,
}

impl MachineArguments {
    /// The options for a renderer.
    pub fn options(&self) -> Options {
        Options { width: self.bits, threads: self.threads, loop_budget: self.loop_budget, ..Options::default() }
    }

    /// A renderer with those options.
    pub fn renderer(&self) -> Outcome<Renderer> {
        Ok(Renderer::with_options(self.options())?)
    }

    /// The functions of the linked libraries.
    pub fn host_functions(&self) -> Outcome<qlpipe::HostFunctions> {
        self.link.host_functions()
    }

    /// A loader for that renderer, whose shaders can call the linked libraries.
    pub fn loader(&self) -> Outcome<Loader> {
        self.loader_with(CodeCache::Usual)
    }

    /// The same, with a say in where code is kept.
    pub fn loader_with(&self, cache: CodeCache) -> Outcome<Loader> {
        let renderer = Renderer::with_options(Options { cache, ..self.options() })?;
        Ok(Loader::with_host_functions(renderer, self.host_functions()?))
    }
}

/// What can be changed of an input.
#[derive(Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneArguments {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<UVec2>,
    /// Samples in each pixel
    #[arg(long, value_name = "1|4|8", value_parser = samples)]
    pub samples: Option<Samples>,
    /// Set a uniform, such as tint=1,0.5,0.2 or albedo=wood.png
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub uniforms: Vec<Assignment>,
    /// The geometry for a shader to draw
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// A shader to draw a model with, in place of the built-in one
    #[arg(long, value_name = "FILE", conflicts_with = "mesh")]
    pub shader: Option<PathBuf>,
    /// What lies behind everything: a CSS colour such as white or #1e1e2e, or R,G,B or R,G,B,A from 0 to 1
    #[arg(long, value_name = "COLOR", value_parser = color)]
    pub background: Option<Vec4>,
    /// A folder whose files a model may refer to, besides those under its own
    #[arg(long, value_name = "FOLDER")]
    pub root: Option<PathBuf>,
    /// Use one of a glTF file's material variants, which `qlpipe info MODEL` lists
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Centre a model in a cube of side 1 at the origin. Cameras and depths are then in those coordinates
    #[arg(long)]
    normalize: bool,
    /// Play one of a glTF file's animations, by its name or its number from 0
    #[arg(long, value_name = "NAME|NUMBER")]
    animation: Option<String>,
    #[command(flatten)]
    camera: CameraArguments,
    #[command(flatten)]
    look: LookArguments,
}

impl SceneArguments {
    /// The settings to load an input with.
    pub fn settings(&self) -> Settings {
        Settings {
            size: self.size,
            samples: self.samples,
            uniforms: self.uniforms.clone(),
            mesh: self.mesh.clone(),
            shader: self.shader.clone(),
            background: self.background,
            look: self.look.look(self.camera.up),
            viewpoint: self.camera.viewpoint(),
            camera: self.camera.camera.clone(),
            root: self.root.clone(),
            normalizes: self.normalize,
            animation: self.animation.clone(),
            variant: self.variant.clone(),
            ..Settings::default()
        }
    }
}

fn size(text: &str) -> Result<UVec2, String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIZE).contains(side));
    let sides = side(width).zip(side(height));
    sides.map(UVec2::from).ok_or_else(|| format!("write it as 640x480, with each side from 1 to {MAX_SIZE}"))
}

fn samples(text: &str) -> Result<Samples, &'static str> {
    text.parse().ok().and_then(Samples::from_count).ok_or("there can be 1, 4 or 8")
}

fn color(text: &str) -> Result<Vec4, &'static str> {
    let channels = match numbers(text).as_deref() {
        Ok(&[red, green, blue]) => Some([red, green, blue, 1.0].map(|channel| channel as f32)),
        Ok(&[red, green, blue, alpha]) => Some([red, green, blue, alpha].map(|channel| channel as f32)),
        _ => csscolorparser::parse(text).ok().map(|color| color.to_array()),
    };
    let color = channels.map(Vec4::from).filter(|&color| color == color.clamp(Vec4::ZERO, Vec4::ONE));
    color.ok_or("write it as a name, as #rrggbb or #rrggbbaa, or as R,G,B or R,G,B,A from 0 to 1")
}

/// Parses finite numbers with commas or spaces between them, and perhaps brackets around them.
fn numbers(text: &str) -> Result<Vec<f64>, String> {
    text.split([',', ' ', '\t', '\r', '\n', '[', ']']).filter(|part| !part.is_empty()).map(number).collect()
}

/// Parses a finite number.
pub fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| format!("`{text}` is not a number"))
}

/// Parses `X,Y`.
pub fn pixel(text: &str) -> Result<UVec2, &'static str> {
    let both = |(x, y): (&str, &str)| x.trim().parse().ok().zip(y.trim().parse().ok());
    text.split_once(',').and_then(both).map(UVec2::from).ok_or("write it as X,Y")
}
