//! Fits frames to GIF's 256 colours, on-or-off alpha and coarse clock.

use std::collections::BTreeSet;

use color_quant::NeuQuant;

use super::Image;
use super::write::Encoded;

/// Browsers show a frame with a delay under 2 centiseconds for 10.
const MIN_DELAY: f64 = 2.0;

/// The index that a quantized frame keeps for transparent pixels.
const TRANSPARENT: u8 = u8::MAX;

/// NeuQuant learns from one pixel in up to 10, and from no fewer than this many if the frame has them.
const MIN_TRAINING_PIXELS: usize = 10_000;

/// How many centiseconds a frame is shown. Above 50 frames a second, some get 0 and are left out.
pub(super) fn delay(frame: u32, frames_per_second: f64) -> u16 {
    // Rounding each frame's start, not its length, keeps the whole animation at the right speed.
    let start = |frame: f64| match frame * 100.0 / frames_per_second {
        exact if frames_per_second * MIN_DELAY > 100.0 => (exact / MIN_DELAY).ceil() * MIN_DELAY,
        exact => exact.round(),
    };
    (start(f64::from(frame) + 1.0) - start(f64::from(frame))) as u16
}

/// A pixel that is less than half opaque is transparent, and no other is.
pub(super) fn frame(image: &Image<'_>, delay: u16) -> Encoded<gif::Frame<'static>> {
    let (mut rgba, width, height) = (image.to_rgba8()?, image.width as u16, image.height as u16);
    let pixels = rgba.as_chunks_mut::<4>().0;
    for pixel in pixels.iter_mut() {
        *pixel = if pixel[3] < 128 { [0; 4] } else { [pixel[0], pixel[1], pixel[2], u8::MAX] };
    }
    let mut colors = BTreeSet::new();
    let frame = if pixels.iter().any(|&pixel| colors.insert(pixel) && colors.len() > 256) {
        quantize(width, height, pixels)
    } else {
        // With so few colours, this builds an exact palette.
        gif::Frame::from_rgba(width, height, &mut rgba)
    };
    // Without disposal, earlier frames would show through the transparent pixels.
    Ok(gif::Frame { delay, dispose: gif::DisposalMethod::Background, ..frame })
}

fn quantize(width: u16, height: u16, pixels: &[[u8; 4]]) -> gif::Frame<'static> {
    let opaque: Vec<[u8; 4]> = pixels.iter().copied().filter(|pixel| pixel[3] != 0).collect();
    let sampling = (opaque.len() / MIN_TRAINING_PIXELS).clamp(1, 10) as i32;
    let quantizer = NeuQuant::new(sampling, TRANSPARENT.into(), opaque.as_flattened());
    let index = |pixel: &[u8; 4]| if pixel[3] == 0 { TRANSPARENT } else { quantizer.index_of(pixel) as u8 };
    let palette = [quantizer.color_map_rgb(), vec![0; 3]].concat();
    let transparent = (opaque.len() < pixels.len()).then_some(TRANSPARENT);
    gif::Frame::from_palette_pixels(width, height, pixels.iter().map(index).collect::<Vec<_>>(), palette, transparent)
}
