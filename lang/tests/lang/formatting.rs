//! The formatter: its style, and that it keeps the meaning and comments of every Qlang file in the repository.

use std::fs;
use std::path::{Path, PathBuf};

use qlpipe_lang::format::format;
use qlpipe_lang::{NoFiles, analyze};

fn formatted(text: &str) -> String {
    let once = format(Path::new("main.ql"), text).unwrap_or_else(|refusal| panic!("{:?}\n{text}", refusal.diagnostics));
    assert_eq!(format(Path::new("main.ql"), &once).unwrap(), once, "formatting twice changed more");
    once
}

fn find_sources(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() && name != "target" && !name.starts_with('.') {
            find_sources(&path, found);
        } else if name.ends_with(".ql") {
            found.push(path);
        }
    }
}

/// The code that a text lowers to, which shows no positions.
fn code(text: &str) -> Option<String> {
    let analysis = analyze(Path::new("main.ql"), text, &NoFiles);
    let module = analysis.shader().map(|shader| shader.module).or_else(|_| analysis.program().map(|it| it.module));
    module.ok().map(|module| module.to_string())
}

#[test]
fn every_file_keeps_its_code_and_comments() {
    let mut paths = Vec::new();
    find_sources(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), &mut paths);
    let mut compared = 0;
    for path in &paths {
        let Ok(text) = fs::read_to_string(path) else { continue };
        let analysis = analyze(path, &text, &NoFiles);
        if !analysis.module().files[analysis.root()].is_well_formed {
            assert!(format(path, &text).is_err(), "{}", path.display());
            continue;
        }
        let (result, visible) = (formatted(&text), |text: &str| text.split_whitespace().collect::<String>());
        assert_eq!(visible(&result), visible(&text), "{}", path.display());
        // Doubling each indent keeps their order, and so the meaning.
        let widen = |line: &str| format!("{}{line}  \n", &line[..line.len() - line.trim_start().len()]);
        if !text.contains("/*") {
            assert_eq!(formatted(&text.lines().map(widen).collect::<String>()), result, "{}", path.display());
        }
        if let Some(before) = (result != text).then(|| code(&text)).flatten() {
            assert_eq!(code(&result), Some(before), "{}", path.display());
            compared += 1;
        }
    }
    assert!(paths.len() > 50 && compared > 0);
}

#[test]
fn gaps_between_tokens() {
    let text = "use a . { b,c as d }\n@ range( - 1,1 )@uniform static s:F32=- 1\nimpl [T]Stack [T]{}\nimpl[F32;3]{ }\n\
        fn f [T:A+B](a:(F32,),g:(T)->T)->[F32;2]{let P{x,..}=P{x:1 , y:! a [0]};for i in 0 ..= n-1{g (-a*(- b)- -c)};\
        print(f\"{ a+1 }  x\");move(x)=>x as F32}";
    let expected = "use a.{b, c as d}\n@range(-1, 1) @uniform static s: F32 = -1\nimpl[T] Stack[T] {}\nimpl [F32; 3] {}\n\
        fn f[T: A + B](a: (F32,), g: (T) -> T) -> [F32; 2] { let P { x, .. } = P { x: 1, y: !a[0] }; \
        for i in 0..=n - 1 { g(-a * (-b) - -c) }; print(f\"{ a+1 }  x\"); move (x) => x as F32 }\n";
    assert_eq!(formatted(text), expected);
}

#[test]
fn indents_braces_and_empty_lines() {
    let text = "\n\nfn f[T](a: T,\nb: T)\nwhere T: A,\nT: B\n{\n\n\tif a\n&& b { one()\ntwo() }\nelse\n{\nthree(\na\n+ b,\n)\n\n}\n\n\n\n\
        let c = if a { 1 }\nelse { 2 }\nmatch c {\n1\nif a => 2\n_ =>\n3\n}\n}";
    let expected = "\
fn f[T](a: T,
    b: T)
    where T: A,
    T: B
{
    if a
        && b {
        one()
        two()
    } else {
        three(
            a
                + b,
        )
    }

    let c = if a { 1 }
        else { 2 }
    match c {
        1
            if a => 2
        _ =>
            3
    }
}
";
    assert_eq!(formatted(text), expected);
}

#[test]
fn a_line_that_could_continue_keeps_its_meaning() {
    let text =
        "fn f() -> I32 {\n  let a = b\n   - c\n  - d\n  g\n   (1)\n  (2)\n  if a { b\n - c }\n  return\n   4\n}\n";
    let expected = "fn f() -> I32 {\n    let a = b\n        - c\n    -d\n    g\n        (1)\n    (2)\n    \
        if a {\n        b\n        -c\n    }\n    return\n        4\n}\n";
    assert_eq!(formatted(text), expected);
}

#[test]
fn comments_stay_where_they_are() {
    let text = "  /// größe\nfn f(/* a */a: I32/* b */) {// open\nlet é = 1// one  \nlet long = 2      // two\n\n\n\
        /* tall\n     text */\n  // last\n}\n// end";
    let expected = "/// größe\nfn f(/* a */ a: I32 /* b */) { // open\n    let é = 1                  // one\n    \
        let long = 2               // two\n\n    /* tall\n     text */\n    // last\n}\n// end\n";
    assert_eq!(formatted(text), expected);
    assert_eq!(formatted("// only"), "// only\n");
    assert_eq!(formatted(" \n"), "");
}

#[test]
fn code_after_a_comment_that_ends_its_line_gets_an_indent_of_its_own() {
    assert_eq!(
        formatted("fn f() {\n    let a = 5 /* b\n */ - 1\n(2)\n  a /* c\n   */ - 3\n}\n"),
        "fn f() {\n    let a = 5 /* b\n */\n    -1\n    (2)\n    a /* c\n   */\n        - 3\n}\n"
    );
}

#[test]
fn a_byte_order_mark_and_line_ends_are_kept() {
    assert_eq!(
        formatted("\u{feff}fn f(){ // a\r\n1 /* b\r\n*/}\r\n"),
        "\u{feff}fn f() { // a\r\n    1 /* b\r\n*/\r\n}\r\n"
    );
}

#[test]
fn a_syntax_error_is_refused_and_a_type_error_is_not() {
    let refusal = format(Path::new("main.ql"), "fn f() {\n  let = 1\n}").unwrap_err();
    assert_eq!(refusal.sources.location(refusal.diagnostics[0].span()).to_string(), "main.ql:2:7");
    assert_eq!(formatted("use gone\nfn f(){1+true}"), "use gone\nfn f() { 1 + true }\n");
}

#[test]
fn a_break_or_comment_between_any_two_tokens_is_formatted() {
    let text = "impl[T] S[T] where T: A { @test pub fn f(a: [T; 2] = [1; 2]) -> T { let P { x, .. } = g(a)[0].y - 1; \
        for i in 0..2 { defer h((b) => -b) } if x { return x as T } else { match x { 1 if y => (2, 3), _ => {} } } } }";
    let analysis = analyze(Path::new("main.ql"), text, &NoFiles);
    let mut tried = 0;
    for token in &analysis.module().files[analysis.root()].tokens {
        for gap in ["\n", "\n\n        ", " // note\n", "\n  // note\n  ", "/* note */", "\n/* note */"] {
            let (before, after) = text.split_at(token.span.start as usize);
            let changed = format!("{before}{gap}{after}");
            match format(Path::new("main.ql"), &changed) {
                Ok(_) => tried += usize::from(formatted(&changed).contains("note")),
                Err(refusal) => assert!(!refusal.diagnostics[0].message.contains("meaning"), "{changed}"),
            }
        }
    }
    assert!(tried > 300);
}
