//! The sRGB transfer function, in floats and to 16 bits.

use std::sync::LazyLock;

/// The curve is interpolated between floats whose bits differ by this, from 2^-9, where it is still straight, to 1.
const SEGMENT: u32 = 1 << 14;
const START: f32 = 1.0 / 512.0;
const LINEAR_END: f32 = 0.0031308;

/// How far, in steps of 16 bits, that may be from [`linear_to_srgb`]. Most of it is that function's own rounding.
const TOLERANCE: f64 = 0.025;

pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    qlpipe_api::srgb::to_linear(value.into()) as f32
}

pub(crate) fn linear_to_srgb(value: f32) -> f32 {
    if value <= LINEAR_END { 12.92 * value } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 }
}

/// The nearest of 65,535 steps. The cast saturates, and turns NaN into 0.
pub(crate) fn to_16_bits(value: f32) -> u16 {
    (f64::from(value) * 65535.0 + 0.5) as u16
}

/// [`to_16_bits`] of [`linear_to_srgb`], which takes the power only where a table leaves the rounding in doubt.
pub(crate) fn encode_16_bits(value: f32) -> u16 {
    static STEPS: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let steps = |bits| (1.055 * libm::pow(f32::from_bits(bits).into(), 1.0 / 2.4) - 0.055) * 65535.0 + 0.5;
        (START.to_bits()..=1f32.to_bits()).step_by(SEGMENT as usize).map(steps).collect()
    });
    if value > LINEAR_END && value < 1.0 {
        let offset = value.to_bits() - START.to_bits();
        let (segment, along) = ((offset / SEGMENT) as usize, f64::from(offset % SEGMENT) / f64::from(SEGMENT));
        let steps = STEPS[segment] + (STEPS[segment + 1] - STEPS[segment]) * along;
        if (steps - TOLERANCE) as u16 == (steps + TOLERANCE) as u16 {
            return steps as u16;
        }
    }
    if value >= 1.0 { u16::MAX } else { to_16_bits(linear_to_srgb(value)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_gives_what_the_power_does() {
        let curve = (START.to_bits()..1.01f32.to_bits()).step_by(101).map(f32::from_bits);
        for value in curve.chain([-1.0, 0.0, 1.0, f32::INFINITY, f32::NAN]) {
            assert_eq!(encode_16_bits(value), to_16_bits(linear_to_srgb(value)), "{value}");
        }
    }
}
