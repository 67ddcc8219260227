//! Keeps an animated model in memory, so that another pose of it reads no file and decodes no image.

use std::path::{Path, PathBuf};

use super::format::Format;
use super::gltf::Asset;
use super::source::{Purpose, Source};
use super::{Model, Options};
use crate::Error;

/// A model that has an animation.
pub(crate) struct Rig {
    path: PathBuf,
    asset: Asset,
}

impl Rig {
    /// What [`Model::load`] gives, and the rig if there is an animation.
    pub fn load(path: &Path, options: &Options) -> Result<(Model, Option<Self>), Error> {
        let mut source = Source::new(path, options, Purpose::Picture)?;
        if source.file.format != Format::Gltf {
            return Ok((Model::from_source(source)?, None));
        }
        let loaded = Asset::open(&mut source).and_then(|mut asset| {
            let draft = asset.pose(options.time, &mut |fault| source.warn(fault))?;
            let rig = (draft.duration > 0.0).then(|| Self { path: path.to_owned(), asset: asset.keeping_meshes() });
            Ok((Model::from_draft(draft, source)?, rig))
        });
        loaded.map_err(|fault| fault.in_file(path))
    }

    /// The model at another time. It has no images: its materials refer to those of the model that was loaded.
    pub fn pose(&mut self, time: f32) -> Result<Model, Error> {
        let draft = self.asset.pose(Some(time), &mut drop);
        draft.and_then(|draft| draft.finish(Purpose::Picture, &mut drop)).map_err(|fault| fault.in_file(&self.path))
    }
}
