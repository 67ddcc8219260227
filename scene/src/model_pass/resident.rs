//! A model in one pose that stays in memory with its meshes and textures, so that another scene of it is quick to load.

use std::path::Path;

use super::{MaterialOverrides, ModelDraws};
use crate::error::Result;
use crate::framing::{Framing, Outline};
use crate::load::Settings;
use crate::model::{Material, Memory, Model, Options, Purpose, Rig};

pub(crate) struct ResidentModel {
    pub model: Model,
    /// What it was read with.
    options: Options,
    pub(super) duration: Option<f64>,
    pub(super) outlined_framing: (Framing, Outline),
    /// As they were read, before `overrides` changed the model's.
    materials: Vec<Material>,
    overrides: Option<MaterialOverrides>,
    pub(super) draws: ModelDraws,
}

/// Those that matter to the model at `path`.
fn options_for(path: &Path, settings: &Settings) -> Options {
    let own = settings.memory.0.get(path).map(|held| (path.to_owned(), held.clone()));
    Options { memory: Memory(own.into_iter().collect()), ..settings.model_options() }
}

impl ResidentModel {
    pub fn read(path: &Path, settings: &Settings) -> Result<Self> {
        let options = options_for(path, settings);
        let (model, rig) = Rig::load(Purpose::Picture, path, &options)?;
        let (duration, outlined_framing) = (rig.map(|_| model.duration.into()), model.outlined_framing());
        let (materials, draws) = (model.materials.clone(), ModelDraws::default());
        Ok(Self { model, options, duration, outlined_framing, materials, overrides: None, draws })
    }

    /// Gives the model these overrides, and lends what has been made of it under them.
    pub(super) fn take_draws(&mut self, overrides: MaterialOverrides) -> ModelDraws {
        let mut draws = std::mem::take(&mut self.draws);
        if self.overrides.as_ref() != Some(&overrides) {
            self.model.materials.clone_from(&self.materials);
            self.overrides.insert(overrides).apply(&mut self.model, None);
            return ModelDraws::default();
        }
        draws.materials.forget_environment();
        draws
    }

    /// Whether it looks the same at any time.
    pub fn is_still(&self) -> bool {
        self.model.catalog.animations.is_empty()
    }

    /// Whether reading it with these settings would give the same.
    pub fn suits(&self, path: &Path, settings: &Settings) -> bool {
        let wanted = options_for(path, settings);
        self.options == Options { time: if self.is_still() { self.options.time } else { wanted.time }, ..wanted }
    }
}
