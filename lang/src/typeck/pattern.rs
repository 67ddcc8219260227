//! Patterns.

use super::body::DeferredCheck;
use super::expr::Expectation;
use super::infer::Kind;
use super::path::PathKind;
use super::{Checker, Destructuring};
use crate::diagnostic::{Code, Diagnostic, count, enumerate};
use crate::hir::{ExprId, ExprKind, FieldPattern, LocalId, PatternId, PatternKind, Variant, VariantForm};
use crate::resolve::{Resolution, ValueResolution};
use crate::ty::Ty;

/// Each pattern within another, with the type that it is tried on.
type Parts = Vec<(PatternId, Ty)>;

impl<'a> Checker<'a> {
    pub(super) fn declare_local(&mut self, local: LocalId, ty: &Ty) {
        self.typing.locals[local] = ty.clone();
        self.body.locals.push(local);
    }

    /// Checks the pattern of a `let`, `var` or `for`.
    pub(super) fn irrefutable_pattern(&mut self, pattern: PatternId, ty: &Ty) {
        if self.pattern(pattern, ty) && !self.is_irrefutable(pattern) {
            let error = Diagnostic::error(
                Code::Pattern,
                self.module.patterns[pattern].span,
                "this pattern does not fit every value",
            );
            self.report(error.with_help(match self.module.patterns[pattern].kind {
                PatternKind::Value(_) => "only a name that starts with a lower-case letter or `_` binds",
                _ => "use `match`, which can try others",
            }));
        }
    }

    /// Says whether the pattern is free of errors. Its bindings get types either way.
    pub(super) fn pattern(&mut self, pattern: PatternId, ty: &Ty) -> bool {
        let kind = &self.module.patterns[pattern].kind;
        let is_plain = matches!(kind, PatternKind::Binding(_) | PatternKind::Wildcard);
        let ty =
            if *self.table.shallow(ty) == Ty::Never && !is_plain { self.table.fresh(Kind::Any) } else { ty.clone() };
        self.typing.patterns[pattern] = ty.clone();
        self.body.patterns.push(pattern);
        let parts = self.parts(pattern, &ty);
        let is_valid = parts.is_some();
        let parts = parts.unwrap_or_else(|| kind.children().map(|child| (child, Ty::Error)).collect());
        parts.iter().fold(is_valid, |is_valid, (child, ty)| self.pattern(*child, ty) & is_valid)
    }

    fn parts(&mut self, pattern: PatternId, ty: &Ty) -> Option<Parts> {
        match &self.module.patterns[pattern].kind {
            PatternKind::Error => None,
            PatternKind::Wildcard => Some(Vec::new()),
            PatternKind::Binding(local) => {
                self.declare_local(*local, ty);
                Some(Vec::new())
            }
            PatternKind::Value(value) => self.value_pattern(pattern, *value, ty),
            PatternKind::Tuple(elements) => {
                let parts: Parts = elements.iter().map(|&element| (element, self.table.fresh(Kind::Any))).collect();
                self.require_fit(pattern, &Ty::Tuple(parts.iter().map(|(_, ty)| ty.clone()).collect()), ty)
                    .map(|()| parts)
            }
            PatternKind::Array(elements) => {
                let element = self.table.fresh(Kind::Any);
                self.require_fit(
                    pattern,
                    &Ty::Array(element.clone().into(), Ty::Length(elements.len() as u32).into()),
                    ty,
                )?;
                Some(elements.iter().map(|&pattern| (pattern, element.clone())).collect())
            }
            PatternKind::Variant { path, fields } => self.variant_pattern(pattern, *path, fields, ty),
            PatternKind::Record { path, fields, has_rest } => {
                self.record_pattern(pattern, *path, fields, *has_rest, ty)
            }
        }
    }

    fn require_fit(&mut self, pattern: PatternId, own: &Ty, ty: &Ty) -> Option<()> {
        if self.table.unify(own, ty) {
            return Some(());
        }
        let message = format!("this pattern is for {}, but the value is {}", self.show(own), self.show(ty));
        self.error(Code::TypeMismatch, self.module.patterns[pattern].span, message);
        None
    }

    fn value_pattern(&mut self, pattern: PatternId, value: ExprId, ty: &Ty) -> Option<Parts> {
        let is_path = matches!(self.module.exprs[value].kind, ExprKind::Name(_) | ExprKind::Member { .. });
        let is_global = matches!(
            self.resolutions.paths[value],
            Some(Resolution::Value(ValueResolution::Global(_) | ValueResolution::Constant(_)))
        );
        match self.classify_path(value) {
            PathKind::Error => None,
            PathKind::Variant(own, variant) => {
                self.open_variant(pattern, (own, variant), VariantForm::Unit, ty)?;
                self.destructure(pattern, variant, Vec::new(), &[])
            }
            _ if is_path && !is_global => {
                self.report(self.wrong_kind(value, "a const, static or variant"));
                None
            }
            _ => {
                let own = Some(self.expr(value, Expectation::Any)).filter(|own| *own != Ty::Error)?;
                self.require_fit(pattern, &own, ty)?;
                self.body.deferred_checks.push(DeferredCheck::Comparable(own, self.span(value)));
                Some(Vec::new())
            }
        }
    }

    fn open_variant(
        &mut self,
        pattern: PatternId,
        (own, variant): (Ty, u32),
        form: VariantForm,
        ty: &Ty,
    ) -> Option<(&'a Variant, Vec<Ty>)> {
        self.require_fit(pattern, &own, ty)?;
        self.variant(&own, variant, form, self.module.patterns[pattern].span)
    }

    fn destructure(
        &mut self,
        pattern: PatternId,
        variant: u32,
        fields: Vec<(u32, PatternId)>,
        types: &[Ty],
    ) -> Option<Parts> {
        let parts = fields.iter().map(|&(position, field)| (field, types[position as usize].clone())).collect();
        self.typing.destructurings.insert(pattern, Destructuring { variant, fields });
        Some(parts)
    }

    fn variant_pattern(&mut self, pattern: PatternId, path: ExprId, fields: &[PatternId], ty: &Ty) -> Option<Parts> {
        let (own, position) = self.record_path(path)?;
        let (variant, types) = self.open_variant(pattern, (own, position), VariantForm::Tuple, ty)?;
        if types.len() != fields.len() {
            let message = format!(
                "`{}` has {}, but this pattern has {}",
                variant.name,
                count(types.len(), "field"),
                fields.len()
            );
            let error = Diagnostic::error(Code::Pattern, self.module.patterns[pattern].span, message);
            self.report(error.with_related(variant.name.span, "declared here"));
            return None;
        }
        self.destructure(pattern, position, (0..).zip(fields.iter().copied()).collect(), &types)
    }

    fn record_pattern(
        &mut self,
        pattern: PatternId,
        path: ExprId,
        fields: &[FieldPattern],
        has_rest: bool,
        ty: &Ty,
    ) -> Option<Parts> {
        let (own, position) = self.record_path(path)?;
        let (variant, types) = self.open_variant(pattern, (own, position), VariantForm::Record, ty)?;
        let declared = variant.fields.iter().map(|field| field.name.text.as_str());
        self.table.scan(variant.fields.len() * fields.len());
        let mut found = Vec::new();
        for FieldPattern { name, pattern } in fields {
            let error = match declared.clone().position(|field| field == name.text).map(|at| at as u32) {
                Some(at) if found.iter().all(|(earlier, _)| *earlier != at) => {
                    found.push((at, *pattern));
                    continue;
                }
                Some(_) => Diagnostic::error(Code::Duplicate, name.span, format!("the field `{name}` is given twice")),
                None => Diagnostic::error(
                    Code::UnknownMember,
                    name.span,
                    format!("`{}` has no field `{name}`", variant.name),
                )
                .with_suggestion(&name.text, declared.clone()),
            };
            self.report(error);
            return None;
        }
        let missing: Vec<&str> = declared.filter(|name| !fields.iter().any(|field| field.name.text == *name)).collect();
        if !has_rest && !missing.is_empty() {
            let message = format!("this pattern does not mention {}", enumerate(&missing));
            let error = Diagnostic::error(Code::MissingField, self.module.patterns[pattern].span, message);
            self.report(error.with_help("end it with `..` to leave fields out"));
        }
        self.destructure(pattern, position, found, &types)
    }
}
