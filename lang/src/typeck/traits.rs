//! Trait bounds: declaring and proving them.

use qlpipe_mir::source::Span;

use super::infer::Kind;
use super::{Checker, Implementation};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{GenericId, ItemId, ItemKind, TypeId, TypeKind};
use crate::resolve::Resolution;
use crate::ty::{Substitution, Ty};

/// The most implementations that one proof can nest.
const MAX_PROOF_DEPTH: u32 = 128;

/// The claim that a type implements a trait.
#[derive(Clone, Debug)]
pub(super) struct Predicate {
    pub implemented: ItemId,
    /// The type, and then the trait's arguments.
    pub head: Vec<Ty>,
    /// Where the bound is written.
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

    pub(super) fn fresh_head(&mut self, implementation: &Implementation) -> Vec<Ty> {
        let arguments = self.fresh_arguments(&self.module.items[implementation.item].generics().parameters);
        implementation.head.iter().map(|ty| ty.substitute(&arguments)).collect()
    }

    pub(super) fn heads_unify(&mut self, implementation: &Implementation, head: &[Ty]) -> bool {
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
}
