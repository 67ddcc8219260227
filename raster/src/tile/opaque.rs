//! Rasterizes a draw that is shaded later or not at all: writes depth and stencil, and primitive ids if there is anything to shade.

use super::TileScratch;
use super::block::{SampleBlock, Sink};
use super::queue::TileContext;
use super::run::{BatchCursor, Run, Work};
use super::triangle_batch::{BATCH_SIZE, BatchSetup, TriangleBatch};
use super::visibility::Id;
use crate::simd::{Task, Vector};
use qlpipe_jit::state::Samples;

/// What a run of opaque primitives needs beyond its depth test. Each is compiled by itself.
pub(super) trait Mode: Copy {
    /// Whether it can test stencil, and count what passes at each sample for an occlusion query.
    const IS_GENERAL: bool = false;

    /// The id of the run's first primitive, if later ones may have been scanned already.
    #[inline(always)]
    fn first_id(self) -> Option<Id> {
        None
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plain;

impl Mode for Plain {}

#[derive(Clone, Copy)]
pub(super) struct General;

impl Mode for General {
    const IS_GENERAL: bool = true;
}

#[derive(Clone, Copy)]
pub(super) struct OutOfOrder {
    pub first_id: Id,
}

impl Mode for OutOfOrder {
    #[inline(always)]
    fn first_id(self) -> Option<Id> {
        Some(self.first_id)
    }
}

/// The sink of a draw that writes no colour.
struct DepthOnly;

impl Sink for DepthOnly {}

/// Does what a mode adds to another sink.
struct WithMode<S, M> {
    inner: S,
    mode: M,
    counts: [u64; Samples::MAX],
}

impl<S: Sink, M: Mode> Sink for WithMode<S, M> {
    #[inline(always)]
    fn drawn_later<V: Vector>(&self, block: SampleBlock) -> V {
        if self.mode.first_id().is_some() { self.inner.drawn_later(block) } else { V::splat(0) }
    }

    #[inline(always)]
    fn sample<V: Vector>(&mut self, block: SampleBlock, passed: V) {
        if M::IS_GENERAL {
            self.counts[block.sample % Samples::MAX] += u64::from(passed.movemask().count_ones());
        }
        self.inner.sample(block, passed);
    }
}

pub(super) struct Opaque<'p, 'a, M> {
    pub run: Run<'p>,
    pub scratch: &'p mut TileScratch,
    pub shading: &'p mut TileContext<'a>,
    pub mode: M,
}

impl<M: Mode> Task for Opaque<'_, '_, M> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { run, scratch, shading, mode } = self;
        let run @ Run { current, chunk, entries } = if M::IS_GENERAL { run } else { run.without_stencil() };
        let TileScratch { visibility, batch, occlusion, .. } = scratch;
        let has_ids = mode.first_id().is_some() || current.draw.layout.has_fragment_kernel;
        let first_id = mode.first_id().unwrap_or(visibility.next_id());
        if has_ids && mode.first_id().is_none() {
            visibility.add(current.draw, entries.iter().map(|&entry| chunk.address(entry)));
        }
        for (index, entries) in entries.chunks(BATCH_SIZE).enumerate() {
            let setup @ BatchSetup { pixels, .. } = run.set_up::<V>(index * BATCH_SIZE, batch, occlusion, shading);
            if pixels.is_empty() {
                continue;
            }
            if has_ids {
                // Another core wrote the varyings. A mesh's neighbours share lines, so one corner of each reaches most.
                for &entry in entries {
                    V::prefetch(chunk.primitive(entry).varyings_of(2));
                }
                visibility.start_batch(current.draw, first_id + (index * BATCH_SIZE) as Id, pixels);
            }
            let (own, mut cursor) = (Run { entries, ..run }, BatchCursor::new(entries.len(), &setup, 0));
            while let Some(work) = cursor.next::<V>(batch) {
                let first = if let Work::Alone(position) = work { position } else { 0 };
                match has_ids {
                    true => scan::<V, M>(own, work, batch, shading, (visibility.id_writer(first), mode)),
                    false => scan::<V, M>(own, work, batch, shading, (DepthOnly, mode)),
                }
            }
        }
    }
}

/// `run` has the primitives of the batch.
#[inline(always)]
fn scan<V: Vector, M: Mode>(
    Run { current, chunk, entries }: Run<'_>,
    work: Work,
    batch: &mut TriangleBatch,
    shading: &mut TileContext<'_>,
    (inner, mode): (impl Sink, M),
) {
    let sink = &mut WithMode { inner, mode, counts: [0; _] };
    match work {
        Work::Alone(at) => current.scan_large::<V>(chunk.primitive(entries[at]), &mut batch.list, shading, sink),
        Work::Listed(list) if shading.pass.planes.samples == Samples::One => {
            current.scan_listed::<V>((batch, list), shading, sink)
        }
        Work::Listed(list) => current.scan_listed_samples::<V>((batch, list), shading, sink),
    }
    if M::IS_GENERAL && current.draw.rasterizer_counts_samples() {
        (0..shading.pass.planes.samples.count()).for_each(|at| current.draw.add_samples_passed(at, sink.counts[at]));
    }
}
