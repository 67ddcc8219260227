//! Runs a pass. Its draws are cut into chunks, and chunks are taken a batch at a time: all threads turn the batch's
//! chunks into binned primitives, and then all threads draw its tiles. So memory is bounded by the batch, and neither
//! many small draws nor one huge one is a special case.

mod batch;
mod call;
mod clock;
mod log;
mod prepare;
mod progress;
mod trace;
mod workspace;

pub(crate) use batch::Piece;
pub(crate) use call::{Caller, Fragments, Vertices};
pub use clock::StageTimes;
pub(crate) use log::Log;
pub(crate) use prepare::Prepared;
pub(crate) use trace::{StepKinds, Traced, trace};
pub(crate) use workspace::Workspace;

use crate::api::{Attachment, Observers};
use crate::geometry::Chunk;
use crate::simd::AlignedWords;
use crate::tile::{self, Bounds, Planes, Window};
use crate::{Draw, Error, Pass, Report, Result, Width};
use batch::{Batch, Batches};
use clock::{Activity, Clock};
use glam::UVec2;
use progress::Progress;
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::TILE_SIZE;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

/// What a renderer decides for all its passes.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub width: Width,
    pub loop_budget: i32,
}

/// What all threads know of the pass being run.
pub(crate) struct Frame<'a> {
    pub width: Width,
    pub size: UVec2,
    /// How many columns and rows of tiles there are.
    pub tiles: UVec2,
    pub planes: Planes,
    pub draws: Vec<Prepared<'a>>,
    pub log: Log,
}

/// The planes of each tile that one batch started and a later one may go on with.
type Unfinished = [Option<AlignedWords>];

pub(crate) fn render(workspace: &Workspace, settings: Settings, pass: Pass<'_>, draws: &[&Draw]) -> Result<Report> {
    let _floats = StandardFloats::enter();
    let (size, mut attachments, Observers { cancel, progress, is_timed, print_limit, print_pixels }) = pass.check()?;
    let log = Log::new(cancel, is_timed.then(Clock::start), print_limit, print_pixels);
    let (planes, progress) = (Planes::new(&attachments, draws), progress.map(Progress::new));
    let prepare = |(index, &draw)| {
        Prepared::new(index, draw, size, &planes, settings.loop_budget)
            .map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
    };
    let prepared: Vec<_> =
        log.time(Activity::Parallel, || draws.par_iter().enumerate().with_min_len(64).map(prepare).collect());
    let draws = prepared.into_iter().collect::<Result<_>>()?;
    let tiles = size.map(|side| side.div_ceil(TILE_SIZE as u32));
    let frame = Frame { width: settings.width, size, tiles, planes, draws, log };

    let (mut chunks, mut unfinished) = (workspace.take_chunks(), vec![None; tiles.element_product() as usize]);
    for batch in Batches::new(&frame.draws) {
        if batch.first_draw().is_some_and(|draw| frame.log.has_ended_before(draw)) {
            break;
        }
        chunks.resize_with(chunks.len().max(batch.chunks.len()), Chunk::default);
        let chunks = &mut chunks[..batch.chunks.len()];
        frame.log.time(Activity::Parallel, || {
            frame.bin(workspace, &batch, chunks);
            frame.draw(workspace, &batch, chunks, &mut attachments, &mut unfinished, progress.as_ref());
        });
    }
    workspace.return_chunks(chunks);
    frame.log.finish(&frame.draws)
}

impl Frame<'_> {
    fn bin(&self, workspace: &Workspace, batch: &Batch<'_>, chunks: &mut [Chunk]) {
        chunks.par_iter_mut().zip(&batch.chunks).with_max_len(1).for_each(|(chunk, pieces)| {
            workspace.with_scratch(|scratch| {
                self.log.time(Activity::Chunk, || chunk.fill(self, pieces, &mut scratch.vertices, &mut scratch.caller));
            });
        });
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
        let tiles_left = AtomicU32::new(self.tiles.element_product());
        let report = |left: u32| {
            if let Some(progress) = progress.filter(|_| !self.log.is_abandoned()) {
                progress.report(batch.progress(f64::from(left) / f64::from(self.tiles.element_product())));
            }
        };
        let draw_tile = |position, window: Window<'_, '_>, kept: &mut _| {
            let job = tile::Job { frame: self, chunks, position, window, kept, is_last: batch.is_last };
            workspace.with_scratch(|scratch| {
                self.log.time(Activity::Tile, || job.run(&mut scratch.tile, &mut scratch.caller, workspace))
            });
            if progress.is_some() {
                report(tiles_left.fetch_sub(1, Ordering::Relaxed) - 1);
            }
        };
        let bands = Window::bands(attachments, self.size.y)
            .into_par_iter()
            .zip(unfinished.par_chunks_mut(self.tiles.x as usize));
        let reach = chunks.iter().map(Chunk::reach).fold(Bounds::NOTHING, Bounds::join);
        let has_work = |row: usize| batch.is_last || (reach.min.y..reach.max.y).contains(&(row as i32));
        bands.enumerate().with_max_len(1).filter(|&(row, _)| has_work(row)).for_each(|(row, (band, kept))| {
            let mut segments = band.segments(self.size.x);
            let tiles = Window::each(&mut segments, kept.len()).zip(kept).enumerate().with_max_len(1);
            tiles.for_each(|(column, (window, kept))| draw_tile(UVec2::new(column as u32, row as u32), window, kept));
        });
        report(0);
    }

    /// The pixels of the tile in this column and row that are within the image.
    pub fn tile_bounds(&self, position: UVec2) -> Bounds {
        let min = position * TILE_SIZE as u32;
        Bounds { min: min.as_ivec2(), max: (min + TILE_SIZE as u32).min(self.size).as_ivec2() }
    }
}
