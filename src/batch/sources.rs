//! Keeps one input's picture from being written over a file that another input of the batch is made from.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use qlpipe::scene::model::{Model, Options};
use qlpipe::scene::{Loader, Settings};

use super::Job;

/// The files of every input, in all shards. An input is read for them only once an output could be among them.
pub struct Sources<'a> {
    loader: &'a Loader,
    settings: &'a Settings,
    inputs: Vec<Input>,
}

struct Input {
    path: PathBuf,
    /// The canonical folder that holds all that it can name, if there is one.
    folder: Option<PathBuf>,
    /// Canonical.
    files: OnceCell<Vec<PathBuf>>,
}

impl<'a> Sources<'a> {
    pub fn new(jobs: &[Job], loader: &'a Loader, settings: &'a Settings) -> Self {
        let input = |job: &Job| {
            let is_confined = Model::supports(&job.input) && settings.root.is_none();
            let folder = is_confined.then(|| fs::canonicalize(job.input.with_file_name(".")).ok()).flatten();
            Input { path: job.input.clone(), folder, files: OnceCell::new() }
        };
        Self { loader, settings, inputs: jobs.iter().map(input).collect() }
    }

    /// An input other than `job` that is made from the canonical `file`.
    pub fn user_of(&self, file: &Path, job: &Job) -> Option<&Path> {
        let uses_file = |input: &&Input| {
            input.folder.as_ref().is_none_or(|folder| file.starts_with(folder))
                && input.path != job.input
                && input.files.get_or_init(|| self.files_of(&input.path)).iter().any(|own| own == file)
        };
        self.inputs.iter().find(uses_file).map(|input| input.path.as_path())
    }

    fn files_of(&self, input: &Path) -> Vec<PathBuf> {
        if Model::supports(input) {
            return Model::files_of(input, &Options { time: None, root: self.settings.root.clone() });
        }
        self.loader.load_noting_files(input, self.settings).1.iter().flat_map(fs::canonicalize).collect()
    }
}
