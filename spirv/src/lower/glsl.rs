//! The instruction set GLSL.std.450, in terms of the formulas and routines that Qlang uses.

use qlpipe_mir::build::Term;
use qlpipe_mir::build::vector::{self, Matrix};
use qlpipe_mir::{BinaryOp, Math, Routine, Scalar, UnaryOp};
use spirv::GlslStd450Op as Glsl;

use super::value::Class::{Float, Integer, Signed, Unsigned};
use super::{Lowerer, Type};
use crate::error::{Result, check_types, unsupported};
use crate::module::Operands;

/// The routines that apply to each component of one operand.
fn elementary(op: Glsl) -> Option<Math> {
    Some(match op {
        Glsl::Sin => Math::Sin,
        Glsl::Cos => Math::Cos,
        Glsl::Tan => Math::Tan,
        Glsl::Asin => Math::Asin,
        Glsl::Acos => Math::Acos,
        Glsl::Atan => Math::Atan,
        Glsl::Sinh => Math::Sinh,
        Glsl::Cosh => Math::Cosh,
        Glsl::Tanh => Math::Tanh,
        Glsl::Asinh => Math::Asinh,
        Glsl::Acosh => Math::Acosh,
        Glsl::Atanh => Math::Atanh,
        Glsl::Exp => Math::Exp,
        Glsl::Exp2 => Math::Exp2,
        Glsl::Log => Math::Log,
        Glsl::Log2 => Math::Log2,
        _ => return None,
    })
}

/// The routines that take a whole operand, and whether that is a vector of floats or else a word.
fn packing(op: Glsl) -> Option<(Math, bool)> {
    Some(match op {
        Glsl::PackSnorm4x8 => (Math::PackSnorm4x8, true),
        Glsl::PackUnorm4x8 => (Math::PackUnorm4x8, true),
        Glsl::PackSnorm2x16 => (Math::PackSnorm2x16, true),
        Glsl::PackUnorm2x16 => (Math::PackUnorm2x16, true),
        Glsl::PackHalf2x16 => (Math::PackHalf2x16, true),
        Glsl::UnpackSnorm4x8 => (Math::UnpackSnorm4x8, false),
        Glsl::UnpackUnorm4x8 => (Math::UnpackUnorm4x8, false),
        Glsl::UnpackSnorm2x16 => (Math::UnpackSnorm2x16, false),
        Glsl::UnpackUnorm2x16 => (Math::UnpackUnorm2x16, false),
        Glsl::UnpackHalf2x16 => (Math::UnpackHalf2x16, false),
        _ => return None,
    })
}

/// The minimum or maximum that ignores a NaN. MIR's gives its second operand if either is a NaN.
fn ignoring_nan<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    b.is_nan().select(a, a.binary(op, b))
}

impl<'a> Lowerer<'a> {
    /// `operands` start with the instruction's number.
    pub(super) fn glsl(&mut self, ty: &Type, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let (op, operands) = (operands.enumerant(0, Glsl::from_u32)?, operands.skip(1));
        if let Some(function) = elementary(op) {
            return self.math::<1>(function, operands);
        }
        if let Some((function, packs)) = packing(op) {
            let arguments = self.components(operands.word(0)?, if packs { Float } else { Unsigned })?;
            return self.call_routine(Routine::Math(function), &arguments);
        }
        let class = match op {
            Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb => Signed,
            Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb | Glsl::FindILsb => Unsigned,
            _ => Float,
        };
        match op {
            Glsl::Round | Glsl::RoundEven => self.map(operands, class, &|[x]| x.unary(UnaryOp::RoundEven)),
            Glsl::Trunc => self.map(operands, class, &|[x]| x.unary(UnaryOp::Trunc)),
            Glsl::Floor => self.map(operands, class, &|[x]| x.unary(UnaryOp::Floor)),
            Glsl::Ceil => self.map(operands, class, &|[x]| x.unary(UnaryOp::Ceil)),
            Glsl::Sqrt => self.map(operands, class, &|[x]| x.unary(UnaryOp::Sqrt)),
            Glsl::InverseSqrt => self.map(operands, class, &|[x]| x.inverse_sqrt()),
            Glsl::FAbs | Glsl::SAbs => self.map(operands, class, &|[x]| x.abs()),
            Glsl::FSign | Glsl::SSign => self.map(operands, class, &|[x]| x.sign()),
            Glsl::Fract => self.map(operands, class, &|[x]| x.fract()),
            Glsl::Radians => self.map(operands, class, &|[x]| x.radians()),
            Glsl::Degrees => self.map(operands, class, &|[x]| x.degrees()),
            Glsl::FindILsb => self.map(operands, class, &|[x]| x.find_lsb()),
            Glsl::FindSMsb | Glsl::FindUMsb => self.map(operands, class, &|[x]| x.find_msb()),
            Glsl::FMin | Glsl::UMin | Glsl::SMin => self.map(operands, class, &|[a, b]| a.binary(BinaryOp::Min, b)),
            Glsl::FMax | Glsl::UMax | Glsl::SMax => self.map(operands, class, &|[a, b]| a.binary(BinaryOp::Max, b)),
            Glsl::NMin => self.map(operands, class, &|[a, b]| ignoring_nan(BinaryOp::Min, a, b)),
            Glsl::NMax => self.map(operands, class, &|[a, b]| ignoring_nan(BinaryOp::Max, a, b)),
            Glsl::FClamp | Glsl::UClamp | Glsl::SClamp => {
                self.map(operands, class, &|[x, low, high]| x.clamp(low, high))
            }
            Glsl::NClamp => self.map(operands, class, &|[x, low, high]| {
                ignoring_nan(BinaryOp::Min, ignoring_nan(BinaryOp::Max, x, low), high)
            }),
            Glsl::FMix => self.map(operands, class, &|[a, b, fraction]| a.mix(b, fraction)),
            Glsl::Step => self.map(operands, class, &|[edge, x]| x.step(edge)),
            Glsl::SmoothStep => self.map(operands, class, &|[low, high, x]| x.smoothstep(low, high)),
            Glsl::Fma => self.map(operands, class, &|[a, b, c]| a * b + c),
            Glsl::Atan2 => self.math::<2>(Math::Atan2, operands),
            Glsl::Pow => self.math::<2>(Math::Pow, operands),
            Glsl::Ldexp => {
                let (x, exponents) =
                    (self.components(operands.word(0)?, Float)?, self.components(operands.word(1)?, Signed)?);
                let scale = |(x, exponent): (_, Term<'a>)| {
                    let exponent = match exponent.scalar() {
                        Scalar::I64 => exponent.clamp(exponent.number(i32::MIN), exponent.number(i32::MAX)),
                        _ => exponent,
                    };
                    Ok(self.call_math(Math::Ldexp, &[x, exponent.convert(Scalar::I32)])?[0])
                };
                x.into_iter().zip(exponents).map(scale).collect()
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(op, ty, operands),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.bitcast(operands.word(0)?, ty.component()?),
            Glsl::Length => self.same_typed(operands, class).map(|[v]| vec![vector::length(&v)]),
            Glsl::Distance => self.same_typed(operands, class).map(|[a, b]| vec![vector::distance(&a, &b)]),
            Glsl::Normalize => self.same_typed(operands, class).map(|[v]| vector::normalize(&v)),
            Glsl::FaceForward => self.same_typed(operands, class).map(|[n, i, r]| vector::face_forward(&n, &i, &r)),
            Glsl::Reflect => {
                self.same_typed(operands, class).map(|[incident, normal]| vector::reflect(&incident, &normal))
            }
            Glsl::Refract => {
                let ([incident, normal], eta) =
                    (self.same_typed(operands, class)?, self.scalar(operands.word(2)?, class)?);
                Ok(vector::refract(&incident, &normal, eta.convert(normal[0].scalar())))
            }
            Glsl::Cross => {
                let [a, b] = self.same_typed(operands, class)?;
                check_types(a.len() == 3).map(|()| vector::cross(&a, &b).into())
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                let (entries, rows) = self.matrix(operands.word(0)?)?;
                check_types(rows > 1 && entries.len() == rows * rows)?;
                let matrix = Matrix::square(&entries);
                Ok(if op == Glsl::Determinant { vec![matrix.determinant()] } else { matrix.inverse() })
            }
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(op, operands)
            }
            _ => Err(unsupported(format!("{op:?}"))),
        }
    }

    /// Applies a routine to each component.
    pub(super) fn math<const N: usize>(&mut self, function: Math, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let all = self.same_typed::<N>(operands, Float)?;
        (0..all[0].len()).map(|at| Ok(self.call_math(function, &all.each_ref().map(|it| it[at]))?[0])).collect()
    }

    /// Calls a routine, in `F32` if the first argument is an `F16`.
    fn call_math(&mut self, function: Math, arguments: &[Term<'a>]) -> Result<Vec<Term<'a>>> {
        let ty = arguments[0].scalar();
        if ty == Scalar::F64 && function != Math::Remainder64 {
            return Err(unsupported(format!("`{}` of a 64-bit float", function.name())));
        }
        let floats_as = |to, terms: &[Term<'a>]| -> Vec<_> {
            terms
                .iter()
                .map(|&it| if ty == Scalar::F16 && it.scalar().is_float() { it.convert(to) } else { it })
                .collect()
        };
        Ok(floats_as(ty, &self.call_routine(Routine::Math(function), &floats_as(Scalar::F32, arguments))?))
    }

    /// `Modf` and `Frexp`, whose second result goes into a struct or through a pointer.
    fn split(&mut self, op: Glsl, ty: &Type, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let pointer =
            if matches!(op, Glsl::Modf | Glsl::Frexp) { Some(self.pointer(operands.word(1)?)?) } else { None };
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for x in self.components(operands.word(0)?, Float)? {
            let both = match (op, &pointer, ty.part(1)) {
                (Glsl::Modf | Glsl::ModfStruct, ..) => x.modf(),
                (_, pointer, member) => {
                    let exponents = pointer.as_ref().map(|it| &*it.ty).or(member.map(|it| &**it.0)).unwrap_or(ty);
                    let (to, parts) = (Integer.of(exponents.component()?)?, self.call_math(Math::Frexp, &[x])?);
                    [parts[0], parts[1].convert(to)]
                }
            };
            first.push(both[0]);
            second.push(both[1]);
        }
        match pointer {
            Some(pointer) => self.store(&pointer, &second)?,
            None => first.extend(second),
        }
        Ok(first)
    }
}
