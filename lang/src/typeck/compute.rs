//! The rules of workgroups and of the memory that invocations share: sizes, variables and atomics.

use qlpipe_mir::ComputeStage;

use super::fold::Value;
use super::{Checker, Meaning};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, FunctionRef, Global, ItemId};
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn workgroup_size(&mut self, id: FunctionRef) -> [u32; 3] {
        let (function, mut size) = (self.module.function(id), [1; 3]);
        let Some(attribute) = function.attribute("workgroup_size") else {
            let error = Diagnostic::error(Code::Stage, function.name.span, "the compute stage has no workgroup size");
            self.report(error.with_help("add `@workgroup_size(64)`, or `@workgroup_size(8, 8)` for an image"));
            return size;
        };
        let most = ComputeStage::MAX_INVOCATIONS;
        for (side, &argument) in size.iter_mut().zip(&attribute.arguments) {
            match self.fold_exactly(argument) {
                Some(Value::Integer(value)) if (1..=most.into()).contains(&value) => *side = value as u32,
                Some(Value::Error) => {}
                _ => {
                    let message = format!("a side of a workgroup must be a constant integer from 1 to {most}");
                    self.error(Code::Attribute, self.span(argument), message);
                }
            }
        }
        let invocations: u64 = size.iter().map(|&side| u64::from(side)).product();
        if invocations > most {
            let message = format!("this workgroup has {invocations} invocations, and the limit is {most}");
            self.error(Code::Limit, attribute.span, message);
        }
        size
    }

    pub(super) fn workgroup_variable(&mut self, item: ItemId, global: &Global) {
        self.require_plain_data(&self.typing.globals[&item].clone(), "workgroup memory", global.type_span(self.module));
        if let Some(value) = global.value {
            let error = Diagnostic::error(Code::Stage, self.span(value), "a `@workgroup` variable has no initialiser");
            self.report(error.with_help("it starts as zero in each workgroup"));
        }
    }

    /// Whether a checked expression is an element of a buffer or a `@workgroup` variable.
    pub(super) fn is_shared_root(&self, expr: ExprId) -> bool {
        match (&self.module.exprs[expr].kind, &self.typing.meanings[expr]) {
            (ExprKind::Index { base, .. }, _) => matches!(self.table.shallow(&self.typing.exprs[*base]), Ty::Buffer(_)),
            (_, Some(Meaning::Global(item))) => self.module.global(*item).is_workgroup(),
            _ => false,
        }
    }

    /// The result of an atomic function, whose first argument is the place.
    pub(super) fn atomic(&mut self, builtin: Builtin, arguments: &[(ExprId, Ty)]) -> Ty {
        let ((place, ty), name) = (&arguments[0], builtin.name());
        let mut path = std::iter::successors(Some(*place), |&expr| self.typing.base_of(self.module, expr));
        if !path.any(|expr| self.is_shared_root(expr)) {
            let message = format!("`{name}` needs a place in a `Buffer` or in a `@workgroup` variable");
            let error = Diagnostic::error(Code::TypeMismatch, self.span(*place), message);
            return self.report(error.with_help("pass the element itself, as in `counts[bin]`, and not a copy of it"));
        }
        if !matches!(self.table.shallow(ty), Ty::Scalar(it) if it.scalar().is_integer() && it.scalar().bits() >= 32) {
            let message = format!("`{name}` takes an integer of 32 or 64 bits, but this is {}", self.show(ty));
            return self.error(Code::TypeMismatch, self.span(*place), message);
        }
        for (value, other) in &arguments[1..] {
            if !self.table.unify(ty, other) {
                self.mismatch(*value, ty);
            }
        }
        if builtin == Builtin::AtomicStore { Ty::void() } else { ty.clone() }
    }
}
