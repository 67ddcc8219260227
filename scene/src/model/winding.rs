//! Makes the winding of a mesh's triangles and its normals agree, as two-sided lighting needs.

use glam::Vec3;

use super::{Mesh, Topology};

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
