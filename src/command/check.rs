//! `qlpipe check`

use std::path::PathBuf;

use qlpipe::Renderer;
use qlpipe::scene::{Input, Loader, Warning};
use qlpipe_lang::Diagnostic;

use crate::compilation::Compilation;
use crate::console::{self, Outcome, Stop};

/// Report the errors and warnings in shaders, programs and scene files
#[derive(clap::Args)]
pub struct Arguments {
    /// Qlang files, or scene files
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
        let compilation = match Compilation::read(path) {
            Err(Stop::Failed(failure)) => {
                console::report(&failure);
                has_errors = true;
                continue;
            }
            other => other?,
        };
        let diagnostics = compilation.analysis.diagnose();
        has_errors |= diagnostics.iter().any(Diagnostic::is_error);
        if arguments.json {
            reports.extend(diagnostics.iter().map(|diagnostic| compilation.analysis.sources().report(diagnostic)));
        } else {
            compilation.show(&diagnostics);
        }
    }
    let printed = if arguments.json { console::print(serde_json::json!(reports)) } else { Ok(()) };
    if has_errors { Err(Stop::Status(1)) } else { printed }
}
