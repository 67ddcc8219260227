//! Type checking: declarations first, then each body on its own, then the interface.
//!
//! A body is checked in one pass from left to right, with unification variables for literals and generic arguments.
//! Whatever fails gets [`Ty::Error`], which fits everything, so that one mistake is reported once.

mod arguments;
mod assignment;
mod attributes;
mod body;
mod builtin_call;
mod call;
mod closure;
mod compute;
mod control;
mod cycles;
mod declarations;
mod entry_points;
mod exhaustive;
mod expr;
mod externs;
mod fold;
mod function_value;
mod implementations;
mod infer;
mod interface;
mod member;
mod method;
mod operator;
mod path;
mod pattern;
mod shape;
mod stages;
mod texture;
mod traits;
mod typing;
mod uniforms;
mod written;

pub(crate) use attributes::attribute_summaries;
pub(crate) use builtin_call::fixed_signature;
pub use interface::{Interface, Port, Role, Stage, Uniform};
pub use typing::{
    Callee, Definition, DefinitionKind, Destructuring, Implementation, Input, Instance, Meaning, Signature, Typing,
};

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::{FileId, Span};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{ExprId, GenericId, ItemId, Module};
use crate::resolve::Resolutions;
use crate::ty::Ty;

/// Checks every file.
pub(crate) fn check(module: &Module, resolutions: &Resolutions, diagnostics: &mut Diagnostics) -> Typing {
    let mut checker = Checker {
        module,
        resolutions,
        diagnostics,
        typing: Typing {
            exprs: module.exprs.map(|_| Ty::Error),
            meanings: module.exprs.map(|_| None),
            patterns: module.patterns.map(|_| Ty::Error),
            locals: module.locals.map(|_| Ty::Error),
            ..Typing::default()
        },
        lengths: written::length_parameters(module, resolutions),
        expanding: HashSet::default(),
        predicates: HashMap::default(),
        methods: BTreeMap::new(),
        dependencies: BTreeMap::new(),
        depth: 0,
        folded: fold::Extremes::default(),
        table: infer::Table::default(),
        body: body::Body::default(),
    };
    checker.declare_items();
    checker.check_implementations();
    checker.check_bodies();
    checker.check_attributes();
    checker.check_stages();
    checker.check_folded_integers();
    // Report an exhausted step limit, since results computed after it are unreliable.
    checker.is_aborted(Span { file: FileId::from_index(0), start: 0, end: 0 });
    checker.typing
}

/// The state of the whole pass. Each file of this module adds the rules for one part of the language.
struct Checker<'a> {
    module: &'a Module,
    resolutions: &'a Resolutions,
    diagnostics: &'a mut Diagnostics,
    typing: Typing,
    /// The generic parameters that stand for lengths, each with a use that shows it.
    lengths: HashMap<GenericId, Span>,
    /// The aliases and `impl`s whose expansions are being found.
    expanding: HashSet<ItemId>,
    /// The bounds that each item declares.
    predicates: HashMap<ItemId, Vec<traits::Predicate>>,
    /// The members of every `impl`, `extend` and trait, by name.
    methods: BTreeMap<&'a str, Vec<ItemId>>,
    /// For each initialiser and default, the others that it needs, and where.
    dependencies: BTreeMap<ExprId, Vec<(ExprId, Span)>>,
    /// How many expressions or written types are being checked, one within another.
    depth: u32,
    /// The integers that lengths, tuple indices and workgroup sizes were computed from.
    folded: fold::Extremes,
    table: infer::Table,
    body: body::Body,
}

impl Checker<'_> {
    /// Reports a diagnostic, and returns the error type.
    fn report(&mut self, diagnostic: Diagnostic) -> Ty {
        if !self.is_aborted(diagnostic.span()) {
            self.diagnostics.push(diagnostic);
        }
        Ty::Error
    }

    /// Whether checking has ended, for too many errors or too much work. The latter is reported, once, at `span`.
    fn is_aborted(&mut self, span: Span) -> bool {
        if self.table.is_exhausted() && !self.diagnostics.is_full() {
            let error = Diagnostic::error(Code::Limit, span, "checking the types up to here takes too many steps");
            self.diagnostics.close_with(error.with_help("use fewer or smaller types, lengths and implementations"));
        }
        self.diagnostics.is_full()
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Ty {
        self.report(Diagnostic::error(code, span, message))
    }

    fn span(&self, expr: ExprId) -> Span {
        self.module.exprs[expr].span
    }

    /// A type as a diagnostic shows it, with what is known of its variables.
    fn show(&self, ty: &Ty) -> String {
        match self.table.kind(ty) {
            Some(infer::Kind::Number | infer::Kind::Integer) => "an integer".to_owned(),
            Some(infer::Kind::Float) => "a float".to_owned(),
            _ => format!("`{}`", self.table.resolve(ty).display(self.module)),
        }
    }
}
