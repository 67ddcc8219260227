//! The sizes that `docs/limits.md` states. Nesting is in `robustness`, and what lowering refuses is in `failures/`.

use std::path::Path;

use qlpipe_lang::format::format;
use qlpipe_lang::{Analysis, NoFiles, Style, analyze};

fn analyzed(text: &str) -> Analysis {
    analyze(Path::new("a.ql"), text, &NoFiles)
}

fn messages(analysis: &Analysis) -> Vec<String> {
    analysis.diagnose().into_iter().map(|diagnostic| diagnostic.message).collect()
}

/// `count` copies of `entry`, with `#` as the number of each.
fn numbered(entry: &str, count: usize) -> String {
    (0..count).map(|number| entry.replace('#', &number.to_string())).collect()
}

#[test]
fn lists_and_names_are_accepted_up_to_their_limit() {
    for (before, entry, after, most, message) in [
        ("struct S {", "a#: I32,", "}", 8192, "this list has 8193 fields, and the limit is 8192"),
        ("enum E { A(", "I32,", ") }", 8192, "this list has 8193 fields, and the limit is 8192"),
        ("enum E {", "A#,", "}", 8192, "this list has 8193 variants, and the limit is 8192"),
        ("fn f(", "a#: I32,", ") {}", 8192, "this list has 8193 parameters, and the limit is 8192"),
        ("trait T {", "fn m#()\n", "}", 8192, "this list has 8193 methods, and the limit is 8192"),
        ("fn f[", "T#,", "]() {}", 256, "this list has 257 generic parameters, and the limit is 256"),
        ("fn ", "é", "() {}", 512, "this name is longer than 1024 bytes"),
        ("", "@uniform static u#: F32\n", "", 8192, "there are more than 8192 uniforms"),
    ] {
        let found = |count| messages(&analyzed(&format!("{before}{}{after}", numbered(entry, count))));
        assert_eq!((found(most), found(most + 1)), (vec![], vec![message.to_owned()]));
    }
}

#[test]
fn files_are_limited_in_number_and_together_in_size() {
    let chain = |last: usize, padding: usize| {
        let load = |path: &Path| {
            let number: usize = path.file_stem().unwrap().to_str().unwrap()[1..].parse().unwrap();
            Ok(format!("use m{} as next\n//{}", if number == last { 1 } else { number + 1 }, "/".repeat(padding)))
        };
        messages(&analyze(Path::new("a.ql"), "use m1", &load))
    };
    assert!(chain(999, 0).is_empty() && chain(3, 1 << 20).is_empty());
    assert_eq!(chain(1000, 0), ["more than 1000 files are used"]);
    assert_eq!(chain(4, 1 << 20), ["with this file, the source exceeds 4 MiB"]);
}

#[test]
fn type_checking_runs_out_of_steps_with_one_error() {
    let aliases = |count| analyzed(&numbered("type A# = [I32; [0; 99000].len()]\n", count));
    assert!(!aliases(10).has_errors());
    assert_eq!(messages(&aliases(2000)), ["checking the types up to here takes too many steps"]);
}

#[test]
fn a_constant_pays_for_what_it_prints() {
    let text = format!("fn f() -> I32 {{ loop {{ print(\"{}\") }} }}\nconst A: I32 = f()", "a".repeat(1 << 20));
    let analysis = analyzed(&format!("{text}\nfn main() -> I32 {{ A }}"));
    assert_eq!(messages(&analysis), ["cannot work out `A`: this takes too many steps"]);
}

#[test]
fn only_so_many_diagnostics_are_kept() {
    let found = |warnings: usize, errors: usize| {
        let (warnings, errors) = ("match n { 0 => 0 }\n".repeat(warnings), "n + true\n".repeat(errors));
        analyzed(&format!("fn f(n: I32) {{\n{warnings}}}\nfn g(n: I32) {{\n{errors}}}"))
    };
    assert_eq!(messages(&found(0, 150))[100..], ["50 more diagnostics are not shown"]);
    assert_eq!(messages(&found(0, 5000))[100..], ["at least 900 more diagnostics are not shown"]);
    assert!(found(2000, 1).has_errors() && !found(2000, 0).has_errors());
}

#[test]
fn a_very_long_line_is_not_quoted() {
    let analysis = analyzed(&format!("fn f() {{\n{}unknown }}", " ".repeat(5000)));
    let shown = analysis.sources().render_all(analysis.diagnostics(), Style::Plain);
    assert!(shown.contains("a.ql:2:5001") && shown.len() < 100, "{shown}");
}

#[test]
fn the_formatter_makes_no_file_that_is_too_large_to_compile() {
    let text = format!("fn f() {{\n{}{}{}", "{\n".repeat(50), "1\n".repeat(21_000), "}\n".repeat(51));
    let refusal = format(Path::new("a.ql"), &text).unwrap_err();
    assert_eq!(refusal.diagnostics[0].message, "once formatted, this file is larger than 4 MiB");
}
