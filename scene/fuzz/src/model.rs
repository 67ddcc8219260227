//! Loads a model for a picture and as one mesh, and checks what the types' documentation promises.

use std::path::Path;

use qlpipe_scene::model::{FlatMesh, Mesh, Model, Options, Topology};

/// Panics if the file at `path` gives a model that the renderer could not take. An error is a fine answer.
///
/// With no root folder in `options`, the readers open nothing outside the model's own.
pub fn check_model(path: &Path, options: &Options) {
    let model = match Model::load(path, options) {
        Ok(model) => model,
        Err(error) => return assert!(!error.to_string().contains('\n')),
    };
    assert!(model.files.iter().all(|file| file.starts_with(path.parent().unwrap())));
    assert!(!model.instances.is_empty());
    assert!(model.bounds.min.cmple(model.bounds.max).all() && model.bounds.center().is_finite());
    assert!(model.offset.is_finite());
    for instance in &model.instances {
        assert!(instance.matrix.is_finite() && instance.object.index() < model.objects.len());
        assert!(!model[instance.mesh].indices.is_empty());
    }
    model.meshes.iter().for_each(|mesh| check_mesh(&model, mesh));

    if let Ok(flat) = FlatMesh::load(path, options) {
        let lengths = [flat.normals.len(), flat.uvs.len(), flat.colors.len(), flat.tangents.len()];
        check_lengths(flat.positions.len(), lengths, &flat.indices, flat.topology);
    }
}

fn check_mesh(model: &Model, mesh: &Mesh) {
    let lengths = [mesh.normals.len(), mesh.tangents.len(), mesh.linear_colors().len()];
    let lengths = lengths.into_iter().chain(mesh.uvs.iter().map(Vec::len));
    check_lengths(mesh.positions.len(), lengths, &mesh.indices, mesh.topology);
    assert!(mesh.positions.iter().all(|position| position.is_finite()));
    if mesh.topology == Topology::Triangles {
        assert_eq!(mesh.normals.len(), mesh.positions.len());
        assert!(mesh.normals.iter().all(|normal| (normal.length() - 1.0).abs() < 0.01), "{:?}", mesh.normals);
    }
    for texture in model[mesh.material].textures() {
        assert!(texture.uv_set < mesh.uvs.len() && texture.image.index() < model.images.len());
    }
}

fn check_lengths(vertices: usize, attributes: impl IntoIterator<Item = usize>, indices: &[u32], topology: Topology) {
    assert!(attributes.into_iter().all(|length| length == 0 || length == vertices));
    assert!(indices.len().is_multiple_of(topology.corners()));
    assert!(indices.iter().all(|&index| (index as usize) < vertices));
}
