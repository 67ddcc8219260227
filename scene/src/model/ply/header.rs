//! The header of a PLY file: how the body is encoded, and the elements and properties that it holds.

use crate::error::Result;
use crate::model::scanner::{Scanner, quoted};

pub(super) struct Header {
    pub(super) encoding: Encoding,
    pub(super) elements: Vec<Element>,
    /// The name and offset of each of MeshLab's `comment TextureFile` lines.
    pub(super) textures: Vec<(Vec<u8>, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

pub(super) struct Element {
    /// In lower case.
    pub(super) name: String,
    /// What the header claims.
    pub(super) count: u64,
    /// Where the header claims it.
    pub(super) offset: usize,
    pub(super) properties: Vec<Property>,
}

pub(super) struct Property {
    /// In lower case.
    pub(super) name: String,
    pub(super) scalar: Scalar,
    /// The type of the length, if this is a list.
    pub(super) length: Option<Scalar>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

impl Element {
    /// The position of the first property with one of these names.
    pub(super) fn find(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| names.contains(&property.name.as_str()))
    }

    /// The positions of several properties, each of which goes by several names.
    pub(super) fn find_all<const N: usize>(&self, names: [&[&str]; N]) -> Option<[usize; N]> {
        let found: Vec<usize> = names.iter().filter_map(|names| self.find(names)).collect();
        found.try_into().ok()
    }

    /// The element's name in the plural.
    pub(super) fn plural(&self) -> String {
        match self.name.as_str() {
            "vertex" => "vertices".into(),
            "face" | "edge" => format!("{}s", self.name),
            name => format!("`{name}` elements"),
        }
    }
}

fn lower(word: Option<&[u8]>) -> String {
    String::from_utf8_lossy(word.unwrap_or_default()).to_ascii_lowercase()
}

/// Leaves `words` just after `end_header`.
pub(super) fn parse(words: &mut Scanner<'_>) -> Result<Header> {
    if lower(words.any_word()) != "ply" {
        return Err(words.error("not a PLY file: it does not start with `ply`"));
    }
    let (mut encoding, mut elements, mut textures) = (None, Vec::new(), Vec::new());
    loop {
        let keyword = words.any_word().ok_or_else(|| words.error("the file ends before `end_header`"))?;
        match lower(Some(keyword)).as_str() {
            "end_header" => {
                let encoding = encoding.ok_or_else(|| words.error("the header has no `format` line"))?;
                return Ok(Header { encoding, elements, textures });
            }
            "format" => encoding = Some(format(words)?),
            "element" => elements.push(element(words)?),
            "property" => {
                let element = elements.last_mut().ok_or_else(|| words.error("a property comes before any element"))?;
                element.properties.push(property(words)?);
            }
            "comment" if lower(words.clone().word()) == "texturefile" => {
                words.word();
                textures.push((words.rest(), words.mark()));
            }
            // Skipping a mistyped declaration would shift every later value of the body.
            word if !elements.is_empty() && (word.contains("property") || word.contains("element")) => {
                let found = quoted(keyword).escape_default().to_string();
                return Err(words.error(format_args!("expected `property` or `element`, found {found}")));
            }
            // Some exporters leave out the word `comment`.
            _ => words.skip_comment(),
        }
        words.skip_line();
    }
}

fn format(words: &mut Scanner<'_>) -> Result<Encoding> {
    match lower(words.word()).as_str() {
        "ascii" => Ok(Encoding::Ascii),
        "binary_little_endian" => Ok(Encoding::LittleEndian),
        "binary_big_endian" => Ok(Encoding::BigEndian),
        other => Err(words.error(format_args!("unknown format {}", quoted(other.as_bytes())))),
    }
}

fn element(words: &mut Scanner<'_>) -> Result<Element> {
    let (name, count) = (lower(words.word()), lower(words.word()));
    let not_a_count = |_| words.error(format_args!("expected a count, found {}", quoted(count.as_bytes())));
    Ok(Element { name, count: count.parse().map_err(not_a_count)?, offset: words.mark(), properties: Vec::new() })
}

fn property(words: &mut Scanner<'_>) -> Result<Property> {
    let scalar = |words: &mut Scanner<'_>| {
        let name = lower(words.word());
        Scalar::named(&name).ok_or_else(|| words.error(format_args!("unknown type {}", quoted(name.as_bytes()))))
    };
    let is_list = lower(words.clone().word()) == "list";
    let length = is_list.then(|| words.word()).map(|_| scalar(words)).transpose()?;
    Ok(Property { length, scalar: scalar(words)?, name: lower(words.word()) })
}
