//! Checks one body: a function, an initialiser or a default, with the closures in it.

use foldhash::HashMap;
use qlpipe_mir::source::Span;

use super::expr::Expectation;
use super::infer::Kind;
use super::traits::{Predicate, Proof};
use super::{Callee, Checker, Meaning, cycles};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, GenericId, Global, ItemId, ItemKind, Literal, LocalId, PatternId};
use crate::resolve::{Resolution, ValueResolution};
use crate::ty::{Primitive, Substitution, Ty};

/// What `return`, `break` and `continue` can reach.
#[derive(Default)]
pub(super) struct Frame {
    pub closure: Option<ExprId>,
    /// Absent in an initialiser or default.
    pub result: Option<Ty>,
    /// Whether each loop around here has a `break`.
    pub loops: Vec<bool>,
    pub in_defer: bool,
}

/// A check that is deferred until every type is known.
pub(super) enum DeferredCheck {
    Comparable(Ty, Span),
    Printable(ExprId),
    Domain(Builtin, Ty, Span),
    Exhaustive(ExprId),
}

#[derive(Default)]
pub(super) struct Body {
    /// The initialiser or default that is being checked.
    root: Option<ExprId>,
    pub is_constant: bool,
    pub frame: Frame,
    /// The bounds that hold here.
    pub assumptions: Vec<Predicate>,
    /// The bounds that have yet to be shown, and where they are needed.
    obligations: Vec<(Predicate, Span)>,
    /// Closures, with their types, whose bodies are checked once their parameter types are known.
    pub pending_closures: Vec<(ExprId, Ty)>,
    /// For each immutable binding, the `let` that made it.
    pub initialisers: HashMap<LocalId, (PatternId, ExprId)>,
    /// Preferred types for some variables, used if nothing else constrains them.
    pub preferences: Vec<(Ty, Ty)>,
    /// Variables for lengths, which have no fallback.
    lengths: Vec<(Ty, GenericId, Span)>,
    pub deferred_checks: Vec<DeferredCheck>,
    pub exprs: Vec<ExprId>,
    pub patterns: Vec<PatternId>,
    pub locals: Vec<LocalId>,
}

impl Checker<'_> {
    pub(super) fn check_bodies(&mut self) {
        let module = self.module;
        self.infer_globals();
        for item in self.reachable_items() {
            for id in module.functions_of(item) {
                let (function, signature) = (module.function(id), self.typing.signatures[&id].clone());
                for (parameter, ty) in function.parameters.iter().zip(&signature.parameters) {
                    if let Some(default) = parameter.default {
                        self.check_value(item, default, ty);
                    }
                }
                if let Some(body) = function.body {
                    let frame = Frame { result: Some(signature.result.clone()), ..Frame::default() };
                    self.check_body(
                        item,
                        Body { frame, ..Body::default() },
                        body,
                        Expectation::result(&signature.result),
                    );
                }
            }
            if let ItemKind::Global(Global { ty: Some(_), value: Some(value), .. }) = module.items[item].kind {
                self.check_value(item, value, &self.typing.globals[&item].clone());
            }
            if let Some(data) = module.data(item) {
                let types = self.typing.definitions[&item].variants.concat();
                for (field, ty) in data.variants.iter().flat_map(|variant| &variant.fields).zip(&types) {
                    if let Some(default) = field.default {
                        self.check_value(item, default, ty);
                    }
                }
            }
        }
        for problem in cycles::find(&self.dependencies).into_iter().filter(|problem| problem.is_cycle) {
            self.error(Code::Cycle, problem.span, "this value is needed to compute itself");
        }
    }

    /// Gives each const or static with no written type that of its initialiser. Every signature is written, so only
    /// others of their kind need to come first.
    fn infer_globals(&mut self) {
        for item in cycles::post_order(&self.resolutions.inferred_globals) {
            let value = self.module.global(item).value.expect("the parser demands a type or a value");
            self.check_body(
                item,
                Body { root: Some(value), is_constant: true, ..Body::default() },
                value,
                Expectation::Any,
            );
            self.typing.globals.insert(item, self.typing.exprs[value].clone());
        }
    }

    fn check_value(&mut self, item: ItemId, value: ExprId, ty: &Ty) {
        let is_constant = matches!(self.module.items[item].kind, ItemKind::Global(_));
        self.check_body(item, Body { root: Some(value), is_constant, ..Body::default() }, value, Expectation::Type(ty));
    }

    fn check_body(&mut self, item: ItemId, body: Body, root: ExprId, expectation: Expectation<'_>) {
        let reported = self.diagnostics.len();
        self.table.clear();
        self.body = Body { assumptions: self.bounds_of(item), ..body };
        self.expr(root, expectation);
        while self.force_closure() {}
        self.decide_variables(self.diagnostics[reported..].iter().any(Diagnostic::is_error));
        self.record_types(root);
        for check in std::mem::take(&mut self.body.deferred_checks) {
            if self.is_aborted(self.span(root)) {
                break;
            }
            match check {
                DeferredCheck::Comparable(ty, span) => self.require_comparable(&ty, span),
                DeferredCheck::Printable(value) => self.require_printable(value),
                DeferredCheck::Domain(builtin, ty, span) => self.require_domain(builtin, &ty, span),
                DeferredCheck::Exhaustive(match_expr) => self.check_exhaustive(match_expr),
            }
        }
    }

    /// Records that the initialiser or default being checked depends on another.
    pub(super) fn depend(&mut self, needed: ExprId, span: Span) {
        if let Some(root) = self.body.root {
            self.dependencies.entry(root).or_default().push((needed, span));
        }
    }

    /// A new variable for each parameter.
    pub(super) fn instantiate(&mut self, generics: &[GenericId], span: Span) -> Substitution {
        let arguments = self.fresh_arguments(generics);
        let lengths = arguments.0.iter().filter(|(generic, _)| self.lengths.contains_key(generic));
        self.body.lengths.extend(lengths.map(|(generic, ty)| (ty.clone(), *generic, span)));
        arguments
    }

    /// Demands the bounds of an item that is used at `span`.
    pub(super) fn require_bounds(&mut self, item: ItemId, arguments: &Substitution, span: Span) {
        for bound in self.bounds_of(item) {
            self.require(bound.substitute(arguments), span);
        }
    }

    fn require(&mut self, predicate: Predicate, span: Span) {
        match self.prove(&predicate) {
            Proof::Holds => {}
            Proof::Undecided => self.body.obligations.push((predicate, span)),
            Proof::Fails => _ = self.report(self.unmet(&predicate, span)),
        }
    }

    /// Tries the undecided bounds again, and says whether any was settled.
    pub(super) fn retry_obligations(&mut self) -> bool {
        let obligations = std::mem::take(&mut self.body.obligations);
        let before = obligations.len();
        obligations.into_iter().for_each(|(predicate, span)| self.require(predicate, span));
        self.body.obligations.len() < before
    }

    fn decide_variables(&mut self, has_failed: bool) {
        while self.retry_obligations() {}
        for (variable, preferred) in std::mem::take(&mut self.body.preferences) {
            self.table.unify(&variable, &preferred);
        }
        for &expr in &self.body.exprs {
            if let ExprKind::Literal(Literal::Integer(value)) = self.module.exprs[expr].kind
                && i32::try_from(value).is_err()
            {
                self.table.unify(&self.typing.exprs[expr], &Ty::Scalar(Primitive::Int));
            }
        }
        for (variable, generic, span) in std::mem::take(&mut self.body.lengths) {
            if self.table.kind(&variable).is_some() && self.table.unify(&variable, &Ty::Error) && !has_failed {
                let name = &self.module.generics[generic].name;
                let error = Diagnostic::error(Code::CannotInfer, span, format!("cannot infer the length `{name}`"));
                self.report(
                    error.with_related(name.span, "declared here").with_help("write out the type of the result"),
                );
            }
        }
        if !has_failed {
            self.require_element_types();
        }
        let mut obligations = std::mem::take(&mut self.body.obligations);
        for (predicate, span) in obligations.extract_if(.., |(it, _)| self.table.kind(&it.head[0]) == Some(Kind::Any)) {
            if !has_failed {
                let error = Diagnostic::error(Code::CannotInfer, span, "cannot infer which type is meant here");
                self.diagnostics.push(error.with_related(predicate.span, "it must meet this bound"));
            }
        }
        self.table.close();
        for (predicate, span) in obligations {
            if self.prove(&predicate) != Proof::Holds && !has_failed {
                self.report(self.unmet(&predicate, span));
            }
        }
        self.table.close();
    }

    /// Rejects a binding of `[]` whose element type is unknown, unless an earlier error may be the cause.
    fn require_element_types(&mut self) {
        for local in self.body.locals.clone() {
            if let Ty::Array(element, _) = self.table.shallow(&self.typing.locals[local]).clone()
                && self.table.kind(&element) == Some(Kind::Any)
                && self.table.unify(&element, &Ty::Error)
                && !self.body.exprs.iter().any(|&expr| self.typing.exprs[expr] == Ty::Error)
            {
                let name = &self.module.locals[local].name;
                let error =
                    Diagnostic::error(Code::CannotInfer, name.span, format!("cannot infer what `{name}` holds"));
                self.report(error.with_help(format!("write its type, as in `{name}: [I32; 0]`")));
            }
        }
    }

    /// Replaces the variables in all that was recorded for this body.
    fn record_types(&mut self, root: ExprId) {
        for expr in std::mem::take(&mut self.body.exprs) {
            self.typing.exprs[expr] = self.table.resolve(&self.typing.exprs[expr]);
            if let Some(
                Meaning::Function(instance)
                | Meaning::Bound(instance, _)
                | Meaning::Call(Callee::Function(instance), _),
            ) = &mut self.typing.meanings[expr]
            {
                instance.arguments.0.iter_mut().for_each(|(_, ty)| *ty = self.table.resolve(ty));
            }
            if let Some(literal) = self.literal_value(expr)
                && let Ty::Scalar(primitive) = self.typing.exprs[expr]
            {
                self.record_literal(expr, literal, primitive);
            }
        }
        for &pattern in &self.body.patterns {
            self.typing.patterns[pattern] = self.table.resolve(&self.typing.patterns[pattern]);
        }
        for &local in &self.body.locals {
            self.typing.locals[local] = self.table.resolve(&self.typing.locals[local]);
        }
        if self.table.take_overflow() {
            self.error(Code::Limit, self.span(root), "a type in this code is too large");
        }
    }

    /// The value of a literal or of a built-in constant.
    fn literal_value(&self, expr: ExprId) -> Option<Literal> {
        match (&self.module.exprs[expr].kind, &self.resolutions.paths[expr]) {
            (ExprKind::Literal(literal), _) => Some(*literal),
            (_, Some(Resolution::Value(ValueResolution::Constant(constant)))) => {
                Some(Literal::Float(constant.value() as f32, constant.value()))
            }
            _ => None,
        }
    }

    fn record_literal(&mut self, expr: ExprId, literal: Literal, primitive: Primitive) {
        let bits = match (literal, primitive) {
            (Literal::Bool(value), _) => Some(value.into()),
            (Literal::Integer(value), Primitive::F32) => Some((value as f32).to_bits().into()),
            (Literal::Integer(value), Primitive::F64) => Some((value as f64).to_bits()),
            (Literal::Integer(value), _) => {
                primitive.range().filter(|range| range.contains(&value)).map(|_| value as u64)
            }
            (Literal::Float(single, _), Primitive::F32) => single.is_finite().then(|| single.to_bits().into()),
            (Literal::Float(_, double), _) => double.is_finite().then(|| double.to_bits()),
        };
        self.typing.meanings[expr] =
            bits.map(|bits| Meaning::Literal(qlpipe_mir::Literal::from_bits(primitive.scalar(), bits)));
        if bits.is_none() {
            let error = Diagnostic::error(
                Code::LiteralRange,
                self.span(expr),
                format!("this literal does not fit in `{primitive:?}`"),
            );
            self.report(match primitive.range() {
                Some(range) => {
                    error.with_help(format!("`{primitive:?}` goes from {} to {}", range.start(), range.end()))
                }
                None => error,
            });
        }
    }
}
