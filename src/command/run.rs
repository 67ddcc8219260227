//! `qlpipe run`

#![allow(unsafe_code, reason = "a program may call any C function, as it may when it is an executable")]

use std::path::PathBuf;
use std::time::Instant;

use qlpipe::{Machine, Width};
use qlpipe_jit::program::{Specification, Symbols, Thunks};
use qlpipe_jit::{Artifact, Statistics};
use qlpipe_lang::interpret::{Host, Interpreter};
use qlpipe_lang::mir::{Function, Literal, Program};
use qlpipe_lang::{Code, Diagnostic, Style};

use crate::compilation::Compilation;
use crate::console::{self, Outcome, Stop};
use crate::link::LinkArguments;
use crate::tuning::TuningArguments;
use crate::{interrupt, system};

/// Compile a program and run its `main`, whose result is the exit status
#[derive(clap::Args)]
pub struct Arguments {
    /// A Qlang file
    file: PathBuf,
    /// Use the reference interpreter instead of machine code
    #[arg(long, conflicts_with_all = ["bits", "TuningArguments"])]
    interpret: bool,
    /// The widest registers to use [default: the widest that the CPU allows]
    #[arg(long, value_name = "128|256|512")]
    bits: Option<Width>,
    #[command(flatten)]
    link: LinkArguments,
    #[command(flatten)]
    tuning: TuningArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (mut statistics, mut started) = (Statistics::default(), Instant::now());
    let compilation = Compilation::open(&arguments.file)?;
    statistics.end_phase("checking", &mut started);
    let program = &compilation.program_with_main()?;
    statistics.end_phase("lowering", &mut started);
    interrupt::exit_on_broken_pipe().map_err(Stop::failed)?;
    if arguments.interpret {
        return interpret(&compilation, program, &arguments.link.symbols()?);
    }

    let (sources, machine) =
        (compilation.analysis.sources(), Machine::new(arguments.bits.unwrap_or_else(Width::widest)));
    let dry_run = |tuning: &_| drop(Specification { program, sources, machine, tuning }.emit(Artifact::Object));
    let tuning = &arguments.tuning.prepare(dry_run)?;
    let shown = sources.clone();
    let report = move |fault| console::eprint(shown.render(&fault, Style::Colored));
    let loaded = Specification { program, sources, machine, tuning }.load(&arguments.link.symbols()?, report);
    let loaded = loaded.map_err(|error| compilation.locate(error))?;
    arguments.tuning.report(&statistics.followed_by(&loaded.statistics));
    // SAFETY: the user vouches for the program.
    Err(Stop::Status(unsafe { loaded.run() } as u8))
}

fn interpret(compilation: &Compilation, program: &Program, symbols: &Symbols) -> Outcome {
    let mut process = Process(Thunks::new(&program.module, symbols).map_err(|error| compilation.locate(error))?);
    let main = program.main.expect("the program was required to have one");
    let returned = Interpreter::new(&program.module).run(main, &[], &mut process);
    let unwritten = system::flush_c_streams().err();
    Err(match (returned, unwritten) {
        (Err(error), _) => compilation.stop(vec![Diagnostic::error(Code::Fault, error.span(), error.to_string())]),
        (_, Some(cause)) => Stop::failed(format_args!("cannot write the output: {cause}")),
        (Ok(returned), None) => Stop::Status(returned.scalars.first().map_or(0, |status| status.bits() as u8)),
    })
}

/// This process, as an interpreted program sees it.
struct Process(Thunks);

impl Host for Process {
    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        // SAFETY: the user vouches for the program.
        Ok(unsafe { self.0.call(function, arguments) })
    }

    fn print(&mut self, _: usize, line: String) {
        system::print_through_c(&line);
    }
}
