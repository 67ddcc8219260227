//! Runs a pass. Its draws are cut into chunks, and chunks are taken a batch at a time: all threads turn the batch's
//! chunks into binned primitives, and then all threads draw its tiles. So memory is bounded by the batch, and neither
//! many small draws nor one huge one is a special case.

mod affinity;
mod batch;
mod trace;

pub use trace::{Hit, PixelTracer};

use crate::context::{Activity, Bounds, DrawContext, Log, PassContext, QUICK_DRAWS_PER_JOB};
use crate::engine::{Engine, Progress, Scratch, Workspace};
use crate::geometry::{Chunk, ChunkGroup, GeometryScratch};
use crate::kernel::Vertices;
use crate::record::{Attachment, Draw, Observers, Pass, Report, Result};
use crate::simd::AlignedWords;
use crate::tile::{self, TileRow, TileView};
use batch::{Batch, Batches, DrawPlan, Span};
use glam::{IVec2, UVec2, Vec4};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::{MAX_LANES, Row};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

/// The planes of each tile that one batch started and a later one may go on with.
type Unfinished = [Option<AlignedWords>];

impl Engine {
    /// Loads or clears the attachments, runs the draws as if one after another, and stores the result.
    pub fn render(&self, mut pass: Pass<'_>, draws: &[Draw<'_>]) -> Result<Report> {
        let (_floats, workspace) = (StandardFloats::enter(), &self.workspace);
        let progress = pass.observers.progress.take().map(Progress::new);
        let mut spare = workspace.take_draws();
        let context = PassContext::new(self.settings(), &pass, draws, &mut spare)?;
        let mut unfinished = vec![None; context.tiles.size().element_product() as usize];
        let mut stipple_counter = 0;
        let plans = context.log.time(Activity::Parallel, || DrawPlan::of_all(&context.draws));
        for batch in Batches::new(&context.draws, &plans) {
            if batch.first_draw().is_some_and(|draw| context.log.has_ended_before(draw)) {
                break;
            }
            let chunks = context.log.time(Activity::Parallel, || {
                let mut chunks = context.bin(workspace, &batch);
                stipple_counter = chunks.iter_mut().fold(stipple_counter, |count, chunk| chunk.continue_stipple(count));
                context.draw(workspace, &batch, &chunks, &mut pass.attachments, &mut unfinished, progress.as_ref());
                chunks
            });
            if context.log.has_exhausted_budget() {
                workspace.with_scratch(|scratch| tile::shade_postponed(&context, &mut scratch.caller));
            }
            chunks.into_iter().rev().for_each(|chunk| workspace.chunks.put_back(chunk.writer, chunk));
        }
        let count = |draw: &DrawContext<'_>| Some((draw.index, draw.take_samples_passed()?.iter().sum()));
        let counts = context.draws.par_iter().with_min_len(QUICK_DRAWS_PER_JOB).filter_map(count);
        let report = Report { samples_passed: counts.collect(), ..context.log.finish()? };
        context.recycle(&mut spare);
        workspace.return_draws(spare);
        Ok(report)
    }

    /// Runs only a draw's vertex stage, and gives `receive` the clip-space corners of the primitives, a meshlet at a time.
    pub fn positions(&self, draw: &Draw<'_>, mut receive: impl FnMut(&[Vec4])) -> Result<()> {
        let draw = Draw { viewport: None, scissor: None, ..draw.clone() };
        let draw =
            DrawContext::new(0, &draw, UVec2::ONE, Bounds::of_size(UVec2::ONE), self.settings(), Default::default())?;
        let (log, mut varyings, mut positions) = (Log::new(&Observers::default()), Vec::new(), Vec::new());
        self.workspace.with_scratch(|Scratch { geometry: GeometryScratch { vertices, assembly }, caller, .. }| {
            for (instance, part) in draw.instances().flat_map(|at| draw.parts().map(move |part| (at, part))) {
                let Some(meshlet) = part.meshlet(assembly) else { return };
                varyings.resize((meshlet.vertex_count() + MAX_LANES) * draw.layout.varying_rows, Row::default());
                let out = Vertices { clip_positions: vertices.clip_positions(), varyings: &mut varyings };
                if !caller.shade_vertices(&log, &draw, meshlet, instance, out) {
                    return;
                }
                let [x, y, z, w, _] = vertices.clip_positions();
                positions.clear();
                let corners = meshlet.primitives.iter().flat_map(|all| &all[..draw.topology.vertices_per_primitive()]);
                positions.extend(corners.map(|&at| usize::from(at)).map(|at| Vec4::new(x[at], y[at], z[at], w[at])));
                receive(&positions);
            }
        });
        log.finish().map(drop)
    }
}

impl PassContext<'_> {
    fn bin(&self, workspace: &Workspace, batch: &Batch<'_>) -> Vec<Chunk> {
        let fill = |span: &Span| {
            let (mut chunk, ranges) = (workspace.chunks.take().unwrap_or_default(), batch.ranges(span));
            workspace.with_scratch(|scratch| {
                self.log.time(Activity::Chunk, || chunk.fill(self, ranges, &mut scratch.geometry, &mut scratch.caller));
            });
            chunk
        };
        batch.chunks.par_iter().with_max_len(1).map(fill).collect()
    }

    fn draw(
        &self,
        workspace: &Workspace,
        batch: &Batch<'_>,
        chunks: &[Chunk],
        attachments: &mut [Attachment<'_>],
        unfinished: &mut Unfinished,
        progress: Option<&Progress<'_>>,
    ) {
        let tiles_left = AtomicU32::new(self.tiles.size().element_product());
        let report = |left: u32| {
            let share = batch.progress(f64::from(left) / f64::from(self.tiles.size().element_product()));
            self.log.set_progress(share);
            if let Some(progress) = progress.filter(|_| !self.log.is_abandoned()) {
                progress.report(share);
            }
        };
        let groups = &ChunkGroup::all(chunks);
        let draw_tile = |view: TileView<'_, '_>, kept: &mut _| {
            let job = tile::Job { pass: self, chunks, groups, view, kept, is_last: batch.is_last };
            workspace.with_scratch(|scratch| {
                self.log.time(Activity::Tile, || job.run(&mut scratch.tile, &mut scratch.caller, &workspace.planes))
            });
            report(tiles_left.fetch_sub(1, Ordering::Relaxed) - 1);
        };
        let kept_rows = unfinished.par_chunks_mut(self.tiles.size().x as usize);
        let mut spare = workspace.take_segments();
        let mut rows = TileRow::all(attachments, self, &mut spare);
        let touched = chunks.iter().map(Chunk::tile_bounds).fold(Bounds::EMPTY, Bounds::union);
        let changes_all = batch.is_last && self.planes.changes_untouched_tiles();
        let has_work = |tile: IVec2, is_kept: bool| {
            changes_all
                || (is_kept && batch.is_last)
                || (touched.contains(tile) && chunks.iter().any(|chunk| chunk.may_touch(tile.as_uvec2())))
        };
        let tiles = rows.par_iter_mut().zip(kept_rows).with_max_len(1).flat_map(|(row, kept)| {
            let mut busy = (Vec::with_capacity(kept.len()), Vec::with_capacity(kept.len()));
            let all = (self.tiles.min.x..).zip(&mut *kept);
            busy.extend(all.filter(|(column, kept)| has_work(IVec2::new(*column, row.number()), kept.is_some())));
            tiles_left.fetch_sub(self.tiles.size().x - busy.0.len() as u32, Ordering::Relaxed);
            row.views(self, busy.0).zip(busy.1).with_max_len(1)
        });
        match affinity::pays(chunks, if batch.is_last { self.tiles } else { touched }) {
            true => affinity::for_each_tile(tiles, chunks, workspace.threads(), draw_tile),
            false => tiles.for_each(|(view, kept)| draw_tile(view, kept)),
        }
        spare.extend(rows.into_iter().rev().map(TileRow::into_spare));
        workspace.return_segments(spare);
        report(0);
    }
}
