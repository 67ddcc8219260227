//! Passes one job's warnings, prints and outcome to the terminal and to the report.

use std::cell::RefCell;
use std::path::Path;

use qlpipe::scene::{Error, Printout, Warning};

use super::{Job, Report};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;
use crate::progress::Bar;

enum Message {
    Warnings(Vec<Warning>),
    Printed(Printout),
}

/// The messages and files of one job.
pub struct JobLog<'a> {
    pub job: &'a Job,
    /// Its position among the jobs.
    pub index: usize,
    report: &'a Report,
    is_strict: bool,
    /// Absent while a worker runs the job ahead of its turn. Its messages are then held back.
    pub progress: Option<&'a Bar>,
    held: RefCell<Vec<Message>>,
}

impl<'a> JobLog<'a> {
    /// It holds its messages back until [`show`](Self::show) is called.
    pub fn new(job: &'a Job, index: usize, report: &'a Report, is_strict: bool) -> Self {
        Self { job, index, report, is_strict, progress: None, held: RefCell::default() }
    }

    /// Shows the messages so far, and from now on each as it comes.
    pub fn show(&mut self, progress: &'a Bar) {
        self.progress = Some(progress);
        self.held.take().into_iter().for_each(|message| self.emit(message));
    }

    fn emit(&self, message: Message) {
        match (self.progress, message) {
            (Some(bar), Message::Warnings(warnings)) => bar.suspend(|| console::warn(&warnings)),
            (Some(bar), Message::Printed(printout)) => bar.suspend(|| console::print_shader_output(&printout)),
            (None, message) => self.held.borrow_mut().push(message),
        }
    }

    /// Under `--strict`, any warning fails the job.
    pub fn warn(&self, warnings: &[Warning]) -> Outcome {
        if warnings.is_empty() {
            return Ok(());
        }
        self.report.add_warnings(Some(self.index), warnings);
        self.emit(Message::Warnings(warnings.to_vec()));
        match self.is_strict {
            true => Err(Error::new(&self.job.input, "it has warnings, which `--strict` treats as errors").into()),
            false => Ok(()),
        }
    }

    pub fn print(&self, printout: Printout) {
        if !printout.lines.is_empty() {
            self.emit(Message::Printed(printout));
        }
    }

    /// Records a file that has taken its name.
    pub fn wrote(&self, path: &Path) {
        self.report.add_output(self.index, path);
    }

    /// Records how the job ended. It never returns after an interrupt, which is no failure of the job's.
    pub fn end(&self, outcome: &Outcome) {
        if outcome.is_ok() {
            self.report.set_succeeded(self.index);
        }
        interrupt::park_if_interrupted();
        if let Err(Stop::Failed(failure)) = outcome {
            self.report.add_error(Some(self.index), failure);
        }
    }
}
