//! Keeps an animated model in memory, so that another pose of it reads no file and decodes no image or keyframe.

use std::path::{Path, PathBuf};

use super::format::Format;
use super::gltf::Asset;
use super::source::{Purpose, Source};
use super::{Material, Model, Options};
use crate::error::Error;
use crate::framing::{Framing, Outline, Sphere};

/// A model that has an animation.
pub(crate) struct Rig {
    path: PathBuf,
    purpose: Purpose,
    asset: Asset,
}

impl Rig {
    /// The model at the time in `options`, and its rig if it has an animation.
    pub fn load(purpose: Purpose, path: &Path, options: &Options) -> Result<(Model, Option<Self>), Error> {
        if let Some(model) = Model::from_memory(path, options) {
            return Ok((model?, None));
        }
        let mut source = Source::new(path, options, purpose)?;
        if source.file.format != Format::Gltf {
            return Ok((Model::from_source(source)?, None));
        }
        let loaded = Asset::open(&mut source).and_then(|mut asset| {
            let raw = asset.pose(options.time, &mut |error| source.warn(error))?;
            let rig = Self { path: path.to_owned(), purpose, asset: asset.keeping_meshes() };
            let rig = (raw.duration > 0.0).then_some(rig);
            Ok((Model::from_raw(raw, source)?, rig))
        });
        loaded.map_err(|error| error.in_file(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The materials of the later poses.
    pub fn materials_mut(&mut self) -> &mut [Material] {
        &mut self.asset.materials
    }

    /// The model at another time. It has no images: its materials refer to those of the model that was loaded.
    pub fn pose(&mut self, time: f32) -> Result<Model, Error> {
        let raw = self.asset.pose(Some(time), &mut drop);
        raw.and_then(|raw| raw.finish(self.purpose, &mut drop)).map_err(|error| error.in_file(&self.path))
    }

    /// Widens the subject of the pose at `time` to hold the whole animation, and gives the outline of all that moves.
    /// What that pose leaves out stays out.
    pub fn swept(&self, pose: Framing, time: f32) -> Result<(Sphere, Outline), Error> {
        let subject = (pose.subject != pose.contents).then_some((pose.subject, time));
        let (mut spheres, outline) = self.asset.sweep(subject).map_err(|error| error.in_file(&self.path))?;
        spheres.push(pose.subject);
        Ok((Sphere::enclosing(&spheres), outline))
    }
}
