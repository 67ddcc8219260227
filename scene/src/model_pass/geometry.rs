//! A model's meshes as the renderer takes them.

use glam::{DMat3, DMat4, Mat3, Mat4, Vec2, Vec3, Vec4};
use qlpipe_api::{Attribute, Mesh, Shader};

use super::variant::UvSets;
use crate::model::{self, Material, TextureSlot, Vertices};

/// The sets of coordinates that `model/mapping.ql` takes.
const UV_ATTRIBUTES: [&str; 8] = ["uv0", "uv1", "uv2", "uv3", "uv4", "uv5", "uv6", "uv7"];

/// The cofactor matrix, scaled to keep normals near unit length. Unlike the inverse, it exists for a singular matrix.
pub(super) fn normal_matrix(matrix: DMat4) -> Mat3 {
    let cofactors = model::cofactors(&DMat3::from_mat4(matrix));
    let largest = cofactors.to_cols_array().into_iter().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    (cofactors / largest).as_mat3()
}

/// Takes the mesh's attributes one at a time, so that a huge one is never in memory twice. The built-in shaders never
/// read what is absent, so an absent attribute gets one per-instance value.
pub(super) fn for_built_in(source: &mut model::Mesh, material: &Material) -> Mesh {
    fn add<T: Attribute>(mesh: Mesh, name: &str, values: Vec<T>, absent: T) -> Mesh {
        if values.is_empty() { mesh.instance_attribute(name, &[absent]) } else { mesh.attribute(name, &values) }
    }
    let mut mesh = Mesh::new(source.topology.into());
    mesh = add(mesh, "position", std::mem::take(&mut source.positions), Vec3::ZERO);
    mesh = add(mesh, "normal", std::mem::take(&mut source.normals), Vec3::ZERO);
    mesh = add(mesh, "tangent", std::mem::take(&mut source.tangents), Vec4::ZERO);
    mesh = add(mesh, "color", source.linear_colors().into_owned(), Vec4::ONE);
    let mut sets = UvSets::of(source, material).sets.into_iter();
    for name in UV_ATTRIBUTES {
        let uvs = sets.next().map(|set| std::mem::take(&mut source.uvs[set]));
        mesh = add(mesh, name, uvs.unwrap_or_default(), Vec2::ZERO);
    }
    mesh.indices(&std::mem::take(source).indices)
}

/// The position of each corner of each primitive, with no indices.
pub(super) fn unindexed(source: &model::Mesh) -> Mesh {
    let corners: Vec<Vec3> = source.indices.iter().map(|&index| source.positions[index as usize]).collect();
    Mesh::new(source.topology.into()).attribute("position", &corners)
}

/// Moves the vertices by `matrix` itself, for a shader that has no `model` uniform to do it with.
pub(super) fn for_custom(source: &model::Mesh, material: &Material, shader: &Shader, matrix: Mat4) -> Mesh {
    let source = source.placed(matrix);
    let uvs = match TextureSlot::CORE.into_iter().find_map(|slot| material.texture(slot)) {
        Some(texture) => source.uvs[texture.uv_set].iter().map(|&uv| texture.transform.transform_point2(uv)).collect(),
        None => source.uvs.first().cloned().unwrap_or_default(),
    };
    let model::Mesh { positions, normals, colors, tangents, .. } = &source;
    Vertices { positions, normals, uvs: &uvs, colors, tangents }
        .to_mesh(source.topology.into(), shader)
        .indices(&source.indices)
}
