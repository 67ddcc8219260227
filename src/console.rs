//! The output and exit status of a subcommand.
//!
//! Results go to standard output and everything else to standard error. Neither panics when it has been closed.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use qlpipe::scene::{Error, Printout, Warning};
use qlpipe_lang::Style;

/// How a subcommand ends.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a subcommand did not run to its end.
pub enum Stop {
    /// An error in the input or the run: status 1.
    Failed(Error),
    /// Arguments that make no sense together: status 2.
    Usage(String),
    /// Exit with this status, and print nothing more.
    Status(u8),
}

impl Stop {
    /// An error that has no place in a file.
    pub fn failed(message: impl Display) -> Self {
        Self::Failed(Error::msg(message.to_string()))
    }
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Reports why the subcommand stopped, and gives the process's status.
pub fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(()) => 0,
        Err(Stop::Status(status)) => status,
        Err(Stop::Failed(failure)) => {
            report(&failure);
            1
        }
        Err(Stop::Usage(message)) => {
            report(&Error::msg(message));
            2
        }
    })
}

/// Writes to standard output. A broken pipe, as after `| head`, ends the run with status 0.
pub fn write(bytes: &[u8]) -> Outcome {
    let mut output = io::stdout().lock();
    output.write_all(bytes).and_then(|()| output.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::Status(0),
        _ => Stop::failed(format_args!("cannot write to standard output: {error}")),
    })
}

/// Writes a line to standard output.
pub fn print(line: impl Display) -> Outcome {
    write(format!("{line}\n").as_bytes())
}

/// Writes a line to standard error, without its colours unless that is a terminal.
pub fn eprint(line: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Shows an error.
pub fn report(failure: &Error) {
    eprint(failure.render(Style::Colored));
}

/// Shows an error in one of several inputs, which it names even if the error itself does not.
pub fn report_about(input: &Path, failure: &Error) {
    report(failure);
    if !failure.to_string().contains(&*input.to_string_lossy()) {
        eprint(format_args!("note: while rendering {input:?}"));
    }
}

/// Shows warnings about input files.
pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| eprint(warning.render(Style::Colored)));
}

/// Shows what shaders printed.
pub fn print_shader_output(printout: &Printout) {
    printout.lines.iter().for_each(eprint);
    if printout.omitted > 0 {
        eprint(format_args!("... and {} more lines; choose pixels with `--print-pixel X,Y`", printout.omitted));
    }
}
