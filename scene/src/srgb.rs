//! The sRGB transfer function, in floats.

pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    qlpipe_api::srgb::to_linear(value.into()) as f32
}

pub(crate) fn linear_to_srgb(value: f32) -> f32 {
    if value <= 0.0031308 { 12.92 * value } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 }
}
