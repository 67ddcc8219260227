//! Works round a fault in LLVM's x86 back end, seen in versions 15 and 22.
//!
//! With AVX-512 it turns `select(mask, (x & C) | (y & ~C), x)`, for a constant `C`, into one masked `vpternlog` whose
//! truth table is permuted wrongly. The back end can also reach that form from shifts, sums and the like, so the test here
//! is wider than the pattern. A fence on the chosen value keeps the select apart, which costs one blend.

use super::Code;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode as Opcode, InstructionValue};
use qlpipe_mir::Scalar;

/// How many bitwise operations deep `x` is looked for.
const DEPTH: usize = 4;

pub(super) fn operand<'c>(instruction: InstructionValue<'c>, position: u32) -> Option<BasicValueEnum<'c>> {
    instruction.get_operand(position)?.value()
}

fn without_bitcasts(value: BasicValueEnum<'_>) -> BasicValueEnum<'_> {
    let cast = value.as_instruction_value().filter(|instruction| instruction.get_opcode() == Opcode::BitCast);
    cast.and_then(|cast| operand(cast, 0)).map_or(value, without_bitcasts)
}

/// The operands of a value that one of these operations gives.
fn operands_if<'c>(
    value: BasicValueEnum<'c>,
    opcodes: &[Opcode],
) -> impl Iterator<Item = BasicValueEnum<'c>> + use<'c> {
    let made = without_bitcasts(value).as_instruction_value().filter(|it| opcodes.contains(&it.get_opcode()));
    (0..2).filter_map(move |position| operand(made?, position))
}

/// Whether `value` may be some bits of `whole`.
fn has_bits_of<'c>(value: BasicValueEnum<'c>, whole: BasicValueEnum<'c>, depth: usize) -> bool {
    use Opcode::{And, Call, LShr, Or, Shl, Trunc, URem, Xor, ZExt};
    depth > 0
        && operands_if(value, &[And, Call, LShr, Or, Shl, Trunc, URem, Xor, ZExt])
            .any(|part| without_bitcasts(part) == whole || has_bits_of(part, whole, depth - 1))
}

impl<'c> Code<'c> {
    /// Runs on the optimised module.
    pub(super) fn fence_masked_merges(&'c self) {
        let blocks = self.module.get_functions().flat_map(|function| function.get_basic_blocks());
        for select in blocks.flat_map(|block| block.get_instructions()).filter(|it| it.get_opcode() == Opcode::Select) {
            for (position, other) in [(1, 2), (2, 1)] {
                let (Some(BasicValueEnum::VectorValue(chosen)), Some(kept)) =
                    (operand(select, position), operand(select, other).map(without_bitcasts))
                else {
                    break;
                };
                let (ty, mut terms) =
                    (chosen.get_type(), operands_if(chosen.into(), &[Opcode::Or, Opcode::Xor, Opcode::Add]));
                let is_lane = |scalar| self.ty(scalar, 1) == ty.get_element_type();
                let words = [(Scalar::U32, 1), (Scalar::F32, 1), (Scalar::U64, 2), (Scalar::F64, 2)];
                if let Some((_, words)) = words.into_iter().find(|&(scalar, _)| is_lane(scalar))
                    && terms.any(|term| has_bits_of(term, kept, DEPTH))
                {
                    self.builder.position_before(&select);
                    let (chosen, floats) =
                        (self.val(Scalar::U32, chosen), self.ty(Scalar::F32, words * ty.get_size() as usize));
                    let fence = self.declare_intrinsic("llvm.arithmetic.fence", &[floats]);
                    let fenced = chosen.with(self.call(fence, &[chosen.cast(Opcode::BitCast, floats)]));
                    select.set_operand(position, fenced.cast(Opcode::BitCast, ty.into()));
                }
            }
        }
    }
}
