//! Names and paths: variables, constants, functions, variants and the members of a type or trait.

use qlpipe_mir::source::Span;

use super::infer::Kind;
use super::{Checker, Instance, Meaning};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, FunctionRef, ItemId, ItemKind, Name};
use crate::resolve::{Resolution, ValueResolution};
use crate::ty::Ty;

/// What a path refers to, where it may be something other than a value.
pub(super) enum PathKind {
    /// A variant of this type.
    Variant(Ty, u32),
    Function(Instance),
    Builtin(Builtin),
    /// None of those. The expression has not been checked.
    Other,
    Error,
}

/// A built-in is overloaded, so it cannot be used as a value.
fn uncalled(builtin: Builtin, span: Span) -> Diagnostic {
    let name = builtin.name();
    let error = Diagnostic::error(Code::WrongKind, span, format!("the built-in `{name}` can only be called"));
    match builtin {
        Builtin::Discard | Builtin::Barrier => error.with_help(format!("write `{name}()`")),
        _ => error.with_help(format!("wrap it in a closure, such as `(x) => {name}(x)`")),
    }
}

impl Checker<'_> {
    pub(super) fn is_type_path(&self, expr: ExprId) -> bool {
        match &self.resolutions.paths[expr] {
            Some(Resolution::Type(_) | Resolution::Trait(_)) => true,
            Some(Resolution::Generic(generic)) => !self.lengths.contains_key(generic),
            _ => false,
        }
    }

    pub(super) fn classify_path(&mut self, expr: ExprId) -> PathKind {
        let span = self.span(expr);
        match (&self.resolutions.paths[expr], &self.module.exprs[expr].kind) {
            (Some(Resolution::Error), _) => PathKind::Error,
            (Some(Resolution::Value(value)), _) => match *value {
                ValueResolution::Function(function) => PathKind::Function(self.instance(function, span)),
                ValueResolution::Builtin(builtin) => PathKind::Builtin(builtin),
                ValueResolution::Variant(item, variant) => {
                    PathKind::Variant(Ty::Named(item, self.generic_arguments(expr, item, None, span).into()), variant)
                }
                ValueResolution::Local(_) | ValueResolution::Global(_) | ValueResolution::Constant(_) => {
                    PathKind::Other
                }
            },
            (None, ExprKind::Member { base, name }) if self.is_type_path(*base) => self.associated(*base, name),
            _ => PathKind::Other,
        }
    }

    pub(super) fn instance(&mut self, function: FunctionRef, span: Span) -> Instance {
        let generics = self.typing.signatures[&function].generics.clone();
        Instance { function, arguments: self.instantiate(&generics, span) }
    }

    /// `Type.name` or `Trait.name`.
    fn associated(&mut self, base: ExprId, name: &Name) -> PathKind {
        let module = self.module;
        if let Some(Resolution::Trait(item)) = self.resolutions.paths[base] {
            self.table.scan(module.items[item].methods().len());
            let methods =
                module.items[item].methods().iter().filter_map(|&it| Some((it, &module.items[it].name()?.text)));
            if let Some((method, _)) = methods.clone().find(|(_, known)| **known == name.text) {
                return self.instantiate_method(method, &[], name.span);
            }
            let error = Diagnostic::error(Code::UnknownMember, name.span, format!("the trait has no method `{name}`"));
            self.report(error.with_suggestion(&name.text, methods.map(|(_, name)| name.as_str())));
            return PathKind::Error;
        }
        let ty = self.named_type(base, None, self.span(base));
        let variants = match &ty {
            Ty::Error => return PathKind::Error,
            Ty::Named(item, _) if let ItemKind::Enum(data) = &module.items[*item].kind => &data.variants[..],
            _ => &[],
        };
        self.table.scan(variants.len());
        if let Some(position) = variants.iter().position(|variant| variant.name.text == name.text) {
            return PathKind::Variant(ty, position as u32);
        }
        self.method(&ty, name).unwrap_or_else(|| {
            let what = if variants.is_empty() { "function" } else { "variant" };
            let mut known = self.method_names(&ty);
            known.extend(variants.iter().map(|variant| variant.name.text.clone()));
            self.report(self.no_member(&ty, what, name, &known));
            PathKind::Error
        })
    }

    pub(super) fn path_or_field(&mut self, expr: ExprId) -> Ty {
        let span = self.span(expr);
        let (meaning, ty) =
            match (self.classify_path(expr), &self.resolutions.paths[expr], &self.module.exprs[expr].kind) {
                (PathKind::Error, ..) => return Ty::Error,
                (PathKind::Function(instance), ..) => return self.function_value(expr, instance),
                (PathKind::Variant(ty, variant), ..) => return self.variant_value(expr, ty, variant),
                (PathKind::Builtin(builtin), ..) => return self.report(uncalled(builtin, span)),
                (_, Some(Resolution::Value(ValueResolution::Local(local))), _) => {
                    (Meaning::Local(*local), self.typing.locals[*local].clone())
                }
                (_, Some(Resolution::Value(ValueResolution::Global(item))), _) => {
                    (Meaning::Global(*item), self.global(*item, span))
                }
                (_, Some(Resolution::Value(ValueResolution::Constant(_))), _) => return self.table.fresh(Kind::Float),
                (_, Some(Resolution::Generic(generic)), _) => {
                    (Meaning::Length(*generic), self.table.fresh(Kind::Number))
                }
                (_, None, ExprKind::Member { base, name }) => {
                    let owner = self.operand(*base);
                    let member =
                        self.field(expr, &owner, name).or_else(|| self.bound_method(expr, *base, &owner, name));
                    return member.unwrap_or_else(|| self.no_field(*base, &owner, name));
                }
                _ => return self.report(self.wrong_kind(expr, "a value")),
            };
        self.typing.meanings[expr] = Some(meaning);
        ty
    }

    fn global(&mut self, item: ItemId, span: Span) -> Ty {
        let global = self.module.global(item);
        let Some(ty) = self.typing.globals.get(&item).cloned() else {
            let error =
                Diagnostic::error(Code::Cycle, span, format!("the type of `{}` depends on itself", global.name));
            return self.report(error.with_related(global.name.span, "declared here with no type"));
        };
        match global.value {
            // A closure reads it only when it is called.
            _ if self.body.frame.closure.is_some() => {}
            _ if global.is_uniform() && self.body.is_constant => {
                let error = Diagnostic::error(
                    Code::NotConstant,
                    span,
                    format!("a constant cannot read the uniform `{}`", global.name),
                );
                self.report(
                    error.with_help("compute the value in a function; what depends only on uniforms costs little"),
                );
            }
            value => value.into_iter().for_each(|value| self.depend(value, span)),
        }
        ty
    }
}
