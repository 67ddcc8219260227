//! GLSL as people write it for Shadertoy, glslViewer, WebGL, OpenGL and Vulkan, to SPIR-V.
//!
//! Each stage is preprocessed, its tokens are rewritten as desktop GLSL, and glslang compiles those.

mod condition;
mod dialect;
mod globals;
mod glslang;
mod includes;
mod limits;
mod listing;
mod macros;
mod messages;
mod module;
mod preprocess;
mod shadertoy;
mod token;
mod varyings;
mod zero;

use std::collections::HashMap;
use std::io::ErrorKind;

use qlpipe_mir::StageKind;
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Span};

use self::glslang::Client;
use super::files::{Files, start_of};
use super::text::{Compiled, Result};
use super::{Locate, extension};
use crate::{Conventions, Line};
use globals::Globals;
use listing::Listing;
use preprocess::{Preprocessor, Unit};
use shadertoy::{CHANNELS, Cubes};
use token::Token;

pub(super) use includes::open_all;

/// One stage, ready for glslang but for Shadertoy's declarations.
struct Source {
    stage: StageKind,
    unit: Unit,
    /// Whether its file also has the other stage, under `#ifdef VERTEX`.
    has_both_stages: bool,
}

impl Source {
    /// Whether it shows that it was not written for OpenGL's conventions.
    fn is_native(&self) -> bool {
        let tokens = &self.unit.tokens;
        self.has_both_stages
            || self.stage == StageKind::Compute
            || dialect::is_vulkan(tokens)
            || tokens.iter().any(|token| token.is("origin_upper_left"))
    }
}

pub(super) fn compile(files: &mut Files, root: FileId) -> Result<Compiled> {
    let built_in = start_of(files.add_built_in("<built-in>", ""));
    let mut sources = read_stages(files, root, built_in)?;
    let conventions = if sources.iter().any(Source::is_native) { Conventions::Native } else { Conventions::OpenGl };
    match &sources[..] {
        [vertex, fragment] => varyings::check(&vertex.unit.tokens, &fragment.unit.tokens)?,
        [Source { stage: StageKind::Fragment, unit, .. }] => {
            if let Some(tokens) = varyings::default_vertex_stage(&unit.tokens)? {
                let unit = Unit { tokens, extensions: Vec::new(), ..*unit };
                sources.insert(0, Source { stage: StageKind::Vertex, unit, has_both_stages: false });
            }
        }
        _ => {}
    }
    let (mut modules, mut places, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let mut declarations = HashMap::new();
    for source in &sources {
        let client = if dialect::is_vulkan(&source.unit.tokens) { Client::Vulkan } else { Client::OpenGl };
        let (words, listing) = compile_stage(source, client, built_in, &mut warnings)?;
        modules.push((source.stage, words));
        places.push(locator(&listing, built_in));
        let variables = Globals::of(&listing.lines).variables.into_iter();
        declarations.extend(variables.map(|it| (it.name.text.replace(dialect::GENERATED, ""), it.name.span)));
        let blocks = listing.lines.windows(3).filter(|it| it[2].is("{") && it[0].is("buffer"));
        declarations.extend(blocks.map(|it| (it[1].text.replace(dialect::GENERATED, ""), it[1].span)));
    }
    module::finish(&mut modules);
    Ok(Compiled {
        modules: modules.into_iter().map(|(_, words)| words).zip(places).collect(),
        conventions,
        warnings,
        declarations,
    })
}

/// An instruction with no line counts as being at the user's entry point.
fn locator(listing: &Listing, built_in: Span) -> Locate {
    let spans: Vec<_> = listing.lines.iter().map(|token| token.span).collect();
    let is_entry = |token: &&Token| token.is_any(&["main", "mainImage"]) && token.span != built_in;
    let entry = listing.lines.iter().rfind(is_entry).map_or(spans[0], |token| token.span);
    Box::new(move |line: Option<Line>| {
        *line.and_then(|it| spans.get(it.line.checked_sub(1)? as usize)).unwrap_or(&entry)
    })
}

/// The stages of the shader that `root` is part of, in the pipeline's order.
fn read_stages(files: &mut Files, root: FileId, built_in: Span) -> Result<Vec<Source>> {
    let path = files[root].path().to_owned();
    let mut sibling = |extension| match files.open(&path.with_extension(extension)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|cause| {
            let message = format!("cannot read {}: {cause}", path.with_extension(extension).display());
            Diagnostic::error(Code::Import, start_of(root), message)
        }),
    };
    let (vertex, fragment) = match extension(&path).as_str() {
        "comp" => return Ok(vec![read_stage(files, root, StageKind::Compute, built_in)?]),
        "vert" => (Some(root), sibling("frag")?),
        _ => (sibling("vert")?, Some(root)),
    };
    let fragment = fragment.map(|file| read_stage(files, file, StageKind::Fragment, built_in)).transpose()?;
    let vertex = vertex.or(fragment.as_ref().filter(|it| it.has_both_stages).map(|it| it.unit.file));
    let vertex = vertex.filter(|_| fragment.as_ref().is_none_or(|it| it.stage == StageKind::Fragment));
    let vertex = vertex.map(|file| read_stage(files, file, StageKind::Vertex, built_in)).transpose()?;
    let mut sources: Vec<_> = vertex.into_iter().chain(fragment).collect();
    if let [vertex, fragment] = &mut sources[..] {
        vertex.has_both_stages = vertex.unit.file == fragment.unit.file;
        fragment.has_both_stages = vertex.has_both_stages;
    }
    Ok(sources)
}

fn read_stage(files: &mut Files, file: FileId, stage: StageKind, built_in: Span) -> Result<Source> {
    let defined: &[&str] = match stage {
        StageKind::Vertex => &["VERTEX"],
        StageKind::Fragment => &["FRAGMENT"],
        StageKind::Compute => &[],
    };
    let preprocessor = Preprocessor::run(files, file, defined)?;
    let has_both_stages = preprocessor.expects("VERTEX");
    let (mut unit, call) = preprocessor.finish(shadertoy::call(built_in));
    limits::check(&unit.tokens)?;
    let is_compute = stage == StageKind::Fragment && unit.tokens.iter().any(|token| token.is("local_size_x"));
    let stage = if is_compute { StageKind::Compute } else { stage };
    let globals = Globals::of(&unit.tokens);
    let is_toy = globals.function("main").is_none();
    if is_toy {
        // Prefer a function `mainImage` to a macro of that name. Shaders use such a macro to rename a later definition,
        // which the function wraps.
        let call = if globals.function("mainImage").is_some() { shadertoy::call(built_in) } else { call? };
        let is_macro = !token::is_at(&call, 0, &["mainImage"]);
        if stage != StageKind::Fragment || globals.function("mainImage").is_none() && !is_macro {
            let wanted = if stage == StageKind::Fragment { "`mainImage` or `main`" } else { "`main`" };
            return Err(
                Diagnostic::error(Code::EntryPoint, start_of(file), format!("this file has no {wanted}")).into()
            );
        }
        unit.tokens.extend(shadertoy::main(call, built_in));
        limits::check(&unit.tokens)?;
    }
    dialect::modernize(&mut unit.tokens, stage);
    unit.tokens = zero::initialize(unit.tokens, built_in);
    Ok(Source { stage, unit, has_both_stages: has_both_stages && !is_toy })
}

/// On Shadertoy a channel's type follows what is bound to it. Here it is flat unless a call then fails to compile.
fn compile_stage(
    Source { stage, unit, .. }: &Source,
    client: Client,
    built_in: Span,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Vec<u32>, Listing)> {
    let (mut cubes, mut earlier_error) = (Cubes::default(), None::<(usize, Diagnostic)>);
    loop {
        let tokens = [shadertoy::declarations(&unit.tokens, cubes, built_in), unit.tokens.clone()].concat();
        let listing = Listing::new(unit, tokens, client);
        let glslang::Output { words, log } = glslang::compile(&listing.text, *stage, client);
        let mut diagnostics = listing.diagnostics(&log).into_iter();
        if let Some(words) = words {
            warnings.extend(diagnostics.map(|(_, warning)| warning));
            return Ok((words, listing));
        }
        let unexplained = || (0, Diagnostic::error(Code::Syntax, start_of(unit.file), log.trim()));
        let (at, error) = diagnostics.find(|(_, diagnostic)| diagnostic.is_error()).unwrap_or_else(unexplained);
        // If making the channel a cube did not get past the earlier error, report that one.
        let (at, error) = match earlier_error.take() {
            Some((earlier, error)) if at <= earlier => return Err(error.into()),
            _ => (at, error),
        };
        let arguments =
            listing.lines.get(at + 1).map_or(&[][..], |_| &listing.lines[at..token::skip(&listing.lines, at + 1)]);
        let is_candidate = |&index: &usize| !cubes[index] && arguments.iter().any(|token| token.is(CHANNELS[index]));
        match (0..CHANNELS.len()).find(is_candidate).filter(|_| error.code == Code::Arguments) {
            Some(index) => (cubes[index], earlier_error) = (true, Some((at, error))),
            None if error.span() == built_in => return Err(in_generated_code(unit, error).into()),
            None => return Err(error.into()),
        }
    }
}

/// An error in generated code can only be in the call of `mainImage`, so it is reported at the definition.
fn in_generated_code(unit: &Unit, error: Diagnostic) -> Diagnostic {
    let name = unit.tokens.iter().find(|token| token.is("mainImage") && token.span != error.span());
    Diagnostic::error(error.code, name.map_or(start_of(unit.file), |name| name.span), error.message)
        .with_help("the entry point is `void mainImage(out vec4 fragColor, in vec2 fragCoord)`")
}
