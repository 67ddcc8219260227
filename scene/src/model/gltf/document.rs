//! Unpacks a GLB container and parses the JSON of a glTF file.
//!
//! The schema comes from `gltf-json`. Its validator and the `gltf` crate's readers are not used: they index without
//! checking, and refuse quantized meshes.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use glam::{DMat4, DQuat, DVec3};
use gltf_json::root::Get;
use gltf_json::validation::Checked;
use gltf_json::{Index, Root};
use percent_encoding::percent_encode_byte;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::extensions::Extensions;
use crate::error::{Error, Place, Result};
use crate::model::scanner::text_of;

const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub(super) struct Document {
    pub(super) root: Root,
    /// One for each node. The schema's own are `f32`, which cannot hold survey coordinates.
    pub(super) transforms: Vec<Transform>,
    /// The binary chunk of a GLB, or nothing.
    pub(super) blob: Vec<u8>,
    pub(super) extensions: Extensions,
}

/// A node's place within its parent.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Transform {
    pub(super) matrix: Option<[f64; 16]>,
    pub(super) translation: Option<[f64; 3]>,
    pub(super) rotation: Option<[f64; 4]>,
    pub(super) scale: Option<[f64; 3]>,
}

impl Transform {
    pub(super) fn to_matrix(&self) -> DMat4 {
        let has_parts = self.translation.is_some() || self.rotation.is_some() || self.scale.is_some();
        match self.matrix.map(|matrix| DMat4::from_cols_array(&matrix)) {
            Some(matrix) if matrix != DMat4::IDENTITY || !has_parts => matrix,
            _ => DMat4::from_scale_rotation_translation(
                self.scale.map_or(DVec3::ONE, DVec3::from),
                unit_quaternion(self.rotation.unwrap_or_default()),
                self.translation.unwrap_or_default().into(),
            ),
        }
    }
}

/// No rotation, for all zeros.
pub(super) fn unit_quaternion(xyzw: [f64; 4]) -> DQuat {
    glam::DVec4::from(xyzw).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// One entry of one of the document's lists, which errors are placed at.
#[derive(Clone, Copy)]
pub(super) struct Item(pub(super) &'static str, pub(super) usize);

impl Item {
    pub(super) fn error(self, cause: impl Display) -> Error {
        Error::at(Place::Item(format!("{}[{}]", self.0, self.1)), cause)
    }

    /// What this item's `field` refers to.
    pub(super) fn follow<'r, T>(self, root: &'r Root, field: &str, index: Index<T>) -> Result<&'r T>
    where
        Root: Get<T>,
    {
        root.get(index).ok_or_else(|| self.error(format_args!("its {field} {index} does not exist")))
    }

    pub(super) fn valid<T: Copy>(self, field: &str, value: &Checked<T>) -> Result<T> {
        match value {
            Checked::Valid(value) => Ok(*value),
            Checked::Invalid => Err(self.error(format_args!("`{field}` has an unknown value"))),
        }
    }

    pub(super) fn extension<T: DeserializeOwned>(
        self,
        all: Option<&Map<String, Value>>,
        name: &str,
    ) -> Result<Option<T>> {
        let parsed = all.and_then(|all| all.get(name)).map(T::deserialize).transpose();
        parsed.map_err(|error| self.error(format_args!("{name}: {error}")))
    }
}

pub(super) fn parse(mut bytes: Vec<u8>) -> Result<Document> {
    #[derive(Deserialize)]
    struct Nodes {
        #[serde(default)]
        nodes: Vec<Transform>,
    }
    let is_glb = bytes.starts_with(b"glTF");
    let (text, blob) = if is_glb { unpack(&bytes)? } else { (&bytes[..], 0..0) };
    let mut json: Value = parse_json(text).map_err(|error| {
        let (line, column) = (error.line(), error.column().max(1));
        let message = error.to_string();
        match message.rsplit_once(" at line") {
            Some((cause, _)) if !is_glb => {
                Error::at(Place::Text { line, column }, format_args!("invalid JSON: {cause}"))
            }
            _ => Error::at(Place::Item("JSON chunk".into()), message),
        }
    })?;
    check_version(&json)?;
    let extensions = Extensions::of(&json)?;
    restore_integers(&mut json);
    fit_schema(&mut json);
    // The chunk may be most of a huge file, so it is not copied.
    bytes.truncate(blob.end);
    bytes.drain(..blob.start);
    bytes.shrink_to_fit();
    Ok(Document { transforms: typed::<Nodes>(&json)?.nodes, root: typed(&json)?, blob: bytes, extensions })
}

/// The JSON of a `.gltf` file, or of a GLB's chunk with its padding.
pub(in crate::model) fn parse_json(text: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_str(escape_non_utf8(&text_of(text)).trim_end_matches('\0'))
}

/// glTF must be UTF-8, but some exporters write names in the system's code page. As percent escapes, such names stay
/// distinct, and a URI decodes to its original bytes.
fn escape_non_utf8(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text).map(Cow::Borrowed).unwrap_or_else(|_| {
        let pieces = text.utf8_chunks().flat_map(|chunk| {
            std::iter::once(chunk.valid()).chain(chunk.invalid().iter().map(|&byte| percent_encode_byte(byte) as &str))
        });
        Cow::Owned(pieces.collect())
    })
}

/// glTF allows an integer to be written as `4.0` or `4e0`, which serde would refuse. An integer serves for a float.
fn restore_integers(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(fields) => fields.values_mut().for_each(restore_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(value) = number.as_f64().filter(|&value| value == value as i64 as f64) {
                *number = (value as i64).into();
            }
        }
        _ => {}
    }
}

fn typed<T: DeserializeOwned>(json: &Value) -> Result<T> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| Error::at(Place::Item(error.path().to_string()), error.inner()))
}

fn check_version(json: &Value) -> Result<()> {
    match json["asset"]["version"].as_str() {
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        Some(version) => {
            Err(Error::at(Place::Item("asset".into()), format!("glTF {version} is not supported, only 2")))
        }
        None => Err(Error::msg("not a glTF 2 file: it has no `asset.version`")),
    }
}

/// glTF allows a scene with no nodes and a channel with no target node; the schema crate does not.
fn fit_schema(json: &mut Value) {
    fn list<'j>(json: &'j mut Value, name: &str) -> impl Iterator<Item = &'j mut Value> + use<'j> {
        json.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
    }
    for scene in list(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert_with(|| Value::Array(Vec::new()));
    }
    for channels in list(json, "animations").filter_map(|animation| animation.get_mut("channels")?.as_array_mut()) {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
}

/// The JSON chunk, and where the binary chunk is. Other chunks, and padding after them, are skipped.
fn unpack(bytes: &[u8]) -> Result<(&[u8], Range<usize>)> {
    let error = |at: usize, cause: String| Error::at(Place::Byte(at as u64), cause);
    let word = |at: usize| bytes.get(at..)?.first_chunk().map(|&word| u32::from_le_bytes(word) as usize);
    let (Some(version), Some(length)) = (word(4), word(8)) else {
        return Err(error(bytes.len(), "the file ends inside the GLB header".into()));
    };
    if version != 2 {
        return Err(error(4, format!("GLB version {version} is not supported, only 2")));
    }
    let (mut json, mut blob) = (None, None);
    let mut at = GLB_HEADER_BYTES;
    while at + CHUNK_HEADER_BYTES <= length.min(bytes.len()) && (json.is_none() || blob.is_none()) {
        let (size, rest) = (word(at).unwrap_or(0), &bytes[at + CHUNK_HEADER_BYTES..]);
        let too_long =
            || error(at, format!("a chunk says it has {size} bytes, but the file ends after {}", rest.len()));
        let chunk = rest.get(..size).ok_or_else(too_long)?;
        match &bytes[at + 4..at + CHUNK_HEADER_BYTES] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => blob = blob.or(Some(at + CHUNK_HEADER_BYTES..at + CHUNK_HEADER_BYTES + size)),
            _ => {}
        }
        at += CHUNK_HEADER_BYTES + size;
        // Some writers leave a chunk's padding out of its size.
        if bytes.get(at + 4..at + CHUNK_HEADER_BYTES) != Some(b"BIN\0") {
            at = at.next_multiple_of(4);
        }
    }
    Ok((json.ok_or_else(|| error(GLB_HEADER_BYTES, "the GLB has no JSON chunk".into()))?, blob.unwrap_or(0..0)))
}
