//! The instructions that build composites, take them apart, and multiply vectors and matrices.

use std::ops::Range;

use qlpipe_mir::build::Term;
use qlpipe_mir::build::vector::{self, Matrix};
use spirv::Op;

use super::types::Kind;
use super::value::{Class, coerce, pick};
use super::{Lowerer, Type};
use crate::error::{Result, check_types, invalid, type_mismatch, unsupported};
use crate::module::{Id, Operands};

/// The scalars of the part that some literal indices lead to.
fn locate(mut ty: &Type, indices: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in indices {
        let (part, offset) = ty.part(index).ok_or_else(|| invalid(format!("the index {index} is out of range")))?;
        (ty, start) = (part, start + offset as usize);
    }
    Ok(start..start + ty.scalars as usize)
}

impl<'a> Lowerer<'a> {
    /// The result of an instruction that depends on its operands alone, and so may be a specialisation constant.
    pub(super) fn pure_instruction(&mut self, op: Op, ty: &Type, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let word = |position| operands.word(position);
        Ok(match op {
            Op::Undef => self.zeros(ty)?,
            Op::CopyLogical => self.data(word(0)?)?.scalars.to_vec(),
            Op::CompositeConstruct => {
                let mut scalars = Vec::new();
                for &id in operands.0 {
                    scalars.extend(self.data(id)?.scalars.iter());
                    check_types(scalars.len() <= ty.scalars as usize)?;
                }
                scalars
            }
            Op::CompositeExtract => {
                let whole = self.value(word(0)?)?;
                let super::Value::Data(whole) = whole else { return Err(type_mismatch()) };
                whole.scalars[locate(&whole.ty, operands.skip(1).0)?].to_vec()
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.data(word(0)?)?, self.data(word(1)?)?);
                let mut scalars = whole.scalars.to_vec();
                scalars.splice(locate(&whole.ty, operands.skip(2).0)?, part.scalars.iter().copied());
                scalars
            }
            Op::VectorShuffle => {
                let both = [self.data(word(0)?)?.scalars, self.data(word(1)?)?.scalars].concat();
                let undefined = self.zero(ty.component()?);
                operands.skip(2).0.iter().map(|&at| both.get(at as usize).copied().unwrap_or(undefined)).collect()
            }
            Op::VectorExtractDynamic => vec![pick(self.index(word(1)?)?, &self.vector(word(0)?)?)],
            Op::VectorInsertDynamic => {
                let (vector, index) = (self.vector(word(0)?)?, self.index(word(2)?)?);
                let new = self.scalar_like(word(1)?, vector[0].scalar())?;
                (0_u32..).zip(vector).map(|(at, old)| index.equals(index.number(at)).select(new, old)).collect()
            }
            Op::Select if ty.scalars == u32::MAX => return Err(unsupported("choosing a pointer or an image")),
            Op::Select => {
                let (conditions, a, b) =
                    (self.components(word(0)?, Class::Bool)?, self.data(word(1)?)?, self.data(word(2)?)?);
                check_types(a.scalars.len() == b.scalars.len() && [1, a.scalars.len()].contains(&conditions.len()))?;
                let triples = conditions.iter().cycle().zip(a.scalars.iter().zip(b.scalars.iter()));
                triples.map(|(it, (&a, &b))| Ok(it.select(a, coerce(b, a.scalar())?))).collect::<Result<_>>()?
            }
            Op::Dot => self.same_typed(operands, Class::Float).map(|[a, b]| vec![vector::dot(&a, &b)])?,
            Op::Transpose => {
                self.matrix(word(0)?).map(|(entries, rows)| Matrix { entries: &entries, rows }.transpose())?
            }
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let a = self.components(word(0)?, Class::Float)?;
                let factor = self.scalar_like(word(1)?, a[0].scalar())?;
                a.into_iter().map(|it| it * factor).collect()
            }
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                let ((a, rows), (b, inner)) = (self.matrix(word(0)?)?, self.matrix(word(1)?)?);
                check_types(a[0].scalar() == b[0].scalar())?;
                if op == Op::OuterProduct {
                    return Ok(vector::outer_product(&a, &b));
                }
                let left = Matrix { entries: &a, rows: if op == Op::VectorTimesMatrix { 1 } else { rows } };
                check_types(left.columns() == inner)?;
                left.times(&b)
            }
            _ => self.arithmetic(op, ty, operands)?,
        })
    }

    /// The components of a scalar or vector of any type.
    pub(super) fn vector(&mut self, id: Id) -> Result<Vec<Term<'a>>> {
        let data = self.data(id)?;
        check_types(matches!(data.ty.kind, Kind::Scalar(_) | Kind::Vector(..)))?;
        Ok(data.scalars.to_vec())
    }

    /// The entries of a matrix, and its number of rows. A vector is one column.
    pub(super) fn matrix(&mut self, id: Id) -> Result<(Vec<Term<'a>>, usize)> {
        let entries = self.components(id, Class::Float)?;
        let rows =
            if let Kind::Matrix(column, _) = &self.data(id)?.ty.kind { column.scalars as usize } else { entries.len() };
        Ok((entries, rows))
    }
}
