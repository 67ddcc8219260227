//! Makes the normals that a mesh lacks: smooth across gentle edges and sharp at creases.
//!
//! The faces around each position are joined into fans across the gentle edges between them, and each fan gets the
//! mean of its faces' normals. Two faces that run along their common edge in the same direction are wound against
//! each other, so one counts reversed. Mixed winding therefore changes only the sign of a normal, which two-sided
//! lighting ignores.

use glam::{DMat3, DVec3, Vec3};

use super::bounds::{Extent, used};
use super::weld::{Welder, position_key};
use super::{Mesh, Topology};

/// Faces more than 35 degrees apart meet at a crease: a 12-sided cylinder is round and a chamfer is sharp.
const COS_CREASE: f64 = 0.819_152;
const COS_HALF_CREASE: f64 = 0.953_717;

/// On a scanned surface, a crease takes 80 degrees.
const COS_SAMPLED_CREASE: f64 = 0.173_648;

/// 8 degrees.
const COS_GENTLE: f64 = 0.990_268;

/// A twentieth of a degree, which allows for rounded positions.
const COS_COPLANAR: f64 = 0.999_999_6;

/// The longest edge of a scanned surface, as a share of the mesh's diagonal.
const SMALL_EDGE: f64 = 0.025;

/// How missing normals are made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shading {
    Smooth,
    /// Smooth, for a mesh that is known to have one vertex at each position.
    SmoothWelded,
    /// Each face's own normal, which glTF prescribes.
    Flat,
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
    let sites = Sites::of(mesh, shading);
    let extent = Extent::of(used(&mesh.positions, &mesh.indices).map(Vec3::as_dvec3));
    let diagonal_squared = extent.max.distance_squared(extent.min);
    if shading == Shading::Flat {
        mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    } else {
        fill_where_nearly_flat(mesh, &sites, diagonal_squared);
    }
    let (ends, corners) = unfinished_corners(mesh, &sites);
    let mut star = Star { small_edge_squared: SMALL_EDGE * SMALL_EDGE * diagonal_squared, ..Star::default() };
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if start < end {
            star.gather(mesh, &corners[start..end]);
            star.assign_by_fan(mesh, shading);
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
        let [a, b, c] = triangle.map(|index| mesh.positions[index as usize].as_dvec3());
        let facing = (b - a).cross(c - a);
        if triangle.iter().all(|&index| mesh.normals[index as usize].as_dvec3().dot(facing) < 0.0) {
            triangle.swap(1, 2);
        }
    }
}

/// What stands in for the inverse transpose, which a flattening scale does not have.
pub(crate) fn cofactors(&DMat3 { x_axis: x, y_axis: y, z_axis: z }: &DMat3) -> DMat3 {
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// A surface's normal after `matrix`.
pub(super) fn transform(matrix: &DMat3, normal: Vec3) -> Vec3 {
    let sign = if matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
    (cofactors(matrix) * normal.as_dvec3() * sign).normalize_or_zero().as_vec3()
}

/// Numbers the vertices so that those at one position are equal. `None` where each vertex stands alone.
struct Sites(Option<Vec<u32>>);

impl Sites {
    fn of(mesh: &Mesh, shading: Shading) -> Self {
        Self((shading == Shading::Smooth).then(|| {
            let mut welder = Welder::with_capacity(mesh.positions.len());
            mesh.positions.iter().map(|&position| welder.index_of(position)).collect()
        }))
    }

    fn get(&self, vertex: u32) -> usize {
        self.0.as_ref().map_or(vertex, |sites| sites[vertex as usize]) as usize
    }
}

/// A corner's angle in right angles, from the dot product and the length of the cross product of its edges.
/// It is exact at multiples of 45 degrees, and needs no trigonometry.
fn corner_angle(dot: f64, cross_length: f64) -> f64 {
    1.0 - dot / (dot.abs() + cross_length)
}

/// The common case, in which no two faces at a position are a crease apart, so that no edge needs looking at.
fn fill_where_nearly_flat(mesh: &mut Mesh, sites: &Sites, diagonal_squared: f64) {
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
                means[sites.get(vertex)] += facing * corner_angle(-dot, length) as f32;
            }
        }
    }
    means.iter_mut().for_each(|mean| *mean = mean.as_dvec3().normalize_or_zero().as_vec3());
    for triangle in triangles {
        let [a, b, _] = edges(triangle);
        let cross = a.cross(b);
        let least = COS_HALF_CREASE * cross.length();
        for &vertex in triangle {
            let mean = &mut means[sites.get(vertex)];
            if mean.as_dvec3().dot(cross) < least {
                *mean = Vec3::ZERO;
            }
        }
    }

    if sites.0.is_none() && mesh.normals.is_empty() {
        mesh.normals = means;
        return;
    }
    mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    for (vertex, normal) in (0..).zip(&mut mesh.normals).filter(|(_, normal)| **normal == Vec3::ZERO) {
        *normal = means[sites.get(vertex)];
    }
}

/// The places in `mesh.indices` at each site that still lacks a normal: where each site's group ends, and the groups.
fn unfinished_corners(mesh: &Mesh, sites: &Sites) -> (Vec<u32>, Vec<u32>) {
    let mut is_unfinished = vec![false; mesh.positions.len()];
    (0..).zip(&mesh.normals).for_each(|(vertex, &normal)| is_unfinished[sites.get(vertex)] |= normal == Vec3::ZERO);
    let located = (0..).zip(&mesh.indices).map(|(corner, &vertex)| (corner, sites.get(vertex)));
    let unfinished = located.filter(|&(_, site)| is_unfinished[site]);

    let mut cursors = vec![0; mesh.positions.len()];
    unfinished.clone().for_each(|(_, site)| cursors[site] += 1);
    let mut total = 0;
    for cursor in &mut cursors {
        total += std::mem::replace(cursor, total);
    }
    let mut corners = vec![0; total as usize];
    for (corner, site) in unfinished {
        corners[cursors[site] as usize] = corner;
        cursors[site] += 1;
    }
    (cursors, corners)
}

/// One triangle at one position.
struct Wedge {
    /// The place in the mesh's indices.
    corner: u32,
    vertex: u32,
    /// The triangle's next and previous positions.
    neighbors: [Vec3; 2],
    normal: DVec3,
    /// Area times angle, so that a large face stays flat and the way it was cut into triangles matters little.
    weight: f64,
    /// The union-find link towards the wedge that stands for the fan.
    parent: usize,
    /// Whether this is wound against `parent`.
    reversed: bool,
}

/// An edge that two wedges share.
#[derive(Clone, Copy)]
struct Hinge {
    wedges: [usize; 2],
    /// Whether they are wound against each other.
    opposed: bool,
    /// Of the angle by which the surface turns.
    cosine: f64,
}

/// The triangles around one position, with buffers that are reused for the next.
#[derive(Default)]
struct Star {
    small_edge_squared: f64,
    wedges: Vec<Wedge>,
    hinges: Vec<Hinge>,
    /// An edge's far end, its wedge, and which of the wedge's two edges it is.
    edges: Vec<([u32; 3], usize, usize)>,
    sums: Vec<DVec3>,
    /// A vertex, its normal's bits, and the corner that needs them.
    uses: Vec<(u32, [u32; 3], u32)>,
}

impl Star {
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
        if shading != Shading::Flat {
            self.join_fans();
        }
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
                // At the tip of a cone the mean is far from every face.
                let normal = if mean.dot(wedge.normal) > 0.5 { mean } else { wedge.normal };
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

    fn join_fans(&mut self) {
        self.find_hinges();
        let limit = if self.is_sampled_curve() { COS_SAMPLED_CREASE } else { COS_CREASE };
        for index in 0..self.hinges.len() {
            let Hinge { wedges: [a, b], opposed, cosine } = self.hinges[index];
            if cosine > limit {
                self.join(a, b, opposed);
            }
        }
    }

    fn find_hinges(&mut self) {
        self.edges.clear();
        for (index, wedge) in self.wedges.iter().enumerate() {
            self.edges.extend([0, 1].map(|side| (position_key(wedge.neighbors[side]), index, side)));
        }
        self.edges.sort_unstable();
        self.hinges.clear();
        for (at, &(end, a, side_a)) in self.edges.iter().enumerate() {
            // Up to four faces share an edge where a file stores both sides of a surface.
            for &(_, b, side_b) in self.edges[at + 1..].iter().take(3).take_while(|edge| edge.0 == end) {
                let opposed = side_a == side_b;
                let cosine = self.wedges[a].normal.dot(self.wedges[b].normal);
                self.hinges.push(Hinge { wedges: [a, b], opposed, cosine: if opposed { -cosine } else { cosine } });
            }
        }
    }

    /// Whether this is a tight bend in a scan, where creases would zigzag: the faces are small, no two lie in one
    /// plane, and some edge is neither gentle nor a crease. A designed edge has flat or gently curved sides.
    fn is_sampled_curve(&self) -> bool {
        let cosines = || self.hinges.iter().map(|hinge| hinge.cosine);
        let is_small = |wedge: &Wedge| {
            wedge.neighbors[0].as_dvec3().distance_squared(wedge.neighbors[1].as_dvec3()) < self.small_edge_squared
        };
        cosines().all(|cosine| cosine < COS_COPLANAR)
            && cosines().any(|cosine| (COS_CREASE..COS_GENTLE).contains(&cosine))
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

    /// The wedge that stands for a wedge's fan, and whether they are wound against each other. Halves the path.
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
