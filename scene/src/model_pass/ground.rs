//! The soft shadow under a model: the passes that run the shaders in `model/ground/`.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DMat4, DQuat, DVec3, Mat4, UVec2, Vec4, vec2};
use qlpipe_api::{Blend, ColorTarget, Cull, Draw, Filter, Format, Mesh, Mipmaps, Sampler, Topology, Wrap};

use super::SettingsReader;
use super::setup::{PassSetup, Shading};
use crate::error::Result;
use crate::framing::{Aabb, Outline, Sphere};
use crate::load::{Look, Session, State};
use crate::scene::{AutoUniform, SceneDraw, ScenePass, SceneTarget, Semantic, ShaderSpace, TargetId, TargetSize};

const HEIGHTS: Format = Format::Rgba32Float;
const OCCLUSION: Format = Format::R32Float;

/// Of both targets, in texels.
const SIDE: u32 = 256;

/// How far the shadow spreads beyond the model, in radii of the model.
const REACH: f64 = 0.4;

/// Above any model, in the ground's space.
const SKY: f32 = 1e6;

/// A square under the subject, at right angles to the world's vertical.
pub(super) struct Ground {
    /// Turns +z into the vertical.
    rotation: DQuat,
    /// Its height in the world. It is fixed at the first pose, so that a model can jump.
    level: f64,
    heights: TargetId,
    occlusion: TargetId,
}

impl Ground {
    /// Adds its targets to `targets`. `bounds` is around the model, in the world.
    pub fn new(look: &Look, bounds: Aabb, space: ShaderSpace, targets: &mut Vec<SceneTarget>) -> Self {
        let rotation = look.upright() * DQuat::from_rotation_x(-FRAC_PI_2);
        let (up, subject) = (rotation * DVec3::Z, space.framing.subject);
        let height = |corner| up.dot(corner);
        // The box also holds the strays that the subject leaves out.
        let level =
            bounds.corners().map(height).fold(f64::INFINITY, f64::min).max(up.dot(subject.center) - subject.radius);
        let mut add = |name, format| {
            let mut target = SceneTarget::new(name, format, Semantic::Values);
            (target.extent, target.mipmaps) = (TargetSize::Fixed(UVec2::splat(SIDE)), Some(Mipmaps::None));
            targets.push(target);
            TargetId(targets.len() - 1)
        };
        Self { rotation, level, heights: add("ground_heights", HEIGHTS), occlusion: add("ground_occlusion", OCCLUSION) }
    }

    /// How the model is drawn for [`passes`](Self::passes).
    pub fn setup() -> PassSetup<'static> {
        PassSetup::new(Shading::Heights, State { targets: vec![HEIGHTS.into()], ..State::default() })
    }

    fn to_space(&self, space: ShaderSpace) -> DMat4 {
        let (up, subject) = (self.rotation * DVec3::Z, space.framing.subject);
        let center = subject.center + up * (self.level - up.dot(subject.center));
        let scale = DVec3::splat(subject.radius * (1.0 + REACH) / space.unit);
        DMat4::from_scale_rotation_translation(scale, self.rotation, (center - space.origin) / space.unit)
    }

    /// The passes that find the shadow, given the model's `draws` for [`setup`](Self::setup).
    pub fn passes(
        &self,
        session: &Session,
        uniforms: &mut SettingsReader,
        space: ShaderSpace,
        draws: Vec<SceneDraw>,
    ) -> Result<[ScenePass; 2]> {
        let to_ground = self.to_space(space).inverse().as_mat4();
        let mut heights = ScenePass { draws, ..ScenePass::new(vec![(self.heights, Vec4::splat(SKY).into())]) };
        heights.draws.iter_mut().for_each(|draw| draw.set_default("to_ground", to_ground));

        let state = State { targets: vec![OCCLUSION.into()], ..State::default() };
        let mut draw =
            sampling_draw(session, uniforms, "model/ground/occlusion.ql", state, ("heights", self.heights, HEIGHTS))?;
        draw.set_default("reach", (REACH / (1.0 + REACH)) as f32);
        Ok([heights, ScenePass { draws: vec![draw], ..ScenePass::new(vec![(self.occlusion, Vec4::ZERO.into())]) }])
    }

    /// The draw of the shadow in a pass with this state. It must come before the model's.
    pub fn draw(
        &self,
        session: &Session,
        uniforms: &mut SettingsReader,
        space: ShaderSpace,
        pass: &State,
    ) -> Result<SceneDraw> {
        let targets =
            pass.targets.iter().map(|&target| ColorTarget { blend: Blend::PREMULTIPLIED, ..target }).collect();
        let state = State { targets, samples: pass.samples, cull: Cull::Back, ..State::default() };
        let texture = ("ground_occlusion", self.occlusion, OCCLUSION);
        let mut draw = sampling_draw(session, uniforms, "model/ground/shadow.ql", state, texture)?;
        draw.set_default("from_ground", self.to_space(space).as_mat4());
        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, 1.0)];
        Ok(draw.with_mesh(&Mesh::new(Topology::TriangleStrip).attribute("corner", &corners)))
    }
}

/// Adds the shadow to the outline of a model, if the look has one. Its faint edge is left to the picture's margin.
pub(super) fn with_shadow(outline: Outline, look: &Look, subject: Sphere) -> Outline {
    if !look.has_ground_shadow {
        return outline;
    }
    let (upright, casters) = (look.upright(), Outline::of(outline.points().to_vec(), 2048));
    let (up, sides) = (upright * DVec3::Y, (0..8).map(|step| DQuat::from_rotation_y(FRAC_PI_4 * f64::from(step))));
    let sides: Vec<DVec3> = sides.map(|turn| upright * turn * DVec3::X).collect();
    let level = casters.points().iter().map(|&point| up.dot(point)).fold(f64::INFINITY, f64::min);
    let shadow = casters.points().iter().flat_map(|&point| {
        let height = up.dot(point) - level;
        sides.iter().map(move |&side| point - height * up + height.min(0.5 * REACH * subject.radius) * side)
    });
    outline.union(&Outline::of(shadow.collect(), Outline::MAX_POINTS))
}

/// A draw of a built-in shader that reads one target.
fn sampling_draw(
    session: &Session,
    uniforms: &mut SettingsReader,
    file: &str,
    state: State,
    (name, target, format): (&str, TargetId, Format),
) -> Result<SceneDraw> {
    let textures = vec![(name.to_owned(), format, Sampler::new(Filter::Bilinear, Wrap::Clamp))];
    let [draw]: [Draw; 1] = session.loader.built_in_draws([(file, State { textures, ..state })])?;
    let given = uniforms(session, draw.pipeline().shader())?;
    let mut draw = given.apply(draw, Mat4::IDENTITY)?;
    draw.set_automatic(name, AutoUniform::Target(target));
    draw.uniforms.hidden = ["reach", "from_ground"].map(str::to_owned).into();
    Ok(draw)
}
