//! Gives each mesh of a model a draw for each pass: its pipeline, its textures, its material's factors and its light.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{Mat3, Mat4};
use qlpipe_api::{
    Blend, BlendComponent, BlendFactor, BlendOperation, ColorTarget, Cull, Depth, Draw, Filter, Format, Pipeline,
    Rasterization, Sampler, Samples, Scalar, Shader, Texture, Value, Wrap,
};
use qlpipe_lang::mir::Stages;

use super::factors::{self, Factors};
use super::setup::{Backdrop, PassSetup, ReadUniforms, Shading};
use super::textures::{TextureKey, Textures};
use super::variant::{PassFeatures, UvSets, Variant};
use super::{environment, lamps};
use crate::error::Result;
use crate::framing::greatest_scale;
use crate::load::{Session, State, built_in};
use crate::model::{AlphaMode, Material, Mesh, Model, TextureSlot, Topology};
use crate::scene::{AutoUniform, GivenUniforms, SceneDraw, is_used};

/// A mesh's draw, so far without its geometry and its place.
pub(super) struct DrawTemplate {
    pub draw: SceneDraw,
    pub is_translucent: bool,
}

/// A template before its pipeline is compiled and its textures are made.
struct Plan<'a> {
    mesh: &'a Mesh,
    setup: &'a PassSetup<'a>,
    shader: Shader,
    hidden: Arc<[String]>,
    variant: Variant,
    state: State,
    is_translucent: bool,
    textures: Vec<(&'static str, TextureKey)>,
    given: Arc<GivenUniforms>,
}

/// The textures and the light that all passes and poses of one model share.
#[derive(Default)]
pub(super) struct MaterialDraws {
    textures: Textures,
    environment: Option<Texture>,
    /// Fixed at the first pose, so that a moving lamp does not change the brightness of the others.
    lamp_scale: Option<f32>,
}

/// Each shader with its hidden uniforms, by its file, its variant and whether it draws points.
type Shaders<'a> = HashMap<(&'a Path, Variant, bool), (Shader, Arc<[String]>)>;

impl MaterialDraws {
    /// Has the next templates take the environment that their settings name.
    pub fn forget_environment(&mut self) {
        self.environment = None;
    }

    /// For each setup, the template of each mesh that it draws.
    pub fn templates(
        &mut self,
        session: &Session,
        uniforms: ReadUniforms<'_>,
        model: &Model,
        setups: &[PassSetup<'_>],
    ) -> Result<Vec<Vec<Option<DrawTemplate>>>> {
        let mut shaders = Shaders::new();
        let pairs = (0..setups.len()).flat_map(|at| model.meshes.iter().map(move |mesh| (at, mesh)));
        let plans = pairs.map(|(at, mesh)| {
            self.plan(session, &mut |shader| uniforms(at, shader), &mut shaders, (model, mesh), &setups[at])
        });
        let plans = plans.collect::<Result<Vec<_>>>()?;

        // Compiling, making textures and prefiltering take most of a thumbnail's time, and are independent.
        let wanted: Vec<_> = plans.iter().flatten().map(|plan| (&plan.shader, &plan.state)).collect();
        let keys = plans.iter().flatten().flat_map(|plan| &plan.textures).map(|&(_, key)| key).collect();
        let (loader, look, memory) = (session.loader, &session.settings.look, &session.settings.memory);
        let unread = look.environment.as_deref().filter(|_| self.environment.is_none());
        unread.iter().for_each(|path| session.note(path));
        let (pipelines, (textures, environment)) = rayon::join(
            || loader.pipelines(&wanted),
            || {
                rayon::join(
                    || self.textures.make(model, keys),
                    || unread.map(|path| environment::load(loader, path, memory)),
                )
            },
        );
        textures?;
        self.environment = environment.transpose()?.or(self.environment.take());

        let (mut pipelines, mut templates) = (pipelines?.into_iter(), Vec::new());
        for (setup, plans) in setups.iter().zip(plans.chunks(model.meshes.len())) {
            let light = self.light(session, model, setup)?;
            let ready = plans.iter().map(|plan| plan.as_ref().and_then(|plan| Some((plan, pipelines.next()?))));
            let made =
                ready.map(|it| it.map(|(plan, pipeline)| self.template(plan, &pipeline, model, &light)).transpose());
            templates.push(made.collect::<Result<_>>()?);
        }
        Ok(templates)
    }

    /// `None` if the pass leaves the mesh out.
    fn plan<'a>(
        &self,
        session: &Session<'a>,
        uniforms: &mut dyn FnMut(&Shader) -> Result<Arc<GivenUniforms>>,
        shaders: &mut Shaders<'a>,
        (model, mesh): (&Model, &'a Mesh),
        setup: &'a PassSetup<'a>,
    ) -> Result<Option<Plan<'a>>> {
        let (material, look) = (&model[mesh.material], &session.settings.look);
        let features = PassFeatures {
            has_environment: look.environment.is_some(),
            has_lamps: !model.lights.is_empty(),
            is_clay: look.is_clay,
            is_multisampled: setup.state.samples != Samples::One,
            has_backdrop: setup.backdrop.is_some(),
            is_backdrop: matches!(setup.shading, Shading::Backdrop(_)),
            encodes_srgb: setup.encodes_srgb,
        };
        let lit = Variant::for_picture(mesh, material, features);
        let (user_file, file, variant) = match setup.shading {
            Shading::Backdrop(_) if lit.is_glass() => return Ok(None),
            Shading::Wireframe if mesh.topology != Topology::Triangles => return Ok(None),
            Shading::Materials(user_file) | Shading::Backdrop(user_file) => (user_file, lit.shader_file(), lit),
            Shading::Custom(_) => (None, "", Variant::default()),
            Shading::Maps => (None, "model/maps.ql", lit.for_maps()),
            Shading::Wireframe => (None, "model/wireframe.ql", Variant::default()),
            Shading::Heights => (None, "model/ground/heights.ql", Variant::default()),
        };
        let key = (user_file.unwrap_or(Path::new(file)), variant, mesh.topology == Topology::Points);
        let (shader, hidden) = match (setup.shading, shaders.get(&key)) {
            (Shading::Custom(shader), _) => (shader.clone(), Arc::default()),
            (_, Some(known)) => known.clone(),
            (_, None) => {
                let path = user_file.map_or_else(|| built_in(Path::new(file)), Path::to_owned);
                let shader = session.specialised_shader(&path, &variant.source())?;
                let hidden = variant.hidden_uniforms(&shader, mesh.topology).into();
                shaders.entry(key).or_insert((shader, hidden)).clone()
            }
        };
        let is_translucent = match setup.shading {
            Shading::Custom(_) => material.alpha_mode == AlphaMode::Blend,
            _ if variant.is_glass() && setup.backdrop.is_some_and(|backdrop| backdrop.background.is_none()) => true,
            _ => variant.is_translucent(),
        };
        let given = uniforms(&shader)?;
        let state = State { textures: given.textures.clone(), ..state(setup, is_translucent) };
        let mut plan =
            Plan { mesh, setup, shader, hidden, variant, state, is_translucent, textures: Vec::new(), given };
        plan.choose_textures(material, |key| self.textures.format(model, key));
        Ok(Some(plan))
    }

    /// The uniforms of material shaders that are the same for every material.
    fn light(&mut self, session: &Session, model: &Model, setup: &PassSetup<'_>) -> Result<Factors> {
        let mut light = vec![("tone_mapping", setup.tone_maps.into())];
        if let Some(map) = &self.environment {
            let rotation = Mat3::from_quat(session.settings.look.upright().inverse().as_quat());
            light.extend([("environment", map.into()), ("environment_rotation", rotation.into())]);
            light.push(("diffuse_environment", environment::diffuse_level(map)?.into()));
        } else if !model.lights.is_empty() {
            light.push(("lamp_scale", (*self.lamp_scale.get_or_insert_with(|| lamps::scale_for_studio(model))).into()));
        }
        light.extend((!model.lights.is_empty()).then(|| ("lamps", lamps::list(model, setup.matrix(model)))));
        Ok(light)
    }

    fn template(&self, plan: &Plan<'_>, pipeline: &Pipeline, model: &Model, light: &Factors) -> Result<DrawTemplate> {
        let (&Plan { mesh, setup, is_translucent, .. }, material) = (plan, &model[plan.mesh.material]);
        let pipeline = pipeline.with_rasterization(rasterization(setup, material))?;
        let mut draw = plan.given.apply(Draw::new(&pipeline), Mat4::IDENTITY)?;
        draw.uniforms.hidden = plan.hidden.clone();
        plan.textures.iter().for_each(|&(name, key)| draw.set_default(name, &self.textures[key]));
        let mut values = factors::core(mesh, material);
        // A user's own shader may mean something else by the other names.
        if !matches!(setup.shading, Shading::Custom(_)) {
            values.extend(factors::layers(&material.layers, greatest_scale(setup.to_space)));
            values.extend(light.iter().cloned());
            let mut transforms: Vec<Mat3> = UvSets::of(mesh, material).transforms.into_iter().map(Mat3::from).collect();
            transforms.truncate(plan.variant.transform_count);
            transforms.resize(transforms.len().max(1), Mat3::IDENTITY);
            values.push(("uv_transforms", Value::from(transforms)));
        }
        if let Some(backdrop) = plan.backdrop() {
            draw.set_automatic("backdrop", AutoUniform::Target(backdrop.target));
            values.push(("backdrop_color", backdrop.background.unwrap_or_default().into()));
        }
        values.into_iter().for_each(|(name, value)| draw.set_default(name, value));
        Ok(DrawTemplate { draw, is_translucent })
    }
}

impl Plan<'_> {
    fn backdrop(&self) -> Option<Backdrop> {
        self.setup.backdrop.filter(|_| self.variant.is_glass())
    }

    fn choose_textures(&mut self, material: &Material, format: impl Fn(TextureKey) -> Format) {
        let is_custom = matches!(self.setup.shading, Shading::Custom(_));
        let is_open = |name: &str| is_used(&self.shader, Stages::DRAW, name) && !self.given.has(name);
        let slots = if is_custom { &TextureSlot::CORE[..] } else { &TextureSlot::ALL };
        for &slot in slots.iter().filter(|slot| is_open(slot.uniform())) {
            // A user's own shader writes colours with no sRGB encoding, so its textures are not decoded either.
            let texture = material.texture(slot).filter(|_| is_custom || self.variant.samples(slot));
            let (key, sampler) = TextureKey::of(texture, slot.is_srgb() && !is_custom);
            self.state.textures.push((slot.uniform().to_owned(), format(key), sampler));
            self.textures.push((slot.uniform(), key));
        }
        let lights = [
            ("environment", environment::FORMAT, Filter::Trilinear),
            ("diffuse_environment", environment::FORMAT, Filter::Bilinear),
            ("backdrop", Backdrop::FORMAT, Filter::Trilinear),
        ];
        for (name, format, filter) in lights.into_iter().filter(|(name, ..)| !is_custom && is_open(name)) {
            self.state.textures.push((name.to_owned(), format, Sampler::new(filter, Wrap::Clamp)));
        }
    }
}

/// Culling is left to [`rasterization`], so that materials with one side and with two share their code.
fn state(PassSetup { shading, state, fixed, .. }: &PassSetup<'_>, is_translucent: bool) -> State {
    let least =
        BlendComponent { operation: BlendOperation::Min, ..BlendComponent::sum(BlendFactor::One, BlendFactor::One) };
    let blend = |target: ColorTarget| match shading {
        Shading::Heights => Blend::both(least),
        _ if !is_translucent || fixed.blend || target.format.scalar() != Scalar::F32 => target.blend,
        Shading::Custom(_) => Blend::ALPHA,
        _ => Blend::PREMULTIPLIED,
    };
    State {
        targets: state.targets.iter().map(|&target| ColorTarget { blend: blend(target), ..target }).collect(),
        depth: state.depth.map(|depth| Depth { write: depth.write && (fixed.depth || !is_translucent), ..depth }),
        cull: Cull::None,
        ..state.clone()
    }
}

fn rasterization(PassSetup { shading, state, fixed, .. }: &PassSetup<'_>, material: &Material) -> Rasterization {
    let cull = if material.double_sided || matches!(shading, Shading::Heights) { Cull::None } else { Cull::Back };
    let cull = if fixed.cull { state.cull } else { cull };
    Rasterization { cull, depth_bias: state.depth_bias, ..Rasterization::default() }
}
