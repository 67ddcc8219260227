//! The sRGB transfer function, and the table that defines [`UnaryOp::DecodeSrgbHalves`](crate::UnaryOp::DecodeSrgbHalves).

use std::sync::LazyLock;

/// What stands for 1 in [`fixed_point_table`]. It is 255 * 256, so a linear byte converts by a shift.
pub const FIXED_ONE: f32 = 65280.0;

/// The linear value of an encoded one.
pub fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}

/// The linear value of each byte, in 16-bit fixed point.
pub fn fixed_point_table() -> &'static [u16; 256] {
    static TABLE: LazyLock<[u16; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| (to_linear(byte as f64 / 255.0) as f32 * FIXED_ONE).round_ties_even() as u16)
    });
    &TABLE
}
