//! `qlpipe test`
//!
//! Tests run in the interpreter, which gives the same bits as generated code and outlives a fault.

#![allow(unsafe_code, reason = "a test may call any C function, as a program may")]

use std::path::PathBuf;

use qlpipe_jit::program::{Symbols, Thunks};
use qlpipe_lang::hir::FunctionRef;
use qlpipe_lang::interpret::{Error, Host, Interpreter};
use qlpipe_lang::mir::{FaultKind, Function, Linkage, Literal};
use qlpipe_lang::{Code, Diagnostic, Style};

use crate::compilation::Compilation;
use crate::console::{self, Outcome, Stop};
use crate::link::LinkArguments;

/// How many lines of a test's output are kept.
const MOST_LINES: usize = 100;

/// Run the `@test` functions of a file
#[derive(clap::Args)]
pub struct Arguments {
    /// A Qlang file
    file: PathBuf,
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Show what passing tests print too
    #[arg(long)]
    show_output: bool,
    /// How many loop iterations each test may run
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    loop_budget: u64,
    #[command(flatten)]
    link: LinkArguments,
}

/// What a test can reach, and what it has printed.
struct Bench {
    imports: Option<Thunks>,
    lines: Vec<String>,
    omitted: u64,
}

impl Host for Bench {
    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        let imports = self.imports.as_ref().expect("a test with imports has thunks");
        // SAFETY: the user vouches for the declarations.
        Ok(unsafe { imports.call(function, arguments) })
    }

    fn print(&mut self, _: usize, line: String) {
        if self.lines.len() < MOST_LINES { self.lines.push(line) } else { self.omitted += 1 }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (compilation, symbols) = (Compilation::open(&arguments.file)?, arguments.link.symbols()?);
    let (analysis, filter) = (&compilation.analysis, arguments.filter.as_deref().unwrap_or(""));
    let name = |test: FunctionRef| analysis.module().function(test).name.text.as_str();
    let all = &analysis.typing().interface.tests;
    let chosen: Vec<_> = all.iter().copied().filter(|&test| name(test).contains(filter)).collect();

    // The status must tell of every test even if the reader has gone.
    let say = |line: String| match console::print(line) {
        Err(Stop::Status(_)) => Ok(()),
        written => written,
    };
    say(format!("running {} test{}", chosen.len(), if chosen.len() == 1 { "" } else { "s" }))?;
    let (mut reports, mut failed) = (Vec::new(), Vec::new());
    for &test in &chosen {
        let (mut lines, fault) = run_test(&compilation, test, &symbols, arguments.loop_budget)?;
        say(format!("test {} ... {}", name(test), if fault.is_some() { "FAILED" } else { "ok" }))?;
        failed.extend(fault.is_some().then(|| name(test)));
        lines.extend(fault.as_ref().map(|fault| analysis.sources().render(fault, Style::Plain)));
        if fault.is_some() || arguments.show_output && !lines.is_empty() {
            reports.push(format!("\n---- {} ----\n{}", name(test), lines.join("\n")));
        }
    }
    reports.into_iter().try_for_each(say)?;
    if !failed.is_empty() {
        say(format!("\nfailures:\n    {}", failed.join("\n    ")))?;
    }
    say(format!(
        "\ntest result: {}. {} passed; {} failed; {} filtered out",
        if failed.is_empty() { "ok" } else { "FAILED" },
        chosen.len() - failed.len(),
        failed.len(),
        all.len() - chosen.len()
    ))?;
    if failed.is_empty() { Ok(()) } else { Err(Stop::Status(1)) }
}

/// What a test printed, and why it failed if it did.
fn run_test(
    compilation: &Compilation,
    test: FunctionRef,
    symbols: &Symbols,
    loop_budget: u64,
) -> Outcome<(Vec<String>, Option<Diagnostic>)> {
    let program = compilation.analysis.test(test).map_err(|diagnostics| compilation.stop(diagnostics))?;
    let (module, main) = (&program.module, program.main.expect("a test is its program's `main`"));
    let has_imports = module.functions.values().any(|function| matches!(function.linkage, Linkage::Import { .. }));
    let imports = has_imports.then(|| Thunks::new(module, symbols)).transpose();
    let mut bench =
        Bench { imports: imports.map_err(|error| compilation.locate(error))?, lines: Vec::new(), omitted: 0 };
    let outcome = Interpreter { loop_budget: Some(loop_budget), ..Interpreter::new(module) }.run(main, &[], &mut bench);
    bench.lines.extend((bench.omitted > 0).then(|| format!("... and {} more lines", bench.omitted)));
    let explain = |error: Error| {
        let diagnostic = Diagnostic::error(Code::Fault, error.span(), error.to_string());
        match error {
            Error::Fault(fault) if fault.kind == FaultKind::LoopBudgetExhausted => {
                diagnostic.with_help("if the test does end, raise the budget with `--loop-budget`")
            }
            _ => diagnostic,
        }
    };
    Ok((bench.lines, outcome.err().map(explain)))
}
