//! Closures. A body is checked once its parameter types are known, which may not be until a later call.

use super::Checker;
use super::body::Frame;
use super::expr::Expectation;
use super::infer::Kind;
use crate::diagnostic::{Code, count};
use crate::hir::{ExprId, ExprKind, LocalId, TypeId};
use crate::ty::Ty;

/// The most closures that can be pending, which keeps the search for ready ones short.
const MAX_PENDING_CLOSURES: usize = 256;

impl Checker<'_> {
    pub(super) fn closure(
        &mut self,
        expr: ExprId,
        parameters: &[(LocalId, Option<TypeId>)],
        expectation: Expectation<'_>,
    ) -> Ty {
        let types = parameters.iter().map(|&(local, written)| {
            let ty = if let Some(written) = written { self.written(written) } else { self.table.fresh(Kind::Any) };
            self.declare_local(local, &ty);
            ty
        });
        let mut ty = Ty::Function(types.collect(), self.table.fresh(Kind::Any).into());
        self.body.pending_closures.push((expr, ty.clone()));
        match self.wanted(expectation) {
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
        if self.body.pending_closures.len() > MAX_PENDING_CLOSURES {
            self.force_closure();
        }
        ty
    }

    pub(super) fn check_ready_closures(&mut self) {
        let is_ready = |this: &Self, ty: &Ty| matches!(ty, Ty::Function(parameters, _) if parameters.iter().all(|it| this.table.kind(it) != Some(Kind::Any)));
        while let Some(ready) = self.body.pending_closures.iter().position(|(_, ty)| is_ready(self, ty)) {
            self.closure_body(ready);
        }
    }

    /// Checks one pending closure, even if its parameter types are unknown. Returns whether there was one.
    pub(super) fn force_closure(&mut self) -> bool {
        let pending = self.body.pending_closures.len();
        self.check_ready_closures();
        if pending > 0 && self.body.pending_closures.len() == pending {
            // A later closure can call an earlier one, and so give it its types.
            self.closure_body(pending - 1);
        }
        pending > 0
    }

    fn closure_body(&mut self, position: usize) {
        let (closure, ty) = self.body.pending_closures.remove(position);
        if let (ExprKind::Closure { body, .. }, Ty::Function(_, result)) = (&self.module.exprs[closure].kind, &ty) {
            let result = self.table.shallow(result).clone();
            let frame = Frame { closure: Some(closure), result: Some(result.clone()), ..Frame::default() };
            let outer = std::mem::replace(&mut self.body.frame, frame);
            self.expr(*body, Expectation::result(&result));
            self.body.frame = outer;
        }
    }
}
