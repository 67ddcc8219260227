//! Reads the draws of a scene file that show a model with its own materials.
//!
//! Draws that name the same file in the same pose share its meshes and textures.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use glam::DMat4;
use qlpipe_api::{Blend, Format, Numeric, Shader};
use qlpipe_lang::mir::Stages;

use super::placement::{AnimatedModel, ModelShader, PlacedModel, Placement};
use super::state::{self, Dynamic};
use super::{Resources, geometry, value};
use crate::error::{Error, Result};
use crate::framing::{Framing, Sphere};
use crate::load::{Look, Session, Settings, State};
use crate::model::{AlphaMode, Material, Model, Options, Purpose, Rig};
use crate::model_pass::{Backdrop, FixedState};
use crate::node::{Keys, Node};
use crate::scene::{EntryId, PassId, Run, Space, TargetId, Work};

/// What only such a draw takes.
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
    /// Stands for the states of its blended materials, and of all if they premultiply their own colours.
    composited: Option<State>,
}

#[derive(Default)]
pub(super) struct Models<'a>(Vec<ModelFile<'a>>);

impl<'a> Models<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
        let file = self.file(session, keys, matrix.determinant() < 0.0)?;
        let normalizes = keys.read("normalize", Node::bool)?.unwrap_or(false);

        let mut given = HashMap::new();
        if let Some(shader) = shader.users() {
            let uniforms = resources.uniforms(session, (shader, Stages::DRAW), keys.entries("uniforms")?)?;
            uniforms.check_samples(&resources.passes[..pass.0], resources.passes.get(pass.0))?;
            given.insert(shader.path().to_owned(), Arc::new(uniforms));
        }
        let own = &resources.passes[pass.0];
        let formats: Vec<Format> = own.colors.iter().map(|(id, _)| resources.targets[id.0].format).collect();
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
        };
        let composited = composited(&placement, &file.model);
        file.plans.push(ModelPlan { keys, placement, composited });
        let indices = file.model.instances.iter().map(|instance| file.model[instance.mesh].indices.len() as u64);
        Ok(Work { instances: file.model.instances.len() as u64, vertices: indices.sum(), ..Work::default() })
    }

    fn file(&mut self, session: &mut Session, keys: Keys, is_mirrored: bool) -> Result<&mut ModelFile<'a>> {
        let (name, start) = (keys.require("mesh")?, keys.read("time", Node::number)?.map(|time| time as f32));
        let mut options = geometry::model_options(session.settings, keys)?;
        options.time = start.map(|start| start + options.time.unwrap_or(0.0)).or(options.time);
        options.variant = keys.read("variant", Node::text)?.map(str::to_owned);
        let source = Source { path: geometry::path(name)?, options, start: start.unwrap_or(0.0), is_mirrored };
        let known = self.0.iter().position(|file| file.source == source).unwrap_or(self.0.len());
        if known == self.0.len() {
            session.note(&source.path);
            let loaded = Rig::load(Purpose::Picture, &source.path, &source.options);
            let (mut model, rig) = loaded.map_err(|failure| name.place.locate(failure))?;
            model.files.iter().for_each(|file| session.note(file));
            // Another pose of a file repeats its warnings, but another variant may have more.
            let earlier = self.0.iter().filter(|file| file.source.path == source.path);
            let told: HashSet<String> = earlier.flat_map(|file| &file.model.warnings).map(Error::to_string).collect();
            model.warnings.retain(|warning| !told.contains(&warning.to_string()));
            session.warn(model.warnings.clone());
            self.0.push(ModelFile { source, pose: model.framing(), model, rig, plans: Vec::new() });
        }
        Ok(&mut self.0[known])
    }

    /// The bounding sphere of each draw in the world, without strays.
    pub fn extents(&self) -> Vec<Sphere> {
        let placed = self.0.iter().flat_map(|file| file.plans.iter().map(|plan| (file.pose, plan.placement.to_world)));
        placed.filter_map(|(pose, to_world)| pose.subject.transformed(to_world)).collect()
    }

    /// The states that they write their targets with, for [`alpha::premultiply`](super::alpha::premultiply) to read and
    /// change. Of shaders that premultiply their own colours, it gets only a copy.
    pub fn states(&mut self) -> impl Iterator<Item = (PassId, &mut State)> {
        self.0.iter_mut().flat_map(|file| &mut file.plans).flat_map(|ModelPlan { placement, composited, .. }| {
            let (pass, is_straight) = (placement.pass, matches!(placement.shader, ModelShader::Custom(_)));
            is_straight.then_some(&mut placement.state).into_iter().chain(composited).map(move |state| (pass, state))
        })
    }

    /// Gives each pass that has glass an earlier one, which draws what the glass refracts: the rest of its models. Those
    /// passes go at the end of the list, so that the scene file's keep their numbers.
    pub fn add_backdrops(&mut self, Resources { targets, passes, .. }: &mut Resources, runs: &mut Vec<Run>) {
        let mut backdrops = vec![None; passes.len()];
        for ModelFile { model, plans, .. } in &self.0 {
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
        for ModelPlan { placement, .. } in self.0.iter_mut().flat_map(|file| &mut file.plans) {
            placement.backdrop = backdrops[placement.pass.0].filter(|_| placement.is_lit());
        }
        let with_backdrop =
            |&run: &Run| backdrops[run.pass.0].map(|(_, pass)| Run { pass, ..run }).into_iter().chain([run]);
        *runs = runs.iter().flat_map(with_backdrop).collect();
    }

    /// Adds the draws to `resources.passes`, and returns the models that have an animation.
    pub fn compile(
        self,
        session: &Session,
        resources: &mut Resources,
        space: Space,
        look: Look,
    ) -> Result<Vec<AnimatedModel>> {
        look.environment.iter().for_each(|path| session.note(path));
        let (mut animated, settings) = (Vec::new(), Arc::new(Settings { look, ..session.settings.clone() }));
        for ModelFile { source, model, rig, pose, plans } in self.0 {
            let (keys, placements): (Vec<_>, Vec<_>) =
                plans.into_iter().map(|plan| (plan.keys, plan.placement)).unzip();
            let mut placed = PlacedModel::new(session.loader, &settings, space, placements);
            let duration = model.duration;
            // Each built-in shader takes the values that it has a use for.
            let groups = placed.draws(model, &mut |index, shader: &Shader| {
                let written = keys[index].entries("uniforms")?.iter();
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
