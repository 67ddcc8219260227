//! Decodes an image file to RGBA, at the depth that the file has. Sizes are checked before any pixel is decoded.

use std::error::Error as StdError;
use std::io::Cursor;
use std::path::Path;

use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use super::{Allowance, Channels, Image, MAX_DECODED_BYTES, Samples};
use crate::error::Fault;
use crate::{Error, capacity};

/// What the PNG decoder may hold besides the pixels. It gives up on a compressed colour profile that is larger.
const MAX_PNG_CHUNK_BYTES: u64 = 128 << 20;

type Decoded<T> = Result<T, Box<dyn StdError>>;

/// Reads a PNG, JPEG, HDR, EXR, WebP, BMP or TGA file, whatever its name says.
pub fn read(path: &Path) -> Result<Image<'static>, Error> {
    read_within(path, &mut Allowance::of(MAX_DECODED_BYTES))
}

pub(crate) fn read_within(path: &Path, allowance: &mut Allowance) -> Result<Image<'static>, Error> {
    let bytes = capacity::read(path, capacity::MAX_FILE_BYTES).map_err(|error| Fault::from(error).in_file(path))?;
    decode(&bytes, path, allowance).map_err(|cause| Error::new(path, cause))
}

/// `name` matters only to TGA, which has no signature.
pub(crate) fn decode(bytes: &[u8], name: &Path, allowance: &mut Allowance) -> Decoded<Image<'static>> {
    let named_tga = ImageFormat::from_path(name).ok().filter(|&format| format == ImageFormat::Tga);
    let format = named_tga.filter(|_| !image::guess_format(bytes).is_ok_and(|format| format.reading_enabled()));
    match format.or(image::guess_format(bytes).ok()) {
        Some(ImageFormat::Jpeg) => decode_jpeg(bytes, allowance),
        Some(ImageFormat::OpenExr) => decode_exr(bytes, allowance),
        Some(format) if format.reading_enabled() => decode_other(bytes, format, allowance),
        _ => Err("not a PNG, JPEG, HDR, EXR, WebP, BMP or TGA image".into()),
    }
}

fn rgba(width: usize, height: usize, samples: Samples<'static>) -> Decoded<Image<'static>> {
    let image = Image { width: width as u32, height: height as u32, channels: Channels::Rgba, samples };
    image.check_shape()?;
    Ok(image)
}

fn decode_other(bytes: &[u8], format: ImageFormat, allowance: &mut Allowance) -> Decoded<Image<'static>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(if format == ImageFormat::Png { MAX_PNG_CHUNK_BYTES } else { MAX_DECODED_BYTES });
    reader.limits(limits);
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let (width, height) = (width as usize, height as usize);
    let sample_bytes = decoder.color_type().bytes_per_pixel() / decoder.color_type().channel_count();
    allowance.take(width, height, 4 * usize::from(sample_bytes))?;
    let image = DynamicImage::from_decoder(decoder)?;
    let samples = match sample_bytes {
        1 => Samples::U8(image.into_rgba8().into_raw().into()),
        2 => Samples::U16(image.into_rgba16().into_raw().into()),
        _ => Samples::F32(image.into_rgba32f().into_raw().into()),
    };
    rgba(width, height, samples)
}

fn decode_jpeg(bytes: &[u8], allowance: &mut Allowance) -> Decoded<Image<'static>> {
    // JPEG leaves rounding to the decoder, so a path chosen by the CPU could change the picture.
    let options = DecoderOptions::default()
        .set_use_unsafe(false)
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().ok_or("the JPEG has no frame")?;
    allowance.take(width, height, 4)?;
    let samples = Samples::U8(decoder.decode()?.into());
    let rgb = Image { width: width as u32, height: height as u32, channels: Channels::Rgb, samples };
    rgba(width, height, Samples::U8(rgb.to_rgba8()?.into()))
}

/// Takes the first layer's R, G, B and A. A layer with no colour, such as luminance or depth, comes out grey.
fn decode_exr(bytes: &[u8], allowance: &mut Allowance) -> Decoded<Image<'static>> {
    for header in exr::meta::MetaData::read_from_buffered(bytes, false)?.headers {
        let size = header.layer_size;
        allowance.take(size.width(), size.height(), 4 * header.channels.list.len().max(4))?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let layer =
        reader.first_valid_layer().all_attributes().non_parallel().from_buffered(Cursor::new(bytes))?.layer_data;
    let channels = &layer.channel_data.list;
    let named = |name: &str| channels.iter().find(|channel| channel.name.to_string().rsplit('.').next() == Some(name));
    let mut sources = ["R", "G", "B", "A"].map(named);
    if sources[..3].iter().all(Option::is_none) {
        sources[..3].fill(named("Y").or(channels.last()));
    }
    let mut pixels = vec![[0.0, 0.0, 0.0, 1.0]; layer.size.area()];
    for (index, source) in sources.iter().enumerate() {
        let Some(source) = source else { continue };
        for (pixel, value) in pixels.iter_mut().zip(source.sample_data.values_as_f32()) {
            pixel[index] = value;
        }
    }
    rgba(layer.size.width(), layer.size.height(), Samples::F32(pixels.into_flattened().into()))
}
