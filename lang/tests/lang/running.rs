//! Runs the programs in `programs/`, which give the status on their first line, and those in `failures/`, which stop
//! at compile time or in the run with the error that a `// fails:` comment on the failing line names.

use std::path::{Path, PathBuf};

use qlpipe_lang::interpret::{Host, Interpreter};
use qlpipe_lang::mir::{Function, Literal, Program, eval};
use qlpipe_lang::{Analysis, NoFiles, Span, analyze};

/// The few C functions that the programs call, and what they print.
#[derive(Default)]
struct Process {
    printed: Vec<String>,
}

impl Host for Process {
    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        match (function.name.as_str(), arguments) {
            ("labs" | "llabs" | "imaxabs", [n]) => Ok(Some(n.signed().abs().into())),
            _ => Err(format!("no `{}` here", function.name)),
        }
    }

    fn print(&mut self, _: usize, line: String) {
        self.printed.push(line);
    }
}

type Failure = (Span, String);

fn run(program: &Program, process: &mut Process) -> Result<i128, Failure> {
    program.verify().unwrap();
    let returned = Interpreter::new(&program.module).run(program.main.expect("there is a `main`"), &[], process);
    Ok(returned.map_err(|error| (error.span(), error.to_string()))?.scalars.first().copied().map_or(0, eval::integer))
}

fn status(analysis: &Analysis, process: &mut Process) -> Result<i128, Failure> {
    let first = |errors: Vec<qlpipe_lang::Diagnostic>| {
        errors.into_iter().find(|error| error.is_error()).map(|error| (error.span(), error.message)).unwrap()
    };
    if analysis.typing().interface.main.is_none() {
        let diagnostics = analysis.diagnose();
        return if diagnostics.iter().any(|it| it.is_error()) { Err(first(diagnostics)) } else { Ok(0) };
    }
    run(&analysis.program().map_err(first)?, process)
}

/// Gives each file of a folder and its outcome to `judge`, and reports all that it finds wrong.
fn judge_folder(folder: &str, judge: impl Fn(&str, Result<i128, (u32, String)>) -> Result<(), String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let wrong = paths.iter().filter_map(|path| {
        let text = std::fs::read_to_string(path).unwrap();
        let analysis = analyze(path, &text, &NoFiles);
        let outcome = status(&analysis, &mut Process::default());
        let outcome = outcome.map_err(|(span, message)| (analysis.sources().location(span).line, message));
        Some(format!("{}: {}", path.display(), judge(&text, outcome).err()?))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn programs_give_their_status() {
    judge_folder("programs", |text, outcome| {
        let expected = text.lines().next().and_then(|line| line.strip_prefix("// exit: ")?.parse().ok()).unwrap();
        if outcome == Ok(expected) { Ok(()) } else { Err(format!("expected {expected}, got {outcome:?}")) }
    });
}

#[test]
fn failures_name_their_cause_and_place() {
    judge_folder("failures", |text, outcome| {
        let marked =
            (1..).zip(text.lines()).find_map(|(number, line)| Some((number, line.split_once("// fails: ")?.1)));
        let (line, cause) = marked.unwrap();
        match outcome {
            Err((found, message)) if found == line && message.contains(cause) => Ok(()),
            _ => Err(format!("expected {cause:?} on line {line}, got {outcome:?}")),
        }
    });
}

fn analyzed(text: &str) -> Analysis {
    analyze(Path::new("test.ql"), text, &NoFiles)
}

#[test]
fn values_print_as_they_are_written() {
    let analysis = analyzed(
        r#"struct Hit { at: Vec2, ids: [U8; 2] }
        enum Ray { Miss, Bounced(Hit, Bool), Lost { depth: Int } }
        fn main() {
            let hit = Hit { at: vec2(0.1, -2.0), ids: [3, 255] }
            print(f"{hit} of {((1,), -(0.0 / 0.0))}")
            print([Ray.Lost { depth: -4 }, Ray.Miss, Ray.Bounced(hit, true)])
        }"#,
    );
    let mut process = Process::default();
    assert_eq!(status(&analysis, &mut process), Ok(0));
    let hit = "Hit { at: vec2(0.1, -2.0), ids: [3, 255] }";
    let rays = format!("[Ray.Lost {{ depth: -4 }}, Ray.Miss, Ray.Bounced({hit}, true)]");
    assert_eq!(process.printed, [format!("{hit} of ((1,), NaN)"), rays]);
}

#[test]
fn each_test_is_a_program_that_sees_the_defaults_of_uniforms() {
    let analysis = analyzed(
        "@uniform static gain: F32 = 2.0
        @uniform static time: F32
        @test fn passes() { assert(gain + time == 2.0) }
        @test fn fails() { assert(gain == 3.0) }",
    );
    let passed = |&test| run(&analysis.test(test).unwrap(), &mut Process::default()).is_ok();
    assert_eq!(analysis.typing().interface.tests.iter().map(passed).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn long_chains_of_calls_and_constants_need_no_deep_stack() {
    let calls: String = (0..3000).map(|n| format!("fn f{n}() -> Int {{ f{}() + 1 }}\n", n + 1)).collect();
    let link = |n| format!("const C{n}: Int = c{n}()\nfn c{n}() -> Int {{ C{} + 1 }}\n", n + 1);
    let constants = |count| format!("{}const C{count}: Int = 0\n", (0..count).map(link).collect::<String>());
    let text = format!("{calls}{}fn f3000() -> Int {{ C0 }}\nfn main() -> Int {{ f0() }}", constants(300));
    assert_eq!(status(&analyzed(&text), &mut Process::default()), Ok(3300));
    let text = format!("{}fn main() -> Int {{ C0 }}", constants(3000));
    assert!(status(&analyzed(&text), &mut Process::default()).unwrap_err().1.contains("nest too deeply"));
}
