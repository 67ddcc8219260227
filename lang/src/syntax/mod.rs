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
use crate::hir::{File, Module};
use crate::source::FileId;

/// Adds the items of one file to `module`, whatever errors the text has.
pub(crate) fn parse(file: FileId, text: &str, module: &mut Module, diagnostics: &mut Vec<Diagnostic>) -> File {
    let reported = diagnostics.len();
    let (tokens, comments) = lexer::tokenize(file, text, diagnostics);
    let contents = parser::Parser::new(text, &tokens, module, diagnostics).file();
    File { tokens, comments, is_well_formed: diagnostics.len() == reported, ..contents }
}
