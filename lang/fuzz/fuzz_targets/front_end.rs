//! Any text through all that the compiler and an editor do with it: nothing panics, and whatever lowers is valid MIR.

#![no_main]

use std::io::{self, ErrorKind};
use std::path::Path;

use qlpipe_lang::interpret::{Interpreter, Isolated};
use qlpipe_lang::mir::Program;
use qlpipe_lang::{Analysis, Code, Diagnostic, Loader, Style, analyze, editor};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // What follows a form feed is the file that `use other` finds.
    let (text, other) = text.split_once('\u{c}').unwrap_or((text, ""));
    let loader = |path: &Path| match path.to_str() {
        Some("other.ql") => Ok(other.to_owned()),
        _ => Err(io::Error::from(ErrorKind::NotFound)),
    };
    let analysis = analyze(Path::new("main.ql"), text, &loader);
    show(&analysis, analysis.diagnostics());
    analysis.hir_text();
    query(&analysis, text, &loader);
    if !analysis.has_errors() {
        lower(&analysis);
    }
});

fn show(analysis: &Analysis, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(4) {
        assert!(!diagnostic.message.contains("the standard library lacks"), "{}", diagnostic.message);
        assert!(!analysis.sources().file(diagnostic.span().file).is_std() || diagnostic.code != Code::UnknownName);
        analysis.sources().report(diagnostic);
        diagnostic.labels.iter().for_each(|label| _ = analysis.sources().text(label.span));
    }
    diagnostics.last().map(|last| analysis.sources().render(last, Style::Colored));
}

/// The cursor is at the first `$`, which no valid text has, or else at a place that the length picks.
fn query(analysis: &Analysis, text: &str, loader: &dyn Loader) {
    let (root, path) = (analysis.root(), Path::new("main.ql"));
    for occurrence in analysis.occurrences().iter().filter(|occurrence| occurrence.span.file == root) {
        analysis.signature(&occurrence.symbol);
        analysis.documentation(&occurrence.symbol);
    }
    let offset = text.find('$').unwrap_or(text.len() * 7919 % 10007 % (text.len() + 2)) as u32;
    let typed = text.replacen('$', "", 1);
    match text.len() % 3 {
        0 => _ = editor::complete(path, &typed, offset, loader),
        1 => _ = editor::call_help(path, &typed, offset, loader),
        _ => _ = (analysis.hover(root, offset), analysis.definition(root, offset), analysis.references(root, offset)),
    }
}

fn lower(analysis: &Analysis) {
    match analysis.shader() {
        Ok(shader) => assert_eq!(shader.linked().verify(), Ok(()), "{}", shader.module),
        Err(diagnostics) => show(analysis, &diagnostics),
    }
    let tests = analysis.typing().interface.tests.iter().take(2).map(|&test| analysis.test(test));
    for program in tests.chain([analysis.program()]) {
        match program {
            Ok(program) => run(&program),
            Err(diagnostics) => show(analysis, &diagnostics),
        }
    }
}

fn run(program: &Program) {
    let listing = program.module.to_string();
    assert_eq!(program.verify(), Ok(()), "{listing}");
    let interpreter = Interpreter { step_limit: Some(20_000), ..Interpreter::new(&program.module) };
    program.main.map(|main| interpreter.run(main, &[], &mut Isolated));
}
