//! Makes the passes that draw one pose of a model: the picture's, and that of the dataset maps.

use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, UVec4, Vec4};
use qlpipe_api::{Compare, Depth, Format, Load, Mesh, Samples, Shader};

use super::geometry;
use super::materials::{MaterialDraws, Shading};
use crate::camera::DepthRange;
use crate::error::{Error, Result};
use crate::load::{Session, Settings, State};
use crate::model::{self, AlphaMode, Instance, Model};
use crate::scene::{Meaning, SceneDraw, ScenePass, SortableMesh, Space, TargetId, Translucent};
use crate::srgb::srgb_to_linear;

/// The targets that follow the picture, in the order of the outputs of `model/maps.ql`.
pub(super) const MAPS: [(&str, Format, Meaning); 3] = [
    ("depth", Format::R32Float, Meaning::Distance),
    ("normals", Format::Rgba32Float, Meaning::Direction),
    ("ids", Format::R32Uint, Meaning::Values),
];

/// What every pose of a model is drawn with.
pub(super) struct PassBuilder {
    custom: Option<Shader>,
    material_draws: MaterialDraws,
}

impl PassBuilder {
    pub fn new(session: &mut Session) -> Result<Self> {
        let custom = session.settings.shader.as_deref().map(|path| custom_shader(session, path)).transpose()?;
        Ok(Self { custom, material_draws: MaterialDraws::default() })
    }

    /// The picture's pass, and then that of the maps if they are wanted. Only the first pose needs its images.
    pub fn passes(&mut self, session: &Session, mut model: Model, space: Space) -> Result<Vec<ScenePass>> {
        let (settings, Self { custom, material_draws }) = (session.settings, self);
        let samples = settings.samples.unwrap_or(Samples::Eight);
        let (compare, farthest) =
            if space.depth_range == DepthRange::Reversed { (Compare::Greater, 0.0) } else { (Compare::Less, 1.0) };
        let base = State { depth: Some(Depth { compare, write: true }), ..State::default() };
        let new_pass = |colors| ScenePass { depth: (None, Load::Clear(farthest)), ..ScenePass::new(colors) };
        let state = State { targets: vec![picture_format(settings).into()], samples, ..base.clone() };
        let color_draws =
            material_draws.draws(session, &model, custom.as_ref().map_or(Shading::BuiltIn, Shading::Custom), &state)?;
        let state = State { targets: MAPS.map(|(_, format, _)| format.into()).to_vec(), ..base };
        let map_draws =
            settings.has_maps.then(|| material_draws.draws(session, &model, Shading::Maps, &state)).transpose()?;

        let is_blended = |mesh: &model::Mesh| model[mesh.material].alpha_mode == AlphaMode::Blend;
        let mut sortable = |mesh| Arc::new(SortableMesh::new(mesh, material_draws.digests.of(&model, mesh)));
        let blended: Vec<_> = model.meshes.iter().map(|mesh| is_blended(mesh).then(|| sortable(mesh))).collect();
        model.images = Vec::new();
        let to_space =
            DMat4::from_scale(DVec3::splat(1.0 / space.unit)) * DMat4::from_translation(model.offset - space.origin);
        let custom_meshes = custom.as_ref().map(|shader| custom_meshes(&model, shader, to_space)).transpose()?;
        let Model { meshes, materials, instances, .. } = &mut model;
        let convert = |mesh: &mut model::Mesh| geometry::for_built_in(mesh, &materials[mesh.material.index()]);
        let meshes: Vec<Mesh> = meshes.iter_mut().map(convert).collect();

        let background = settings.background.unwrap_or(Vec4::ZERO);
        let color = if custom.is_some() { background.truncate() } else { background.truncate().map(srgb_to_linear) };
        let mut picture = new_pass(vec![(TargetId::PICTURE, (color * background.w).extend(background.w).into())]);
        for (index, instance) in instances.iter().enumerate() {
            let (at, matrix) = (instance.mesh.index(), to_space * instance.matrix.as_dmat4());
            let mesh = custom_meshes.as_ref().map_or(&meshes[at], |own| &own[index]);
            if let Some(primitives) = blended[at].clone() {
                picture.translucent.push(Translucent { draw: index, mesh: mesh.clone(), matrix, primitives });
            }
            picture.draws.push(instance_draw(&color_draws[at], mesh, instance, matrix, space));
        }
        let maps = map_draws.map(|map_draws| {
            let clears = [Vec4::ZERO.into(), Vec4::ZERO.into(), UVec4::ZERO.into()];
            let mut pass = new_pass((1..).map(TargetId).zip(clears).collect());
            pass.draws.extend(instances.iter().map(|instance| {
                let at = instance.mesh.index();
                instance_draw(&map_draws[at], &meshes[at], instance, to_space * instance.matrix.as_dmat4(), space)
            }));
            pass
        });
        Ok(std::iter::once(picture).chain(maps).collect())
    }
}

pub(super) fn picture_format(settings: &Settings) -> Format {
    match settings {
        Settings { is_deep: true, .. } => Format::Rgba32Float,
        Settings { shader: Some(_), .. } => Format::Rgba8,
        _ => Format::Rgba8Srgb,
    }
}

fn custom_shader(session: &mut Session, path: &Path) -> Result<Shader> {
    let shader = session.shader(path)?;
    let unsuited = || Error::new(path, "the shader has no `@vertex` function, so it cannot draw a model");
    Some(shader).filter(Shader::has_vertex_stage).ok_or_else(unsuited)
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

fn instance_draw(template: &SceneDraw, mesh: &Mesh, instance: &Instance, matrix: DMat4, space: Space) -> SceneDraw {
    let mut draw = template.clone().with_mesh(mesh);
    draw.set_default("model", matrix.as_mat4());
    draw.set_default("normal_matrix", geometry::normal_matrix(matrix));
    draw.set_default("object_id", instance.object.index() as u32 + 1);
    draw.set_default("unit_length", space.unit as f32);
    draw
}
