//! The walk over expressions, with the rules for literals, aggregates and closures.

use super::body::Frame;
use super::infer::Kind;
use super::{Checker, Ty};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{ExprId, ExprKind, Literal, LocalId, TypeId};
use qlpipe_mir::source::Span;

/// How many closures can wait at once, which keeps the search for ready ones short.
const MOST_WAITING: usize = 256;

/// What an expression's place asks of it.
#[derive(Clone, Copy)]
pub(super) enum Want<'t> {
    /// Nothing, so its branches need not agree.
    Unused,
    Any,
    Type(&'t Ty),
}

impl<'t> Want<'t> {
    /// What a function with this result asks of its body.
    pub fn result(result: &'t Ty) -> Self {
        if result.is_void() { Self::Unused } else { Self::Type(result) }
    }
}

impl Checker<'_> {
    /// Checks an expression and gives its type, or `Error` if that is not what was wanted.
    pub(super) fn expr(&mut self, expr: ExprId, want: Want<'_>) -> Ty {
        let found = self.deeper(self.span(expr), |this| this.infer(expr, want));
        let found = if *self.table.shallow(&found) == Ty::Never { Ty::Never } else { found };
        self.set_type(expr, found.clone());
        match want {
            Want::Type(expected) if found != Ty::Never && !self.table.unify(&found, expected) => {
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
        let found = self.expr(expr, Want::Type(ty));
        if let (Some(declared), [.., last]) = (declared, &mut self.diagnostics[reported..])
            && (last.code, last.span()) == (Code::TypeMismatch, span)
        {
            *last = last.clone().with_related(declared, "expected because of this");
        }
        found
    }

    /// Checks what is left of something that has failed.
    pub(super) fn abandon(&mut self, parts: impl IntoIterator<Item = ExprId>) -> Ty {
        for part in parts {
            self.expr(part, Want::Type(&Ty::Error));
        }
        Ty::Error
    }

    /// Checks an expression whose type must be known, at least in outline, to go on.
    pub(super) fn operand(&mut self, expr: ExprId) -> Ty {
        let ty = self.expr(expr, Want::Any);
        self.outline(&ty)
    }

    /// The outermost part of a type, after trying all that could make it known.
    pub(super) fn outline(&mut self, ty: &Ty) -> Ty {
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

    fn infer(&mut self, expr: ExprId, want: Want<'_>) -> Ty {
        match &self.module.exprs[expr].kind {
            ExprKind::Error => Ty::Error,
            ExprKind::Literal(Literal::Bool(_)) => Ty::BOOL,
            ExprKind::Literal(Literal::Integer(_)) => self.table.fresh(Kind::Number),
            ExprKind::Literal(Literal::Float(..)) => self.table.fresh(Kind::Float),
            ExprKind::Text(_) => self.stray_text(expr, want),
            ExprKind::Name(_) | ExprKind::Member { .. } => self.path_or_field(expr),
            ExprKind::Index { base, index } => self.index(expr, *base, *index),
            ExprKind::Call { callee, arguments } => self.call(expr, *callee, arguments),
            ExprKind::Record { path, fields } => self.record(expr, *path, fields),
            ExprKind::Tuple(elements) => self.tuple(elements, want),
            ExprKind::Array(elements) => self.array(elements, Ty::Length(elements.len() as u32), want),
            ExprKind::Repeat { value, count } => {
                let length = self.length(*count);
                self.array(&[*value], length, want)
            }
            ExprKind::Unary(operator, operand) => self.unary(expr, *operator, *operand),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, *left, *right),
            ExprKind::Assign { operator, target, value } => self.assign(expr, *operator, *target, *value),
            ExprKind::Cast { value, ty } => self.cast(expr, *value, *ty),
            ExprKind::Block(block) => self.block(block, want),
            ExprKind::If { condition, then, otherwise } => self.conditional(*condition, *then, *otherwise, want),
            ExprKind::Match { scrutinee, arms } => self.selection(expr, *scrutinee, arms, want),
            ExprKind::While { condition, body } => self.repetition(Some(*condition), *body),
            ExprKind::Loop { body } => self.repetition(None, *body),
            ExprKind::For { pattern, iterable, body } => self.iteration(*pattern, *iterable, *body),
            ExprKind::Break => self.leave_iteration(expr, true),
            ExprKind::Continue => self.leave_iteration(expr, false),
            ExprKind::Return(value) => self.leave_function(expr, *value),
            ExprKind::Closure { parameters, .. } => self.closure(expr, parameters, want),
        }
    }

    fn stray_text(&mut self, expr: ExprId, want: Want<'_>) -> Ty {
        if self.wanted(want) == Some(Ty::Error) {
            return Ty::Error;
        }
        let error = Diagnostic::error(Code::Unsupported, self.span(expr), "`String` values are not supported");
        self.report(error.with_help("a string can only be the argument of `print`, or the message of `assert`"))
    }

    fn wanted(&self, want: Want<'_>) -> Option<Ty> {
        if let Want::Type(ty) = want { Some(self.table.shallow(ty).clone()) } else { None }
    }

    fn tuple(&mut self, elements: &[ExprId], want: Want<'_>) -> Ty {
        let types = match self.wanted(want) {
            Some(Ty::Tuple(types)) if types.len() == elements.len() => types,
            _ => elements.iter().map(|_| self.table.fresh(Kind::Any)).collect(),
        };
        for (&element, ty) in elements.iter().zip(&*types) {
            self.expr(element, Want::Type(ty));
        }
        Ty::Tuple(types)
    }

    fn array(&mut self, elements: &[ExprId], length: Ty, want: Want<'_>) -> Ty {
        let ty = match self.wanted(want) {
            Some(Ty::Array(element, _)) => element,
            _ => self.table.fresh(Kind::Any).into(),
        };
        for &element in elements {
            self.expr(element, Want::Type(&ty));
        }
        Ty::Array(ty, length.into())
    }

    /// A closure's body waits until its parameters' types are known, which a later call may be the first to tell.
    fn closure(&mut self, expr: ExprId, parameters: &[(LocalId, Option<TypeId>)], want: Want<'_>) -> Ty {
        let types = parameters.iter().map(|&(local, written)| {
            let ty = if let Some(written) = written { self.written(written) } else { self.table.fresh(Kind::Any) };
            self.declare_local(local, &ty);
            ty
        });
        let mut ty = Ty::Function(types.collect(), self.table.fresh(Kind::Any).into());
        self.body.waiting.push((expr, ty.clone()));
        match self.wanted(want) {
            Some(Ty::Function(expected, _)) if expected.len() != parameters.len() => {
                self.table.unify(&ty, &Ty::Error);
                let message =
                    format!("expected a closure with {}, not {}", count(expected.len(), "parameter"), parameters.len());
                ty = self.error(Code::TypeMismatch, self.span(expr), message);
            }
            Some(expected) => _ = self.table.unify(&ty, &expected),
            None => {}
        }
        self.check_ready_closures();
        if self.body.waiting.len() > MOST_WAITING {
            self.force_closure();
        }
        ty
    }

    pub(super) fn check_ready_closures(&mut self) {
        let is_ready = |this: &Self, ty: &Ty| matches!(ty, Ty::Function(parameters, _) if parameters.iter().all(|it| this.table.kind(it) != Some(Kind::Any)));
        while let Some(ready) = self.body.waiting.iter().position(|(_, ty)| is_ready(self, ty)) {
            self.closure_body(ready);
        }
    }

    /// Checks one waiting closure, with or without its types, if there is any.
    pub(super) fn force_closure(&mut self) -> bool {
        let waiting = self.body.waiting.len();
        self.check_ready_closures();
        if waiting > 0 && self.body.waiting.len() == waiting {
            // A later closure can call an earlier one, and so give it its types.
            self.closure_body(waiting - 1);
        }
        waiting > 0
    }

    fn closure_body(&mut self, position: usize) {
        let (closure, ty) = self.body.waiting.remove(position);
        if let (ExprKind::Closure { body, .. }, Ty::Function(_, result)) = (&self.module.exprs[closure].kind, &ty) {
            let result = self.table.shallow(result).clone();
            let frame = Frame { closure: Some(closure), result: Some(result.clone()), ..Frame::default() };
            let outer = std::mem::replace(&mut self.body.frame, frame);
            self.expr(*body, Want::result(&result));
            self.body.frame = outer;
        }
    }
}
