//! Patterns.

use qlpipe_mir::source::Span;

use super::parser::{Parsed, Parser};
use crate::diagnostic::unsupported;
use crate::hir::{ExprKind, FieldPattern, Local, LocalId, Name, Pattern, PatternId, PatternKind, UnaryOperator};
use crate::token::TokenKind as T;

/// The construct that a pattern belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binder {
    /// `let` or `for`.
    Let,
    Var,
    Arm,
}

impl Parser<'_> {
    pub(super) fn local(&mut self, name: Name, is_mutable: bool) -> LocalId {
        self.module.locals.push(Local { name, is_mutable })
    }

    pub(super) fn pattern_node(&mut self, kind: PatternKind, span: Span) -> PatternId {
        self.module.patterns.push(Pattern { kind, span })
    }

    pub(super) fn pattern(&mut self, binder: Binder) -> Parsed<PatternId> {
        self.nested(|this| {
            let start = this.token().span;
            let kind = match this.kind() {
                T::OpenParen => match this.patterns(T::OpenParen, binder)? {
                    elements if elements.len() == 1 && !this.had_trailing_comma() => return Ok(elements[0]),
                    elements => PatternKind::Tuple(elements),
                },
                T::OpenBracket => PatternKind::Array(this.patterns(T::OpenBracket, binder)?),
                T::Name => this.named_pattern(binder)?,
                _ => this.literal_pattern()?,
            };
            Ok(this.pattern_node(kind, this.span_from(start)))
        })
    }

    fn patterns(&mut self, open: T, binder: Binder) -> Parsed<Vec<PatternId>> {
        self.list(open, |this| this.pattern(binder))
    }

    fn literal_pattern(&mut self) -> Parsed<PatternKind> {
        match (self.kind(), self.ahead(1)) {
            (T::Integer | T::Float | T::True | T::False, _) => Ok(PatternKind::Value(self.literal())),
            (T::Minus, T::Integer | T::Float) => {
                let (minus, number) = (self.bump(), self.literal());
                if self.negate_literal(number, minus) {
                    return Ok(PatternKind::Value(number));
                }
                self.node(ExprKind::Unary(UnaryOperator::Negate, number), minus).map(PatternKind::Value)
            }
            (T::StringOpen, _) => Err(self.fail(unsupported(self.token().span, "`String` values are"))),
            _ => Err(self.expected_name("a pattern")),
        }
    }

    fn named_pattern(&mut self, binder: Binder) -> Parsed<PatternKind> {
        let text = self.text(self.token().span).trim_matches('`');
        // In a match arm, a name that starts with a caseless letter, as in Chinese, is a path. Elsewhere it binds.
        let binds =
            |first: char| first == '_' || first.is_lowercase() || binder != Binder::Arm && !first.is_uppercase();
        if text.starts_with(binds) && !matches!(self.ahead(1), T::Dot | T::OpenParen | T::OpenBrace) {
            let name = self.name()?;
            return Ok(if text == "_" {
                PatternKind::Wildcard
            } else {
                PatternKind::Binding(self.local(name, binder == Binder::Var))
            });
        }
        let path = self.path()?;
        Ok(match self.kind() {
            T::OpenParen => PatternKind::Variant { path, fields: self.patterns(T::OpenParen, binder)? },
            T::OpenBrace => {
                let entries = self.list(T::OpenBrace, |this| this.field_pattern(binder))?;
                let has_rest = entries.iter().any(Option::is_none);
                PatternKind::Record { path, fields: entries.into_iter().flatten().collect(), has_rest }
            }
            _ => PatternKind::Value(path),
        })
    }

    /// A field, or nothing for `..`.
    fn field_pattern(&mut self, binder: Binder) -> Parsed<Option<FieldPattern>> {
        if self.eat(T::DotDot) {
            return Ok(None);
        }
        let name = self.name()?;
        let pattern = if self.eat(T::Colon) {
            self.pattern(binder)?
        } else {
            let local = self.local(name.clone(), binder == Binder::Var);
            self.pattern_node(PatternKind::Binding(local), name.span)
        };
        Ok(Some(FieldPattern { name, pattern }))
    }
}
