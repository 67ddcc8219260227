//! `qlpipe test`
//!
//! Tests run in the interpreter, which gives the same bits as generated code and can continue after a fault.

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
const MAX_LINES: usize = 100;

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
    /// How much work each test may do in loops, in iterations of a short loop
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    loop_budget: u64,
    #[command(flatten)]
    link: LinkArguments,
}

/// A test's extern functions and captured output.
struct TestHost {
    imports: Option<Thunks>,
    lines: Vec<String>,
    omitted: u64,
}

impl Host for TestHost {
    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        let imports = self.imports.as_ref().expect("a test with imports has thunks");
        // SAFETY: the user vouches for the declarations.
        Ok(unsafe { imports.call(function, arguments) })
    }

    fn wants_line(&mut self, _: usize) -> bool {
        self.omitted += u64::from(self.lines.len() == MAX_LINES);
        self.lines.len() < MAX_LINES
    }

    fn print(&mut self, _: usize, line: String) {
        self.lines.push(line);
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (compilation, symbols) = (Compilation::open(&arguments.file)?, arguments.link.symbols()?);
    let (analysis, filter) = (&compilation.analysis, arguments.filter.as_deref().unwrap_or(""));
    let name = |test: FunctionRef| analysis.module().function(test).name.text.as_str();
    let all = &analysis.typing().interface.tests;
    let chosen: Vec<_> = all.iter().copied().filter(|&test| name(test).contains(filter)).collect();

    // The exit status must cover every test, even if standard output is closed.
    let print = |line: String| match console::print(line) {
        Err(Stop::Status(_)) => Ok(()),
        written => written,
    };
    print(format!("running {} test{}", chosen.len(), if chosen.len() == 1 { "" } else { "s" }))?;
    let (mut reports, mut failed) = (Vec::new(), Vec::new());
    for &test in &chosen {
        let (mut lines, fault) = run_test(&compilation, test, &symbols, arguments.loop_budget)?;
        print(format!("test {} ... {}", name(test), if fault.is_some() { "FAILED" } else { "ok" }))?;
        failed.extend(fault.is_some().then(|| name(test)));
        lines.extend(fault.as_ref().map(|fault| analysis.sources().render(fault, Style::Plain)));
        if fault.is_some() || arguments.show_output && !lines.is_empty() {
            reports.push(format!("\n---- {} ----\n{}", name(test), lines.join("\n")));
        }
    }
    reports.into_iter().try_for_each(print)?;
    if !failed.is_empty() {
        print(format!("\nfailures:\n    {}", failed.join("\n    ")))?;
    }
    print(format!(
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
    let mut host =
        TestHost { imports: imports.map_err(|error| compilation.locate(error))?, lines: Vec::new(), omitted: 0 };
    let outcome = Interpreter { loop_budget: Some(loop_budget), ..Interpreter::new(module) }.run(main, &[], &mut host);
    host.lines.extend((host.omitted > 0).then(|| format!("... and {} more lines", host.omitted)));
    let explain = |error: Error| {
        let diagnostic = Diagnostic::error(Code::Fault, error.span(), error.to_string());
        match error {
            Error::Fault(fault) if fault.kind == FaultKind::LoopBudgetExhausted => {
                diagnostic.with_help("if the test does end, raise the budget with `--loop-budget`")
            }
            _ => diagnostic,
        }
    };
    Ok((host.lines, outcome.err().map(explain)))
}
