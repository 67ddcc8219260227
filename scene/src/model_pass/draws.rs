//! Turns one pose of a model into draws, for any number of passes at once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, Mat4};
use qlpipe_api::{Mesh, Shader};

use super::digest::Digests;
use super::geometry;
use super::materials::MaterialDraws;
use super::setup::{PassSetup, ReadUniforms, Shading};
use crate::error::{Error, Result};
use crate::load::Session;
use crate::model::{self, Instance, Model};
use crate::scene::{DrawGroup, SortableMesh, Translucent};

/// What all passes and poses of one model share.
#[derive(Default)]
pub(crate) struct ModelDraws {
    pub(super) materials: MaterialDraws,
    digests: Digests,
    /// What has been made from the meshes of a borrowed model, by their positions.
    meshes: Vec<Mesh>,
    sortable: HashMap<usize, Arc<SortableMesh>>,
}

impl ModelDraws {
    /// The draws for each of `setups`, whose pipelines are compiled together. Only the first pose needs its images.
    /// A borrowed model must be the same in every call, and so must whether it is mirrored.
    pub fn draws(
        &mut self,
        session: &Session,
        uniforms: ReadUniforms<'_>,
        mut model: Cow<'_, Model>,
        setups: &[PassSetup<'_>],
    ) -> Result<Vec<DrawGroup>> {
        let is_borrowed = matches!(model, Cow::Borrowed(_));
        if setups.iter().any(|setup| setup.to_space.determinant() < 0.0) {
            let model = model.to_mut();
            model.meshes = model.meshes.iter().map(model::Mesh::mirrored).collect();
            model.instances.iter_mut().for_each(|instance| instance.matrix.x_axis *= -1.0);
        }
        let templates = self.materials.templates(session, uniforms, &model, setups)?;
        let mut sortable = |(at, mesh): (usize, &model::Mesh)| {
            let is_sorted = templates.iter().filter_map(|pass| pass[at].as_ref()).any(|it| it.is_translucent);
            let mut make = || Arc::new(SortableMesh::new(mesh, self.digests.of(&model, mesh)));
            is_sorted.then(|| if is_borrowed { self.sortable.entry(at).or_insert_with(make).clone() } else { make() })
        };
        let sortable: Vec<_> = model.meshes.iter().enumerate().map(&mut sortable).collect();
        if let Cow::Owned(model) = &mut model {
            model.images = Vec::new();
        }

        let (mut unmoved, matrices) = (HashMap::new(), Vec::from_iter(setups.iter().map(|setup| setup.matrix(&model))));
        let own_meshes = |at: usize| match setups[at].shading {
            Shading::Custom(shader) => custom_meshes(&model, shader, matrices[at], &mut unmoved).map(Some),
            Shading::Wireframe => Ok(Some(wireframe_meshes(&model))),
            _ => Ok(None),
        };
        let own_meshes = (0..setups.len()).map(own_meshes).collect::<Result<Vec<_>>>()?;
        let meshes = match is_borrowed {
            _ if own_meshes.iter().all(Option::is_some) => Vec::new(),
            false => built_in_meshes(&mut model),
            true => {
                if self.meshes.is_empty() {
                    self.meshes = built_in_meshes(&mut model);
                }
                self.meshes.clone()
            }
        };

        let mut groups = Vec::new();
        for (pass, setup) in setups.iter().enumerate() {
            let mut group = DrawGroup::default();
            for (index, instance) in model.instances.iter().enumerate() {
                let (at, matrix) = (instance.mesh.index(), matrices[pass] * instance.matrix.as_dmat4());
                let Some(template) = &templates[pass][at] else { continue };
                let mesh = own_meshes[pass].as_ref().map_or_else(|| &meshes[at], |own| &own[index]);
                if let Some(primitives) = sortable[at].clone().filter(|_| template.is_translucent) {
                    let (draw, mesh) = (group.draws.len(), mesh.clone());
                    group.translucent.push(Translucent { draw, mesh, matrix, primitives });
                }
                let mut draw = template.draw.clone().with_mesh(mesh);
                draw.set_default("model", matrix.as_mat4());
                draw.set_default("normal_matrix", geometry::normal_matrix(matrix));
                draw.set_default("object_id", setup.first_id + instance.object.index() as u32);
                group.draws.push(draw);
            }
            groups.push(group);
        }
        Ok(groups)
    }
}

/// The mesh of each instance, with three vertices for each triangle.
fn wireframe_meshes(model: &Model) -> Vec<Mesh> {
    let shared: Vec<Mesh> = model.meshes.iter().map(geometry::unindexed).collect();
    model.instances.iter().map(|instance| shared[instance.mesh.index()].clone()).collect()
}

/// Takes the meshes out of a model that is owned.
fn built_in_meshes(model: &mut Cow<'_, Model>) -> Vec<Mesh> {
    let convert = |at: usize, model: &mut Cow<'_, Model>| {
        let mut mesh = if let Cow::Owned(model) = model {
            std::mem::take(&mut model.meshes[at])
        } else {
            model.meshes[at].clone()
        };
        let material = &model[mesh.material];
        geometry::for_built_in(&mut mesh, material)
    };
    (0..model.meshes.len()).map(|at| convert(at, model)).collect()
}

/// The mesh of each instance. `unmoved` has the model's meshes for each shader so far that has a `model` uniform.
fn custom_meshes<'a>(
    model: &Model,
    shader: &'a Shader,
    to_space: DMat4,
    unmoved: &mut HashMap<&'a Path, Vec<Mesh>>,
) -> Result<Vec<Mesh>> {
    let convert = |mesh: &model::Mesh, matrix| geometry::for_custom(mesh, &model[mesh.material], shader, matrix);
    if shader.uniform_type("model").is_ok() {
        let convert_all = || model.meshes.iter().map(|mesh| convert(mesh, Mat4::IDENTITY)).collect();
        let shared = unmoved.entry(shader.path()).or_insert_with(convert_all);
        return Ok(model.instances.iter().map(|instance| shared[instance.mesh.index()].clone()).collect());
    }
    model.check_copies().map_err(|cause| Error::msg(format!("{cause}; give the shader a `model` uniform")))?;
    let placed =
        |instance: &Instance| convert(&model[instance.mesh], (to_space * instance.matrix.as_dmat4()).as_mat4());
    Ok(model.instances.iter().map(placed).collect())
}
