//! Assignment, and which places can be assigned to.

use super::expr::Expectation;
use super::{Checker, Meaning};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{BinaryOperator, ExprId, ExprKind, LocalId};
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn assign(
        &mut self,
        expr: ExprId,
        operator: Option<BinaryOperator>,
        target: ExprId,
        value: ExprId,
    ) -> Ty {
        let ty = self.expr(target, Expectation::Any);
        if ty != Ty::Error {
            self.require_mutable(target, false);
        }
        let Some(operator) = operator else {
            return if self.expr(value, Expectation::Type(&ty)) == Ty::Never { Ty::Never } else { ty };
        };
        self.expr(value, Expectation::Any);
        match self.combine(operator, target, value) {
            Ty::Never => Ty::Never,
            result if self.table.unify(&result, &ty) => ty,
            result => {
                let message = format!(
                    "`{}=` gives {}, but its target is {}",
                    operator.symbol(),
                    self.show(&result),
                    self.show(&ty)
                );
                self.error(Code::TypeMismatch, self.span(expr), message)
            }
        }
    }

    /// Demands that a checked expression can be assigned to. The receiver of a `var self` method gets only a warning,
    /// because the method can run on a copy.
    pub(super) fn require_mutable(&mut self, target: ExprId, is_receiver: bool) {
        let (module, span) = (self.module, self.span(target));
        let error = |what: &str| {
            if is_receiver {
                Diagnostic::warning(Code::Immutable, span, format!("this `var self` method changes a copy of {what}"))
            } else {
                Diagnostic::error(Code::Immutable, span, format!("cannot assign to {what}"))
            }
        };
        let mut root = target;
        let problem = loop {
            root = match (&module.exprs[root].kind, &self.typing.meanings[root]) {
                (_, Some(Meaning::Swizzle(parts))) if (1..parts.len()).any(|at| parts[..at].contains(&parts[at])) => {
                    break Diagnostic::error(
                        Code::Immutable,
                        span,
                        "cannot assign to a swizzle that repeats a component",
                    );
                }
                (ExprKind::Index { base, .. }, _)
                    if matches!(self.table.shallow(&self.typing.exprs[*base]), Ty::Slice(_)) =>
                {
                    break error("an element of a `Slice`, which is read-only").with_help("a `Buffer` can be written");
                }
                _ if self.is_shared_root(root) => return,
                (ExprKind::Index { base, .. }, _)
                | (ExprKind::Member { base, .. }, Some(Meaning::Field(_) | Meaning::Swizzle(_))) => *base,
                (_, Some(Meaning::Local(local))) => match self.immutable_local(*local, error) {
                    Some(problem) => break problem,
                    None => return,
                },
                (_, Some(Meaning::Global(item))) => {
                    let name = &module.global(*item).name;
                    break error(&format!("`{name}`, which never changes"))
                        .with_related(name.span, "declared here")
                        .with_help("copy it into a `var` first");
                }
                _ if root != target || is_receiver => return,
                _ => break error("this").with_help("the target must be a `var`, or a field or element"),
            };
        };
        self.report(problem);
    }

    fn immutable_local(&self, local: LocalId, error: impl Fn(&str) -> Diagnostic) -> Option<Diagnostic> {
        let name = &self.module.locals[local].name;
        if self.body.frame.closure.is_some_and(|closure| self.resolutions.captures[&closure].contains(&local)) {
            return Some(
                error(&format!("`{name}` within a closure, which has only a copy")).with_help("return the new value"),
            );
        }
        let help = match name.text.as_str() {
            _ if self.module.locals[local].is_mutable => return None,
            "self" => "take `var self`".to_owned(),
            _ if self.body.initialisers.contains_key(&local) => "declare it with `var`".to_owned(),
            _ => format!("make a copy that can change with `var {name} = {name}`"),
        };
        Some(error(&format!("`{name}`, which is not a `var`")).with_related(name.span, "declared here").with_help(help))
    }
}
