//! Makes pointers, and moves them along access chains.

use std::rc::Rc;

use qlpipe_mir::build::Term;
use qlpipe_mir::{BinaryOp, Expression, Memory, Scalar, Storage};
use spirv::Decoration;

use super::Lowerer;
use super::pointer::{ByteMemory, Bytes, Cell, Choice, Leaves, Place, Pointer, Selection};
use super::types::{Kind, Type};
use super::value::{Image, Value, known_u32};
use crate::error::{Result, invalid, too_large, type_mismatch};
use crate::module::{Id, Operands, Target};

/// No buffer is larger.
const MAX_BUFFER_BYTES: u32 = i32::MAX as u32;

impl<'a> Pointer<'a> {
    /// The image or sampler that it points at, if it does.
    pub fn descriptor_value(&self) -> Option<Value<'a>> {
        match (&self.place, &self.ty.kind) {
            (&Place::Descriptor(view), &Kind::Image { image, has_sampler }) => {
                Some(Value::Image(Image { ty: image, view, sampler: has_sampler.then_some(view) }))
            }
            (&Place::Descriptor(selection), Kind::Sampler) => Some(Value::Sampler(selection)),
            _ => None,
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer<'a>> {
        if let Value::Pointer(pointer) = self.value(id)? { Ok(pointer) } else { Err(type_mismatch()) }
    }

    pub(super) fn pointer_to(&self, ty: &Rc<Type>, place: Place<'a>) -> Pointer<'a> {
        Pointer { ty: ty.clone(), place, in_range: self.constant(true), path: None }
    }

    pub(super) fn leaves(&self, variable: Id, cells: Rc<[Cell]>) -> Place<'a> {
        Place::Leaves(Leaves { variable, cells, first: 0, element: self.zero(Scalar::U32), choices: Vec::new() })
    }

    pub(super) fn bytes(&self, memory: ByteMemory<'a>, offset: u32) -> Place<'a> {
        Place::Bytes(Bytes {
            memory,
            varying_offset: self.zero(Scalar::U32),
            offset,
            member: None,
            component_stride: None,
        })
    }

    pub(super) fn access_chain(&mut self, operands: Operands<'_>) -> Result<Value<'a>> {
        let mut pointer = self.pointer(operands.word(0)?)?;
        for &id in operands.skip(1).0 {
            let index = self.index(id)?;
            let path = pointer.path.as_ref().map(|path| path.step(self.module, &pointer.ty, index));
            pointer = Pointer { path, ..self.step(&pointer, index)? };
        }
        Ok(Value::Pointer(pointer))
    }

    /// The pointer to one part, given its `U32` index.
    pub(super) fn step(&mut self, pointer: &Pointer<'a>, index: Term<'a>) -> Result<Pointer<'a>> {
        self.spend(1)?;
        let (mut place, mut in_range) = (pointer.place.clone(), pointer.in_range);
        let part = match &pointer.ty.kind {
            Kind::Struct { id, members } => {
                let position = known_u32(index).filter(|&position| (position as usize) < members.len());
                let position = position.ok_or_else(|| invalid("a member's index is not a constant in range"))?;
                let (member, target) = (&members[position as usize], Target(*id, Some(position)));
                match &mut place {
                    Place::Leaves(leaves) => leaves.first += member.leaf,
                    Place::Bytes(bytes) => {
                        let offset =
                            if bytes.is_explicit() { self.layout(target, Decoration::Offset)? } else { member.byte };
                        (bytes.offset, bytes.member) = (bytes.offset.saturating_add(offset), Some(target));
                    }
                    Place::Descriptor(_) => return Err(type_mismatch()),
                }
                &member.ty
            }
            Kind::Vector(part, _) | Kind::Matrix(part, _) | Kind::Array { element: part, .. } => {
                let (is_array, mut len) = (matches!(pointer.ty.kind, Kind::Array { .. }), pointer.ty.len());
                match (&mut place, len) {
                    (Place::Bytes(bytes), _) => {
                        let stride = self.stride(&pointer.ty, part, bytes)?;
                        len = len.or(Some(MAX_BUFFER_BYTES / stride.max(1)));
                        match known_u32(index) {
                            Some(index) => bytes.offset = bytes.offset.saturating_add(index.saturating_mul(stride)),
                            None => bytes.varying_offset = bytes.varying_offset + index * index.number(stride),
                        }
                    }
                    (Place::Leaves(leaves), Some(len)) if is_array => {
                        // The bound lets the code generator keep a short table in registers.
                        let is_table = matches!(leaves.cells.first(), Some(Cell::Words(Memory::Constants, _)));
                        let last = index.number(len.saturating_sub(1));
                        let bounded = if is_table { index.binary(BinaryOp::Min, last) } else { index };
                        leaves.element = leaves.element * index.number(len) + bounded
                    }
                    (Place::Leaves(leaves), Some(count)) => match known_u32(index) {
                        Some(index) => leaves.first += index.min(count - 1) * part.leaves,
                        None => leaves.choices.push(Choice { index, count, stride: part.leaves }),
                    },
                    (Place::Descriptor(selection), Some(len)) if is_array => {
                        let count =
                            selection.count.checked_mul(len).ok_or_else(|| too_large("too many descriptors"))?;
                        *selection =
                            Selection { index: selection.index * index.number(len) + index, count, ..*selection };
                    }
                    (Place::Descriptor(_), _) => {
                        return Err(crate::error::unsupported("a runtime array of descriptors"));
                    }
                    _ => return Err(type_mismatch()),
                }
                in_range = in_range & index.less(index.number(len.unwrap_or(0)));
                part
            }
            _ => return Err(invalid("it indexes what has no parts")),
        };
        if let (Place::Descriptor(selection), Kind::Struct { .. }) = (&place, &part.kind) {
            place = self.buffer_place(*selection)?;
        }
        Ok(Pointer { ty: part.clone(), place, in_range, path: None })
    }

    fn layout(&self, target: Target, decoration: Decoration) -> Result<u32> {
        let missing = || invalid(format!("the type %{} is in a block and lacks its {decoration:?}", target.0));
        self.module.decoration(target, decoration).ok_or_else(missing)
    }

    /// The bytes from one part of a vector, matrix or array to the next.
    fn stride(&self, ty: &Type, part: &Type, bytes: &mut Bytes<'a>) -> Result<u32> {
        match (&ty.kind, bytes.member) {
            _ if !bytes.is_explicit() => Ok(part.bytes),
            (Kind::Array { id, .. }, _) => self.layout((*id).into(), Decoration::ArrayStride),
            (Kind::Matrix(..), Some(member)) => {
                // Some releases of naga leave it out within nested arrays, and mean WGSL's.
                let stride = self.layout(member, Decoration::MatrixStride).unwrap_or(part.bytes.next_power_of_two());
                bytes.component_stride = self.module.decoration(member, Decoration::RowMajor).map(|_| stride);
                Ok(if bytes.component_stride.is_some() { part.alignment } else { stride })
            }
            _ => Ok(bytes.component_stride.unwrap_or(part.bytes)),
        }
    }

    pub(super) fn array_length(&mut self, operands: Operands<'_>) -> Result<Term<'a>> {
        let block = self.pointer(operands.word(0)?)?;
        let array = self.step(&block, self.constant(operands.word(1)?))?;
        let (Kind::Array { id, .. }, Place::Bytes(bytes)) = (&array.ty.kind, array.place) else {
            return Err(type_mismatch());
        };
        let ByteMemory::Storage(Storage::Buffer(buffer)) = bytes.memory else { return Err(type_mismatch()) };
        let (size, start) = (self.compute(Expression::BufferSize(buffer)), bytes.address());
        let stride = self.constant(self.layout((*id).into(), Decoration::ArrayStride)?);
        Ok(start.less(size).select((size - start) / stride, size.number(0)))
    }
}
