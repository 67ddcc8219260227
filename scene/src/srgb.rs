//! The sRGB transfer function, in floats.

pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    let value = f64::from(value);
    (if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }) as f32
}
