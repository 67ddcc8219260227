//! Checks each `impl` against its trait, and that no two overlap.

use foldhash::HashMap;
use qlpipe_mir::source::Span;

use super::traits::Proof;
use super::{Checker, Implementation};
use crate::diagnostic::{Code, Diagnostic, enumerate};
use crate::hir::{FunctionRef, GenericId, ItemId, ItemKind, Receiver};
use crate::ty::{Substitution, Ty};

impl Checker<'_> {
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
