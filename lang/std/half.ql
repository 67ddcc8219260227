// Conversions from F32 to the floats with five bits of exponent, such as IEEE 754's half, in the low bits of a word.

// A number from 0 to 65536 with this many bits of mantissa, a tie going to the even one.
fn narrowed(x: F32, mantissa_bits: U32) -> U32 {
    // Adding a multiple of the number's power of two rounds it, and leaves its significand at the bottom of the sum.
    let (exponent, dropped) = (max(raw_bits(x) & 0x7f800000, 0x38800000), 23 - mantissa_bits)
    let significand = raw_bits(x + from_bits(exponent + (dropped << 23))) & ((4 << mantissa_bits) - 1)
    ((exponent - 0x38800000) >> dropped) + significand
}

/// The nearest half float.
pub fn to_half(x: F32) -> U32 {
    if is_nan(x) { 0x7e00 } else { narrowed(min(abs(x), 65536.0), 10) | ((raw_bits(x) >> 16) & 0x8000) }
}

/// The nearest float that has no sign. A finite number stays finite.
pub fn to_unsigned_float(x: F32, mantissa_bits: U32) -> U32 {
    let infinity: U32 = 31 << mantissa_bits
    let finite = min(narrowed(min(max(x, 0.0), 65536.0), mantissa_bits), infinity - 1)
    if is_nan(x) { 63 << (mantissa_bits - 1) } else if is_inf(x) && x > 0.0 { infinity } else { finite }
}
