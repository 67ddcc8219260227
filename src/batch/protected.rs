//! Keeps outputs from replacing a file that any input names, in any shard, or from leaving a batch's folder by a link.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use qlpipe::scene::{Scene, Settings, named_files};

use super::Job;
use crate::file_id::FileId;

/// The files that the inputs of a run name.
pub struct ProtectedFiles<'a> {
    settings: &'a Settings,
    libraries: &'a [PathBuf],
    inputs: Vec<PathBuf>,
    /// For each file, the position of the first input that names it. Inputs are searched only if an output exists.
    named: OnceLock<HashMap<FileId, usize>>,
}

impl<'a> ProtectedFiles<'a> {
    pub fn new(jobs: &[Job], settings: &'a Settings, libraries: &'a [PathBuf]) -> Self {
        Self { settings, libraries, inputs: jobs.iter().map(|job| job.input.clone()).collect(), named: OnceLock::new() }
    }

    /// Fails with the reason if the picture of `job`, loaded as `scene`, must not be written to `output`.
    pub fn check(&self, output: &Path, job: &Job, scene: &Scene) -> Result<(), String> {
        if let Some(link) = job.link_out_of_folder(output) {
            return Err(format!("`{}` is a link out of the folder of inputs", link.display()));
        }
        self.check_among(output, scene.files())
    }

    /// Fails with the reason if an input names `output`.
    pub fn check_unnamed(&self, output: &Path) -> Result<(), String> {
        self.check_among(output, &[])
    }

    fn check_among(&self, output: &Path, used: &[PathBuf]) -> Result<(), String> {
        let Some(old) = FileId::of(output) else { return Ok(()) };
        if used.iter().chain(self.libraries).any(|file| FileId::of(file) == Some(old)) {
            return Err("it is one of the files that the picture is made from".to_owned());
        }
        match self.named.get_or_init(|| self.search()).get(&old) {
            Some(&input) => Err(format!("`{}` is made from it, or names it", self.inputs[input].display())),
            None => Ok(()),
        }
    }

    fn search(&self) -> HashMap<FileId, usize> {
        let (mut named, for_others) =
            (HashMap::new(), Settings { root: self.settings.root.clone(), ..Settings::default() });
        for (index, input) in self.inputs.iter().enumerate() {
            // The settings name the same files for every input.
            let files = named_files(input, if index == 0 { self.settings } else { &for_others });
            for file in files.iter().filter_map(|file| FileId::of(file)) {
                named.entry(file).or_insert(index);
            }
        }
        named
    }
}
