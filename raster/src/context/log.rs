//! What threads report while a pass runs: faults, panics and printed lines.
//!
//! Threads report in any order, so the log keeps what comes first in drawing order. After a fault,
//! work goes on only for what precedes it, which also keeps an endless loop from costing its budget in every pixel.

use super::clock::{Activity, Clock};
use crate::record::{CancelToken, Error, Invocation, Observers, PrintedLine, Report, Result, RunId};
use glam::UVec2;
use parking_lot::Mutex;
use qlpipe_jit::abi::PrintReply;
use qlpipe_mir::{FaultId, FaultKind, FormatId, Literal, StageKind};
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};

/// An invocation's place in drawing order: its draw, and itself.
type OrderKey = (usize, Invocation);

/// Orders the runs of one invocation, as when fragments overlap: the rank of the job, and the position in it.
type Run = (u64, u32);

/// Is given the format of each printed line, and a function that fetches its arguments. It returns whether it wants
/// further lines of that format, or only their number.
pub type PrintHandler = Box<dyn Fn(FormatId, &dyn Fn() -> Vec<Literal>) -> bool + Send + Sync>;

/// Orders lines: by key, run, and order of arrival.
type LineKey = (OrderKey, Run, u64);

#[derive(Default)]
struct PrintedLines {
    kept: BTreeMap<LineKey, (FormatId, Vec<Literal>)>,
    /// The kept line of each draw and format, if only the first of each is kept.
    firsts: HashMap<(usize, FormatId), LineKey>,
    total: u64,
}

pub(crate) struct Log {
    pub run: RunId,
    cancel: CancelToken,
    clock: Option<Clock>,
    /// The draw of the first fault, which can be read without the lock.
    faulty_draw: AtomicUsize,
    fault: Mutex<Option<(OrderKey, FaultId)>>,
    has_exhausted_budget: AtomicBool,
    has_failed: AtomicBool,
    failure: Mutex<Option<Error>>,
    lines: Mutex<PrintedLines>,
    ranks: AtomicU64,
    print_limit: usize,
    keeps_first_of_each_format: bool,
    /// The only invocations whose lines count, if not all do.
    printers: Option<Vec<Invocation>>,
    /// Takes the lines in place of the log.
    print_handler: Option<PrintHandler>,
    is_covered: AtomicBool,
    /// The bits of the share of the pass or the dispatch that is done.
    progress: AtomicU32,
}

impl Log {
    pub fn new(observers: &Observers<'_>) -> Self {
        Self {
            run: observers.run,
            cancel: observers.cancel.clone(),
            clock: observers.is_timed.then(Clock::start),
            faulty_draw: AtomicUsize::new(usize::MAX),
            fault: Mutex::new(None),
            has_exhausted_budget: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
            failure: Mutex::new(None),
            lines: Mutex::default(),
            ranks: AtomicU64::new(0),
            print_limit: observers.print_limit,
            keeps_first_of_each_format: observers.keeps_first_of_each_format,
            printers: observers
                .print_pixels
                .as_ref()
                .map(|pixels| pixels.iter().map(|&UVec2 { x, y }| Invocation::Pixel { x, y }).collect()),
            print_handler: None,
            is_covered: AtomicBool::new(false),
            progress: AtomicU32::new(0),
        }
    }

    /// An empty log that hands what one pixel prints to `handler`.
    pub fn for_pixel(&self, pixel: UVec2, handler: PrintHandler) -> Self {
        Self {
            cancel: self.cancel.clone(),
            ..Self::for_invocation(Invocation::Pixel { x: pixel.x, y: pixel.y }, handler)
        }
    }

    /// The same for any invocation.
    pub fn for_invocation(invocation: Invocation, handler: PrintHandler) -> Self {
        Self { printers: Some(vec![invocation]), print_handler: Some(handler), ..Self::new(&Observers::default()) }
    }

    /// Notes that a fragment has reached a shader.
    pub fn mark_covered(&self) {
        // Loading first keeps the cache line shared between the threads.
        if !self.is_covered.load(Ordering::Relaxed) {
            self.is_covered.store(true, Ordering::Relaxed);
        }
    }

    pub fn set_progress(&self, share: f32) {
        self.progress.store(share.to_bits(), Ordering::Relaxed);
    }

    /// The share of a stage's work that is done. Progress is counted in tiles, which say little of vertices.
    pub fn progress(&self, kind: StageKind) -> Option<f32> {
        (kind != StageKind::Vertex).then(|| f32::from_bits(self.progress.load(Ordering::Relaxed)))
    }

    pub fn time<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        Clock::time(self.clock.as_ref(), activity, work)
    }

    pub fn cancelled(&self) -> &AtomicBool {
        &self.cancel.0
    }

    /// Whether nothing more should run.
    pub fn is_abandoned(&self) -> bool {
        self.cancel.is_cancelled() || self.has_failed.load(Ordering::Relaxed)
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

    pub fn first_fault(&self) -> Option<OrderKey> {
        self.fault.lock().map(|(key, _)| key)
    }

    /// Whether any invocation has exhausted its loop budget.
    pub fn has_exhausted_budget(&self) -> bool {
        self.has_exhausted_budget.load(Ordering::Relaxed)
    }

    pub fn record_fault(&self, key: OrderKey, fault: FaultId, kind: &FaultKind) {
        let mut first = self.fault.lock();
        *first = Some(first.map_or((key, fault), |first| first.min((key, fault))));
        self.faulty_draw.fetch_min(key.0, Ordering::Relaxed);
        self.has_exhausted_budget.fetch_or(*kind == FaultKind::LoopBudgetExhausted, Ordering::Relaxed);
    }

    /// Stops all work, for a cause that has no place in drawing order.
    pub fn abandon(&self, error: Error) {
        self.failure.lock().get_or_insert(error);
        self.has_failed.store(true, Ordering::Relaxed);
    }

    pub fn next_rank(&self) -> u64 {
        self.ranks.fetch_add(1, Ordering::Relaxed)
    }

    pub fn print(&self, key: OrderKey, run: Run, format: FormatId, arguments: impl Fn() -> Vec<Literal>) -> PrintReply {
        if self.printers.as_ref().is_some_and(|printers| !printers.contains(&key.1)) {
            return PrintReply::Ignore;
        }
        if let Some(handler) = &self.print_handler {
            return if handler(format, &arguments) { PrintReply::Send } else { PrintReply::Count };
        }
        let mut lines = self.lines.lock();
        lines.total += 1;
        let (draw, key) = (key.0, (key, run, lines.total));
        if self.keeps_first_of_each_format {
            if lines.firsts.get(&(draw, format)).is_none_or(|first| key < *first) {
                if let Some(replaced) = lines.firsts.insert((draw, format), key) {
                    lines.kept.remove(&replaced);
                }
                lines.kept.insert(key, (format, arguments()));
            }
            return PrintReply::Count;
        }
        if lines.kept.len() >= self.print_limit && lines.kept.last_key_value().is_none_or(|(last, _)| key > *last) {
            // Whatever this run prints later sorts after this line.
            return PrintReply::Count;
        }
        lines.kept.insert(key, (format, arguments()));
        if lines.kept.len() > self.print_limit {
            lines.kept.pop_last();
        }
        PrintReply::Send
    }

    /// Notes lines that a kernel counted and did not send.
    pub fn add_unprinted(&self, count: u64) {
        self.lines.lock().total += count;
    }

    /// How many lines were neither kept nor given to the handler.
    pub fn unprinted(&self) -> u64 {
        let lines = self.lines.lock();
        lines.total - lines.kept.len() as u64
    }

    pub fn finish(&self) -> Result<Report> {
        if let Some(failure) = self.failure.lock().take() {
            return Err(failure);
        }
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if let Some(((draw, invocation), fault)) = *self.fault.lock() {
            return Err(Error::Fault { draw, invocation, fault });
        }
        let unprinted = self.unprinted();
        let kept = std::mem::take(&mut self.lines.lock().kept);
        let line =
            |(((draw, invocation), _, _), (format, arguments))| PrintedLine { draw, invocation, format, arguments };
        Ok(Report {
            unprinted,
            printed: kept.into_iter().map(line).collect(),
            samples_passed: BTreeMap::new(),
            covered: self.is_covered.load(Ordering::Relaxed),
            times: self.clock.as_ref().map(Clock::read).unwrap_or_default(),
        })
    }
}
