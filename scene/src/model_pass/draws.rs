//! Turns one pose of a model into draws, for any number of passes at once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, Mat4, Vec4};
use qlpipe_api::{Format, Mesh, Mipmaps, Shader};

use super::digest::Digests;
use super::materials::{MaterialDraws, Template};
use super::{factors, geometry};
use crate::error::{Error, Result};
use crate::load::{Session, State};
use crate::model::{self, Instance, Model};
use crate::scene::{
    DrawGroup, GivenUniforms, Meaning, SceneDraw, ScenePass, SceneTarget, SortableMesh, TargetId, Translucent,
};

/// Gives the user's values for a shader, in the [`PassSetup`] at this position. They override the materials'.
pub(crate) type ReadUniforms<'a> = &'a mut dyn FnMut(usize, &Shader) -> Result<Arc<GivenUniforms>>;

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
    /// What the pass with the glass is cleared to. If other draws may lie behind the glass instead, it is blended.
    pub background: Option<Vec4>,
}

impl Backdrop {
    pub const FORMAT: Format = Format::Rgba16Float;

    /// Adds its target to `targets`, if the model has glass.
    pub fn if_needed(model: &Model, background: Option<Vec4>, targets: &mut Vec<SceneTarget>) -> Option<Self> {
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

/// Which parts of a [`PassSetup::state`] hold for every material.
#[derive(Clone, Copy, Default)]
pub(crate) struct FixedState {
    pub blend: bool,
    pub depth: bool,
    pub cull: bool,
}

/// How one pass draws a model.
#[derive(Clone)]
pub(crate) struct PassSetup<'a> {
    pub shading: Shading<'a>,
    /// The pass's targets, samples and depth test. Each material changes its blending, depth writes and culling as it needs.
    pub state: State,
    pub fixed: FixedState,
    /// From the file's coordinates to those of the shaders. It may scale, and mirror if those of all the setups do.
    pub to_space: DMat4,
    /// Whether material shaders map light to the range of a display.
    pub tone_maps: bool,
    /// Whether material shaders must write sRGB themselves, because the target does not encode it.
    pub encodes_srgb: bool,
    /// Without one, glass is blended.
    pub backdrop: Option<Backdrop>,
}

impl<'a> PassSetup<'a> {
    pub fn new(shading: Shading<'a>, state: State) -> Self {
        let (fixed, to_space) = Default::default();
        Self { shading, state, fixed, to_space, tone_maps: false, encodes_srgb: false, backdrop: None }
    }

    /// From model space to that of the shaders.
    pub(super) fn matrix(&self, model: &Model) -> DMat4 {
        self.to_space * DMat4::from_translation(model.offset)
    }

    /// That of the pass which draws its backdrop, if it has one.
    pub fn for_backdrop(&self) -> Option<Self> {
        let (Shading::Materials(shader), Some(_)) = (self.shading, self.backdrop) else { return None };
        let state = State { targets: vec![Backdrop::FORMAT.into()], stencil: None, ..self.state.clone() };
        let fixed = FixedState { blend: false, ..self.fixed };
        Some(Self { fixed, to_space: self.to_space, ..Self::new(Shading::Backdrop(shader), state) })
    }
}

/// What all passes and poses of one model share.
#[derive(Default)]
pub(crate) struct ModelDraws {
    materials: MaterialDraws,
    digests: Digests,
}

impl ModelDraws {
    /// The draws for each of `setups`, whose pipelines are compiled together. Only the first pose needs its images.
    pub fn draws(
        &mut self,
        session: &Session,
        uniforms: ReadUniforms<'_>,
        mut model: Model,
        setups: &[PassSetup<'_>],
    ) -> Result<Vec<DrawGroup>> {
        if session.settings.look.is_clay {
            model.materials = model.materials.iter().map(factors::clay).collect();
        }
        if setups.iter().any(|setup| setup.to_space.determinant() < 0.0) {
            model.meshes = model.meshes.iter().map(model::Mesh::mirrored).collect();
            model.instances.iter_mut().for_each(|instance| instance.matrix.x_axis *= -1.0);
        }
        let templates = self.materials.templates(session, uniforms, &model, setups)?;
        let mut sortable = |(at, mesh): (usize, &model::Mesh)| {
            let is_sorted = templates.iter().filter_map(|pass| pass[at].as_ref()).any(|it| it.is_translucent);
            is_sorted.then(|| Arc::new(SortableMesh::new(mesh, self.digests.of(&model, mesh))))
        };
        let sortable: Vec<_> = model.meshes.iter().enumerate().map(&mut sortable).collect();
        model.images = Vec::new();

        let (mut unmoved, matrices) = (HashMap::new(), Vec::from_iter(setups.iter().map(|setup| setup.matrix(&model))));
        let own_meshes = |at: usize| match setups[at].shading {
            Shading::Custom(shader) => custom_meshes(&model, shader, matrices[at], &mut unmoved).map(Some),
            _ => Ok(None),
        };
        let own_meshes = (0..setups.len()).map(own_meshes).collect::<Result<Vec<_>>>()?;
        let Model { meshes, materials, instances, .. } = &mut model;
        let convert = |mesh: &mut model::Mesh| geometry::for_built_in(mesh, &materials[mesh.material.index()]);
        let is_needed = own_meshes.iter().any(Option::is_none);
        let meshes: Vec<Mesh> = if is_needed { meshes.iter_mut().map(convert).collect() } else { Vec::new() };

        let place = |((templates, own_meshes), &to_space): ((Vec<Option<Template>>, Option<Vec<Mesh>>), &DMat4)| {
            let mut placed = DrawGroup::default();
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
        Ok(templates.into_iter().zip(own_meshes).zip(&matrices).map(place).collect())
    }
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

fn instance_draw(template: &SceneDraw, mesh: &Mesh, instance: &Instance, matrix: DMat4) -> SceneDraw {
    let mut draw = template.clone().with_mesh(mesh);
    draw.set_default("model", matrix.as_mat4());
    draw.set_default("normal_matrix", geometry::normal_matrix(matrix));
    draw.set_default("object_id", instance.object.index() as u32 + 1);
    draw
}
