//! The state of a running pass: its checked draws, the layout of its tiles, and its log. Every stage reads it.

mod bindings;
mod bounds;
mod clock;
mod draw;
mod log;
mod projection;
mod tile_layout;

pub(crate) use bindings::VertexStreams;
pub(crate) use bounds::{Bounds, Extent, SampleBounds};
pub(crate) use clock::Activity;
pub(crate) use draw::{DrawContext, Part};
pub(crate) use log::Log;
pub use log::PrintHandler;
pub(crate) use projection::Projection;
pub(crate) use tile_layout::{AttachmentPlanes, TileLayout};

use crate::record::{Draw, Error, Pass, Result};
use glam::UVec2;
use qlpipe_jit::Width;
use qlpipe_jit::abi::TILE_SIZE;
use rayon::prelude::*;

/// What an engine decides for all its passes.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub width: Width,
    pub loop_budget: i32,
}

pub(crate) struct PassContext<'a> {
    pub width: Width,
    pub size: UVec2,
    /// How many columns and rows of tiles there are.
    pub tiles: UVec2,
    pub planes: TileLayout,
    pub draws: Vec<DrawContext<'a>>,
    pub log: Log,
}

impl<'a> PassContext<'a> {
    /// Checks the pass and every draw, and runs the draws' prologues.
    pub fn new(settings: Settings, pass: &Pass<'_>, draws: &'a [Draw<'a>]) -> Result<Self> {
        let (size, log) = (pass.size()?, Log::new(&pass.observers));
        let planes = TileLayout::new(&pass.attachments, draws);
        let prepare = |(index, draw)| {
            let context = planes.check(draw).and_then(|()| DrawContext::new(index, draw, size, settings.loop_budget));
            context.map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
        };
        let prepared: Vec<_> =
            log.time(Activity::Parallel, || draws.par_iter().enumerate().with_min_len(64).map(prepare).collect());
        let (draws, tiles) =
            (prepared.into_iter().collect::<Result<_>>()?, size.map(|side| side.div_ceil(TILE_SIZE as u32)));
        Ok(Self { width: settings.width, size, tiles, planes, draws, log })
    }

    /// The pixels of the tile in this column and row that are within the image.
    pub fn tile_pixels(&self, position: UVec2) -> Bounds {
        let min = position * TILE_SIZE as u32;
        Bounds { min: min.as_ivec2(), max: (min + TILE_SIZE as u32).min(self.size).as_ivec2() }
    }
}
