//! The sRGB transfer function for bytes: the tables that the host and generated code share.

use super::codec::Word;
use qlpipe_mir::{BinaryOp, Scalar};
use std::sync::LazyLock;

pub use qlpipe_mir::srgb::to_linear;

/// Linear values are clamped to this float's bits before they are looked up. All below it encode as 0.
const LEAST: u32 = (127 - 13) << 23;
/// And to the float just below 1.
const GREATEST: u32 = (127 << 23) - 1;

/// The bits of the linear value of each byte.
static DECODE: LazyLock<Vec<u32>> =
    LazyLock::new(|| (0..256).map(|byte| (to_linear(f64::from(byte) / 255.0) as f32).to_bits()).collect());

/// One entry for each run of floats that share their upper 16 bits. No run spans more than two bytes, so the entry has
/// the first byte in its upper half, and in its lower half what makes a float's lower bits carry when it rounds up.
static ENCODE: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let least_float_from = |value: f64| (value as f32).to_bits() + u32::from(f64::from(value as f32) < value);
    let steps: Vec<u32> = (0..255).map(|byte| least_float_from(to_linear((f64::from(byte) + 0.5) / 255.0))).collect();
    let entry = |start: u32| {
        let byte = steps.partition_point(|&step| step <= start);
        let carry = steps.get(byte).map_or(0, |step| 0x1_0000u32.saturating_sub(step - start));
        (byte as u32) << 16 | carry
    };
    (LEAST..GREATEST).step_by(1 << 16).map(entry).collect()
});

#[inline(always)]
pub(super) fn decode_word<W: Word>(byte: W) -> W {
    byte.look_up("qlpipe.srgb.decode", &DECODE)
}

#[inline(always)]
pub(super) fn encode_word<W: Word>(linear: W) -> W {
    let bits = linear.clamp_float(f32::from_bits(LEAST), f32::from_bits(GREATEST));
    let entry = (bits.unsigned(BinaryOp::Subtract, LEAST) >> 16).look_up("qlpipe.srgb.encode", &ENCODE);
    entry.apply(Scalar::U32, BinaryOp::Add, bits & 0xffff) >> 16
}

/// The linear value of an sRGB byte.
#[inline]
pub fn decode(byte: u8) -> f32 {
    f32::from_bits(decode_word(byte.into()))
}

/// The bits of the linear value of each byte.
pub fn decoding_table() -> &'static [u32] {
    &DECODE
}

/// The sRGB byte nearest to a linear value. NaN gives 0.
#[inline]
pub fn encode(linear: f32) -> u8 {
    encode_word(linear.to_bits()) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoding_rounds_the_formula_to_nearest() {
        for bits in (0..=1.0f32.to_bits()).step_by(257) {
            let value = f64::from(f32::from_bits(bits));
            let encoded = if value <= 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
            assert_eq!(encode(value as f32), (255.0 * encoded).round() as u8, "{value}");
        }
        assert_eq!([f32::NAN, -1.0, 7.0].map(encode), [0, 0, 255]);
        assert!((0..=255).all(|byte| encode(decode(byte)) == byte));
    }
}
