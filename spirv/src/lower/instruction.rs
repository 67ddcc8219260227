//! Sends each instruction of a block to the code that lowers it.

use std::rc::Rc;

use qlpipe_mir::arena::Handle;
use qlpipe_mir::{StageKind, Statement};
use spirv::{Op, Scope};

use super::value::Value;
use super::{Lowerer, Type};
use crate::error::{Result, invalid, unsupported};
use crate::module::{Id, Operands};

impl<'a> Lowerer<'a> {
    /// The type and id of an instruction's result.
    pub(super) fn result_of(&self, operands: Operands<'_>) -> Result<(Rc<Type>, Id)> {
        match *operands.0 {
            [ty, id, ..] if self.state.types.contains_key(&ty) => Ok((self.ty(ty)?, id)),
            _ => Err(invalid("it is not supported, or its result has no type")),
        }
    }

    pub(super) fn define(&mut self, id: Id, value: Value<'a>) {
        self.trace_definition(id, &value);
        self.state.values.insert(id, value);
    }

    pub(super) fn instruction(&mut self, op: Op, operands: Operands<'_>) -> Result {
        match op {
            Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => {}
            // An invocation's accesses are in order already, and atomics order those of different ones.
            Op::MemoryBarrier => {}
            Op::ControlBarrier => {
                // A subgroup runs in lockstep.
                let is_workgroup = self.known_index(operands.word(0)?)? == Scope::Workgroup as u32;
                if is_workgroup && self.kind() == StageKind::Compute {
                    self.code.push(Statement::Barrier);
                }
            }
            Op::DemoteToHelperInvocation => self.discard()?,
            Op::Variable => self.local_variable(operands)?,
            Op::Store => {
                let (pointer, data) = (self.pointer(operands.word(0)?)?, self.data(operands.word(1)?)?);
                self.check_pointer(&pointer, "a store")?;
                match self.source_of(operands.word(1)?) {
                    Some(from) => self.pointer(from).and_then(|from| self.copy(&pointer, &from, &data.scalars))?,
                    None => self.store(&pointer, &data.scalars)?,
                }
            }
            Op::CopyMemory => {
                let (to, from) = (self.pointer(operands.word(0)?)?, self.pointer(operands.word(1)?)?);
                self.check_pointer(&from, "a load")?;
                self.check_pointer(&to, "a store")?;
                let scalars = self.load(&from)?;
                self.copy(&to, &from, &scalars)?;
            }
            Op::AtomicStore => _ = self.atomic(op, operands)?,
            Op::ImageWrite => self.write_image(operands)?,
            _ => {
                let (ty, id) = self.result_of(operands)?;
                if let Some(value) = self.evaluate(op, &ty, operands.skip(2))? {
                    self.define(id, value);
                }
            }
        }
        Ok(())
    }

    /// The pointer that a value was loaded from, if nothing since then can have written memory.
    fn source_of(&self, value: Id) -> Option<Id> {
        let earlier = (0..self.current.index()).rev().map(|at| self.module.instruction(Handle::from_index(at)));
        let load = earlier.take(8).find(|it| !matches!(it.op, Op::Line | Op::AccessChain | Op::InBoundsAccessChain))?;
        let [_, result, pointer] = load.operands.first().ok()?;
        (load.op == Op::Load && result == value).then_some(pointer)
    }

    /// The result of an instruction. A non-semantic one has none.
    fn evaluate(&mut self, op: Op, ty: &Rc<Type>, operands: Operands<'_>) -> Result<Option<Value<'a>>> {
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        let scalars = match op {
            Op::CopyObject => return self.value(operands.word(0)?).map(Some),
            Op::AccessChain | Op::InBoundsAccessChain => return self.access_chain(operands).map(Some),
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => return self.image_value(op, operands).map(Some),
            Op::Load => {
                let pointer = self.pointer(operands.word(0)?)?;
                match pointer.descriptor_value() {
                    Some(value) => return Ok(Some(value)),
                    None => self.check_pointer(&pointer, "a load").and_then(|()| self.load(&pointer))?,
                }
            }
            Op::ExtInst => match self.module.strings.get(&operands.word(0)?).map_or("", String::as_str) {
                "GLSL.std.450" => self.glsl(ty, operands.skip(1))?,
                set if set.starts_with("NonSemantic.") => return Ok(None),
                set => return Err(unsupported(format!("the instruction set `{}`", set.escape_debug()))),
            },
            Op::ArrayLength => vec![self.array_length(operands)?],
            Op::IsHelperInvocationEXT => vec![self.is_helper()?],
            _ if within(Op::ImageSampleImplicitLod, Op::ImageQuerySamples) => self.read_image(op, ty, operands)?,
            _ if within(Op::AtomicLoad, Op::AtomicXor) => vec![self.atomic(op, operands)?],
            _ if within(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => self.subgroup(op, operands)?,
            _ => self.pure_instruction(op, ty, operands)?,
        };
        Ok(Some(Value::Data(self.typed_data(ty, &scalars)?)))
    }
}
