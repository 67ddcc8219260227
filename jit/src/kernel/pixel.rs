//! The codecs of the format table in generated code: between the words of a pixel and the channels of a colour.

use super::WORD;
use crate::format::codec::{self, Word};
use crate::format::{Format, Numeric};
use crate::llvm::Val;
use crate::state::ColorWrites;
use qlpipe_mir::{BinaryOp, Scalar};

/// A codec's words are `U32`s.
impl Word for Val<'_> {
    fn constant(self, bits: u32) -> Self {
        self.code.literal(bits)
    }

    fn apply(self, ty: Scalar, op: BinaryOp, other: Self) -> Self {
        self.bitcast(ty).binary(op, other.bitcast(ty)).bitcast(Scalar::U32)
    }

    fn if_below(self, limit: u32, then: Self, otherwise: Self) -> Self {
        self.less(limit).select(then, otherwise)
    }

    fn if_nan(self, then: u32, otherwise: Self) -> Self {
        let float = self.bitcast(Scalar::F32);
        float.not_equals(float).select(then, otherwise)
    }

    fn shift_signed(self, count: u32) -> Self {
        (self.bitcast(Scalar::I32) >> count.cast_signed()).bitcast(Scalar::U32)
    }

    fn to_float(self) -> Self {
        self.bitcast(Scalar::I32).convert(Scalar::F32).bitcast(Scalar::U32)
    }

    fn truncate(self) -> Self {
        self.bitcast(Scalar::F32).convert(Scalar::I32).bitcast(Scalar::U32)
    }

    fn look_up(self, name: &str, table: &[u32]) -> Self {
        self.code.table(name, table).gather(Scalar::U32, self, WORD)
    }
}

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
