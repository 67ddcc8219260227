//! Trait bounds: declaring and proving them, and checking each `impl` against its trait.

use foldhash::HashMap;

use super::infer::Kind;
use super::{Checker, Implementation, Substitution, Ty};
use crate::diagnostic::{Code, Diagnostic, enumerate};
use crate::hir::{FunctionRef, GenericId, ItemId, ItemKind, Receiver, TypeId, TypeKind};
use crate::resolve::Resolution;
use qlpipe_mir::source::Span;

/// The most implementations that one proof can nest.
const MAX_PROOF_DEPTH: u32 = 128;

/// The claim that a type implements a trait.
#[derive(Clone, Debug)]
pub(super) struct Predicate {
    pub implemented: ItemId,
    /// The type, and then the trait's arguments.
    pub head: Vec<Ty>,
    /// The bound that says so.
    pub span: Span,
}

impl Predicate {
    pub fn substitute(&self, substitution: &Substitution) -> Self {
        Self { head: self.head.iter().map(|ty| ty.substitute(substitution)).collect(), ..*self }
    }
}

/// In order from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Proof {
    Fails,
    /// It depends on types that are not known yet.
    Undecided,
    Holds,
}

impl Checker<'_> {
    /// The predicate that `subject` implements the trait `written`.
    pub(super) fn predicate(&mut self, subject: Ty, written: TypeId) -> Option<Predicate> {
        let (kind, span) = (&self.module.types[written].kind, self.module.types[written].span);
        match kind {
            TypeKind::Named { path, arguments } => match self.resolutions.paths[*path] {
                Some(Resolution::Trait(implemented)) => {
                    let arguments = self.generic_arguments(*path, implemented, Some(arguments), span);
                    return Some(Predicate {
                        implemented,
                        head: [subject].into_iter().chain(arguments).collect(),
                        span,
                    });
                }
                Some(Resolution::Error) => Ty::Error,
                _ => self.report(self.wrong_kind(*path, "a trait")),
            },
            TypeKind::Error => Ty::Error,
            _ => self.error(Code::WrongKind, span, "expected a trait, found a type"),
        };
        None
    }

    pub(super) fn declare_bounds(&mut self, id: ItemId) {
        let item = &self.module.items[id];
        let mut predicates = Vec::new();
        if let ItemKind::Trait(declared) = &item.kind {
            let head = self.inherited_generics(id).into_iter().map(Ty::Generic).collect();
            predicates.push(Predicate { implemented: id, head, span: declared.name.span });
        }
        for bound in &item.generics().bounds {
            let subject = self.written(bound.subject);
            predicates.extend(bound.traits.iter().filter_map(|&written| self.predicate(subject.clone(), written)));
        }
        if !predicates.is_empty() {
            self.predicates.insert(id, predicates);
        }
    }

    /// The bounds of an item and of its parent.
    pub(super) fn bounds_of(&self, item: ItemId) -> Vec<Predicate> {
        let owners = self.module.items[item].parent.into_iter().chain([item]);
        owners.filter_map(|owner| self.predicates.get(&owner)).flatten().cloned().collect()
    }

    pub(super) fn fresh_arguments(&mut self, generics: &[GenericId]) -> Substitution {
        Substitution(generics.iter().map(|&generic| (generic, self.table.fresh(Kind::Any))).collect())
    }

    /// Runs a trial whose effects on inference are undone.
    pub(super) fn probe<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        let snapshot = self.table.snapshot();
        let result = trial(self);
        self.table.roll_back(snapshot);
        result
    }

    /// Unifies the start of an implementation's head with `head`, and says whether its own bounds then hold.
    pub(super) fn apply(&mut self, implementation: &Implementation, head: &[Ty], budget: &mut u32) -> Proof {
        let arguments = self.fresh_arguments(&self.module.items[implementation.item].generics().parameters);
        let own: Vec<Ty> = implementation.head.iter().map(|ty| ty.substitute(&arguments)).collect();
        if !self.table.unify_all(&own, head) {
            return Proof::Fails;
        }
        let bounds = self.bounds_of(implementation.item);
        bounds
            .iter()
            .map(|bound| self.prove_within(&bound.substitute(&arguments), budget))
            .min()
            .unwrap_or(Proof::Holds)
    }

    pub(super) fn may_apply(&mut self, implementation: &Implementation, ty: &Ty) -> bool {
        self.probe(|this| this.apply(implementation, std::slice::from_ref(ty), &mut { MAX_PROOF_DEPTH }))
            != Proof::Fails
    }

    /// Where only one assumption or implementation could fit, this infers what makes it fit.
    pub(super) fn prove(&mut self, predicate: &Predicate) -> Proof {
        self.prove_within(predicate, &mut { MAX_PROOF_DEPTH })
    }

    fn prove_within(&mut self, predicate: &Predicate, budget: &mut u32) -> Proof {
        let head = &predicate.head;
        if head.iter().any(|ty| self.table.has_error(ty)) {
            return if self.table.take_overflow() { Proof::Fails } else { Proof::Holds };
        }
        if self.table.kind(&head[0]) == Some(Kind::Any) {
            return Proof::Undecided;
        }
        let Some(left) = budget.checked_sub(1) else { return Proof::Fails };
        *budget = left;

        let mut assumed = self.body.assumptions.clone();
        assumed.retain(|it| {
            it.implemented == predicate.implemented && self.probe(|this| this.table.unify_all(&it.head, head))
        });
        if let Some(first) = assumed.first() {
            let is_clear = assumed.iter().all(|other| other.head == first.head);
            return if is_clear && self.table.unify_all(&first.head, head) { Proof::Holds } else { Proof::Undecided };
        }
        self.table.scan(self.typing.implementations.len());
        let of_trait = self.typing.implementations.iter().filter(|it| it.implemented == Some(predicate.implemented));
        let mut fitting: Vec<Implementation> = of_trait.cloned().collect();
        fitting.retain(|it| self.probe(|this| this.heads_unify(it, head)));
        match &fitting[..] {
            [] => Proof::Fails,
            [only] => self.apply(only, head, budget),
            _ if head.iter().any(|ty| self.table.contains(ty, |part| matches!(part, Ty::Variable(_)))) => {
                Proof::Undecided
            }
            // The overlap has been reported.
            _ => Proof::Holds,
        }
    }

    fn fresh_head(&mut self, implementation: &Implementation) -> Vec<Ty> {
        let arguments = self.fresh_arguments(&self.module.items[implementation.item].generics().parameters);
        implementation.head.iter().map(|ty| ty.substitute(&arguments)).collect()
    }

    fn heads_unify(&mut self, implementation: &Implementation, head: &[Ty]) -> bool {
        self.table.spend(4);
        let own = self.fresh_head(implementation);
        self.table.unify_all(&own, head)
    }

    pub(super) fn unmet(&self, predicate: &Predicate, span: Span) -> Diagnostic {
        let wanted = self.show(&Ty::Named(predicate.implemented, predicate.head[1..].into()));
        let subject = self.show(&predicate.head[0]);
        let error = Diagnostic::error(Code::Trait, span, format!("{subject} does not implement {wanted}"))
            .with_related(predicate.span, "required by this");
        match self.table.shallow(&predicate.head[0]) {
            Ty::Generic(_) => error.with_help(format!("add the bound {wanted} to {subject}")),
            _ => error,
        }
    }

    pub(super) fn check_implementations(&mut self) {
        let mut earlier = HashMap::<ItemId, Vec<Implementation>>::default();
        for implementation in self.typing.implementations.clone() {
            let ItemKind::Impl(written) = &self.module.items[implementation.item].kind else { continue };
            if implementation.head.iter().any(|ty| self.table.has_error(ty)) {
                continue;
            }
            for &generic in &written.generics.parameters {
                if !implementation.head.iter().any(|ty| ty.contains(&|part| *part == Ty::Generic(generic))) {
                    let name = &self.module.generics[generic].name;
                    self.error(
                        Code::Declaration,
                        name.span,
                        format!("nothing in the head of this `impl` decides `{name}`"),
                    );
                }
            }
            let Some(implemented) = implementation.implemented else { continue };
            let (span, head) = (self.head_span(implementation.item), self.fresh_head(&implementation));
            let others = earlier.entry(implemented).or_default();
            if let Some(other) = others.iter().find(|other| self.probe(|this| this.heads_unify(other, &head))) {
                let error =
                    Diagnostic::error(Code::Ambiguous, span, "this implementation overlaps another of the same trait");
                self.report(error.with_related(self.head_span(other.item), "the other is here"));
            }
            self.check_against_trait(&implementation, implemented);
            others.push(implementation);
        }
    }

    fn head_span(&self, item: ItemId) -> Span {
        let item = &self.module.items[item];
        if let ItemKind::Impl(written) = &item.kind {
            item.span.to(self.module.types[written.target].span)
        } else {
            item.span
        }
    }

    fn check_against_trait(&mut self, implementation: &Implementation, implemented: ItemId) {
        let (module, span) = (self.module, self.head_span(implementation.item));
        let arguments = Substitution::new(&self.inherited_generics(implemented), &implementation.head);
        self.body.assumptions = self.bounds_of(implementation.item);
        for bound in self.bounds_of(implemented).iter().skip(1).map(|bound| bound.substitute(&arguments)) {
            if self.prove(&bound) != Proof::Holds {
                self.report(self.unmet(&bound, span));
            }
        }
        self.table
            .scan(module.items[implemented].methods().len() * (module.items[implementation.item].methods().len() + 1));
        let named =
            |owner: ItemId| module.items[owner].methods().iter().filter_map(|&it| Some((it, module.items[it].name()?)));
        let is_required = |method| matches!(&module.items[method].kind, ItemKind::Function(it) if it.body.is_none());
        let missing: Vec<&str> = named(implemented)
            .filter(|(method, name)| {
                is_required(*method) && !named(implementation.item).any(|(_, own)| own.text == name.text)
            })
            .map(|(_, name)| name.text.as_str())
            .collect();
        if !missing.is_empty() {
            self.error(Code::Trait, span, format!("this implementation lacks {}", enumerate(&missing)));
        }
        for (method, name) in named(implementation.item) {
            match named(implemented).find(|(_, declared)| declared.text == name.text) {
                Some((declared, _)) => self.compare_methods(method, declared, &arguments),
                None => {
                    let error = Diagnostic::error(Code::Trait, name.span, format!("the trait has no method `{name}`"))
                        .with_help("move it to an `impl` block without a trait")
                        .with_suggestion(&name.text, named(implemented).map(|(_, name)| name.text.as_str()));
                    self.report(error);
                }
            }
        }
    }

    fn compare_methods(&mut self, method: ItemId, declared: ItemId, outer: &Substitution) {
        let module = self.module;
        let (ItemKind::Function(own), ItemKind::Function(wanted)) =
            (&module.items[method].kind, &module.items[declared].kind)
        else {
            return;
        };
        let mut arguments = outer.clone();
        let renamed = own.generics.parameters.iter().map(|&generic| Ty::Generic(generic));
        arguments.0.extend(wanted.generics.parameters.iter().copied().zip(renamed));
        let type_of = |item| {
            let signature = &self.typing.signatures[&FunctionRef::Item(item)];
            Ty::Function(signature.parameters.as_slice().into(), signature.result.clone().into())
        };
        let (found, expected) = (type_of(method), type_of(declared).substitute(&arguments));
        let kinds =
            |generics: &[GenericId]| generics.iter().map(|it| self.lengths.contains_key(it)).collect::<Vec<_>>();
        let difference = if own.receiver != wanted.receiver {
            Some(match wanted.receiver {
                None => "expected no `self`".to_owned(),
                Some(Receiver::Value) => "expected it to take `self`".to_owned(),
                Some(Receiver::Var) => "expected it to take `var self`".to_owned(),
            })
        } else if kinds(&own.generics.parameters) != kinds(&wanted.generics.parameters) {
            Some("the generic parameters differ".to_owned())
        } else if !self.table.unify(&found, &expected) {
            Some(format!("expected {}, found {}", self.show(&expected), self.show(&found)))
        } else {
            None
        };
        if let Some(difference) = difference {
            let error = Diagnostic::error(
                Code::Trait,
                own.header,
                format!("`{}` differs from its declaration in the trait", own.name),
            );
            self.report(error.with_label(difference).with_related(wanted.header, "declared here"));
            return;
        }
        let outer_assumptions = self.body.assumptions.len();
        let granted = self.predicates.get(&declared).into_iter().flatten();
        self.body.assumptions.extend(granted.map(|bound| bound.substitute(&arguments)));
        for bound in self.predicates.get(&method).cloned().unwrap_or_default() {
            if self.prove(&bound) != Proof::Holds {
                let error = Diagnostic::error(Code::Trait, bound.span, "the trait's method does not have this bound");
                self.report(error.with_related(wanted.header, "declared here"));
            }
        }
        self.body.assumptions.truncate(outer_assumptions);
    }
}
