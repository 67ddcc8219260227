//! JPEG. The decoder fills in missing data with grey unless it is strict, and when strict it also refuses harmless
//! faults that cameras and editors write. So a whole file gets a second, lenient try.

use std::borrow::Cow;
use std::io::Cursor;

use image::metadata::Orientation;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use super::{Decoded, Decoding, ImageBudget, TRUNCATED, buffer};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// A file whose headers have been read.
pub(super) struct Jpeg<'a> {
    /// It has an end marker, even if the file does not.
    bytes: Cow<'a, [u8]>,
    pub size: (usize, usize),
    /// The colour space of the stored components.
    pub color_space: ColorSpace,
    orientation: Orientation,
}

pub(super) fn decode(bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let jpeg = Jpeg::open(bytes)?;
    budget.take(jpeg.size.0, jpeg.size.1, 4)?;
    let pixels = buffer::<image::Rgb<u8>>(jpeg.size, jpeg.samples(ColorSpace::RGB)?)?;
    Ok(Decoded { exif_orientation: jpeg.orientation, ..Decoded::new(pixels) })
}

impl<'a> Jpeg<'a> {
    pub fn open(bytes: &'a [u8]) -> Decoding<Self> {
        let (mut headers, has_end) = (decoder(bytes, ColorSpace::RGB, false), has_end_marker(bytes));
        headers.decode_headers().map_err(|error| if has_end { error.to_string() } else { TRUNCATED.to_owned() })?;
        let (info, color_space) = headers.info().zip(headers.input_colorspace()).ok_or("the JPEG has no frame")?;
        // Without the marker, nothing tells whether a progressive file has its last scan.
        if !has_end && info.sof.is_progressive() {
            return Err(TRUNCATED.into());
        }
        let orientation = headers.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
        Ok(Self {
            bytes: if has_end { bytes.into() } else { [bytes, &END_OF_IMAGE].concat().into() },
            size: (info.width.into(), info.height.into()),
            color_space,
            orientation: orientation.unwrap_or(Orientation::NoTransforms),
        })
    }

    pub fn samples(&self, color_space: ColorSpace) -> Decoding<Vec<u8>> {
        let lacks_end = matches!(self.bytes, Cow::Owned(_));
        match decoder(&self.bytes, color_space, true).decode() {
            Ok(samples) => Ok(samples),
            Err(error) if lacks_end || is_out_of_data(&error) => Err(TRUNCATED.into()),
            Err(_) => Ok(decoder(&self.bytes, color_space, false).decode()?),
        }
    }
}

fn decoder(bytes: &[u8], color_space: ColorSpace, is_strict: bool) -> JpegDecoder<Cursor<&[u8]>> {
    // JPEG leaves rounding to the decoder, so a path chosen by the CPU could change the picture.
    let options = DecoderOptions::default()
        .set_use_unsafe(false)
        .set_strict_mode(is_strict)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(color_space);
    JpegDecoder::new_with_options(Cursor::new(bytes), options)
}

fn is_out_of_data(error: &DecodeErrors) -> bool {
    error.is_recoverable_eof() || matches!(error, DecodeErrors::FormatStatic(cause) if cause.contains("Premature"))
}

/// Steps over each segment, since one may hold a thumbnail with an end marker of its own.
fn has_end_marker(mut rest: &[u8]) -> bool {
    while let Some(at) = rest.iter().position(|&byte| byte == 0xff) {
        let skipped = match rest[at + 1..] {
            [0xd9, ..] => return true,
            // Fill, an escaped data byte, and the markers that have no length.
            [0xff | 0x00 | 0x01 | 0xd0..=0xd8, ..] => 1,
            [_, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => return false,
        };
        rest = rest.get(at + skipped..).unwrap_or_default();
    }
    false
}
