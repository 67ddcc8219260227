//! `qlpipe check`

use std::path::{Path, PathBuf};

use qlpipe::scene::{Input, Loader, Warning};
use qlpipe::{Language, Renderer, Shader, SourceErrors};
use qlpipe_lang::Diagnostic;

use crate::compilation::{Compilation, show};
use crate::console::{self, Outcome, Stop};

/// Report the errors and warnings in shaders, programs and scene files
#[derive(clap::Args)]
pub struct Arguments {
    /// Shaders, programs or scene files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print the diagnostics as one JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (mut reports, mut has_errors) = (Vec::new(), false);
    for path in &arguments.files {
        if let Ok(Input::SceneFile(path)) = Input::of(path) {
            let checked = Loader::new(Renderer::new()?).check_scene_file(&path);
            has_errors |= checked.is_err();
            match (checked, arguments.json) {
                (Ok(warnings), true) => reports.extend(warnings.iter().flat_map(Warning::reports)),
                (Err(error), true) => reports.extend(error.reports()),
                (Ok(warnings), false) => console::warn(&warnings),
                (Err(error), false) => console::report(&error),
            }
            continue;
        }
        let SourceErrors { sources, diagnostics } = match diagnose(path) {
            Err(Stop::Failed(failure)) => {
                console::report(&failure);
                has_errors = true;
                continue;
            }
            other => other?,
        };
        has_errors |= diagnostics.iter().any(Diagnostic::is_error);
        if arguments.json {
            reports.extend(diagnostics.iter().map(|diagnostic| sources.report(diagnostic)));
        } else {
            show(&sources, &diagnostics);
        }
    }
    let printed = if arguments.json { console::print(serde_json::json!(reports)) } else { Ok(()) };
    if has_errors { Err(Stop::Status(1)) } else { printed }
}

fn diagnose(path: &Path) -> Outcome<SourceErrors> {
    if Language::of(path).is_none() {
        let Compilation { analysis } = Compilation::read(path)?;
        return Ok(SourceErrors { sources: analysis.sources().clone(), diagnostics: analysis.diagnose() });
    }
    match Shader::open(path) {
        Ok(shader) => Ok(shader.warnings().clone()),
        Err(qlpipe::Error::Source(errors)) => Ok(errors),
        Err(error) => Err(error.into()),
    }
}
