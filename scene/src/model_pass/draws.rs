//! Turns one pose of a model into draws, for any number of passes at once.

use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, Mat4, Vec4};
use qlpipe_api::{Format, Mesh, Mipmaps, Shader};

use super::digest::Digests;
use super::materials::{MaterialDraws, Template};
use super::{factors, geometry};
use crate::description::Resources;
use crate::error::{Error, Result};
use crate::load::{Session, State};
use crate::model::{self, Instance, Model};
use crate::node::Node;
use crate::scene::{Meaning, SceneDraw, ScenePass, SceneTarget, SortableMesh, TargetId, Translucent};

/// The shaders that a pass draws a model with. A path is that of a user's material shader, in place of the built-in ones.
#[derive(Clone, Copy)]
pub(crate) enum Shading<'a> {
    Materials(Option<&'a Path>),
    /// All but the glass, for a [`Backdrop`].
    Backdrop(Option<&'a Path>),
    /// A user's shader that takes only the uniforms of glTF's core.
    Custom(&'a Shader),
    Maps,
    Wireframe,
    /// For the ground's shadow.
    Heights,
}

/// The picture that glass shows through itself. An earlier pass draws it, from the same camera.
#[derive(Clone, Copy)]
pub(crate) struct Backdrop {
    pub target: TargetId,
    /// What the pass with the glass is cleared to.
    pub background: Vec4,
}

impl Backdrop {
    pub const FORMAT: Format = Format::Rgba16Float;

    /// Adds its target to `targets`, if the model has glass.
    pub fn if_needed(model: &Model, background: Vec4, targets: &mut Vec<SceneTarget>) -> Option<Self> {
        model.meshes.iter().any(|mesh| model[mesh.material].layers.transmission.is_some()).then(|| {
            let mut target = SceneTarget::new("backdrop", Self::FORMAT, Meaning::Light);
            target.mipmaps = Some(Mipmaps::Generate);
            targets.push(target);
            Self { target: TargetId(targets.len() - 1), background }
        })
    }

    /// The pass that draws it for the pass `user`, so far with no draws.
    pub fn pass(self, user: &ScenePass) -> ScenePass {
        let colors = vec![(self.target, Vec4::ZERO.into())];
        ScenePass { depth: (None, user.depth.1), viewpoint: user.viewpoint, ..ScenePass::new(colors) }
    }
}

/// How one pass draws a model.
#[derive(Clone)]
pub(crate) struct PassSetup<'a> {
    pub shading: Shading<'a>,
    /// The pass's targets, samples and depth test. Each material chooses its own blending and culling.
    pub state: State,
    /// Values from a scene file, which override the materials'.
    pub uniforms: &'a [(String, Node)],
    /// Whether material shaders must write sRGB themselves, because the target does not encode it.
    pub encodes_srgb: bool,
    /// Without one, glass is blended.
    pub backdrop: Option<Backdrop>,
}

impl<'a> PassSetup<'a> {
    pub fn new(shading: Shading<'a>, state: State) -> Self {
        Self { shading, state, uniforms: &[], encodes_srgb: false, backdrop: None }
    }

    /// That of the pass which draws its backdrop, if it has one.
    pub fn for_backdrop(&self) -> Option<Self> {
        let (Shading::Materials(shader), Some(_)) = (self.shading, self.backdrop) else { return None };
        let state = State { targets: vec![Backdrop::FORMAT.into()], ..self.state.clone() };
        Some(Self { uniforms: self.uniforms, ..Self::new(Shading::Backdrop(shader), state) })
    }
}

/// A model's draws for one pass.
#[derive(Default)]
pub(crate) struct Draws {
    pub draws: Vec<SceneDraw>,
    /// Their positions are in `draws`.
    pub translucent: Vec<Translucent>,
}

impl Draws {
    pub fn append_to(self, pass: &mut ScenePass) {
        let first = pass.draws.len();
        pass.translucent.extend(self.translucent.into_iter().map(|it| Translucent { draw: first + it.draw, ..it }));
        pass.draws.extend(self.draws);
    }
}

/// What all passes and poses of one model share.
#[derive(Default)]
pub(crate) struct ModelDraws {
    materials: MaterialDraws,
    digests: Digests,
}

impl ModelDraws {
    /// The draws for each of `setups`, whose pipelines are compiled together. `to_space` goes from model space to that of
    /// the shaders, and may scale and mirror. Only the first pose needs its images.
    pub fn draws(
        &mut self,
        session: &Session,
        resources: &mut Resources,
        (mut model, to_space): (Model, DMat4),
        setups: &[PassSetup<'_>],
    ) -> Result<Vec<Draws>> {
        if session.settings.look.is_clay {
            model.materials = model.materials.iter().map(factors::clay).collect();
        }
        if to_space.determinant() < 0.0 {
            model.meshes = model.meshes.iter().map(model::Mesh::mirrored).collect();
            model.instances.iter_mut().for_each(|instance| instance.matrix.x_axis *= -1.0);
        }
        let templates = self.materials.templates(session, resources, (&model, to_space), setups)?;
        let mut sortable = |(at, mesh): (usize, &model::Mesh)| {
            let is_sorted = templates.iter().filter_map(|pass| pass[at].as_ref()).any(|it| it.is_translucent);
            is_sorted.then(|| Arc::new(SortableMesh::new(mesh, self.digests.of(&model, mesh))))
        };
        let sortable: Vec<_> = model.meshes.iter().enumerate().map(&mut sortable).collect();
        model.images = Vec::new();

        let own_meshes = |setup: &PassSetup<'_>| match setup.shading {
            Shading::Custom(shader) => custom_meshes(&model, shader, to_space).map(Some),
            _ => Ok(None),
        };
        let own_meshes = setups.iter().map(own_meshes).collect::<Result<Vec<_>>>()?;
        let Model { meshes, materials, instances, .. } = &mut model;
        let convert = |mesh: &mut model::Mesh| geometry::for_built_in(mesh, &materials[mesh.material.index()]);
        let is_needed = own_meshes.iter().any(Option::is_none);
        let meshes: Vec<Mesh> = if is_needed { meshes.iter_mut().map(convert).collect() } else { Vec::new() };

        let place = |(templates, own_meshes): (Vec<Option<Template>>, Option<Vec<Mesh>>)| {
            let mut placed = Draws::default();
            for (index, instance) in instances.iter().enumerate() {
                let (at, matrix) = (instance.mesh.index(), to_space * instance.matrix.as_dmat4());
                let Some(template) = &templates[at] else { continue };
                let mesh = own_meshes.as_ref().map_or_else(|| &meshes[at], |own| &own[index]);
                if let Some(primitives) = sortable[at].clone().filter(|_| template.is_translucent) {
                    placed.translucent.push(Translucent {
                        draw: placed.draws.len(),
                        mesh: mesh.clone(),
                        matrix,
                        primitives,
                    });
                }
                placed.draws.push(instance_draw(&template.draw, mesh, instance, matrix));
            }
            placed
        };
        Ok(templates.into_iter().zip(own_meshes).map(place).collect())
    }
}

/// The mesh of each instance.
fn custom_meshes(model: &Model, shader: &Shader, to_space: DMat4) -> Result<Vec<Mesh>> {
    let convert = |mesh: &model::Mesh, matrix| geometry::for_custom(mesh, &model[mesh.material], shader, matrix);
    if shader.uniform_type("model").is_ok() {
        let shared: Vec<Mesh> = model.meshes.iter().map(|mesh| convert(mesh, Mat4::IDENTITY)).collect();
        return Ok(model.instances.iter().map(|instance| shared[instance.mesh.index()].clone()).collect());
    }
    model.check_copies().map_err(|cause| Error::msg(format!("{cause}; give the shader a `model` uniform")))?;
    let placed =
        |instance: &Instance| convert(&model[instance.mesh], (to_space * instance.matrix.as_dmat4()).as_mat4());
    Ok(model.instances.iter().map(placed).collect())
}

fn instance_draw(template: &SceneDraw, mesh: &Mesh, instance: &Instance, matrix: DMat4) -> SceneDraw {
    let mut draw = template.clone().with_mesh(mesh);
    draw.set_default("model", matrix.as_mat4());
    draw.set_default("normal_matrix", geometry::normal_matrix(matrix));
    draw.set_default("object_id", instance.object.index() as u32 + 1);
    draw
}
