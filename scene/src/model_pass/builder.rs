//! Makes the passes that draw one pose of a model: the ground's shadow, the backdrop of its glass, the picture, and the
//! dataset maps.

use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, UVec4, Vec4};
use qlpipe_api::{Blend, ColorTarget, Compare, Depth, Format, Load, Samples, Shader};

use super::SettingsReader;
use super::draws::{Backdrop, ModelDraws, PassSetup, Shading};
use super::ground::Ground;
use crate::camera::DepthRange;
use crate::error::{Error, Result};
use crate::load::{Session, Settings, State};
use crate::model::Model;
use crate::scene::{Meaning, ScenePass, SceneTarget, Space, TargetId};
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
    backdrop: Option<Backdrop>,
    ground: Option<Ground>,
    draws: ModelDraws,
    uniforms: SettingsReader,
    /// From the file's coordinates to the world's.
    pub to_world: DMat4,
}

impl PassBuilder {
    /// `model` is the first pose. The targets that its passes need besides the picture and the maps are added to `targets`.
    pub fn new(
        session: &mut Session,
        uniforms: SettingsReader,
        (model, to_world): (&Model, DMat4),
        space: Space,
        targets: &mut Vec<SceneTarget>,
    ) -> Result<Self> {
        let Settings { shader, look, .. } = session.settings;
        let custom = shader.as_deref().map(|path| for_models(path, session.shader(path)?)).transpose()?;
        look.material_shader.as_deref().map(|path| for_models(path, session.material_shader(path)?)).transpose()?;
        let shows_glass = custom.is_none() && !look.is_clay;
        let backdrop =
            shows_glass.then(|| Backdrop::if_needed(model, Some(background(session.settings)), targets)).flatten();
        let ground =
            look.has_ground_shadow.then(|| Ground::new(look, model.extent().transformed(&to_world), space, targets));
        Ok(Self { custom, backdrop, ground, draws: ModelDraws::default(), uniforms, to_world })
    }

    /// Only the first pose needs its images.
    pub fn passes(&mut self, session: &Session, model: Model, space: Space) -> Result<Vec<ScenePass>> {
        let (settings, look) = (session.settings, &session.settings.look);
        let (compare, farthest) =
            if space.depth_range == DepthRange::Reversed { (Compare::Greater, 0.0) } else { (Compare::Less, 1.0) };
        let base = State { depth: Some(Depth { compare, write: true }), ..State::default() };
        let new_pass = |colors| ScenePass { depth: (None, Load::Clear(farthest)), ..ScenePass::new(colors) };
        let samples = settings.samples.unwrap_or(Samples::Eight);
        let blend = if self.custom.is_some() { Blend::ALPHA } else { Blend::REPLACE };
        let state =
            State { targets: vec![ColorTarget { blend, ..picture_format(settings).into() }], samples, ..base.clone() };
        let shading = self.custom.as_ref().map_or(Shading::Materials(look.material_shader.as_deref()), Shading::Custom);
        let surfaces = PassSetup { backdrop: self.backdrop, ..PassSetup::new(shading, state.clone()) };
        let map_state = State { targets: MAPS.map(|(_, format, _)| format.into()).to_vec(), ..base };
        let setups = [
            self.ground.as_ref().map(|_| Ground::setup()),
            surfaces.for_backdrop(),
            Some(surfaces),
            look.has_wireframe.then(|| PassSetup::new(Shading::Wireframe, state)),
            settings.has_maps.then(|| PassSetup::new(Shading::Maps, map_state)),
        ];
        let (to_space, tone_maps) = (space.matrix() * self.to_world, !settings.is_linear);
        let present = Vec::from_iter(setups.iter().flatten().map(|it| PassSetup { to_space, tone_maps, ..it.clone() }));
        let mut uniforms = |_, shader: &Shader| (self.uniforms)(session, shader).map(Arc::new);
        let mut draws = self.draws.draws(session, &mut uniforms, model, &present)?.into_iter();
        let [heights, behind, surfaces, wires, maps] =
            setups.map(|setup| setup.and_then(|it| Some((it.state, draws.next()?))));

        let mut passes = Vec::new();
        if let Some((ground, (_, heights))) = self.ground.as_ref().zip(heights) {
            passes.extend(ground.passes(session, &mut self.uniforms, space, heights.draws)?);
        }
        let picture = new_pass(vec![(TargetId::PICTURE, background(settings).into())]);
        let backdrop = self.backdrop.map(|backdrop| backdrop.pass(&picture));
        for (mut pass, (state, draws)) in backdrop.zip(behind).into_iter().chain(Some(picture).zip(surfaces)) {
            pass.draws.extend(
                self.ground
                    .as_ref()
                    .map(|ground| ground.draw(session, &mut self.uniforms, space, &state))
                    .transpose()?,
            );
            draws.append_to(&mut pass);
            passes.push(pass);
        }
        if let Some((picture, (_, wires))) = passes.last_mut().zip(wires) {
            wires.append_to(picture);
        }
        if let Some((_, maps)) = maps {
            let clears = [Vec4::ZERO.into(), Vec4::ZERO.into(), UVec4::ZERO.into()];
            passes.push(ScenePass { draws: maps.draws, ..new_pass((1..).map(TargetId).zip(clears).collect()) });
        }
        let draws = passes.iter_mut().flat_map(|pass| &mut pass.draws);
        draws.for_each(|draw| draw.set_default("unit_length", space.unit as f32));
        Ok(passes)
    }
}

/// What the picture is cleared to.
fn background(settings: &Settings) -> Vec4 {
    let given = settings.background.unwrap_or(Vec4::ZERO);
    let color = if settings.shader.is_some() { given.truncate() } else { given.truncate().map(srgb_to_linear) };
    (color * given.w).extend(given.w)
}

pub(super) fn picture_format(settings: &Settings) -> Format {
    match settings {
        Settings { is_deep: true, .. } => Format::Rgba32Float,
        Settings { shader: Some(_), .. } => Format::Rgba8,
        _ => Format::Rgba8Srgb,
    }
}

fn for_models(path: &Path, shader: Shader) -> Result<Shader> {
    let unsuited = || Error::new(path, "the shader has no `@vertex` function, so it cannot draw a model");
    Some(shader).filter(Shader::has_vertex_stage).ok_or_else(unsuited)
}
