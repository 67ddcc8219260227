//! Writes each frame to its outputs, and renames the files into place only when all of them are complete.

use std::path::{Path, PathBuf};
use std::sync::RwLockReadGuard;

use qlpipe::scene::image::{Animation, Samples};
use qlpipe::scene::{AtomicFile, Error, Scene};

use super::output::cannot_write;
use super::{JobLog, Output, ProtectedFiles};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;

/// Writes the frames of one job. Dropping it unfinished leaves no part of an animation behind.
pub struct Writer<'a> {
    log: &'a JobLog<'a>,
    protected: &'a ProtectedFiles<'a>,
    outputs: Vec<(&'a Output, Option<Animation>)>,
    /// The paths and contents of the files that go with the animations.
    companions: Vec<(PathBuf, Vec<u8>)>,
    /// Declared after `outputs`, so that it is dropped after their temporary files.
    _interrupt: Option<RwLockReadGuard<'static, ()>>,
}

impl<'a> Writer<'a> {
    pub fn new(
        outputs: &'a [Output],
        log: &'a JobLog<'a>,
        protected: &'a ProtectedFiles<'a>,
        scene: &Scene,
        frames: u32,
        fps: f64,
    ) -> Outcome<Self> {
        outputs.iter().try_for_each(|output| output.check(scene))?;
        let guard = outputs.iter().any(Output::is_animated).then(interrupt::defer);
        let mut writer = Self { log, protected, outputs: Vec::new(), companions: Vec::new(), _interrupt: guard };
        for output in outputs {
            let mut animation = None;
            if output.is_animated() {
                let path = output.prepare(log.job, 0, scene, protected)?;
                writer.companions.extend(writer.id_names(output, &path, scene)?);
                animation = Some(Animation::create(&path, frames, fps)?);
            }
            writer.outputs.push((output, animation));
        }
        Ok(writer)
    }

    /// Writes the frame that `scene` holds. Its files take their names only once all of them are whole.
    pub fn push(&mut self, scene: &Scene, frame: u32) -> Outcome {
        let (mut stills, has_files) = (Vec::new(), self.outputs.len() > 1);
        for at in 0..self.outputs.len() {
            let (output, animation) = &mut self.outputs[at];
            let output = *output;
            if let Some(animation) = animation {
                animation.push(&scene.export(&output.target, output.export)?)?;
            } else if output.is_raw() {
                let Samples::U8(bytes) = scene.export(&output.target, output.export)?.samples else {
                    return Err(Stop::failed("only 8-bit colour can go raw to standard output"));
                };
                match console::write(&bytes) {
                    Err(Stop::Status(_)) if has_files => {
                        return Err(Stop::failed("standard output was closed before the other outputs were finished"));
                    }
                    written => written?,
                }
            } else {
                let path = output.prepare(self.log.job, frame, scene, self.protected)?;
                let bytes = match output.is_buffer(scene) {
                    true => scene.export_buffer(&output.target)?,
                    false => scene.encode(&output.target, output.export).map_err(|cause| cannot_write(&path, cause))?,
                };
                let names = self.id_names(output, &path, scene)?;
                stills.extend([(path, bytes)].into_iter().chain(names));
            }
        }
        let _interrupt = interrupt::defer();
        commit_together(self.log, holding(&stills))
    }

    pub fn finish(self) -> Outcome {
        let animations = self.outputs.into_iter().filter_map(|(_, animation)| animation).map(Animation::close);
        commit_together(self.log, animations.chain(holding(&self.companions)))
    }

    /// The path and contents of the file that names the ids, if `output` writes an id map to the regular file `map`.
    fn id_names(&self, output: &Output, map: &Path, scene: &Scene) -> Outcome<Option<(PathBuf, Vec<u8>)>> {
        if !output.is_id_map(scene) || AtomicFile::is_stream(map) {
            return Ok(None);
        }
        let path = id_names_path(map);
        self.protected.check(&path, self.log.job, scene).map_err(|cause| cannot_write(&path, cause))?;
        let names = serde_json::json!({"objects": qlpipe::scene::model::objects_by_id(scene.object_names().iter())});
        Ok(Some((path, format!("{names:#}\n").into_bytes())))
    }
}

/// The file beside an id map that has the name of each id.
pub fn id_names_path(map: &Path) -> PathBuf {
    map.with_added_extension("json")
}

fn holding(files: &[(PathBuf, Vec<u8>)]) -> impl Iterator<Item = Result<AtomicFile, Error>> {
    files.iter().map(|(path, bytes)| AtomicFile::holding(path, bytes))
}

fn commit_together(log: &JobLog<'_>, files: impl Iterator<Item = Result<AtomicFile, Error>>) -> Outcome {
    for file in files.collect::<Result<Vec<_>, _>>()? {
        let path = file.path().to_owned();
        file.commit()?;
        log.wrote(&path);
    }
    Ok(())
}
