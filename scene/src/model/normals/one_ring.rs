//! Joins the triangles around one position into fans across their smooth edges, and gives each fan a normal.

use glam::{DVec3, Vec3};

use super::{COS_CREASE, Shading, SmoothingGroups, corner_angle};
use crate::model::Mesh;
use crate::model::weld::position_key;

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
pub(super) struct OneRing {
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
    /// `diagonal_squared` is that of the mesh's box.
    pub(super) fn new(diagonal_squared: f64) -> Self {
        Self { small_edge_squared: SMALL_EDGE * SMALL_EDGE * diagonal_squared, ..Self::default() }
    }

    pub(super) fn gather(&mut self, mesh: &Mesh, corners: &[u32]) {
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

    pub(super) fn assign_by_fan(&mut self, mesh: &mut Mesh, shading: Shading) {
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
