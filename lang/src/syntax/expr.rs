//! Operators, calls and the other expressions that are not control flow.

use qlpipe_mir::source::Span;

use super::parser::{Failed, Parsed, Parser, Restriction};
use crate::diagnostic::{Code, Diagnostic, unsupported};
use crate::hir::{Argument, BinaryOperator, ExprId, ExprKind, FieldValue, Local, Name, UnaryOperator};
use crate::token::TokenKind as T;

/// How tightly an operator binds.
type Precedence = u8;

const ASSIGN: Precedence = 1;
const CAST: Precedence = 12;
const PREFIX: Precedence = 13;

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOperator),
    Assign(Option<BinaryOperator>),
    Cast,
}

fn infix(kind: T) -> Option<(Infix, Precedence)> {
    use BinaryOperator::*;
    let binary = |operator, power| (Infix::Binary(operator), power);
    let compound = |operator| (Infix::Assign(Some(operator)), ASSIGN);
    Some(match kind {
        T::Equal => (Infix::Assign(None), ASSIGN),
        T::PlusEqual => compound(Add),
        T::MinusEqual => compound(Subtract),
        T::StarEqual => compound(Multiply),
        T::SlashEqual => compound(Divide),
        T::PercentEqual => compound(Remainder),
        T::PipeEqual => compound(BitOr),
        T::CaretEqual => compound(BitXor),
        T::AmpersandEqual => compound(BitAnd),
        T::ShiftLeftEqual => compound(ShiftLeft),
        T::ShiftRightEqual => compound(ShiftRight),
        T::OrOr => binary(Or, 2),
        T::AndAnd => binary(And, 3),
        T::EqualEqual => binary(Equal, 4),
        T::BangEqual => binary(NotEqual, 4),
        T::Less => binary(Less, 5),
        T::LessEqual => binary(LessEqual, 5),
        T::Greater => binary(Greater, 5),
        T::GreaterEqual => binary(GreaterEqual, 5),
        T::Pipe => binary(BitOr, 6),
        T::Caret => binary(BitXor, 7),
        T::Ampersand => binary(BitAnd, 8),
        T::ShiftLeft => binary(ShiftLeft, 9),
        T::ShiftRight => binary(ShiftRight, 9),
        T::Plus => binary(Add, 10),
        T::Minus => binary(Subtract, 10),
        T::Star => binary(Multiply, 11),
        T::Slash => binary(Divide, 11),
        T::Percent => binary(Remainder, 11),
        T::As => (Infix::Cast, CAST),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parsed<ExprId> {
        self.operation(ASSIGN)
    }

    /// An expression whose operators all bind at least as tightly as `loosest`.
    fn operation(&mut self, loosest: Precedence) -> Parsed<ExprId> {
        self.nested(|this| {
            let start = this.token().span;
            let mut left = if matches!(this.kind(), T::Minus | T::Bang) { this.prefix()? } else { this.postfix()? };
            while let Some((operator, power)) = infix(this.kind())
                && power >= loosest
                && this.continues(this.token())
            {
                left = this.infix(left, operator, power, start)?;
            }
            Ok(left)
        })
    }

    fn infix(&mut self, left: ExprId, operator: Infix, power: Precedence, start: Span) -> Parsed<ExprId> {
        self.reject_increment()?;
        self.bump();
        let kind = match operator {
            Infix::Binary(operator) => ExprKind::Binary(operator, left, self.operation(power + 1)?),
            Infix::Assign(operator) => ExprKind::Assign { operator, target: left, value: self.operation(power)? },
            Infix::Cast => ExprKind::Cast { value: left, ty: self.cast_target()? },
        };
        self.node(kind, start)
    }

    /// `a--b` is a subtraction, but `a--` at the end of a statement is C's decrement.
    fn reject_increment(&mut self) -> Parsed<()> {
        let (first, second, after) = (self.token(), self.token_at(self.at + 1), self.token_at(self.at + 2));
        let ends = after.starts_line || matches!(after.kind, T::Semicolon | T::CloseParen | T::CloseBrace);
        let is_double = first.kind == second.kind && first.span.end == second.span.start;
        if !is_double || !(first.kind == T::Plus || first.kind == T::Minus && ends) {
            return Ok(());
        }
        let sign = self.text(first.span);
        let error =
            Diagnostic::error(Code::Syntax, first.span.to(second.span), format!("there is no `{sign}{sign}` operator"));
        Err(self.fail(error.with_help(format!("write `{sign}= 1`"))))
    }

    fn prefix(&mut self) -> Parsed<ExprId> {
        let operator = if self.is(T::Minus) { UnaryOperator::Negate } else { UnaryOperator::Not };
        let start = self.bump();
        let operand = self.operation(PREFIX)?;
        if operator == UnaryOperator::Negate && self.negate_literal(operand, start) {
            return Ok(operand);
        }
        self.node(ExprKind::Unary(operator, operand), start)
    }

    fn postfix(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        let mut base = self.primary()?;
        while let Some(kind) = self.suffix(base)? {
            base = self.node(kind, start)?;
        }
        Ok(base)
    }

    fn suffix(&mut self, base: ExprId) -> Parsed<Option<ExprKind>> {
        Ok(Some(match self.kind() {
            _ if !self.continues(self.token()) => return Ok(None),
            T::OpenParen => ExprKind::Call { callee: base, arguments: self.list(T::OpenParen, Self::argument)? },
            T::OpenBracket => {
                let opener = self.bump();
                let index = self.in_brackets(Self::expr)?;
                self.close(opener, T::CloseBracket)?;
                ExprKind::Index { base, index }
            }
            T::Dot if !matches!(self.ahead(1), T::Integer | T::Float | T::Await) => {
                self.bump();
                ExprKind::Member { base, name: self.name()? }
            }
            T::OpenBrace if self.is_path(base) && self.starts_record() => {
                ExprKind::Record { path: base, fields: self.list(T::OpenBrace, Self::field_value)? }
            }
            T::Less if self.starts_generic_call() => return Err(self.reject_angle_brackets(false)),
            T::Dot | T::Question => return Err(self.reject_suffix()),
            T::Colon if self.ahead(1) == T::Colon => return Err(self.reject_suffix()),
            _ => return Ok(None),
        }))
    }

    /// Whether this is the `<` of `name<T>(` or `name<T, 3>(`. Neither can be a comparison: `>` takes no `Bool`, and a
    /// comma has no place in a statement.
    fn starts_generic_call(&self) -> bool {
        let ahead = |kinds: &[T]| (1..).zip(kinds).all(|(count, kind)| self.ahead(count) == *kind);
        self.previous().kind == T::Name
            && self.token_at(self.at.saturating_sub(2)).kind != T::Dot
            && (ahead(&[T::Name, T::Greater, T::OpenParen])
                || self.context.newlines_matter && ahead(&[T::Name, T::Comma, T::Integer, T::Greater, T::OpenParen]))
    }

    fn reject_suffix(&mut self) -> Failed {
        let (first, next) = (self.token(), self.token_at(self.at + 1));
        let syntax = |span, message: &str, help: &str| Diagnostic::error(Code::Syntax, span, message).with_help(help);
        let both = first.span.to(next.span);
        let starts_operand = matches!(
            next.kind,
            T::Name | T::This | T::Integer | T::Float | T::True | T::False | T::OpenParen | T::Minus | T::Bang
        );
        self.fail(match first.kind {
            T::Dot if next.kind == T::Await => unsupported(next.span, "`await` is"),
            T::Dot => syntax(both, "a field cannot be a number", "read a tuple with brackets, as in `pair[0]`"),
            T::Colon => syntax(both, "there is no `::` operator", "the parts of a path are joined by `.`"),
            _ if starts_operand && !next.starts_line => {
                syntax(first.span, "there is no `? :` operator", "write `if condition { a } else { b }`")
            }
            _ => unsupported(first.span, "the `?` operator is"),
        })
    }

    pub(super) fn close(&mut self, opener: Span, closer: T) -> Parsed<()> {
        if self.eat(closer) { Ok(()) } else { Err(self.unclosed(opener, closer.description())) }
    }

    fn is_path(&self, mut expr: ExprId) -> bool {
        while let ExprKind::Member { base, .. } = self.module.exprs[expr].kind {
            expr = base;
        }
        matches!(self.module.exprs[expr].kind, ExprKind::Name(_)) && self.previous().kind == T::Name
    }

    /// Whether the `{` here, which follows a path, starts the fields of a struct or variant.
    fn starts_record(&self) -> bool {
        let is_labelled = self.ahead(1) == T::Name && self.ahead(2) == T::Colon;
        if self.context.restriction != Restriction::Head {
            return is_labelled || !(self.context.newlines_matter && self.token().starts_line);
        }
        let is_shorthand = self.ahead(1) == T::Name && matches!(self.ahead(2), T::Comma | T::CloseBrace);
        let after = self.after_group().map(|after| self.token_at(after));
        (is_labelled || is_shorthand || self.ahead(1) == T::CloseBrace)
            && after.is_some_and(|after| matches!(after.kind, T::Dot | T::OpenBracket) && self.continues(after))
    }

    fn field_value(&mut self) -> Parsed<FieldValue> {
        let name = self.name()?;
        let value = if self.eat(T::Colon) { self.expr()? } else { self.name_expr(name.clone()) };
        Ok(FieldValue { name, value })
    }

    fn argument(&mut self) -> Parsed<Argument> {
        let mut name = None;
        if self.is(T::Name) && self.ahead(1) == T::Colon && self.ahead(2) != T::Colon {
            name = Some(self.name()?);
            self.bump();
        }
        Ok(Argument { name, value: self.expr()? })
    }

    pub(super) fn name_expr(&mut self, name: Name) -> ExprId {
        let span = name.span;
        self.leaf(ExprKind::Name(name), span)
    }

    /// Names joined by dots, in a type or pattern.
    pub(super) fn path(&mut self) -> Parsed<ExprId> {
        let first = self.name()?;
        let start = first.span;
        let mut path = self.name_expr(first);
        while self.eat(T::Dot) {
            let name = self.name()?;
            path = self.node(ExprKind::Member { base: path, name }, start)?;
        }
        Ok(self.embed(path))
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        match self.kind() {
            T::Integer | T::Float | T::True | T::False => Ok(self.literal()),
            T::Name | T::This => {
                let span = self.bump();
                Ok(self.name_expr(Name { text: self.text(span).trim_matches('`').to_owned(), span }))
            }
            T::StringOpen => self.text_expr(),
            T::Move => self.closure(),
            T::OpenParen if self.starts_closure() => self.closure(),
            T::OpenParen => self.tuple(),
            T::OpenBracket => self.array(),
            T::OpenBrace | T::Unsafe => self.block(),
            T::If => self.if_expr(),
            T::Match => self.match_expr(),
            T::While | T::Loop | T::For => self.loop_expr(),
            T::Break | T::Continue | T::Return => self.jump(),
            _ => Err(self.no_expression()),
        }
    }

    fn no_expression(&mut self) -> Failed {
        let token = self.token();
        let error = self.expected_error("an expression");
        self.fail(match token.kind {
            T::Async | T::Await | T::Spawn => unsupported(token.span, &format!("{} is", token.kind.description())),
            T::Star if self.previous().kind == T::Star => {
                error.with_help("there is no `**` operator; write `pow(x, y)`")
            }
            T::Star | T::Ampersand => unsupported(token.span, "pointers are"),
            T::Plus if self.ahead(1) == T::Plus => error.with_help("there is no `++` operator; write `+= 1`"),
            T::Pipe | T::OrOr | T::Fn if !token.starts_line => {
                error.with_help("a closure is written `(a, b) => a + b`")
            }
            _ => error,
        })
    }

    fn text_expr(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        let pieces = self.string()?;
        if self.is(T::Colon) {
            return Err(self.fail(unsupported(self.span_from(start), "maps are")));
        }
        self.node(ExprKind::Text(pieces), start)
    }

    fn starts_closure(&self) -> bool {
        self.context.restriction != Restriction::Guard
            && self.after_group().is_some_and(|after| self.token_at(after).kind == T::FatArrow)
    }

    fn closure(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        self.eat(T::Move);
        let parameters = self.list(T::OpenParen, |this| {
            let name = this.name()?;
            let local = this.module.locals.push(Local { name, is_mutable: false });
            Ok((local, this.annotation()?))
        })?;
        self.expect(T::FatArrow)?;
        let body = self.expr()?;
        self.node(ExprKind::Closure { parameters, body }, start)
    }

    fn tuple(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        let elements = self.list(T::OpenParen, Self::expr)?;
        match elements[..] {
            [only] if !self.had_trailing_comma() => {
                self.module.exprs[only].span = self.span_from(start);
                Ok(only)
            }
            _ => self.node(ExprKind::Tuple(elements), start),
        }
    }

    /// Whether the list that just ended had a trailing comma, which makes `(a,)` a tuple.
    pub(super) fn had_trailing_comma(&self) -> bool {
        self.token_at(self.at - 2).kind == T::Comma
    }

    fn array(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        let (mut is_first, mut count) = (true, None);
        let elements = self.list(T::OpenBracket, |this| {
            let element = this.expr()?;
            if std::mem::take(&mut is_first) && this.eat(T::Semicolon) {
                count = Some(this.expr()?);
                if !this.is(T::CloseBracket) {
                    return Err(this.unclosed(start, "`]`"));
                }
            }
            Ok(element)
        })?;
        match count {
            Some(count) => self.node(ExprKind::Repeat { value: elements[0], count }, start),
            None => self.node(ExprKind::Array(elements), start),
        }
    }
}
