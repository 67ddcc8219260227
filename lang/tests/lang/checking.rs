//! What is accepted and what is rejected. Each file in `tests/checks` says what to expect, in comments on the lines
//! that they are about:
//!
//! - `//~ error[code] text` or `//~ warning[code] text`: a diagnostic starts here, and says `text` somewhere.
//! - `//~ type T`: the last `let` here gives its name that type.
//!
//! No other diagnostic may appear. A file without errors must also lower, and its `main` must run to its end.

use std::fs;
use std::path::{Path, PathBuf};

use qlpipe_lang::interpret::{Interpreter, Isolated};
use qlpipe_lang::{Analysis, Diagnostic, NoFiles, Style, analyze};

pub fn check_files() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checks")).unwrap();
    let mut paths: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

pub fn analyze_beside(path: &Path, text: &str) -> Analysis {
    analyze(path, text, &|path: &Path| fs::read_to_string(path))
}

fn is_described_by(diagnostic: &Diagnostic, expectation: &str) -> bool {
    let severity = if diagnostic.is_error() { "error" } else { "warning" };
    let mut texts =
        diagnostic.labels.iter().map(|label| &label.message).chain([&diagnostic.message]).chain(&diagnostic.help);
    let wanted = expectation.strip_prefix(&format!("{severity}[{}] ", diagnostic.code.name()));
    wanted.is_some_and(|wanted| texts.any(|text| text.contains(wanted)))
}

fn type_of_binding(analysis: &Analysis, line: u32, code: &str) -> Option<String> {
    let name = code.rsplit_once("let ")?.1.split([' ', ':']).next()?;
    let is_here = |span| span_line(analysis, span) == Some(line);
    let (local, _) =
        analysis.module().locals.iter().find(|(_, local)| local.name.text == name && is_here(local.name.span))?;
    Some(analysis.typing().locals[local].display(analysis.module()))
}

fn span_line(analysis: &Analysis, span: qlpipe_lang::Span) -> Option<u32> {
    (span.file == analysis.root()).then(|| analysis.sources().location(span).line)
}

/// The ways in which a text differs from what its comments expect.
pub fn surprises(path: &Path, text: &str) -> Vec<String> {
    let analysis = analyze_beside(path, text);
    let mut unexplained = analysis.diagnose();
    let mut surprises = Vec::new();
    for (line, code) in (1..).zip(text.lines()) {
        for expectation in code.split("//~").skip(1).map(str::trim) {
            let place = format!("{}:{line}", path.display());
            let fits =
                |it: &Diagnostic| span_line(&analysis, it.span()) == Some(line) && is_described_by(it, expectation);
            if let Some(wanted) = expectation.strip_prefix("type ") {
                let found = type_of_binding(&analysis, line, code);
                surprises
                    .extend((found.as_deref() != Some(wanted)).then(|| format!("{place}: {found:?} is not {wanted}")));
            } else if let Some(found) = unexplained.iter().position(fits) {
                unexplained.remove(found);
            } else {
                surprises.push(format!("{place}: missing {expectation}"));
            }
        }
    }
    if !analysis.has_errors() {
        let interface = &analysis.typing().interface;
        let main = interface.main.map(|_| analysis.program());
        for lowered in main.into_iter().chain(interface.tests.iter().map(|&test| analysis.test(test))) {
            match lowered.map(|it| Interpreter::new(&it.module).run(it.main.unwrap(), &[], &mut Isolated)) {
                Ok(Ok(_)) => {}
                Ok(Err(error)) => surprises.push(format!("{}: {error}", analysis.sources().location(error.span()))),
                // `diagnose` has reported these.
                Err(_) => {}
            }
        }
    }
    surprises.extend(unexplained.iter().map(|diagnostic| analysis.sources().render(diagnostic, Style::Plain)));
    surprises
}

fn check_all(save: impl Fn(String) -> String) {
    let check = |path: &PathBuf| surprises(path, &save(fs::read_to_string(path).unwrap()));
    let found: Vec<String> = check_files().iter().flat_map(check).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn each_file_meets_its_expectations() {
    check_all(|text| text);
}

#[test]
fn a_byte_order_mark_crlf_and_tabs_change_nothing() {
    check_all(|text| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("    ", "\t")));
}

#[test]
fn the_examples_of_the_reference_do_what_they_say() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/language.md");
    let reference =
        [path.clone(), path.with_file_name("textures.md")].map(|page| fs::read_to_string(page).unwrap()).concat();
    let examples: Vec<&str> =
        reference.split("```ql\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let found = surprises(&path, example);
        assert!(found.is_empty(), "{example}\n{}", found.join("\n"));
    }
}

#[test]
fn a_diagnostic_shows_its_source_and_counts_columns_in_characters() {
    let text = "\u{feff}fn half(größe: F32) -> F32 { größe / 2 }\r\nfn f(ñ: I32) { half(ñ) }\r\n";
    let analysis = analyze(Path::new("a.ql"), text, &NoFiles);
    let [diagnostic] = analysis.diagnostics() else { panic!("{:?}", analysis.diagnostics()) };
    let report = analysis.sources().report(diagnostic);
    let expected = "\
error[type-mismatch]: expected `F32`, found `I32`
 --> a.ql:2:21
  |
1 | fn half(größe: F32) -> F32 { größe / 2 }
  |         ---------- expected because of this
2 | fn f(ñ: I32) { half(ñ) }
  |                     ^ this is `I32`
  |
  = help: convert it with `as F32`";
    assert_eq!(report.rendered, expected);
    assert_eq!((report.path.as_str(), report.line, report.column, report.labels[1].start.column), ("a.ql", 2, 21, 9));
    assert!(analysis.sources().render(diagnostic, Style::Colored).contains('\u{1b}'));
}

#[test]
fn files_share_a_uniform_of_one_name_and_type() {
    let with = |other: &'static str| {
        analyze(Path::new("a.ql"), "use b\n@uniform @range(-1, 1) static gain: F32", &|_: &Path| Ok(other.to_owned()))
    };
    let shared = with("@uniform static gain: F32 = 0.5");
    let [uniform] = &shared.typing().interface.uniforms[..] else { panic!("{:?}", shared.typing().interface) };
    assert_eq!((uniform.items.len(), uniform.range), (2, Some((-1.0, 1.0))));
    assert!(shared.module().global(uniform.items[0]).value.is_some());
    assert_eq!(with("@uniform static gain: I32").diagnostics()[0].message, "the uniform `gain` has two types");
}

#[test]
fn the_hir_shows_identities_types_and_the_order_of_evaluation() {
    let text = "\
extern \"c\" { fn labs(n: Int) -> Int }
fn pick[T](a: T, b: T) -> T { b }
fn main() -> Int { let n = -3; pick(b: labs(n), a: 1) }";
    let expected = "\
file a.ql
  extern \"c\" block#0
    extern \"c\" fn labs#0[0](n%0: Int) -> Int
  fn pick#1[T](a%1: T, b%2: T) -> T
    block: T
      local b%2: T
  fn main#2() -> Int
    block: Int
      let
        bind n%3: Int
        literal -3: Int
      call pick#1[T = Int]: Int
        as 1
          call labs#0[0]: Int
            local n%3: Int
        as 0
          literal 1: Int
";
    assert_eq!(analyze(Path::new("a.ql"), text, &NoFiles).hir_text(), expected);
}

#[test]
fn the_hir_shows_types_and_literals_however_they_are_laid_out() {
    let text = "type A = ( I32, // a\n F32 )\nopaque type B = [ A ; 1+1 ]\ntrait T[X] {}\nimpl T [ A ] for\n  B {}\n\
        const C: I32 = ( - // b\n 0x10 )";
    let hir = analyze(Path::new("a.ql"), text, &NoFiles).hir_text();
    for line in ["type A#0 = (I32, F32)", "B#1 = [(I32, F32); 2]", " T[(I32, F32)] for B", "literal -16: I32"] {
        assert!(hir.contains(&format!("{line}\n")), "no {line:?} in:\n{hir}");
    }
}

#[test]
fn a_carriage_return_alone_cannot_hide_code_in_a_comment() {
    let analysis = analyze(Path::new("a.ql"), "// a\r\r\n// b\rfn main() {}\r", &NoFiles);
    let [error] = analysis.diagnostics() else { panic!("{:?}", analysis.diagnostics()) };
    assert_eq!(analysis.sources().location(error.span()).to_string(), "a.ql:2:5");
    assert_eq!(error.message, "this line ends in a carriage return alone");
}
