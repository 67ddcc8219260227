//! Rasterizes a draw that is shaded later or not at all: writes depth, and primitive ids if there is anything to shade.

use super::TileScratch;
use super::block::{SampleBlock, Sink};
use super::queue::TileContext;
use super::run::{BatchCursor, Run, Work};
use super::triangle_batch::{BATCH_SIZE, BatchSetup, TriangleBatch};
use crate::simd::{Task, Vector};
use qlpipe_jit::state::Samples;

/// The sink of a draw that writes only depth.
struct DepthOnly;

impl Sink for DepthOnly {}

/// Counts what passes at each sample if `COUNTS` is set, for an occlusion query, and hands it on.
struct Counter<S, const COUNTS: bool> {
    inner: S,
    counts: [u64; Samples::MAX],
}

impl<S: Sink, const COUNTS: bool> Sink for Counter<S, COUNTS> {
    #[inline(always)]
    fn sample<V: Vector>(&mut self, block: SampleBlock, passed: V) {
        if COUNTS {
            self.counts[block.sample % Samples::MAX] += u64::from(passed.movemask().count_ones());
        }
        self.inner.sample(block, passed);
    }
}

pub(super) struct Opaque<'p, 'a, const COUNTS: bool> {
    pub run: Run<'p>,
    pub scratch: &'p mut TileScratch,
    pub shading: &'p mut TileContext<'a>,
}

impl<const COUNTS: bool> Task for Opaque<'_, '_, COUNTS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self {
            run: run @ Run { current, chunk, entries },
            scratch: TileScratch { visibility, batch, .. },
            shading,
        } = self;
        let has_ids = current.draw.layout.has_fragment_kernel;
        for (index, entries) in entries.chunks(BATCH_SIZE).enumerate() {
            let BatchSetup { large, pixels } = run.set_up::<V>(index * BATCH_SIZE, batch, shading);
            if has_ids {
                // Another core wrote the varyings. A mesh's neighbours share lines, so one corner of each reaches most.
                for &entry in entries {
                    V::prefetch(chunk.primitive(entry).varyings_of(2));
                }
                visibility.add(current.draw, entries.iter().map(|&entry| chunk.address(entry)), pixels);
            }
            let (own, mut cursor) = (Run { entries, ..run }, BatchCursor::new(entries.len(), large));
            while let Some(work) = cursor.next::<V>(batch) {
                let first = if let Work::Alone(position) = work { position } else { 0 };
                match has_ids {
                    true => Self::scan::<V>(own, work, batch, shading, visibility.id_writer(first)),
                    false => Self::scan::<V>(own, work, batch, shading, DepthOnly),
                }
            }
        }
    }
}

impl<const COUNTS: bool> Opaque<'_, '_, COUNTS> {
    /// `run` has the primitives of the batch.
    #[inline(always)]
    fn scan<V: Vector>(
        run: Run<'_>,
        work: Work,
        batch: &mut TriangleBatch,
        shading: &mut TileContext<'_>,
        inner: impl Sink,
    ) {
        let (Run { current, chunk, entries }, sink) = (run, &mut Counter::<_, COUNTS> { inner, counts: [0; _] });
        match work {
            Work::Alone(at) => current.scan_large::<V>(chunk.primitive(entries[at]), &mut batch.list, shading, sink),
            Work::Listed(list) if shading.pass.planes.samples == Samples::One => {
                current.scan_listed::<V>((batch, list), shading, sink)
            }
            Work::Listed(list) => current.scan_listed_samples::<V>((batch, list), shading, sink),
        }
        for sample in (0..shading.pass.planes.samples.count()).filter(|_| COUNTS) {
            current.draw.add_samples_passed(sample, sink.counts[sample]);
        }
    }
}
