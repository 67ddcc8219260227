//! Last changes to the order of a kernel's instructions, for machines with 16 vector registers. None changes a result.

use super::errata::operand;
use super::{Built, Code};
use crate::machine::OpCache;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, CallSiteValue, InstructionOpcode as Opcode, InstructionValue};
use rustc_hash::FxHashSet;

/// How many vector instructions lie between the jumps of a long function.
const BETWEEN_JUMPS: usize = 100;

/// The name of the intrinsic that an instruction calls.
fn intrinsic(instruction: InstructionValue<'_>) -> Option<String> {
    let callee = CallSiteValue::try_from(instruction).ok()?.get_called_fn_value()?;
    (callee.get_intrinsic_id() != 0).then(|| callee.get_name().to_string_lossy().into_owned())
}

/// Whether it [ends a scheduling region](Code::end_scheduling_region).
fn is_label(instruction: InstructionValue<'_>) -> bool {
    instruction.get_type().is_void_type() && intrinsic(instruction).is_some_and(|name| name == super::code::LABEL)
}

fn operands(instruction: InstructionValue<'_>) -> impl Iterator<Item = InstructionValue<'_>> {
    // inkwell panics on a label's operand, which is metadata.
    let count = if is_label(instruction) { 0 } else { instruction.get_num_operands() };
    (0..count).filter_map(move |position| operand(instruction, position)?.as_instruction_value())
}

/// Whether it gives a vector, and the back end is apt to merge it into the instruction that uses that.
fn is_folded(instruction: InstructionValue<'_>) -> bool {
    instruction.get_type().is_vector_type()
        && match instruction.get_opcode() {
            Opcode::FCmp | Opcode::ICmp | Opcode::SExt | Opcode::BitCast => true,
            Opcode::Load => instruction.get_volatile().is_ok_and(|is_volatile| !is_volatile),
            _ => false,
        }
}

fn may_write(instruction: InstructionValue<'_>) -> bool {
    match instruction.get_opcode() {
        Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Fence => true,
        // Of the intrinsics that kernels use, those that write give nothing.
        Opcode::Call => {
            intrinsic(instruction).is_none() || (instruction.get_type().is_void_type() && !is_label(instruction))
        }
        _ => false,
    }
}

impl<'c> Code<'c> {
    /// Runs on the optimised module.
    pub(super) fn order_instructions(&self) {
        for function in self.module.get_functions() {
            let blocks = function.get_basic_blocks();
            blocks.iter().for_each(|&block| self.sink_to_first_uses(block));
            if let Some(cache) = self.machine.op_cache() {
                self.add_jumps(&blocks, cache);
            }
        }
    }

    /// Moves loads and comparisons down to the first instruction that uses them. If the back end folds one into a distant
    /// user, it schedules that user at the earlier position, and with it the whole chain that the user depends on. That
    /// serialises the chains of a value's registers, which should be interleaved.
    fn sink_to_first_uses(&self, block: BasicBlock<'c>) {
        let instructions: Vec<_> = block.get_instructions().filter(|it| it.get_opcode() != Opcode::Phi).collect();
        let used: FxHashSet<_> = instructions.iter().flat_map(|&instruction| operands(instruction)).collect();
        let (mut waiting, mut loads) = (FxHashSet::default(), Vec::new());
        for instruction in instructions {
            if is_folded(instruction) && used.contains(&instruction) {
                waiting.insert(instruction);
                loads.extend(Some(instruction).filter(|it| it.get_opcode() == Opcode::Load));
                continue;
            }
            self.builder.position_before(&instruction);
            let overtaken = if may_write(instruction) { std::mem::take(&mut loads) } else { Vec::new() };
            overtaken.into_iter().chain(operands(instruction)).for_each(|needed| self.bring_here(needed, &mut waiting));
        }
    }

    /// Moves an instruction to the builder's position if it is waiting, after those of its operands that are.
    fn bring_here(&self, instruction: InstructionValue<'c>, waiting: &mut FxHashSet<InstructionValue<'c>>) {
        if waiting.remove(&instruction) {
            operands(instruction).for_each(|operand| self.bring_here(operand, waiting));
            instruction.remove_from_basic_block();
            self.builder.insert_instruction(&instruction, None);
        }
    }

    /// Breaks up long straight code with jumps. After one miss in its op cache, a core fetches at half speed until
    /// the next branch that it takes.
    fn add_jumps(&self, blocks: &[BasicBlock<'c>], cache: OpCache) {
        let is_counted = |it: &InstructionValue<'c>| {
            it.get_type().is_vector_type() && it.get_opcode() != Opcode::Phi && !is_folded(*it)
        };
        let counted: Vec<_> = blocks.iter().flat_map(|block| block.get_instructions()).filter(is_counted).collect();
        if counted.len() < cache.operations {
            return;
        }
        let ty = self.context.void_type().fn_type(&[], false);
        let jump = self.context.create_inline_asm(ty, cache.jump.to_owned(), String::new(), true, false, None, false);
        for last in counted.chunks_exact(BETWEEN_JUMPS).filter_map(<[_]>::last) {
            self.builder.position_before(&last.get_next_instruction().expect("a terminator follows"));
            self.builder.build_indirect_call(ty, jump, &[], "").built();
        }
    }
}
