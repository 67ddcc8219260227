//! Decodes an image file to RGBA, at the depth that the file has. The format is known by the file's first bytes, and
//! sizes are checked before any pixel is decoded. A file that ends before its last pixel is an error.

mod exr;
mod jpeg;
mod ktx2;
mod radiance;
mod tiff;

use std::error::Error as StdError;
use std::io::Cursor;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader};

use super::{Channels, Image, ImageBudget, MAX_DECODED_BYTES, Samples, TooLarge, unpremultiply};
use crate::capacity;
use crate::error::Error;

/// What the PNG decoder may hold besides the pixels. It gives up on a compressed colour profile that is larger.
const MAX_PNG_CHUNK_BYTES: u64 = 128 << 20;

const TRUNCATED: &str = "the image is cut short: unexpected end of file";

type Decoding<T> = Result<T, Box<dyn StdError>>;

/// A file's pixels, and what it says about them.
struct Decoded {
    pixels: DynamicImage,
    /// The turn or flip that makes the stored rows upright.
    exif_orientation: Orientation,
    /// It is never true of integer samples.
    is_premultiplied: bool,
}

/// Reads a PNG, JPEG, TIFF, HDR, EXR, WebP, KTX2, BMP or TGA file, whatever its name says, and turns it upright by its Exif
/// orientation. The colours of an EXR stay premultiplied, as [`write`](super::write) takes them.
pub fn read(path: &Path) -> Result<Image<'static>, Error> {
    Ok(read_file(path, None, &mut ImageBudget::new(MAX_DECODED_BYTES))?.upright().into_image())
}

/// Reads a texture of a scene: upright, and with straight alpha. Its file may be `held` in memory.
pub(crate) fn read_within(path: &Path, held: Option<&[u8]>, budget: &mut ImageBudget) -> Result<Image<'static>, Error> {
    Ok(read_file(path, held, budget)?.upright().straight().into_image())
}

/// Takes from `budget` what [`decode`] will need, and reads only the header. A broken header takes nothing.
pub(crate) fn reserve(bytes: &[u8], budget: &mut ImageBudget) -> Result<(), TooLarge> {
    // Every decoder charges the budget before it decodes, so an empty budget stops it after the header.
    let mut nothing = ImageBudget::new(0);
    _ = decode_any(bytes, &mut nothing);
    nothing.request.map_or(Ok(()), |(width, height, pixel_bytes)| budget.take(width, height, pixel_bytes))
}

/// Decodes a texture of a model, with straight alpha. Its Exif orientation is ignored, as glTF allows, because
/// modelling programs lay out texture coordinates on the stored rows.
pub(crate) fn decode(bytes: &[u8]) -> Decoding<Image<'static>> {
    Ok(decode_any(bytes, &mut ImageBudget::new(MAX_DECODED_BYTES))?.straight().into_image())
}

fn read_file(path: &Path, held: Option<&[u8]>, budget: &mut ImageBudget) -> Result<Decoded, Error> {
    let bytes = capacity::read_unless_held(path, held, capacity::MAX_FILE_BYTES);
    let bytes = bytes.map_err(|error| Error::from(error).in_file(path))?;
    decode_any(&bytes, budget).map_err(|cause| Error::new(path, cause))
}

fn decode_any(bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let decoded = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) => jpeg::decode(bytes, budget),
        Ok(ImageFormat::OpenExr) => exr::decode(bytes, budget),
        Ok(ImageFormat::WebP) if is_short_riff(bytes) => Err(TRUNCATED.into()),
        Ok(format @ (ImageFormat::Png | ImageFormat::WebP | ImageFormat::Bmp)) => decode_as(format, bytes, budget),
        _ if ktx2::has_signature(bytes) => ktx2::decode(bytes, budget),
        _ if tiff::has_signature(bytes) => tiff::decode(bytes, budget),
        _ if radiance::has_signature(bytes) => radiance::decode(bytes, budget),
        _ if has_tga_header(bytes) => decode_as(ImageFormat::Tga, bytes, budget),
        _ => Err("not a PNG, JPEG, TIFF, HDR, EXR, WebP, KTX2, BMP or TGA image".into()),
    };
    match decoded {
        Ok(Decoded { pixels, .. }) if pixels.width() == 0 || pixels.height() == 0 => Err("the image is empty".into()),
        Err(error) if is_end_of_file(&*error) => Err(TRUNCATED.into()),
        decoded => decoded,
    }
}

fn is_end_of_file(error: &(dyn StdError + 'static)) -> bool {
    let io_error = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(image::ImageError::IoError(error)), _) | (_, Some(::tiff::TiffError::IoError(error))) => Some(error),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    io_error.is_some_and(|error| error.kind() == std::io::ErrorKind::UnexpectedEof)
}

/// Whether a RIFF file is shorter than its header says. Some writers leave out the last byte of padding.
fn is_short_riff(bytes: &[u8]) -> bool {
    let length = bytes[4..].first_chunk().map_or(u32::MAX, |&length| u32::from_le_bytes(length));
    (bytes.len().next_multiple_of(2) as u64) < 8 + u64::from(length)
}

/// TGA has no signature, but few values are valid for its colour map type, image type and bits in a pixel.
fn has_tga_header(bytes: &[u8]) -> bool {
    matches!(bytes.first_chunk::<17>(), Some([_, 0 | 1, 1..=3 | 9..=11, .., 8 | 15 | 16 | 24 | 32]))
}

fn decode_as(format: ImageFormat, bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(if format == ImageFormat::Png { MAX_PNG_CHUNK_BYTES } else { MAX_DECODED_BYTES });
    reader.limits(limits);
    decode_with(reader.into_decoder()?, budget)
}

fn decode_with(mut decoder: impl ImageDecoder, budget: &mut ImageBudget) -> Decoding<Decoded> {
    let (width, height) = decoder.dimensions();
    let sample_bytes = decoder.color_type().bytes_per_pixel() / decoder.color_type().channel_count();
    budget.take(width as usize, height as usize, 4 * usize::from(sample_bytes))?;
    // Damaged metadata does not make the pixels unusable.
    let exif_orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok(Decoded { exif_orientation, ..Decoded::new(DynamicImage::from_decoder(decoder)?) })
}

/// An image made of exactly `width * height` pixels' samples.
fn buffer<P: image::Pixel>(size: (usize, usize), samples: Vec<P::Subpixel>) -> Decoding<DynamicImage>
where
    DynamicImage: From<ImageBuffer<P, Vec<P::Subpixel>>>,
{
    Ok(ImageBuffer::<P, _>::from_raw(size.0 as u32, size.1 as u32, samples).ok_or(TRUNCATED)?.into())
}

/// Widens RGB to RGBA in place, from the last pixel back. Fresh memory for a copy costs more than the copying.
fn add_alpha(mut bytes: Vec<u8>) -> Vec<u8> {
    let count = bytes.len() / 3;
    bytes.reserve_exact(count);
    bytes.resize(4 * count, u8::MAX);
    for pixel in (0..count).rev() {
        let mut rgba: [u8; 4] = *bytes[3 * pixel..].first_chunk().expect("the pixel starts before its new place");
        rgba[3] = u8::MAX;
        bytes[4 * pixel..][..4].copy_from_slice(&rgba);
    }
    bytes
}

impl Decoded {
    fn new(pixels: DynamicImage) -> Self {
        Self { pixels, exif_orientation: Orientation::NoTransforms, is_premultiplied: false }
    }

    fn upright(mut self) -> Self {
        self.pixels.apply_orientation(self.exif_orientation);
        self
    }

    fn straight(mut self) -> Self {
        if let Some(pixels) = self.pixels.as_mut_rgba32f().filter(|_| self.is_premultiplied) {
            pixels.pixels_mut().for_each(|pixel| pixel.0 = unpremultiply(pixel.0));
        }
        self
    }

    fn into_image(self) -> Image<'static> {
        let Self { pixels, .. } = self;
        let (width, height) = (pixels.width(), pixels.height());
        let samples = match pixels.color().bytes_per_pixel() / pixels.color().channel_count() {
            1 if pixels.color() == image::ColorType::Rgb8 => Samples::U8(add_alpha(pixels.into_bytes()).into()),
            1 => Samples::U8(pixels.into_rgba8().into_raw().into()),
            2 => Samples::U16(pixels.into_rgba16().into_raw().into()),
            _ => Samples::F32(pixels.into_rgba32f().into_raw().into()),
        };
        Image { width, height, channels: Channels::Rgba, samples }
    }
}
