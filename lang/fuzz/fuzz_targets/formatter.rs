//! Any text through the formatter. One that parses is formatted, keeps its tokens, comments and tree, and is then left
//! as it is.

#![no_main]

use std::path::Path;

use qlpipe_lang::format::format;
use qlpipe_lang::{NoFiles, analyze};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let path = Path::new("main.ql");
    match format(path, text) {
        Ok(once) => {
            assert_eq!(format(path, &once).expect("formatted text parses"), once, "formatting twice changes more");
            if once != text {
                assert_eq!(Contents::of(&once), Contents::of(text));
            }
        }
        Err(refusal) => {
            let message = &refusal.diagnostics[0].message;
            assert!(!message.contains("would change the meaning"), "a text that parses is refused");
        }
    }
});

/// What formatting must keep, found without the formatter's own check.
#[derive(Debug, PartialEq)]
struct Contents {
    tokens: Vec<String>,
    comments: Vec<String>,
    tree: String,
}

impl Contents {
    fn of(text: &str) -> Self {
        let analysis = analyze(Path::new("main.ql"), text, &NoFiles);
        let (file, sources) = (&analysis.module().files[analysis.root()], analysis.sources());
        let lines = file.comments.iter().flat_map(|&comment| sources.text(comment).lines());
        Self {
            tokens: file.tokens.iter().map(|token| sources.text(token.span).to_owned()).collect(),
            comments: lines.map(|line| line.trim_end().to_owned()).collect(),
            tree: analysis.hir_text(),
        }
    }
}
