//! Blocks, branches, loops and jumps.

use super::Checker;
use super::body::DeferredCheck;
use super::expr::Expectation;
use super::infer::Kind;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Arm, Block, ExprId, ExprKind, Iterable, Literal, PatternId, Statement, TypeId};
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &Block, expectation: Expectation<'_>) -> Ty {
        // What the block gives if it has no tail.
        let mut ending = Ty::void();
        for statement in &block.statements {
            let ty = match *statement {
                Statement::Let { pattern, ty, value } => self.binding(pattern, ty, value),
                Statement::Expr(expr) => self.expr(expr, Expectation::Unused),
                Statement::Defer(expr) => self.deferred(expr),
            };
            if matches!(ty, Ty::Never | Ty::Error) && ending != Ty::Never {
                ending = ty;
            }
        }
        match (block.tail.map(|tail| self.expr(tail, expectation)), expectation) {
            (Some(Ty::Never), _) => Ty::Never,
            (None, _) | (_, Expectation::Unused) => ending,
            (Some(ty), _) => ty,
        }
    }

    /// Gives the type of the value.
    fn binding(&mut self, pattern: PatternId, written: Option<TypeId>, value: ExprId) -> Ty {
        let declared = written.map(|written| self.written(written));
        let found = match &declared {
            Some(ty) => self.expr_as_declared(value, ty, written.map(|written| self.module.types[written].span)),
            None => self.expr(value, Expectation::Any),
        };
        let first = self.body.locals.len();
        self.irrefutable_pattern(pattern, declared.as_ref().unwrap_or(&found));
        let immutable = self.body.locals[first..].iter().filter(|&&local| !self.module.locals[local].is_mutable);
        self.body.initialisers.extend(immutable.map(|&local| (local, (pattern, value))));
        found
    }

    fn deferred(&mut self, expr: ExprId) -> Ty {
        let frame = &mut self.body.frame;
        let outer = (std::mem::take(&mut frame.loops), std::mem::replace(&mut frame.in_defer, true));
        self.expr(expr, Expectation::Unused);
        (self.body.frame.loops, self.body.frame.in_defer) = outer;
        Ty::void()
    }

    pub(super) fn is_literal_true(&self, expr: ExprId) -> bool {
        matches!(self.module.exprs[expr].kind, ExprKind::Literal(Literal::Bool(true)))
    }

    /// The type that every branch must have, unless the value is unused.
    fn branch_type(&mut self, expectation: Expectation<'_>) -> Option<Ty> {
        match expectation {
            Expectation::Unused => None,
            Expectation::Any => Some(self.table.fresh(Kind::Any)),
            Expectation::Type(ty) => Some(ty.clone()),
        }
    }

    /// Returns whether the branch can complete normally.
    fn branch(&mut self, expr: ExprId, ty: Option<&Ty>) -> bool {
        self.expr(expr, ty.map_or(Expectation::Unused, Expectation::Type)) != Ty::Never
    }

    pub(super) fn if_expr(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
        expectation: Expectation<'_>,
    ) -> Ty {
        self.expr(condition, Expectation::Type(&Ty::BOOL));
        let ty = otherwise.and_then(|_| self.branch_type(expectation));
        let first = self.branch(then, ty.as_ref());
        let second = otherwise.map_or(!self.is_literal_true(condition), |it| self.branch(it, ty.as_ref()));
        if first || second { ty.unwrap_or_else(Ty::void) } else { Ty::Never }
    }

    pub(super) fn match_expr(
        &mut self,
        expr: ExprId,
        scrutinee: ExprId,
        arms: &[Arm],
        expectation: Expectation<'_>,
    ) -> Ty {
        let (matched, ty) = (self.expr(scrutinee, Expectation::Any), self.branch_type(expectation));
        let (mut finishes, mut is_valid) = (false, !self.table.has_error(&matched));
        for arm in arms {
            is_valid &= self.pattern(arm.pattern, &matched);
            if let Some(guard) = arm.guard {
                self.expr(guard, Expectation::Type(&Ty::BOOL));
            }
            finishes |= self.branch(arm.body, ty.as_ref());
        }
        if is_valid {
            self.body.deferred_checks.push(DeferredCheck::Exhaustive(expr));
        }
        if finishes { ty.unwrap_or_else(Ty::void) } else { Ty::Never }
    }

    /// Says whether the body has a `break`.
    fn loop_body(&mut self, body: ExprId) -> bool {
        self.body.frame.loops.push(false);
        self.expr(body, Expectation::Unused);
        self.body.frame.loops.pop() == Some(true)
    }

    pub(super) fn loop_expr(&mut self, condition: Option<ExprId>, body: ExprId) -> Ty {
        if let Some(condition) = condition {
            self.expr(condition, Expectation::Type(&Ty::BOOL));
        }
        let breaks = self.loop_body(body);
        if !breaks && condition.is_none_or(|it| self.is_literal_true(it)) { Ty::Never } else { Ty::void() }
    }

    pub(super) fn for_expr(&mut self, pattern: PatternId, iterable: Iterable, body: ExprId) -> Ty {
        let element = match iterable {
            Iterable::Range { start, end, .. } => self.range(start, end),
            Iterable::Elements(elements) => self.element_of(elements),
        };
        self.irrefutable_pattern(pattern, &element);
        self.loop_body(body);
        Ty::void()
    }

    fn range(&mut self, start: ExprId, end: ExprId) -> Ty {
        let ty = self.table.fresh(Kind::Any);
        for bound in [start, end] {
            self.expr(bound, Expectation::Type(&ty));
        }
        if self.table.narrow(&ty, Kind::Integer) {
            return ty;
        }
        let message = format!("a range is of integers, but this has {}", self.show(&ty));
        let error = Diagnostic::error(Code::Operator, self.span(start).to(self.span(end)), message);
        self.report(error.with_help("count in integers, and convert with `as F32` in the body"))
    }

    fn element_of(&mut self, elements: ExprId) -> Ty {
        let ty = self.operand(elements);
        let error = |this: &Self| {
            Diagnostic::error(Code::Operator, this.span(elements), format!("a `for` cannot go over {}", this.show(&ty)))
        };
        match &ty {
            Ty::Error => Ty::Error,
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Buffer(element) => Ty::clone(element),
            Ty::Tuple(types) => {
                let element = self.table.fresh(Kind::Any);
                if types.iter().all(|ty| self.table.unify(ty, &element)) {
                    return element;
                }
                self.report(error(self).with_help("the elements of the tuple must have one type"))
            }
            _ if self.table.kind(&ty) == Some(Kind::Any) => self.cannot_infer(elements),
            _ => self
                .report(error(self).with_help("it goes over a range such as `0..count`, an array, a slice or a tuple")),
        }
    }

    pub(super) fn break_or_continue(&mut self, expr: ExprId, is_break: bool) -> Ty {
        let frame = &mut self.body.frame;
        let problem = match frame.loops.last_mut() {
            Some(has_break) => {
                *has_break |= is_break;
                return Ty::Never;
            }
            None if frame.in_defer => "cannot leave a `defer`",
            None if frame.closure.is_some() => "cannot leave a closure",
            None => "is outside any loop",
        };
        let keyword = if is_break { "break" } else { "continue" };
        self.error(Code::ControlFlow, self.span(expr), format!("this `{keyword}` {problem}"))
    }

    pub(super) fn return_expr(&mut self, expr: ExprId, value: Option<ExprId>) -> Ty {
        let (span, in_defer) = (self.span(expr), self.body.frame.in_defer);
        let Some(result) = self.body.frame.result.clone().filter(|_| !in_defer) else {
            let problem = if in_defer { "cannot leave a `defer`" } else { "is outside any function" };
            self.error(Code::ControlFlow, span, format!("this `return` {problem}"));
            return self.check_after_error(value);
        };
        match value {
            Some(value) => _ = self.expr(value, Expectation::Type(&result)),
            None if self.table.unify(&result, &Ty::void()) => {}
            None => {
                drop(self.error(Code::TypeMismatch, span, format!("this `return` must give {}", self.show(&result))))
            }
        }
        Ty::Never
    }
}
