//! The built-ins that are a short formula for each component.

use qlpipe_mir::build::Term;
use qlpipe_mir::{Axis, BinaryOp, ColumnPart, Comparison, Expression, Memory, Scalar, UnaryOp};

use crate::builtin::Builtin;

/// The results for one component, unless the function is a library routine.
pub(super) fn expand<'a>(builtin: Builtin, arguments: &[Term<'a>]) -> Option<Vec<Term<'a>>> {
    use Builtin::*;
    Some(match (builtin, arguments) {
        (Modf, &[x]) => x.modf().into(),
        (UaddCarry, &[x, y]) => x.add_with_carry(y).into(),
        (UsubBorrow, &[x, y]) => x.subtract_with_borrow(y).into(),
        (UmulExtended | ImulExtended, &[x, y]) => vec![x.multiply_high(y), x * y],
        (BitfieldInsert, &[base, insert, offset, bits]) => vec![base.bitfield_insert(insert, offset, bits)],
        (ResourceColumn, &[resource, index, pitch]) => {
            let (index, pitch) = (index.operand, pitch.operand);
            let read = |part| resource.apply(|resource| Expression::Column { resource, index, pitch, part });
            ColumnPart::ALL.map(read).into()
        }
        (_, &[x]) => vec![of_one(builtin, x)?],
        (_, &[x, y]) => vec![of_two(builtin, x, y)?],
        (_, &[x, y, z]) => vec![of_three(builtin, x, y, z)?],
        _ => return None,
    })
}

fn of_one(builtin: Builtin, x: Term<'_>) -> Option<Term<'_>> {
    use Builtin::*;
    Some(match builtin {
        Radians => x.radians(),
        Degrees => x.degrees(),
        Sqrt => x.unary(UnaryOp::Sqrt),
        InverseSqrt => x.inverse_sqrt(),
        Abs => x.abs(),
        Sign => x.sign(),
        Floor => x.unary(UnaryOp::Floor),
        Ceil => x.unary(UnaryOp::Ceil),
        Trunc => x.unary(UnaryOp::Trunc),
        Round | RoundEven => x.unary(UnaryOp::RoundEven),
        Saturate => x.clamp(x.number(0), x.number(1)),
        Fract => x.fract(),
        IsNan => x.is_nan(),
        IsInf => x.is_infinite(),
        FloatBitsToInt => x.canonical_bits(Scalar::I32),
        FloatBitsToUint => x.canonical_bits(Scalar::U32),
        IntBitsToFloat | UintBitsToFloat | FromBits => x.bitcast(Scalar::F32),
        FromBits64 => x.bitcast(Scalar::F64),
        FromHalf => x.convert(Scalar::U16).bitcast(Scalar::F16).convert(Scalar::F32),
        RawBits => x.bitcast(Scalar::U32),
        RawBits64 => x.bitcast(Scalar::U64),
        Not => !x,
        BitfieldReverse => x.reverse_bits(),
        BitCount => x.unary(UnaryOp::CountOnes).convert(Scalar::I32),
        FindLsb => x.find_lsb(),
        FindMsb => x.find_msb(),
        LeadingZeros => x.unary(UnaryOp::LeadingZeros),
        DecodeSrgbHalves => x.unary(UnaryOp::DecodeSrgbHalves),
        AllLanes => x.unary(UnaryOp::AllLanes),
        Dfdx => x.derivative(Axis::X),
        Dfdy => x.derivative(Axis::Y),
        Fwidth => x.fwidth(),
        _ => return None,
    })
}

fn of_two<'a>(builtin: Builtin, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    use Builtin::*;
    Some(match builtin {
        Mod => x.modulo(y),
        Min => x.binary(BinaryOp::Min, y),
        Max => x.binary(BinaryOp::Max, y),
        Step => y.step(x),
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
        Clamp => x.clamp(y, z),
        Mix => x.mix(y, z),
        Select | MixBool => z.select(y, x),
        Fma => x * y + z,
        Smoothstep => z.smoothstep(x, y),
        BitfieldExtract => x.bitfield_extract(y, z),
        _ => return None,
    })
}
