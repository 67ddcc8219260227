//! `KHR_draco_mesh_compression`: primitives whose faces and attributes are one compressed stream.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, DracoError, ErrorKind, MeshDecoder, PointAttribute, PointIndex,
};
use gltf_json::accessor::ComponentType;
use gltf_json::buffer::View;
use gltf_json::mesh::Primitive;
use gltf_json::validation::Checked;
use gltf_json::{Index, Root};
use rayon::prelude::*;
use serde::Deserialize;

use super::budget::Budget;
use super::document::Item;
use crate::error::Result;

const FACE_BYTES: usize = size_of::<[u32; 3]>();

/// What a primitive says of its stream.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reference {
    pub(super) buffer_view: Index<View>,
    /// The id of each attribute in the stream, by its semantic.
    pub(super) attributes: HashMap<String, u32>,
}

/// A decoded stream.
pub(super) struct Mesh {
    pub(super) points: usize,
    /// Three for each face. A point cloud has none.
    pub(super) indices: Vec<u32>,
    /// By their ids.
    pub(super) attributes: HashMap<u32, Attribute>,
}

/// An element for each point, with no gaps.
pub(super) struct Attribute {
    pub(super) component: ComponentType,
    pub(super) width: usize,
    pub(super) bytes: Vec<u8>,
}

pub(super) fn reference(item: Item, primitive: &Primitive) -> Result<Option<Reference>> {
    item.extension(primitive.extensions.as_ref().map(|all| &all.others), "KHR_draco_mesh_compression")
}

/// The streams of these meshes, by the positions of their buffer views.
///
/// Accessors say how large a stream's result is, but exporters get that wrong, and the stream is what counts. So they
/// only decide each stream's share of the budget, which lets the streams be decoded in parallel.
pub(super) fn decode_meshes<'a>(
    root: &Root,
    meshes: &[usize],
    view_bytes: impl Fn(Item, Index<View>) -> Result<&'a [u8]>,
    budget: &Budget,
) -> Result<HashMap<usize, Mesh>> {
    let (mut streams, available) = (BTreeMap::new(), budget.left());
    for &mesh in meshes {
        let item = Item("meshes", mesh);
        for primitive in &root.meshes[mesh].primitives {
            let Some(Reference { buffer_view: view, .. }) = reference(item, primitive)? else { continue };
            if let Entry::Vacant(slot) = streams.entry(view.value()) {
                let stream = view_bytes(item, view)?;
                let expected = declared_bytes(root, primitive).max(stream.len()).max(1);
                budget.charge(item, expected)?;
                slot.insert((item, stream, expected));
            }
        }
    }
    let total = available - budget.left();
    let decode = |(view, (item, stream, expected))| {
        let share = (available as u128 * expected as u128 / total as u128) as usize;
        (view, item, decode(stream, share))
    };
    let decoded: Vec<_> = streams.into_par_iter().map(decode).collect();
    let checked = |(view, item, mesh): (usize, Item, Result<Mesh, DracoError>)| match mesh {
        Ok(mesh) => Ok((view, mesh)),
        Err(error) if error.kind() == ErrorKind::LimitExceeded => Err(budget.refusal(item)),
        Err(error) => Err(item
            .error(format_args!("the Draco data in buffer view {view} is cut short or corrupt: {}", error.message()))),
    };
    decoded.into_iter().map(checked).collect()
}

/// The size of a primitive by its accessors, at four bytes a component.
fn declared_bytes(root: &Root, primitive: &Primitive) -> usize {
    let accessors = primitive.attributes.values().chain(&primitive.indices).filter_map(|&index| root.get(index));
    let bytes = accessors.map(|accessor| match accessor.type_ {
        Checked::Valid(kind) => (accessor.count.0 as usize).saturating_mul(4 * kind.multiplicity()),
        Checked::Invalid => 0,
    });
    bytes.fold(0, usize::saturating_add)
}

fn decode(stream: &[u8], max_bytes: usize) -> Result<Mesh, DracoError> {
    // A point has at least a position, which is as large as a face.
    let max_count = (max_bytes / FACE_BYTES) as u64;
    let limits = DecodeLimits::default().with_max_points(max_count).with_max_faces(max_count);
    let mut buffer = DecoderBuffer::new(stream).with_limits(limits.with_max_decoded_bytes(max_bytes as u64));
    let mut mesh = draco_core::Mesh::new();
    MeshDecoder::new().decode(&mut buffer, &mut mesh)?;

    let (points, attributes) = (mesh.num_points(), (0..mesh.num_attributes()).map(|at| mesh.attribute(at)));
    let components: usize = attributes.clone().map(|attribute| usize::from(attribute.num_components())).sum();
    if points.saturating_mul(4 * components).saturating_add(FACE_BYTES * mesh.num_faces()) > max_bytes {
        return Err(DracoError::new(ErrorKind::LimitExceeded, "too large"));
    }
    let attributes = attributes.map(|attribute| Ok((attribute.unique_id(), expand(attribute, points)?)));
    Ok(Mesh {
        points,
        indices: mesh.faces().iter().flatten().map(|point| point.0).collect(),
        attributes: attributes.collect::<Result<_, DracoError>>()?,
    })
}

/// In a stream, points that have the same value share it.
fn expand(attribute: &PointAttribute, points: usize) -> Result<Attribute, DracoError> {
    let width = usize::from(attribute.num_components());
    let component = match attribute.data_type() {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Uint32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        _ => {
            let bytes = attribute.read_f32s(points, width).into_iter().flat_map(f32::to_le_bytes).collect();
            return Ok(Attribute { component: ComponentType::F32, width, bytes });
        }
    };
    let (values, stride, size) =
        (attribute.buffer().data(), attribute.byte_stride() as usize, width * component.size());
    let mut bytes = Vec::with_capacity(points * size);
    for point in 0..points as u32 {
        let start = attribute.mapped_index(PointIndex(point)).0 as usize * stride;
        let value = values.get(start..start + size).ok_or_else(|| DracoError::general("a point has no value"))?;
        bytes.extend_from_slice(value);
    }
    Ok(Attribute { component, width, bytes })
}

impl Mesh {
    pub(super) fn byte_size(&self) -> usize {
        size_of_val(&self.indices[..]) + self.attributes.values().map(|it| it.bytes.len()).sum::<usize>()
    }
}
