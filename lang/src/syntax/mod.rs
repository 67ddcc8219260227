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
mod token;
mod types;

pub use token::{Token, TokenKind};

use crate::diagnostic::Diagnostic;
use crate::hir::{File, Item, ItemKind, Module, Name};
use crate::source::FileId;

/// Adds the items of one file to `module`, whatever errors the text has.
pub(crate) fn parse(file: FileId, text: &str, module: &mut Module, diagnostics: &mut Vec<Diagnostic>) -> File {
    let reported = diagnostics.len();
    let lexer::Tokenized { tokens, comments, macros } = lexer::tokenize(file, text, diagnostics);
    let mut contents = parser::Parser::new(text, &tokens, module, diagnostics).file();
    contents.items.extend(macros.into_iter().map(|span| {
        let kind = ItemKind::Error(Some(Name { text: text[span.range()].to_owned(), span }));
        module.items.push(Item { kind, span, is_public: true, parent: None })
    }));
    File { tokens, comments, is_well_formed: diagnostics.len() == reported, ..contents }
}
