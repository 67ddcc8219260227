//! The arithmetic of the depth and stencil tests.

use crate::llvm::Val;
use crate::state::{Compare, Stencil, StencilFace, StencilOperation};
use qlpipe_mir::Comparison;

pub(super) fn passes<'c>(compare: Compare, new: Val<'c>, stored: Val<'c>) -> Val<'c> {
    let relation = match compare {
        Compare::Never | Compare::Always => return new.code.literal(compare == Compare::Always),
        Compare::Less => Comparison::Less,
        Compare::Equal => Comparison::Equal,
        Compare::LessEqual => Comparison::LessEqual,
        Compare::Greater => Comparison::Greater,
        Compare::NotEqual => Comparison::NotEqual,
        Compare::GreaterEqual => Comparison::GreaterEqual,
    };
    new.compare(relation, stored)
}

/// Whether the stencil test passes, and the value to store.
pub(super) fn stencil<'c>(
    stencil: Stencil,
    [reference, read_mask, write_mask]: [Val<'c>; 3],
    stored: Val<'c>,
    front_facing: Val<'c>,
    depth_passes: Val<'c>,
) -> (Val<'c>, Val<'c>) {
    let [read, written] = [read_mask & u32::from(stencil.read_mask), write_mask & u32::from(stencil.write_mask)];
    let apply = |operation| match operation {
        StencilOperation::Keep => stored,
        StencilOperation::Zero => stored.number(0),
        StencilOperation::Replace => reference,
        StencilOperation::Invert => !stored,
        StencilOperation::IncrementClamp => (stored + 1u32).min(255u32),
        StencilOperation::DecrementClamp => stored.max(1u32) - 1u32,
        StencilOperation::IncrementWrap => stored + 1u32,
        StencilOperation::DecrementWrap => stored - 1u32,
    };
    let test = |face: StencilFace| {
        let passes = passes(face.compare, reference & read, stored & read);
        (passes, passes.select(depth_passes.select(apply(face.pass), apply(face.depth_fail)), apply(face.fail)))
    };
    let (front, back) = (test(stencil.front), test(stencil.back));
    let updated = front_facing.select(front.1, back.1);
    (front_facing.select(front.0, back.0), (updated & written) | (stored & !written))
}
