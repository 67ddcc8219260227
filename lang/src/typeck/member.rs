//! Names as values, and what follows a `.` or stands in `[ ]`: fields, swizzles, elements and variants.

use super::fold::Value;
use super::infer::Kind;
use super::method::Candidate;
use super::{Checker, DefinitionKind, Instance, Meaning, Primitive, Substitution, Ty};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{ExprId, ExprKind, FunctionRef, ItemId, ItemKind, Literal, Name};
use crate::resolve::{Resolution, ValueResolution};
use qlpipe_mir::source::Span;

const SWIZZLE_LETTERS: [&str; 3] = ["xyzw", "rgba", "stpq"];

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
                return self.choose(&Candidate { method, head: Vec::new() }, name.span);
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

    pub(super) fn no_member(&self, ty: &Ty, what: &str, name: &Name, known: &[String]) -> Diagnostic {
        Diagnostic::error(Code::UnknownMember, name.span, format!("{} has no {what} `{name}`", self.show(ty)))
            .with_label(format!("unknown {what}"))
            .with_suggestion(&name.text, known.iter().map(String::as_str))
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

    /// The type of a field or swizzle of `owner`, if it has one of that name.
    pub(super) fn field(&mut self, expr: ExprId, owner: &Ty, name: &Name) -> Option<Ty> {
        let (meaning, ty) = match owner {
            Ty::Error => return Some(Ty::Error),
            Ty::Vector(component, size) => {
                let parts = SWIZZLE_LETTERS.iter().find_map(|letters| {
                    let position = |letter| letters[..usize::from(*size)].find(letter).map(|at| at as u8);
                    name.text.chars().map(position).collect::<Option<Vec<u8>>>().filter(|parts| parts.len() <= 4)
                })?;
                let ty = Ty::with_width(*component, parts.len() as u8);
                (Meaning::Swizzle(parts), ty)
            }
            Ty::Named(item, arguments) if let ItemKind::Struct(data) = &self.module.items[*item].kind => {
                self.table.scan(data.variants[0].fields.len());
                let position = data.variants[0].fields.iter().position(|field| field.name.text == name.text)?;
                let definition = &self.typing.definitions[item];
                let arguments = Substitution::new(&definition.generics, arguments);
                (Meaning::Field(position as u32), definition.variants[0][position].substitute(&arguments))
            }
            _ => return None,
        };
        self.typing.meanings[expr] = Some(meaning);
        Some(ty)
    }

    fn no_field(&mut self, base: ExprId, owner: &Ty, name: &Name) -> Ty {
        if self.table.kind(owner) == Some(Kind::Any) {
            return self.cannot_infer(base);
        }
        let is_method = self.method_names(owner).contains(&name.text);
        let error = |known: &[String]| self.no_member(owner, "field", name, known);
        self.report(match owner {
            _ if is_method => error(&[]).with_help(format!("`{name}` is a method: call it with `{name}()`")),
            _ if matches!(self.module.exprs[base].kind, ExprKind::Literal(Literal::Integer(_))) => {
                error(&[]).with_help("a `.` before a letter is not part of the number: write `1.0` or `1.0e3`")
            }
            Ty::Vector(_, size) => {
                let [xyzw, rgba, _] = SWIZZLE_LETTERS.map(|letters| &letters[..usize::from(*size)]);
                error(&[]).with_help(format!("a swizzle is up to four letters from `{xyzw}`, or from `{rgba}`"))
            }
            Ty::Named(item, _) => match (self.typing.definitions[item].kind, self.module.data(*item)) {
                (DefinitionKind::Struct, Some(data)) => {
                    error(&data.variants[0].fields.iter().map(|field| field.name.text.clone()).collect::<Vec<_>>())
                }
                (DefinitionKind::Enum, _) => error(&[]).with_help("take a variant apart with `match`"),
                _ => error(&[]).with_help("reach what an opaque type is made of with `as`"),
            },
            _ => error(&[]),
        })
    }

    pub(super) fn index(&mut self, expr: ExprId, base: ExprId, index: ExprId) -> Ty {
        if self.is_type_path(index) {
            let error =
                Diagnostic::error(Code::WrongKind, self.span(index), "an expression cannot have generic arguments");
            return self
                .report(error.with_help("they are inferred; write the type of the result if that is not enough"));
        }
        let (owner, position) = (self.operand(base), self.operand(index));
        let mut is_valid = position != Ty::Error;
        if position != Ty::Never && !self.table.narrow(&position, Kind::Integer) && owner != Ty::Error {
            is_valid = false;
            self.error(
                Code::TypeMismatch,
                self.span(index),
                format!("an index must be an integer, but this is {}", self.show(&position)),
            );
        }
        match &owner {
            Ty::Error => Ty::Error,
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Buffer(element) => Ty::clone(element),
            Ty::Vector(component, _) => Ty::Scalar(*component),
            Ty::Matrix(size) => Ty::Vector(Primitive::F32, *size),
            Ty::Tuple(_) if !is_valid => Ty::Error,
            Ty::Tuple(elements) => self.tuple_element(expr, elements, index),
            _ if self.table.kind(&owner) == Some(Kind::Any) => self.cannot_infer(base),
            _ => self.error(Code::Operator, self.span(base), format!("{} cannot be indexed", self.show(&owner))),
        }
    }

    fn tuple_element(&mut self, expr: ExprId, elements: &[Ty], index: ExprId) -> Ty {
        let span = self.span(index);
        match self.fold(index) {
            Some(Value::Integer(at)) if let Some(ty) = usize::try_from(at).ok().and_then(|at| elements.get(at)) => {
                self.typing.meanings[expr] = Some(Meaning::Field(at as u32));
                ty.clone()
            }
            Some(Value::Integer(at)) => self.error(
                Code::UnknownMember,
                span,
                format!("a tuple of {} has no element {at}", count(elements.len(), "element")),
            ),
            Some(Value::Error) => Ty::Error,
            _ => self.report(
                Diagnostic::error(Code::NotConstant, span, "the index of a tuple must be a constant")
                    .with_help("use an array to choose an element at run time"),
            ),
        }
    }
}
