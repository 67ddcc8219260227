//! What an id stands for, and the checked ways to read an operand and define a result.

use std::rc::Rc;

use qlpipe_mir::build::{Term, constant, known, zero};
use qlpipe_mir::{Expression, Literal, Local, Operand, Scalar};

use super::Lowerer;
use super::pointer::{Pointer, Selection};
use super::types::{ImageType, Type};
use crate::error::{Result, check_types, invalid, type_mismatch};
use crate::module::{Id, Operands};

#[derive(Clone)]
pub(super) enum Value<'a> {
    Data(Data<'a>),
    Pointer(Pointer<'a>),
    Image(Image<'a>),
    Sampler(Selection<'a>),
    /// A texel of a storage image, for an atomic.
    Texel(Image<'a>, Rc<[Term<'a>]>),
}

/// Plain data. Its scalars have just the types that `ty` lists.
#[derive(Clone)]
pub(super) struct Data<'a> {
    pub ty: Rc<Type>,
    pub scalars: Rc<[Term<'a>]>,
}

#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub ty: ImageType,
    pub view: Selection<'a>,
    pub sampler: Option<Selection<'a>>,
}

/// How an instruction interprets its operands. In SPIR-V the instruction, not the type, says if an integer is signed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Bool,
    Float,
    /// Signed or not, as the first operand is.
    Integer,
    Signed,
    Unsigned,
}

impl Class {
    /// The type in which an operand of this type is used.
    pub fn of(self, ty: Scalar) -> Result<Scalar> {
        match self {
            Self::Bool if ty == Scalar::Bool => Ok(ty),
            Self::Float if ty.is_float() => Ok(ty),
            Self::Integer if ty.is_integer() => Ok(ty),
            Self::Unsigned if ty.is_integer() => Ok(ty.unsigned()),
            Self::Signed if ty.is_integer() => integer_type(ty.bits(), true).ok_or_else(type_mismatch),
            _ => Err(type_mismatch()),
        }
    }
}

pub(super) fn integer_type(bits: u32, is_signed: bool) -> Option<Scalar> {
    use Scalar::*;
    [I8, I16, I32, I64, U8, U16, U32, U64].into_iter().find(|ty| ty.bits() == bits && ty.is_signed() == is_signed)
}

/// A term as a type that differs at most in being signed.
pub(super) fn coerce(term: Term<'_>, to: Scalar) -> Result<Term<'_>> {
    let from = term.scalar();
    check_types(from == to || (from.is_integer() && to.is_integer() && from.bits() == to.bits()))?;
    Ok(term.bitcast(to))
}

impl<'a> Lowerer<'a> {
    pub(super) fn constant(&self, literal: impl Into<Literal>) -> Term<'a> {
        self.code.term(constant(literal))
    }

    pub(super) fn zero(&self, ty: Scalar) -> Term<'a> {
        self.code.term(zero(ty))
    }

    pub(super) fn compute(&self, expression: Expression) -> Term<'a> {
        self.code.term(self.code.compute(expression))
    }

    pub(super) fn result(&self, value: qlpipe_mir::Value) -> Term<'a> {
        self.code.term(Operand::Value(value))
    }

    pub(super) fn read_local(&self, local: Local) -> Term<'a> {
        self.compute(Expression::Load(local))
    }

    pub(super) fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.state.types.get(&id).cloned().ok_or_else(|| invalid(format!("%{id} is not a type")))
    }

    pub(super) fn value(&mut self, id: Id) -> Result<Value<'a>> {
        if let Some(value) = self.state.values.get(&id) {
            return Ok(value.clone());
        }
        let variable =
            self.state.globals.get(&id).cloned().ok_or_else(|| invalid(format!("%{id} has no value here")))?;
        let pointer = Value::Pointer(self.global_pointer(&variable)?);
        self.state.values.insert(id, pointer.clone());
        Ok(pointer)
    }

    pub(super) fn data(&mut self, id: Id) -> Result<Data<'a>> {
        let Value::Data(data) = self.value(id)? else { return Err(type_mismatch()) };
        self.spend(data.scalars.len() / 4)?;
        Ok(data)
    }

    /// The value of type `ty` with these scalars. It checks their number and their types.
    pub(super) fn typed_data(&mut self, ty: &Rc<Type>, scalars: &[Term<'a>]) -> Result<Data<'a>> {
        ty.check_data()?;
        self.spend(ty.work() / 2)?;
        check_types(scalars.len() == ty.scalars as usize)?;
        let scalars = scalars.iter().zip(ty.scalar_types()).map(|(&term, to)| coerce(term, to));
        Ok(Data { ty: ty.clone(), scalars: scalars.collect::<Result<_>>()? })
    }

    pub(super) fn zeros(&self, ty: &Type) -> Result<Vec<Term<'a>>> {
        ty.check_data()?;
        Ok(ty.scalar_types().into_iter().map(|scalar| self.zero(scalar)).collect())
    }

    /// The components of a scalar, vector or matrix. There is at least one.
    pub(super) fn components(&mut self, id: Id, class: Class) -> Result<Vec<Term<'a>>> {
        let data = self.data(id)?;
        let to = class.of(data.ty.component()?)?;
        Ok(data.scalars.iter().map(|term| term.bitcast(to)).collect())
    }

    pub(super) fn exactly<const N: usize>(&mut self, id: Id, class: Class) -> Result<[Term<'a>; N]> {
        self.components(id, class)?.try_into().map_err(|_| type_mismatch())
    }

    pub(super) fn scalar(&mut self, id: Id, class: Class) -> Result<Term<'a>> {
        self.exactly(id, class).map(|[only]| only)
    }

    /// A scalar operand that must have the type of `model`.
    pub(super) fn scalar_like(&mut self, id: Id, model: Scalar) -> Result<Term<'a>> {
        let [only] = *self.data(id)?.scalars else { return Err(type_mismatch()) };
        coerce(only, model)
    }

    /// The first operands, which have one type.
    pub(super) fn same_typed<const N: usize>(
        &mut self,
        operands: Operands<'_>,
        class: Class,
    ) -> Result<[Vec<Term<'a>>; N]> {
        let mut all = std::array::from_fn(|_| Vec::new());
        for (position, id) in operands.first::<N>()?.into_iter().enumerate() {
            all[position] = self.components(id, class)?;
            check_types(all[position].len() == all[0].len())?;
            let ty = all[0][0].scalar();
            all[position].iter_mut().try_for_each(|term| coerce(*term, ty).map(|coerced| *term = coerced))?;
        }
        Ok(all)
    }

    /// Applies a formula to each component of operands of one type.
    pub(super) fn map<const N: usize>(
        &mut self,
        operands: Operands<'_>,
        class: Class,
        formula: &dyn Fn([Term<'a>; N]) -> Term<'a>,
    ) -> Result<Vec<Term<'a>>> {
        let all = self.same_typed::<N>(operands, class)?;
        Ok((0..all[0].len()).map(|at| formula(std::array::from_fn(|operand| all[operand][at]))).collect())
    }

    /// An index as a `U32`. One that is negative or does not fit is at least 2³¹.
    pub(super) fn index(&mut self, id: Id) -> Result<Term<'a>> {
        let index = self.scalar(id, Class::Integer)?;
        if index.scalar().bits() <= 32 {
            return Ok(index.convert(Scalar::U32));
        }
        let wide = index.bitcast(Scalar::U64);
        Ok(wide.binary(qlpipe_mir::BinaryOp::Min, wide.number(u32::MAX)).convert(Scalar::U32))
    }

    pub(super) fn known_index(&mut self, id: Id) -> Result<u32> {
        known_u32(self.index(id)?).ok_or_else(|| not_constant(id))
    }

    pub(super) fn literals(&mut self, id: Id) -> Result<Vec<Literal>> {
        self.data(id)?.scalars.iter().map(|term| known(term.operand).ok_or_else(|| not_constant(id))).collect()
    }
}

pub(super) fn known_u32(term: Term<'_>) -> Option<u32> {
    known(term.operand).map(|literal| literal.bits() as u32)
}

/// The candidate at a `U32` index, or zero.
pub(super) fn pick<'a>(index: Term<'a>, candidates: &[Term<'a>]) -> Term<'a> {
    let select = |rest, (at, &candidate): (u32, _)| index.equals(index.number(at)).select(candidate, rest);
    (0..).zip(candidates).fold(index.code.term(zero(candidates[0].scalar())), select)
}

fn not_constant(id: Id) -> crate::error::Error {
    invalid(format!("%{id} is not a constant"))
}
