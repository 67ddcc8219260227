//! Converts between pixels and colours, for every uncompressed format.
//!
//! The arithmetic is written once, over [`Word`]. With `u32` it runs on the host, and with the code generator's values
//! it emits the same operations, so a clear and a shader store the same bits.

use super::{Field, Format, Numeric, srgb};
use qlpipe_mir::BinaryOp::{Add, Divide, Max, Min, Multiply, Subtract};
use qlpipe_mir::{BinaryOp, Literal, Scalar};
use std::ops::{BitAnd, BitOr, Shl, Shr};

/// Thirty-two bits with no type of their own, or a vector of them.
pub(crate) trait Word:
    Copy + BitAnd<u32, Output = Self> + BitOr<Output = Self> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    /// A constant of the same kind as `self`.
    fn constant(self, bits: u32) -> Self;
    /// Adds, subtracts, multiplies, divides, or takes the minimum or maximum, as MIR does for `F32`, `I32` or `U32`.
    fn apply(self, ty: Scalar, op: BinaryOp, other: Self) -> Self;
    /// `then` where `self` is below `limit` as an unsigned number, and `otherwise` elsewhere.
    fn if_below(self, limit: u32, then: Self, otherwise: Self) -> Self;
    /// Shifts right, and keeps the sign.
    fn shift_signed(self, count: u32) -> Self;
    /// An `I32` as an `F32`.
    fn to_float(self) -> Self;
    /// An `F32` from 0 to 2^31 as an integer, rounded down.
    fn truncate(self) -> Self;
    /// The entry at this index, which is in range. `name` identifies the table in generated code.
    fn look_up(self, name: &str, table: &[u32]) -> Self;

    #[inline(always)]
    fn float(self, op: BinaryOp, other: f32) -> Self {
        self.apply(Scalar::F32, op, self.constant(other.to_bits()))
    }

    #[inline(always)]
    fn unsigned(self, op: BinaryOp, other: u32) -> Self {
        self.apply(Scalar::U32, op, self.constant(other))
    }

    /// An `F32` within a range, and NaN as `least`.
    #[inline(always)]
    fn clamp_float(self, least: f32, greatest: f32) -> Self {
        self.float(Max, least).float(Min, greatest)
    }

    /// The `F32` of the half float in the low 16 bits. The others are clear.
    #[inline(always)]
    fn widen_half(self) -> Self {
        widen_half(self)
    }

    /// The half float nearest to an `F32` that is not NaN, in the low 16 bits.
    #[inline(always)]
    fn narrow_to_half(self) -> Self {
        narrow_to_half(self)
    }

    #[inline(always)]
    fn if_nan(self, then: u32, otherwise: Self) -> Self {
        (self & !SIGN).if_below(INFINITY + 1, otherwise, self.constant(then))
    }
}

impl Word for u32 {
    #[inline(always)]
    fn constant(self, bits: u32) -> Self {
        bits
    }

    #[inline(always)]
    fn apply(self, ty: Scalar, op: BinaryOp, other: Self) -> Self {
        let (a, b) = (f32::from_bits(self), f32::from_bits(other));
        let is_below = |first: u32, second: u32| match ty {
            Scalar::F32 => f32::from_bits(first) < f32::from_bits(second),
            Scalar::I32 => first.cast_signed() < second.cast_signed(),
            _ => first < second,
        };
        match (op, ty) {
            (Min, _) => [other, self][usize::from(is_below(self, other))],
            (Max, _) => [other, self][usize::from(is_below(other, self))],
            (Add, Scalar::F32) => (a + b).to_bits(),
            (Subtract, Scalar::F32) => (a - b).to_bits(),
            (Multiply, Scalar::F32) => (a * b).to_bits(),
            (Divide, Scalar::F32) => (a / b).to_bits(),
            (Add, _) => self.wrapping_add(other),
            (Subtract, _) => self.wrapping_sub(other),
            _ => unreachable!("no codec uses {op:?} on {ty}"),
        }
    }

    #[inline(always)]
    fn if_below(self, limit: u32, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }

    #[inline(always)]
    fn shift_signed(self, count: u32) -> Self {
        (self.cast_signed() >> count).cast_unsigned()
    }

    #[inline(always)]
    fn to_float(self) -> Self {
        (self.cast_signed() as f32).to_bits()
    }

    #[inline(always)]
    fn truncate(self) -> Self {
        f32::from_bits(self) as u32
    }

    #[inline(always)]
    fn look_up(self, _: &str, table: &[u32]) -> Self {
        table[self as usize]
    }
}

const ALPHA: usize = 3;

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0xff << MANTISSA_BITS;
const MANTISSA_BITS: u32 = 23;
const HALF_INFINITY: u32 = 0x7c00;

/// The exponent bias of an `f32`, less that of the small floats.
const REBIAS: u32 = 127 - 15;

/// Adding this to a float from 0 to 2^23 rounds it to the nearest integer, and leaves that in the low bits.
const ROUNDER: f32 = (1 << MANTISSA_BITS) as f32;

/// The bits of the float 2 to the power of `exponent - 127`.
const fn biased(exponent: u32) -> u32 {
    exponent << MANTISSA_BITS
}

/// Like `array::from_fn`, but certain to be unrolled, so that each channel's field is a constant.
#[inline(always)]
pub(super) fn each_channel<T>(value_of: impl Fn(usize) -> T) -> [T; 4] {
    [value_of(0), value_of(1), value_of(2), value_of(3)]
}

#[inline(always)]
fn numeric_of(format: Format, channel: usize) -> Numeric {
    match format.numeric() {
        Numeric::Srgb if channel == ALPHA => Numeric::Unorm,
        numeric => numeric,
    }
}

/// The stored value that stands for 1 in a normalised field.
#[inline(always)]
fn one(numeric: Numeric, field: Field) -> f32 {
    match numeric {
        Numeric::Snorm => (field.max() >> 1) as f32,
        Numeric::Fixed => qlpipe_mir::srgb::FIXED_ONE,
        _ => field.max() as f32,
    }
}

#[inline(always)]
pub(super) fn extract<W: Word>(field: Field, pixel: &[W]) -> W {
    (pixel[field.word()] >> field.shift()) & field.max()
}

#[inline(always)]
fn extract_signed<W: Word>(field: Field, pixel: &[W]) -> W {
    (pixel[field.word()] << (32 - field.shift() - field.width)).shift_signed(32 - field.width)
}

/// The colour of a pixel. `unit` is what 1 becomes, and must be 1 unless the format is [`Numeric::Unorm`].
#[inline(always)]
pub(crate) fn decode<W: Word>(format: Format, pixel: &[W], unit: f32) -> [W; 4] {
    each_channel(
        #[inline(always)]
        |channel| decode_channel(format, channel, pixel, unit),
    )
}

#[inline(always)]
fn decode_channel<W: Word>(format: Format, channel: usize, pixel: &[W], unit: f32) -> W {
    let (field, numeric) = (format.fields()[channel], numeric_of(format, channel));
    if field.width == 0 {
        let opaque = if format.scalar() == Scalar::F32 { unit.to_bits() } else { 1 };
        return pixel[0].constant(if channel == ALPHA { opaque } else { 0 });
    }
    let (bits, one) = (extract(field, pixel), one(numeric, field));
    match numeric {
        Numeric::Uint => bits,
        Numeric::Sint => extract_signed(field, pixel),
        // The commonest fields are spared a division. The product is within one unit in the last place, and 1 is exact.
        Numeric::Unorm | Numeric::Fixed if field.width == 8 || numeric == Numeric::Fixed => {
            bits.to_float().float(Multiply, unit / one)
        }
        Numeric::Unorm | Numeric::Fixed => bits.to_float().float(Divide, one / unit),
        Numeric::Snorm => extract_signed(field, pixel).to_float().float(Divide, one).float(Max, -1.0),
        Numeric::Srgb => srgb::decode_word(bits),
        Numeric::Float if field.width == 32 => bits,
        Numeric::Float if field.width == 16 => bits.widen_half(),
        Numeric::Float => widen_float(bits, field.width - 5),
        Numeric::SharedExponent => {
            let scale = (pixel[0] >> 27).unsigned(Add, REBIAS - field.width) << MANTISSA_BITS;
            bits.to_float().apply(Scalar::F32, Multiply, scale)
        }
    }
}

/// [`Word::widen_half`] without an instruction for it. A NaN becomes quiet, as it does with one.
#[inline(always)]
pub(crate) fn widen_half<W: Word>(bits: W) -> W {
    let quiet = (bits & 0x7fff).if_below(HALF_INFINITY + 1, bits.constant(0), bits.constant(Literal::F32_NAN));
    widen_float(bits & 0x7fff, 10) | quiet | (bits & 0x8000) << 16
}

/// [`Word::narrow_to_half`] without an instruction for it.
#[inline(always)]
pub(crate) fn narrow_to_half<W: Word>(value: W) -> W {
    narrow_float(value & !SIGN, 10).unsigned(Min, HALF_INFINITY) | (value >> 16) & 0x8000
}

/// The `f32` of a positive float with five bits of exponent. No step takes a subnormal operand, which would be slow.
#[inline(always)]
fn widen_float<W: Word>(bits: W, mantissa_bits: u32) -> W {
    let (shifted, least_normal) = (bits << (MANTISSA_BITS - mantissa_bits), biased(REBIAS + 1));
    let subnormal = shifted.unsigned(Add, least_normal).float(Subtract, f32::from_bits(least_normal));
    let finite = shifted.if_below(biased(1), subnormal, shifted.unsigned(Add, biased(REBIAS)));
    shifted.if_below(biased(31), finite, shifted | bits.constant(INFINITY))
}

/// The pixel nearest to a colour.
#[inline(always)]
pub(crate) fn encode<W: Word>(format: Format, color: [W; 4]) -> [W; 4] {
    let in_range = each_channel(
        #[inline(always)]
        |channel| clamp(format, color[channel], 1.0),
    );
    encode_in_range(format, in_range, 1.0)
}

/// A channel within the range of a normalised format, where 1 is `unit`, and NaN as 0. Other formats leave it as it is.
#[inline(always)]
pub(crate) fn clamp<W: Word>(format: Format, channel: W, unit: f32) -> W {
    match format.numeric() {
        Numeric::Unorm | Numeric::Srgb | Numeric::Fixed => channel.clamp_float(0.0, unit),
        Numeric::Snorm => channel.if_nan(0, channel.clamp_float(-unit, unit)),
        _ => channel,
    }
}

/// The pixel nearest to a colour that [`clamp`] would not change. `unit` is as for [`decode`].
#[inline(always)]
pub(crate) fn encode_in_range<W: Word>(format: Format, color: [W; 4], unit: f32) -> [W; 4] {
    let mut pixel = [color[0].constant(0); 4];
    if format.numeric() == Numeric::SharedExponent {
        pixel[0] = share_exponent([color[0], color[1], color[2]]);
        return pixel;
    }
    let placed = each_channel(
        #[inline(always)]
        |channel| encode_channel(format, channel, color[channel], unit),
    );
    for (field, bits) in format.fields().into_iter().zip(placed) {
        pixel[field.word()] = pixel[field.word()] | bits;
    }
    pixel
}

/// The bits of one channel, in their place within their word.
#[inline(always)]
fn encode_channel<W: Word>(format: Format, channel: usize, value: W, unit: f32) -> W {
    let (field, numeric) = (format.fields()[channel], numeric_of(format, channel));
    if field.width == 0 {
        return value.constant(0);
    }
    let scaled = || value.float(Multiply, one(numeric, field) / unit);
    let bits = match numeric {
        Numeric::Unorm if field.width > MANTISSA_BITS => {
            let rounded = scaled().float(Add, ROUNDER).float(Subtract, ROUNDER);
            (scaled() & !SIGN).if_below(ROUNDER.to_bits(), rounded, scaled()).truncate()
        }
        // A shift by a byte or more drops the sum's exponent.
        Numeric::Unorm | Numeric::Fixed if field.shift() >= 8 => scaled().float(Add, ROUNDER),
        Numeric::Unorm | Numeric::Fixed => scaled().float(Add, ROUNDER) & field.max(),
        Numeric::Snorm => scaled().float(Add, 1.5 * ROUNDER) & field.max(),
        Numeric::Uint => value.unsigned(Min, field.max()),
        Numeric::Sint => {
            let [least, greatest] = [!(field.max() >> 1), field.max() >> 1].map(|limit| value.constant(limit));
            value.apply(Scalar::I32, Max, least).apply(Scalar::I32, Min, greatest) & field.max()
        }
        Numeric::Srgb => srgb::encode_word(value),
        Numeric::Float if field.width == 32 => value.if_nan(Literal::F32_NAN, value),
        Numeric::Float if field.width == 16 => value.if_nan(Literal::F16_NAN.into(), value.narrow_to_half()),
        Numeric::Float | Numeric::SharedExponent => {
            let (mantissa_bits, positive) = (field.width - 5, value.float(Max, 0.0));
            let infinity = 31 << mantissa_bits;
            let finite = narrow_float(positive, mantissa_bits).unsigned(Min, infinity - 1);
            value.if_nan(63 << (mantissa_bits - 1), positive.if_below(INFINITY, finite, value.constant(infinity)))
        }
    };
    bits << field.shift()
}

/// A positive `f32` rounded to a float with five bits of exponent, a tie to the even one. Too large a value gives bits
/// at or beyond those of infinity.
#[inline(always)]
fn narrow_float<W: Word>(value: W, mantissa_bits: u32) -> W {
    let dropped = MANTISSA_BITS - mantissa_bits;
    let almost_half = (1u32 << (dropped - 1)) - 1;
    let odd = (value >> dropped) & 1;
    let normal = value.unsigned(Add, almost_half.wrapping_sub(biased(REBIAS))).apply(Scalar::U32, Add, odd) >> dropped;
    // The last place of this float is one subnormal step, so adding it rounds to those steps.
    let rounder = biased(REBIAS + 1 + dropped);
    let subnormal = value.float(Add, f32::from_bits(rounder)).unsigned(Subtract, rounder);
    value.if_below(biased(REBIAS + 1), subnormal, normal)
}

/// Three mantissas of nine bits under one exponent, which is the least that the greatest channel fits once rounded.
#[inline(always)]
fn share_exponent<W: Word>(color: [W; 3]) -> W {
    const BITS: u32 = 9;
    let [red, green, blue] = color.map(|channel| channel.clamp_float(0.0, 65408.0));
    let greatest = red.apply(Scalar::U32, Max, green).apply(Scalar::U32, Max, blue);
    let rounded = greatest.unsigned(Add, 1 << (MANTISSA_BITS - BITS)) >> MANTISSA_BITS;
    let exponent = rounded.unsigned(Max, REBIAS - 1).unsigned(Subtract, REBIAS - 1);
    // Scaling to half steps and truncating is exact, where adding 0.5 could round twice.
    let to_half_steps = red.constant(127 + 15 + BITS + 1).apply(Scalar::U32, Subtract, exponent) << MANTISSA_BITS;
    let mantissa = |channel: W| channel.apply(Scalar::F32, Multiply, to_half_steps).truncate().unsigned(Add, 1) >> 1;
    mantissa(red) | mantissa(green) << BITS | mantissa(blue) << (2 * BITS) | exponent << (3 * BITS)
}
