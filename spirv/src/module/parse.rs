//! Reads a module's words in one pass.

use foldhash::HashSet;
use qlpipe_mir::StageKind;
use qlpipe_mir::arena::{Arena, Handle};
use spirv::{Decoration, ExecutionModel, MAGIC_NUMBER, Op};

use super::listing::Embedded;
use super::{
    BasicBlock, EntryPoint, Function, HEADER_WORDS, Id, Instruction, InstructionId, Module, Operands, Record, Target,
};
use crate::error::{Result, invalid};

/// Why some bytes are not a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

impl Module {
    /// The largest module. One with full debug information is many times as large as its source.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Reads the contents of a `.spv` file.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse), or if the bytes are not whole words.
    pub fn from_bytes(bytes: &[u8]) -> std::result::Result<Self, ParseError> {
        let (words, rest) = bytes.as_chunks();
        let module = Self::parse(&words.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>())?;
        if rest.is_empty() { Ok(module) } else { Err(ParseError("the SPIR-V module ends within a word".into())) }
    }

    /// Reads a module of either byte order.
    ///
    /// # Errors
    /// If it has no header, is cut short, is larger than [`MAX_BYTES`](Self::MAX_BYTES), or has an instruction that is
    /// unknown or out of place.
    pub fn parse(words: &[u32]) -> std::result::Result<Self, ParseError> {
        let words: Vec<_> = match *words {
            _ if words.len() > Self::MAX_BYTES / 4 => {
                return Err(ParseError(format!("the SPIR-V module is larger than {} MiB", Self::MAX_BYTES >> 20)));
            }
            [MAGIC_NUMBER, _, _, _, _, ..] => words.to_vec(),
            [magic, _, _, _, _, ..] if magic.swap_bytes() == MAGIC_NUMBER => {
                words.iter().map(|word| word.swap_bytes()).collect()
            }
            _ => return Err(ParseError("this is not a SPIR-V module: it lacks the header".into())),
        };
        let (mut parser, mut at) = (Parser::default(), HEADER_WORDS);
        while let Some(&first) = words.get(at) {
            let (opcode, end, number) = (first & 0xffff, at + (first >> 16) as usize, parser.module.records.len() + 1);
            let op = Op::from_u32(opcode)
                .ok_or_else(|| ParseError(format!("instruction {number} has the unknown opcode {opcode}")))?;
            let operands = words.get(at + 1..end).map(Operands).ok_or_else(|| invalid("its length is wrong"));
            let id = parser.module.records.push(Record { op, operands: at as u32 + 1..end as u32, line: parser.line });
            operands
                .and_then(|operands| parser.read(Instruction { id, op, operands }))
                .map_err(|error| ParseError(format!("{}: {}", parser.module.describe(id), error.message)))?;
            at = end;
        }
        if parser.function.is_some() {
            return Err(ParseError("the SPIR-V module ends within a function".into()));
        }
        let mut module = Self { words, ..parser.module };
        module.usages = module.find_usages();
        Ok(module)
    }
}

#[derive(Default)]
struct Parser {
    module: Module,
    line: Option<InstructionId>,
    function: Option<(Id, Function)>,
    /// The label of the open block.
    block: Option<(Id, InstructionId)>,
    wide_types: HashSet<Id>,
}

impl Parser {
    fn read(&mut self, instruction: Instruction<'_>) -> Result {
        let Instruction { id, op, operands } = instruction;
        if let [ty, result, ..] = *operands.0
            && self.wide_types.contains(&ty)
        {
            self.module.wide_integers.insert(result);
        }
        match op {
            Op::Line => self.line = operands.first::<3>().map(|_| Some(id))?,
            Op::NoLine => self.line = None,
            Op::Nop => {}
            _ if self.function.is_some() => self.read_in_function(instruction)?,
            Op::Function => {
                let function = Function { declaration: id, parameters: Vec::new(), blocks: Arena::default() };
                self.function = Some((operands.word(1)?, function));
            }
            _ => self.read_global(instruction)?,
        }
        Ok(())
    }

    fn read_in_function(&mut self, Instruction { id, op, operands }: Instruction<'_>) -> Result {
        let (_, function) = self.function.as_mut().expect("a function is open");
        match (op, self.block) {
            (Op::FunctionParameter, None) if function.blocks.is_empty() => function.parameters.push(id),
            (Op::Label, None) => self.block = Some((operands.word(0)?, id)),
            (Op::FunctionEnd, None) => {
                self.module.functions.extend(self.function.take());
                self.line = None;
            }
            // Debugging information may stand between blocks.
            (Op::ExtInst, None) => {}
            (_, None) => return Err(invalid("it is in no block")),
            (Op::Label | Op::FunctionEnd | Op::Function, _) => return Err(invalid("the block before it has no end")),
            (
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Kill
                | Op::TerminateInvocation
                | Op::Unreachable,
                Some((label, start)),
            ) => {
                function.blocks.push(BasicBlock { label, start, terminator: id });
                self.block = None;
            }
            _ => {}
        }
        Ok(())
    }

    fn read_global(&mut self, Instruction { id, op, operands }: Instruction<'_>) -> Result {
        let member = || Ok(Target(operands.word(0)?, Some(operands.word(1)?)));
        let module = &mut self.module;
        match op {
            // An instruction that needs a missing capability is refused itself, where it is used.
            Op::Capability | Op::Extension | Op::MemoryModel => {}
            Op::SourceExtension | Op::ModuleProcessed | Op::DecorationGroup | Op::ExtInst => {}
            Op::DecorateId | Op::DecorateString | Op::MemberDecorateString => {}
            Op::String | Op::ExtInstImport => _ = module.strings.insert(operands.word(0)?, operands.skip(1).string().0),
            Op::Source => {
                if let [_, _, file, _, ..] = *operands.0 {
                    module.embedded.push(Embedded::new(file, &operands.skip(3).string().0));
                }
            }
            Op::SourceContinued => {
                module.embedded.last_mut().into_iter().for_each(|it| it.append(&operands.string().0))
            }
            Op::Name => _ = module.names.insert(operands.word(0)?.into(), operands.skip(1).string().0),
            Op::MemberName => _ = module.names.insert(member()?, operands.skip(2).string().0),
            Op::Decorate => self.decorate(operands.word(0)?.into(), operands.skip(1))?,
            Op::MemberDecorate => self.decorate(member()?, operands.skip(2))?,
            Op::GroupDecorate => self.apply_group(operands.word(0)?, operands.skip(1).0.iter().map(|&id| id.into())),
            Op::GroupMemberDecorate => {
                let pairs = operands.skip(1).0.as_chunks().0.iter();
                self.apply_group(operands.word(0)?, pairs.map(|&[id, member]| Target(id, Some(member))));
            }
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(id),
            Op::EntryPoint => {
                let kind = match operands.enumerant(0, ExecutionModel::from_u32)? {
                    ExecutionModel::Vertex => StageKind::Vertex,
                    ExecutionModel::Fragment => StageKind::Fragment,
                    ExecutionModel::GLCompute => StageKind::Compute,
                    _ => return Ok(()),
                };
                let (function, (name, interface)) = (operands.word(1)?, operands.skip(2).string());
                let interface = interface.0.to_vec();
                module.entry_points.push(EntryPoint { name, kind, function, interface, declaration: id });
            }
            _ => {
                if let (Op::TypeInt, &[ty, 64, _]) = (op, operands.0) {
                    self.wide_types.insert(ty);
                }
                module.declarations.push(id);
                // An `OpLine` before a declaration applies to that one alone.
                self.line = self.line.filter(|line| line.index() + 1 != id.index());
            }
        }
        Ok(())
    }

    fn decorate(&mut self, target: Target, operands: Operands<'_>) -> Result {
        if let Some(decoration) = Decoration::from_u32(operands.word(0)?) {
            self.add(target, decoration, operands.word(1).unwrap_or(0));
        }
        Ok(())
    }

    fn apply_group(&mut self, group: Id, targets: impl Iterator<Item = Target>) {
        let decorations = self.module.decorations.get(&group.into()).cloned().unwrap_or_default();
        for target in targets {
            decorations.iter().for_each(|&(decoration, operand)| self.add(target, decoration, operand));
        }
    }

    fn add(&mut self, target: Target, decoration: Decoration, operand: u32) {
        let list = self.module.decorations.entry(target).or_default();
        // Later decorations come from extensions, and none of them affects translation.
        if decoration <= Decoration::InputAttachmentIndex && list.iter().all(|(own, _)| *own != decoration) {
            list.push((decoration, operand));
        }
    }
}
