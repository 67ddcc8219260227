//! The value of each primitive operation on constants. The interpreter and constant folding share this definition.
//!
//! Operands must have the types that the operation asks for, as the verifier checks. For any others the
//! result is some harmless value of the right type.

use std::cmp::Ordering;

use crate::{BinaryOp, Comparison, Literal, Scalar, UnaryOp, srgb};

/// Runs `$body` on the host float of a literal's type, and otherwise `$integer`.
macro_rules! by_class {
    ($ty:expr, |$($name:ident),+| $body:expr, $integer:expr) => {
        match $ty {
            Scalar::F32 => {
                $(let $name = f32::from_bits($name.bits() as u32);)+
                $body
            }
            Scalar::F64 => {
                $(let $name = f64::from_bits($name.bits());)+
                $body
            }
            _ => $integer,
        }
    };
}

/// An `F16` as an `F32`. Any other type stays as it is.
fn widen(a: Literal) -> Literal {
    if a.ty() == Scalar::F16 { half::f16::from_bits(a.bits() as u16).to_f32().into() } else { a }
}

/// An `F32` rounded to an `F16`.
fn narrow(a: Literal) -> Literal {
    Literal::from_bits(Scalar::F16, half::f16::from_f32(f32::from_bits(a.bits() as u32)).to_bits().into())
}

/// The result of an operation on one value.
pub fn unary(op: UnaryOp, a: Literal) -> Literal {
    if a.ty() == Scalar::F16 {
        return narrow(unary(op, widen(a)));
    }
    by_class!(
        a.ty(),
        |a| Literal::from(match op {
            UnaryOp::Negate => -a,
            UnaryOp::Abs => a.abs(),
            UnaryOp::Sqrt => a.sqrt(),
            UnaryOp::Floor => a.floor(),
            UnaryOp::Ceil => a.ceil(),
            UnaryOp::Trunc => a.trunc(),
            UnaryOp::RoundEven => a.round_ties_even(),
            _ => a,
        }),
        integer_unary(op, a)
    )
}

fn integer_unary(op: UnaryOp, a: Literal) -> Literal {
    let bits = match op {
        UnaryOp::Negate => a.bits().wrapping_neg(),
        UnaryOp::Not => !a.bits(),
        UnaryOp::CountOnes => a.bits().count_ones().into(),
        UnaryOp::LeadingZeros => (a.bits().leading_zeros() - (64 - a.ty().bits())).into(),
        UnaryOp::DecodeSrgbHalves => {
            let half =
                |shift: u32| u64::from(srgb::fixed_point_table()[usize::from((a.bits() >> shift) as u8)]) << shift;
            half(0) | half(16)
        }
        UnaryOp::AllLanes => a.bits(),
        UnaryOp::Abs | UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven => a.bits(),
    };
    Literal::from_bits(a.ty(), bits)
}

/// The result of an operation on two values of one type.
pub fn binary(op: BinaryOp, a: Literal, b: Literal) -> Literal {
    let first_if = |comparison| if compare(comparison, a, b) { a } else { b };
    match op {
        _ if a.ty() == Scalar::F16 => narrow(binary(op, widen(a), widen(b))),
        BinaryOp::Min => first_if(Comparison::Less),
        BinaryOp::Max => first_if(Comparison::Greater),
        _ => by_class!(
            a.ty(),
            |a, b| Literal::from(match op {
                BinaryOp::Add => a + b,
                BinaryOp::Subtract => a - b,
                BinaryOp::Multiply => a * b,
                BinaryOp::Divide => a / b,
                _ => a,
            }),
            integer_binary(op, a, b)
        ),
    }
}

fn integer_binary(op: BinaryOp, a: Literal, b: Literal) -> Literal {
    let (x, y) = (integer(a), integer(b));
    let count = b.bits() & u64::from(a.ty().bits() - 1);
    let signed_product = |at: u32| i128::from((x >> at) as i16) * i128::from((y >> at) as i16);
    let high_product = |at: u32| ((x >> at & 0xffff) * (y >> at & 0xffff)) >> 16 << at;
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Subtract => x - y,
        BinaryOp::Multiply => x.wrapping_mul(y),
        BinaryOp::Divide => x.checked_div(y).unwrap_or(x),
        BinaryOp::Remainder => x.checked_rem(y).unwrap_or(0),
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::ShiftLeft => x << count,
        BinaryOp::ShiftRight => x >> count,
        BinaryOp::DotHalves => signed_product(0) + signed_product(16),
        BinaryOp::MultiplyHalvesHigh => high_product(0) | high_product(16),
    };
    Literal::from_bits(a.ty(), result as u64)
}

/// Whether a relation holds between two values of one type.
pub fn compare(comparison: Comparison, a: Literal, b: Literal) -> bool {
    let (a, b) = (widen(a), widen(b));
    let order = by_class!(a.ty(), |a, b| a.partial_cmp(&b), Some(integer(a).cmp(&integer(b))));
    match comparison {
        Comparison::Equal => order == Some(Ordering::Equal),
        Comparison::NotEqual => order != Some(Ordering::Equal),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterEqual => order.is_some_and(Ordering::is_ge),
    }
}

/// A number or a `Bool` as a number of type `to`, as [`Expression::Convert`](super::Expression::Convert) says.
pub fn convert(a: Literal, to: Scalar) -> Literal {
    if to == Scalar::F16 {
        return narrow(convert(a, Scalar::F32));
    }
    if !a.ty().is_float() {
        return match to {
            Scalar::F32 => Literal::from(integer(a) as f32),
            Scalar::F64 => Literal::from(integer(a) as f64),
            _ => Literal::from_bits(to, integer(a) as u64),
        };
    }
    let wide = float(a);
    match to {
        Scalar::F32 => Literal::from(wide as f32),
        Scalar::F64 => Literal::from(wide),
        _ => {
            let range = range(to);
            Literal::from_bits(to, (wide as i128).clamp(*range.start(), *range.end()) as u64)
        }
    }
}

/// The number that an integer stands for, or 0 or 1 for a `Bool`.
pub fn integer(a: Literal) -> i128 {
    if a.ty().is_signed() { a.signed().into() } else { a.bits().into() }
}

/// The number that a float stands for.
pub fn float(a: Literal) -> f64 {
    let a = widen(a);
    if a.ty() == Scalar::F32 { f32::from_bits(a.bits() as u32).into() } else { f64::from_bits(a.bits()) }
}

/// The numbers that an integer type holds.
pub fn range(ty: Scalar) -> std::ops::RangeInclusive<i128> {
    let count = 1_i128 << ty.bits();
    if ty.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(op: BinaryOp, a: impl Into<Literal>, b: impl Into<Literal>) -> Literal {
        binary(op, a.into(), b.into())
    }

    #[test]
    fn integer_operations_are_total() {
        assert_eq!(of(BinaryOp::Divide, i64::MIN, -1_i64), i64::MIN.into());
        assert_eq!(of(BinaryOp::Divide, -7_i8, 2_i8), (-3_i8).into());
        assert_eq!(of(BinaryOp::Divide, 9_u32, 0_u32), 9_u32.into());
        assert_eq!(of(BinaryOp::Remainder, 9, 0), 0.into());
        assert_eq!(of(BinaryOp::Remainder, -7, 2), (-1).into());
        assert_eq!(of(BinaryOp::Multiply, u64::MAX, u64::MAX), 1_u64.into());
        assert_eq!(of(BinaryOp::ShiftLeft, 1_u8, 9_u8), 2_u8.into());
        assert_eq!(of(BinaryOp::ShiftRight, -8, 33), (-4).into());
        assert_eq!(unary(UnaryOp::LeadingZeros, 0_u16.into()), 16_u16.into());
        assert_eq!(unary(UnaryOp::Not, true.into()), false.into());
    }

    #[test]
    fn halves_multiply_on_their_own() {
        assert_eq!(of(BinaryOp::DotHalves, 0xffff_0003_u32, 0x0002_0005_u32), 13_u32.into());
        assert_eq!(of(BinaryOp::DotHalves, 0x8000_8000_u32, 0x8000_8000_u32), 0x8000_0000_u32.into());
        // 128 is 21.586% of full light.
        assert_eq!(unary(UnaryOp::DecodeSrgbHalves, 0x12ff_3480_u32.into()), (65_280 << 16 | 14_091_u32).into());
        assert_eq!(of(BinaryOp::MultiplyHalvesHigh, 0xffff_8000_u32, 0xffff_0006_u32), 0xfffe_0003_u32.into());
    }

    #[test]
    fn half_floats_round_to_even_and_keep_subnormals() {
        let half = |bits| Literal::from_bits(Scalar::F16, bits);
        // 2048 + 1 and 2050 + 1 are ties, and 65504 + 16 is the tie that overflows.
        assert_eq!(of(BinaryOp::Add, half(0x6800), half(0x3c00)), half(0x6800));
        assert_eq!(of(BinaryOp::Add, half(0x6801), half(0x3c00)), half(0x6802));
        assert_eq!(of(BinaryOp::Add, half(0x7bff), half(0x4c00)), half(0x7c00));
        assert_eq!(of(BinaryOp::Multiply, half(3), half(0x3800)), half(2));
        assert_eq!(convert(half(0xc500), Scalar::I8), (-5_i8).into());
        assert_eq!(convert(100_000.into(), Scalar::F16), half(0x7c00));
        assert!(compare(Comparison::Less, half(0xbc00), half(1)));
        assert_eq!(half(0xfd01).canonical(), half(0x7e00));
    }

    #[test]
    fn a_nan_fails_every_comparison_but_one() {
        assert_eq!(of(BinaryOp::Max, f32::NAN, 0.0_f32), 0.0_f32.into());
        assert!(float(of(BinaryOp::Min, 0.0_f32, f32::NAN)).is_nan());
        assert!(compare(Comparison::NotEqual, f64::NAN.into(), f64::NAN.into()));
        assert!(!compare(Comparison::LessEqual, f64::NAN.into(), f64::NAN.into()));
    }

    #[test]
    fn conversions_match_the_hosts() {
        for x in [f32::NAN, f32::INFINITY, -1e30, -1.9, 255.9, 3e9] {
            assert_eq!(convert(x.into(), Scalar::U8), (x as u8).into());
            assert_eq!(convert(x.into(), Scalar::I32), (x as i32).into());
            assert_eq!(convert(x.into(), Scalar::U64), (x as u64).into());
        }
        // Rounding to F64 first would make this a tie, which then rounds down.
        let odd = (1_u64 << 60) + (1 << 36) + 1;
        assert_eq!(convert(odd.into(), Scalar::F32), (odd as f32).into());
        assert_eq!(convert((-1_i8).into(), Scalar::U32), u32::MAX.into());
        assert_eq!(convert(true.into(), Scalar::F64), 1.0_f64.into());
    }
}
