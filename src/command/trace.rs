//! `qlpipe trace`

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use qlpipe::glam::{UVec2, UVec3};
use qlpipe::scene::image::{Image, Samples};
use qlpipe::scene::{DispatchTrace, OUTPUT, PassFilter, PassTrace, Scene};
use qlpipe::{Fate, Fragment, Sample, SourceErrors, Step, StepKind, Topology};
use qlpipe_lang::{Sources, Style};

use crate::arguments::{self, ShotArguments};
use crate::console::{self, Outcome, Stop};

/// Show how one pixel gets its colour: what touches it, and each step of the shader. Or follow one compute invocation
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a scene file, a model, or a built-in shader's name
    input: PathBuf,
    /// The pixel, counted from 0,0 at the top left
    #[arg(long, value_name = "X,Y", value_parser = arguments::pixel, required_unless_present = "invocation")]
    pixel: Option<UVec2>,
    /// The global id of a compute invocation, to follow through each dispatch that has it
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = global_id, conflicts_with_all = ["pixel", "drawing", "all"])]
    invocation: Option<UVec3>,
    /// Trace only this pass, counted from 0; the pixel is then one of its own
    #[arg(long, value_name = "N")]
    pass: Option<usize>,
    /// Trace only the passes that draw this target; the pixel is then one of its own
    #[arg(long, value_name = "NAME")]
    drawing: Option<String>,
    /// Trace this iteration of the passes that repeat, counted from 0 [default: the last]
    #[arg(long, value_name = "N")]
    iteration: Option<u32>,
    /// Show the steps of hidden and discarded fragments too
    #[arg(long)]
    all: bool,
    /// How many steps to show for each fragment or invocation
    #[arg(long, value_name = "N", default_value_t = 1000)]
    steps: usize,
    #[command(flatten)]
    shot: ShotArguments,
}

fn global_id(text: &str) -> Result<UVec3, &'static str> {
    match text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<u32>, _>>().as_deref() {
        Ok(parts @ ([_] | [_, _] | [_, _, _])) => {
            Ok(std::array::from_fn(|axis| parts.get(axis).copied().unwrap_or(0)).into())
        }
        _ => Err("write it as X or X,Y or X,Y,Z"),
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { pixel, shot: shot @ ShotArguments { machine, .. }, .. } = &arguments;
    let (settings, sequence) = shot.settings()?;
    if sequence.is_series() {
        return Err(Stop::Usage("a trace is of one frame: choose it with `--frame N` or `--time SECONDS`".to_owned()));
    }
    let mut scene = machine.loader()?.load(&arguments.input, &settings)?;
    console::warn(scene.warnings());
    let frame = sequence.frame(&scene, sequence.numbers().start);
    let Some(pixel) = pixel else {
        let id = arguments.invocation.expect("clap requires one of the two");
        let trace = scene.trace_dispatches(&frame, arguments.pass, arguments.iteration, id, arguments.steps)?;
        for (position, dispatch) in trace.dispatches.iter().enumerate() {
            console::print(format_args!(
                "{}{}",
                if position == 0 { "" } else { "\n" },
                DispatchReport { dispatch, id }
            ))?;
        }
        return Ok(trace.failure.map_or(Ok(()), Err)?);
    };
    let filter = PassFilter { pass: arguments.pass, target: arguments.drawing.clone(), iteration: arguments.iteration };
    let trace = scene.trace_passes(&frame, &filter, *pixel, arguments.steps)?;
    for (position, pass) in trace.passes.iter().enumerate() {
        let report = PassReport { pass, shows_all: arguments.all };
        console::print(format_args!("{}{report}", if position == 0 { "" } else { "\n" }))?;
    }
    trace.failure.map_or(Ok(()), Err)?;
    if filter.pass.is_some() || filter.target.is_some() || filter.iteration.is_some() {
        return Ok(());
    }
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
        let PassTrace { index, iteration, pixel, shaders, fragments, results } = self.pass;
        let iteration = iteration.map(|count| format!(", iteration {count}")).unwrap_or_default();
        writeln!(out, "pass {index}{iteration}, pixel {},{}", pixel.x, pixel.y)?;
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
                let Fragment { steps, omitted_steps, first_nan, fault, .. } = fragment;
                out.write_str(&list_steps(steps, *omitted_steps, first_nan.as_ref(), fault.as_ref(), sources)?)?;
            }
        }
        results.iter().try_for_each(|(target, texel)| write!(out, "\nresult: {target} = {texel}"))
    }
}

/// A dispatch's trace, as text.
struct DispatchReport<'a> {
    dispatch: &'a DispatchTrace,
    id: UVec3,
}

impl fmt::Display for DispatchReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (DispatchTrace { pass, iteration, index, shader, invocation }, UVec3 { x, y, z }) =
            (self.dispatch, self.id);
        let iteration = iteration.map(|count| format!(", iteration {count}")).unwrap_or_default();
        writeln!(
            out,
            "pass {pass}{iteration}, dispatch {index} ({}), invocation {x},{y},{z}",
            shader.path().display()
        )?;
        let (first_nan, fault) = (invocation.first_nan.as_ref(), invocation.fault.as_ref());
        let steps =
            list_steps(&invocation.steps, invocation.omitted_steps, first_nan, fault, &shader.warnings().sources)?;
        out.write_str(steps.trim_end())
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
fn list_steps(
    steps: &[Step],
    omitted: u64,
    first_nan: Option<&(u64, Step)>,
    fault: Option<&SourceErrors>,
    sources: &Sources,
) -> Result<String, fmt::Error> {
    let (mut text, mut shown) = (String::new(), None);
    for (position, step) in (0..).zip(steps) {
        let line = Some((step.span.file, sources.location(step.span).line));
        if std::mem::replace(&mut shown, line) != line {
            writeln!(text, "    {}", quote(step, sources))?;
        }
        let is_first_nan = first_nan.is_some_and(|(first, _)| *first == position);
        writeln!(text, "        {}{}", describe_step(step), if is_first_nan { "    <- the first NaN" } else { "" })?;
    }
    if omitted > 0 {
        writeln!(text, "    ... and {omitted} more steps; raise `--steps` to see them")?;
    }
    let searched = Fragment::NAN_SEARCH_STEPS.max(steps.len() as u64);
    if let Some((position, step)) = first_nan {
        writeln!(text, "  the first NaN is in step {}:", position + 1)?;
        writeln!(text, "    {}\n        {}", quote(step, sources), describe_step(step))?;
    } else if steps.len() as u64 + omitted > searched {
        writeln!(text, "  the first {searched} steps have no NaN, and the rest were not searched")?;
    }
    for line in fault.iter().map(|fault| fault.render(Style::Plain)).collect::<String>().lines() {
        writeln!(text, "    {line}")?;
    }
    Ok(text)
}

/// A step's place, and its line of source.
fn quote(step: &Step, sources: &Sources) -> String {
    let place = sources.location(step.span);
    let source = sources.file(step.span.file).line(place.line).unwrap_or_default().trim();
    format!("{}:{}:{} | {source}", place.path.file_name().unwrap_or_default().display(), place.line, place.column)
}

fn describe_step(step: &Step) -> String {
    format!("{}{}", if step.kind == StepKind::Print { "printed: " } else { "" }, step.text)
}
