//! Where a pass's time goes.

use crate::record::StageTimes;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// What is timed. Kernels run within chunks and tiles, and those within the parallel parts.
#[derive(Clone, Copy)]
pub(crate) enum Activity {
    Parallel,
    Chunk,
    VertexKernel,
    Tile,
    FragmentKernel,
    ComputeKernel,
}

pub(crate) struct Clock {
    started: Instant,
    nanoseconds: [AtomicU64; 6],
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), nanoseconds: Default::default() }
    }

    /// Runs `work`, and adds its time if there is a clock.
    pub fn time<T>(clock: Option<&Self>, activity: Activity, work: impl FnOnce() -> T) -> T {
        let started = clock.map(|clock| (clock, Instant::now()));
        let result = work();
        if let Some((clock, started)) = started {
            clock.nanoseconds[activity as usize].fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
        result
    }

    pub fn read(&self) -> StageTimes {
        let total =
            |activity: Activity| Duration::from_nanos(self.nanoseconds[activity as usize].load(Ordering::Relaxed));
        let (vertex, shading) = (total(Activity::VertexKernel), total(Activity::FragmentKernel));
        StageTimes {
            vertex,
            binning: total(Activity::Chunk).saturating_sub(vertex),
            raster: total(Activity::Tile).saturating_sub(shading),
            shading: shading + total(Activity::ComputeKernel),
            serial: self.started.elapsed().saturating_sub(total(Activity::Parallel)),
        }
    }
}
