//! Finds the method that a name means for a type, among its `impl`s, its extensions and its traits.

use qlpipe_mir::source::Span;

use super::path::PathKind;
use super::{Checker, Implementation};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{FunctionRef, ItemId, ItemKind, Name};
use crate::ty::Ty;

/// A method that a type might have.
struct Candidate {
    method: ItemId,
    /// What the parameters of the method's `impl` or trait must be made to fit: the receiver, and any trait arguments.
    head: Vec<Ty>,
}

impl Checker<'_> {
    fn candidates(&mut self, ty: &Ty, name: &str) -> Vec<Candidate> {
        let (module, ty, mut found) = (self.module, &self.table.shallow(ty).clone(), Vec::new());
        let methods = self.methods.get(name).cloned().unwrap_or_default();
        self.table.spend(methods.len());
        let method_of =
            |owner: ItemId| methods.iter().copied().find(|&method| module.items[method].parent == Some(owner));
        let mut assumed = self.body.assumptions.clone();
        assumed
            .retain(|it| method_of(it.implemented).is_some() && self.probe(|this| this.table.unify(&it.head[0], ty)));
        for (at, bound) in assumed.iter().enumerate() {
            if !assumed[..at].iter().any(|other| (other.implemented, &other.head) == (bound.implemented, &bound.head)) {
                found.extend(method_of(bound.implemented).map(|method| Candidate { method, head: bound.head.clone() }));
            }
        }
        for &method in &methods {
            for implementation in self.providers(method, ty) {
                // A trait's method is only the default for an implementation that lacks its own.
                let is_chosen = module.items[method].parent == Some(implementation.item)
                    || method_of(implementation.item).is_none();
                let is_assumed = assumed.iter().any(|bound| Some(bound.implemented) == implementation.implemented);
                if is_chosen && !is_assumed && self.may_apply(&implementation, ty) {
                    found.push(Candidate { method, head: vec![ty.clone()] });
                }
            }
        }
        found
    }

    /// The `impl` that declares a method, or the `impl`s of the trait that does, without those that cannot match `ty`.
    fn providers(&self, method: ItemId, ty: &Ty) -> Vec<Implementation> {
        let (all, parent) = (&self.typing.implementations, self.module.items[method].parent);
        let (pool, of_trait) = match all.binary_search_by_key(&parent, |it| Some(it.item)) {
            Ok(at) => (&all[at..=at], false),
            Err(_) => (&all[..], true),
        };
        self.table.scan(pool.len());
        let could_fit = |target: &Ty| {
            matches!(target, Ty::Generic(_) | Ty::Error) || matches!(ty, Ty::Variable(_)) || target.has_shape_of(ty)
        };
        pool.iter().filter(|it| (!of_trait || it.implemented == parent) && could_fit(&it.head[0])).cloned().collect()
    }

    /// The names that could follow a value of this type and a `.`, as a call.
    pub(super) fn method_names(&mut self, ty: &Ty) -> Vec<String> {
        if !self.diagnostics.has_room() {
            return Vec::new();
        }
        let mut names: Vec<&str> = self.methods.keys().copied().collect();
        names.retain(|name| !self.candidates(ty, name).is_empty());
        let builtins = Builtin::methods().filter(|method| ty.has_builtin(*method));
        names.into_iter().map(str::to_owned).chain(builtins.map(|method| method.name().to_owned())).collect()
    }

    fn is_visible(&self, method: ItemId, from: Span) -> bool {
        let item = &self.module.items[method];
        let is_inherent =
            |parent| matches!(&self.module.items[parent].kind, ItemKind::Impl(it) if it.implemented.is_none());
        item.is_public || item.span.file == from.file || !item.parent.is_some_and(is_inherent)
    }

    fn is_extension(&self, method: ItemId) -> bool {
        let parent = self.module.items[method].parent.map(|parent| &self.module.items[parent].kind);
        matches!(parent, Some(ItemKind::Impl(it)) if it.is_extend)
    }

    /// The declared method or associated function of a type, if it has any of that name.
    pub(super) fn method(&mut self, ty: &Ty, name: &Name) -> Option<PathKind> {
        let mut found = self.candidates(ty, &name.text);
        if found.len() > 1
            && let Some(kind) = self.table.kind(ty)
        {
            let snapshot = self.table.snapshot();
            self.table.unify(ty, &kind.fallback());
            match self.candidates(ty, &name.text) {
                fewer if fewer.is_empty() => self.table.roll_back(snapshot),
                fewer => found = fewer,
            }
        }
        let declared =
            |candidate: &Candidate| self.module.items[candidate.method].name().map_or(name.span, |name| name.span);
        let hidden = declared(found.first()?);
        found.retain(|candidate| self.is_visible(candidate.method, name.span));
        // `extend` adds to a type and never overrides, so that it cannot change what other code means.
        if found.iter().any(|candidate| !self.is_extension(candidate.method)) {
            found.retain(|candidate| !self.is_extension(candidate.method));
        }
        let error = match &found[..] {
            [only] => return Some(self.instantiate_method(only.method, &only.head, name.span)),
            [] => Diagnostic::error(Code::Private, name.span, format!("the method `{name}` is private"))
                .with_related(hidden, "declared here without `pub`"),
            several => {
                let message = format!("{} has {} called `{name}`", self.show(ty), count(several.len(), "method"));
                let error = Diagnostic::error(Code::Ambiguous, name.span, message).with_label("ambiguous");
                several
                    .iter()
                    .fold(error, |error, candidate| error.with_related(declared(candidate), "it could be this"))
            }
        };
        self.report(error);
        Some(PathKind::Error)
    }

    /// An instance of a method, whose `impl` or trait is unified with the start of `given`.
    pub(super) fn instantiate_method(&mut self, method: ItemId, given: &[Ty], span: Span) -> PathKind {
        let item = &self.module.items[method];
        let (ItemKind::Function(_), Some(parent)) = (&item.kind, item.parent) else { return PathKind::Error };
        let instance = self.instance(FunctionRef::Item(method), span);
        let head: Vec<Ty> = match self.module.items[parent].kind {
            ItemKind::Trait(_) => instance.arguments.0.iter().map(|(_, ty)| ty.clone()).collect(),
            _ => vec![self.expansion(parent, span).substitute(&instance.arguments)],
        };
        self.table.unify_all(&head, given);
        PathKind::Function(instance)
    }
}
