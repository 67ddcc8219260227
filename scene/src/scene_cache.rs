//! Draws one input with settings that change from call to call, and loads as little as it can for each.
//!
//! A picture never depends on the calls before it: it is what a fresh load with its own settings would give.

use std::path::PathBuf;

use qlpipe_api::{CancelToken, Type, Value};

use crate::error::Result;
use crate::load::{Assignment, FileStamp, Input, Loader, Pose, Session, Settings};
use crate::model::Model;
use crate::model_pass::{self, ResidentModel};
use crate::scene::{Frame, Printout, Scene};
use crate::scene_file;
use crate::sequence::Sequence;

/// An input, with the scene that was last made of it. A model is read again only for another pose or variant.
pub struct SceneCache {
    input: PathBuf,
    resident: Option<ResidentModel>,
    last: Option<Loaded>,
}

struct Loaded {
    scene: Scene,
    loader: Loader,
    settings: Settings,
    /// What decided the times and cameras of the frames that feedback has built on.
    timeline: Option<Sequence>,
    files: Vec<FileStamp>,
}

impl SceneCache {
    /// Nothing is read yet.
    pub fn new(input: PathBuf) -> Self {
        Self { input, resident: None, last: None }
    }

    /// The input as a model, in the pose and variant of `settings`.
    pub fn model(&mut self, loader: &Loader, settings: &Settings) -> Result<&Model> {
        let resident = match self.resident.take_if(|resident| resident.suits(&self.input, settings)) {
            Some(resident) => resident,
            None => loader.renderer().install(|| ResidentModel::read(&self.input, settings))?,
        };
        Ok(&self.resident.insert(resident).model)
    }

    /// Draws the frame of `sequence` that has this number. `settings` must have the sequence's pose.
    pub fn render(
        &mut self,
        loader: &Loader,
        (settings, sequence): (&Settings, &Sequence),
        number: u32,
        cancel: &CancelToken,
    ) -> Result<(&mut Scene, Frame, Printout)> {
        let is_model = self.is_model(settings);
        let adjusted = self.last.take().and_then(|mut last| last.adjust(loader, settings, is_model).then_some(last));
        let loaded = adjusted.map_or_else(|| self.load(loader, settings, is_model), Ok)?;
        let Loaded { scene, timeline, .. } = self.last.insert(loaded);
        // Only whether frames are timed matters to the earlier ones, and not which are asked for.
        let wanted = Sequence { frame: None, frames: sequence.is_timed().then_some(0..1), ..*sequence };
        if timeline.replace(wanted.clone()) != Some(wanted) {
            scene.forget_frames();
        }
        let frame = Frame { cancel: cancel.clone(), ..sequence.frame(scene, number) };
        let printout = scene.render(&frame)?;
        Ok((scene, frame, printout))
    }

    fn is_model(&self, settings: &Settings) -> bool {
        self.resident.is_some() || matches!(Input::with_settings(&self.input, settings), Ok(Input::Model(_)))
    }

    fn load(&mut self, loader: &Loader, settings: &Settings, is_model: bool) -> Result<Loaded> {
        let is_still = settings.pose != Pose::Playing || self.resident.as_ref().is_some_and(ResidentModel::is_still);
        if is_model && is_still {
            self.model(loader, settings)?;
        }
        let scene = loader.load_with(&self.input, settings, self.resident.as_mut().filter(|_| is_still)).0?;
        let files = scene.files().iter().map(|file| FileStamp::of(file)).collect();
        Ok(Loaded { scene, loader: loader.clone(), settings: settings.clone(), timeline: None, files })
    }
}

impl Loaded {
    /// Whether the scene could be made what a load with these would give. If not, it is of no further use.
    fn adjust(&mut self, loader: &Loader, wanted: &Settings, is_model: bool) -> bool {
        let own = &mut self.settings;
        if !std::sync::Arc::ptr_eq(self.loader.renderer(), loader.renderer()) {
            return false;
        }
        let has_new_camera = (own.size, own.viewpoint, &own.views) != (wanted.size, wanted.viewpoint, &wanted.views);
        // A file of views may bring a warning, which only a load gives.
        let has_warning = |it: &Settings| it.views.as_ref().and_then(|views| views.file()?.warning()).is_some();
        let can_aim = is_model && !has_warning(own) && !has_warning(wanted);
        let uniforms = std::mem::replace(&mut own.uniforms, wanted.uniforms.clone());
        (own.size, own.viewpoint, own.views) = (wanted.size, wanted.viewpoint, wanted.views.clone());
        own == wanted
            && !self.files.iter().any(FileStamp::has_changed)
            && (!has_new_camera || (can_aim && model_pass::aim(&mut self.scene, wanted)))
            && uniforms.len() == wanted.uniforms.len()
            && uniforms.iter().zip(&wanted.uniforms).all(|(old, new)| old == new || self.assign(old, new).is_some())
    }

    /// Changes a uniform in place, if it is plain data that has no bearing on where the geometry is.
    fn assign(&mut self, old: &Assignment, new: &Assignment) -> Option<()> {
        let value = self.plain_value(new).filter(|_| old.name == new.name && old.value.get("camera_of").is_none())?;
        self.scene.forget_frames();
        self.scene.set(&new.name, value).ok()
    }

    fn plain_value(&self, Assignment { name, value, .. }: &Assignment) -> Option<Value> {
        let mut found: Option<&Type> = None;
        for shader in self.scene.shaders().filter(|shader| shader.uniform_type(name).is_ok()) {
            let uniform = shader.mir().uniforms.iter().find(|own| own.name == *name && !own.stages.vertex)?;
            if *found.get_or_insert(&uniform.ty) != &uniform.ty {
                return None;
            }
        }
        scene_file::read_value(&Session::new(&self.loader, &self.settings), value, found?).ok()
    }
}
