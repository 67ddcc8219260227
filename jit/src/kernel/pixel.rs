//! Converts between a colour and the words of a pixel.

use super::WORD;
use crate::llvm::Val;
use crate::srgb;
use crate::state::{ColorWrites, Format};
use qlpipe_mir::Scalar;

/// Adding this to a float from 0 to 255 rounds it to the nearest integer, and leaves that in the lowest byte.
const ROUNDER: f32 = (1 << 23) as f32;

/// What 1 is in the units in which a format is blended.
pub(super) fn unit(format: Format) -> f32 {
    if format.is_packed() && format != Format::Rgba8Srgb { 255.0 } else { 1.0 }
}

pub(super) fn encode(format: Format, color: [Val<'_>; 4]) -> Vec<Val<'_>> {
    encode_units(
        format,
        if format.is_packed() { color.map(|channel| channel.saturate() * unit(format)) } else { color },
    )
}

/// The same for a colour in the format's [`unit`]s, which is known to be in range if the format is packed.
pub(super) fn encode_units(format: Format, color: [Val<'_>; 4]) -> Vec<Val<'_>> {
    if !format.is_packed() {
        return color[..format.channels()].iter().map(|channel| channel.canonical().bitcast(Scalar::U32)).collect();
    }
    let placed = |channel: usize| {
        let byte = match format {
            Format::Rgba8Srgb if channel < 3 => encode_srgb(color[channel]),
            _ => (color[channel] * (255.0 / unit(format)) + ROUNDER).bitcast(Scalar::U32),
        };
        // Any shift drops the float's exponent.
        match format.byte_of(channel) as u32 {
            0 => byte & 0xffu32,
            position => byte << (8 * position),
        }
    };
    vec![(placed(0) | placed(1)) | (placed(2) | placed(3))]
}

fn encode_srgb(linear: Val<'_>) -> Val<'_> {
    let bits = linear.max(f32::from_bits(srgb::LEAST)).min(f32::from_bits(srgb::GREATEST)).bitcast(Scalar::U32);
    let table = linear.code.table("qlpipe.srgb.encode", &srgb::ENCODE);
    (table.gather(Scalar::U32, (bits - srgb::LEAST) >> 16u32, WORD) + (bits & 0xffffu32)) >> 16u32
}

/// The colour in a pixel of a format that can be blended, in its [`unit`]s.
pub(super) fn decode<'c>(format: Format, words: &[Val<'c>]) -> [Val<'c>; 4] {
    let code = words[0].code;
    std::array::from_fn(|channel| {
        if !format.is_packed() {
            let missing = code.literal(if channel == 3 { 1.0f32 } else { 0.0 });
            return words.get(channel).map_or(missing, |word| word.bitcast(Scalar::F32));
        }
        let byte = (words[0] >> (8 * format.byte_of(channel) as u32)) & 0xffu32;
        match format {
            Format::Rgba8Srgb if channel < 3 => {
                code.table("qlpipe.srgb.decode", &srgb::DECODE).gather(Scalar::F32, byte, WORD)
            }
            _ => byte.bitcast(Scalar::I32).convert(Scalar::F32) * (unit(format) / 255.0),
        }
    })
}

/// The bits of a pixel's word that belong to channels outside `writes`.
pub(super) fn unwritten_bits(format: Format, writes: ColorWrites, word: usize) -> u32 {
    match format.is_packed() {
        true => {
            (0..4).filter(|&channel| !writes.has(channel)).map(|channel| 0xff << (8 * format.byte_of(channel))).sum()
        }
        false if writes.has(word) => 0,
        false => u32::MAX,
    }
}
