//! The file of `--report`: what became of each input.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qlpipe::scene::{AtomicFile, Error, Warning};
use serde_json::{Value, json};

use super::output::cannot_write;
use super::{Job, ProtectedFiles};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;

#[derive(Clone, Copy, Default)]
enum Status {
    /// Not started, or stopped by an interrupt.
    #[default]
    Unfinished,
    Ok,
    Failed,
    /// Only the run as a whole has this status.
    Interrupted,
}

/// What is known of one input, or of the run apart from its inputs.
#[derive(Default)]
struct Record {
    status: Status,
    errors: Vec<String>,
    warnings: Vec<String>,
    outputs: Vec<PathBuf>,
}

struct Contents {
    path: PathBuf,
    run: Record,
    inputs: Vec<(PathBuf, Record)>,
}

/// Any thread may add to it. It keeps nothing without `--report`, or once it has been written for the last time.
#[derive(Clone, Default)]
pub struct Report(Arc<Mutex<Option<Contents>>>);

impl Report {
    /// Starts a report that is also written if the process is interrupted. A file is written at once, so that a bad path
    /// fails before the work, and a run that is killed does not leave the report of an earlier one.
    pub fn start(path: &Path, jobs: &[Job], protected: &ProtectedFiles<'_>) -> Outcome<Self> {
        let inputs = jobs.iter().map(|job| (job.input.clone(), Record::default())).collect();
        let contents = Contents { path: path.to_owned(), run: Record::default(), inputs };
        if !is_standard_output(path) && !AtomicFile::is_stream(path) {
            protected.check_unnamed(path).map_err(|cause| cannot_write(path, cause))?;
            path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|cause| cannot_write(path, cause))?;
            let _interrupt = interrupt::defer();
            contents.save()?;
        }
        let report = Self(Arc::new(Mutex::new(Some(contents))));
        let interrupted = report.clone();
        interrupt::before_exit(move || {
            if let Err(Stop::Failed(error)) = interrupted.close(Status::Interrupted) {
                console::report(&error);
            }
        });
        Ok(report)
    }

    fn contents(&self) -> MutexGuard<'_, Option<Contents>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `job` is a position among the inputs, or `None` for the run itself.
    fn update(&self, job: Option<usize>, change: impl FnOnce(&mut Record)) {
        if let Some(contents) = self.contents().as_mut() {
            change(job.map_or(&mut contents.run, |job| &mut contents.inputs[job].1));
        }
    }

    pub fn add_warnings(&self, job: Option<usize>, warnings: &[Warning]) {
        self.update(job, |record| record.warnings.extend(warnings.iter().map(Warning::to_string)));
    }

    pub fn add_error(&self, job: Option<usize>, error: &Error) {
        self.update(job, |record| {
            record.status = Status::Failed;
            record.errors.push(error.to_string());
        });
    }

    pub(super) fn add_output(&self, job: usize, path: &Path) {
        self.update(Some(job), |record| record.outputs.push(path.to_owned()));
    }

    pub(super) fn set_succeeded(&self, job: usize) {
        self.update(Some(job), |record| record.status = Status::Ok);
    }

    /// Writes the report of a run that has this outcome, and returns the outcome, or the failure to write.
    pub fn finish(self, outcome: Outcome) -> Outcome {
        let _interrupt = interrupt::defer();
        let status = if matches!(outcome, Ok(()) | Err(Stop::Status(0))) { Status::Ok } else { Status::Failed };
        let Err(Stop::Failed(unwritten)) = self.close(status) else { return outcome };
        if let Err(Stop::Failed(failure)) = outcome {
            console::report(&failure);
        }
        Err(Stop::Failed(unwritten))
    }

    fn close(&self, status: Status) -> Outcome {
        // The lock is not held while writing, which a pipe may block, so that an interrupt can still end the process.
        let Some(mut contents) = self.contents().take() else { return Ok(()) };
        contents.run.status = status;
        contents.save()
    }
}

pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

impl Contents {
    fn save(&self) -> Outcome {
        let input = |(input, record): &(PathBuf, Record)| {
            json!({
                "input": input.to_string_lossy(),
                "status": record.status.name(),
                "error": record.errors.first(),
                "warnings": record.warnings,
                "outputs": record.outputs.iter().map(|path| path.to_string_lossy()).collect::<Value>(),
            })
        };
        let Record { status, errors, warnings, .. } = &self.run;
        let inputs: Value = self.inputs.iter().map(input).collect();
        let report = json!({"status": status.name(), "errors": errors, "warnings": warnings, "inputs": inputs});
        let text = format!("{report:#}\n");
        if is_standard_output(&self.path) {
            return console::write(text.as_bytes());
        }
        Ok(AtomicFile::save(&self.path, text.as_bytes())?)
    }
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Unfinished => "unfinished",
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }
}
