//! `qlpipe fmt`

use std::path::{Path, PathBuf};

use qlpipe::SourceErrors;
use qlpipe::scene::AtomicFile;
use qlpipe_lang::format::{FormatError, format};
use qlpipe_lang::source;

use crate::compilation::{read_source, sources_under};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;

/// Format Qlang files in place
#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders to search for .ql files, or - for standard input and output
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, but list the files that would change and fail if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    interrupt::catch().map_err(Stop::failed)?;
    let mut is_clean = true;
    for given in &arguments.paths {
        let is_folder = given != Path::new("-") && given.is_dir();
        for path in if is_folder { sources_under(given).collect() } else { vec![Ok(given.clone())] } {
            match path.map_err(Stop::failed).and_then(|path| format_file(&path, arguments.check)) {
                Ok(passes) => is_clean &= passes,
                Err(Stop::Failed(failure)) => {
                    console::report(&failure);
                    is_clean = false;
                }
                // Standard output was closed while an unformatted file was being listed, so the check has failed.
                Err(_) if arguments.check => return Err(Stop::Status(1)),
                Err(stop) => return Err(stop),
            }
        }
    }
    if is_clean { Ok(()) } else { Err(Stop::Status(1)) }
}

/// Returns whether the file is formatted now.
fn format_file(path: &Path, only_check: bool) -> Outcome<bool> {
    let is_stream = path == Path::new("-");
    let (name, text) = match is_stream {
        true => (Path::new("<stdin>"), source::read(std::io::stdin())),
        false => (path, read_source(path)),
    };
    let text = text.map_err(|cause| qlpipe::Error::Read { path: name.to_owned(), cause })?;
    let formatted = format(name, &text)
        .map_err(|FormatError { sources, diagnostics }| qlpipe::Error::Source(SourceErrors { sources, diagnostics }))?;
    if only_check && formatted != text {
        let equal_lines = text.lines().zip(formatted.lines()).take_while(|(old, new)| old == new).count();
        console::print(format_args!("{}:{}:1: not formatted", name.display(), equal_lines + 1))?;
        return Ok(false);
    }
    if is_stream && !only_check {
        console::write(formatted.as_bytes())?;
    } else if formatted != text {
        let _writing = interrupt::defer();
        AtomicFile::save_synced(path, formatted.as_bytes())?;
    }
    Ok(true)
}
