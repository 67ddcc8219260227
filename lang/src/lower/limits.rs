//! The sizes beyond which lowering refuses, so that no source can exhaust the compiler or the code that it makes.

use super::Lowered;
use super::session::Unit;
use super::stage::StageKind;
use super::tree::Tree;
use crate::diagnostic::{Code, Diagnostic};
use crate::typeck::{Substitution, Ty};
use qlpipe_mir::FunctionId;
use qlpipe_mir::source::Span;

/// The scalars in one value.
const VALUE_SCALARS: u64 = 1 << 20;
/// The fields and components of one value, where an array's element counts once.
pub(super) const VALUE_NODES: usize = crate::hir::MAX_MEMBERS;
pub(super) const VALUE_DEPTH: usize = 256;
/// How deep a closure can nest within its own captures before that counts as infinite.
pub(super) const CLOSURE_NESTING: usize = 32;
/// The parts of a generic function's type arguments. Recursion that makes ever larger instances ends here.
const ARGUMENT_NODES: usize = 256;
/// Expressions within expressions, counted through the constants and defaults that they use.
pub(super) const EXPRESSION_DEPTH: usize = 2048;
/// Room for [`EXPRESSION_DEPTH`] in an unoptimised build. Only the pages that are touched cost anything.
pub(super) const STACK_BYTES: usize = 128 << 20;
/// The expressions lowered and statements emitted, over all rounds. This limit and the next are lower under fuzzing.
pub(super) const MAX_WORK: usize = if cfg!(fuzzing) { 40_000 } else { 4_000_000 };
/// The interpreter's steps for one constant.
pub(super) const CONSTANT_STEPS: u64 = if cfg!(fuzzing) { 30_000 } else { 30_000_000 };
/// The interpreter's steps for all constants together, which also bounds the memory of their values.
pub(super) const ALL_CONSTANT_STEPS: u64 = 4 * CONSTANT_STEPS;
pub(super) const UNIFORM_WORDS: usize = 1 << 22;

pub(super) fn exceeded(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error(Code::Limit, span, message).into()
}

pub(super) fn too_many_parts(span: Span) -> Box<Diagnostic> {
    exceeded(span, format!("this value has more than {VALUE_NODES} parts, or they nest more than {VALUE_DEPTH} deep"))
}

pub(super) fn check_value<T>(value: &Tree<T>, span: Span) -> Lowered<()> {
    if value.nodes() > VALUE_NODES || value.depth() > VALUE_DEPTH {
        return Err(too_many_parts(span));
    }
    if extent(value) > VALUE_SCALARS {
        return Err(exceeded(span, format!("this value is too large: it may hold {VALUE_SCALARS} numbers at most")));
    }
    Ok(())
}

/// The scalars in a value. An element counts as at least one, which keeps every product of lengths small.
fn extent<T>(value: &Tree<T>) -> u64 {
    let inner = value.children().map(extent).fold(0, u64::saturating_add);
    match value {
        Tree::Leaf(_) | Tree::Function(..) => inner.saturating_add(1),
        Tree::Group(_) => inner,
        Tree::Array(len, _) => inner.max(1).saturating_mul((*len).max(1).into()),
    }
}

pub(super) fn check_arguments(arguments: &Substitution, span: Span) -> Lowered<()> {
    let mut open: Vec<&Ty> = arguments.0.iter().map(|(_, ty)| ty).collect();
    for _ in 0..=ARGUMENT_NODES {
        let Some(ty) = open.pop() else { return Ok(()) };
        open.extend(ty.children());
    }
    let error = exceeded(span, "the type arguments of this function are too large");
    Err(error.with_help("a generic function that calls itself with a larger type has no last instance").into())
}

/// Something that only one kind of stage can do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StageOnly {
    Discard,
    Barrier,
    WorkgroupMemory,
}

impl Unit {
    /// Checks that nothing recurses, and that no stage reaches what only another can do.
    pub(super) fn check_stages(&self, stages: &[(StageKind, FunctionId)]) -> Lowered<()> {
        self.module.callees_first().map_err(|cycle| self.recursion(&cycle))?;
        let rules = [
            (StageOnly::Discard, StageKind::Fragment, "only a fragment can be discarded"),
            (StageOnly::Barrier, StageKind::Compute, "only the compute stage has barriers"),
            (StageOnly::WorkgroupMemory, StageKind::Compute, "only the compute stage has workgroup memory"),
        ];
        for &(kind, stage) in stages {
            let reached = self.module.reachable_from(stage);
            for (what, _, message) in rules.into_iter().filter(|&(_, allowed, _)| allowed != kind) {
                if let Some(&span) = reached.iter().find_map(|&function| self.stage_only.get(&(function, what))) {
                    let (error, label) = (
                        Diagnostic::error(Code::Stage, span, message),
                        format!("this {} stage reaches it", kind.name()),
                    );
                    return Err(error.with_related(self.module.functions[stage].span, label).into());
                }
            }
        }
        Ok(())
    }

    fn recursion(&self, cycle: &[FunctionId]) -> Box<Diagnostic> {
        let name = |function: FunctionId| &self.module.functions[function].name;
        let last = cycle[cycle.len() - 1];
        let mut error = Diagnostic::error(Code::Recursion, self.calls[&(last, cycle[0])], "a shader cannot recurse")
            .with_label(format!("this calls `{}` while it is still running", name(cycle[0])))
            .with_help("use a loop, with an array as its stack if it needs one");
        for pair in cycle.windows(2).take(4) {
            error = error.with_related(
                self.calls[&(pair[0], pair[1])],
                format!("`{}` calls `{}`", name(pair[0]), name(pair[1])),
            );
        }
        error.into()
    }
}
