//! Makes the passes that draw one pose of a model: the ground's shadow, the backdrop of its glass, the picture, and the
//! dataset maps.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, Vec4};
use qlpipe_api::{Blend, ColorTarget, Compare, Depth, DepthBias, Format, Load, Samples, Shader};

use super::SettingsReader;
use super::draws::ModelDraws;
use super::ground::Ground;
use super::maps::{self, MapTargets};
use super::setup::{Backdrop, PassSetup, Shading};
use crate::camera::DepthRange;
use crate::error::{Error, Result};
use crate::load::{Session, Settings, State};
use crate::model::Model;
use crate::scene::{ScenePass, SceneTarget, ShaderSpace, TargetId};
use crate::srgb::srgb_to_linear;

/// What every pose of a model is drawn with.
pub(super) struct PassBuilder {
    custom: Option<Shader>,
    backdrop: Option<Backdrop>,
    ground: Option<Ground>,
    maps: Option<MapTargets>,
    pub draws: ModelDraws,
    uniforms: SettingsReader,
    /// From the file's coordinates to the world's.
    pub to_world: DMat4,
}

impl PassBuilder {
    /// `model` is the first pose. The targets that its passes need besides the picture are added to `targets`.
    pub fn new(
        session: &mut Session,
        uniforms: SettingsReader,
        (model, to_world): (&Model, DMat4),
        space: ShaderSpace,
        targets: &mut Vec<SceneTarget>,
    ) -> Result<Self> {
        let Settings { shader, look, .. } = session.settings;
        let custom = shader.as_deref().map(|path| for_models(path, session.shader(path)?)).transpose()?;
        look.material_shader.as_deref().map(|path| for_models(path, session.material_shader(path)?)).transpose()?;
        let maps = session.settings.has_maps.then(|| MapTargets::add(targets));
        let shows_glass = custom.is_none();
        let backdrop =
            shows_glass.then(|| Backdrop::if_needed(model, Some(background(session.settings)), targets)).flatten();
        let ground =
            look.has_ground_shadow.then(|| Ground::new(look, model.extent().transformed(&to_world), space, targets));
        Ok(Self { custom, backdrop, ground, maps, draws: ModelDraws::default(), uniforms, to_world })
    }

    /// Only the first pose needs its images.
    pub fn passes(&mut self, session: &Session, model: Cow<'_, Model>, space: ShaderSpace) -> Result<Vec<ScenePass>> {
        let (settings, look) = (session.settings, &session.settings.look);
        let (compare, farthest) =
            if space.depth_range == DepthRange::Reversed { (Compare::Greater, 0.0) } else { (Compare::Less, 1.0) };
        let depth = Depth { compare, write: true };
        let depth_attachment = (None, Load::Clear(farthest));
        let samples = settings.samples.unwrap_or(Samples::Eight);
        let blend = if self.custom.is_some() { Blend::ALPHA } else { Blend::REPLACE };
        let targets = vec![ColorTarget { blend, ..picture_format(settings).into() }];
        let state = State { targets, samples, depth: Some(depth), ..State::default() };
        let shading = self.custom.as_ref().map_or(Shading::Materials(look.material_shader.as_deref()), Shading::Custom);
        let surfaces = PassSetup { backdrop: self.backdrop, ..PassSetup::new(shading, state.clone()) };

        let setups = [
            self.ground.as_ref().map(|_| Ground::setup()),
            surfaces.for_backdrop(),
            Some(surfaces),
            look.has_wireframe.then(|| PassSetup::new(Shading::Wireframe, wireframe_state(state, compare))),
            self.maps.map(|_| PassSetup::new(Shading::Maps, maps::state(depth))),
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
        let colors = vec![(TargetId::PICTURE, background(settings).into())];
        let picture = ScenePass { depth: depth_attachment, ..ScenePass::new(colors) };
        let backdrop = self.backdrop.map(|backdrop| backdrop.pass(&picture));
        for (mut pass, (state, draws)) in backdrop.zip(behind).into_iter().chain(Some(picture).zip(surfaces)) {
            pass.draws.extend(
                self.ground
                    .as_ref()
                    .map(|ground| ground.draw(session, &mut self.uniforms, space, &state))
                    .transpose()?,
            );
            pass.append(draws);
            passes.push(pass);
        }
        if let Some((picture, (_, wires))) = passes.last_mut().zip(wires) {
            picture.overlays = wires.draws.len();
            picture.append(wires);
        }
        if let Some((targets, (_, maps))) = self.maps.zip(maps) {
            passes.push(ScenePass { draws: maps.draws, depth: depth_attachment, ..targets.pass() });
        }
        let draws = passes.iter_mut().flat_map(|pass| &mut pass.draws);
        draws.for_each(|draw| draw.set_default("unit_length", space.unit as f32));
        Ok(passes)
    }
}

/// A wireframe draws each triangle again, blended over the finished picture. The bias lets it pass the depth test.
fn wireframe_state(picture: State, compare: Compare) -> State {
    State {
        targets: picture.targets.iter().map(|&target| ColorTarget { blend: Blend::PREMULTIPLIED, ..target }).collect(),
        depth: Some(Depth { compare, write: false }),
        depth_bias: DepthBias { constant: if compare == Compare::Greater { 64 } else { -64 }, slope: 0.0, clamp: 0.0 },
        ..picture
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
