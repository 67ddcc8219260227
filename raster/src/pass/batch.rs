//! Cuts a pass's draws into chunks of about equal work, and groups the chunks into batches.
//!
//! This runs on one thread, so it reads a short plan of each draw, and leaves making the draw ranges to the chunks.

use crate::assembly::Meshlet;
use crate::context::{DrawContext, Part, QUICK_DRAWS_PER_JOB};
use crate::geometry::DrawRange;
use rayon::prelude::*;
use std::ops::Range;

/// A batch of this many chunks stays within the last level of cache, and still gives many threads something to do.
const CHUNKS_IN_BATCH: usize = 64;

/// The fixed cost of a call of the vertex kernel, in primitives.
const MIN_WEIGHT: usize = 16;

fn weight(part: Part<'_>) -> usize {
    part.primitives().max(MIN_WEIGHT)
}

/// How a draw is cut into ranges: for each group of instances, one for each part.
pub(super) struct DrawPlan {
    ranges: u64,
    /// How many instances share a range. Those of a large mesh must not, or they would be drawn out of order.
    group: u32,
    /// Of all ranges together.
    weight: f64,
    is_barrier: bool,
}

impl DrawPlan {
    pub fn of_all(draws: &[DrawContext<'_>]) -> Vec<Self> {
        draws.par_iter().with_min_len(QUICK_DRAWS_PER_JOB).map(Self::of).collect()
    }

    fn of(draw: &DrawContext<'_>) -> Self {
        let (each, instances) = (draw.parts().map(weight).sum::<usize>(), draw.instances().len());
        let group = (Meshlet::MAX_PRIMITIVES / each.max(1)).max(1);
        Self {
            ranges: instances.div_ceil(group) as u64 * draw.parts().len() as u64,
            group: group as u32,
            weight: each as f64 * instances as f64,
            is_barrier: draw.is_barrier(),
        }
    }

    fn range<'a>(&self, draw: &'a DrawContext<'a>, number: u64) -> DrawRange<'a> {
        let (parts, instances) = (draw.parts().len() as u64, draw.instances());
        let first = instances.start + (number / parts) as u32 * self.group;
        let instances = first..instances.end.min(first.saturating_add(self.group));
        DrawRange { draw, part: draw.part((number % parts) as usize), instances }
    }
}

/// A position among the ranges of a pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    draw: usize,
    range: u64,
}

/// The ranges of a chunk.
pub(super) type Span = Range<Cursor>;

pub(super) struct Batch<'a> {
    draws: &'a [DrawContext<'a>],
    plans: &'a [DrawPlan],
    pub chunks: Vec<Span>,
    /// The part of the pass's work that it is, from 0 to 1.
    share: Range<f64>,
    pub is_last: bool,
}

impl<'a> Batch<'a> {
    /// The share of the pass that is done while this share of the batch is left.
    pub fn progress(&self, left: f64) -> f32 {
        (self.share.end - (self.share.end - self.share.start) * left) as f32
    }

    pub fn first_draw(&self) -> Option<usize> {
        Some(self.chunks.first()?.start.draw)
    }

    pub fn ranges(&self, &Span { start, end }: &Span) -> impl Iterator<Item = DrawRange<'a>> {
        let draws = self.draws.iter().zip(self.plans).take(end.draw + 1).skip(start.draw);
        draws.flat_map(move |(draw, plan)| {
            let number = |cursor: Cursor, otherwise| if cursor.draw == draw.index { cursor.range } else { otherwise };
            (number(start, 0)..number(end, plan.ranges)).map(move |number| plan.range(draw, number))
        })
    }
}

/// The batches of a pass. There is always one, since even a pass with no draws clears its targets.
pub(super) struct Batches<'a> {
    draws: &'a [DrawContext<'a>],
    plans: &'a [DrawPlan],
    /// The first range that is in no chunk yet, or else the end.
    next: Cursor,
    done: f64,
    total: f64,
    has_ended: bool,
}

impl<'a> Batches<'a> {
    pub fn new(draws: &'a [DrawContext<'a>], plans: &'a [DrawPlan]) -> Self {
        let total = plans.iter().map(|plan| plan.weight).sum();
        let mut batches = Self { draws, plans, next: Cursor::default(), done: 0.0, total, has_ended: false };
        batches.skip_finished_draws();
        batches
    }

    fn skip_finished_draws(&mut self) {
        while self.plans.get(self.next.draw).is_some_and(|plan| plan.ranges == self.next.range) {
            self.next = Cursor { draw: self.next.draw + 1, range: 0 };
        }
    }

    /// The weight of the next range, if that can be in a batch that starts with the draw `first`. A draw that writes to
    /// memory shares no batch, so that it runs after all earlier draws and before all later ones.
    fn next_weight(&self, first: usize) -> Option<usize> {
        let (Cursor { draw, range }, plan) = (self.next, self.plans.get(self.next.draw)?);
        let can_share = draw == first || !(plan.is_barrier || self.plans[first].is_barrier);
        can_share.then(|| match plan.ranges {
            1 => plan.weight as usize,
            _ => {
                let DrawRange { part, instances, .. } = plan.range(&self.draws[draw], range);
                weight(part) * instances.len()
            }
        })
    }

    /// The next chunk of such a batch.
    fn chunk(&mut self, first: usize) -> Option<Span> {
        let (start, mut filled) = (self.next, 0);
        while let Some(weight) = self.next_weight(first)
            && (filled == 0 || filled + weight <= Meshlet::MAX_PRIMITIVES)
        {
            filled += weight;
            self.next.range += 1;
            self.skip_finished_draws();
        }
        self.done += filled as f64;
        (filled > 0).then_some(start..self.next)
    }
}

impl<'a> Iterator for Batches<'a> {
    type Item = Batch<'a>;

    fn next(&mut self) -> Option<Batch<'a>> {
        if self.has_ended {
            return None;
        }
        let (start, first) = (self.done / self.total.max(1.0), self.next.draw);
        let chunks = std::iter::from_fn(|| self.chunk(first)).take(CHUNKS_IN_BATCH).collect();
        self.has_ended = self.next.draw == self.plans.len();
        let end = if self.has_ended { 1.0 } else { self.done / self.total };
        Some(Batch { draws: self.draws, plans: self.plans, chunks, share: start..end, is_last: self.has_ended })
    }
}
