//! Reads one primitive of a mesh, and applies its morph targets and skin.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec3, Vec4};
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked;

use super::accessor::{Accessor, Buffers};
use super::document::Item;
use super::draco;
use crate::error::Result;
use crate::model::normals::{self, Shading};
use crate::model::origin::localize;
use crate::model::{ColorEncoding, Mesh, Topology};

/// The most sets of texture coordinates that a mesh keeps.
pub(super) const MAX_UV_SETS: u32 = 8;

/// How a node deforms its mesh.
pub(super) struct Deformation<'a> {
    /// One for each morph target.
    pub(super) weights: &'a [f64],
    /// From the bind pose to the scene, for each joint; empty without a skin.
    pub(super) joints: &'a [DMat4],
}

#[derive(Clone)]
pub(super) struct Geometry {
    pub(super) mesh: Mesh,
    /// What the mesh's positions are relative to.
    pub(super) origin: DVec3,
    /// A skinned mesh is already in the scene's space.
    pub(super) is_skinned: bool,
}

struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    item: Item,
    primitive: &'a Primitive,
    /// The primitive's Draco stream, and the id that each semantic has in it.
    draco: Option<(&'a draco::Mesh, HashMap<String, u32>)>,
    /// The elements of each attribute that the primitive needs, in ascending order.
    vertices: Vec<u32>,
}

/// Gives `None` for a primitive without positions, which glTF says to skip.
pub(super) fn read(
    buffers: &Buffers<'_>,
    item: Item,
    primitive: &Primitive,
    deformation: &Deformation<'_>,
) -> Result<Option<Geometry>> {
    let mut reader = Reader::new(buffers, item, primitive)?;
    let Some(count) = reader.attribute(Semantic::Positions, 3..=3)?.map(|positions| positions.count) else {
        return Ok(None);
    };
    let (topology, mut indices) = reader.indices(count)?;
    reader.choose_vertices(count, &mut indices);

    let narrow = |value: [f64; 4]| DVec4::from(value).as_vec4();
    let mut points = reader.values(Semantic::Positions, 3..=3, DVec3::from)?;
    let mut mesh = Mesh {
        topology,
        indices,
        normals: reader.values(Semantic::Normals, 3..=3, |value| DVec3::from(value).as_vec3())?,
        tangents: reader.values(Semantic::Tangents, 3..=4, narrow)?,
        color_encoding: ColorEncoding::Linear,
        ..Mesh::default()
    };
    if let Some(colors) = reader.attribute(Semantic::Colors(0), 3..=4)? {
        mesh.colors = colors.fractional().pick(&reader.vertices, narrow)?;
    }
    for set in (0..MAX_UV_SETS).map_while(|set| reader.attribute(Semantic::TexCoords(set), 2..=2).transpose()) {
        mesh.uvs.push(set?.pick(&reader.vertices, |value| DVec2::from(value).as_vec2())?);
    }
    reader.morph(deformation.weights, &mut points, &mut mesh)?;
    let is_skinned = !deformation.joints.is_empty() && reader.skin(deformation.joints, &mut points, &mut mesh)?;

    let origin;
    (origin, mesh.positions) = localize(&points, &mesh.indices);
    drop(points);
    if mesh.normals.is_empty() {
        // Tangents belong to the normals that they were made with.
        mesh.tangents.clear();
    }
    let before = mesh.positions.len();
    normals::complete(&mut mesh, Shading::Flat);
    buffers.charge::<[Vec3; 2]>(item, mesh.positions.len() - before)?;
    Ok(Some(Geometry { mesh, origin, is_skinned }))
}

/// The joints and weights of each vertex, for each set of four.
pub(super) type Influences = Vec<(Vec<[u32; 4]>, Vec<Vec4>)>;

/// The morphed positions of a primitive's vertices, before skinning, and what their skin would do to them.
pub(super) fn read_points(
    buffers: &Buffers<'_>,
    item: Item,
    primitive: &Primitive,
    weights: &[f64],
) -> Result<(Vec<DVec3>, Influences)> {
    let mut reader = Reader::new(buffers, item, primitive)?;
    let Some(positions) = reader.attribute(Semantic::Positions, 3..=3)? else { return Ok(Default::default()) };
    let (_, mut indices) = reader.indices(positions.count)?;
    indices.sort_unstable();
    indices.dedup();
    reader.vertices = indices;
    let mut points = positions.pick(&reader.vertices, DVec3::from)?;
    reader.morph(weights, &mut points, &mut Mesh::default())?;
    Ok((points, reader.influences()?))
}

impl<'a> Reader<'a> {
    fn new(buffers: &'a Buffers<'a>, item: Item, primitive: &'a Primitive) -> Result<Self> {
        let draco = draco::reference(item, primitive)?;
        let draco = draco.map(|it| (&buffers.storage.draco[&it.buffer_view.value()], it.attributes));
        Ok(Self { buffers, item, primitive, draco, vertices: Vec::new() })
    }

    fn attribute(&self, semantic: Semantic, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'a>>> {
        let role = semantic.to_string();
        let Some(&index) = self.primitive.attributes.get(&Checked::Valid(semantic)) else { return Ok(None) };
        let Some((mesh, id)) = self.draco.as_ref().and_then(|(mesh, ids)| Some((*mesh, ids.get(&role)?))) else {
            return self.buffers.accessor(self.item, &role, index, widths).map(Some);
        };
        let absent = || self.item.error(format_args!("its Draco data has no attribute {id}, for {role}"));
        let attribute = mesh.attributes.get(id).ok_or_else(absent)?;
        self.buffers.decompressed(self.item, &role, index, widths, (attribute, mesh.points)).map(Some)
    }

    /// Empty if the primitive lacks the attribute.
    fn values<const N: usize, T>(
        &self,
        semantic: Semantic,
        widths: RangeInclusive<usize>,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        self.attribute(semantic, widths)?.map_or(Ok(Vec::new()), |accessor| accessor.pick(&self.vertices, convert))
    }

    fn indices(&self, count: usize) -> Result<(Topology, Vec<u32>)> {
        let every_vertex = || self.buffers.charge::<u32>(self.item, count).map(|()| Vec::from_iter(0..count as u32));
        let (mode, mut order) = match (self.item.valid("mode", &self.primitive.mode)?, &self.draco) {
            // Draco holds a list of triangles or a point cloud, whatever the mode was before compression.
            (mode, Some((mesh, _))) if mode == Mode::Points || mesh.indices.is_empty() => {
                (Mode::Points, every_vertex()?)
            }
            (_, Some((mesh, _))) => {
                self.buffers.charge::<u32>(self.item, mesh.indices.len())?;
                (Mode::Triangles, mesh.indices.clone())
            }
            (mode, None) if let Some(index) = self.primitive.indices => {
                (mode, self.buffers.accessor(self.item, "indices", index, 1..=1)?.all(|[index]| index as u32)?)
            }
            (mode, None) => (mode, every_vertex()?),
        };
        if let Some(index) = order.iter().find(|&&index| index as usize >= count) {
            return Err(self.item.error(format_args!("vertex {index} of {count} does not exist; they count from 0")));
        }
        let topology = match mode {
            Mode::Points => Topology::Points,
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
        };
        if matches!(mode, Mode::Points | Mode::Lines | Mode::Triangles) {
            order.truncate(order.len() - order.len() % topology.corners());
            return Ok((topology, order));
        }
        self.buffers.charge::<[u32; 3]>(self.item, order.len())?;
        if mode == Mode::LineLoop && order.len() > 1 {
            order.push(order[0]);
        }
        let triples = order.windows(3);
        let indices = match mode {
            Mode::TriangleStrip => {
                triples.enumerate().flat_map(|(at, v)| [v[0], v[1 + at % 2], v[2 - at % 2]]).collect()
            }
            Mode::TriangleFan => triples.flat_map(|v| [v[1], v[2], order[0]]).collect(),
            _ => order.windows(2).flatten().copied().collect(),
        };
        Ok((topology, indices))
    }

    /// Many primitives may index one large accessor, so a small one takes only its own vertices.
    fn choose_vertices(&mut self, count: usize, indices: &mut [u32]) {
        if indices.len() >= count {
            self.vertices = (0..count as u32).collect();
            return;
        }
        self.vertices = indices.to_vec();
        self.vertices.sort_unstable();
        self.vertices.dedup();
        indices.iter_mut().for_each(|index| *index = self.vertices.partition_point(|vertex| vertex < index) as u32);
    }

    fn morph(&self, weights: &[f64], points: &mut [DVec3], mesh: &mut Mesh) -> Result<()> {
        let targets = self.primitive.targets.iter().flatten().zip(weights);
        for (target, &weight) in targets.filter(|&(_, &weight)| weight != 0.0) {
            let shifts = |index: Option<_>| match index {
                Some(index) => (self.buffers.accessor(self.item, "morph target", index, 3..=3)?)
                    .pick(&self.vertices, |shift| (DVec3::from(shift) * weight).as_vec3()),
                None => Ok(Vec::new()),
            };
            points.iter_mut().zip(shifts(target.positions)?).for_each(|(point, shift)| *point += shift.as_dvec3());
            mesh.normals.iter_mut().zip(shifts(target.normals)?).for_each(|(normal, shift)| *normal += shift);
            mesh.tangents
                .iter_mut()
                .zip(shifts(target.tangents)?)
                .for_each(|(tangent, shift)| *tangent += shift.extend(0.0));
        }
        Ok(())
    }

    fn influences(&self) -> Result<Influences> {
        let mut influences = Influences::new();
        while let set = influences.len() as u32
            && let Some(weights) = self.attribute(Semantic::Weights(set), 4..=4)?
        {
            let indices = self.values(Semantic::Joints(set), 4..=4, |joints| joints.map(|joint| joint as u32))?;
            if indices.is_empty() {
                break;
            }
            let weights = weights.fractional().pick(&self.vertices, |weights| DVec4::from(weights).as_vec4())?;
            influences.push((indices, weights));
        }
        Ok(influences)
    }

    /// Returns false if the primitive has no joints.
    fn skin(&self, joints: &[DMat4], points: &mut [DVec3], mesh: &mut Mesh) -> Result<bool> {
        let influences = self.influences()?;
        if influences.is_empty() {
            return Ok(false);
        }
        let mut mirrored = 0;
        for (vertex, point) in points.iter_mut().enumerate() {
            let pairs = influences
                .iter()
                .flat_map(|(indices, weights)| indices[vertex].into_iter().zip(weights[vertex].to_array()));
            let matrix = self.blend(joints, pairs)?;
            let linear = DMat3::from_mat4(matrix);
            let handedness = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
            mirrored += usize::from(handedness < 0.0);
            *point = matrix.transform_point3(*point);
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                *normal = normals::transform(&linear, *normal);
            }
            if let Some(tangent) = mesh.tangents.get_mut(vertex) {
                let direction = (linear * tangent.truncate().as_dvec3()).normalize_or_zero();
                *tangent = direction.as_vec3().extend(tangent.w * handedness);
            }
        }
        if 2 * mirrored > points.len() {
            mesh.reverse_winding();
        }
        Ok(true)
    }

    /// The weighted mean of joints. Far from the origin, weights that sum to only nearly 1 would distort the model.
    fn blend(&self, joints: &[DMat4], influences: impl Iterator<Item = (u32, f32)>) -> Result<DMat4> {
        let (mut sum, mut total) = (DMat4::ZERO, 0.0);
        for (joint, weight) in influences.filter(|&(_, weight)| weight > 0.0) {
            let absent = || self.item.error(format_args!("joint {joint} of {} does not exist", joints.len()));
            sum += *joints.get(joint as usize).ok_or_else(absent)? * f64::from(weight);
            total += f64::from(weight);
        }
        Ok(if total > 0.0 { sum * total.recip() } else { joints[0] })
    }
}
