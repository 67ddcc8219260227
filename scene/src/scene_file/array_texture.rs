//! Turns an array of numbers into the layers of a texture.

use qlpipe_api::{Dimension, Format, Image, MAX_LAYERS, Numeric, Scalar, TextureType};

use crate::npy::{Array, Element, Kind};

/// The format whose channels are such elements as they are, where a shader is to see `scalar`.
fn matching_format(element: Element, channels: usize, scalar: Scalar) -> Option<Format> {
    let numeric = match (scalar, element.kind) {
        (Scalar::F32, Kind::Unsigned) => Numeric::Unorm,
        (Scalar::F32, Kind::Signed) => Numeric::Snorm,
        (Scalar::F32, Kind::Float) => Numeric::Float,
        (Scalar::U32, Kind::Unsigned) => Numeric::Uint,
        (Scalar::I32, Kind::Signed) => Numeric::Sint,
        _ => return None,
    };
    Format::plain(numeric, 8 * element.bytes as u32, channels)
}

/// The elements as the words of `scalar`s.
fn widen(array: &Array, scalar: Scalar) -> Result<Vec<u8>, String> {
    let mut words = Vec::new();
    for value in array.bytes.chunks(array.element.bytes).map(|bytes| array.element.value(bytes)) {
        words.extend(match scalar {
            Scalar::F32 => (value as f32).to_le_bytes(),
            Scalar::U32 if f64::from(value as u32) == value => (value as u32).to_le_bytes(),
            Scalar::I32 if f64::from(value as i32) == value => (value as i32).to_le_bytes(),
            _ => return Err(format!("the array holds {value}, which is not a {scalar}")),
        });
    }
    Ok(words)
}

/// The axes that an array has for a dimension, before that of the channels.
fn axis_names(dimension: Dimension) -> &'static [&'static str] {
    match dimension {
        Dimension::D1 | Dimension::Buffer => &["width"],
        Dimension::D1Array => &["layers", "width"],
        Dimension::D2 | Dimension::D2Multisampled => &["height", "width"],
        Dimension::D2Array | Dimension::D2MultisampledArray => &["layers", "height", "width"],
        Dimension::D3 => &["depth", "height", "width"],
        Dimension::Cube => &["6", "height", "width"],
        Dimension::CubeArray => &["layers", "6", "height", "width"],
    }
}

/// The layers of a texture of this type. With a `compressed` format, the array's last axis is the bytes of a block.
pub(super) fn layers(array: &Array, ty: TextureType, compressed: Option<Format>) -> Result<Vec<Image>, String> {
    let (names, shape) = (axis_names(ty.dimension), &array.shape);
    let (sides, last) = shape.split_at(names.len().min(shape.len()));
    let has_faces = !ty.dimension.is_cube() || sides.iter().rev().nth(2) == Some(&6);
    let channels = match (last, compressed) {
        _ if sides.len() < names.len() || !has_faces || sides.contains(&0) => None,
        (&[bytes], Some(format)) => (array.element.bytes == 1 && bytes == format.bytes()).then_some(bytes),
        ([], None) => Some(1),
        (&[channels @ 1..=4], None) => Some(channels),
        _ => None,
    };
    let channels = channels.ok_or_else(|| {
        let last = compressed.map_or("1 to 4 channels".to_owned(), |format| format!("{} bytes", format.bytes()));
        format!("a {ty} takes an array of the shape [{}, {last}], not {shape:?}", names.join(", "))
    })?;
    let (layers, size) = sides.split_at(sides.len() - ty.dimension.axes().min(2));
    let count: usize = layers.iter().product();
    if count > MAX_LAYERS as usize {
        return Err(format!("the array has {count} layers, over the limit of {MAX_LAYERS}"));
    }
    let widened;
    let (format, bytes) = match compressed.or_else(|| matching_format(array.element, channels, ty.scalar)) {
        Some(format) => (format, &array.bytes),
        None => {
            widened = widen(array, ty.scalar)?;
            (Format::of_words(ty.scalar, channels), &widened)
        }
    };
    let texels = |side: usize| u32::try_from(side * if compressed.is_some() { 4 } else { 1 }).unwrap_or(u32::MAX);
    let (width, height) = (texels(size[size.len() - 1]), if size.len() == 2 { texels(size[0]) } else { 1 });
    let layer = |bytes| Image::from_pixels(width, height, format, bytes).map_err(|error| error.to_string());
    bytes.chunks(bytes.len() / count).map(layer).collect()
}
