//! Reads NumPy's `.npy` files: arrays of numbers in any byte order and in C or Fortran order.

use std::path::Path;

use crate::capacity;
use crate::error::Error;

/// The largest file that is read.
const MAX_BYTES: u64 = 2 << 30;

/// What kind of number an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub kind: Kind,
    pub bytes: usize,
}

/// Little-endian elements, whose last index changes fastest.
pub(crate) struct Array {
    pub element: Element,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Element {
    /// The value of the element in `bytes`.
    pub fn value(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (Kind::Bool, _) => u8::from(bits != 0).into(),
            (Kind::Unsigned, _) => bits as f64,
            (Kind::Signed, _) => ((bits << spare).cast_signed() >> spare) as f64,
            (Kind::Float, 2) => f32::from_bits(qlpipe_api::Format::R16Float.decode([bits as u32, 0, 0, 0])[0]).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
        }
    }
}

pub(crate) fn read(path: &Path) -> Result<Array, Error> {
    let file = capacity::read(path, MAX_BYTES).map_err(|cause| Error::new(path, cause))?;
    parse(file).map_err(|cause| Error::new(path, cause))
}

/// What follows a key in the header, which is a Python dictionary.
fn after_key<'a>(header: &'a str, key: &str) -> Result<&'a str, String> {
    let found = header.split_once(key).and_then(|(_, rest)| rest.split_once(':'));
    found.map(|(_, value)| value.trim_start()).ok_or_else(|| format!("the header has no `{key}`"))
}

/// The element, and whether it is big-endian.
fn parse_element(header: &str) -> Result<(Element, bool), String> {
    let name = after_key(header, "descr")?.strip_prefix(['\'', '"']).and_then(|rest| rest.split(['\'', '"']).next());
    let name = name.ok_or("the elements are records, and not plain numbers")?;
    let (kind, bytes) = match name.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
        b"b1" => (Kind::Bool, b'1'),
        &[b'u', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Kind::Unsigned, bytes),
        &[b'i', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Kind::Signed, bytes),
        &[b'f', bytes @ (b'2' | b'4' | b'8')] => (Kind::Float, bytes),
        _ => return Err(format!("the elements have the type `{name}`, and are not integers or floats")),
    };
    Ok((Element { kind, bytes: usize::from(bytes - b'0') }, name.starts_with('>')))
}

fn parse_shape(header: &str) -> Result<Vec<usize>, String> {
    let tuple = after_key(header, "shape")?.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let sides = tuple.ok_or("the shape is not a tuple")?.0.split(',').map(str::trim).filter(|side| !side.is_empty());
    sides
        .map(|side| side.trim_end_matches('L').parse().map_err(|_| format!("the shape has the side `{side}`")))
        .collect()
}

fn parse(mut file: Vec<u8>) -> Result<Array, String> {
    let (start, length) = match *file.strip_prefix(b"\x93NUMPY").ok_or("this is not a NumPy array file")? {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return Err("the file is cut short, or has an unknown version".to_owned()),
    };
    let end = start + length as usize;
    let header = String::from_utf8_lossy(file.get(start..end).ok_or("the file ends within its header")?);
    let ((element, is_big_endian), shape) = (parse_element(&header)?, parse_shape(&header)?);
    let is_fortran = after_key(&header, "fortran_order")?.starts_with("True");
    let (wanted, found) =
        (shape.iter().try_fold(element.bytes, |bytes, &side| bytes.checked_mul(side)), file.len() - end);
    let wanted = wanted.filter(|&wanted| wanted <= found);
    let wanted =
        wanted.ok_or_else(|| format!("the file is cut short: {found} bytes do not fill the shape {shape:?}"))?;
    file.truncate(end + wanted);
    file.drain(..end);
    if is_big_endian {
        file.chunks_mut(element.bytes).for_each(<[u8]>::reverse);
    }
    let bytes = if is_fortran && wanted > 0 { transpose(&file, element.bytes, &shape) } else { file };
    Ok(Array { element, shape, bytes })
}

/// Puts elements whose first index changes fastest into C order.
fn transpose(bytes: &[u8], size: usize, shape: &[usize]) -> Vec<u8> {
    let sides: Vec<_> = shape.iter().copied().filter(|&side| side > 1).collect();
    let source = |position: usize| {
        sides.iter().rev().fold((0, position), |(source, rest), side| (source * side + rest % side, rest / side)).0
    };
    (0..bytes.len() / size).flat_map(|position| &bytes[source(position) * size..][..size]).copied().collect()
}
