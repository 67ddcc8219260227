//! Lists the inputs, folders included, and gives each a name that no other has.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use qlpipe::scene::Failure;
use qlpipe::scene::model::Model;

use crate::console::{Outcome, Stop};
use crate::folder::shown_under;

/// One input.
pub struct Job {
    pub input: PathBuf,
    /// What its outputs are called: a relative path that stays inside the folder that it is joined to.
    pub name: PathBuf,
}

/// The jobs in an order that is the same on every machine, and what kept any from being found.
pub fn jobs(inputs: &[PathBuf]) -> Outcome<(Vec<Job>, Vec<Failure>)> {
    let (mut jobs, mut failures) = (Vec::new(), Vec::new());
    for input in inputs {
        if input.is_dir() && qlpipe::scene::gallery().all(|name| input.as_os_str() != name) {
            search(input, &mut jobs, &mut failures);
        } else {
            jobs.push(Job { input: input.clone(), name: input.file_name().unwrap_or_default().into() });
        }
    }
    let mut seen = HashSet::new();
    jobs.retain(|job| seen.insert(job.input.clone()));

    // A name grows only if it must: `chair`, then `chair.obj`, then `old/chair.obj`.
    let mut names: Vec<PathBuf> = jobs.iter().map(|job| job.name.with_extension("")).collect();
    let whole = |job: &Job| job.input.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    for longer in [|job: &Job| job.name.clone(), whole] {
        clashes(&names).into_iter().for_each(|at| names[at] = longer(&jobs[at]));
    }
    if let Some(&at) = clashes(&names).first() {
        return Err(Stop::Usage(format!("two inputs would both be written as `{}`", names[at].display())));
    }
    Ok((jobs.into_iter().zip(names).map(|(job, name)| Job { name, ..job }).collect(), failures))
}

/// The positions of the names that are not alone.
fn clashes(names: &[PathBuf]) -> Vec<usize> {
    let mut counts = HashMap::new();
    names.iter().for_each(|name| *counts.entry(name.as_os_str()).or_insert(0) += 1);
    (0..names.len()).filter(|&at| counts[names[at].as_os_str()] > 1).collect()
}

fn search(folder: &Path, jobs: &mut Vec<Job>, failures: &mut Vec<Failure>) {
    let before = jobs.len();
    for entry in shown_under(folder) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || !Model::supports(entry.path()) => {}
            Ok(entry) => {
                let name = entry.path().strip_prefix(folder).unwrap_or(entry.file_name().as_ref()).to_owned();
                jobs.push(Job { input: entry.into_path(), name });
            }
            Err(error) => failures.push(Failure::Invalid(error.to_string())),
        }
    }
    if jobs.len() == before {
        failures.push(Failure::Invalid(format!("{}: the folder holds no models", folder.display())));
    }
}
