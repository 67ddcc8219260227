//! Generates the vertex normals that a mesh lacks: smooth across shallow edges and sharp at creases.
//!
//! The faces around each position are joined into fans across the smooth edges between them, and each fan gets the
//! weighted mean of its faces' normals. Two faces that run along their common edge in the same direction have opposite
//! winding, so one's normal is negated. Mixed winding therefore changes only the sign of a normal, which two-sided
//! lighting ignores.

mod one_ring;

use std::num::NonZeroU32;

use glam::{DMat3, Vec3};

use super::bounds::used;
use super::weld::Welder;
use super::{Mesh, Topology};
use crate::framing::Aabb;
use one_ring::OneRing;

/// Faces more than 35 degrees apart meet at a crease: a 12-sided cylinder is round and a chamfer is sharp.
const COS_CREASE: f64 = 0.819_152;
const COS_HALF_CREASE: f64 = 0.953_717;

/// How missing normals are made.
#[derive(Clone, Copy)]
pub(super) enum Shading<'a> {
    /// Smooth except at creases.
    Smooth,
    /// The same, for a mesh that is known to have one vertex at each position.
    SmoothWelded,
    /// As the file's smoothing groups say.
    Grouped(SmoothingGroups<'a>),
    /// Each face's own normal, which glTF prescribes.
    Flat,
}

/// `None` is no smoothing.
pub(super) type SmoothingGroup = Option<NonZeroU32>;

/// Faces of one group that share the file's vertices are smooth at any angle. Where they meet only by position, as
/// along a seam or an edge that was split on purpose, they are smooth up to 80 degrees.
#[derive(Clone, Copy)]
pub(super) struct SmoothingGroups<'a> {
    /// One for each triangle.
    pub(super) groups: &'a [SmoothingGroup],
    /// For each vertex of the mesh, the file's vertex that it was made from.
    pub(super) file_vertices: &'a [u32],
}

/// Normalizes the normals that are given, and replaces absent, zero and NaN ones.
pub(super) fn complete(mesh: &mut Mesh, shading: Shading) {
    for normal in &mut mesh.normals {
        if !(0.998..1.002).contains(&normal.length_squared()) {
            *normal = normal.as_dvec3().normalize_or_zero().as_vec3();
        }
    }
    if mesh.normals.iter().all(|&normal| normal == Vec3::ZERO) {
        mesh.normals.clear();
    }
    if mesh.topology != Topology::Triangles || !(mesh.normals.is_empty() || mesh.normals.contains(&Vec3::ZERO)) {
        return;
    }
    let ids = PositionIds::of(mesh, shading);
    let extent = Aabb::of(used(&mesh.positions, &mesh.indices).map(Vec3::as_dvec3));
    let diagonal_squared = extent.max.distance_squared(extent.min);
    match shading {
        Shading::Flat => mesh.normals.resize(mesh.positions.len(), Vec3::ZERO),
        _ => fill_where_nearly_flat(mesh, &ids, shading, diagonal_squared),
    }
    let (ends, corners) = unfinished_corners(mesh, &ids);
    let mut ring = OneRing::new(diagonal_squared);
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if start < end {
            ring.gather(mesh, &corners[start..end]);
            ring.assign_by_fan(mesh, shading);
        }
        start = end;
    }
    // What is left belongs to no triangle with an area.
    mesh.normals.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = Vec3::Z);
}

/// The inverse transpose times the determinant, which exists for a singular matrix too.
pub(crate) fn cofactors(&DMat3 { x_axis: x, y_axis: y, z_axis: z }: &DMat3) -> DMat3 {
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// A surface's normal after `matrix`.
pub(super) fn transform(matrix: &DMat3, normal: Vec3) -> Vec3 {
    let sign = if matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
    (cofactors(matrix) * normal.as_dvec3() * sign).normalize_or_zero().as_vec3()
}

/// An id for each vertex, equal for vertices at one position. With `None`, the id is the vertex's own index.
struct PositionIds(Option<Vec<u32>>);

impl PositionIds {
    fn of(mesh: &Mesh, shading: Shading) -> Self {
        Self(matches!(shading, Shading::Smooth | Shading::Grouped(_)).then(|| {
            let mut welder = Welder::with_capacity(mesh.positions.len());
            mesh.positions.iter().map(|&position| welder.index_of(position)).collect()
        }))
    }

    fn get(&self, vertex: u32) -> usize {
        self.0.as_ref().map_or(vertex, |ids| ids[vertex as usize]) as usize
    }
}

/// A corner's angle in right angles, from the dot product and the length of the cross product of its edges.
/// It is exact at multiples of 45 degrees, and needs no trigonometry.
fn corner_angle(dot: f64, cross_length: f64) -> f64 {
    1.0 - dot / (dot.abs() + cross_length)
}

/// The fast path, for positions whose faces are all within a crease's angle of each other and in one smoothing group.
fn fill_where_nearly_flat(mesh: &mut Mesh, ids: &PositionIds, shading: Shading, diagonal_squared: f64) {
    let triangles = mesh.indices.as_chunks::<3>().0;
    let edges = |triangle: &[u32; 3]| {
        let point = |corner: usize| mesh.positions[triangle[corner] as usize].as_dvec3();
        [point(1) - point(0), point(2) - point(1), point(0) - point(2)]
    };
    // Keeps the areas of a tiny or huge model within the range of `f32`.
    let scale = diagonal_squared.recip();

    let mut means = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in triangles {
        let [a, b, c] = edges(triangle);
        let cross = a.cross(b);
        let (length, facing) = (cross.length(), (cross * scale).as_vec3());
        if length > 0.0 && length.is_finite() {
            for (vertex, dot) in [(triangle[0], c.dot(a)), (triangle[1], a.dot(b)), (triangle[2], b.dot(c))] {
                means[ids.get(vertex)] += facing * corner_angle(-dot, length) as f32;
            }
        }
    }
    means.iter_mut().for_each(|mean| *mean = mean.as_dvec3().normalize_or_zero().as_vec3());
    for triangle in triangles {
        let [a, b, _] = edges(triangle);
        let cross = a.cross(b);
        let least = COS_HALF_CREASE * cross.length();
        for &vertex in triangle {
            let mean = &mut means[ids.get(vertex)];
            if mean.as_dvec3().dot(cross) < least {
                *mean = Vec3::ZERO;
            }
        }
    }
    if let Shading::Grouped(SmoothingGroups { groups, .. }) = shading {
        let mut first_groups = vec![None; means.len()];
        for (triangle, &group) in triangles.iter().zip(groups) {
            for id in triangle.map(|vertex| ids.get(vertex)) {
                if group.is_none_or(|group| *first_groups[id].get_or_insert(group) != group) {
                    means[id] = Vec3::ZERO;
                }
            }
        }
    }

    if ids.0.is_none() && mesh.normals.is_empty() {
        mesh.normals = means;
        return;
    }
    mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    for (vertex, normal) in (0..).zip(&mut mesh.normals).filter(|(_, normal)| **normal == Vec3::ZERO) {
        *normal = means[ids.get(vertex)];
    }
}

/// The corners at each position that still lacks a normal, as offsets into `mesh.indices` grouped by position.
/// Returns the end of each position's group, and the corners.
fn unfinished_corners(mesh: &Mesh, ids: &PositionIds) -> (Vec<u32>, Vec<u32>) {
    let mut is_unfinished = vec![false; mesh.positions.len()];
    (0..).zip(&mesh.normals).for_each(|(vertex, &normal)| is_unfinished[ids.get(vertex)] |= normal == Vec3::ZERO);
    let located = (0..).zip(&mesh.indices).map(|(corner, &vertex)| (corner, ids.get(vertex)));
    let unfinished = located.filter(|&(_, id)| is_unfinished[id]);

    let mut cursors = vec![0; mesh.positions.len()];
    unfinished.clone().for_each(|(_, id)| cursors[id] += 1);
    let mut total = 0;
    for cursor in &mut cursors {
        total += std::mem::replace(cursor, total);
    }
    let mut corners = vec![0; total as usize];
    for (corner, id) in unfinished {
        corners[cursors[id] as usize] = corner;
        cursors[id] += 1;
    }
    (cursors, corners)
}
