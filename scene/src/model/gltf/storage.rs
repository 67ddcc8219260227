//! Loads a document's buffers, from the GLB's own chunk, from data URIs and from other files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf_json::{Buffer, Index, Root};
use percent_encoding::percent_decode_str;

use super::document::Item;
use crate::error::Result;
use crate::model::file::contents;
use crate::model::source::Source;

/// The bytes of every buffer.
pub(super) struct Storage {
    /// Which of `contents` each buffer is, since many may name one file.
    slots: Vec<usize>,
    contents: Vec<Vec<u8>>,
}

/// The bytes of a `data:` URI, or `None` for any other kind.
pub(super) fn inline_data(uri: &str) -> Option<Result<Vec<u8>, String>> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    uri.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("data:"))?;
    let Some((kind, payload)) = uri.split_once(',') else { return Some(Err("a data URI has no comma".into())) };
    let mut payload: Vec<u8> = Cow::from(percent_decode_str(payload)).into_owned();
    if !kind.to_ascii_lowercase().ends_with(";base64") {
        return Some(Ok(payload));
    }
    payload.retain(|byte| !byte.is_ascii_whitespace());
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT).decode(payload);
    Some(decoded.map_err(|error| format!("a data URI is not valid base64: {error}")))
}

impl Storage {
    /// `blob` is the first buffer, unless that has a URI.
    pub(super) fn load(root: &Root, mut blob: Vec<u8>, source: &Source<'_>) -> Result<Self> {
        let (mut slots, mut loaded) = (Vec::new(), Vec::new());
        let mut files = HashMap::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            let item = Item("buffers", index);
            let bytes = match &buffer.uri {
                None if index == 0 => std::mem::take(&mut blob),
                None => Vec::new(),
                Some(uri) if let Some(data) = inline_data(uri) => data.map_err(|cause| item.error(cause))?,
                Some(uri) => match files.entry(source.find(uri.as_bytes()).map_err(|why| item.error(why.cause))?) {
                    Entry::Occupied(known) => {
                        slots.push(*known.get());
                        continue;
                    }
                    Entry::Vacant(new) => {
                        let bytes =
                            contents(new.key()).map_err(|error| item.error(format!("`{uri}`: {}", error.cause)))?;
                        new.insert(loaded.len());
                        bytes
                    }
                },
            };
            slots.push(loaded.len());
            loaded.push(bytes);
        }
        Ok(Self { slots, contents: loaded })
    }

    /// A buffer that exists.
    pub(super) fn buffer(&self, index: Index<Buffer>) -> &[u8] {
        &self.contents[self.slots[index.value()]]
    }

    pub(super) fn byte_size(&self) -> usize {
        self.contents.iter().map(Vec::len).sum()
    }
}
