//! Reads the draws of a scene file that show a model with its own materials.
//!
//! Draws that name the same file in the same pose share its meshes and textures.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use glam::DMat4;
use qlpipe_api::{Blend, Numeric, Shader};
use qlpipe_lang::mir::Stages;

use super::draw::DrawPlan;
use super::placement::{AnimatedModel, ModelShader, PlacedModel, Placement};
use super::state::{self, Dynamic};
use super::{Resources, geometry, value};
use crate::error::{Error, Result};
use crate::framing::{Framing, Sphere};
use crate::load::{Look, Session, Settings, State};
use crate::model::{AlphaMode, Material, Model, Options, Purpose, Rig};
use crate::model_pass::{Backdrop, FixedState, MapTargets, MaterialOverrides};
use crate::node::{Keys, Node};
use crate::scene::{EntryId, PassId, Run, ScenePass, ShaderSpace, TargetId, TargetSize, Work};

/// The keys that only such a draw takes.
pub(super) const KEYS: &[&str] = &["normalize", "time", "variant"];

/// Whether a draw shows a model with its materials.
pub(super) fn has_materials(keys: Keys) -> Result<bool> {
    let is_built_in = keys.get("shader").is_none() && keys.get("mesh").is_some();
    Ok(keys.read("materials", Node::bool)?.unwrap_or(is_built_in))
}

/// All that decides what is loaded.
#[derive(PartialEq)]
struct Source {
    path: PathBuf,
    options: Options,
    /// How many seconds into its animation the model is at the scene's time 0.
    start: f32,
    is_mirrored: bool,
    overrides: MaterialOverrides,
}

struct ModelFile<'a> {
    source: Source,
    model: Model,
    rig: Option<Rig>,
    pose: Framing,
    plans: Vec<ModelPlan<'a>>,
}

/// One draw, from when it has been read until it is compiled.
struct ModelPlan<'a> {
    keys: Keys<'a>,
    placement: Placement,
    /// A stand-in for the states that its materials will have, for `alpha::premultiply`. Present if any blends or is lit.
    composited: Option<State>,
}

#[derive(Default)]
pub(super) struct Models<'a> {
    files: Vec<ModelFile<'a>>,
    /// For each pass, the names of the objects of its models, in the order of their ids.
    object_names: HashMap<PassId, Vec<String>>,
}

impl<'a> Models<'a> {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Reads a draw and its model, and returns the work of drawing it once.
    pub fn add(
        &mut self,
        session: &mut Session,
        resources: &mut Resources,
        (pass, entry): (PassId, EntryId),
        keys: Keys<'a>,
        shader: ModelShader,
    ) -> Result<Work> {
        let mut unsuited = geometry::KEYS.iter().chain(&["instances", "occlusion"]).filter(|&&key| key != "mesh");
        if let Some((key, node)) = unsuited.find_map(|key| Some((key, keys.get(key)?))) {
            return Err(node.key_error(format_args!("a model that is drawn with its materials takes no `{key}`")));
        }
        if shader.users().is_some_and(|shader| !shader.has_vertex_stage()) {
            return Err(keys
                .require("shader")?
                .error("the shader has no `@vertex` function, so it cannot draw a model"));
        }
        let matrix = keys.read("model", value::transform)?.unwrap_or(DMat4::IDENTITY);
        let written = keys.entries("uniforms")?.iter().map(|(name, _)| name.as_str());
        let names = written.chain(session.settings.uniforms.iter().map(|given| given.name.as_str()));
        let is_lit = !matches!(shader, ModelShader::Custom(_));
        let overrides = MaterialOverrides::new(&session.settings.look, names.filter(|_| is_lit));
        let file = self.load(session, keys, matrix.determinant() < 0.0, overrides)?;
        let file = &mut self.files[file];

        let (object_names, mesh) = (self.object_names.entry(pass).or_default(), keys.require("mesh")?.text()?);
        let first_id = object_names.len() as u32 + 1;
        object_names.extend(file.model.objects.iter().map(|object| match object.name.as_str() {
            "" => mesh.to_owned(),
            name => format!("{mesh}: {name}"),
        }));

        let normalizes = keys.read("normalize", Node::bool)?.unwrap_or(false);

        let mut given = HashMap::new();
        if let Some(shader) = shader.users() {
            let uniforms = resources.uniforms(session, (shader, Stages::DRAW), keys.entries("uniforms")?)?;
            uniforms.check_samples(&resources.passes[..pass.0], resources.passes.get(pass.0))?;
            given.insert(shader.path().to_owned(), Arc::new(uniforms));
        }
        let own = &resources.passes[pass.0];
        let formats = resources.color_formats(pass);
        // Floats hold light, for a later pass or a file of floats. The picture of any other file is for display.
        let numeric = formats.first().map(|format| format.numeric());
        let is_displayed = (own.draws_to(TargetId::PICTURE) && !session.settings.is_linear)
            || matches!(numeric, Some(Numeric::Unorm | Numeric::Srgb));
        let [blend, depth, cull] = ["blend", "depth", "cull"].map(|key| keys.get(key).is_some());
        let placement = Placement {
            pass,
            entry,
            origin: keys.node.map(|node| node.place.clone()),
            to_world: if normalizes { matrix * file.model.normalization() } else { matrix },
            shader,
            given,
            state: state::compiled(keys, &formats, own.samples, true)?,
            fixed: FixedState { blend, depth, cull },
            dynamic: Dynamic::read(keys)?,
            tone_maps: is_displayed,
            encodes_srgb: is_displayed && numeric != Some(Numeric::Srgb),
            backdrop: None,
            maps: None,
            first_id,
        };
        let composited = composited(&placement, &file.model);
        file.plans.push(ModelPlan { keys, placement, composited });
        let indices = file.model.instances.iter().map(|instance| file.model[instance.mesh].indices.len() as u64);
        Ok(Work { instances: file.model.instances.len() as u64, vertices: indices.sum(), ..Work::default() })
    }

    /// Loads a draw's model, unless an earlier draw has, and returns its position in `files`.
    fn load(
        &mut self,
        session: &mut Session,
        keys: Keys,
        is_mirrored: bool,
        overrides: MaterialOverrides,
    ) -> Result<usize> {
        let (name, start) = (keys.require("mesh")?, keys.read("time", Node::number)?.map(|time| time as f32));
        let mut options = geometry::model_options(session.settings, keys)?;
        options.time = start.map(|start| start + options.time.unwrap_or(0.0)).or(options.time);
        options.variant = keys.read("variant", Node::text)?.map(str::to_owned);
        let source =
            Source { path: geometry::path(name)?, options, start: start.unwrap_or(0.0), is_mirrored, overrides };
        let known = self.files.iter().position(|file| file.source == source).unwrap_or(self.files.len());
        if known == self.files.len() {
            session.note(&source.path);
            let loaded = Rig::load(Purpose::Picture, &source.path, &source.options);
            let (mut model, mut rig) = loaded.map_err(|failure| name.place.locate(failure))?;
            source.overrides.apply(&mut model, rig.as_mut());
            model.files.iter().for_each(|file| session.note(file));
            // Another pose of a file repeats its warnings, but another variant may have more.
            let earlier = self.files.iter().filter(|file| file.source.path == source.path);
            let told: HashSet<String> = earlier.flat_map(|file| &file.model.warnings).map(Error::to_string).collect();
            model.warnings.retain(|warning| !told.contains(&warning.to_string()));
            session.warn(model.warnings.clone());
            self.files.push(ModelFile { source, pose: model.framing(), model, rig, plans: Vec::new() });
        }
        Ok(known)
    }

    /// The bounding sphere of each draw in the world, without strays.
    pub fn extents(&self) -> Vec<Sphere> {
        let placed =
            self.files.iter().flat_map(|file| file.plans.iter().map(|plan| (file.pose, plan.placement.to_world)));
        placed.filter_map(|(pose, to_world)| pose.subject.transformed(to_world)).collect()
    }

    /// The states that they write their targets with, for [`alpha::premultiply`](super::alpha::premultiply) to read and
    /// change. Of shaders that premultiply their own colours, it gets only a copy.
    pub fn states(&mut self) -> impl Iterator<Item = (PassId, &mut State)> {
        self.files.iter_mut().flat_map(|file| &mut file.plans).flat_map(
            |ModelPlan { placement, composited, .. }| {
                let (pass, is_straight) = (placement.pass, matches!(placement.shader, ModelShader::Custom(_)));
                is_straight
                    .then_some(&mut placement.state)
                    .into_iter()
                    .chain(composited)
                    .map(move |state| (pass, state))
            },
        )
    }

    /// Gives each pass that has glass an earlier one, which draws what the glass refracts: the rest of its models. Those
    /// passes go at the end of the list, so that the scene file's keep their numbers.
    pub fn add_backdrops(&mut self, Resources { targets, passes, .. }: &mut Resources, runs: &mut Vec<Run>) {
        let mut backdrops = vec![None; passes.len()];
        for ModelFile { model, plans, .. } in &self.files {
            for Placement { pass: PassId(user), .. } in
                plans.iter().map(|plan| &plan.placement).filter(|it| it.is_lit())
            {
                let (None, Some(&(TargetId(first), _))) = (backdrops[*user], passes[*user].colors.first()) else {
                    continue;
                };
                let Some(backdrop) = Backdrop::if_needed(model, None, targets) else { continue };
                targets[backdrop.target.0].extent = targets[first].extent;
                let mut pass = backdrop.pass(&passes[*user]);
                pass.run_count = passes[*user].run_count;
                backdrops[*user] = Some((backdrop, PassId(passes.len())));
                passes.push(pass);
            }
        }
        for ModelPlan { placement, .. } in self.files.iter_mut().flat_map(|file| &mut file.plans) {
            placement.backdrop = backdrops[placement.pass.0].filter(|_| placement.is_lit());
        }
        let with_backdrop =
            |&run: &Run| backdrops[run.pass.0].map(|(_, pass)| Run { pass, ..run }).into_iter().chain([run]);
        *runs = runs.iter().flat_map(with_backdrop).collect();
    }

    /// Adds the targets and the pass of the dataset maps, and returns the name of each id. Only models have normals and
    /// ids, so it fails if the scene's camera sees other geometry, which the maps would lack.
    pub fn add_maps(
        &mut self,
        draws: &[DrawPlan],
        Resources { targets, passes, .. }: &mut Resources,
        runs: &mut Vec<Run>,
    ) -> Result<Vec<String>> {
        let is_seen = |PassId(pass): PassId| {
            let is_scaled = |&(TargetId(at), _): &(_, _)| matches!(targets[at].extent, TargetSize::Scaled(_));
            passes[pass].viewpoint.is_none() && passes[pass].colors.first().is_some_and(is_scaled)
        };
        if let Some(draw) =
            draws.iter().find(|it| is_seen(it.pass) && it.geometry.is_some() && it.state.depth.is_some())
        {
            let cause = "the depth, normal and id maps hold only models, and would lack this draw; \
                         give it a `mesh` and `materials = true`, or `depth = \"off\"` if it hides nothing";
            return Err(draw.keys.locate(Error::msg(cause)));
        }
        let plans = self.files.iter_mut().flat_map(|file| &mut file.plans);
        let seen: Vec<_> = plans.filter(|plan| is_seen(plan.placement.pass)).collect();
        let Some(source) = seen.first().map(|plan| plan.placement.pass) else {
            return Err(Error::msg(
                "the depth, normal and id maps need a pass that draws models with the scene's camera",
            ));
        };
        if let Some(other) = seen.iter().find(|plan| plan.placement.pass != source) {
            let cause = "the depth, normal and id maps show the models of one pass, but this one is in another";
            return Err(other.keys.locate(Error::msg(cause)));
        }
        let pass = PassId(passes.len());
        passes.push(ScenePass { area: passes[source.0].area, ..MapTargets::add(targets).pass() });
        runs.push(Run::once(pass));
        seen.into_iter().for_each(|plan| plan.placement.maps = Some(pass));
        Ok(self.object_names.remove(&source).unwrap_or_default())
    }

    /// Adds the draws to `resources.passes`, and returns the models that have an animation.
    pub fn compile(
        self,
        session: &Session,
        resources: &mut Resources,
        space: ShaderSpace,
        look: Look,
    ) -> Result<Vec<AnimatedModel>> {
        look.environment.iter().for_each(|path| session.note(path));
        let (mut animated, settings) = (Vec::new(), Arc::new(Settings { look, ..session.settings.clone() }));
        for ModelFile { source, model, rig, pose, plans } in self.files {
            let (keys, placements): (Vec<_>, Vec<_>) =
                plans.into_iter().map(|plan| (plan.keys, plan.placement)).unzip();
            let is_lit: Vec<bool> = placements.iter().map(Placement::is_lit).collect();
            let mut placed = PlacedModel::new(session.loader, &settings, space, placements);
            let duration = model.duration;
            // Each built-in shader takes the values that it declares. Those for a user's own shader may mean something
            // else, apart from the id.
            let groups = placed.draws(model, &mut |index, shader: &Shader| {
                let written =
                    keys[index].entries("uniforms")?.iter().filter(|(name, _)| is_lit[index] || name == "object_id");
                let declared = Vec::from_iter(written.filter(|(name, _)| shader.uniform_type(name).is_ok()).cloned());
                resources.uniforms(session, (shader, Stages::DRAW), &declared)
            });
            placed.fill(groups.map_err(|failure| keys[0].locate(failure))?, &mut resources.passes);
            for (index, keys) in keys.iter().enumerate() {
                placed.check_names(index, keys.entries("uniforms")?, &resources.passes)?;
            }
            let loaded = (pose, source.options.time.unwrap_or(0.0));
            animated.extend(rig.map(|rig| placed.animated(rig, source.start..duration, loaded)));
        }
        Ok(animated)
    }
}

fn composited(placement: &Placement, model: &Model) -> Option<State> {
    let is_blended = |material: &Material| {
        material.alpha_mode == AlphaMode::Blend || (placement.is_lit() && material.layers.transmission.is_some())
    };
    let blends = !placement.fixed.blend && model.materials.iter().any(is_blended);
    (blends || placement.is_lit()).then(|| {
        let mut state = placement.state.clone();
        state.targets.iter_mut().filter(|_| blends).for_each(|target| target.blend = Blend::PREMULTIPLIED);
        state
    })
}
