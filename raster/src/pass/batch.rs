//! Cuts a pass's draws into chunks of about equal work, and groups the chunks into batches.

use crate::assembly::Meshlet;
use crate::context::{DrawContext, Part};
use crate::geometry::DrawRange;
use std::iter::Peekable;
use std::ops::Range;

/// A batch of this many chunks stays within the last level of cache, and still gives many threads something to do.
const CHUNKS_IN_BATCH: usize = 64;

/// The fixed cost of a call of the vertex kernel, in primitives.
const MIN_WEIGHT: usize = 16;

fn weight(part: Part<'_>) -> usize {
    part.primitives().max(MIN_WEIGHT)
}

fn instance_weight(draw: &DrawContext<'_>) -> usize {
    draw.parts().map(weight).sum()
}

impl DrawRange<'_> {
    fn weight(&self) -> usize {
        weight(self.part) * self.instances.len()
    }
}

fn ranges<'a>(draw: &'a DrawContext<'a>) -> impl Iterator<Item = DrawRange<'a>> {
    // Instances of a small mesh share a range. Those of a large one must not, or they would be drawn out of order.
    let together = (Meshlet::MAX_PRIMITIVES / instance_weight(draw).max(1)).max(1) as u32;
    draw.instances().step_by(together as usize).flat_map(move |first| {
        let instances = first..draw.instances().end.min(first.saturating_add(together));
        draw.parts().map(move |part| DrawRange { draw, part, instances: instances.clone() })
    })
}

pub(super) struct Batch<'a> {
    pub chunks: Vec<Vec<DrawRange<'a>>>,
    /// The part of the pass's work that it is, from 0 to 1.
    share: Range<f64>,
    pub is_last: bool,
}

impl Batch<'_> {
    /// The share of the pass that is done while this share of the batch is left.
    pub fn progress(&self, left: f64) -> f32 {
        (self.share.end - (self.share.end - self.share.start) * left) as f32
    }

    pub fn first_draw(&self) -> Option<usize> {
        Some(self.chunks.first()?.first()?.draw.index)
    }
}

/// The batches of a pass. There is always one, since even a pass with no draws clears its targets.
pub(super) struct Batches<'a> {
    ranges: Peekable<Box<dyn Iterator<Item = DrawRange<'a>> + 'a>>,
    done: f64,
    total: f64,
    has_ended: bool,
}

impl<'a> Batches<'a> {
    pub fn new(draws: &'a [DrawContext<'a>]) -> Self {
        let work = |draw: &DrawContext<'_>| instance_weight(draw) as f64 * draw.instances().len() as f64;
        let ranges: Box<dyn Iterator<Item = _>> = Box::new(draws.iter().flat_map(ranges));
        Self { ranges: ranges.peekable(), done: 0.0, total: draws.iter().map(work).sum(), has_ended: false }
    }

    /// The next chunk of a batch that starts with the draw `first`. A draw that writes to memory shares no batch, so
    /// that it runs after all earlier draws and before all later ones.
    fn chunk(&mut self, first: &DrawContext<'_>) -> Option<Vec<DrawRange<'a>>> {
        let can_share =
            |range: &DrawRange<'_>| range.draw.index == first.index || !(range.draw.is_barrier() || first.is_barrier());
        let mut chunk = vec![self.ranges.next_if(can_share)?];
        let mut filled = chunk[0].weight();
        while let Some(range) =
            self.ranges.next_if(|range| can_share(range) && filled + range.weight() <= Meshlet::MAX_PRIMITIVES)
        {
            filled += range.weight();
            chunk.push(range);
        }
        self.done += filled as f64;
        Some(chunk)
    }
}

impl<'a> Iterator for Batches<'a> {
    type Item = Batch<'a>;

    fn next(&mut self) -> Option<Batch<'a>> {
        if self.has_ended {
            return None;
        }
        let start = self.done / self.total.max(1.0);
        let first = self.ranges.peek().map(|range| range.draw);
        let chunks = std::iter::from_fn(|| self.chunk(first?)).take(CHUNKS_IN_BATCH).collect();
        self.has_ended = self.ranges.peek().is_none();
        let end = if self.has_ended { 1.0 } else { self.done / self.total };
        Some(Batch { chunks, share: start..end, is_last: self.has_ended })
    }
}
