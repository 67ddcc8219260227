//! Encodes one image as PNG, JPEG, WebP, EXR or NPY.

mod bands;
mod jpeg;

use std::borrow::Cow;
use std::error::Error as StdError;
use std::io::{Cursor, Write};
use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, WritableImage};
use image::codecs::webp::WebPEncoder;

use super::{Channels, Image, Samples};
use crate::atomic_file::{AtomicFile, cannot_write};
use crate::error::Error;
use crate::npy::{Dtype, Header, Kind};
pub(crate) use bands::Bands;

/// The quality of a JPEG unless another is given, on libjpeg's scale from 1 to 100.
pub const JPEG_QUALITY: u8 = 92;

/// The most data in one chunk of a PNG.
const PNG_CHUNK_BYTES: usize = 1 << 16;

pub(crate) type Encoded<T> = Result<T, Box<dyn StdError + Send + Sync>>;

/// A file format for one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// 8 bits for 8-bit samples, else 16. Floats are clamped to 0..1; an integer over 65535 is an error.
    Png,
    /// 8-bit colour, laid over black where it is transparent.
    Jpeg,
    /// 8-bit colour and alpha, compressed without loss.
    Webp,
    /// 32-bit floats or integers, compressed without loss, in channels `Y`, `YA`, `RGB` or `RGBA`.
    Exr,
    /// A NumPy array of the samples' own type, shaped (height, width) or (height, width, channels).
    Npy,
}

impl Format {
    /// The format that the extension names, in any letter case. A device or pipe with no extension takes PNG.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("jpg" | "jpeg") => Ok(Self::Jpeg),
            Some("webp") => Ok(Self::Webp),
            Some("exr") => Ok(Self::Exr),
            Some("npy") => Ok(Self::Npy),
            Some("") if AtomicFile::is_stream(path) => Ok(Self::Png),
            _ => Err(Error::new(path, "unknown image format; end the name with .png, .jpg, .webp, .exr or .npy")),
        }
    }
}

/// Writes `image` through an [`AtomicFile`], in the format that [`Format::of`] gives for `path`.
pub fn write(path: &Path, image: &Image<'_>) -> Result<(), Error> {
    let bytes = encode(image, Format::of(path)?).map_err(|error| cannot_write(path, error))?;
    AtomicFile::save(path, &bytes)
}

/// The contents of an image file.
pub fn encode(image: &Image<'_>, format: Format) -> Result<Vec<u8>, Box<dyn StdError + Send + Sync>> {
    image.check_shape()?;
    let rows = |rows| Ok(image.band(rows));
    encode_bands(&Bands { width: image.width, height: image.height, rows: &rows }, format, JPEG_QUALITY)
}

/// The same for an image that is made as it is needed. PNG and JPEG hold only a few bands of it at a time.
pub(crate) fn encode_bands(bands: &Bands<'_>, format: Format, jpeg_quality: u8) -> Encoded<Vec<u8>> {
    let (mut bytes, whole) = (Vec::new(), || (bands.rows)(0..bands.height));
    match format {
        Format::Png => encode_png(bands, &mut bytes)?,
        Format::Jpeg => jpeg::encode(bands, jpeg_quality, &mut bytes)?,
        Format::Webp => encode_webp(&whole()?, &mut bytes)?,
        Format::Exr => encode_exr(&whole()?, &mut bytes)?,
        Format::Npy => encode_npy(&whole()?, &mut bytes),
    }
    Ok(bytes)
}

pub(super) fn png_encoder<W: Write>(image: &Image<'_>, sink: W) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(sink, image.width, image.height);
    encoder.set_color(match image.channels {
        Channels::Gray => png::ColorType::Grayscale,
        Channels::GrayAlpha => png::ColorType::GrayscaleAlpha,
        Channels::Rgb => png::ColorType::Rgb,
        Channels::Rgba => png::ColorType::Rgba,
    });
    encoder.set_depth(match image.samples {
        Samples::U8(_) => png::BitDepth::Eight,
        _ => png::BitDepth::Sixteen,
    });
    encoder.set_compression(png::Compression::Fast);
    encoder
}

pub(super) fn png_rows<'a>(image: &'a Image<'_>) -> Encoded<Cow<'a, [u8]>> {
    Ok(match &image.samples {
        Samples::U8(values) => Cow::Borrowed(values),
        deeper => deeper.to_u16()?.iter().map(|value| value.to_be_bytes()).collect::<Vec<_>>().into_flattened().into(),
    })
}

fn encode_png(bands: &Bands<'_>, bytes: &mut Vec<u8>) -> Encoded<()> {
    let shape = Image { height: bands.height, ..(bands.rows)(0..1)? };
    let mut file = png_encoder(&shape, bytes).write_header()?;
    let mut data = file.stream_writer_with_size(PNG_CHUNK_BYTES)?;
    bands.stream(|band| Ok(png_rows(band)?.into_owned()), |rows| Ok(data.write_all(&rows)?))?;
    data.finish()?;
    Ok(file.finish()?)
}

fn encode_webp(image: &Image<'_>, bytes: &mut Vec<u8>) -> Encoded<()> {
    let color = match image.channels {
        Channels::Gray => image::ExtendedColorType::L8,
        Channels::GrayAlpha => image::ExtendedColorType::La8,
        Channels::Rgb => image::ExtendedColorType::Rgb8,
        Channels::Rgba => image::ExtendedColorType::Rgba8,
    };
    Ok(WebPEncoder::new_lossless(bytes).encode(&image.samples.to_u8()?, image.width, image.height, color)?)
}

fn encode_exr(image: &Image<'_>, bytes: &mut Vec<u8>) -> Encoded<()> {
    fn plane<T: Copy, U>(values: &[T], first: usize, step: usize, convert: impl Fn(T) -> U) -> Vec<U> {
        values[first..].iter().step_by(step).map(|&value| convert(value)).collect()
    }
    let names: &[&str] = match image.channels {
        Channels::Gray => &["Y"],
        Channels::GrayAlpha => &["Y", "A"],
        Channels::Rgb => &["R", "G", "B"],
        Channels::Rgba => &["R", "G", "B", "A"],
    };
    let step = names.len();
    let channels = names.iter().enumerate().map(|(first, &name)| {
        let samples = match &image.samples {
            Samples::U8(values) => FlatSamples::F32(plane(values, first, step, |value| f32::from(value) / 255.0)),
            Samples::U16(values) => FlatSamples::F32(plane(values, first, step, |value| f32::from(value) / 65535.0)),
            Samples::F32(values) => FlatSamples::F32(plane(values, first, step, canonical)),
            Samples::U32(values) => FlatSamples::U32(plane(values, first, step, |value| value)),
        };
        AnyChannel::new(name, samples)
    });
    let size = (image.width as usize, image.height as usize);
    let file =
        exr::image::Image::from_encoded_channels(size, Encoding::SMALL_LOSSLESS, AnyChannels::sort(channels.collect()));
    Ok(file.write().non_parallel().to_buffered(Cursor::new(bytes))?)
}

fn encode_npy(image: &Image<'_>, bytes: &mut Vec<u8>) {
    let dtype = match image.samples {
        Samples::U8(_) => Dtype::number(Kind::Unsigned, 1),
        Samples::U16(_) => Dtype::number(Kind::Unsigned, 2),
        Samples::F32(_) => Dtype::number(Kind::Float, 4),
        Samples::U32(_) => Dtype::number(Kind::Unsigned, 4),
    };
    let channels = Some(image.channels.count()).filter(|&count| count > 1);
    let shape = [image.height as usize, image.width as usize].into_iter().chain(channels).collect();
    bytes.extend(Header { dtype, shape, is_fortran: false }.encode());
    bytes.reserve(image.byte_size());
    match &image.samples {
        Samples::U8(values) => bytes.extend_from_slice(values),
        Samples::U16(values) => bytes.extend(values.iter().flat_map(|value| value.to_le_bytes())),
        Samples::F32(values) => bytes.extend(values.iter().flat_map(|&value| canonical(value).to_le_bytes())),
        Samples::U32(values) => bytes.extend(values.iter().flat_map(|value| value.to_le_bytes())),
    }
}

/// The sign and payload of a NaN depend on the CPU that made it.
fn canonical(value: f32) -> f32 {
    f32::from_bits(qlpipe_api::Literal::from(value).canonical().bits() as u32)
}
