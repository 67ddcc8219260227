//! Finds the variables that only ever hold one value.
//!
//! SPIR-V cannot index a constant array by a variable, so compilers first copy it to a variable, in each invocation.
//! Knowing those lets the translator read a table of constants instead.

use foldhash::HashMap;
use spirv::{GlslStd450Op, Op};

use super::{BasicBlock, EntryPoint, Id, Instruction, InstructionId, Module};

/// How a variable is used, itself or through pointers into it.
#[derive(Debug)]
pub(super) struct Usage {
    last: InstructionId,
    /// How many instructions may write it.
    writes: u32,
    whole_store: Option<Store>,
}

#[derive(Clone, Copy, Debug)]
struct Store {
    value: Id,
    function: Id,
    block: BasicBlock,
    is_in_entry_block: bool,
    /// Whether its function has not used the variable before it.
    is_first_use: bool,
    follows_call: bool,
}

impl Module {
    pub(super) fn find_usages(&self) -> HashMap<Id, Usage> {
        let mut usages = HashMap::<Id, Usage>::default();
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|(_, function)| function.declaration);
        for (&function, definition) in functions {
            let (mut roots, mut follows_call) = (HashMap::<Id, Id>::default(), false);
            for (position, &block) in definition.blocks.values().enumerate() {
                for Instruction { id, op, operands } in self.body(block) {
                    follows_call |= op == Op::FunctionCall;
                    let root = |pointer: Id| roots.get(&pointer).copied().unwrap_or(pointer);
                    let (read, written) = pointer_operands(op, operands.0);
                    for (pointer, writes) in read.iter().map(|&it| (it, 0)).chain(written.iter().map(|&it| (it, 1))) {
                        let fresh = Usage { last: definition.declaration, writes: 0, whole_store: None };
                        let usage = usages.entry(root(pointer)).or_insert(fresh);
                        let is_first_use = usage.last <= definition.declaration;
                        (usage.last, usage.writes) = (id, usage.writes + writes);
                        if let (Op::Store, &[_, value, ..], true) = (op, operands.0, root(pointer) == pointer) {
                            let is_in_entry_block = position == 0;
                            usage.whole_store =
                                Some(Store { value, function, block, is_in_entry_block, is_first_use, follows_call });
                        }
                    }
                    if let (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[_, result, base, ..]) =
                        (op, operands.0)
                    {
                        roots.insert(result, root(base));
                    }
                }
            }
        }
        usages
    }

    /// The id of the one value that a variable holds whenever it is read, if that is certain.
    pub(crate) fn only_value(
        &self,
        variable: Id,
        initializer: Option<Id>,
        global_in: Option<&EntryPoint>,
    ) -> Option<Id> {
        let Some(usage) = self.usages.get(&variable).filter(|usage| usage.writes > 0) else { return initializer };
        let store = usage.whole_store.filter(|_| usage.writes == 1)?;
        let reaches_every_read = match global_in {
            Some(entry) => store.function == entry.function && store.is_in_entry_block && !store.follows_call,
            None => store.is_in_entry_block || usage.last < store.block.terminator,
        };
        (store.is_first_use && reaches_every_read).then_some(store.value)
    }
}

/// The operands that may be pointers: those that are only read, and those that may be written.
fn pointer_operands(op: Op, operands: &[u32]) -> (&[Id], &[Id]) {
    const WITH_POINTERS: [u32; 2] = [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32];
    let one = std::slice::from_ref;
    match (op, operands) {
        (Op::Load, [_, _, pointer, ..]) => (one(pointer), &[]),
        (Op::Store, [pointer, ..]) => (&[], one(pointer)),
        (Op::CopyMemory, [to, from, ..]) => (one(from), one(to)),
        (Op::FunctionCall, [_, _, _, arguments @ ..]) => (&[], arguments),
        (Op::ExtInst, [_, _, _, number, _, pointer]) if WITH_POINTERS.contains(number) => (&[], one(pointer)),
        _ => (&[], &[]),
    }
}
