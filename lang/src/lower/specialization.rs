//! What identifies a MIR function: its source, and how each leaf of its arguments is passed.

use qlpipe_mir::build::constant;
use qlpipe_mir::{Array, Memory, Scalar, Signature, StageKind};

use super::tree::{Layout, Tree};
use crate::hir::{ExprId, ItemId};
use crate::ty::Substitution;
use crate::typeck::Instance;

/// Source that becomes a function of MIR.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Callable {
    Function(Instance),
    /// It takes its captures as a first argument.
    Closure(ExprId, Substitution),
    /// The initialiser of a const, static or uniform.
    Global(ItemId),
    /// The wrapper that connects a stage's function to the pipeline.
    Stage(StageKind),
    /// Only declared: the linker supplies its code.
    Library(qlpipe_mir::Routine),
}

/// What a function value runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum CallTarget {
    /// The captures of a function are its first arguments: the receiver of a bound method, or none.
    Code(Callable),
    /// Makes the variant at this position of the enum that the call gives.
    Variant(u32),
}

/// How one leaf of an argument crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PassMode {
    Copied(Scalar),
    /// An array in read-only memory, passed as its position, after the index of its resource if it has one.
    InPlace(Scalar, Memory),
    /// Part of the receiver of a `var self` method, which the callee changes within the caller's array of this shape.
    /// Its position is passed too, unless it fills the array.
    Reference(Array),
}

impl PassMode {
    pub(super) fn in_place(scalar: Scalar, memory: Memory) -> Self {
        // The resource index is an argument, so that all resources share one specialisation.
        let any_resource = Memory::Resource(constant(0_u32));
        Self::InPlace(scalar, if matches!(memory, Memory::Resource(_)) { any_resource } else { memory })
    }
}

/// Identifies a MIR function: its source, and the layouts of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Specialization {
    pub(super) callable: Callable,
    /// A group of the parameters.
    pub(super) parameters: Tree<PassMode>,
}

impl Specialization {
    /// Whether the arrays of its receiver are passed by reference, and so are not among its results.
    pub(super) fn borrows_receiver(&self) -> bool {
        self.parameters.leaves().iter().any(|(mode, _)| matches!(mode, PassMode::Reference(_)))
    }
}

pub(super) fn signature(parameters: &Tree<PassMode>, results: &Layout) -> Signature {
    let parameters = parameters.leaves().into_iter().flat_map(|(mode, count)| match *mode {
        PassMode::Copied(scalar) => vec![scalar; count.is_none().into()],
        PassMode::InPlace(_, Memory::Resource(_)) => vec![Scalar::U32; 2],
        PassMode::InPlace(..) => vec![Scalar::U32],
        PassMode::Reference(array) => vec![Scalar::U32; (count != Some(array.len)).into()],
    });
    let results = results.leaves().into_iter().filter(|(_, count)| count.is_none()).map(|(&scalar, _)| scalar);
    Signature { parameters: parameters.collect(), results: results.collect() }
}
