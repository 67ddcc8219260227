//! The start of an `.npy` file: a signature, a version, a length, and a Python dictionary that describes the array.

use super::{Dtype, Element, Kind};

const SIGNATURE: &[u8] = b"\x93NUMPY";

/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

/// These keep a header's cost small, whatever it claims.
const MAX_DEPTH: usize = 64;
const MAX_HEADER_BYTES: usize = 1 << 20;
const MAX_ITEM_BYTES: usize = 1 << 22;

const KINDS: [(char, Kind); 4] = [('b', Kind::Bool), ('u', Kind::Unsigned), ('i', Kind::Signed), ('f', Kind::Float)];

pub(crate) struct Header {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    /// Whether the first index changes fastest.
    pub is_fortran: bool,
}

/// A Python literal. The keys and values of a dictionary alternate in one group.
enum Python<'a> {
    /// A string, a number or a name.
    Atom(&'a str),
    Group(Vec<Python<'a>>),
}

impl<'a> Python<'a> {
    /// Takes one from the start of `text`.
    fn parse(text: &mut &'a str, depth: usize) -> Option<Self> {
        let skip_separators =
            |text: &'a str| text.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ':');
        *text = skip_separators(text);
        let atom;
        (atom, *text) = match text.chars().next()? {
            '(' | '[' | '{' if depth < MAX_DEPTH => {
                let mut items = Vec::new();
                *text = &text[1..];
                while !skip_separators(text).starts_with([')', ']', '}']) {
                    items.push(Self::parse(text, depth + 1)?);
                }
                *text = &skip_separators(text)[1..];
                return Some(Self::Group(items));
            }
            quote @ ('\'' | '"') => text[1..].split_once(quote)?,
            _ => text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|&end| end > 0)?),
        };
        Some(Self::Atom(atom))
    }

    fn shape(&self) -> Result<Vec<usize>, String> {
        let Self::Group(sides) = self else { return Err("the shape is not a tuple".to_owned()) };
        let side = |side: &Self| match side {
            Self::Atom(side) => {
                side.trim_end_matches('L').parse().map_err(|_| format!("the shape has the side `{side}`"))
            }
            Self::Group(_) => Err("the shape is not a tuple of numbers".to_owned()),
        };
        if sides.len() > MAX_DEPTH {
            return Err(format!("the shape has more than {MAX_DEPTH} axes"));
        }
        sides.iter().map(side).collect()
    }

    fn dtype(&self) -> Result<Dtype, String> {
        match self {
            Self::Atom(name) => number(name),
            Self::Group(fields) => fields.iter().map(Self::field).collect::<Result<_, _>>().map(Dtype::Record),
        }
    }

    /// `(name, dtype)`, or `(name, dtype, shape)` for an array. Padding is a void with no name.
    fn field(&self) -> Result<(String, Dtype), String> {
        let malformed = || "a field of the records is not a name and a type".to_owned();
        let Self::Group(parts) = self else { return Err(malformed()) };
        let [Self::Atom(name), dtype, shape @ ..] = &parts[..] else { return Err(malformed()) };
        let item = match dtype {
            Self::Atom(void) if let Some(Ok(bytes)) = void.strip_prefix("|V").map(str::parse) => Dtype::Padding(bytes),
            _ => dtype.dtype()?,
        };
        let axes = shape.first().map(Self::shape).transpose()?.unwrap_or_default();
        Ok(((*name).to_owned(), axes.into_iter().rfold(item, |item, count| Dtype::Array(item.into(), count))))
    }
}

/// A type such as `<f4`.
fn number(name: &str) -> Result<Dtype, String> {
    let code = name.trim_start_matches(['<', '>', '|', '=']);
    let element = KINDS.into_iter().find_map(|(letter, kind)| match (kind, code.strip_prefix(letter)?.parse().ok()?) {
        (Kind::Bool, bytes @ 1)
        | (Kind::Unsigned | Kind::Signed, bytes @ (1 | 2 | 4 | 8))
        | (Kind::Float, bytes @ (2 | 4 | 8)) => Some(Element { kind, bytes }),
        _ => None,
    });
    let element =
        element.ok_or_else(|| format!("the elements have the type `{name}`, and are not integers or floats"))?;
    Ok(Dtype::Number { element, is_big_endian: name.starts_with('>') })
}

fn tuple(sides: &[usize]) -> String {
    match sides {
        [only] => format!("({only},)"),
        _ => format!("({})", sides.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// The type as NumPy writes it. An array is its item and then its shape, which only a field may have.
fn describe(dtype: &Dtype) -> String {
    match dtype {
        &Dtype::Number { element: Element { kind, bytes }, is_big_endian } => {
            let order = if bytes == 1 {
                '|'
            } else if is_big_endian {
                '>'
            } else {
                '<'
            };
            let letter: String = KINDS.iter().filter(|(_, own)| *own == kind).map(|(letter, _)| letter).collect();
            format!("'{order}{letter}{bytes}'")
        }
        Dtype::Padding(bytes) => format!("'|V{bytes}'"),
        Dtype::Array(..) => {
            let (item, axes) = dtype.split_axes();
            format!("{}, {}", describe(item), tuple(&axes))
        }
        Dtype::Record(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(name, field)| format!("('{name}', {})", describe(field))).collect();
            format!("[{}]", fields.join(", "))
        }
    }
}

impl Header {
    /// The header of a file, and where its data starts.
    pub(super) fn parse(file: &[u8]) -> Result<(Self, usize), String> {
        let (start, length) = match *file.strip_prefix(SIGNATURE).ok_or("this is not a NumPy array file")? {
            [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0]) as usize),
            [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err("the file is cut short, or has an unknown version".to_owned()),
        };
        let text = file.get(start..start + length).ok_or("the file ends within its header")?;
        if length > MAX_HEADER_BYTES {
            return Err(format!("the header is over the limit of {MAX_HEADER_BYTES} bytes"));
        }
        let text = String::from_utf8_lossy(text);
        let Some(Python::Group(entries)) = Python::parse(&mut &*text, 0) else {
            return Err("the header is not a Python dictionary".to_owned());
        };
        let value = |key: &str| {
            let found = entries.as_chunks().0.iter().find(|[own, _]| matches!(own, Python::Atom(own) if *own == key));
            found.map(|[_, value]| value).ok_or_else(|| format!("the header has no `{key}`"))
        };
        let (dtype, shape) = (value("descr")?.dtype()?, value("shape")?.shape()?);
        if dtype.bytes() > MAX_ITEM_BYTES {
            return Err(format!("one record is over the limit of {MAX_ITEM_BYTES} bytes"));
        }
        Ok((Self { dtype, shape, is_fortran: matches!(value("fortran_order")?, Python::Atom("True")) }, start + length))
    }

    /// Version 1.0, or 2.0 if the dictionary is too long for that. The names of fields must be plain ASCII.
    pub fn encode(&self) -> Vec<u8> {
        let (dtype, shape, order) =
            (describe(&self.dtype), tuple(&self.shape), if self.is_fortran { "True" } else { "False" });
        let dictionary = format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': {shape}, }}");
        let (version, length_bytes) = if dictionary.len() + ALIGNMENT < u16::MAX.into() { (1, 2) } else { (2, 4) };
        let prefix = SIGNATURE.len() + 2 + length_bytes;
        let length = (prefix + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - prefix;
        let mut bytes =
            [SIGNATURE, &[version, 0], &length.to_le_bytes()[..length_bytes], dictionary.as_bytes()].concat();
        bytes.resize(prefix + length - 1, b' ');
        bytes.push(b'\n');
        bytes
    }
}
