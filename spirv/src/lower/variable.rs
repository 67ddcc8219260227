//! Gives each variable its storage and its first value.

use std::rc::Rc;

use qlpipe_mir::build::known;
use qlpipe_mir::{Literal, Memory, StageKind, Storage};
use spirv::{Decoration, StorageClass};

use super::Lowerer;
use super::pointer::{ByteMemory, Cell, Pointer};
use super::types::{Kind, Type};
use super::value::Value;
use crate::Module;
use crate::error::{Result, invalid, type_mismatch, unsupported};
use crate::module::{Id, InstructionId, Operands};

/// An `OpVariable`.
#[derive(Clone)]
pub(super) struct Variable {
    pub id: Id,
    pub ty: Rc<Type>,
    pub class: StorageClass,
    pub initializer: Option<Id>,
    pub declaration: InstructionId,
}

impl Variable {
    pub fn is_storage_buffer(&self, module: &Module) -> bool {
        let Kind::Struct { id, .. } = self.ty.innermost().kind else { return false };
        let is_buffer_block = module.decoration(id, Decoration::BufferBlock).is_some();
        self.class == StorageClass::StorageBuffer || (self.class == StorageClass::Uniform && is_buffer_block)
    }

    /// Whether it is plain data that the host sets.
    pub fn is_uniform(&self, module: &Module) -> bool {
        match self.class {
            StorageClass::Uniform => !self.is_storage_buffer(module),
            StorageClass::UniformConstant => !matches!(self.ty.innermost().kind, Kind::Image { .. } | Kind::Sampler),
            class => class == StorageClass::PushConstant,
        }
    }
}

/// The cells of a value whose leaves lie one after another, from a word of a memory on.
pub(super) fn word_cells(ty: &Type, memory: Memory, mut next: u32) -> Vec<Cell> {
    let place = |(leaf, _): (qlpipe_mir::Leaf, _)| {
        next += leaf.words();
        Cell::Words(memory, next - leaf.words())
    };
    ty.leaf_positions().into_iter().map(place).collect()
}

impl<'a> Lowerer<'a> {
    pub(super) fn variable(&self, operands: Operands<'_>) -> Result<Variable> {
        let (pointer, id) = self.result_of(operands)?;
        let Kind::Pointer(ty) = &pointer.kind else { return Err(type_mismatch()) };
        let class = operands.enumerant(2, StorageClass::from_u32)?;
        Ok(Variable { id, ty: ty.clone(), class, initializer: operands.word(3).ok(), declaration: self.current })
    }

    pub(super) fn local_variable(&mut self, operands: Operands<'_>) -> Result {
        let variable = self.variable(operands)?;
        let pointer = self.private_variable(&variable)?;
        self.state.values.insert(variable.id, Value::Pointer(self.named(variable.id, pointer)));
        Ok(())
    }

    /// Sets up a global variable at its first use.
    pub(super) fn global_pointer(&mut self, variable: &Variable) -> Result<Pointer<'a>> {
        let mut pointer = Err(type_mismatch());
        self.code.in_prologue(|| {
            pointer = match variable.class {
                StorageClass::Private | StorageClass::Output => self.private_variable(variable),
                StorageClass::Input => self.input_variable(variable),
                StorageClass::Workgroup => self.workgroup_variable(variable),
                StorageClass::Uniform
                | StorageClass::UniformConstant
                | StorageClass::PushConstant
                | StorageClass::StorageBuffer => self.bound_variable(variable),
                class => Err(unsupported(format!("the storage class {class:?}"))),
            }
        });
        Ok(self.named(variable.id, pointer?))
    }

    /// Fresh locals and arrays for a value. The arrays are not cleared.
    pub(super) fn allocate(&mut self, ty: &Type) -> Result<Rc<[Cell]>> {
        ty.check_data()?;
        self.spend(ty.work())?;
        let cell = |(leaf, _): (qlpipe_mir::Leaf, _)| match leaf.len {
            None => Cell::Local(self.code.local(leaf.scalar)),
            Some(len) => Cell::Array(self.code.array(leaf.scalar, len)),
        };
        Ok(ty.leaf_positions().into_iter().map(cell).collect())
    }

    fn private_variable(&mut self, variable: &Variable) -> Result<Pointer<'a>> {
        let Variable { id, ty, .. } = variable;
        if let Some(literals) = self.constant_contents(variable)? {
            let cells = word_cells(ty, Memory::Constants, self.code.table(&literals));
            return Ok(self.pointer_to(ty, self.leaves(*id, cells.into())));
        }
        if !self.state.cells.contains_key(&variable.declaration) {
            let cells = self.allocate(ty)?;
            self.state.cells.insert(variable.declaration, cells);
        }
        let cells = self.state.cells[&variable.declaration].clone();
        let pointer = self.pointer_to(ty, self.leaves(*id, cells.clone()));
        let initial = variable.initializer.map(|id| self.data(id)).transpose()?;
        match initial.filter(|data| data.scalars.iter().any(|it| known(it.operand).is_none_or(|it| it.bits() != 0))) {
            Some(data) => self.store(&pointer, &data.scalars)?,
            None => {
                self.fill(&pointer, None)?;
                // An output that is only ever cleared, such as an unused point size, is not an output.
                cells.iter().for_each(|cell| _ = self.state.written.remove(cell));
            }
        }
        Ok(pointer)
    }

    /// The scalars, leaf after leaf, of a variable with an array that only ever holds a constant.
    fn constant_contents(
        &mut self,
        Variable { id, ty, class, initializer, .. }: &Variable,
    ) -> Result<Option<Vec<Literal>>> {
        let global_in = (*class == StorageClass::Private).then_some(self.stage.entry_point);
        let is_candidate = *class != StorageClass::Output && ty.leaves < ty.scalars;
        let Some(only) = is_candidate.then(|| self.module.only_value(*id, *initializer, global_in)).flatten() else {
            return Ok(None);
        };
        let Some(data) = self.state.constants.get(&only).cloned() else { return Ok(None) };
        let scalars = self.typed_data(ty, &data.scalars)?.scalars;
        Ok(ty.in_leaf_order(&scalars).into_iter().map(|term| known(term.operand)).collect())
    }

    /// Workgroup memory starts as zeros, which is also the only initialiser that it may have.
    fn workgroup_variable(&mut self, Variable { ty, .. }: &Variable) -> Result<Pointer<'a>> {
        if self.kind() != StageKind::Compute {
            return Err(invalid("only a compute stage has workgroup memory"));
        }
        let start = self.state.workgroup_bytes.checked_next_multiple_of(ty.alignment).unwrap_or(u32::MAX);
        self.state.workgroup_bytes = start.saturating_add(ty.bytes);
        Ok(self.pointer_to(ty, self.bytes(ByteMemory::Storage(Storage::Workgroup), start)))
    }
}
