//! Text to tokens, and tokens to HIR.
//!
//! Qlang has so little sugar that the parser builds the HIR directly. A file keeps its tokens and comments beside
//! it, so nothing that a formatter needs is lost.

mod expr;
mod item;
mod lexer;
mod literal;
mod parser;
mod pattern;
mod statement;
mod types;

use std::path::PathBuf;

use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::{self, FileId, MAX_BYTES, SourceFile, Span};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{File, Item, ItemKind, Module, Name};

/// Adds a file to `files` and its items to `module`, whatever errors the text has.
pub(crate) fn parse(
    (path, text): (PathBuf, &str),
    is_std: bool,
    files: &mut Arena<FileId, SourceFile>,
    module: &mut Module,
    diagnostics: &mut Diagnostics,
) -> FileId {
    let (reported, fits) = (diagnostics.errors(), text.len() <= MAX_BYTES);
    let file = files.push(SourceFile::new(path, if fits { text } else { "" }, is_std));
    if !fits {
        diagnostics.push(Diagnostic::error(Code::Limit, Span { file, start: 0, end: 0 }, source::too_large()));
    }
    let text = files[file].text();
    let lexer::Tokenized { tokens, comments, macros } = lexer::tokenize(file, text, diagnostics);
    let mut contents = parser::Parser::new(text, &tokens, module, diagnostics).file();
    contents.items.extend(macros.into_iter().map(|span| {
        let kind = ItemKind::Error(Some(Name { text: text[span.range()].to_owned(), span }));
        module.items.push(Item { kind, span, is_public: true, parent: None })
    }));
    module.files.push(File { tokens, comments, is_well_formed: diagnostics.errors() == reported, ..contents })
}
