//! Reads the targets, dispatches and draws of a scene file's passes, and checks them against each other.

use std::collections::HashSet;
use std::path::Path;

use glam::{DMat4, UVec2};
use qlpipe_api::{Samples, Shader};
use qlpipe_lang::mir::Stages;

use super::attachments::AttachmentReader;
use super::buffers::Buffers;
use super::dispatch::DispatchPlan;
use super::draw::DrawPlan;
use super::geometry::{self, Meshes};
use super::models::{self, Models};
use super::passes::PassList;
use super::placement::ModelShader;
use super::plan::ScenePlan;
use super::state::{self, Dynamic};
use super::{Resources, camera, origin, targets, value};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Look, Session};
use crate::node::{Keys, Node};
use crate::scene::{
    EntryId, Layer, PassId, Phase, Run, ScenePass, SceneTarget, ShaderSpace, SharedCamera, TargetId, Work, derived_from,
};

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);

/// A draw or a dispatch, of which only the shader has been read.
pub(super) struct Entry<'a> {
    pub pass: PassId,
    pub phase: Phase,
    pub keys: Keys<'a>,
    pub shader: Shader,
}

/// The next pass, with its targets. Its shaders give the buffers their types.
fn read_pass<'a>(
    session: &Session<'a>,
    resources: &mut Resources,
    root: Keys,
    keys: Keys,
    entries: &[Entry<'a>],
) -> Result<ScenePass> {
    for entry in entries {
        resources.buffers.resolve_all(session, &entry.shader, entry.keys.entries("uniforms")?)?;
    }
    let (targets, earlier, background) = (&resources.targets, &resources.passes, session.settings.background);
    let (mut reader, mut stored_by_draws) =
        (AttachmentReader { root, targets, earlier, background, stores: Vec::new() }, Vec::new());
    for Entry { phase, keys, shader, .. } in entries {
        let stages = if *phase == Phase::Draws { Stages::DRAW } else { Stages::DISPATCH };
        for (target, node, keeps) in resources.stored_targets(session, (shader, stages), keys.entries("uniforms")?)? {
            reader.add_store(target, *phase, keeps)?;
            stored_by_draws.extend((*phase == Phase::Draws).then_some((target, node)));
        }
    }
    let pass = reader.pass(keys)?;
    match stored_by_draws.into_iter().find(|&(target, _)| pass.draws_to(target)) {
        Some((_, node)) => {
            Err(node.error("the pass draws to this target, so its draws cannot have it as a storage image"))
        }
        None => Ok(pass),
    }
}

/// Fails if a pass draws the layer of its iteration, and in this run there is no such layer.
fn check_layer(resources: &Resources, run: Run, keys: Keys) -> Result<()> {
    let pass = &resources.passes[run.pass.0];
    if pass.layer != Layer::Iteration {
        return Ok(());
    }
    let node = keys.require("layer")?;
    let iteration = run.iteration.ok_or_else(|| node.error("the pass does not `repeat`, so it has no iteration"))?;
    let mut targets = pass.targets().map(|id| &resources.targets[id.0]);
    match targets.find(|target| target.has_layers() && target.layers <= iteration) {
        Some(SceneTarget { name, layers, .. }) => {
            Err(node.error(format_args!("the pass has more iterations than the {layers} layers of `{name}`")))
        }
        None => Ok(()),
    }
}

pub(super) struct Reader<'r, 'a, 's> {
    session: &'r mut Session<'s>,
    root: Keys<'a>,
    resources: Resources,
    meshes: Meshes,
    dispatches: Vec<DispatchPlan<'a>>,
    draws: Vec<DrawPlan<'a>>,
    models: Models<'a>,
    /// The sum for the draws and dispatches that have been read.
    work: Work,
}

impl<'r, 'a, 's: 'a> Reader<'r, 'a, 's> {
    /// Reads the targets of every pass and the type of every buffer first, since a draw may refer to later ones.
    pub fn new(
        session: &'r mut Session<'s>,
        root: Keys<'a>,
        PassList { passes, runs }: &PassList,
        entries: &[Entry<'a>],
    ) -> Result<Self> {
        let mut resources = Resources::default();
        resources.targets = targets::declare(root, session.settings)?;
        resources.buffers = Buffers::declare(session, root, &resources.targets)?;
        for (index, &keys) in passes.iter().enumerate() {
            let own = &entries[entries.partition_point(|entry| entry.pass.0 < index)..];
            let pass = read_pass(
                session,
                &mut resources,
                root,
                keys,
                &own[..own.partition_point(|entry| entry.pass.0 == index)],
            )?;
            resources.passes.push(ScenePass { run_count: 0, ..pass });
        }
        for &run in runs {
            resources.passes[run.pass.0].run_count += 1;
            check_layer(&resources, run, passes[run.pass.0])?;
        }
        let is_drawn = |name: &str| {
            let id = resources.targets.iter().position(|target| target.name == name);
            id.is_some_and(|id| resources.passes.iter().any(|pass| pass.writes(TargetId(id))))
        };
        if let Some((name, node)) = root.entries("target")?.iter().find(|(name, _)| !is_drawn(name)) {
            return Err(node.key_error(format_args!("no pass draws to `{name}`")));
        }
        let mut reader = Self {
            session,
            root,
            resources,
            meshes: Meshes::default(),
            dispatches: Vec::new(),
            draws: Vec::new(),
            models: Models::default(),
            work: Work::default(),
        };
        let mut multisampled = HashSet::new();
        for (index, &keys) in passes.iter().enumerate() {
            let samples = reader.samples(index, keys)?;
            let Resources { passes, targets, .. } = &mut reader.resources;
            passes[index].samples = samples;
            for TargetId(target) in passes[index].targets().filter(|_| samples != Samples::One) {
                let is_continued = !multisampled.insert(target) || passes[index].run_count > 1;
                targets[target].keeps_samples |= is_continued && !targets[target].has_layers();
            }
        }
        Ok(reader)
    }

    /// The picture's passes take their samples from the settings and the top of the file.
    fn samples(&self, index: usize, pass: Keys) -> Result<Samples> {
        let count =
            |node: &Node| node.count().ok().and_then(Samples::from_count).ok_or_else(|| node.expected("1, 4 or 8"));
        let (own, shared) = (pass.read("samples", count)?, self.root.read("samples", count)?);
        let draws_picture = self.resources.passes[index].draws_to(TargetId::PICTURE);
        Ok(if draws_picture { self.session.settings.samples.or(own).or(shared) } else { own }.unwrap_or_default())
    }

    fn size(&self) -> Result<UVec2> {
        Ok(self.session.settings.picture_size().or(self.root.read("size", targets::size)?).unwrap_or(DEFAULT_SIZE))
    }

    pub fn add_dispatch(&mut self, index: usize, keys: Keys<'a>, shader: Shader) -> Result<()> {
        let plan = DispatchPlan::read(self.session, &mut self.resources, PassId(index), keys, shader)?;
        let work = plan.grid.work(&plan.shader, &self.resources.targets, self.size()?);
        self.work
            .add_to_frame(work, self.resources.passes[index].run_count)
            .map_err(|cause| plan.grid_node.error(cause))?;
        self.dispatches.push(plan);
        Ok(())
    }

    /// A draw of a model with its materials.
    pub fn add_model(&mut self, at @ (pass, _): (PassId, EntryId), keys: Keys<'a>, shader: ModelShader) -> Result<()> {
        let work = self.models.add(self.session, &mut self.resources, at, keys, shader)?;
        let pass = &mut self.resources.passes[pass.0];
        pass.overlays = 0;
        self.work.add_to_frame(work, pass.run_count).map_err(|cause| keys.locate(Error::msg(cause)))
    }

    pub fn add_draw(
        &mut self,
        (pass, entry): (PassId, EntryId),
        keys: Keys<'a>,
        shader: Shader,
        file: Option<&Path>,
    ) -> Result<()> {
        let PassId(index) = pass;
        if let Some(key) = models::KEYS.iter().find_map(|key| keys.get(key)) {
            return Err(key.key_error("this is only for a model that is drawn with its `materials`"));
        }
        if let Some(key) = keys.get("animation").filter(|_| file.is_none()) {
            return Err(key.key_error("the draw has no `mesh`, so it has no animation"));
        }
        if let Some(key) = geometry::KEYS.iter().find_map(|key| keys.get(key)).filter(|_| !shader.has_vertex_stage()) {
            return Err(key.key_error("the shader has no `@vertex` function, so it cannot draw geometry"));
        }
        if let Some(model) = keys.get("model").filter(|_| derived_from(&shader, "model").next().is_none()) {
            return Err(model.key_error("the shader has no uniform `model`, so this would move nothing"));
        }
        let mut count = |key| keys.read(key, |node| self.resources.buffers.count(self.session, node));
        let (vertices, instances) = (count("vertices")?, count("instances")?);
        let geometry = shader
            .has_vertex_stage()
            .then(|| self.meshes.read(self.session, keys, (file, vertices), &shader))
            .transpose()?;
        let model = keys.read("model", value::transform)?.unwrap_or(DMat4::IDENTITY);
        let uniforms = self.resources.uniforms(self.session, (&shader, Stages::DRAW), keys.entries("uniforms")?)?;
        uniforms.check_samples(&self.resources.passes[..index], self.resources.passes.get(index))?;
        let occlusion = keys.read("occlusion", |node| self.resources.buffers.counter(self.session, node))?;

        let formats = self.resources.color_formats(pass);
        let has_depth = geometry.as_ref().is_some_and(|geometry| !geometry.covers_image);
        let mut state = state::compiled(keys, &formats, self.resources.passes[index].samples, has_depth)?;
        state.textures.clone_from(&uniforms.textures);
        let described = geometry.as_ref().and_then(|geometry| geometry.instances);
        let (instances, dynamic) = (instances.or(described).unwrap_or(1), Dynamic::read(keys)?);
        let overlays = &mut self.resources.passes[index].overlays;
        *overlays = if state.depth.is_some() { 0 } else { *overlays + 1 };
        let draw = DrawPlan {
            pass,
            entry,
            draws_picture: self.resources.passes[index].draws_to(TargetId::PICTURE),
            keys,
            shader,
            state,
            dynamic,
            uniforms,
            geometry,
            model,
            instances,
            shift: None,
            occlusion,
        };
        self.work.add_to_frame(draw.work(), self.resources.passes[index].run_count).map_err(|cause| {
            match keys.get("instances").or(keys.get("vertices")) {
                Some(count) => count.error(cause),
                None => keys.locate(Error::msg(cause)),
            }
        })?;
        self.draws.push(draw);
        Ok(())
    }

    pub fn finish(mut self, PassList { passes, runs }: PassList) -> Result<ScenePlan<'a>> {
        let (settings, shared) = (self.session.settings, self.root.get("camera"));
        let written = shared.map(camera::read).transpose()?.unwrap_or_default();
        let camera @ SharedCamera { viewpoint, .. } = settings.shared_camera(written);
        let placement = |draw: &DrawPlan| Some((draw.geometry.as_ref()?.source.as_ref()?.file, draw.model));
        let animated_placements = self.draws.iter().filter_map(placement).collect();
        let (origin, subject) = origin::recenter(&mut self.draws, &self.models.extents(), viewpoint);
        let checked = |node: &Node| {
            let viewpoint = camera::read(node)?;
            viewpoint.check(subject).map(|()| viewpoint).map_err(|problem| node.error(problem))
        };
        for (index, &keys) in passes.iter().enumerate() {
            let own = keys.get("camera").filter(|&own| !shared.is_some_and(|shared| std::ptr::eq(own, shared)));
            self.resources.passes[index].viewpoint = own.map(checked).transpose()?;
        }
        shared.map(checked).transpose()?;
        viewpoint.check(subject).map_err(Error::msg)?;
        let (size, buffers) = (self.size()?, std::mem::take(&mut self.resources.buffers).finish(self.session)?);
        let environment = self.root.read("environment", Node::path)?;
        if let Some(key) = self.root.get("environment").filter(|_| self.models.is_empty()) {
            return Err(key.key_error("it lights only models that are drawn with their materials, and there are none"));
        }
        let look = &settings.look;
        let look = Look { environment: look.environment.clone().or(environment), up: viewpoint.up, ..look.clone() };
        let space = ShaderSpace::for_user(origin, Framing::whole(subject));
        let Self { resources, dispatches, draws, models, meshes: Meshes { animated: animated_files, .. }, .. } = self;
        Ok(ScenePlan {
            size,
            camera,
            space,
            resources,
            buffers,
            runs,
            dispatches,
            draws,
            models,
            look,
            animated_files,
            animated_placements,
        })
    }
}
