//! Turns written types into [`Ty`]s.

use foldhash::HashMap;
use qlpipe_mir::source::Span;

use super::Checker;
use super::fold::Value;
use super::infer::Kind;
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{ExprId, ExprKind, GenericId, ItemId, ItemKind, MAX_DEPTH, Module, TypeId, TypeKind};
use crate::resolve::{Resolution, Resolutions, TypeResolution, ValueResolution};
use crate::ty::{Substitution, Ty};

const MAX_LENGTH: i128 = 1 << 24;

/// The parameters that are used as lengths, or are passed on to one that is.
pub(super) fn length_parameters(module: &Module, resolutions: &Resolutions) -> HashMap<GenericId, Span> {
    let mut passed_to = HashMap::<GenericId, Vec<(GenericId, Span)>>::default();
    for ty in module.types.values() {
        if let TypeKind::Named { path, arguments } = &ty.kind
            && let Some(Resolution::Type(TypeResolution::Item(item)) | Resolution::Trait(item)) =
                resolutions.paths[*path]
        {
            for (&parameter, &argument) in module.items[item].generics().parameters.iter().zip(arguments) {
                if let TypeKind::Named { path, .. } = module.types[argument].kind
                    && let Some(Resolution::Generic(generic)) = resolutions.paths[path]
                {
                    passed_to.entry(parameter).or_default().push((generic, module.types[argument].span));
                }
            }
        }
    }
    let mut lengths = resolutions.lengths.clone();
    let mut pending: Vec<GenericId> = lengths.keys().copied().collect();
    pending.sort();
    while let Some(parameter) = pending.pop() {
        for (generic, span) in passed_to.remove(&parameter).unwrap_or_default() {
            lengths.entry(generic).or_insert(span);
            pending.push(generic);
        }
    }
    lengths
}

impl Checker<'_> {
    /// Checks one level deeper, within the depth limit. Aliases and pending closures nest deeper than the source does.
    pub(super) fn nested(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Ty) -> Ty {
        if self.is_aborted(span) {
            return Ty::Error;
        }
        if self.depth > MAX_DEPTH {
            return self.error(Code::Limit, span, "too many definitions lead here, one through another");
        }
        self.depth += 1;
        let ty = check(self);
        self.depth -= 1;
        self.bounded(ty, span)
    }

    /// The type, unless it is too large to work with.
    pub(super) fn bounded(&mut self, ty: Ty, span: Span) -> Ty {
        if ty.children().next().is_some() {
            self.table.contains(&ty, |_| false);
        }
        if self.table.take_overflow() { self.error(Code::Limit, span, "the type of this is too large") } else { ty }
    }

    pub(super) fn written(&mut self, id: TypeId) -> Ty {
        let written = &self.module.types[id];
        self.nested(written.span, |this| match &written.kind {
            TypeKind::Error => Ty::Error,
            TypeKind::Named { path, arguments } => this.named_type(*path, Some(arguments), written.span),
            TypeKind::Tuple(elements) => Ty::Tuple(elements.iter().map(|&element| this.written(element)).collect()),
            TypeKind::Array { element, length } => {
                Ty::Array(this.written(*element).into(), this.length(*length).into())
            }
            TypeKind::Function { parameters, result } => {
                Ty::Function(parameters.iter().map(|&it| this.written(it)).collect(), this.written(*result).into())
            }
            TypeKind::Length(_) => this.error(Code::WrongKind, written.span, "expected a type, found a number"),
        })
    }

    /// The last name of a path.
    pub(super) fn path_name(&self, path: ExprId) -> &str {
        match &self.module.exprs[path].kind {
            ExprKind::Name(name) | ExprKind::Member { name, .. } => &name.text,
            _ => "_",
        }
    }

    pub(super) fn wrong_kind(&self, path: ExprId, expected: &str) -> Diagnostic {
        let found = self.resolutions.paths[path].as_ref().map_or("a member", Resolution::description);
        let message = format!("expected {expected}, but `{}` is {found}", self.path_name(path));
        Diagnostic::error(Code::WrongKind, self.span(path), message).with_label(format!("not {expected}"))
    }

    /// The type that a path names. In an expression or pattern there are no `arguments`, and they are inferred.
    pub(super) fn named_type(&mut self, path: ExprId, arguments: Option<&[TypeId]>, span: Span) -> Ty {
        let (module, resolutions) = (self.module, self.resolutions);
        let plain = match &resolutions.paths[path] {
            Some(Resolution::Error) => return Ty::Error,
            Some(Resolution::Type(TypeResolution::Item(item))) => {
                let arguments = self.generic_arguments(path, *item, arguments, span);
                return match &module.items[*item].kind {
                    ItemKind::Alias(alias) if !alias.is_opaque => self
                        .expansion(*item, span)
                        .substitute(&Substitution::new(&alias.generics.parameters, &arguments)),
                    _ => Ty::Named(*item, arguments.into()),
                };
            }
            Some(Resolution::Type(TypeResolution::Container(container))) => {
                return match arguments {
                    None => container.of(self.table.fresh(Kind::Any)),
                    Some(&[element]) => container.of(self.written(element)),
                    Some(other) => self.wrong_argument_count(path, 1, other.len(), span),
                };
            }
            Some(Resolution::Type(TypeResolution::This(item))) => self.expansion(*item, span),
            Some(Resolution::Type(TypeResolution::Builtin(ty))) => ty.clone(),
            Some(Resolution::Generic(generic)) => match self.lengths.get(generic) {
                None => Ty::Generic(*generic),
                Some(&used) => {
                    return self.report(self.wrong_kind(path, "a type").with_related(used, "it is a length here"));
                }
            },
            _ => return self.no_type(path),
        };
        match arguments {
            Some(arguments) if !arguments.is_empty() => self.wrong_argument_count(path, 0, arguments.len(), span),
            _ => plain,
        }
    }

    fn no_type(&mut self, path: ExprId) -> Ty {
        let error = self.wrong_kind(path, "a type");
        let mut names = crate::resolve::builtin_types().map(|ty| ty.display(self.module));
        self.report(match names.find(|name| name.eq_ignore_ascii_case(self.path_name(path))) {
            Some(name) => error.with_help(format!("the type is written `{name}`")),
            None if matches!(self.resolutions.paths[path], Some(Resolution::Trait(_))) => {
                error.with_help(format!("use a generic parameter with a bound, as in `[T: {}]`", self.path_name(path)))
            }
            None => error,
        })
    }

    fn wrong_argument_count(&mut self, path: ExprId, wanted: usize, given: usize, span: Span) -> Ty {
        let message = format!("`{}` takes {}, not {given}", self.path_name(path), count(wanted, "generic argument"));
        self.error(Code::Arguments, span, message)
    }

    /// One argument for each parameter of `item`.
    pub(super) fn generic_arguments(
        &mut self,
        path: ExprId,
        item: ItemId,
        written: Option<&[TypeId]>,
        span: Span,
    ) -> Vec<Ty> {
        let parameters = &self.module.items[item].generics().parameters;
        match written {
            None => self.instantiate(parameters, span).0.into_iter().map(|(_, ty)| ty).collect(),
            Some(written) if written.len() == parameters.len() => parameters
                .iter()
                .zip(written)
                .map(|(parameter, &argument)| self.generic_argument(*parameter, argument))
                .collect(),
            Some(written) => {
                vec![self.wrong_argument_count(path, parameters.len(), written.len(), span); parameters.len()]
            }
        }
    }

    fn generic_argument(&mut self, parameter: GenericId, argument: TypeId) -> Ty {
        let written = &self.module.types[argument];
        match &written.kind {
            _ if !self.lengths.contains_key(&parameter) => self.written(argument),
            TypeKind::Error => Ty::Error,
            TypeKind::Length(length) => self.length(*length),
            TypeKind::Named { path, arguments }
                if arguments.is_empty() && !matches!(self.resolutions.paths[*path], Some(Resolution::Type(_))) =>
            {
                self.length(*path)
            }
            _ => self.error(Code::WrongKind, written.span, "expected a length, found a type"),
        }
    }

    /// What an alias, or the `Self` of an `impl`, stands for in terms of its own parameters.
    pub(super) fn expansion(&mut self, item: ItemId, used_at: Span) -> Ty {
        if let Some(ty) = self.typing.expansions.get(&item) {
            return ty.clone();
        }
        if !self.expanding.insert(item) {
            return self.error(Code::Cycle, used_at, "this type is defined in terms of itself");
        }
        let ty = match &self.module.items[item].kind {
            ItemKind::Alias(alias) => self.written(alias.ty),
            ItemKind::Impl(implementation) => self.written(implementation.target),
            _ => Ty::Error,
        };
        self.expanding.remove(&item);
        self.typing.expansions.insert(item, ty.clone());
        ty
    }

    /// The length of an array: a length parameter, or something that folds to an integer.
    pub(super) fn length(&mut self, expr: ExprId) -> Ty {
        if let Some(Resolution::Generic(generic)) = self.resolutions.paths[expr] {
            return Ty::Generic(generic);
        }
        let span = self.span(expr);
        match self.fold_exactly(expr) {
            Some(Value::Integer(length @ 0..=MAX_LENGTH)) => Ty::Length(length as u32),
            Some(Value::Integer(length)) => {
                self.error(Code::Limit, span, format!("a length must be from 0 to {MAX_LENGTH}, but this is {length}"))
            }
            Some(Value::Error) => Ty::Error,
            Some(_) => self.error(Code::TypeMismatch, span, "a length must be an integer"),
            None => {
                let error = Diagnostic::error(Code::NotConstant, span, "this length is not a constant");
                self.report(error.with_help(match self.resolutions.paths[expr] {
                    Some(Resolution::Value(ValueResolution::Global(item))) if self.module.global(item).is_uniform() => {
                        "a uniform changes at run time; use a `Slice` for data of any length"
                    }
                    _ => "a length is a length parameter alone, or is computed from literals and consts with no loop or `var`",
                }))
            }
        }
    }
}
