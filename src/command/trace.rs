//! `qlpipe trace`

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use qlpipe::glam::UVec2;
use qlpipe::scene::image::{Image, Samples};
use qlpipe::scene::{OUTPUT, PassTrace, Scene};
use qlpipe::{Fate, Fragment, Sample, StepKind, Topology};
use qlpipe_lang::{Sources, Style};

use crate::arguments::{self, ShotArguments};
use crate::console::{self, Outcome, Stop};

/// Show how one pixel gets its colour: what touches it, and each step of the shader
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a scene file, a model, or a built-in shader's name
    input: PathBuf,
    /// The pixel, counted from 0,0 at the top left
    #[arg(long, value_name = "X,Y", value_parser = arguments::pixel)]
    pixel: UVec2,
    /// Show the steps of hidden and discarded fragments too
    #[arg(long)]
    all: bool,
    /// How many steps to show for each fragment
    #[arg(long, value_name = "N", default_value_t = 1000)]
    steps: usize,
    #[command(flatten)]
    shot: ShotArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { pixel, shot: shot @ ShotArguments { sequence, machine, .. }, .. } = &arguments;
    if sequence.is_sequence() {
        return Err(Stop::Usage("a trace is of one frame: choose it with `--frame N` or `--time SECONDS`".to_owned()));
    }
    let mut scene = machine.loader()?.load(&arguments.input, &shot.settings())?;
    console::warn(scene.warnings());
    let trace = scene.trace(&sequence.frame(&scene, sequence.numbers().start), *pixel, arguments.steps)?;
    for (position, pass) in trace.passes.iter().enumerate() {
        let report = PassReport { pass, shows_all: arguments.all };
        console::print(format_args!("{}{report}", if position == 0 { "" } else { "\n" }))?;
    }
    trace.failure.map_or(Ok(()), Err)?;
    let stored = scene.image(OUTPUT)?.texel(*pixel).map(|texel| texel.to_string());
    let saved = saved_color(&scene, *pixel).filter(|saved| Some(saved) != stored.as_ref());
    saved.map_or(Ok(()), |saved| console::print(format_args!("in an 8-bit file with straight alpha: {saved}")))
}

/// The pixel as `render` writes it to a PNG, if that is in 8 bits.
fn saved_color(scene: &Scene, pixel: UVec2) -> Option<String> {
    let Image { width, channels, samples: Samples::U8(bytes), .. } = scene.picture().ok()? else { return None };
    let color = bytes.chunks(channels.count()).nth(pixel.y as usize * width as usize + pixel.x as usize)?;
    Some(format!("({})", color.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")))
}

/// A pass's trace, as text.
struct PassReport<'a> {
    pass: &'a PassTrace,
    shows_all: bool,
}

impl fmt::Display for PassReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PassTrace { index, pixel, shaders, fragments, results } = self.pass;
        writeln!(out, "pass {index}, pixel {},{}", pixel.x, pixel.y)?;
        if fragments.is_empty() {
            writeln!(out, "\nnothing covers this pixel")?;
        }
        let is_multisampled = fragments.iter().flat_map(|it| &it.samples).any(|sample| sample.index > 0);
        for (position, fragment) in fragments.iter().enumerate() {
            let sources = &shaders[fragment.draw].warnings().sources;
            writeln!(out, "\n#{} {}", position + 1, heading(fragment, shaders[fragment.draw].path()))?;
            for sample in &fragment.samples {
                let name = if is_multisampled { format!("sample {}, ", sample.index) } else { String::new() };
                writeln!(out, "  {name}depth {:?}: {}", sample.depth, describe_fate(sample))?;
            }
            if self.shows_all || fragment.is_visible() || fragment.fault.is_some() {
                out.write_str(&steps(fragment, sources)?)?;
            }
        }
        results.iter().try_for_each(|(target, texel)| write!(out, "\nresult: {target} = {texel}"))
    }
}

fn heading(fragment: &Fragment, shader: &Path) -> String {
    let Fragment { draw, instance, primitive, .. } = fragment;
    let path = shader.display();
    let shape = match fragment.topology {
        None => return format!("draw {draw} ({path}), the whole image"),
        Some(Topology::Points) => "point",
        Some(Topology::Lines | Topology::LineStrip) => "line",
        Some(_) if fragment.is_back_facing => "back of triangle",
        Some(_) => "front of triangle",
    };
    format!("draw {draw} ({path}), instance {instance}, {shape} {primitive}")
}

fn describe_fate(sample: &Sample) -> String {
    let colors = sample.colors.iter().map(|texel| format!(" {texel}")).collect::<String>();
    let written = if colors.is_empty() { "written".to_owned() } else { format!("left{colors}") };
    match sample.fate {
        Fate::Visible => format!("visible, {written}"),
        Fate::Replaced(position) => format!("{written}, then replaced by #{}", position + 1),
        Fate::Culled => "culled".to_owned(),
        Fate::Discarded => "discarded".to_owned(),
        Fate::Masked => "masked out".to_owned(),
        Fate::Faulted => "faulted".to_owned(),
        Fate::FailedStencil(stored) => format!("failed the stencil test against {stored}"),
        Fate::FailedDepth(stored) => format!("failed the depth test against {stored:?}"),
    }
}

/// Each step with its place. A line of source comes before the steps that it gives.
fn steps(fragment: &Fragment, sources: &Sources) -> Result<String, fmt::Error> {
    let (mut text, mut shown) = (String::new(), None);
    for step in &fragment.steps {
        let (file, place) = (sources.file(step.span.file), sources.location(step.span));
        if shown.replace((step.span.file, place.line)) != Some((step.span.file, place.line)) {
            let name = place.path.file_name().unwrap_or_default().display();
            let source = file.line(place.line).unwrap_or_default().trim();
            writeln!(text, "    {name}:{}:{} | {source}", place.line, place.column)?;
        }
        writeln!(text, "        {}{}", if step.kind == StepKind::Print { "printed: " } else { "" }, step.text)?;
    }
    if fragment.omitted_steps > 0 {
        writeln!(text, "    ... and {} more steps; raise `--steps` to see them", fragment.omitted_steps)?;
    }
    for line in fragment.fault.iter().map(|fault| fault.render(Style::Plain)).collect::<String>().lines() {
        writeln!(text, "    {line}")?;
    }
    Ok(text)
}
