//! What threads report while a pass runs: faults, panics and printed lines.
//!
//! Which thread gets there first is chance, so the log keeps what comes first in drawing order instead. After a fault,
//! work goes on only for what precedes it, which also keeps an endless loop from costing its budget in every pixel.

use super::Prepared;
use super::clock::{Activity, Clock};
use super::trace::Recorder;
use crate::{CancelToken, Error, Invocation, Literal, Printed, Report, Result};
use glam::UVec2;
use parking_lot::Mutex;
use qlpipe_lang::mir::{FaultId, FaultKind, FormatId};
use qlpipe_lang::{Code, Diagnostic};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

/// An invocation's place in drawing order: its draw, and itself.
pub(crate) type Turn = (usize, Invocation);

/// Orders the runs of one invocation, as when fragments overlap: the rank of the job, and the position in it.
type Run = (u64, u32);

#[derive(Default)]
struct Lines {
    /// By turn, run, and order of arrival.
    kept: BTreeMap<(Turn, Run, u64), (FormatId, Vec<Literal>)>,
    total: u64,
}

pub(crate) struct Log {
    cancel: CancelToken,
    clock: Option<Clock>,
    /// The draw of the first fault, which can be read without the lock.
    faulty_draw: AtomicUsize,
    fault: Mutex<Option<(Turn, FaultId)>>,
    has_panicked: AtomicBool,
    panic: Mutex<Option<Error>>,
    lines: Mutex<Lines>,
    ranks: AtomicU64,
    print_limit: usize,
    print_pixels: Option<Vec<UVec2>>,
    /// In a trace, it takes the lines.
    pub(super) recorder: Option<Mutex<Recorder>>,
}

impl Log {
    pub(super) fn new(
        cancel: CancelToken,
        clock: Option<Clock>,
        print_limit: usize,
        print_pixels: Option<Vec<UVec2>>,
    ) -> Self {
        Self {
            cancel,
            clock,
            faulty_draw: AtomicUsize::new(usize::MAX),
            fault: Mutex::new(None),
            has_panicked: AtomicBool::new(false),
            panic: Mutex::new(None),
            lines: Mutex::default(),
            ranks: AtomicU64::new(0),
            print_limit,
            print_pixels,
            recorder: None,
        }
    }

    pub fn time<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        Clock::time(self.clock.as_ref(), activity, work)
    }

    pub fn cancelled(&self) -> &AtomicBool {
        &self.cancel.0
    }

    /// Whether nothing more should run.
    pub fn is_abandoned(&self) -> bool {
        self.cancel.is_cancelled() || self.has_panicked.load(Ordering::Relaxed)
    }

    /// Whether nothing of this draw can matter any more.
    pub fn has_ended_before(&self, draw: usize) -> bool {
        self.is_abandoned() || self.faulty_draw.load(Ordering::Relaxed) < draw
    }

    /// The first invocation of this draw that is known to fault. Later ones need not run.
    pub fn fault_in(&self, draw: usize) -> Option<Invocation> {
        if self.faulty_draw.load(Ordering::Relaxed) != draw {
            return None;
        }
        self.fault.lock().map(|((_, invocation), _)| invocation)
    }

    pub fn record_fault(&self, turn: Turn, fault: FaultId) {
        let mut first = self.fault.lock();
        *first = Some(first.map_or((turn, fault), |first| first.min((turn, fault))));
        self.faulty_draw.fetch_min(turn.0, Ordering::Relaxed);
    }

    pub fn record_panic(&self, error: Error) {
        self.panic.lock().get_or_insert(error);
        self.has_panicked.store(true, Ordering::Relaxed);
    }

    pub fn next_rank(&self) -> u64 {
        self.ranks.fetch_add(1, Ordering::Relaxed)
    }

    pub fn print(&self, turn: Turn, run: Run, format: FormatId, arguments: impl FnOnce() -> Vec<Literal>) {
        if let Some(pixels) = &self.print_pixels
            && !pixels.iter().any(|pixel| turn.1 == Invocation::Pixel { x: pixel.x, y: pixel.y })
        {
            return;
        }
        if let Some(recorder) = &self.recorder {
            return recorder.lock().record(format, arguments);
        }
        let mut lines = self.lines.lock();
        lines.total += 1;
        let key = (turn, run, lines.total);
        if lines.kept.len() < self.print_limit || lines.kept.last_key_value().is_some_and(|(last, _)| key < *last) {
            lines.kept.insert(key, (format, arguments()));
        }
        if lines.kept.len() > self.print_limit {
            lines.kept.pop_last();
        }
    }

    pub(super) fn finish(&self, draws: &[Prepared<'_>]) -> Result<Report> {
        if let Some(panic) = self.panic.lock().take() {
            return Err(panic);
        }
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if let Some(((draw, invocation), fault)) = *self.fault.lock() {
            let shader = &draws[draw].pipeline.shader;
            let fault = shader.mir().module.faults[fault];
            let mut diagnostic = Diagnostic::error(Code::Fault, fault.span, fault.kind.to_string())
                .with_label(format!("in {invocation} of draw {draw}"));
            if fault.kind == FaultKind::LoopBudgetExhausted {
                diagnostic = diagnostic.with_help(
                    "if the shader does end, raise the budget with `--loop-budget` or `Options::loop_budget`",
                );
            }
            return Err(Error::Fault { draw, invocation, errors: shader.locate(diagnostic) });
        }
        let lines = self.lines.lock();
        let printed = lines.kept.iter().map(|(&((draw, invocation), ..), (format, arguments))| {
            let format = &draws[draw].pipeline.shader.mir().module.formats[*format];
            Printed { draw, invocation, span: format.span, text: format.line(arguments) }
        });
        let times = self.clock.as_ref().map(Clock::read).unwrap_or_default();
        Ok(Report { times, printed: printed.collect(), unprinted: lines.total - lines.kept.len() as u64 })
    }
}
