//! The renderer's mesh for one pose of a model file, or for a draw that names none.

use glam::{DVec3, Vec2, Vec3};
use qlpipe_api::{Mesh, Shader, Topology};

use crate::model::{self, FlatMesh, Vertices};

/// A file's mesh as `topology`, or as its own, and how many vertices or indices that draws.
pub(super) fn file_mesh(flat: &FlatMesh, topology: Option<Topology>, shader: &Shader) -> (Mesh, usize) {
    let mesh = flat.vertices().to_mesh(topology.unwrap_or(flat.topology.into()), shader);
    match topology {
        Some(Topology::Points) => (mesh, flat.positions.len()),
        Some(Topology::Lines) if flat.topology == model::Topology::Triangles => {
            let edges = edges(&flat.indices);
            (mesh.indices(&edges), edges.len())
        }
        _ => (mesh.indices(&flat.indices), flat.indices.len()),
    }
}

/// What a GLSL or WGSL vertex stage expects if it is given nothing: a square from -1 to 1, or if it has no attributes
/// three vertices, which it places by their indices. Also gives how many vertices that draws.
pub(super) fn image_mesh(shader: &Shader) -> (Mesh, usize) {
    if shader.mir().attributes.is_empty() {
        return (Mesh::new(Topology::Triangles).vertices(3), 3);
    }
    let uvs = [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE];
    let positions = uvs.map(|uv| Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0));
    let vertices = Vertices { positions: &positions, normals: &[], uvs: &uvs, colors: &[], tangents: &[] };
    (vertices.to_mesh(Topology::TriangleStrip, shader), positions.len())
}

/// Gives `mesh` the positions of `flat` plus `shift`.
pub(super) fn recentered(mesh: Mesh, flat: &FlatMesh, shift: DVec3) -> Mesh {
    let moved = |point: &Vec3| (point.as_dvec3() + shift).as_vec3();
    mesh.attribute("position", &flat.positions.iter().map(moved).collect::<Vec<_>>())
}

/// Each edge of the triangles, once.
fn edges(triangles: &[u32]) -> Vec<u32> {
    let sides = triangles.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<[u32; 2]> = sides.map(|[from, to]| [from.min(to), from.max(to)]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges.into_flattened()
}
