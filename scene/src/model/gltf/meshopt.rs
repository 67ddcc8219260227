//! `EXT_meshopt_compression` and `KHR_meshopt_compression`: buffer views whose bytes are compressed in another buffer.

use std::collections::HashMap;

use gltf_json::{Buffer, Index, Root};
use meshoptimizer_rs::{Limits, Workspace, codec};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::budget::Budget;
use super::document::Item;
use crate::error::Result;

/// The Khronos extension is a superset of the earlier one, with the same JSON.
const NAMES: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompressedView {
    buffer: Index<Buffer>,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

fn extension<T: DeserializeOwned>(item: Item, all: Option<&Map<String, Value>>) -> Result<Option<T>> {
    NAMES.iter().find_map(|name| item.extension(all, name).transpose()).transpose()
}

/// Whether a buffer only holds uncompressed copies, for readers without the extension. It may well be absent.
pub(super) fn is_fallback(item: Item, buffer: &Buffer) -> Result<bool> {
    #[derive(Deserialize)]
    struct Flags {
        #[serde(default)]
        fallback: bool,
    }
    let flags: Option<Flags> = extension(item, buffer.extensions.as_ref().map(|all| &all.others))?;
    Ok(flags.is_some_and(|flags| flags.fallback))
}

/// The bytes of each compressed view, by the view's position. `buffer_range` takes an offset and a length.
pub(super) fn decode_views<'a>(
    root: &Root,
    buffer_range: impl Fn(Item, Index<Buffer>, u64, u64) -> Result<&'a [u8]>,
    budget: &Budget,
) -> Result<HashMap<usize, Vec<u8>>> {
    let mut streams = Vec::new();
    for (index, view) in root.buffer_views.iter().enumerate() {
        let (item, extensions) = (Item("bufferViews", index), view.extensions.as_ref().map(|all| &all.others));
        let Some(view) = extension::<CompressedView>(item, extensions)? else { continue };
        let stream = buffer_range(item, view.buffer, view.byte_offset, view.byte_length)?;
        budget.charge(item, view.count.saturating_mul(view.byte_stride))?;
        streams.push((item, view, stream));
    }
    let decode = |(item, view, stream): (Item, CompressedView, &[u8])| match view.decode(stream) {
        Ok(bytes) => Ok((item.1, bytes)),
        Err(cause) => Err(item.error(format_args!("its meshopt data is cut short or corrupt: {cause}"))),
    };
    // Collected in order first, so that the first error is the one reported.
    streams.into_par_iter().map(decode).collect::<Vec<_>>().into_iter().collect()
}

impl CompressedView {
    fn decode(&self, stream: &[u8]) -> Result<Vec<u8>, meshoptimizer_rs::Error> {
        let (count, stride) = (self.count, self.byte_stride);
        // The size has been charged to the file's budget.
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let mut bytes = match self.mode {
            Mode::Attributes => codec::decode_vertex_buffer(count, stride, stream, workspace),
            Mode::Triangles => codec::decode_index_buffer(count, stride, stream, workspace),
            Mode::Indices => codec::decode_index_sequence(count, stride, stream, workspace),
        }?;
        match self.filter {
            Filter::None => Ok(()),
            Filter::Octahedral => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
            Filter::Quaternion => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
            Filter::Exponential => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
            Filter::Color => codec::decode_filter_color(&mut bytes, count, stride, workspace),
        }?;
        Ok(bytes)
    }
}
