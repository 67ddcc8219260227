//! Writes the cameras of one input's pictures, with the names of their files, as a `transforms.json`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use qlpipe::glam::DMat4;
use qlpipe::scene::camera::{Dataset, Shot};
use qlpipe::scene::image::Format;
use qlpipe::scene::{AtomicFile, Frame, OUTPUT, Scene};

use super::output::cannot_write;
use super::{Job, Output, ProtectedFiles};
use crate::console::{Outcome, Stop};
use crate::{file_id, interrupt};

/// The files of the Blender datasets, whose readers add `.png` to each `file_path`.
const BLENDER_SPLITS: [&str; 3] = ["transforms_train.json", "transforms_val.json", "transforms_test.json"];

/// Where the cameras of each input go.
pub struct CameraOutput(Output);

/// The file for one input, which has been checked against the files of all the inputs.
pub struct CameraFile<'a> {
    path: PathBuf,
    job: &'a Job,
    outputs: &'a [Output],
}

impl CameraOutput {
    pub fn new(pattern: &Path, is_batch: bool) -> Outcome<Self> {
        if !pattern.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Err(Stop::Usage(format!("cameras go to a .json file, not to `{}`", pattern.display())));
        }
        Output::for_each_input(pattern, is_batch).map(Self)
    }

    /// `outputs` are those of the job's pictures.
    pub fn prepare<'a>(
        &self,
        job: &'a Job,
        outputs: &'a [Output],
        scene: &Scene,
        protected: &ProtectedFiles,
    ) -> Outcome<CameraFile<'a>> {
        let path = self.0.path(job, 0);
        protected.check(&path, job, scene).map_err(|cause| cannot_write(&path, cause))?;
        Ok(CameraFile { path, job, outputs })
    }
}

impl CameraFile<'_> {
    /// Lists the camera of each of `frames`, with its number in the names of files. Returns the file's path.
    pub fn write(
        self,
        scene: &mut Scene,
        frames: impl Iterator<Item = u32>,
        frame: impl Fn(&Scene, u32) -> Frame,
        is_timed: bool,
    ) -> Outcome<PathBuf> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder).map_err(|cause| cannot_write(&self.path, cause))?;
        let (folder, mut shots) = (file_id::resolve(&folder.join(".")), Vec::new());
        for number in frames {
            let frame = frame(scene, number);
            let (camera, files) = (scene.camera_of(&frame)?, self.files(&folder, number)?);
            shots.push(Shot { camera, size: frame.size, time: is_timed.then_some(frame.time), files });
        }
        let depth = self.outputs.iter().find(|output| output.target == "depth" && output.export.format == Format::Png);
        let dataset = Dataset {
            shots,
            model_matrix: Some(scene.model_matrix()).filter(|&matrix| matrix != DMat4::IDENTITY),
            depth_step: depth.map(|output| output.export.depth_scale.recip()),
        };
        let _interrupt = interrupt::defer();
        AtomicFile::save(&self.path, dataset.to_json().as_bytes())?;
        Ok(self.path)
    }

    /// The key and the path from `folder` of each file of one frame.
    fn files(&self, folder: &Path, number: u32) -> Outcome<BTreeMap<String, String>> {
        let is_blender_split = BLENDER_SPLITS.iter().any(|name| self.path.ends_with(name));
        let entry = |output: &Output| {
            let path = relative(&output.path(self.job, number), folder);
            let unwritable = || cannot_write(&self.path, format_args!("the name `{}` is not UTF-8", path.display()));
            let name = path.to_str().ok_or_else(unwritable)?;
            Ok(match output.target.as_str() {
                OUTPUT if is_blender_split => ("file_path".into(), name.strip_suffix(".png").unwrap_or(name).into()),
                OUTPUT => ("file_path".into(), name.into()),
                target => (format!("{target}_file_path"), name.into()),
            })
        };
        self.outputs.iter().filter(|output| !output.is_raw()).map(entry).collect()
    }
}

/// The way to `file` from a folder that has been [resolved](file_id::resolve).
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let file = file_id::resolve(&file.with_file_name(".")).join(file.file_name().unwrap_or_default());
    let shared = file.components().zip(folder.components()).take_while(|(own, other)| own == other).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(file.components().skip(shared)).collect()
}
