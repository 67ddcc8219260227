//! KTX2: the largest level of a 2D texture, in Basis Universal, ASTC, BC or a plain format.

use std::borrow::Cow;
use std::io::Read;

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use image::metadata::Orientation;
use image::{DynamicImage, Rgba};
use ktx2::{Format as Vk, Header, Level, ParseError, Reader, SupercompressionScheme};
use qlpipe_api::{Format, Image as Texels};

use super::{Decoded, Decoding, ImageBudget, TRUNCATED, buffer};

const CORRUPT: &str = "the KTX2 image's data is corrupt";

/// The side of a BC block, in texels.
const BLOCK_SIDE: usize = 4;

/// The Zstandard decoder holds a whole window, so one may be larger than its level only up to this.
const MAX_SPARE_WINDOW_BYTES: u64 = 128 << 20;

/// The formats that the renderer's own codecs decode. The values of an sRGB format stay encoded, as in a PNG.
const FORMATS: &[(&[Vk], Format)] = &[
    (&[Vk::R8_UNORM, Vk::R8_SRGB], Format::R8Unorm),
    (&[Vk::R8G8_UNORM, Vk::R8G8_SRGB], Format::Rg8Unorm),
    (&[Vk::R8G8B8_UNORM, Vk::R8G8B8_SRGB], Format::Rgb8Unorm),
    (&[Vk::R8G8B8A8_UNORM, Vk::R8G8B8A8_SRGB], Format::Rgba8),
    (&[Vk::B8G8R8A8_UNORM, Vk::B8G8R8A8_SRGB], Format::Bgra8),
    (&[Vk::R16_UNORM], Format::R16Unorm),
    (&[Vk::R16G16_UNORM], Format::Rg16Unorm),
    (&[Vk::R16G16B16_UNORM], Format::Rgb16Unorm),
    (&[Vk::R16G16B16A16_UNORM], Format::Rgba16Unorm),
    (&[Vk::R16_SFLOAT], Format::R16Float),
    (&[Vk::R16G16_SFLOAT], Format::Rg16Float),
    (&[Vk::R16G16B16_SFLOAT], Format::Rgb16Float),
    (&[Vk::R16G16B16A16_SFLOAT], Format::Rgba16Float),
    (&[Vk::R32_SFLOAT], Format::R32Float),
    (&[Vk::R32G32_SFLOAT], Format::Rg32Float),
    (&[Vk::R32G32B32_SFLOAT], Format::Rgb32Float),
    (&[Vk::R32G32B32A32_SFLOAT], Format::Rgba32Float),
    (&[Vk::B10G11R11_UFLOAT_PACK32], Format::Rg11B10Float),
    (&[Vk::E5B9G9R9_UFLOAT_PACK32], Format::Rgb9E5Float),
    (&[Vk::BC1_RGB_UNORM_BLOCK, Vk::BC1_RGB_SRGB_BLOCK], Format::Bc1Rgb),
    (&[Vk::BC1_RGBA_UNORM_BLOCK, Vk::BC1_RGBA_SRGB_BLOCK], Format::Bc1),
    (&[Vk::BC2_UNORM_BLOCK, Vk::BC2_SRGB_BLOCK], Format::Bc2),
    (&[Vk::BC3_UNORM_BLOCK, Vk::BC3_SRGB_BLOCK], Format::Bc3),
    (&[Vk::BC4_UNORM_BLOCK], Format::Bc4Unorm),
    (&[Vk::BC5_UNORM_BLOCK], Format::Bc5Unorm),
    (&[Vk::BC6H_UFLOAT_BLOCK], Format::Bc6hUfloat),
    (&[Vk::BC7_UNORM_BLOCK, Vk::BC7_SRGB_BLOCK], Format::Bc7),
];

pub(super) fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(&ktx2::MAGIC)
}

pub(super) fn decode(bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let file = Reader::new(bytes).map_err(|error| match error {
        ParseError::UnexpectedEnd => TRUNCATED.to_owned(),
        other => format!("the KTX2 header is invalid: {other}"),
    })?;
    let header = file.header();
    if header.face_count > 1 || header.layer_count > 1 || header.pixel_depth > 0 {
        return Err("the KTX2 file holds a cube, an array or a volume, and only 2D images are read".into());
    }
    let (size, level) = (size(&header), file.levels().next().ok_or(CORRUPT)?);
    let known = FORMATS.iter().find(|(names, _)| header.format.is_some_and(|own| names.contains(&own)));
    let texels = match known {
        Some(&(_, format)) => {
            budget.take(size.0, size.1, widened(format).bytes())?;
            stored(&header, &level, format)?
        }
        None => transcoded(&header, &level, bytes, budget)?,
    };

    let metadata = |name| file.key_value_data().find(|&(key, _)| key == name).map(|(_, value)| value);
    let swizzle = metadata("KTXswizzle").and_then(<[u8]>::first_chunk).unwrap_or(b"rgba");
    let exif_orientation = match metadata("KTXorientation") {
        Some([b'r', b'u', ..]) => Orientation::FlipVertical,
        Some([b'l', b'u', ..]) => Orientation::Rotate180,
        Some([b'l', ..]) => Orientation::FlipHorizontal,
        _ => Orientation::NoTransforms,
    };
    let is_premultiplied = file.is_alpha_premultiplied() == Some(true);
    Ok(Decoded { pixels: pixels(texels, swizzle)?, exif_orientation, is_premultiplied })
}

/// A 1D texture has a height of zero.
fn size(header: &Header) -> (usize, usize) {
    (header.pixel_width as usize, header.pixel_height.max(1) as usize)
}

/// The RGBA format that holds every value of `format`.
fn widened(format: Format) -> Format {
    match format.decompressed().unwrap_or(format) {
        Format::R8Unorm | Format::Rg8Unorm | Format::Rgb8Unorm | Format::Rgba8 | Format::Bgra8 => Format::Rgba8,
        Format::R16Unorm | Format::Rg16Unorm | Format::Rgb16Unorm | Format::Rgba16Unorm => Format::Rgba16Unorm,
        _ => Format::Rgba32Float,
    }
}

/// Fails unless a Zstandard level decompresses within about `length` bytes of memory.
fn check_zstandard(level: &Level<'_>, length: usize) -> Decoding<()> {
    let window = ruzstd::frame::read_frame_header(level.data).ok().and_then(|(it, _)| it.header.window_size().ok());
    let is_bounded = window.is_some_and(|window| window <= MAX_SPARE_WINDOW_BYTES.max(length as u64));
    if is_bounded && level.uncompressed_byte_length == length as u64 { Ok(()) } else { Err(CORRUPT.into()) }
}

/// A level in one of [`FORMATS`], with blocks decoded.
fn stored(header: &Header, level: &Level<'_>, format: Format) -> Decoding<Texels> {
    let (width, height) = size(header);
    let length = format.image_bytes([width as u32, height as u32]);
    let data = match header.supercompression_scheme {
        None => Cow::Borrowed(level.data.get(..length).ok_or(TRUNCATED)?),
        Some(SupercompressionScheme::Zstandard) => {
            check_zstandard(level, length)?;
            let mut data = vec![0; length];
            let mut decoder = ruzstd::StreamingDecoder::new(level.data).map_err(|_| CORRUPT)?;
            decoder.read_exact(&mut data).map_err(|_| CORRUPT)?;
            Cow::Owned(data)
        }
        Some(other) => return Err(format!("the KTX2 supercompression {other:?} is not supported").into()),
    };
    let Some(plain) = format.decompressed() else {
        return Ok(Texels::from_pixels(width as u32, height as u32, format, &data)?);
    };
    let (mut texels, columns) = (Texels::new(width as u32, height as u32, plain)?, width.div_ceil(BLOCK_SIDE));
    let bytes = texels.bytes_mut();
    for (index, block) in data.chunks(format.bytes()).enumerate() {
        for (at, texel) in format.decompress(block).into_iter().enumerate() {
            let x = index % columns * BLOCK_SIDE + at % BLOCK_SIDE;
            let y = index / columns * BLOCK_SIDE + at / BLOCK_SIDE;
            if x < width && y < height {
                plain.write(texel, &mut bytes[(y * width + x) * plain.bytes()..][..plain.bytes()]);
            }
        }
    }
    Ok(texels)
}

/// A level in Basis Universal or ASTC.
fn transcoded(header: &Header, level: &Level<'_>, bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Texels> {
    let is_hdr = matches!(header.format, Some(Vk::ASTC_4x4_SFLOAT_BLOCK | Vk::ASTC_6x6_SFLOAT_BLOCK));
    let astc = Vk::ASTC_4x4_UNORM_BLOCK.value()..=Vk::ASTC_12x12_SRGB_BLOCK.value();
    if let Some(format) = header.format.filter(|format| !is_hdr && !astc.contains(&format.value())) {
        return Err(format!("the KTX2 format {format:?} is not supported").into());
    }
    let (target, format) =
        if is_hdr { (TargetFormat::RgbaHalf, Format::Rgba16Float) } else { (TargetFormat::Rgba32, Format::Rgba8) };
    let (width, height) = size(header);
    budget.take(width, height, widened(format).bytes())?;

    let transcoder = Transcoder::new(bytes).map_err(|_| CORRUPT)?;
    let source = transcoder.source_format();
    // These streams state sizes of their own, which the transcoder allocates unchecked.
    if matches!(source, SourceFormat::XuastcLdr(_) | SourceFormat::UastcHdr6x6) {
        return Err("the KTX2 formats XUASTC and UASTC HDR 6x6 are not supported".into());
    }
    if header.supercompression_scheme == Some(SupercompressionScheme::Zstandard) {
        let blocks = transcoder.image_level_info(0).map_err(|_| CORRUPT)?;
        // A block of UASTC or ASTC has 16 bytes.
        check_zstandard(level, 16 * blocks.num_blocks_x as usize * blocks.num_blocks_y as usize)?;
    }
    let data = transcoder.transcode(0, target, DecodeFlags::NO_DEBLOCK_FILTERING).map_err(|_| CORRUPT)?;
    Ok(Texels::from_pixels(width as u32, height as u32, format, &data)?)
}

/// The texels as RGBA, with each channel taken from where `swizzle` says: one of `rgba01`.
fn pixels(texels: Texels, swizzle: &[u8; 4]) -> Decoding<DynamicImage> {
    fn swizzled<T: bytemuck::Pod>(texels: &Texels, swizzle: &[u8; 4], one: T) -> Vec<T> {
        let sources = swizzle.map(|letter| b"rgba01".iter().position(|&known| known == letter));
        let mut samples: Vec<T> = bytemuck::cast_slice(texels.bytes()).to_vec();
        if swizzle != b"rgba" {
            for pixel in samples.as_chunks_mut::<4>().0 {
                let values = [pixel[0], pixel[1], pixel[2], pixel[3], T::zeroed(), one];
                *pixel = std::array::from_fn(|channel| values[sources[channel].unwrap_or(channel)]);
            }
        }
        samples
    }
    let (format, size) = (widened(texels.format()), (texels.size().x as usize, texels.size().y as usize));
    let texels = if texels.format() == format { texels } else { texels.converted(format)? };
    match format {
        Format::Rgba8 => buffer::<Rgba<u8>>(size, swizzled(&texels, swizzle, u8::MAX)),
        Format::Rgba16Unorm => buffer::<Rgba<u16>>(size, swizzled(&texels, swizzle, u16::MAX)),
        _ => buffer::<Rgba<f32>>(size, swizzled(&texels, swizzle, 1.0)),
    }
}
