//! `qlpipe check`

use std::path::PathBuf;

use qlpipe_lang::Diagnostic;

use crate::compilation::Compilation;
use crate::console::{self, Outcome, Stop};

/// Report the errors and warnings in shaders and programs
#[derive(clap::Args)]
pub struct Arguments {
    /// Qlang files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print the diagnostics as one JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (mut reports, mut has_errors) = (Vec::new(), false);
    for path in &arguments.files {
        let compilation = match Compilation::read(path) {
            Err(Stop::Failed(failure)) => {
                console::report(&failure);
                has_errors = true;
                continue;
            }
            other => other?,
        };
        let diagnostics = diagnose(&compilation);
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

/// Some errors, such as recursion in a shader, show only when an entry point is lowered.
fn diagnose(compilation: &Compilation) -> Vec<Diagnostic> {
    let analysis = &compilation.analysis;
    let mut diagnostics = analysis.diagnostics().to_vec();
    if analysis.has_errors() {
        return diagnostics;
    }
    let shader = compilation.is_shader().then(|| analysis.shader().err()).flatten();
    let tests = analysis.typing().interface.tests.iter().filter_map(|&test| analysis.test(test).err());
    for diagnostic in shader.into_iter().chain(analysis.program().err()).chain(tests).flatten() {
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}
