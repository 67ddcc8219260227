//! WGSL to SPIR-V, through naga.

mod lets;

use std::error::Error;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use qlpipe_mir::diagnostic::{Code, Diagnostic, Label};
use qlpipe_mir::source::{FileId, Span};

use super::Locate;
use super::files::{Files, start_of};
use super::text::{Compiled, Result};
use crate::{Conventions, Line};

pub(super) fn compile(files: &mut Files, file: FileId) -> Result<Compiled> {
    let text = files[file].text();
    let mut module = naga::front::wgsl::parse_str(text).map_err(|error| {
        let diagnostic = located(file, Code::Syntax, error.message().to_owned(), error.labels());
        Diagnostic { help: error.notes().next().map(str::to_owned), ..diagnostic }
    })?;
    let validate = |module: &naga::Module| {
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
            // naga lists the spans from the outermost to the innermost.
            let labels: Vec<_> = error.spans().map(|(span, _)| (*span, "")).collect();
            Box::new(located(file, Code::TypeMismatch, causes(error.as_inner()), labels.into_iter().rev().take(1)))
        })
    };
    let info = validate(&module)?;
    lets::store_in_variables(&mut module, &info);
    let info = validate(&module)?;
    let unsupported = |error: &dyn Error| Diagnostic::error(Code::Unsupported, start_of(file), causes(error));
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| unsupported(&error))?;
    // MIR's operations are total and its loops have a budget, so naga need not guard indices or loops.
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        debug_info: Some(spv::DebugInfo { source_code: text, file_name: "", language: spv::SourceLanguage::WGSL }),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(|error| unsupported(&error))?;
    let variables = &module.global_variables;
    let declaration = |(handle, variable): (_, &naga::GlobalVariable)| {
        Some((variable.name.clone()?, span_of(file, variables.get_span(handle))?))
    };
    let declarations = variables.iter().filter_map(declaration).collect();
    let entry = module.entry_points.iter().min_by_key(|it| (it.stage == naga::ShaderStage::Vertex, it.name != "main"));
    let entry = entry.and_then(|it| function_span(file, text, &it.name)).unwrap_or(start_of(file));
    Ok(Compiled {
        declarations,
        modules: vec![(words, locator(file, text.to_owned(), entry))],
        conventions: Conventions::Native,
        warnings: Vec::new(),
    })
}

/// Where a function's name is declared, which naga does not keep for an entry point.
fn function_span(file: FileId, text: &str, name: &str) -> Option<Span> {
    let (start, _) = text.match_indices(name).find(|&(at, _)| {
        text[..at].trim_end().ends_with("fn") && text[at + name.len()..].trim_start().starts_with('(')
    })?;
    Some(Span { file, start: start as u32, end: (start + name.len()) as u32 })
}

/// naga gives where a statement starts, in lines and bytes from 1. The span takes the word that is there. An instruction
/// with no line counts as being at `entry`.
fn locator(file: FileId, text: String, entry: Span) -> Locate {
    let starts: Vec<_> = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let span = move |Line { line, column, .. }: Line<'_>| {
        let start = starts.get(line.checked_sub(1)? as usize)? + column.checked_sub(1)? as usize;
        let len = text.get(start..)?.find(|it: char| !it.is_alphanumeric() && it != '_')?;
        Some(Span { file, start: start as u32, end: (start + len) as u32 })
    };
    Box::new(move |line| line.and_then(&span).unwrap_or(entry))
}

fn span_of(file: FileId, span: naga::Span) -> Option<Span> {
    span.to_range().map(|range| Span { file, start: range.start as u32, end: range.end as u32 })
}

fn located<'a>(
    file: FileId,
    code: Code,
    message: String,
    labels: impl Iterator<Item = (naga::Span, &'a str)>,
) -> Diagnostic {
    let label =
        |(span, message): (naga::Span, &str)| Some(Label { span: span_of(file, span)?, message: message.to_owned() });
    let (labels, error) =
        (labels.filter_map(label).collect::<Vec<_>>(), Diagnostic::error(code, start_of(file), message));
    if labels.is_empty() { error } else { Diagnostic { labels, ..error } }
}

fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
