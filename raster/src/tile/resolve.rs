//! Averages a tile's samples into its first.

use super::planes::TILE_PIXELS;
use crate::context::{AttachmentPlanes, TileLayout};
use crate::simd::Vector;
use qlpipe_jit::abi::PLANE_WORDS;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::Samples;
use qlpipe_mir::Scalar;

#[inline(always)]
pub(super) fn resolve<V: Vector>(attachment: &AttachmentPlanes, planes: &TileLayout, tile: &mut [u32]) {
    let (format, stride, own) = (attachment.format, planes.sample_words(), &mut tile[attachment.start..]);
    match planes.samples {
        _ if !format.is_color() || format.scalar() != Scalar::F32 => {}
        Samples::One => {}
        Samples::Four => average::<V, 4>(format, own, stride),
        Samples::Eight => average::<V, 8>(format, own, stride),
    }
}

/// The common formats are constants in their loops, so that their codecs fold.
#[inline(always)]
fn average<V: Vector, const N: usize>(format: Format, planes: &mut [u32], stride: usize) {
    match format {
        Format::Rgba8 | Format::Bgra8 => average_bytes::<N>(planes, stride),
        Format::Rgba8Srgb => average_pixels::<V, N>(Format::Rgba8Srgb, planes, stride),
        Format::Rgba16Float => average_pixels::<V, N>(Format::Rgba16Float, planes, stride),
        Format::Rgba32Float => average_pixels::<V, N>(Format::Rgba32Float, planes, stride),
        _ => average_pixels::<V, N>(format, planes, stride),
    }
}

#[inline(always)]
fn average_pixels<V: Vector, const N: usize>(format: Format, planes: &mut [u32], stride: usize) {
    for first in (0..TILE_PIXELS).step_by(V::LANES) {
        // Most pixels lie within one primitive, and so have equal samples.
        let mut are_equal = V::splat(-1);
        for start in (0..format.words()).map(|plane| plane * PLANE_WORDS + first) {
            for sample in 1..N {
                are_equal = are_equal.and(V::load(planes, sample * stride + start).equal(V::load(planes, start)));
            }
        }
        let mut mixed = !are_equal.movemask() & V::ALL;
        while mixed != 0 {
            average_pixel::<N>(format, &mut planes[first + mixed.trailing_zeros() as usize..], stride);
            mixed &= mixed - 1;
        }
    }
}

/// For the pixel that `planes` starts with.
#[inline(always)]
fn average_pixel<const N: usize>(format: Format, planes: &mut [u32], stride: usize) {
    let mut samples = [[0; 4]; N];
    for (sample, words) in samples.iter_mut().enumerate() {
        for (plane, word) in words[..format.words()].iter_mut().enumerate() {
            *word = planes[sample * stride + plane * PLANE_WORDS];
        }
    }
    for (plane, &word) in format.average(&samples)[..format.words()].iter().enumerate() {
        planes[plane * PLANE_WORDS] = word;
    }
}

/// [`Format::average`] for four bytes, in a loop that vectorises: two channels at a time, each with room to carry.
#[inline(always)]
fn average_bytes<const N: usize>(planes: &mut [u32], stride: usize) {
    const PAIR: u32 = 0x00ff_00ff;
    let (half, (first, rest)) = (N as u32 / 2 * 0x0001_0001, planes.split_at_mut(stride));
    let others: [&[u32]; N] = std::array::from_fn(|sample| &rest[sample.saturating_sub(1) * stride..][..TILE_PIXELS]);
    for (pixel, word) in first[..TILE_PIXELS].iter_mut().enumerate() {
        let (mut even, mut odd) = (half + (*word & PAIR), half + (*word >> 8 & PAIR));
        for other in &others[1..] {
            (even, odd) = (even + (other[pixel] & PAIR), odd + (other[pixel] >> 8 & PAIR));
        }
        *word = ((even / N as u32) & PAIR) | ((odd / N as u32) & PAIR) << 8;
    }
}
