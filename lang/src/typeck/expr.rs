//! The walk over expressions, with the rules for literals and aggregates.

use qlpipe_mir::source::Span;

use super::Checker;
use super::infer::Kind;
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, Literal};
use crate::ty::Ty;

/// The type that an expression's context expects.
#[derive(Clone, Copy)]
pub(super) enum Expectation<'t> {
    /// The value is unused, so its branches need not agree.
    Unused,
    Any,
    Type(&'t Ty),
}

impl<'t> Expectation<'t> {
    /// The expectation for the body of a function with this result.
    pub fn result(result: &'t Ty) -> Self {
        if result.is_void() { Self::Unused } else { Self::Type(result) }
    }
}

impl Checker<'_> {
    /// Checks an expression and gives its type, or `Error` if that is not what was wanted.
    pub(super) fn expr(&mut self, expr: ExprId, expectation: Expectation<'_>) -> Ty {
        let found = self.nested(self.span(expr), |this| this.infer(expr, expectation));
        let found = if *self.table.shallow(&found) == Ty::Never { Ty::Never } else { found };
        self.set_type(expr, found.clone());
        match expectation {
            Expectation::Type(expected) if found != Ty::Never && !self.table.unify(&found, expected) => {
                self.mismatch(expr, expected)
            }
            _ => found,
        }
    }

    pub(super) fn set_type(&mut self, expr: ExprId, ty: Ty) {
        self.typing.exprs[expr] = ty;
        self.body.exprs.push(expr);
    }

    /// Checks an expression against a type that is declared elsewhere, which a mismatch then points at.
    pub(super) fn expr_as_declared(&mut self, expr: ExprId, ty: &Ty, declared: Option<Span>) -> Ty {
        let (reported, span) = (self.diagnostics.len(), self.span(expr));
        let found = self.expr(expr, Expectation::Type(ty));
        if let (Some(declared), [.., last]) = (declared, &mut self.diagnostics[reported..])
            && (last.code, last.span()) == (Code::TypeMismatch, span)
        {
            *last = last.clone().with_related(declared, "expected because of this");
        }
        found
    }

    /// Checks the operands of an expression that already has an error.
    pub(super) fn check_after_error(&mut self, parts: impl IntoIterator<Item = ExprId>) -> Ty {
        for part in parts {
            self.expr(part, Expectation::Type(&Ty::Error));
        }
        Ty::Error
    }

    /// Checks an expression whose type constructor must be known at once.
    pub(super) fn operand(&mut self, expr: ExprId) -> Ty {
        let ty = self.expr(expr, Expectation::Any);
        self.resolve_head(&ty)
    }

    /// The type with its constructor resolved, after solving whatever could determine it.
    pub(super) fn resolve_head(&mut self, ty: &Ty) -> Ty {
        while self.table.kind(ty) == Some(Kind::Any) && (self.retry_obligations() || self.force_closure()) {}
        self.table.shallow(ty).clone()
    }

    pub(super) fn cannot_infer(&mut self, expr: ExprId) -> Ty {
        self.table.unify(&self.typing.exprs[expr], &Ty::Error);
        let error = Diagnostic::error(Code::CannotInfer, self.span(expr), "the type of this must be known here");
        self.report(error.with_help("write the type where it is declared"))
    }

    pub(super) fn mismatch(&mut self, expr: ExprId, expected: &Ty) -> Ty {
        let (found, span) = (&self.typing.exprs[expr], self.span(expr));
        let (wanted, got) = (self.show(expected), self.show(found));
        let error = |span| Diagnostic::error(Code::TypeMismatch, span, format!("expected {wanted}, found {got}"));
        let plain = error(span).with_label(format!("this is {got}"));
        let is_number = |ty: &Ty| matches!(ty, Ty::Scalar(_) | Ty::Variable(_)) && *ty != Ty::BOOL;
        let (expected, found) = (self.table.shallow(expected), self.table.shallow(found));
        let is_within = |part: &Ty, whole: &Ty| {
            matches!(part, Ty::Variable(_)) && part != whole && self.table.contains(whole, |ty| ty == part)
        };
        let contains_itself = is_within(expected, found) || is_within(found, expected);
        self.report(match (&self.module.exprs[expr].kind, expected) {
            (ExprKind::Block(block), _) if block.tail.is_none() => error(Span { start: span.end - 1, ..span })
                .with_label("the block ends without a value")
                .with_help("end it with `return`, or with an expression that has no `;` after it"),
            _ if contains_itself => plain.with_help("no type can be a part of itself"),
            (ExprKind::If { otherwise: None, .. }, _) => {
                plain.with_help("an `if` has a value only if it has an `else`")
            }
            (ExprKind::Assign { operator: None, .. }, &Ty::BOOL) => plain.with_help("compare with `==`"),
            (_, &Ty::BOOL) if is_number(found) => plain.with_help("compare it, as in `value != 0`"),
            (_, Ty::Scalar(to)) if is_number(found) => plain.with_help(format!("convert it with `as {to:?}`")),
            (_, &Ty::Vector(component, size)) if is_number(found) => {
                plain.with_help(format!("`{}(value)` fills a vector", Builtin::Vector(component, size).name()))
            }
            _ => plain,
        })
    }

    fn infer(&mut self, expr: ExprId, expectation: Expectation<'_>) -> Ty {
        match &self.module.exprs[expr].kind {
            ExprKind::Error => Ty::Error,
            ExprKind::Literal(Literal::Bool(_)) => Ty::BOOL,
            ExprKind::Literal(Literal::Integer(_)) => self.table.fresh(Kind::Number),
            ExprKind::Literal(Literal::Float(..)) => self.table.fresh(Kind::Float),
            ExprKind::Text(_) => self.stray_text(expr, expectation),
            ExprKind::Name(_) | ExprKind::Member { .. } => self.path_or_field(expr),
            ExprKind::Index { base, index } => self.index(expr, *base, *index),
            ExprKind::Call { callee, arguments } => self.call(expr, *callee, arguments),
            ExprKind::Record { path, fields } => self.record(expr, *path, fields),
            ExprKind::Tuple(elements) => self.tuple(elements, expectation),
            ExprKind::Array(elements) => self.array(elements, Ty::Length(elements.len() as u32), expectation),
            ExprKind::Repeat { value, count } => {
                let length = self.length(*count);
                self.array(&[*value], length, expectation)
            }
            ExprKind::Unary(operator, operand) => self.unary(expr, *operator, *operand),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, *left, *right),
            ExprKind::Assign { operator, target, value } => self.assign(expr, *operator, *target, *value),
            ExprKind::Cast { value, ty } => self.cast(expr, *value, *ty),
            ExprKind::Block(block) => self.block(block, expectation),
            ExprKind::If { condition, then, otherwise } => self.if_expr(*condition, *then, *otherwise, expectation),
            ExprKind::Match { scrutinee, arms } => self.match_expr(expr, *scrutinee, arms, expectation),
            ExprKind::While { condition, body } => self.loop_expr(Some(*condition), *body),
            ExprKind::Loop { body } => self.loop_expr(None, *body),
            ExprKind::For { pattern, iterable, body } => self.for_expr(*pattern, *iterable, *body),
            ExprKind::Break => self.break_or_continue(expr, true),
            ExprKind::Continue => self.break_or_continue(expr, false),
            ExprKind::Return(value) => self.return_expr(expr, *value),
            ExprKind::Closure { parameters, .. } => self.closure(expr, parameters, expectation),
        }
    }

    fn stray_text(&mut self, expr: ExprId, expectation: Expectation<'_>) -> Ty {
        if self.wanted(expectation) == Some(Ty::Error) {
            return Ty::Error;
        }
        let error = Diagnostic::error(Code::Unsupported, self.span(expr), "`String` values are not supported");
        self.report(error.with_help("a string can only be the argument of `print`, or the message of `assert`"))
    }

    pub(super) fn wanted(&self, expectation: Expectation<'_>) -> Option<Ty> {
        if let Expectation::Type(ty) = expectation { Some(self.table.shallow(ty).clone()) } else { None }
    }

    fn tuple(&mut self, elements: &[ExprId], expectation: Expectation<'_>) -> Ty {
        let types = match self.wanted(expectation) {
            Some(Ty::Tuple(types)) if types.len() == elements.len() => types,
            _ => elements.iter().map(|_| self.table.fresh(Kind::Any)).collect(),
        };
        for (&element, ty) in elements.iter().zip(&*types) {
            self.expr(element, Expectation::Type(ty));
        }
        Ty::Tuple(types)
    }

    fn array(&mut self, elements: &[ExprId], length: Ty, expectation: Expectation<'_>) -> Ty {
        let ty = match self.wanted(expectation) {
            Some(Ty::Array(element, _)) => element,
            _ => self.table.fresh(Kind::Any).into(),
        };
        for &element in elements {
            self.expr(element, Expectation::Type(&ty));
        }
        Ty::Array(ty, length.into())
    }
}
