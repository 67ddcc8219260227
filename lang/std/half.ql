// Conversions between F32 and the IEEE 754 half float in the low 16 bits of a word.

/// The nearest half float, a tie going to the even one.
pub fn to_half(x: F32) -> U32 {
    let a = min(abs(x), 65536.0)
    // Adding 2^13 times the number's power of two rounds it to eleven bits, and leaves those at the bottom of the sum.
    let exponent = max(raw_bits(a) & 0x7f800000, 0x38800000)
    let significand = raw_bits(a + from_bits(exponent + 0x06800000)) & 0xfff
    let magnitude = ((exponent - 0x38800000) >> 13) + significand
    if is_nan(x) { 0x7e00 } else { magnitude | ((raw_bits(x) >> 16) & 0x8000) }
}

/// The value of a half float.
pub fn from_half(bits: U32) -> F32 {
    let fields = (bits & 0x7fff) << 13
    let magnitude = if fields >= 0x0f800000 { from_bits(fields | 0x7f800000) } else { from_bits(fields) * from_bits(0x77800000) }
    from_bits(raw_bits(magnitude) | ((bits << 16) & 0x80000000))
}
