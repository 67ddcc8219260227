//! Calls of functions, methods and function values, and the making of structs and variants.

use qlpipe_mir::source::Span;

use super::arguments::{Actual, CallSite, Formal, Omission};
use super::function_value::takes_no_self;
use super::infer::Kind;
use super::path::PathKind;
use super::{Callee, Checker, Instance, Meaning};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::foreign;
use crate::hir::{self, Argument, ExprId, ExprKind, FieldValue, ItemKind, Name, Receiver, VariantForm};
use crate::ty::{Primitive, Substitution, Ty};

impl<'a> Checker<'a> {
    fn check_arguments_after_error(&mut self, actuals: &[Actual<'_>]) -> Ty {
        self.check_after_error(actuals.iter().map(|(_, value)| *value))
    }

    pub(super) fn call(&mut self, expr: ExprId, callee: ExprId, arguments: &[Argument]) -> Ty {
        let actuals: Vec<Actual<'_>> =
            arguments.iter().map(|argument| (argument.name.as_ref(), argument.value)).collect();
        match (self.classify_path(callee), &self.module.exprs[callee].kind) {
            (PathKind::Error, _) => self.check_arguments_after_error(&actuals),
            (PathKind::Function(instance), _) => self.call_function(expr, instance, None, &actuals),
            (PathKind::Builtin(builtin), _) => self.call_builtin(expr, builtin, None, &actuals),
            (PathKind::Variant(ty, variant), _) => self.construct(expr, ty, variant, VariantForm::Tuple, &actuals),
            (PathKind::Other, _) if self.is_type_path(callee) => {
                self.call_of_type(callee);
                self.check_arguments_after_error(&actuals)
            }
            (PathKind::Other, ExprKind::Member { base, name }) if self.resolutions.paths[callee].is_none() => {
                self.call_member(expr, callee, *base, name, &actuals)
            }
            (PathKind::Other, _) => {
                let ty = self.operand(callee);
                self.call_value(expr, callee, &ty, &actuals)
            }
        }
    }

    fn call_of_type(&mut self, callee: ExprId) {
        let (error, name) = (self.wrong_kind(callee, "a function"), self.path_name(callee));
        let help = match Builtin::functions().find(|builtin| builtin.name().eq_ignore_ascii_case(name)) {
            Some(constructor) => format!("its constructor is `{}`", constructor.name()),
            None if Primitive::ALL.iter().any(|it| format!("{it:?}") == name) => {
                format!("convert with `value as {name}`")
            }
            None => format!("a struct is made with `{name} {{ field: value }}`, and a number converted with `as`"),
        };
        self.report(error.with_help(help));
    }

    fn call_member(&mut self, expr: ExprId, callee: ExprId, base: ExprId, name: &Name, actuals: &[Actual<'_>]) -> Ty {
        let mut owner = self.operand(base);
        if self.table.kind(&owner) == Some(Kind::Any) {
            owner = self.cannot_infer(base);
        }
        if owner == Ty::Error {
            return self.check_arguments_after_error(actuals);
        }
        match self.method(&owner, name) {
            Some(PathKind::Function(instance)) if self.module.function(instance.function).receiver.is_some() => {
                return self.call_function(expr, instance, Some(base), actuals);
            }
            Some(PathKind::Function(_)) => {
                self.report(takes_no_self(name));
                return self.check_arguments_after_error(actuals);
            }
            Some(_) => return self.check_arguments_after_error(actuals),
            None => {}
        }
        if let Some(builtin) =
            Builtin::methods().find(|method| method.name() == name.text && owner.has_builtin(*method))
        {
            return self.call_builtin(expr, builtin, Some(base), actuals);
        }
        if let Some(ty) = self.field(callee, &owner, name) {
            self.set_type(callee, ty.clone());
            let ty = self.resolve_head(&ty);
            return self.call_value(expr, callee, &ty, actuals);
        }
        let known = self.method_names(&owner);
        let error = self.no_member(&owner, "method", name, &known);
        self.report(match &owner {
            Ty::Array(..) | Ty::Slice(_) | Ty::Buffer(_) if name.text == "length" => error.with_help("write `.len()`"),
            Ty::Texture(_) if let Some(hint) = foreign::texture_method_hint(&name.text) => error.with_help(hint),
            Ty::Generic(_) if error.help.is_none() => {
                error.with_help("a generic parameter has only the methods of its bounds")
            }
            _ if Builtin::functions().any(|builtin| builtin.name() == name.text) => {
                error.with_help(format!("`{name}` is a function: pass the value as its first argument"))
            }
            _ => error,
        });
        self.check_arguments_after_error(actuals)
    }

    fn call_function(
        &mut self,
        expr: ExprId,
        instance: Instance,
        receiver: Option<ExprId>,
        actuals: &[Actual<'_>],
    ) -> Ty {
        let (module, span) = (self.module, self.span(expr));
        let (function, signature) = (module.function(instance.function), &self.typing.signatures[&instance.function]);
        let formals = function.parameters.iter().zip(&signature.parameters).map(|(parameter, ty)| {
            let name = &module.locals[parameter.local].name;
            Formal {
                name: Some(&name.text),
                ty: ty.substitute(&instance.arguments),
                omission: parameter.default.map_or(Omission::Error, Omission::Default),
                span: Some(parameter.ty.map_or(name.span, |ty| name.span.to(module.types[ty].span))),
            }
        });
        let (formals, result) = (formals.collect::<Vec<_>>(), signature.result.substitute(&instance.arguments));
        let subject = &|| format!("`{}`", function.name);
        let site = CallSite { span, subject, declaration: Some(function.header), receiver, is_record: false };
        let Some(inputs) = self.pass(&site, &formals, actuals) else {
            // An editor still wants to know what is being called.
            self.typing.meanings[expr] = Some(Meaning::Call(Callee::Function(instance), Vec::new()));
            return result;
        };
        if function.receiver == Some(Receiver::Var) {
            inputs.iter().filter(|input| input.position == 0).for_each(|input| self.require_mutable(input.value, true));
        }
        self.require_bounds(module.function_owner_item(instance.function), &instance.arguments, span);
        self.typing.meanings[expr] = Some(Meaning::Call(Callee::Function(instance), inputs));
        result
    }

    fn call_value(&mut self, expr: ExprId, callee: ExprId, ty: &Ty, actuals: &[Actual<'_>]) -> Ty {
        if self.table.kind(ty) == Some(Kind::Any) {
            let parameters = actuals.iter().map(|_| self.table.fresh(Kind::Any)).collect();
            let guess = Ty::Function(parameters, self.table.fresh(Kind::Any).into());
            self.table.unify(ty, &guess);
        }
        let Ty::Function(parameters, result) = self.table.shallow(ty).clone() else {
            if *ty != Ty::Error {
                self.report(self.not_callable(callee, ty));
            }
            return self.check_arguments_after_error(actuals);
        };
        let formals: Vec<_> = parameters.iter().cloned().map(Formal::unnamed).collect();
        let subject = &|| "this function value".to_owned();
        let site = CallSite { span: self.span(expr), subject, declaration: None, receiver: None, is_record: false };
        let inputs = self.pass(&site, &formals, actuals);
        self.typing.meanings[expr] = inputs.map(|inputs| Meaning::Call(Callee::Value(callee), inputs));
        Ty::clone(&result)
    }

    fn not_callable(&self, callee: ExprId, ty: &Ty) -> Diagnostic {
        let error =
            Diagnostic::error(Code::TypeMismatch, self.span(callee), format!("{} cannot be called", self.show(ty)))
                .with_label("not a function");
        match self.typing.meanings[callee] {
            Some(Meaning::Local(local))
                if Builtin::functions().any(|builtin| builtin.name() == self.path_name(callee)) =>
            {
                error.with_related(self.module.locals[local].name.span, "this hides the built-in function")
            }
            _ => error,
        }
    }

    /// The struct or variant that the path of a record literal or pattern names.
    pub(super) fn record_path(&mut self, path: ExprId) -> Option<(Ty, u32)> {
        let span = self.span(path);
        match self.classify_path(path) {
            PathKind::Variant(ty, variant) => return Some((ty, variant)),
            PathKind::Error => Ty::Error,
            _ if !self.is_type_path(path) => self.report(self.wrong_kind(path, "a struct or variant")),
            _ => match self.named_type(path, None, span) {
                Ty::Error => Ty::Error,
                ty @ Ty::Named(item, _) if matches!(self.module.items[item].kind, ItemKind::Struct(_)) => {
                    return Some((ty, 0));
                }
                ty => {
                    self.error(Code::WrongKind, span, format!("expected a struct or variant, found {}", self.show(&ty)))
                }
            },
        };
        None
    }

    pub(super) fn record(&mut self, expr: ExprId, path: ExprId, fields: &[FieldValue]) -> Ty {
        let actuals: Vec<Actual<'_>> = fields.iter().map(|field| (Some(&field.name), field.value)).collect();
        match self.record_path(path) {
            Some((ty, variant)) => self.construct(expr, ty, variant, VariantForm::Record, &actuals),
            None => self.check_arguments_after_error(&actuals),
        }
    }

    /// The declaration and field types of a variant, if it is written at `span` in the form that it has.
    pub(super) fn variant(
        &mut self,
        ty: &Ty,
        position: u32,
        form: VariantForm,
        span: Span,
    ) -> Option<(&'a hir::Variant, Vec<Ty>)> {
        let Ty::Named(item, arguments) = ty else { return None };
        let variant = &self.module.data(*item)?.variants[position as usize];
        self.table.spend(variant.fields.len());
        if variant.form == form {
            return Some((variant, self.typing.definitions[item].fields(position, arguments)));
        }
        let name = &variant.name;
        let message = match variant.form {
            VariantForm::Unit => format!("`{name}` has no fields, so it takes no brackets"),
            VariantForm::Tuple => format!("`{name}` has fields without names, so it is written `{name}(...)`"),
            VariantForm::Record => format!("`{name}` has named fields, so it is written `{name} {{ ... }}`"),
        };
        self.report(Diagnostic::error(Code::WrongKind, span, message).with_related(name.span, "declared here"));
        None
    }

    pub(super) fn construct(
        &mut self,
        expr: ExprId,
        ty: Ty,
        position: u32,
        form: VariantForm,
        actuals: &[Actual<'_>],
    ) -> Ty {
        let (span, is_record) = (self.span(expr), form == VariantForm::Record);
        let (Some((variant, types)), Ty::Named(item, arguments)) = (self.variant(&ty, position, form, span), &ty)
        else {
            return self.check_arguments_after_error(actuals);
        };
        let formals = variant.fields.iter().zip(types).map(|(field, ty)| Formal {
            name: is_record.then_some(field.name.text.as_str()),
            ty,
            omission: field.default.map_or(Omission::Error, Omission::Default),
            span: Some(field.name.span.to(self.module.types[field.ty].span)),
        });
        let formals: Vec<_> = formals.collect();
        let subject = &|| format!("`{}`", variant.name);
        let site = CallSite { span, subject, declaration: Some(variant.name.span), receiver: None, is_record };
        let inputs = self.pass(&site, &formals, actuals).unwrap_or_default();
        self.typing.meanings[expr] = Some(Meaning::Construct(position, inputs));
        self.require_bounds(
            *item,
            &Substitution::new(&self.module.items[*item].generics().parameters, arguments),
            span,
        );
        ty
    }
}
