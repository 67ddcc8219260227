//! The core instructions that work on each component: arithmetic, bits, comparisons, conversions and derivatives.

use qlpipe_mir::build::Term;
use qlpipe_mir::{Axis, BinaryOp, Comparison, Operand, Scalar, UnaryOp};
use spirv::Op;

use super::value::Class::{self, Bool, Float, Integer, Signed, Unsigned};
use super::{Lowerer, Type};
use crate::error::{Result, check_types, unsupported};
use crate::module::{Id, Operands};

/// The instructions that are one operation of MIR.
fn binary(op: Op) -> Option<(Class, BinaryOp)> {
    Some(match op {
        Op::IAdd => (Integer, BinaryOp::Add),
        Op::ISub => (Integer, BinaryOp::Subtract),
        Op::IMul => (Integer, BinaryOp::Multiply),
        Op::UMod => (Unsigned, BinaryOp::Remainder),
        Op::SRem => (Signed, BinaryOp::Remainder),
        Op::FAdd => (Float, BinaryOp::Add),
        Op::FSub => (Float, BinaryOp::Subtract),
        Op::FMul => (Float, BinaryOp::Multiply),
        Op::FDiv => (Float, BinaryOp::Divide),
        Op::BitwiseAnd => (Integer, BinaryOp::And),
        Op::BitwiseOr => (Integer, BinaryOp::Or),
        Op::BitwiseXor => (Integer, BinaryOp::Xor),
        Op::LogicalAnd => (Bool, BinaryOp::And),
        Op::LogicalOr => (Bool, BinaryOp::Or),
        _ => return None,
    })
}

/// The relation that an instruction tests, and whether it gives the opposite, as an unordered comparison does.
fn comparison(op: Op) -> Option<(Class, Comparison, bool)> {
    use Comparison::*;
    Some(match op {
        Op::LogicalEqual => (Bool, Equal, false),
        Op::LogicalNotEqual => (Bool, NotEqual, false),
        Op::IEqual => (Integer, Equal, false),
        Op::INotEqual => (Integer, NotEqual, false),
        Op::ULessThan => (Unsigned, Less, false),
        Op::ULessThanEqual => (Unsigned, LessEqual, false),
        Op::UGreaterThan => (Unsigned, Greater, false),
        Op::UGreaterThanEqual => (Unsigned, GreaterEqual, false),
        Op::SLessThan => (Signed, Less, false),
        Op::SLessThanEqual => (Signed, LessEqual, false),
        Op::SGreaterThan => (Signed, Greater, false),
        Op::SGreaterThanEqual => (Signed, GreaterEqual, false),
        Op::FOrdEqual => (Float, Equal, false),
        Op::FUnordNotEqual => (Float, NotEqual, false),
        Op::FOrdLessThan => (Float, Less, false),
        Op::FOrdLessThanEqual => (Float, LessEqual, false),
        Op::FOrdGreaterThan => (Float, Greater, false),
        Op::FOrdGreaterThanEqual => (Float, GreaterEqual, false),
        Op::FUnordLessThan => (Float, GreaterEqual, true),
        Op::FUnordLessThanEqual => (Float, Greater, true),
        Op::FUnordGreaterThan => (Float, LessEqual, true),
        Op::FUnordGreaterThanEqual => (Float, Less, true),
        _ => return None,
    })
}

/// The classes of a conversion's operand and result.
fn conversion(op: Op) -> Option<[Class; 2]> {
    Some(match op {
        Op::ConvertFToU => [Float, Unsigned],
        Op::ConvertFToS => [Float, Signed],
        Op::ConvertSToF => [Signed, Float],
        Op::ConvertUToF => [Unsigned, Float],
        Op::UConvert => [Unsigned, Integer],
        Op::SConvert => [Signed, Integer],
        Op::FConvert => [Float, Float],
        _ => return None,
    })
}

fn divide<'a>([a, b]: [Term<'a>; 2]) -> Term<'a> {
    b.equals(b.number(0)).select(b.number(0), a / b)
}

/// The remainder that has the sign of the divisor.
fn signed_modulo<'a>([a, b]: [Term<'a>; 2]) -> Term<'a> {
    let (rest, zero) = (a.binary(BinaryOp::Remainder, b), a.number(0));
    let has_other_sign = b.less(zero).select(zero.less(rest), rest.less(zero));
    has_other_sign.select(rest + b, rest)
}

fn quantize(x: Term<'_>) -> Term<'_> {
    let rounded = x.convert(Scalar::F16).convert(x.scalar());
    rounded.abs().less(x.number(1.0 / 16384.0)).select(rounded * x.number(0), rounded)
}

impl<'a> Lowerer<'a> {
    /// Reinterprets bits as numbers of another type. Where the widths differ, the first narrow number is the lowest
    /// bits of a wide one.
    pub(super) fn bitcast(&mut self, id: Id, to: Scalar) -> Result<Vec<Term<'a>>> {
        let terms = self.vector(id)?;
        let from = terms[0].scalar();
        check_types(from != Scalar::Bool && to != Scalar::Bool)?;
        if from == to {
            return Ok(terms);
        }
        let mut cast = |term: Term<'a>, to: Scalar| {
            // zink keeps every value as an integer, and a float that comes straight back need not be made canonical.
            if let Operand::Value(value) = term.operand
                && let Some(&original) = self.state.bitcasts.get(&value)
                && to.is_float()
                && self.code.scalar_of(original) == to
            {
                return self.code.term(original);
            }
            let result = term.bitcast(to);
            if let Operand::Value(value) = result.operand
                && term.scalar().is_float() != to.is_float()
            {
                self.state.bitcasts.insert(value, term.operand);
            }
            result
        };
        let (parts, mut result) = (Vec::from_iter(terms.iter().map(|&term| cast(term, from.unsigned()))), Vec::new());
        if from.bits() == to.bits() {
            result = parts;
        } else if from.bits() > to.bits() {
            for whole in parts {
                let shifts = (0..from.bits()).step_by(to.bits() as usize);
                result.extend(shifts.map(|shift| (whole >> whole.number(shift)).convert(to.unsigned())));
            }
        } else {
            for group in parts.chunks((to.bits() / from.bits()) as usize) {
                let widened = group.iter().rev().map(|part| part.convert(to.unsigned()));
                result.extend(widened.reduce(|high, low| high << high.number(from.bits()) | low));
            }
        }
        Ok(result.into_iter().map(|term| cast(term, to)).collect())
    }

    pub(super) fn arithmetic(&mut self, op: Op, ty: &Type, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        if let Some((class, op)) = binary(op) {
            return self.map(operands, class, &|[a, b]| a.binary(op, b));
        }
        if let Some((class, relation, is_negated)) = comparison(op) {
            return self.map(operands, class, &|[a, b]| {
                if is_negated { !a.compare(relation, b) } else { a.compare(relation, b) }
            });
        }
        if let Some([from, to]) = conversion(op) {
            let to = to.of(ty.component()?)?;
            return self.map(operands, from, &|[x]| x.convert(to));
        }
        match op {
            Op::SNegate => self.map(operands, Integer, &|[x]| -x),
            Op::FNegate => self.map(operands, Float, &|[x]| -x),
            Op::Not => self.map(operands, Integer, &|[x]| !x),
            Op::LogicalNot => self.map(operands, Bool, &|[x]| !x),
            Op::UDiv => self.map(operands, Unsigned, &divide),
            Op::SDiv => self.map(operands, Signed, &divide),
            Op::SMod => self.map(operands, Signed, &signed_modulo),
            Op::FMod => self.map(operands, Float, &|[a, b]| a.modulo(b)),
            Op::FRem if ty.component()? == Scalar::F64 => self.math::<2>(qlpipe_mir::Math::Remainder64, operands),
            Op::FRem => self.math::<2>(qlpipe_mir::Math::Remainder, operands),
            Op::FOrdNotEqual => self.map(operands, Float, &|[a, b]| a.less(b) | b.less(a)),
            Op::FUnordEqual => self.map(operands, Float, &|[a, b]| !(a.less(b) | b.less(a))),
            Op::IsNan => self.map(operands, Float, &|[x]| x.is_nan()),
            Op::IsInf => self.map(operands, Float, &|[x]| x.is_infinite()),
            Op::QuantizeToF16 => self.map(operands, Float, &|[x]| quantize(x)),
            Op::Any => Ok(Vec::from_iter(self.components(operands.word(0)?, Bool)?.into_iter().reduce(|a, b| a | b))),
            Op::All => Ok(Vec::from_iter(self.components(operands.word(0)?, Bool)?.into_iter().reduce(|a, b| a & b))),
            Op::Bitcast => self.bitcast(operands.word(0)?, ty.component()?),
            Op::IAddCarry => self.pairs(operands, Unsigned, Term::add_with_carry),
            Op::ISubBorrow => self.pairs(operands, Unsigned, Term::subtract_with_borrow),
            Op::UMulExtended | Op::SMulExtended => {
                self.pairs(operands, if op == Op::UMulExtended { Unsigned } else { Signed }, |a, b| {
                    [a * b, a.multiply_high(b)]
                })
            }
            Op::ShiftLeftLogical => self.shift(operands, Integer, BinaryOp::ShiftLeft),
            Op::ShiftRightLogical => self.shift(operands, Unsigned, BinaryOp::ShiftRight),
            Op::ShiftRightArithmetic => self.shift(operands, Signed, BinaryOp::ShiftRight),
            Op::BitReverse => self.map(operands, Integer, &|[x]| x.reverse_bits()),
            Op::BitCount => {
                let to = Integer.of(ty.component()?)?;
                self.map(operands, Integer, &|[x]| x.unary(UnaryOp::CountOnes).convert(to))
            }
            Op::BitFieldInsert => {
                let (offset, bits) = (self.index(operands.word(2)?)?, self.index(operands.word(3)?)?);
                self.map(operands, Integer, &|[base, insert]| base.bitfield_insert(insert, offset, bits))
            }
            Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let (offset, bits) = (self.index(operands.word(1)?)?, self.index(operands.word(2)?)?);
                let class = if op == Op::BitFieldSExtract { Signed } else { Unsigned };
                self.map(operands, class, &|[x]| x.bitfield_extract(offset, bits))
            }
            // Vulkan lets a coarse derivative be a fine one.
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.in_f32(operands, &|x| x.derivative(Axis::X)),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.in_f32(operands, &|x| x.derivative(Axis::Y)),
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => self.in_f32(operands, &Term::fwidth),
            _ => Err(unsupported("this instruction")),
        }
    }

    fn in_f32(&mut self, operands: Operands<'_>, formula: &dyn Fn(Term<'a>) -> Term<'a>) -> Result<Vec<Term<'a>>> {
        self.map(operands, Float, &|[x]| formula(x.convert(Scalar::F32)).convert(x.scalar()))
    }

    /// A struct of two vectors.
    fn pairs(
        &mut self,
        operands: Operands<'_>,
        class: Class,
        formula: fn(Term<'a>, Term<'a>) -> [Term<'a>; 2],
    ) -> Result<Vec<Term<'a>>> {
        let [a, b] = self.same_typed(operands, class)?;
        let (first, second): (Vec<_>, Vec<_>) = a.into_iter().zip(b).map(|(a, b)| formula(a, b).into()).unzip();
        Ok([first, second].concat())
    }

    fn shift(&mut self, operands: Operands<'_>, class: Class, op: BinaryOp) -> Result<Vec<Term<'a>>> {
        let (bases, counts) =
            (self.components(operands.word(0)?, class)?, self.components(operands.word(1)?, Integer)?);
        check_types(bases.len() == counts.len())?;
        Ok(bases.into_iter().zip(counts).map(|(base, count)| base.binary(op, count.convert(base.scalar()))).collect())
    }
}
