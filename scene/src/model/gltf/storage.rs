//! Loads a document's buffers, from the GLB's own chunk, from data URIs and from other files, and decompresses them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf_json::buffer::View;
use gltf_json::{Buffer, Index, Root};
use percent_encoding::percent_decode_str;

use super::budget::Budget;
use super::document::Item;
use super::{draco, meshopt};
use crate::error::Result;
use crate::model::file::contents;
use crate::model::source::Source;

/// Towards the limit on decoded geometry, decompressed data counts as buffers, up to this many times their own size.
const MAX_COUNTED_COMPRESSION: usize = 8;

/// The bytes of every buffer, and what they decompress to.
pub(super) struct Storage {
    /// Which of `contents` each buffer is, since many may name one file.
    slots: Vec<usize>,
    contents: Vec<Vec<u8>>,
    /// The decompressed data, by the position of its buffer view.
    meshopt: HashMap<usize, Vec<u8>>,
    pub(super) draco: HashMap<usize, draco::Mesh>,
    pub(super) max_decoded_bytes: Option<u64>,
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
    /// `blob` is the first buffer, unless that has a URI. Of Draco meshes, only those in `meshes` are decoded.
    pub(super) fn load(root: &Root, blob: Vec<u8>, meshes: &[usize], source: &Source<'_>) -> Result<Self> {
        let mut storage = Self::read(root, blob, source)?;
        let budget = storage.budget();
        let buffer_range = |item, buffer, start, length| storage.range(root, item, buffer, start, length);
        storage.meshopt = meshopt::decode_views(root, buffer_range, &budget)?;
        storage.draco =
            draco::decode_meshes(root, meshes, |item, view| Ok(storage.view(root, item, view)?.0), &budget)?;
        Ok(storage)
    }

    fn read(root: &Root, mut blob: Vec<u8>, source: &Source<'_>) -> Result<Self> {
        let max_decoded_bytes = source.options.max_decoded_bytes;
        let mut file_bytes = 0;
        let (mut slots, mut loaded) = (Vec::new(), Vec::new());
        let mut files = HashMap::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            let item = Item("buffers", index);
            let bytes = match &buffer.uri {
                _ if meshopt::is_fallback(item, buffer)? => Vec::new(),
                None if index == 0 => std::mem::take(&mut blob),
                None => Vec::new(),
                Some(uri) if let Some(data) = inline_data(uri) => data.map_err(|cause| item.error(cause))?,
                Some(uri) => match files.entry(source.find(uri.as_bytes()).map_err(|why| item.error(why.cause))?) {
                    Entry::Occupied(known) => {
                        slots.push(*known.get());
                        continue;
                    }
                    Entry::Vacant(new) => {
                        file_bytes += new.key().metadata().map_or(0, |file| file.len());
                        if let Some(limit) = max_decoded_bytes.filter(|&limit| file_bytes > limit) {
                            return Err(item.error(format_args!("the buffers are over the limit of {limit} bytes")));
                        }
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
        Ok(Self { slots, contents: loaded, meshopt: HashMap::new(), draco: HashMap::new(), max_decoded_bytes })
    }

    /// The part of a buffer that `item` names.
    fn range(&self, root: &Root, item: Item, index: Index<Buffer>, start: u64, length: u64) -> Result<&[u8]> {
        item.follow(root, "buffer", index)?;
        let (buffer, end) = (&self.contents[self.slots[index.value()]], start.saturating_add(length));
        if end > buffer.len() as u64 {
            return Err(
                item.error(format_args!("it ends at byte {end}, but buffer {index} has {} bytes", buffer.len()))
            );
        }
        Ok(&buffer[start as usize..end as usize])
    }

    /// The bytes of the buffer view that `user` names, and its stride if it has one.
    pub(super) fn view(&self, root: &Root, user: Item, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        let (view, item) = (user.follow(root, "buffer view", index)?, Item("bufferViews", index.value()));
        let bytes = match self.meshopt.get(&index.value()) {
            Some(decompressed) => decompressed,
            None => self.range(root, item, view.buffer, view.byte_offset.map_or(0, |it| it.0), view.byte_length.0)?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    /// What one pose, or the keyframes, may decode to.
    pub(super) fn budget(&self) -> Budget {
        let stored: usize = self.contents.iter().map(Vec::len).sum();
        let decompressed = self.meshopt.values().map(Vec::len).chain(self.draco.values().map(draco::Mesh::byte_size));
        Budget::new(
            stored.max(decompressed.sum::<usize>().min(MAX_COUNTED_COMPRESSION * stored)),
            self.max_decoded_bytes,
        )
    }
}
