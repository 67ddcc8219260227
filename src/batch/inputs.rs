//! Lists the inputs, folders included, and gives each a name that no other has.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use qlpipe::scene::{Error, Warning};

use super::search::search;
use crate::console::{Outcome, Stop};

/// One input.
pub struct Job {
    pub input: PathBuf,
    /// What its outputs are called: a relative path that stays inside the folder that it is joined to.
    pub name: PathBuf,
    /// The canonical folder that it was found in, unless the user named it.
    folder: Option<PathBuf>,
}

/// What the inputs on the command line stand for.
#[derive(Default)]
pub struct Inputs {
    /// In an order that is the same on every machine.
    pub jobs: Vec<Job>,
    /// What was left out of the folders.
    pub skipped: Vec<Warning>,
    /// Folders that could not be listed, or hold no models.
    pub failures: Vec<Error>,
}

impl Job {
    /// The link, if any, by which writing this job's `output` would leave the folder that the job was found in. Whoever
    /// filled the folder may have put it there. Only the parts of the path that come from the job's name are checked.
    pub fn link_out_of_folder<'a>(&self, output: &'a Path) -> Option<&'a Path> {
        let folder = self.folder.as_ref()?;
        let is_inside = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(folder));
        let mut parts = output.ancestors().take(self.name.components().count());
        parts.find(|part| part.is_symlink() && is_inside(&part.with_file_name(".")) && !is_inside(part))
    }
}

impl Inputs {
    /// `root` is a folder that links may lead into.
    pub fn find(arguments: &[PathBuf], root: Option<&Path>) -> Outcome<Self> {
        let mut inputs = Self::default();
        for argument in arguments {
            if argument.is_dir() && qlpipe::scene::gallery().all(|name| argument.as_os_str() != name) {
                let (found, folder) = (search(argument, root), argument.canonicalize().ok());
                inputs.jobs.extend(found.models.into_iter().map(|input| {
                    let name = input.strip_prefix(argument).unwrap_or(&input).to_owned();
                    Job { input, name, folder: folder.clone() }
                }));
                inputs.skipped.extend(found.skipped);
                inputs.failures.extend(found.failures);
            } else {
                let name = argument.file_name().unwrap_or_default().into();
                inputs.jobs.push(Job { input: argument.clone(), name, folder: None });
            }
        }
        let mut seen = HashSet::new();
        inputs.jobs.retain(|job| seen.insert(job.input.clone()));
        shorten_names(&mut inputs.jobs)?;
        Ok(inputs)
    }
}

/// Gives each job the first name that no other has, of `chair`, `chair.obj` and `old/chair.obj`.
fn shorten_names(jobs: &mut [Job]) -> Outcome {
    let mut names: Vec<PathBuf> = jobs.iter().map(|job| job.name.with_extension("")).collect();
    let whole = |job: &Job| job.input.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    for longer in [|job: &Job| job.name.clone(), whole] {
        duplicates(&names).into_iter().for_each(|at| names[at] = longer(&jobs[at]));
    }
    if let Some(&at) = duplicates(&names).first() {
        return Err(Stop::Usage(format!("two inputs would both be written as `{}`", names[at].display())));
    }
    jobs.iter_mut().zip(names).for_each(|(job, name)| job.name = name);
    Ok(())
}

/// The positions of the names that occur more than once.
fn duplicates(names: &[PathBuf]) -> Vec<usize> {
    let mut counts = HashMap::new();
    names.iter().for_each(|name| *counts.entry(name.as_os_str()).or_insert(0) += 1);
    (0..names.len()).filter(|&at| counts[names[at].as_os_str()] > 1).collect()
}
