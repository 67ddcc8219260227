//! Runs dispatches, one after another. Threads take the workgroups of each in order, a job at a time, and a workgroup
//! never leaves its thread.

use crate::context::{Activity, BoundPipeline, Log, PrintHandler, Settings};
use crate::engine::{Engine, Progress};
use crate::record::{Dispatch, Error, Invocation, Observers, Report, Result, require};
use glam::UVec3;
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::ComputeJob;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// A job of this many invocations outweighs the cost of a call, however little they do.
const JOB_INVOCATIONS: u64 = 1 << 14;

/// Each thread gets at least this many jobs if there are enough workgroups, so that all finish at about the same time.
const JOBS_PER_THREAD: u64 = 16;

/// A checked dispatch.
struct DispatchContext<'a> {
    record: &'a Dispatch<'a>,
    bound: BoundPipeline<'a>,
    workgroups: u64,
    /// In each workgroup.
    invocations: u64,
}

impl<'a> DispatchContext<'a> {
    fn new(record: &'a Dispatch<'a>, settings: Settings) -> Result<Self> {
        let stage = record.pipeline.shader.compute.as_ref();
        let stage = stage.ok_or_else(|| Error::Invalid("the shader has no compute stage".to_owned()))?;
        let (count, size) = (record.workgroups, UVec3::from(stage.workgroup_size));
        // Each global id must fit 32 bits, and the number of an invocation 64.
        let last_id = ((record.base.as_dvec3() + count.as_dvec3()) * size.as_dvec3()).max_element() - 1.0;
        let workgroups = count.as_dvec3().element_product();
        require!(
            last_id <= u32::MAX.into() && workgroups < (1u64 << 48) as f64,
            "{count} workgroups of {size} invocations are too many to number"
        );
        let bound = BoundPipeline::new(record.pipeline, &record.bindings, settings, Default::default())?;
        Ok(Self { record, bound, workgroups: workgroups as u64, invocations: stage.invocations().into() })
    }

    /// The number of the invocation with this global id, if there is one.
    fn number_of(&self, id: UVec3) -> Option<u64> {
        let size = UVec3::from(self.record.pipeline.shader.compute.as_ref()?.workgroup_size);
        let linear = |at: UVec3, extent: UVec3| {
            [2, 1, 0].into_iter().fold(0, |sum, axis| sum * u64::from(extent[axis]) + u64::from(at[axis]))
        };
        let (workgroup, count) = ((id / size).checked_sub(self.record.base)?, self.record.workgroups);
        workgroup.cmplt(count).all().then(|| linear(workgroup, count) * self.invocations + linear(id % size, size))
    }

    /// The invocation with this number, counting through one workgroup after another.
    fn invocation(&self, number: u64) -> Invocation {
        let (workgroup, [columns, rows, _]) =
            (number / self.invocations, self.record.workgroups.to_array().map(u64::from));
        let id = [workgroup % columns, workgroup / columns % rows, workgroup / columns / rows];
        let UVec3 { x, y, z } = self.record.base + UVec3::from(id.map(|id| id as u32));
        Invocation::Compute { z, y, x, local_index: (number % self.invocations) as u32 }
    }
}

/// Dispatches that are being run in order. The caller hands them over one at a time, so that between two it can borrow
/// other memory, or refresh the borders of an image.
pub struct ComputeRun<'a> {
    engine: &'a Engine,
    log: Log,
    progress: Option<Progress<'a>>,
    /// How many have been handed over, and how many there will be.
    next: usize,
    count: usize,
}

impl ComputeRun<'_> {
    fn prepare<'a>(&self, index: usize, record: &'a Dispatch<'a>) -> Result<DispatchContext<'a>> {
        DispatchContext::new(record, self.engine.settings())
            .map_err(|cause| Error::Dispatch { dispatch: index, cause: Box::new(cause) })
    }

    /// Fails if [`run`](Self::run) would refuse this as the dispatch at `index`.
    pub fn check(&self, index: usize, record: &Dispatch<'_>) -> Result<()> {
        self.prepare(index, record).map(drop)
    }

    /// Runs the next dispatch, which sees all that the earlier ones wrote, unless one of those has stopped the run.
    pub fn run(&mut self, record: &Dispatch<'_>) -> Result<()> {
        let index = self.next;
        self.next += 1;
        let Self { engine, ref log, ref progress, count, .. } = *self;
        if log.has_ended_before(index) {
            return Ok(());
        }
        let dispatch = self.prepare(index, record)?;
        let report = |share: f64| {
            log.set_progress(share as f32);
            if let Some(progress) = progress.as_ref().filter(|_| !log.is_abandoned()) {
                progress.report(((index as f64 + share) / count as f64) as f32);
            }
        };
        log.time(Activity::Parallel, || engine.run_dispatch(log, index, &dispatch, &report));
        report(1.0);
        Ok(())
    }

    /// What the dispatches printed, or why they stopped.
    pub fn finish(self) -> Result<Report> {
        self.log.finish()
    }
}

impl Engine {
    /// Starts a run of `count` dispatches.
    pub fn compute<'a>(&'a self, mut observers: Observers<'a>, count: usize) -> ComputeRun<'a> {
        let (log, progress) = (Log::new(&observers), observers.progress.take().map(Progress::new));
        ComputeRun { engine: self, log, progress, next: 0, count }
    }

    /// Runs only the workgroup of the invocation with this global id, if there is one, and hands what that invocation
    /// prints to `on_print`. Gives how the run ended, and how many lines the handler declined.
    pub fn trace_invocation(
        &self,
        record: &Dispatch<'_>,
        id: UVec3,
        on_print: PrintHandler,
    ) -> Result<Option<(Result<Report>, u64)>> {
        let _floats = StandardFloats::enter();
        let dispatch = DispatchContext::new(record, self.settings())?;
        let Some(number) = dispatch.number_of(id) else { return Ok(None) };
        let (log, first) = (Log::for_invocation(dispatch.invocation(number), on_print), number / dispatch.invocations);
        let job = ComputeJob { first, count: 1, workgroups: record.workgroups.into(), base: record.base.into() };
        let identify = |position: usize| dispatch.invocation(first * dispatch.invocations + position as u64);
        self.workspace
            .with_scratch(|scratch| scratch.caller.run_workgroups(&log, (0, &dispatch.bound), &job, &identify));
        Ok(Some((log.finish(), log.unprinted())))
    }

    fn run_dispatch(&self, log: &Log, index: usize, dispatch: &DispatchContext<'_>, report: &(dyn Fn(f64) + Sync)) {
        let &DispatchContext { record, ref bound, workgroups, invocations } = dispatch;
        let threads = self.threads() as u64;
        let step = (workgroups / (threads * JOBS_PER_THREAD)).min(JOB_INVOCATIONS / invocations).max(1);
        let next = AtomicU64::new(0);
        let work = |_| {
            self.workspace.with_scratch(|scratch| {
                loop {
                    let first = next.fetch_add(step, Ordering::Relaxed);
                    let identify = |position: usize| dispatch.invocation(first * invocations + position as u64);
                    // After a fault, only what precedes it still matters.
                    if first >= workgroups
                        || log.is_abandoned()
                        || log.fault_in(index).is_some_and(|it| it < identify(0))
                    {
                        return;
                    }
                    report(first as f64 / workgroups as f64);
                    let count = step.min(workgroups - first) as u32;
                    let job =
                        ComputeJob { first, count, workgroups: record.workgroups.into(), base: record.base.into() };
                    scratch.caller.run_workgroups(log, (index, bound), &job, &identify);
                }
            });
        };
        (0..threads.min(workgroups) as usize).into_par_iter().with_max_len(1).for_each(work);
    }
}
