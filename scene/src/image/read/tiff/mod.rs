//! TIFF and BigTIFF: the first image of the file, in grey, palette, RGB, CMYK or YCbCr, with or without alpha.
//!
//! The `tiff` crate parses the tags and decompresses samples. Their colours are worked out here, because it knows
//! neither palettes nor associated alpha.

mod chunks;

use std::io::Cursor;

use image::metadata::Orientation;
use image::{Primitive, Rgba};
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

use super::{Decoded, Decoding, ImageBudget, TRUNCATED, buffer, unpremultiply};
use chunks::Layout;

/// Values of the `ExtraSamples` tag.
const ASSOCIATED_ALPHA: u16 = 1;
const UNASSOCIATED_ALPHA: u16 = 2;

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn has_signature(bytes: &[u8]) -> bool {
    matches!(bytes, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) fn decode(bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let mut tags = open(bytes)?;
    let layout = Layout::read(&mut tags)?;
    let colors = Colors::read(&mut tags, &layout)?;
    let sample_bytes = layout.bits.div_ceil(8).min(4);
    budget.take(layout.size.0, layout.size.1, sample_bytes * layout.samples.max(4))?;

    let relabelled = relabel_as_grey(bytes).ok_or(TRUNCATED)?;
    let (reader, size) = (&mut open(&relabelled)?, layout.size);
    let mut pixels = match sample_bytes {
        1 => buffer::<Rgba<u8>>(size, colors.convert(&layout, reader, |value| (value * 255.0 + 0.5) as u8)?),
        2 if !layout.is_float => {
            buffer::<Rgba<u16>>(size, colors.convert(&layout, reader, |value| (value * 65535.0 + 0.5) as u16)?)
        }
        _ => buffer::<Rgba<f32>>(size, colors.convert(&layout, reader, |value| value)?),
    }?;
    // In TIFF this tag is the order of the stored rows and columns, so it holds for a model's texture too.
    let orientation = tags.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
    pixels.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(Decoded::new(pixels))
}

fn open(bytes: &[u8]) -> Decoding<Reader<'_>> {
    let mut limits = Limits::default();
    // One strip may be the whole image, whose size is checked before it is decoded.
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (super::MAX_DECODED_BYTES as usize, usize::MAX);
    Ok(Decoder::new(Cursor::new(bytes))?.with_limits(limits))
}

/// A copy of the file whose first image claims to be `BlackIsZero`. Of that kind alone, the crate hands over every
/// sample as it is stored.
fn relabel_as_grey(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_big_endian = bytes[0] == b'M';
    let number = |at: usize, length: usize| {
        let (digits, push) = (bytes.get(at..)?.get(..length)?, |value: usize, &byte| value << 8 | usize::from(byte));
        Some(if is_big_endian { digits.iter().fold(0, push) } else { digits.iter().rfold(0, push) })
    };
    let (count_bytes, offset_bytes) = if number(2, 2)? == 43 { (8, 8) } else { (2, 4) };
    let directory = number(offset_bytes, offset_bytes)?;
    let mut copy = bytes.to_vec();
    // An entry is a tag and a type of two bytes each, a count and a value.
    for entry in (directory..).skip(count_bytes).step_by(4 + 2 * offset_bytes).take(number(directory, count_bytes)?) {
        if number(entry, 2)? == usize::from(Tag::PhotometricInterpretation.to_u16()) {
            let length = match number(entry + 2, 2)? {
                1 => 1,
                3 => 2,
                _ => 4,
            };
            let value = copy.get_mut(entry + 4 + offset_bytes..)?.get_mut(..length)?;
            value.fill(0);
            value[if is_big_endian { length - 1 } else { 0 }] = 1;
        }
    }
    Some(copy)
}

/// How the samples of a pixel give its colour.
struct Colors {
    model: ColorModel,
    /// The position of the alpha sample.
    alpha: Option<usize>,
    is_premultiplied: bool,
}

enum ColorModel {
    WhiteIsZero,
    BlackIsZero,
    Palette(Vec<[f32; 3]>),
    Rgb,
    Cmyk,
    YCbCr,
}

impl Colors {
    fn read(tags: &mut Reader<'_>, layout: &Layout) -> Decoding<Self> {
        let (model, count) = match Photometric::from_u16(tags.get_tag_unsigned(Tag::PhotometricInterpretation)?) {
            Some(Photometric::WhiteIsZero) => (ColorModel::WhiteIsZero, 1),
            Some(Photometric::BlackIsZero) => (ColorModel::BlackIsZero, 1),
            Some(Photometric::RGBPalette) => (ColorModel::Palette(palette(tags, layout)?), 1),
            Some(Photometric::RGB) => (ColorModel::Rgb, 3),
            Some(Photometric::CMYK) => (ColorModel::Cmyk, 4),
            // JPEG subsamples chroma itself. Otherwise TIFF's default is to halve it.
            Some(Photometric::YCbCr)
                if layout.is_jpeg() || tags.find_tag_unsigned_vec(Tag::ChromaSubsampling)? == Some(vec![1u16, 1]) =>
            {
                (ColorModel::YCbCr, 3)
            }
            _ => return Err("the TIFF's colour space is not supported; save it as RGB".into()),
        };
        if layout.samples < count {
            return Err(format!("the TIFF's colours need {count} samples, but a pixel has {}", layout.samples).into());
        }
        // Old writers add alpha without the tag.
        let extras = tags.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or(vec![UNASSOCIATED_ALPHA]);
        let mut extras = (count..layout.samples).zip(extras);
        let alpha = extras.find(|&(_, kind)| kind == ASSOCIATED_ALPHA || kind == UNASSOCIATED_ALPHA);
        let is_premultiplied = alpha.is_some_and(|(_, kind)| kind == ASSOCIATED_ALPHA);
        Ok(Self { model, alpha: alpha.map(|(at, _)| at), is_premultiplied })
    }

    /// The whole image as straight RGBA.
    fn convert<T: Primitive>(
        &self,
        layout: &Layout,
        reader: &mut Reader<'_>,
        store: impl Fn(f32) -> T,
    ) -> Decoding<Vec<T>> {
        let mut pixels = vec![[T::DEFAULT_MIN_VALUE; 4]; layout.size.0 * layout.size.1];
        layout.for_each_row(reader, |start, samples| {
            for (pixel, samples) in pixels[start..].iter_mut().zip(samples.chunks_exact(layout.samples)) {
                *pixel = self.rgba(samples).map(&store);
            }
        })?;
        Ok(pixels.into_flattened())
    }

    fn rgba(&self, samples: &[f32]) -> [f32; 4] {
        let [red, green, blue] = match &self.model {
            ColorModel::WhiteIsZero => [1.0 - samples[0]; 3],
            ColorModel::BlackIsZero => [samples[0]; 3],
            ColorModel::Palette(colors) => colors[(samples[0] * (colors.len() - 1) as f32 + 0.5) as usize],
            ColorModel::Rgb => [samples[0], samples[1], samples[2]],
            ColorModel::Cmyk => [0, 1, 2].map(|ink| (1.0 - samples[ink]) * (1.0 - samples[3])),
            // BT.601 over the full range, as in JPEG.
            ColorModel::YCbCr => {
                let (luma, blue, red) = (samples[0], samples[1] - 128.0 / 255.0, samples[2] - 128.0 / 255.0);
                [luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue]
            }
        };
        let pixel = [red, green, blue, self.alpha.map_or(1.0, |at| samples[at])];
        if self.is_premultiplied { unpremultiply(pixel) } else { pixel }
    }
}

/// A colour for every value of a sample. The tag has all the reds, then the greens, then the blues.
fn palette(tags: &mut Reader<'_>, layout: &Layout) -> Decoding<Vec<[f32; 3]>> {
    let values = tags.get_tag_u16_vec(Tag::ColorMap)?;
    if layout.is_float || layout.bits > 16 || values.len() != 3 << layout.bits {
        return Err("the TIFF's palette does not match its bits in a sample".into());
    }
    // Writers widen a byte by 256 or by 257, and some not at all. The high byte is right for the first two.
    let shift = if values.iter().all(|&value| value < 256) { 0 } else { 8 };
    let color =
        |index: usize| [0, 1, 2].map(|channel| f32::from(values[(channel << layout.bits) + index] >> shift) / 255.0);
    Ok((0..1 << layout.bits).map(color).collect())
}
