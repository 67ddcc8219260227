//! No text makes the analysis panic, hang or overflow the stack of an ordinary thread.

use std::fs;
use std::path::Path;

use qlpipe_lang::hir::MAX_DEPTH;
use qlpipe_lang::{Analysis, Code, NoFiles, Style, analyze};

use crate::checking::{analyze_beside, check_files};

/// Does all that a compiler or editor would do with an analysis.
fn exercise(analysis: &Analysis) {
    analysis.sources().render_all(analysis.diagnostics(), Style::Plain);
    analysis.hir_text();
    analysis.occurrences().iter().for_each(|occurrence| _ = analysis.signature(&occurrence.symbol));
    if !analysis.has_errors() {
        _ = (analysis.program(), analysis.shader());
    }
}

fn codes_on_small_stack(text: String) -> Vec<Code> {
    let run = move || {
        let analysis = analyze(Path::new("deep.ql"), &text, &NoFiles);
        exercise(&analysis);
        analysis.diagnostics().iter().map(|diagnostic| diagnostic.code).collect()
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap()
}

/// What goes before, within and after one level of each way to nest, and how many levels of the tree that makes.
const NESTINGS: &[(&str, &str, &str, u32)] = &[
    ("(", "n", ")", 1),
    ("{", "n", "}", 1),
    ("- ", "n", "", 1),
    ("", "n", " + n", 1),
    ("", "n", " as Int", 1),
    ("", "n", ".same()", 2),
    ("n = ", "n", "", 1),
    ("same(", "n", ")", 1),
    ("max(n, ", "n", ")", 1),
    ("list[", "n", "]", 1),
    ("One { n: ", "n", " }.n", 2),
    ("if n > 0 { ", "n", " } else { n }", 3),
    ("if n > 0 { n } else ", "{ n }", "", 1),
    ("match n { _ => ", "n", " }", 2),
    ("{ let a = ", "n", "; a }", 1),
    ("{ for i in 0..1 { ", "n", " }; n }", 4),
    ("(() => ", "n", ")()", 2),
];

fn nested(&(before, core, after, _): &(&str, &str, &str, u32), count: u32) -> String {
    let (before, after) = (before.repeat(count as usize), after.repeat(count as usize));
    format!(
        "struct One {{ n: Int }}\nextend Int {{ fn same(self) -> Int {{ self }} }}\nfn same[T](n: T) -> T {{ n }}\n\
         fn main() -> Int {{\nvar n: Int = 0\nlet list: [Int; 1] = [0]\n{before}{core}{after}\n}}"
    )
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_beyond() {
    for nesting in NESTINGS {
        assert_eq!(codes_on_small_stack(nested(nesting, (MAX_DEPTH - 8) / nesting.3)), [], "{nesting:?}");
        assert_eq!(codes_on_small_stack(nested(nesting, 2000)), [Code::Limit], "{nesting:?}");
    }
}

#[test]
fn what_grows_without_nesting_is_refused_too() {
    let chain = |first: &str, next: &str, last: &str| {
        let links =
            (1..=300).map(|at| next.replace("PREVIOUS", &(at - 1).to_string()).replace("THIS", &at.to_string()));
        format!("{first}\n{}\n{last}", links.collect::<Vec<_>>().join("\n"))
    };
    for text in [
        chain("fn main() { let a0 = 1", "let aTHIS = (aPREVIOUS, aPREVIOUS)", "}"),
        chain("fn main() { let a0 = 1", "let aTHIS = [aPREVIOUS]", "}"),
        chain("fn main() { let a0 = (x) => x", "let aTHIS = (x) => (x, aPREVIOUS(x))", "a300(1) }"),
        chain("type A0 = Int", "type ATHIS = (APREVIOUS, APREVIOUS)", ""),
        chain("", "type APREVIOUS = ATHIS", "type A300 = Int"),
        chain("struct A0 {}", "struct ATHIS { a: APREVIOUS, b: APREVIOUS }", "@uniform static a: A300"),
        format!("type A = {}Int{}", "[".repeat(2000), "; 1]".repeat(2000)),
        format!("fn f() {{ let {}a{} = 1 }}", "[".repeat(2000), "]".repeat(2000)),
        " ".repeat(5 << 20),
    ] {
        assert!(codes_on_small_stack(text.clone()).contains(&Code::Limit), "{}", &text[..80]);
    }
}

#[test]
fn folding_gives_up_before_the_stack_does() {
    let within = |levels, core| format!("{}{core}{}", "1.second(".repeat(levels), ")".repeat(levels));
    let endless = format!(
        "fn r(n: I32) -> I32 {{ r(n) }}\nextend I32 {{ fn second(self, n: I32) -> I32 {{ n }} }}\n\
         fn main() {{ let g = (p) => {}\n{} }}",
        within(140, "(p, 1)[r(1)]"),
        within(55, "g(1)"),
    );
    let wrapped = format!("type A = [Int; {{ let a = 1\n{}1 }}]", "let a = [a]\n".repeat(20_000));
    for text in [endless, wrapped] {
        assert_eq!(codes_on_small_stack(text), [Code::NotConstant]);
    }
}

/// Damages each test file by cutting, dropping, repeating and swapping tokens. `QLPIPE_MUTANTS` sets how often.
#[test]
fn damaged_text_gives_diagnostics_and_no_panic() {
    let rounds: u32 = std::env::var("QLPIPE_MUTANTS").map_or(8, |count| count.parse().unwrap());
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for path in check_files() {
        let text = fs::read_to_string(&path).unwrap();
        let original = analyze_beside(&path, &text);
        let tokens = &original.module().files[original.root()].tokens;
        for _ in 0..rounds {
            let (target, mut other) = (tokens[below(tokens.len())], tokens[below(tokens.len())]);
            let mut damaged = text.clone();
            match below(8) {
                0 => damaged.truncate(text.floor_char_boundary(below(text.len()))),
                1 => damaged.replace_range(target.span.range(), ""),
                2 => damaged.insert_str(target.span.start as usize, &text[other.span.range()]),
                3 => damaged
                    .insert(target.span.start as usize, ['"', '\n', '`', '\r', '界', '\u{301}', '{', '\0'][below(8)]),
                // A token of the same kind gets past the parser.
                _ => {
                    while other.kind != target.kind {
                        other = tokens[below(tokens.len())];
                    }
                    damaged.replace_range(target.span.range(), &text[other.span.range()]);
                }
            }
            let outcome = std::panic::catch_unwind(|| exercise(&analyze_beside(&path, &damaged)));
            assert!(outcome.is_ok(), "this text causes a panic:\n{damaged}");
        }
    }
}
