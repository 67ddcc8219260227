//! The `qlpipe` command. Each subcommand is a file in `command/`, and a line in each list below.

mod arguments;
mod batch;
mod compilation;
mod console;
mod file_id;
mod folder;
mod interrupt;
mod link;
mod lsp;
mod progress;
mod system;
mod tuning;

use std::process::ExitCode;

use clap::Parser;

/// Each module has `Arguments`, which carry its help text, and a `run` that takes them.
macro_rules! subcommands {
    ($($(#[$condition:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($(#[$condition])* $variant(Box<command::$module::Arguments>),)*
        }

        impl Command {
            fn run(self) -> console::Outcome {
                match self {
                    $($(#[$condition])* Self::$variant(arguments) => command::$module::run(*arguments),)*
                }
            }
        }
    };
}

mod command {
    pub mod bench;
    pub mod build;
    pub mod check;
    pub mod completions;
    pub mod fmt;
    pub mod info;
    pub mod lsp;
    pub mod render;
    pub mod run;
    pub mod test;
    pub mod trace;
    #[cfg(feature = "viewer")]
    pub mod view;
    pub mod vulkan;
}

subcommands! {
    Render => render,
    Test => test,
    Trace => trace,
    Fmt => fmt,
    Lsp => lsp,
    #[cfg(feature = "viewer")]
    View => view,
    Bench => bench,
    Check => check,
    Run => run,
    Build => build,
    Vulkan => vulkan,
    Info => info,
    Completions => completions,
}

/// A fast, reproducible software renderer. It needs no GPU and no display.
#[derive(Parser)]
#[command(name = "qlpipe", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    // A preloaded library may have changed the mode, and constants, tests and `run --interpret` compute on this thread.
    let _floats = qlpipe_jit::StandardFloats::enter();
    console::exit_code(CommandLine::parse().command.run())
}
