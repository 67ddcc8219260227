//! The state of a running pass: its checked draws, the layout of its tiles, and its log. Every stage reads it.

mod bindings;
mod bounds;
mod clock;
mod direction;
mod draw;
mod log;
mod postponed;
mod projection;
mod tile_layout;

pub(crate) use bindings::{BindingTables, BoundPipeline, VertexStreams};
pub(crate) use bounds::{Bounds, Extent, SampleBounds};
pub(crate) use clock::Activity;
pub(crate) use direction::Direction;
pub(crate) use draw::{DrawContext, Part};
pub(crate) use log::Log;
pub use log::PrintHandler;
pub(crate) use postponed::PostponedItem;
pub(crate) use projection::Projection;
pub(crate) use tile_layout::{AttachmentPlanes, TileLayout};

use crate::pool::recycled;
use crate::record::{Demand, Draw, Error, Pass, Result};
use qlpipe_jit::Width;
use qlpipe_jit::abi::TILE_SIZE;
use rayon::prelude::*;

/// Fewer draws than this are not worth handing to another thread, for a step that takes each about a microsecond.
const DRAWS_PER_JOB: usize = 64;
/// The same for a step that only looks at each.
pub(crate) const QUICK_DRAWS_PER_JOB: usize = 512;

/// What an engine decides for all its passes.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub width: Width,
    pub loop_budget: i32,
    pub demand: Demand,
}

/// The memory of an earlier pass's draws.
#[derive(Default)]
pub(crate) struct SpareDraws {
    tables: Vec<BindingTables>,
    /// These two are empty between passes.
    prepared: Vec<Result<DrawContext<'static>>>,
    contexts: Vec<DrawContext<'static>>,
}

impl SpareDraws {
    /// Keeps enough for that many draws.
    pub fn shrink_to(&mut self, draws: usize) {
        self.tables.truncate(draws);
        self.tables.shrink_to(draws);
        self.prepared.shrink_to(draws);
        self.contexts.shrink_to(draws);
    }
}

pub(crate) struct PassContext<'a> {
    pub width: Width,
    /// The render area, in pixels.
    pub area: Bounds,
    /// The columns and rows of the tiles that hold it.
    pub tiles: Bounds,
    pub planes: TileLayout,
    pub draws: Vec<DrawContext<'a>>,
    pub log: Log,
    pub postponed: postponed::Postponed,
}

impl<'a> PassContext<'a> {
    /// Checks the pass and every draw, and runs the draws' prologues. They take their memory from `spare`.
    pub fn new(settings: Settings, pass: &Pass<'_>, draws: &'a [Draw<'a>], spare: &mut SpareDraws) -> Result<Self> {
        let (size, log) = (pass.size()?, Log::new(&pass.observers));
        let (planes, area) = (TileLayout::new(pass, draws)?, pass.area.map_or(Bounds::of_size(size), Bounds::of_rect));
        let (tables, mut prepared) = (&mut spare.tables, recycled(std::mem::take(&mut spare.prepared)));
        tables.resize_with(tables.len().max(draws.len()), BindingTables::default);
        let prepare = |(index, (draw, spare))| {
            let context = planes
                .check(draw)
                .and_then(|()| DrawContext::new(index, draw, size, area, settings, std::mem::take(spare)));
            context.map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
        };
        log.time(Activity::Parallel, || {
            draws
                .par_iter()
                .zip(tables)
                .enumerate()
                .with_min_len(DRAWS_PER_JOB)
                .map(prepare)
                .collect_into_vec(&mut prepared)
        });
        if let Some(first) = prepared.par_iter().with_min_len(QUICK_DRAWS_PER_JOB).position_first(Result::is_err) {
            prepared.swap_remove(first)?;
        }
        let mut draws = recycled(std::mem::take(&mut spare.contexts));
        log.time(Activity::Parallel, || {
            let checked = prepared.par_drain(..).with_min_len(QUICK_DRAWS_PER_JOB);
            checked.map(|draw| draw.expect("none has failed")).collect_into_vec(&mut draws)
        });
        spare.prepared = recycled(prepared);
        let tiles = Bounds { min: area.min / TILE_SIZE as i32, max: (area.max - 1) / TILE_SIZE as i32 + 1 };
        Ok(Self { width: settings.width, area, tiles, planes, draws, log, postponed: Default::default() })
    }

    /// Frees the draws on all threads, and gives back their memory.
    pub fn recycle(mut self, spare: &mut SpareDraws) {
        let draws = self.draws.par_drain(..).zip(&mut spare.tables).with_min_len(DRAWS_PER_JOB);
        draws.for_each(|(draw, spare)| *spare = draw.bindings.tables);
        spare.contexts = recycled(self.draws);
    }
}
