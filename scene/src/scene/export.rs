//! Converts a target to the sample type, transfer function and alpha convention of an image file.
//!
//! Integer samples of linear light are sRGB-encoded, and float samples are linear. Premultiplied colour stays so in an
//! EXR, and is divided by its alpha for the other formats. Raw values are never multiplied or divided.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use glam::{UVec2, Vec4};
use qlpipe_api::{Format as Storage, Scalar, srgb};
use rayon::prelude::*;

use super::recycled::Recycled;
use super::{OUTPUT, Scene};
use crate::error::{Error, Result};
use crate::image::{Bands, Channels, Format, Image, JPEG_QUALITY, Samples, encode_bands, unpremultiply};
use crate::npy;
use crate::srgb::{encode_16_bits, linear_to_srgb, to_16_bits};

/// The pixels that one thread converts at a time.
const CHUNK_PIXELS: usize = 1 << 15;

/// The meaning of a target's values, which decides how they are converted for a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Semantic {
    /// Whatever the shaders wrote.
    Values,
    /// Colour with premultiplied alpha.
    Premultiplied,
    /// Linear light with premultiplied alpha.
    Light,
    /// A length, or zero for none.
    Distance,
    /// A unit vector and 1, or zeros for none.
    Direction,
}

/// The bits in one channel of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitDepth {
    /// Bytes.
    Eight = 8,
    /// 16-bit integers.
    Sixteen = 16,
    /// Floats.
    ThirtyTwo = 32,
}

/// The kind of file that a target is converted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Export {
    /// The file's format.
    pub format: Format,
    /// The depth of colours and normals, as nearly as the format allows. Without it a PNG of them has 8 bits, and an
    /// NPY has the target's own type.
    pub bit_depth: Option<BitDepth>,
    /// How many steps of a PNG depth map make one unit of length.
    pub depth_scale: f64,
    /// From 1 to 100, on libjpeg's scale.
    pub jpeg_quality: u8,
}

impl Default for Export {
    fn default() -> Self {
        Self { format: Format::Png, bit_depth: None, depth_scale: 1000.0, jpeg_quality: JPEG_QUALITY }
    }
}

impl Export {
    fn depth_for(self, storage: Storage) -> BitDepth {
        match (self.format, self.bit_depth) {
            (Format::Exr, _) | (Format::Npy, Some(BitDepth::ThirtyTwo)) => BitDepth::ThirtyTwo,
            (Format::Jpeg | Format::Webp, _) | (_, Some(BitDepth::Eight)) => BitDepth::Eight,
            (Format::Png, None) if storage.channels() > 1 => BitDepth::Eight,
            (Format::Png, _) => BitDepth::Sixteen,
            (Format::Npy, _) if storage.is_packed() => BitDepth::Eight,
            (Format::Npy, _) => BitDepth::ThirtyTwo,
        }
    }
}

/// Whole rows of a target, borrowed.
#[derive(Clone, Copy)]
struct Rows<'a> {
    size: UVec2,
    format: Storage,
    bytes: &'a [u8],
    /// Where its bytes with straight alpha are kept, so that each frame's take the memory of the one before.
    straight: Option<&'a Recycled<Vec<u8>>>,
}

impl<'a> Rows<'a> {
    fn of(image: &'a qlpipe_api::Image, rows: Range<u32>) -> Self {
        let (width, format) = (image.size().x, image.format());
        let row_bytes = format.image_bytes([width, 1]);
        let bytes = &image.bytes()[rows.start as usize * row_bytes..rows.end as usize * row_bytes];
        Self { size: UVec2::new(width, rows.end - rows.start), format, bytes, straight: None }
    }

    /// The channels of a format that has a word for each.
    fn values<T: bytemuck::Pod>(self) -> &'a [T] {
        bytemuck::cast_slice(self.bytes)
    }
}

impl Scene {
    /// The last frame's picture as a PNG would hold it: for a colour target, 8-bit RGBA with straight alpha.
    pub fn picture(&self) -> Result<Image<'_>> {
        self.export(OUTPUT, Export::default())
    }

    /// Whether the [`picture`](Self::picture) is the sRGB encoding of what shaders write, and not those values as they are.
    pub fn encodes_srgb(&self) -> bool {
        self.target(OUTPUT).is_ok_and(|target| is_linear_light(target.semantic, target.format))
    }

    /// A target as the last frame left it, ready for [`image::write`](crate::image::write).
    pub fn export(&self, name: &str, export: Export) -> Result<Image<'_>> {
        let (image, semantic) = (self.image(name)?, self.target(name)?.semantic);
        let rows = Rows { straight: Some(&self.target(name)?.straight), ..Rows::of(image, 0..image.size().y) };
        self.renderer.install(|| convert(rows, semantic, export))
    }

    /// The same as the contents of a file. A PNG or a JPEG is converted a few rows at a time, on the renderer's threads,
    /// and so takes little memory besides the file's.
    pub fn encode(&self, name: &str, export: Export) -> Result<Vec<u8>> {
        let (image, semantic) = (self.image(name)?, self.target(name)?.semantic);
        let rows = |rows: Range<u32>| Ok(convert(Rows::of(image, rows), semantic, export)?);
        let bands = Bands { width: image.size().x, height: image.size().y, rows: &rows };
        self.renderer.install(|| encode_bands(&bands, export.format, export.jpeg_quality)).map_err(Error::msg)
    }

    /// A buffer as the last frame left it, as the contents of an `.npy` file.
    pub fn export_buffer(&self, name: &str) -> Result<Vec<u8>> {
        let buffer = self.named_buffer(name)?;
        npy::encode_buffer(&buffer.memory, &buffer.element, &buffer.shape)
    }
}

fn convert(image: Rows<'_>, semantic: Semantic, export: Export) -> Result<Image<'_>> {
    let storage = image.format;
    let Some(wider) = widened(storage) else { return convert_wide(image, semantic, export) };
    let is_shallow = storage.scalar() == Scalar::F32 && storage.fields()[0].width <= 8 && export.format == Format::Png;
    let export = Export { bit_depth: export.bit_depth.or(is_shallow.then_some(BitDepth::Eight)), ..export };
    let wide = qlpipe_api::Image::from_pixels(image.size.x, image.size.y, storage, image.bytes)?.converted(wider)?;
    Ok(convert_wide(Rows::of(&wide, 0..image.size.y), semantic, export)?.into_owned())
}

/// `image` has a format that is not [`widened`].
fn convert_wide(image: Rows<'_>, semantic: Semantic, export: Export) -> Result<Image<'_>> {
    let (storage, has_floats) = (image.format, matches!(export.format, Format::Exr | Format::Npy));
    let (depth, is_integer) = (export.depth_for(storage), storage.scalar() != Scalar::F32);
    let mut channels = if storage.channels() == 1 { Channels::Gray } else { Channels::Rgba };
    let samples = match semantic {
        _ if is_integer && export.bit_depth == Some(BitDepth::Eight) => integers_as_bytes(integers(image)?)?,
        _ if is_integer => Samples::U32(integers(image)?),
        Semantic::Distance if !has_floats => Samples::U16(depth_steps(image.values::<f32>(), export)?),
        Semantic::Direction => {
            let (scale, shift) = if has_floats { (1.0, 0.0) } else { (0.5, 0.5) };
            channels = Channels::Rgb;
            let normals = float_pixels(image).map(|pixel| pixel.truncate() * scale + pixel.w * shift);
            quantize(normals.flat_map(|normal| normal.to_array()).collect(), depth)
        }
        _ if channels == Channels::Gray => quantize(image.values::<f32>().into(), depth),
        _ => colors(image, semantic, export.format, depth),
    };
    Ok(Image { width: image.size.x, height: image.size.y, channels, samples })
}

/// What a target is converted to first, unless it holds RGBA bytes, or one or four words.
fn widened(storage: Storage) -> Option<Storage> {
    let wider = match storage {
        Storage::Rgba8 | Storage::Bgra8 => Storage::Rgba8,
        Storage::Rgba8Srgb | Storage::Bgra8Srgb => Storage::Rgba8Srgb,
        Storage::Depth32Float | Storage::Stencil8 => storage,
        _ => Storage::of_words(storage.scalar(), if storage.channels() == 1 { 1 } else { 4 }),
    };
    (wider != storage).then_some(wider)
}

/// What is done to the colour and alpha of each pixel.
#[derive(Clone, Copy, PartialEq)]
enum AlphaConversion {
    Keep,
    Unpremultiply,
    /// Premultiplied colour is already laid over black, so only its alpha changes.
    MakeOpaque,
}

fn is_linear_light(semantic: Semantic, storage: Storage) -> bool {
    semantic == Semantic::Light || storage == Storage::Rgba8Srgb
}

fn colors(image: Rows<'_>, semantic: Semantic, format: Format, depth: BitDepth) -> Samples<'_> {
    let storage = image.format;
    let is_srgb = depth != BitDepth::ThirtyTwo && is_linear_light(semantic, storage);
    let conversion = match format {
        _ if semantic == Semantic::Values => AlphaConversion::Keep,
        Format::Exr => AlphaConversion::Keep,
        // An sRGB picture is laid over black by the encoder, in sRGB, as a viewer does with the PNG.
        Format::Jpeg if !is_srgb => AlphaConversion::MakeOpaque,
        _ => AlphaConversion::Unpremultiply,
    };
    if storage.is_packed() && depth == BitDepth::Eight {
        return Samples::U8(convert_bytes(image, conversion));
    }
    if !storage.is_packed() && !is_srgb && conversion == AlphaConversion::Keep {
        return quantize(image.values::<f32>().into(), depth);
    }
    let convert = |pixel: Vec4| match conversion {
        AlphaConversion::Keep => pixel,
        AlphaConversion::Unpremultiply => unpremultiply(pixel.to_array()).into(),
        AlphaConversion::MakeOpaque => pixel.with_w(1.0),
    };
    if is_srgb && depth == BitDepth::Sixteen {
        let encode = |[red, green, blue, alpha]: [f32; 4]| {
            [encode_16_bits(red), encode_16_bits(green), encode_16_bits(blue), to_16_bits(alpha)]
        };
        return Samples::U16(map_pixels(image, |pixel| encode(convert(pixel).to_array())).into());
    }
    let encode = |pixel: Vec4| if is_srgb { pixel.truncate().map(linear_to_srgb).extend(pixel.w) } else { pixel };
    quantize(map_pixels(image, |pixel| encode(convert(pixel)).to_array()).into(), depth)
}

/// The channels that `convert` gives for the colour of each pixel.
fn map_pixels<T>(image: Rows<'_>, convert: impl Fn(Vec4) -> [T; 4]) -> Vec<T> {
    let pixels: Vec<_> = match image.format.is_packed() {
        true => decoded_pixels(image).map(convert).collect(),
        false => float_pixels(image).map(convert).collect(),
    };
    pixels.into_flattened()
}

fn float_pixels(image: Rows<'_>) -> impl Iterator<Item = Vec4> {
    image.values::<f32>().as_chunks().0.iter().map(|&pixel| Vec4::from_array(pixel))
}

/// The pixels of an 8-bit target as a shader would read them.
fn decoded_pixels(image: Rows<'_>) -> impl Iterator<Item = Vec4> {
    let unorm = |byte: u8| f32::from(byte) / 255.0;
    let color = if image.format == Storage::Rgba8Srgb { srgb::decode } else { unorm };
    let decode =
        move |&[red, green, blue, alpha]: &[u8; 4]| Vec4::new(color(red), color(green), color(blue), unorm(alpha));
    image.bytes.as_chunks().0.iter().map(decode)
}

/// Borrows the target's bytes if none of them changes.
fn convert_bytes(image: Rows<'_>, conversion: AlphaConversion) -> Cow<'_, [u8]> {
    // Alphas from `least` to 254 change. One comparison of a word, under `fold` and not `any`, lets the search vectorise.
    let least = u32::from(conversion != AlphaConversion::MakeOpaque);
    let changes = move |pixel: &[u8; 4]| (u32::from_le_bytes(*pixel) >> 24).wrapping_sub(least) < 255 - least;
    let any_changes = move |chunk: &[[u8; 4]]| {
        let is_opaque = chunk.iter().fold(u32::MAX, |all, pixel| all & u32::from_le_bytes(*pixel)) >> 24 == 255;
        !is_opaque && chunk.iter().fold(0, |found, pixel| found | u32::from(changes(pixel))) != 0
    };
    if conversion == AlphaConversion::Keep || !image.bytes.as_chunks().0.par_chunks(CHUNK_PIXELS).any(any_changes) {
        return image.bytes.into();
    }
    let convert = |[color @ .., alpha]: &mut [u8; 4]| {
        let gain = 255.0 / f32::from(*alpha);
        match (conversion, image.format) {
            (AlphaConversion::MakeOpaque, _) => *alpha = 255,
            (_, Storage::Rgba8Srgb) => *color = color.map(|byte| srgb::encode(srgb::decode(byte) * gain)),
            _ => *color = color.map(|byte| (f32::from(byte) * gain + 0.5) as u8),
        }
    };
    let converted = |spare: Option<Vec<u8>>| {
        let mut bytes = spare.unwrap_or_default();
        image.bytes.clone_into(&mut bytes);
        let chunks = bytes.as_chunks_mut().0.par_chunks_mut(CHUNK_PIXELS);
        chunks.for_each(|chunk| chunk.iter_mut().filter(|pixel| changes(pixel)).for_each(convert));
        bytes
    };
    let Some(kept) = image.straight.filter(|_| conversion == AlphaConversion::Unpremultiply) else {
        return converted(None).into();
    };
    let Ok(bytes) = kept.get_or_make(|spare| Ok::<_, Infallible>(converted(spare)));
    bytes.into()
}

/// The PNG encoder rounds floats to 16 bits itself.
fn quantize(values: Cow<'_, [f32]>, depth: BitDepth) -> Samples<'_> {
    if depth == BitDepth::Eight { Samples::F32(values).into_8_bits() } else { Samples::F32(values) }
}

fn integers(image: Rows<'_>) -> Result<Cow<'_, [u32]>> {
    match image.values::<u32>().iter().find(|word| image.format.scalar() == Scalar::I32 && word.cast_signed() < 0) {
        Some(word) => Err(Error::msg(format!("an image file cannot hold the integer {}", word.cast_signed()))),
        None => Ok(image.values::<u32>().into()),
    }
}

fn integers_as_bytes(words: Cow<'_, [u32]>) -> Result<Samples<'static>> {
    let too_large = |word| Error::msg(format!("the integer {word} does not fit 8 bits"));
    let bytes = words.iter().map(|&word| u8::try_from(word).map_err(|_| too_large(word)));
    bytes.collect::<Result<_>>().map(Samples::U8)
}

/// Zero means that nothing is there, so a surface must not round to it.
fn depth_steps(depths: &[f32], Export { format, depth_scale, .. }: Export) -> Result<Cow<'static, [u16]>> {
    if format != Format::Png {
        return Err(Error::msg("a depth map needs a .png, .exr or .npy file"));
    }
    let step = |&depth: &f32| match f64::from(depth) * depth_scale + 0.5 {
        steps if depth == 0.0 || (1.0..65536.0).contains(&steps) => Ok(steps as u16),
        _ => Err(Error::msg(format!(
            "a depth of {depth} does not fit a 16-bit PNG at {depth_scale} steps to the unit; \
             change `--depth-scale`, or use .exr or .npy"
        ))),
    };
    depths.iter().map(step).collect()
}
