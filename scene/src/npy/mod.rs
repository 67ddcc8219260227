//! NumPy's `.npy` files: arrays of numbers or records, in any byte order and in C or Fortran order.

mod buffer;
mod dtype;
mod header;

use std::path::Path;

use crate::capacity;
use crate::error::Error;
pub(crate) use buffer::{encode_buffer, read_buffer};
pub(crate) use dtype::{Dtype, Element, Kind};
pub(crate) use header::Header;

/// The largest file that is read.
const MAX_BYTES: u64 = 2 << 30;

/// Little-endian elements, whose last index changes fastest.
pub(crate) struct Array {
    pub element: Element,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// An array as a file holds it, but in C order.
struct Contents {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// Whether `path` has the extension of an array.
pub(crate) fn is_array_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// Reads an array of plain numbers, whose file may be `held` in memory.
pub(crate) fn read(path: &Path, held: Option<&[u8]>) -> Result<Array, Error> {
    let Contents { dtype, shape, mut bytes } = read_contents(path, held)?;
    let Dtype::Number { element, is_big_endian } = dtype else {
        return Err(Error::new(path, "the elements are records, and not plain numbers"));
    };
    if is_big_endian {
        bytes.chunks_mut(element.bytes).for_each(<[u8]>::reverse);
    }
    Ok(Array { element, shape, bytes })
}

fn read_contents(path: &Path, held: Option<&[u8]>) -> Result<Contents, Error> {
    let file = capacity::read_unless_held(path, held, MAX_BYTES).map_err(|cause| Error::new(path, cause))?;
    parse(file.into_owned()).map_err(|cause| Error::new(path, cause))
}

fn parse(mut file: Vec<u8>) -> Result<Contents, String> {
    let (Header { dtype, shape, is_fortran }, end) = Header::parse(&file)?;
    let (wanted, found) =
        (shape.iter().try_fold(dtype.bytes(), |bytes, &side| bytes.checked_mul(side)), file.len() - end);
    let wanted = wanted.filter(|&wanted| wanted <= found);
    let wanted =
        wanted.ok_or_else(|| format!("the file is cut short: {found} bytes do not fill the shape {shape:?}"))?;
    file.truncate(end + wanted);
    file.drain(..end);
    let bytes = if is_fortran && wanted > 0 { transpose(&file, dtype.bytes(), &shape) } else { file };
    Ok(Contents { dtype, shape, bytes })
}

/// Puts elements whose first index changes fastest into C order.
fn transpose(bytes: &[u8], size: usize, shape: &[usize]) -> Vec<u8> {
    let sides: Vec<_> = shape.iter().copied().filter(|&side| side > 1).collect();
    let source = |position: usize| {
        sides.iter().rev().fold((0, position), |(source, rest), side| (source * side + rest % side, rest / side)).0
    };
    (0..bytes.len() / size).flat_map(|position| &bytes[source(position) * size..][..size]).copied().collect()
}
