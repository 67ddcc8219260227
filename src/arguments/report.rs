//! The options that decide what becomes of warnings and errors.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Warnings and errors")]
pub struct ReportArguments {
    /// Treat a warning as an error: its input fails, and the status is 1
    #[arg(long)]
    pub strict: bool,
    /// Write the outcome, the warnings and the files of each input, even if the run fails; - is standard output
    #[arg(long, value_name = "FILE.json", value_parser = json_file)]
    pub report: Option<PathBuf>,
}

/// Refusing other extensions keeps a forgotten value from taking the name of a model or a picture.
fn json_file(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_json = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("json"));
    if is_json { Ok(path) } else { Err("end the name with .json") }
}
