//! The formatter. It keeps the author's line breaks, which carry meaning in Qlang, and decides the rest of the white
//! space: indents, gaps between tokens, empty lines and the column of trailing comments.
//!
//! Indents carry meaning too, so the result is parsed again and compared with the original before anyone sees it.

mod layout;
mod outline;
mod output;
mod spacing;

use std::path::Path;

use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::{self, Sources, Span};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{File, Module};
use crate::syntax;
use crate::token::TokenKind;
use outline::Outline;

/// Why a text was left as it is.
#[derive(Debug)]
pub struct FormatError {
    /// The text.
    pub sources: Sources,
    /// Its syntax errors, or the place whose meaning would have changed.
    pub diagnostics: Vec<Diagnostic>,
}

/// Formats the text of the file at `path`. It keeps a byte order mark, and ends every line as the first one ends.
///
/// # Errors
/// If the text has syntax errors, or would grow too large to compile.
/// Other errors, and the files that it uses, do not matter.
pub fn format(path: &Path, text: &str) -> Result<String, FormatError> {
    let original = Parsed::new(path, text);
    if !original.diagnostics.is_empty() {
        return Err(FormatError { sources: original.sources, diagnostics: original.diagnostics });
    }
    let line_end = if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" };
    let formatted = layout::lay_out(original.text(), original.file(), &original.outline()).finish(line_end);
    let Some(formatted) = formatted else {
        let message = format!("once formatted, {}", source::too_large());
        let diagnostics = vec![Diagnostic::error(Code::Limit, Span { end: 0, ..original.whole }, message)];
        return Err(FormatError { sources: original.sources, diagnostics });
    };
    if let Some(span) = original.first_difference(&Parsed::new(path, &formatted)) {
        let error = Diagnostic::error(Code::Syntax, span, "formatting would change the meaning of this code")
            .with_help("give each statement here a line of its own");
        return Err(FormatError { sources: original.sources, diagnostics: vec![error] });
    }
    Ok(if text.starts_with('\u{feff}') { format!("\u{feff}{formatted}") } else { formatted })
}

/// One file, parsed without those that it uses.
struct Parsed {
    sources: Sources,
    module: Module,
    whole: Span,
    diagnostics: Vec<Diagnostic>,
}

impl Parsed {
    fn new(path: &Path, text: &str) -> Self {
        let (mut files, mut module, mut diagnostics) = (Arena::default(), Module::default(), Diagnostics::default());
        let file = syntax::parse((path.to_owned(), text), false, &mut files, &mut module, &mut diagnostics);
        let whole = Span { file, start: 0, end: files[file].text().len() as u32 };
        Self { sources: Sources::new(files), module, whole, diagnostics: diagnostics.into_sorted() }
    }

    fn file(&self) -> &File {
        &self.module.files[self.whole.file]
    }

    fn text(&self) -> &str {
        self.sources.text(self.whole)
    }

    fn outline(&self) -> Outline {
        Outline::new(&self.module, &self.file().tokens)
    }

    /// For each token, the last token of every node that starts with it. Two parses are equal if these and the tokens
    /// are.
    fn shape(&self) -> Vec<(TokenKind, &str, Vec<usize>)> {
        let tokens = self.file().tokens.iter().zip(self.outline().ends);
        tokens.map(|(token, ends)| (token.kind, self.sources.text(token.span), ends)).collect()
    }

    fn comments(&self) -> impl Iterator<Item = &str> {
        self.file().comments.iter().flat_map(|&span| self.sources.text(span).lines()).map(str::trim_end)
    }

    fn first_difference(&self, other: &Self) -> Option<Span> {
        let differing = self.shape().into_iter().zip(other.shape()).position(|(own, other)| own != other);
        let is_sound = other.diagnostics.is_empty() && self.comments().eq(other.comments());
        differing.or((!is_sound).then_some(0)).map(|position| self.file().tokens[position].span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_sees_a_changed_tree_token_or_comment() {
        let parse = |body: &str| Parsed::new(Path::new("main.ql"), &format!("fn f() {{\n{body}\n}}"));
        let original = parse("a // note\n  - b");
        assert_eq!(original.first_difference(&parse("  a   // note\n        -b")), None);
        for changed in ["a // note\n- b", "a // note\n  - c", "a\n  - b"] {
            assert!(original.first_difference(&parse(changed)).is_some(), "{changed}");
        }
    }
}
