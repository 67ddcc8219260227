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
    /// The longest time that each activity has taken at once, in the current parallel part.
    longest: [AtomicU64; 6],
    span: AtomicU64,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), nanoseconds: Default::default(), longest: Default::default(), span: 0.into() }
    }

    /// Runs `work`, and adds its time if there is a clock.
    pub fn time<T>(clock: Option<&Self>, activity: Activity, work: impl FnOnce() -> T) -> T {
        let started = clock.map(|clock| (clock, Instant::now()));
        let result = work();
        if let Some((clock, started)) = started {
            clock.add(activity, started.elapsed().as_nanos() as u64);
        }
        result
    }

    fn add(&self, activity: Activity, nanoseconds: u64) {
        self.nanoseconds[activity as usize].fetch_add(nanoseconds, Ordering::Relaxed);
        self.longest[activity as usize].fetch_max(nanoseconds, Ordering::Relaxed);
        if let Activity::Parallel = activity {
            let tasks = [Activity::Chunk, Activity::Tile, Activity::ComputeKernel];
            let longest = tasks.map(|task| self.longest[task as usize].swap(0, Ordering::Relaxed));
            self.span.fetch_add(longest.iter().sum(), Ordering::Relaxed);
        }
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
            span: Duration::from_nanos(self.span.load(Ordering::Relaxed)),
        }
    }
}
