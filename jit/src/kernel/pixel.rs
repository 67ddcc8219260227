//! The codecs of the format table in generated code: between the words of a pixel and the channels of a colour.

use crate::format::codec;
use crate::format::{Format, Numeric};
use crate::llvm::Val;
use crate::state::ColorWrites;
use qlpipe_mir::Scalar;

fn as_words(color: [Val<'_>; 4]) -> [Val<'_>; 4] {
    color.map(|channel| channel.bitcast(Scalar::U32))
}

/// The four channels, of type [`Format::scalar`], in the [`Format::words`] `U32`s of an uncompressed pixel. Bytes beyond
/// the pixel's own may hold anything.
pub(super) fn decode<'c>(format: Format, words: &[Val<'c>]) -> [Val<'c>; 4] {
    codec::decode(format, words, 1.0).map(|channel| channel.bitcast(format.scalar()))
}

/// The [`Format::words`] `U32`s of the pixel nearest to a colour.
pub(super) fn encode(format: Format, color: [Val<'_>; 4]) -> Vec<Val<'_>> {
    codec::encode(format, as_words(color))[..format.words()].to_vec()
}

/// What 1 is while a format is blended. Blending bytes in their own units spares scaling them there and back.
pub(super) fn unit(format: Format) -> f32 {
    if format.numeric() == Numeric::Unorm && format.fields()[0].width == 8 { 255.0 } else { 1.0 }
}

/// A colour, in which 1 is `unit`, within the range of a normalised format.
pub(super) fn clamp(format: Format, color: [Val<'_>; 4], unit: f32) -> [Val<'_>; 4] {
    as_words(color).map(|channel| codec::clamp(format, channel, unit).bitcast(Scalar::F32))
}

/// The colour of a pixel that is to be blended, in its format's [`unit`]s.
pub(super) fn decode_units<'c>(format: Format, words: &[Val<'c>]) -> [Val<'c>; 4] {
    codec::decode(format, words, unit(format)).map(|channel| channel.bitcast(Scalar::F32))
}

/// The inverse of [`decode_units`], for a colour that [`clamp`] would not change.
pub(super) fn encode_units(format: Format, color: [Val<'_>; 4]) -> Vec<Val<'_>> {
    codec::encode_in_range(format, as_words(color), unit(format))[..format.words()].to_vec()
}

/// The words of `new`, with the channels outside `writes` as they are in `stored`.
pub(super) fn mask_writes<'c>(
    format: Format,
    writes: ColorWrites,
    new: &[Val<'c>],
    stored: &[Val<'c>],
) -> Vec<Val<'c>> {
    let kept = format.pack([0, 1, 2, 3].map(|channel| if writes.has(channel) { 0 } else { u32::MAX }));
    new.iter().zip(stored).zip(kept).map(|((&new, &stored), kept)| (new & !kept) | (stored & kept)).collect()
}
