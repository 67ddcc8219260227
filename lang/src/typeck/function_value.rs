//! Functions, methods and variants that are named without being called.

use super::infer::Kind;
use super::path::PathKind;
use super::{Checker, Instance, Meaning};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, Name, Receiver, VariantForm};
use crate::ty::{Substitution, Ty};

impl Checker<'_> {
    pub(super) fn function_value(&mut self, expr: ExprId, instance: Instance) -> Ty {
        if self.module.function(instance.function).receiver == Some(Receiver::Var) {
            return self.error(Code::WrongKind, self.span(expr), "a method that takes `var self` can only be called");
        }
        let ty = self.function_type(expr, &instance, 0);
        self.typing.meanings[expr] = Some(Meaning::Function(instance));
        ty
    }

    /// The type of `base.name`, if `owner` declares a function of that name.
    pub(super) fn bound_method(&mut self, expr: ExprId, base: ExprId, owner: &Ty, name: &Name) -> Option<Ty> {
        if self.table.kind(owner) == Some(Kind::Any) {
            return None;
        }
        let PathKind::Function(instance) = self.method(owner, name)? else { return Some(Ty::Error) };
        match self.module.function(instance.function).receiver {
            None => return Some(self.report(takes_no_self(name))),
            Some(Receiver::Var) => {
                let message = format!("each call of this value runs `{name}` on a new copy, and the change is lost");
                let warning = Diagnostic::warning(Code::Immutable, self.span(expr), message);
                self.report(warning.with_help(format!("`{name}` takes `var self`: call it on a `var` directly")));
            }
            Some(_) => {}
        }
        let ty = self.function_type(expr, &instance, 1);
        self.typing.meanings[expr] = Some(Meaning::Bound(instance, base));
        Some(ty)
    }

    /// The type of a function whose first `bound` parameters have their values already.
    fn function_type(&mut self, expr: ExprId, instance: &Instance, bound: usize) -> Ty {
        self.require_bounds(self.module.function_owner_item(instance.function), &instance.arguments, self.span(expr));
        let signature = &self.typing.signatures[&instance.function];
        Ty::Function(signature.parameters[bound..].into(), signature.result.clone().into())
            .substitute(&instance.arguments)
    }

    /// A variant with no fields is a value of its enum, and a tuple variant is the function that makes one.
    pub(super) fn variant_value(&mut self, expr: ExprId, ty: Ty, position: u32) -> Ty {
        let Ty::Named(item, arguments) = &ty else { return Ty::Error };
        let form = self.module.data(*item).map(|data| data.variants[position as usize].form);
        if form != Some(VariantForm::Tuple) {
            return self.construct(expr, ty, position, VariantForm::Unit, &[]);
        }
        let generics = Substitution::new(&self.module.items[*item].generics().parameters, arguments);
        self.require_bounds(*item, &generics, self.span(expr));
        self.typing.meanings[expr] = Some(Meaning::Constructor(position));
        Ty::Function(self.typing.definitions[item].fields(position, arguments).into(), ty.into())
    }
}

pub(super) fn takes_no_self(name: &Name) -> Diagnostic {
    Diagnostic::error(Code::WrongKind, name.span, format!("`{name}` takes no `self`"))
        .with_help(format!("call it on the type, as in `Type.{name}()`"))
}
