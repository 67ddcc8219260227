//! Tells a model's format from its first bytes, or failing that from its extension.

use std::path::Path;

use super::scanner::{Scanner, text_of};
use super::stl::layout as stl;

/// How much of a file is looked at. It allows for a long licence in the comments of an OBJ file.
pub(super) const HEAD_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Obj,
    Ply,
    Stl,
    /// JSON or GLB.
    Gltf,
}

impl Format {
    pub(super) fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "obj" => Some(Self::Obj),
            "ply" => Some(Self::Ply),
            "stl" => Some(Self::Stl),
            "gltf" | "glb" => Some(Self::Gltf),
            _ => None,
        }
    }

    /// The format of a file of `length` bytes that starts with `head`.
    pub(super) fn detect(path: &Path, head: &[u8], length: u64) -> Option<Self> {
        // The header of a binary STL is free text, which may look like any other format.
        if stl::has_exact_length(head, length) {
            return Some(Self::Stl);
        }
        if matches!(head, [b'g', b'l', b'T', b'F', _, 0, 0, 0, ..]) {
            return Some(Self::Gltf);
        }
        let (named, is_binary) = (Self::from_extension(path), stl::is_binary(head, length));
        let from_text = if is_binary { None } else { Self::from_text(&text_of(head)) };
        from_text.or(named).or((is_binary && stl::has_plausible_facets(head, length)).then_some(Self::Stl))
    }

    fn from_text(text: &[u8]) -> Option<Self> {
        let mut words = Scanner::new(text);
        let first = words.clone().any_word()?.to_ascii_lowercase();
        match &first[..] {
            b"ply" => return Some(Self::Ply),
            b"solid" | b"facet" => return Some(Self::Stl),
            [b'{', ..] => return Some(Self::Gltf),
            b"mtllib" => return Some(Self::Obj),
            _ => {}
        }
        // OBJ has no signature, so look for a line of vertex data.
        let is_number = |word: Option<&[u8]>| word.is_some_and(|word| fast_float2::parse::<f64, _>(word).is_ok());
        while let Some(keyword) = words.any_word() {
            let is_vertex_data = matches!(&keyword.to_ascii_lowercase()[..], b"v" | b"vt" | b"vn");
            if is_vertex_data && is_number(words.word()) && is_number(words.word()) {
                return Some(Self::Obj);
            }
            words.skip_line();
        }
        None
    }
}
