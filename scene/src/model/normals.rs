//! Generates the vertex normals that a mesh lacks: smooth across shallow edges and sharp at creases.
//!
//! The faces around each position are joined into fans across the smooth edges between them, and each fan gets the
//! weighted mean of its faces' normals. Two faces that run along their common edge in the same direction have opposite
//! winding, so one's normal is negated. Mixed winding therefore changes only the sign of a normal, which two-sided
//! lighting ignores.

use std::num::NonZeroU32;

use glam::{DMat3, DVec3, Vec3};

use super::bounds::used;
use super::weld::{Welder, position_key};
use super::{Mesh, Topology};
use crate::framing::Aabb;

/// Faces more than 35 degrees apart meet at a crease: a 12-sided cylinder is round and a chamfer is sharp.
const COS_CREASE: f64 = 0.819_152;
const COS_HALF_CREASE: f64 = 0.953_717;

/// On a scanned surface, a crease takes 80 degrees.
const COS_SCAN_CREASE: f64 = 0.173_648;

/// 172 degrees. Faces that fold back further lie on top of each other, and have no useful mean.
const COS_FOLD: f64 = -COS_SHALLOW;

/// 8 degrees.
const COS_SHALLOW: f64 = 0.990_268;

/// A twentieth of a degree, which allows for rounded positions.
const COS_COPLANAR: f64 = 0.999_999_6;

/// The longest edge of a scanned surface, as a share of the mesh's diagonal.
const SMALL_EDGE: f64 = 0.025;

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
/// along a seam or an edge that was split on purpose, they are smooth up to [`COS_SCAN_CREASE`].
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
    let mut ring = OneRing { small_edge_squared: SMALL_EDGE * SMALL_EDGE * diagonal_squared, ..OneRing::default() };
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

/// Turns over each triangle that faces away from all three of its normals, since two-sided lighting would reverse them.
pub(super) fn wind_to_match(mesh: &mut Mesh) {
    if mesh.topology != Topology::Triangles {
        return;
    }
    for triangle in mesh.indices.as_chunks_mut::<3>().0 {
        if opposes_normals(triangle, &mesh.positions, &mesh.normals) {
            triangle.swap(1, 2);
        }
    }
}

/// Negates the normals of each triangle that faces away from all three, for a mesh whose winding must stay.
pub(super) fn flip_to_match(mesh: &mut Mesh) {
    for first in (0..mesh.indices.len()).step_by(3) {
        let triangle = [0, 1, 2].map(|corner| mesh.indices[first + corner]);
        if opposes_normals(&triangle, &mesh.positions, &mesh.normals) {
            for (corner, vertex) in (first..).zip(triangle) {
                let copy = mesh.duplicate(vertex);
                mesh.normals[copy as usize] *= -1.0;
                mesh.indices[corner] = copy;
            }
        }
    }
}

fn opposes_normals(triangle: &[u32; 3], positions: &[Vec3], normals: &[Vec3]) -> bool {
    let [a, b, c] = triangle.map(|index| positions[index as usize].as_dvec3());
    let facing = (b - a).cross(c - a);
    triangle.iter().all(|&index| normals[index as usize].as_dvec3().dot(facing) < 0.0)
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

/// One triangle at one position.
struct Wedge {
    /// The offset in the mesh's indices.
    corner: u32,
    vertex: u32,
    /// The triangle's next and previous positions.
    neighbors: [Vec3; 2],
    normal: DVec3,
    /// Area times angle, so that a large face stays flat and the way it was cut into triangles matters little.
    weight: f64,
    /// The union-find parent. The root identifies the fan.
    parent: usize,
    /// Whether this is wound against `parent`.
    reversed: bool,
}

/// An edge that two wedges share.
#[derive(Clone, Copy)]
struct SharedEdge {
    wedges: [usize; 2],
    /// Whether they are wound against each other.
    opposed: bool,
    /// Of the angle by which the surface turns.
    cosine: f64,
}

/// The triangles around one position, with buffers that are reused for the next.
#[derive(Default)]
struct OneRing {
    small_edge_squared: f64,
    wedges: Vec<Wedge>,
    shared_edges: Vec<SharedEdge>,
    /// An edge's far end, its wedge, and which of the wedge's two edges it is.
    edges: Vec<([u32; 3], usize, usize)>,
    sums: Vec<DVec3>,
    /// A vertex, its normal's bits, and the corner that needs them.
    uses: Vec<(u32, [u32; 3], u32)>,
}

impl OneRing {
    fn gather(&mut self, mesh: &Mesh, corners: &[u32]) {
        self.wedges.clear();
        for &corner in corners {
            let (first, own) = (corner - corner % 3, corner % 3);
            let vertex_at = |step: u32| mesh.indices[(first + (own + step) % 3) as usize];
            let vertex = vertex_at(0);
            let here = mesh.positions[vertex as usize].as_dvec3();
            let neighbors = [mesh.positions[vertex_at(1) as usize], mesh.positions[vertex_at(2) as usize]];
            let (next, previous) = (neighbors[0].as_dvec3() - here, neighbors[1].as_dvec3() - here);
            let (cross, dot) = (next.cross(previous), next.dot(previous));
            let area = cross.length();
            if area > 0.0 && area.is_finite() {
                let angle = corner_angle(dot, area);
                let (normal, parent) = (cross * area.recip(), self.wedges.len());
                self.wedges.push(Wedge {
                    corner,
                    vertex,
                    neighbors,
                    normal,
                    weight: area * angle,
                    parent,
                    reversed: false,
                });
            }
        }
    }

    fn assign_by_fan(&mut self, mesh: &mut Mesh, shading: Shading) {
        match shading {
            Shading::Smooth | Shading::SmoothWelded => self.join_by_angle(),
            Shading::Grouped(groups) => self.join_by_group(groups),
            Shading::Flat => {}
        }
        // At the tip of a cone the mean is far from every face. A smoothing group asks for it all the same.
        let least_cosine = if matches!(shading, Shading::Grouped(_)) { 0.0 } else { 0.5 };
        let sign = |reversed| if reversed { -1.0 } else { 1.0 };
        self.sums.clear();
        self.sums.resize(self.wedges.len(), DVec3::ZERO);
        for index in 0..self.wedges.len() {
            let (fan, reversed) = self.fan_of(index);
            self.sums[fan] += self.wedges[index].normal * (self.wedges[index].weight * sign(reversed));
        }
        self.uses.clear();
        for index in 0..self.wedges.len() {
            let (fan, reversed) = self.fan_of(index);
            let wedge = &self.wedges[index];
            if mesh.normals[wedge.vertex as usize] == Vec3::ZERO {
                let mean = (self.sums[fan] * sign(reversed)).normalize_or_zero();
                let normal = if mean.dot(wedge.normal) > least_cosine { mean } else { wedge.normal };
                self.uses.push((wedge.vertex, position_key(normal.as_vec3()), wedge.corner));
            }
        }
        self.uses.sort_unstable();
        for same in self.uses.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (vertex, normal, _) = same[0];
            let vertex = if mesh.normals[vertex as usize] == Vec3::ZERO { vertex } else { mesh.duplicate(vertex) };
            mesh.normals[vertex as usize] = Vec3::from_array(normal.map(f32::from_bits));
            same.iter().for_each(|&(.., corner)| mesh.indices[corner as usize] = vertex);
        }
    }

    fn join_by_angle(&mut self) {
        self.find_shared_edges();
        let limit = if self.is_scanned_bend() { COS_SCAN_CREASE } else { COS_CREASE };
        for index in 0..self.shared_edges.len() {
            let SharedEdge { wedges: [a, b], opposed, cosine } = self.shared_edges[index];
            if cosine > limit {
                self.join(a, b, opposed);
            }
        }
    }

    fn join_by_group(&mut self, SmoothingGroups { groups, file_vertices }: SmoothingGroups) {
        self.find_shared_edges();
        for index in 0..self.shared_edges.len() {
            let SharedEdge { wedges: [a, b], opposed, cosine } = self.shared_edges[index];
            let [group, other_group] = [a, b].map(|wedge| groups[self.wedges[wedge].corner as usize / 3]);
            let [vertex, other_vertex] = [a, b].map(|wedge| file_vertices[self.wedges[wedge].vertex as usize]);
            let limit = if vertex == other_vertex { COS_FOLD } else { COS_SCAN_CREASE };
            if group.is_some() && group == other_group && cosine > limit {
                self.join(a, b, opposed);
            }
        }
    }

    fn find_shared_edges(&mut self) {
        self.edges.clear();
        for (index, wedge) in self.wedges.iter().enumerate() {
            self.edges.extend([0, 1].map(|side| (position_key(wedge.neighbors[side]), index, side)));
        }
        self.edges.sort_unstable();
        self.shared_edges.clear();
        for (at, &(end, a, side_a)) in self.edges.iter().enumerate() {
            // Up to four faces share an edge where a file stores both sides of a surface.
            for &(_, b, side_b) in self.edges[at + 1..].iter().take(3).take_while(|edge| edge.0 == end) {
                let opposed = side_a == side_b;
                let cosine = self.wedges[a].normal.dot(self.wedges[b].normal);
                self.shared_edges.push(SharedEdge {
                    wedges: [a, b],
                    opposed,
                    cosine: if opposed { -cosine } else { cosine },
                });
            }
        }
    }

    /// Whether this is a tight bend in a scan, where creases would zigzag: the faces are small, no two lie in one
    /// plane, and some edge is neither shallow nor a crease. A modelled crease has flat or gently curved sides.
    fn is_scanned_bend(&self) -> bool {
        let cosines = || self.shared_edges.iter().map(|edge| edge.cosine);
        let is_small = |wedge: &Wedge| {
            wedge.neighbors[0].as_dvec3().distance_squared(wedge.neighbors[1].as_dvec3()) < self.small_edge_squared
        };
        cosines().all(|cosine| cosine < COS_COPLANAR)
            && cosines().any(|cosine| (COS_CREASE..COS_SHALLOW).contains(&cosine))
            && self.wedges.iter().all(is_small)
    }

    fn join(&mut self, a: usize, b: usize, opposed: bool) {
        let ((fan_a, reversed_a), (fan_b, reversed_b)) = (self.fan_of(a), self.fan_of(b));
        if fan_a != fan_b {
            let later = &mut self.wedges[fan_a.max(fan_b)];
            later.parent = fan_a.min(fan_b);
            later.reversed = reversed_a ^ reversed_b ^ opposed;
        }
    }

    /// The root of a wedge's fan, and whether the two have opposite winding. Uses path halving.
    fn fan_of(&mut self, mut index: usize) -> (usize, bool) {
        let mut reversed = false;
        while self.wedges[index].parent != index {
            let Wedge { parent: grandparent, reversed: parent_reversed, .. } = self.wedges[self.wedges[index].parent];
            let wedge = &mut self.wedges[index];
            wedge.parent = grandparent;
            wedge.reversed ^= parent_reversed;
            reversed ^= wedge.reversed;
            index = grandparent;
        }
        (index, reversed)
    }
}
