//! The values of numbers and strings.

use qlpipe_mir::source::Span;

use super::parser::{Parsed, Parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, Literal, TextPiece};
use crate::token::TokenKind;

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> ExprId {
        let (kind, span) = (self.kind(), self.bump());
        let literal = match kind {
            TokenKind::Integer => self.integer(span),
            TokenKind::Float => {
                let digits = self.text(span).replace('_', "");
                digits.parse().ok().zip(digits.parse().ok()).map(|(single, double)| Literal::Float(single, double))
            }
            _ => Some(Literal::Bool(kind == TokenKind::True)),
        };
        self.leaf(literal.map_or(ExprKind::Error, ExprKind::Literal), span)
    }

    fn integer(&mut self, span: Span) -> Option<Literal> {
        let text = self.text(span).replace('_', "");
        let (radix, digits) = match text.get(..2) {
            Some("0x" | "0X") => (16, &text[2..]),
            Some("0o" | "0O") => (8, &text[2..]),
            Some("0b" | "0B") => (2, &text[2..]),
            _ => (10, &text[..]),
        };
        let error = match i128::from_str_radix(digits, radix) {
            Ok(value) => return Some(Literal::Integer(value)),
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                Diagnostic::error(Code::LiteralRange, span, "this integer is too large for any type")
            }
            Err(_) if digits.ends_with(['u', 'U']) => {
                Diagnostic::error(Code::Syntax, span, "a number cannot have a suffix")
                    .with_help("leave out the `u`: a literal takes the type that its uses demand")
            }
            Err(_) => Diagnostic::error(Code::Syntax, span, format!("this is not a number in base {radix}")),
        };
        self.report(error);
        None
    }

    /// Folds a `-` into the literal after it, so that a type's minimum can be written.
    pub(super) fn negate_literal(&mut self, operand: ExprId, minus: Span) -> bool {
        let span = self.span_from(minus);
        let expr = &mut self.module.exprs[operand];
        expr.kind = match expr.kind {
            ExprKind::Literal(Literal::Integer(value)) if value > 0 => ExprKind::Literal(Literal::Integer(-value)),
            ExprKind::Literal(Literal::Float(single, double)) => ExprKind::Literal(Literal::Float(-single, -double)),
            _ => return false,
        };
        expr.span = span;
        true
    }

    pub(super) fn string(&mut self) -> Parsed<Vec<TextPiece>> {
        let opener = self.expect(TokenKind::StringOpen)?;
        let is_interpolated = self.text(opener).starts_with('f');
        let mut pieces = Vec::new();
        while !self.eat(TokenKind::StringClose) {
            if self.is(TokenKind::StringText) {
                let span = self.bump();
                pieces.push(TextPiece::Text(self.unescape(span, is_interpolated)));
                continue;
            }
            self.expect(TokenKind::OpenBrace)?;
            pieces.push(TextPiece::Value(self.in_brackets(Self::expr)?));
            self.expect(TokenKind::CloseBrace)?;
        }
        Ok(pieces)
    }

    fn unescape(&mut self, span: Span, is_interpolated: bool) -> String {
        let mut text = String::new();
        let mut characters = self.text(span).chars().peekable();
        while let Some(character) = characters.next() {
            if is_interpolated && matches!(character, '{' | '}') {
                characters.next_if_eq(&character);
            }
            let escaped = if character == '\\' { characters.next() } else { None };
            text.push(match escaped {
                None => character,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(same @ ('\\' | '"' | '\'')) => same,
                Some(other) => {
                    let error = Diagnostic::error(Code::Syntax, span, format!("unknown escape `\\{other}`"));
                    self.report(error.with_help(r#"the escapes are `\n`, `\r`, `\t`, `\\`, `\"` and `\'`"#));
                    break;
                }
            });
        }
        text
    }
}
