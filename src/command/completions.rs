//! `qlpipe completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::CommandLine;
use crate::console::{self, Outcome};

/// Print a script that completes qlpipe's arguments in a shell
#[derive(clap::Args)]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut CommandLine::command(), "qlpipe", &mut script);
    console::write(&script)
}
