//! The renderer's mesh for one pose of a model file.

use glam::{DVec3, Vec3};
use qlpipe_api::{Mesh, Shader, Topology};

use crate::model::{self, FlatMesh};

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
