//! The order in which tiles take a batch's chunks. Opaque ones that overlap much go nearest first, so that they hide the
//! rest before it is scanned. The picture is that of drawing order, because ids settle ties of depth.

use super::Chunk;
use crate::context::{Bounds, Direction, DrawContext};
use glam::IVec2;
use qlpipe_jit::Schedule;
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS, TILE_SIZE};
use qlpipe_jit::state::{Compare, Depth};
use std::ops::Range;

/// Sorting pays where triangles cover each pixel this many times,
const MIN_OVERDRAW: f32 = 2.5;
/// and each has at least this many pixels in a tile. Smaller ones cost little more to scan than to reject.
const MIN_AREA: f32 = 32.0;

/// What draws must share for their primitives to be scanned in any order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OpaqueKind {
    compare: Compare,
    has_ids: bool,
}

impl OpaqueKind {
    pub fn of(draw: &DrawContext<'_>) -> Option<Self> {
        let Depth { compare, write } = draw.pipeline.state.depth?;
        let has_ids = draw.layout.has_fragment_kernel;
        let is_opaque = draw.layout.schedule == Schedule::Deferred || !has_ids;
        let sees_order = draw.record.counts_samples || draw.pipeline.state.stencil.is_some();
        let is_free = write && is_opaque && Direction::of(compare).is_some() && !sees_order;
        is_free.then_some(Self { compare, has_ids })
    }
}

/// Estimates from a few primitives of a chunk that can be scanned in any order.
#[derive(Clone, Copy)]
pub(super) struct Occluder {
    kind: OpaqueKind,
    depth: f32,
    /// How many times a tile has one of its primitives, and the pixels that they cover.
    entries: f32,
    area: f32,
}

impl Occluder {
    pub fn of(chunk: &Chunk, kind: OpaqueKind) -> Option<Self> {
        let mut sum = Self { kind, depth: 0.0, entries: 0.0, area: 0.0 };
        for (entry, weight) in chunk.bins.sample() {
            let primitive = chunk.primitive(entry);
            sum.depth += weight * primitive.depth;
            sum.entries += weight;
            sum.area += weight * area_in_tile(primitive);
        }
        (sum.area >= MIN_AREA * sum.entries).then(|| Self { depth: sum.depth / sum.entries.max(1.0), ..sum })
    }
}

/// The mean number of pixels that a triangle covers in the tiles that it touches, if it lies within the image.
fn area_in_tile(primitive: &Primitive) -> f32 {
    let [a, b, c] =
        primitive.corners.map(|corner| IVec2::new(corner.x, corner.y).as_vec2() / (1 << SUBPIXEL_BITS) as f32);
    let (area, tile) = ((b - a).perp_dot(c - a).abs() / 2.0, TILE_SIZE as f32);
    let half_perimeter = (a.max(b).max(c) - a.min(b).min(c)).element_sum();
    area / (1.0 + half_perimeter / tile + area / (tile * tile))
}

/// Consecutive chunks of a batch.
pub(crate) struct ChunkGroup {
    pub chunks: Range<usize>,
    /// Those of them that have primitives, sorted by depth, if they are not to be taken in drawing order.
    pub nearest_first: Option<Vec<usize>>,
}

impl ChunkGroup {
    /// The groups that make up a batch.
    pub fn all(chunks: &[Chunk]) -> Vec<Self> {
        let (kind, mut end) = (|chunk: &Chunk| chunk.occluder.map(|it| it.kind), 0);
        let group = |own: &[Chunk]| {
            let start = end;
            end = start + own.len();
            Self { chunks: start..end, nearest_first: sorted(own, start) }
        };
        chunks.chunk_by(|a, b| kind(a) == kind(b)).map(group).collect()
    }
}

/// The positions of chunks of one kind, counted from `start`, if sorting them is worthwhile.
fn sorted(chunks: &[Chunk], start: usize) -> Option<Vec<usize>> {
    let occluders: Vec<_> = chunks.iter().map(|chunk| chunk.occluder).collect::<Option<_>>()?;
    let mut order: Vec<_> = (0..chunks.len()).filter(|&position| occluders[position].entries > 0.0).collect();
    let tiles = order.iter().map(|&position| chunks[position].tile_bounds()).reduce(Bounds::union)?.size();
    let pixels = tiles.element_product() as f32 * (TILE_SIZE * TILE_SIZE) as f32;
    if occluders.iter().map(|it| it.area).sum::<f32>() < MIN_OVERDRAW * pixels {
        return None;
    }
    let sign = if Direction::of(occluders[0].kind.compare)? == Direction::Less { 1.0 } else { -1.0 };
    order.sort_by(|&a, &b| f32::total_cmp(&(sign * occluders[a].depth), &(sign * occluders[b].depth)));
    (!order.is_sorted()).then(|| order.into_iter().map(|position| start + position).collect())
}
