//! The sizes beyond which lowering refuses, so that no source can exhaust the compiler or the code that it makes.

use qlpipe_mir::source::Span;

use super::Lowered;
use super::tree::Tree;
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Substitution, Ty};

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
