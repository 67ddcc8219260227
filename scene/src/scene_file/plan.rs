//! A scene file that has been read and checked, and the step that compiles it into a [`Scene`].

use glam::{DMat4, UVec2};

use super::animation::{AnimatedDraw, AnimatedFile, AnimatedFileId, MeshAnimation};
use super::dispatch::DispatchPlan;
use super::draw::DrawPlan;
use super::models::Models;
use super::{Resources, alpha};
use crate::camera::Sphere;
use crate::error::Result;
use crate::framing::{Framing, Outline};
use crate::load::{Look, Pose, Session};
use crate::model_pass::MapTargets;
use crate::scene::{Playback, Run, Scene, SceneBuffer, ScenePass, ShaderSpace, SharedCamera, Silhouette};

/// A scene that lacks only its code. Its passes have no draws or dispatches yet.
pub(super) struct ScenePlan<'a> {
    pub size: UVec2,
    pub camera: SharedCamera,
    pub space: ShaderSpace,
    pub resources: Resources,
    pub buffers: Vec<SceneBuffer>,
    pub runs: Vec<Run>,
    pub dispatches: Vec<DispatchPlan<'a>>,
    pub draws: Vec<DrawPlan<'a>>,
    pub models: Models<'a>,
    /// How the models are lit.
    pub look: Look,
    pub animated_files: Vec<AnimatedFile>,
    /// The file of each draw that has an animated one, and the `model` that the scene gives it.
    pub animated_placements: Vec<(AnimatedFileId, DMat4)>,
}

impl ScenePlan<'_> {
    pub fn compile(mut self, session: &Session) -> Result<Scene> {
        let Resources { targets, passes, .. } = &mut self.resources;
        let states = self.draws.iter_mut().map(|draw| (draw.pass, &mut draw.state)).chain(self.models.states());
        alpha::premultiply(targets, passes, states);
        for dispatch in self.dispatches {
            passes[dispatch.pass.0].dispatches.push(dispatch.compile(session)?);
        }
        self.models.add_backdrops(&mut self.resources, &mut self.runs);
        let names = self.resources.targets.iter().map(|target| target.name.as_str());
        let has_own_maps =
            names.chain(self.buffers.iter().filter_map(|it| it.name.as_deref())).any(MapTargets::is_name);
        let object_names = match session.settings.has_maps && !self.models.is_empty() && !has_own_maps {
            true => self.models.add_maps(&self.draws, &mut self.resources, &mut self.runs)?,
            false => Vec::new(),
        };

        let (passes, mut animated_draws) = (&mut self.resources.passes, Vec::new());
        for mut draw in self.draws {
            if let first @ ScenePass { area: None, .. } = &mut passes[draw.pass.0]
                && first.draws.is_empty()
            {
                first.replaces_colors = draw.replaces_colors();
            }
            let (pass, entry) = (draw.pass, draw.entry);
            if let Some((source, origin)) = draw.geometry.as_mut().and_then(|it| Some((it.source.take()?, it.origin))) {
                animated_draws.push(AnimatedDraw { pass, entry, source, shader: draw.shader.clone(), origin });
            }
            passes[pass.0].draws.push(draw.compile(session)?);
        }
        let has_models = !self.models.is_empty();

        let models = self.models.compile(session, &mut self.resources, self.space, self.look)?;
        let (Resources { targets, passes, .. }, renderer) = (self.resources, session.loader.renderer());
        let mut scene = Scene::new(renderer, self.size, (self.camera, self.space), (targets, self.buffers), passes);
        scene.set_runs(self.runs);
        scene.object_names = object_names;

        let (pose, files, mut outline) = (session.settings.pose, self.animated_files, Outline::default());
        let durations = files.iter().map(|file| file.duration).chain(models.iter().map(|model| model.duration()));
        scene.duration = durations.map(f64::from).reduce(f64::max);
        // Feedback draws the earlier frames too, each of which has its own pose.
        let is_played = scene.duration.is_some() && (pose == Pose::Playing || scene.has_feedback());
        // A user's vertex stage may do anything to the later poses of a plain mesh.
        let has_outline = has_models && (files.is_empty() || !is_played);
        if let Some(time) = pose.time().filter(|_| is_played) {
            let swept = files.iter().map(|file| file.rig.swept(file.pose, time)).collect::<Result<Vec<_>>>()?;
            let placed =
                self.animated_placements.iter().filter_map(|&(file, model)| swept[file.0].0.transformed(model));
            let mut subject = placed.fold(self.space.framing.subject, Sphere::union);
            for model in &models {
                for (sphere, swept) in model.swept()? {
                    (subject, outline) = (subject.union(sphere), outline.union(&swept));
                }
            }
            scene.space.framing = Framing::whole(subject);
            scene.playback = Some(Playback::new(MeshAnimation { files, draws: animated_draws, models }, time));
        }
        let silhouette = if has_outline { Silhouette::Transformed(outline) } else { Silhouette::Sphere };
        scene.fit_cameras(self.space.framing.subject, silhouette)?;
        Ok(scene)
    }
}
