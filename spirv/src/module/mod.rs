//! A SPIR-V module, split into instructions and indexed.
//!
//! Types and constants are not evaluated here, because they depend on specialisation.

mod instruction;
mod listing;
mod parse;
mod usage;

pub(crate) use instruction::{Id, Instruction, InstructionId, Operands, literal_bits};
pub use listing::Line;
pub use parse::ParseError;

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{StageKind, handle};
use spirv::{Decoration, ExecutionMode, Op};

/// The words before the first instruction.
pub(crate) const HEADER_WORDS: usize = 5;

/// A module whose instructions are well delimited. [`translate`](crate::translate) checks the rest as it goes.
#[derive(Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    records: Arena<InstructionId, Record>,
    entry_points: Vec<EntryPoint>,
    execution_modes: Vec<InstructionId>,
    /// The types, constants and global variables, in order.
    pub(crate) declarations: Vec<InstructionId>,
    pub(crate) functions: HashMap<Id, Function>,
    /// The ids whose type is a 64-bit integer. A switch on one has literals of two words.
    pub(crate) wide_integers: HashSet<Id>,
    /// The names of instruction sets, and the contents of `OpString`s.
    pub(crate) strings: HashMap<Id, String>,
    names: HashMap<Target, String>,
    /// Each with its first operand, or 0.
    decorations: HashMap<Target, Vec<(Decoration, u32)>>,
    embedded: Vec<listing::Embedded>,
    usages: HashMap<Id, usage::Usage>,
}

#[derive(Debug)]
struct Record {
    op: Op,
    operands: Range<u32>,
    /// The `OpLine` that applies to it.
    line: Option<InstructionId>,
}

/// What a name or decoration applies to: an id, or a member of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target(pub Id, pub Option<u32>);

impl From<Id> for Target {
    fn from(id: Id) -> Self {
        Self(id, None)
    }
}

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// Its name, which is unique among those of its kind.
    pub name: String,
    /// Its stage.
    pub kind: StageKind,
    pub(crate) function: Id,
    pub(crate) interface: Vec<Id>,
    pub(crate) declaration: InstructionId,
}

handle! {
    /// A basic block of one function.
    pub(crate) struct BlockId
}

#[derive(Debug)]
pub(crate) struct Function {
    pub declaration: InstructionId,
    pub parameters: Vec<InstructionId>,
    pub blocks: Arena<BlockId, BasicBlock>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BasicBlock {
    pub label: Id,
    /// Its `OpLabel`.
    pub start: InstructionId,
    pub terminator: InstructionId,
}

impl Module {
    /// Its vertex, fragment and compute entry points. Those of other stages are left out.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    pub(crate) fn instruction(&self, id: InstructionId) -> Instruction<'_> {
        let Record { op, operands, .. } = &self.records[id];
        Instruction { id, op: *op, operands: Operands(&self.words[operands.start as usize..operands.end as usize]) }
    }

    /// The instructions between a block's label and its terminator.
    pub(crate) fn body(&self, block: BasicBlock) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        (block.start.index() + 1..block.terminator.index()).map(|at| self.instruction(InstructionId::from_index(at)))
    }

    pub(crate) fn name(&self, target: impl Into<Target>) -> Option<&str> {
        self.names.get(&target.into()).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub(crate) fn decoration(&self, target: impl Into<Target>, wanted: Decoration) -> Option<u32> {
        self.decorations.get(&target.into())?.iter().find(|(own, _)| *own == wanted).map(|&(_, operand)| operand)
    }

    /// The operands of an execution mode of an entry point.
    pub(crate) fn execution_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<Operands<'_>> {
        let mut all = self.execution_modes.iter().map(|&id| self.instruction(id).operands);
        all.find(|operands| operands.0.starts_with(&[entry.function, mode as u32])).map(|operands| operands.skip(2))
    }
}
