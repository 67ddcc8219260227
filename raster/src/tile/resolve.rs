//! Averages a tile's samples into its first.

use super::planes::TILE_PIXELS;
use crate::context::{AttachmentPlanes, TileLayout};
use qlpipe_jit::abi::PLANE_WORDS;
use qlpipe_jit::srgb;
use qlpipe_jit::state::{Format, Samples};
use qlpipe_mir::Literal;

/// A float's bits, with every NaN the same.
pub fn canonical_bits(value: f32) -> u32 {
    Literal::from(value).canonical().bits() as u32
}

#[inline(always)]
pub(super) fn resolve(layer: &AttachmentPlanes, planes: &TileLayout, tile: &mut [u32]) {
    match planes.samples {
        Samples::One => {}
        Samples::Four => average::<4>(layer, planes, tile),
        Samples::Eight => average::<8>(layer, planes, tile),
    }
}

#[inline(always)]
fn average<const N: usize>(layer: &AttachmentPlanes, planes: &TileLayout, tile: &mut [u32]) {
    for word in 0..layer.format.words() {
        let (start, stride) = (layer.start + word * PLANE_WORDS, planes.sample_words());
        match layer.format {
            Format::Rgba8 | Format::Bgra8 => each_pixel::<N>(&mut tile[start..], stride, of_bytes),
            Format::Rgba8Srgb => each_pixel::<N>(&mut tile[start..], stride, of_srgb),
            Format::R32Float | Format::Rgba32Float => each_pixel::<N>(&mut tile[start..], stride, of_floats),
            _ => {}
        }
    }
}

#[inline(always)]
fn each_pixel<const N: usize>(planes: &mut [u32], stride: usize, average: impl Fn([u32; N]) -> u32) {
    let (first, rest) = planes.split_at_mut(stride);
    let others: [&[u32]; N] = std::array::from_fn(|sample| &rest[sample.saturating_sub(1) * stride..][..TILE_PIXELS]);
    for (pixel, word) in first[..TILE_PIXELS].iter_mut().enumerate() {
        let mut samples = [*word; N];
        for sample in 1..N {
            samples[sample] = others[sample][pixel];
        }
        *word = average(samples);
    }
}

/// Two channels at a time, each with room to carry.
#[inline(always)]
fn of_bytes<const N: usize>(samples: [u32; N]) -> u32 {
    const PAIR: u32 = 0x00ff_00ff;
    let half = N as u32 / 2 * 0x0001_0001;
    let (even, odd) =
        samples.iter().fold((half, half), |(even, odd), sample| (even + (sample & PAIR), odd + (sample >> 8 & PAIR)));
    ((even / N as u32) & PAIR) | ((odd / N as u32) & PAIR) << 8
}

/// Light is averaged, not its encoding.
#[inline(always)]
fn of_srgb<const N: usize>(samples: [u32; N]) -> u32 {
    if samples.iter().all(|&sample| sample == samples[0]) {
        return samples[0];
    }
    let mut bytes = of_bytes(samples).to_le_bytes();
    for (channel, byte) in bytes[..3].iter_mut().enumerate() {
        *byte = srgb::encode(
            samples.iter().map(|sample| srgb::decode(sample.to_le_bytes()[channel])).sum::<f32>() / N as f32,
        );
    }
    u32::from_le_bytes(bytes)
}

/// In double precision, so that equal samples give their own value back and large ones do not overflow.
#[inline(always)]
fn of_floats<const N: usize>(samples: [u32; N]) -> u32 {
    canonical_bits((samples.iter().map(|&bits| f64::from(f32::from_bits(bits))).sum::<f64>() / N as f64) as f32)
}
