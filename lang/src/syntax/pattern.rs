//! Patterns.

use super::TokenKind as T;
use super::parser::{Parsed, Parser};
use crate::hir::{ExprKind, FieldPattern, Local, LocalId, Name, Pattern, PatternId, PatternKind, UnaryOperator};
use crate::source::Span;

impl Parser<'_> {
    pub(super) fn local(&mut self, name: Name, is_mutable: bool) -> LocalId {
        self.module.locals.push(Local { name, is_mutable })
    }

    pub(super) fn pattern_node(&mut self, kind: PatternKind, span: Span) -> PatternId {
        self.module.patterns.push(Pattern { kind, span })
    }

    pub(super) fn pattern(&mut self, is_mutable: bool) -> Parsed<PatternId> {
        self.deeper(|this| {
            let start = this.token().span;
            let kind = match this.kind() {
                T::OpenParen => match this.patterns(T::OpenParen, is_mutable)? {
                    elements if elements.len() == 1 && !this.had_trailing_comma() => return Ok(elements[0]),
                    elements => PatternKind::Tuple(elements),
                },
                T::OpenBracket => PatternKind::Array(this.patterns(T::OpenBracket, is_mutable)?),
                T::Name => this.named_pattern(is_mutable)?,
                _ => this.literal_pattern()?,
            };
            Ok(this.pattern_node(kind, this.since(start)))
        })
    }

    fn patterns(&mut self, open: T, is_mutable: bool) -> Parsed<Vec<PatternId>> {
        self.list(open, |this| this.pattern(is_mutable))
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
            (T::StringOpen, _) => Err(self.fail(Self::left_out(self.token().span, "`String` values are"))),
            _ => Err(self.expected_name("a pattern")),
        }
    }

    fn named_pattern(&mut self, is_mutable: bool) -> Parsed<PatternKind> {
        let text = self.text(self.token().span).trim_matches('`');
        // A script without case, such as Chinese, has only letters that are not upper-case.
        if !text.starts_with(char::is_uppercase) && !matches!(self.ahead(1), T::Dot | T::OpenParen | T::OpenBrace) {
            let name = self.name()?;
            return Ok(if text == "_" {
                PatternKind::Wildcard
            } else {
                PatternKind::Binding(self.local(name, is_mutable))
            });
        }
        let path = self.path()?;
        Ok(match self.kind() {
            T::OpenParen => PatternKind::Variant { path, fields: self.patterns(T::OpenParen, is_mutable)? },
            T::OpenBrace => {
                let entries = self.list(T::OpenBrace, |this| this.field_pattern(is_mutable))?;
                let has_rest = entries.iter().any(Option::is_none);
                PatternKind::Record { path, fields: entries.into_iter().flatten().collect(), has_rest }
            }
            _ => PatternKind::Value(path),
        })
    }

    /// A field, or nothing for `..`.
    fn field_pattern(&mut self, is_mutable: bool) -> Parsed<Option<FieldPattern>> {
        if self.eat(T::DotDot) {
            return Ok(None);
        }
        let name = self.name()?;
        let pattern = if self.eat(T::Colon) {
            self.pattern(is_mutable)?
        } else {
            let local = self.local(name.clone(), is_mutable);
            self.pattern_node(PatternKind::Binding(local), name.span)
        };
        Ok(Some(FieldPattern { name, pattern }))
    }
}
