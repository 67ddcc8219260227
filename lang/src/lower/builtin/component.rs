//! The built-ins that are a short formula for each component. The order of operations is part of their definition.

use crate::builtin::Builtin;
use crate::lower::term::Term;
use qlpipe_mir::{Axis, BinaryOp, Comparison, Expression, Half, Memory, Scalar, UnaryOp};

/// The results for one component, unless the function is a library routine.
pub(super) fn expand<'a>(builtin: Builtin, arguments: &[Term<'a>]) -> Option<Vec<Term<'a>>> {
    use Builtin::*;
    Some(match (builtin, arguments) {
        (Modf, &[x]) => {
            let whole = x.unary(UnaryOp::Trunc);
            vec![x.equals(whole).select(x.number(0), x - whole), whole]
        }
        (UaddCarry, &[x, y]) => {
            let sum = x + y;
            vec![sum, sum.less(x).convert(Scalar::U32)]
        }
        (UsubBorrow, &[x, y]) => vec![x - y, x.less(y).convert(Scalar::U32)],
        (UmulExtended | ImulExtended, &[x, y]) => {
            let product = x.convert(Scalar::U64) * y.convert(Scalar::U64);
            vec![(product >> product.number(32)).convert(x.scalar()), x * y]
        }
        (BitfieldInsert, &[base, insert, offset, bits]) => {
            let (offset, all) = (offset.convert(Scalar::U32), !offset.convert(Scalar::U32).number(0));
            let mask = bits.equals(bits.number(0)).select(all.number(0), all >> (-bits).convert(Scalar::U32) << offset);
            let (mask, offset) = (mask.convert(base.scalar()), offset.convert(base.scalar()));
            vec![base & !mask | insert << offset & mask]
        }
        (ResourceHalves, &[resource, index, pitch]) => {
            let (index, pitch) = (index.operand, pitch.operand);
            let read = |half| resource.apply(|resource| Expression::Halves { resource, index, pitch, half });
            vec![read(Half::Low), read(Half::High)]
        }
        (_, &[x]) => vec![of_one(builtin, x)?],
        (_, &[x, y]) => vec![of_two(builtin, x, y)?],
        (_, &[x, y, z]) => vec![of_three(builtin, x, y, z)?],
        _ => return None,
    })
}

fn of_one(builtin: Builtin, x: Term<'_>) -> Option<Term<'_>> {
    use Builtin::*;
    let derivative = |axis| x.apply(|x| Expression::Derivative(axis, x));
    Some(match builtin {
        Radians => x * x.number(std::f64::consts::PI / 180.0),
        Degrees => x * x.number(180.0 / std::f64::consts::PI),
        Sqrt => x.unary(UnaryOp::Sqrt),
        InverseSqrt => x.number(1) / x.unary(UnaryOp::Sqrt),
        Abs if x.scalar().is_float() => x.unary(UnaryOp::Abs),
        Abs if x.scalar().is_signed() => x.binary(BinaryOp::Max, -x),
        Abs => x,
        Sign => x.number(0).less(x).select(x.number(1), x.less(x.number(0)).select(x.number(-1), x)),
        Floor => x.unary(UnaryOp::Floor),
        Ceil => x.unary(UnaryOp::Ceil),
        Trunc => x.unary(UnaryOp::Trunc),
        Round | RoundEven => x.unary(UnaryOp::RoundEven),
        Fract => x - x.unary(UnaryOp::Floor),
        IsNan => x.differs(x),
        IsInf => x.unary(UnaryOp::Abs).equals(x.number(f64::INFINITY)),
        FloatBitsToInt | FloatBitsToUint => {
            let bits = x.bitcast(if builtin == FloatBitsToInt { Scalar::I32 } else { Scalar::U32 });
            x.differs(x).select(bits.number(qlpipe_mir::Literal::F32_NAN), bits)
        }
        IntBitsToFloat | UintBitsToFloat | FromBits => x.bitcast(Scalar::F32),
        FromBits64 => x.bitcast(Scalar::F64),
        RawBits => x.bitcast(Scalar::U32),
        RawBits64 => x.bitcast(Scalar::U64),
        Not => !x,
        BitfieldReverse => reversed(x.convert(Scalar::U32)).convert(x.scalar()),
        BitCount => x.unary(UnaryOp::CountOnes).convert(Scalar::I32),
        FindLsb => highest_bit(x & -x),
        FindMsb if x.scalar().is_signed() => highest_bit(x ^ x >> x.number(31)),
        FindMsb => highest_bit(x),
        LeadingZeros => x.unary(UnaryOp::LeadingZeros),
        Dfdx => derivative(Axis::X),
        Dfdy => derivative(Axis::Y),
        Fwidth => derivative(Axis::X).unary(UnaryOp::Abs) + derivative(Axis::Y).unary(UnaryOp::Abs),
        _ => return None,
    })
}

fn of_two<'a>(builtin: Builtin, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    use Builtin::*;
    Some(match builtin {
        Mod => x - y * (x / y).unary(UnaryOp::Floor),
        Min => x.binary(BinaryOp::Min, y),
        Max => x.binary(BinaryOp::Max, y),
        Step => y.less(x).select(x.number(0), x.number(1)),
        LessThan => x.less(y),
        LessThanEqual => x.compare(Comparison::LessEqual, y),
        GreaterThan => x.compare(Comparison::Greater, y),
        GreaterThanEqual => x.compare(Comparison::GreaterEqual, y),
        Equal => x.equals(y),
        NotEqual => x.differs(y),
        DotHalves => x.binary(BinaryOp::DotHalves, y),
        MultiplyHalvesHigh => x.binary(BinaryOp::MultiplyHalvesHigh, y),
        ResourceDescriptor => y.apply(|word| Expression::ResourceDescriptor(x.operand, word)),
        ResourceState => y.apply(|word| Expression::ResourceState(x.operand, word)),
        ResourceWord => y.apply(|index| Expression::Read(Memory::Resource(x.operand), index)),
        _ => return None,
    })
}

fn of_three<'a>(builtin: Builtin, x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Option<Term<'a>> {
    use Builtin::*;
    Some(match builtin {
        Clamp => clamp(x, y, z),
        Mix => x + (y - x) * z,
        Select => z.select(y, x),
        Fma => x * y + z,
        Smoothstep => {
            let t = clamp((z - x) / (y - x), x.number(0), x.number(1));
            t * t * (t.number(3) - t.number(2) * t)
        }
        BitfieldExtract => {
            // Shift counts are masked, so to negate one is to take it from 32.
            let (offset, bits) = (y.convert(x.scalar()), z.convert(x.scalar()));
            bits.equals(x.number(0)).select(x.number(0), x << -(offset + bits) >> -bits)
        }
        _ => return None,
    })
}

fn clamp<'a>(x: Term<'a>, low: Term<'a>, high: Term<'a>) -> Term<'a> {
    x.binary(BinaryOp::Max, low).binary(BinaryOp::Min, high)
}

/// The position of the highest set bit, or -1.
fn highest_bit(x: Term<'_>) -> Term<'_> {
    let zeros = x.unary(UnaryOp::LeadingZeros).convert(Scalar::I32);
    zeros.number(31) - zeros
}

/// Swaps neighbouring bits, then neighbouring pairs, and so on up to the two halves.
fn reversed(word: Term<'_>) -> Term<'_> {
    [1_u32, 2, 4, 8, 16].into_iter().fold(word, |word, width| {
        let (mask, width) = (word.number(u32::MAX / ((1 << width) + 1)), word.number(width));
        word >> width & mask | (word & mask) << width
    })
}
