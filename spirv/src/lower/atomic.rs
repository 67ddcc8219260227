//! Atomics on buffers, workgroup memory and storage images. Each is sequentially consistent, whatever it asks for.

use qlpipe_mir::build::Term;
use qlpipe_mir::{Address, AtomicOp, Routine, Scalar, Statement, Storage, TextureOp};
use spirv::Op;

use super::Lowerer;
use super::pointer::{ByteMemory, Bytes, Place, Pointer};
use super::types::Kind;
use super::value::{Class, Value};
use crate::error::{Result, check_types, type_mismatch, unsupported};
use crate::module::Operands;

impl<'a> Lowerer<'a> {
    /// Gives what memory held before. `operands` start with the pointer.
    pub(super) fn atomic(&mut self, op: Op, operands: Operands<'_>) -> Result<Term<'a>> {
        let target = self.value(operands.word(0)?)?;
        match &target {
            Value::Pointer(pointer) => self.check_pointer(pointer, "an atomic")?,
            Value::Texel(image, texel) => {
                self.check_texel(*image, [&texel[..4], &[self.zero(Scalar::I32)], &texel[4..]], "an atomic")?;
            }
            _ => {}
        }
        let (storage, offset, is_valid, ty) = match target {
            Value::Pointer(Pointer { ty, place: Place::Bytes(bytes), in_range, .. }) => match (bytes, &ty.kind) {
                (Bytes { memory: ByteMemory::Storage(storage), .. }, &Kind::Scalar(ty)) => {
                    (storage, bytes.address(), in_range, ty)
                }
                _ => return Err(type_mismatch()),
            },
            Value::Texel(image, texel) => {
                let arguments = [&[self.image_resource(image)?], &texel[..]].concat();
                let found = self.call_routine(Routine::Texture(TextureOp::Address), &arguments)?;
                (Storage::Buffer(found[0].operand), found[1], found[2], image.ty.scalar)
            }
            _ => return Err(type_mismatch()),
        };
        let ty = match op {
            Op::AtomicSMin | Op::AtomicSMax => Class::Signed,
            Op::AtomicUMin | Op::AtomicUMax => Class::Unsigned,
            _ => Class::Integer,
        }
        .of(ty)?;
        check_types(ty.bits() >= 32)?;
        let (zero, mut given) = (self.zero(ty), |position| self.scalar_like(operands.word(position)?, ty));
        let (op, value) = match op {
            Op::AtomicLoad => (AtomicOp::Or, zero),
            Op::AtomicStore | Op::AtomicExchange => (AtomicOp::Exchange, given(3)?),
            Op::AtomicCompareExchange => (AtomicOp::CompareExchange(given(5)?.operand), given(4)?),
            Op::AtomicIIncrement => (AtomicOp::Add, zero.number(1)),
            Op::AtomicIDecrement => (AtomicOp::Subtract, zero.number(1)),
            Op::AtomicIAdd => (AtomicOp::Add, given(3)?),
            Op::AtomicISub => (AtomicOp::Subtract, given(3)?),
            Op::AtomicSMin | Op::AtomicUMin => (AtomicOp::Min, given(3)?),
            Op::AtomicSMax | Op::AtomicUMax => (AtomicOp::Max, given(3)?),
            Op::AtomicAnd => (AtomicOp::And, given(3)?),
            Op::AtomicOr => (AtomicOp::Or, given(3)?),
            Op::AtomicXor => (AtomicOp::Xor, given(3)?),
            _ => return Err(unsupported("this instruction")),
        };
        let (result, offset) = (self.code.value(ty), is_valid.select(offset, self.constant(u32::MAX)).operand);
        self.code.push(Statement::Atomic { result, op, address: Address { storage, offset }, value: value.operand });
        Ok(self.result(result))
    }
}
