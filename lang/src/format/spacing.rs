//! Whether a space stands between two tokens of a line.

use super::outline::Outline;
use crate::token::{Token, TokenKind as T};

fn ends_operand(kind: T) -> bool {
    matches!(kind, T::Name | T::This | T::Integer | T::Float | T::True | T::False | T::StringClose) || is_closer(kind)
}

pub(super) fn is_opener(kind: T) -> bool {
    matches!(kind, T::OpenParen | T::OpenBracket | T::OpenBrace)
}

pub(super) fn is_closer(kind: T) -> bool {
    matches!(kind, T::CloseParen | T::CloseBracket | T::CloseBrace)
}

/// Whether a space precedes the token at `at`. `in_import` says that the innermost bracket belongs to a `use`.
pub(super) fn has_space(text: &str, tokens: &[Token], outline: &Outline, at: usize, in_import: bool) -> bool {
    let (before, token) = (tokens[at - 1], tokens[at]);
    let is_negation = |at: usize| outline.starts_node(at) || at == 0 || !ends_operand(tokens[at - 1].kind);
    match (before.kind, token.kind) {
        // These would run together into other tokens, or look as if they did.
        (T::Float, T::Dot | T::DotDot | T::DotDotEqual) => text[before.span.range()].ends_with('.'),
        (T::Minus, T::Minus) => true,
        (_, T::Comma | T::Semicolon | T::Colon | T::Dot | T::CloseParen | T::CloseBracket) => false,
        (T::OpenParen | T::OpenBracket | T::Dot | T::At | T::Bang, _) | (T::OpenBrace, T::CloseBrace) => false,
        (T::OpenBrace, _) | (_, T::CloseBrace) => !in_import,
        (T::Comma, _) => true,
        (T::DotDot | T::DotDotEqual, _) | (_, T::DotDot | T::DotDotEqual) => false,
        (T::Minus, _) => !is_negation(at - 1),
        (kind, T::OpenParen | T::OpenBracket) if ends_operand(kind) || kind == T::Impl => outline.starts_node(at),
        _ => true,
    }
}
