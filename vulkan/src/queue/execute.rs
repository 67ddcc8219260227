//! Runs recorded commands in order, each on all of the device's threads.

use super::context::{Context, Outcome, report_faults};
use super::pass::Pass;
use crate::command::{Command, Dispatch, Recording};
use crate::compiler::Job;
use crate::query_pool::Queries;
use crate::settings::Settings;
use crate::status::{FOREVER, Status};
use crate::thread::THREAD_BYTES;
use crate::wsi::swapchain::Presentation;
use bumpalo_herd::Herd;
use parking_lot::Mutex;
use qlpipe_jit::headroom;
use qlpipe_raster::{self as engine, Engine, OwnedThreads, RunId};
use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// The origin of timestamps. It is set before any is written, since WebGPU reads 0 as no timestamp.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// A device's threads, and their working memory.
pub(super) struct Workers {
    engine: Engine,
    arena: Mutex<Herd>,
    threads: OwnedThreads,
}

impl Workers {
    /// Starts as many threads as there is room for, if there is any.
    pub fn start(settings: &Settings) -> Option<Self> {
        LazyLock::force(&EPOCH);
        let mut counts = std::iter::successors(Some(settings.threads), |count| NonZeroUsize::new(count.get() / 2));
        let threads = OwnedThreads::start(counts.find(|count| headroom::check(count.get() * THREAD_BYTES).is_ok())?);
        Some(Self {
            engine: Engine::new(settings.machine.instructions, threads.count(), settings.loop_budget),
            arena: Mutex::default(),
            threads,
        })
    }

    /// Runs the commands of a submission, and then presents its images.
    pub fn execute(
        &self,
        settings: &Settings,
        status: &Status,
        recordings: &[Arc<Recording>],
        presentations: &[Presentation],
    ) -> Outcome {
        self.threads.install(|| {
            let uncompiled = Recording::uncompiled(recordings);
            // This skips a variant that another thread is compiling. The command that runs it waits for it.
            uncompiled.par_iter().with_max_len(1).for_each(|variant| variant.prepare(settings));
            let context = Context { engine: &self.engine, arena: &self.arena, settings, status, run: RunId::default() };
            let variants = recordings.iter().flat_map(|recording| &recording.variants);
            self.engine.optimize_hot(variants.filter_map(|variant| variant.compiled()), context.run);
            let mut executor = Executor { context, pass: None, occlusion: None, ended: Vec::new() };
            // SAFETY: the program's barriers and semaphores keep all other access to the commands' memory apart.
            recordings.iter().try_for_each(|recording| unsafe { executor.run(recording) })?;
            if status.check().is_ok() {
                // SAFETY: the program leaves an image alone until it acquires it again.
                presentations.iter().for_each(|presentation| unsafe { presentation.execute() });
            }
            Ok(())
        })
    }
}

struct Executor<'a> {
    context: Context<'a>,
    pass: Option<Pass<'a>>,
    /// The query that counts the samples of draws.
    occlusion: Option<&'a Queries>,
    /// The queries that wait for the pass's draws, each with whether it is a timestamp.
    ended: Vec<(Queries, bool)>,
}

impl<'a> Executor<'a> {
    unsafe fn run(&mut self, recording: &'a Recording) -> Outcome {
        let status = self.context.status;
        recording.commands.iter().take_while(|_| status.check().is_ok()).try_for_each(|command| self.command(command))
    }

    fn pass(&mut self) -> &mut Pass<'a> {
        self.pass.as_mut().expect("a command that needs a render pass is outside any")
    }

    unsafe fn command(&mut self, command: &'a Command) -> Outcome {
        let (context, occlusion) = (self.context, self.occlusion);
        match command {
            Command::BeginRendering(rendering) => self.pass = Some(Pass::new(context, rendering.clone())),
            Command::EndRendering => {
                self.pass.take().map(|pass| pass.finish()).transpose()?;
                self.finish_queries();
            }
            Command::Draws(run) => self.pass().draw(run, occlusion)?,
            Command::ClearAttachments(values, rect) => self.pass().clear(values, rect)?,
            Command::Barrier => self.flush()?,
            Command::Dispatch(dispatch) => self.dispatch(dispatch)?,
            Command::Transfer(transfer) => transfer.execute().map_err(|error| format!("a transfer failed: {error}"))?,
            Command::SetEvent(event, is_set) => event.store(context.status, *is_set),
            Command::WaitEvent(event) => {
                self.flush()?;
                _ = context.status.wait(FOREVER, || event.is_set());
            }
            Command::BeginQuery(query) => self.occlusion = Some(query),
            Command::EndQuery => {
                self.occlusion.take().inspect(|query| self.end_query(query, false));
            }
            Command::WriteTimestamp(query) => {
                // Without this, every timestamp in a pass would have the time of its end.
                self.flush()?;
                self.end_query(query, true);
                self.finish_queries();
            }
            Command::ResetQueries(queries) => queries.reset(),
            Command::CopyQueries { queries, destination, stride, flags } => {
                _ = queries.read(context.status, destination.bytes_mut(), *stride, *flags);
            }
            Command::Execute(recording) => self.run(recording)?,
        }
        Ok(())
    }

    unsafe fn dispatch(&self, dispatch: &Dispatch) -> Outcome {
        let (shader, uniforms) = (&dispatch.shader, dispatch.push_constants.uniforms(&[]));
        shader.update_view_copies();
        let arena = self.context.empty_arena();
        let record = engine::Dispatch {
            pipeline: shader.variant.code(self.context.settings)?,
            bindings: shader.record(&uniforms, &dispatch.dynamic_offsets, &arena.get()),
            workgroups: dispatch.workgroups(),
            base: dispatch.base,
        };
        let mut run = self.context.engine.compute(self.context.observers(), 1);
        report_faults(run.run(&record).and_then(|()| run.finish()), |_| &shader.variant.linked)?;
        shader.finish_stores();
        Ok(())
    }

    unsafe fn flush(&mut self) -> Outcome {
        self.pass.as_mut().map_or(Ok(()), |pass| pass.flush())
    }

    fn end_query(&mut self, query: &Queries, is_timestamp: bool) {
        self.ended.push((query.for_views(self.pass.as_ref().map_or(1, Pass::view_count)), is_timestamp));
        if self.pass.is_none() {
            self.finish_queries();
        }
    }

    fn finish_queries(&mut self) {
        for (queries, is_timestamp) in self.ended.drain(..) {
            if is_timestamp {
                queries.add(EPOCH.elapsed().as_nanos() as u64);
            }
            queries.finish(self.context.status);
        }
    }
}
