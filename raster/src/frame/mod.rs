//! Runs a pass. Its draws are cut into chunks, and chunks are taken a batch at a time: all threads turn the batch's
//! chunks into binned primitives, and then all threads draw its tiles. So memory is bounded by the batch, and neither
//! many small draws nor one huge one is a special case.

mod batch;
mod call;
mod log;
mod prepare;
mod workspace;

pub(crate) use batch::Piece;
pub(crate) use call::{Caller, Fragments, Vertices};
pub(crate) use log::Log;
pub(crate) use prepare::Prepared;
pub(crate) use workspace::Workspace;

use crate::api::Observers;
use crate::geometry::Chunk;
use crate::tile::{self, Bounds, Planes, Window};
use crate::{Draw, Error, Pass, Report, Result, Width};
use batch::Batches;
use glam::UVec2;
use parking_lot::Mutex;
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

pub(crate) fn render(workspace: &Workspace, settings: Settings, pass: Pass<'_>, draws: &[&Draw]) -> Result<Report> {
    let _floats = StandardFloats::enter();
    let (size, mut attachments, Observers { cancel, progress, print_limit, print_pixels }) = pass.check()?;
    let planes = Planes::new(&attachments, draws);
    let prepare = |(index, &draw)| {
        Prepared::new(index, draw, size, &planes, settings.loop_budget)
            .map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
    };
    let prepared: Vec<_> = draws.par_iter().enumerate().with_min_len(64).map(prepare).collect();
    let draws = prepared.into_iter().collect::<Result<_>>()?;
    let tiles = size.map(|side| side.div_ceil(TILE_SIZE as u32));
    let frame =
        Frame { width: settings.width, size, tiles, planes, draws, log: Log::new(cancel, print_limit, print_pixels) };
    let progress = progress.map(|callback| Mutex::new((callback, 0.0)));
    // A report is dropped if another is under way. A callback that uses the pool may come back here on its own thread.
    let report = |share: f32| {
        if let Some((callback, last)) = progress.as_ref().and_then(Mutex::try_lock).as_deref_mut()
            && share > *last
            && !frame.log.is_abandoned()
        {
            *last = share;
            callback(share);
        }
    };

    let mut chunks = workspace.take_chunks();
    // A tile that one batch starts and a later one may go on with.
    let mut unfinished: Vec<Option<Vec<u32>>> = vec![None; tiles.element_product() as usize];
    for batch in Batches::new(&frame.draws) {
        if batch.first_draw().is_some_and(|draw| frame.log.has_ended_before(draw)) {
            break;
        }
        chunks.resize_with(chunks.len().max(batch.chunks.len()), Chunk::default);
        let chunks = &mut chunks[..batch.chunks.len()];
        chunks.par_iter_mut().zip(&batch.chunks).with_max_len(1).for_each(|(chunk, pieces)| {
            workspace.with_scratch(|scratch| chunk.fill(&frame, pieces, &mut scratch.vertices, &mut scratch.caller));
        });

        let tiles_left = AtomicU32::new(tiles.element_product());
        let bands = Window::bands(&mut attachments, size.y);
        bands.into_par_iter().zip(unfinished.par_chunks_mut(tiles.x as usize)).enumerate().with_max_len(1).for_each(
            |(row, (band, kept))| {
                let mut segments = band.segments(size.x);
                Window::each(&mut segments, kept.len()).zip(kept).enumerate().with_max_len(1).for_each(
                    |(column, (window, kept))| {
                        let position = UVec2::new(column as u32, row as u32);
                        let job = tile::Job { frame: &frame, chunks, position, window, kept, is_last: batch.is_last };
                        workspace.with_scratch(|scratch| job.run(&mut scratch.tile, &mut scratch.caller, workspace));
                        let left = tiles_left.fetch_sub(1, Ordering::Relaxed) - 1;
                        report(batch.progress(f64::from(left) / f64::from(tiles.element_product())));
                    },
                );
            },
        );
        report(batch.progress(0.0));
    }
    workspace.return_chunks(chunks);
    frame.log.finish(&frame.draws)
}

impl Frame<'_> {
    /// The pixels of the tile in this column and row that are within the image.
    pub fn tile_bounds(&self, position: UVec2) -> Bounds {
        let min = position * TILE_SIZE as u32;
        Bounds { min: min.as_ivec2(), max: (min + TILE_SIZE as u32).min(self.size).as_ivec2() }
    }
}
