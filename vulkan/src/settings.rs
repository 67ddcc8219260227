//! What the environment says of how to work. It is read once for each instance.

use qlpipe_jit::{Cache, Machine, Width};
use qlpipe_raster::environment::{self, variable};
use qlpipe_raster::{Error, Result, Threads};
use std::num::NonZeroUsize;
use std::path::PathBuf;

pub(crate) struct Settings {
    pub machine: Machine,
    /// How many threads each device renders on.
    pub threads: NonZeroUsize,
    pub cache: Option<Cache>,
    /// The work that one invocation may do in loops before the device is lost.
    pub loop_budget: i32,
    /// Whether shaders report accesses out of range and NaNs in their outputs.
    pub is_checked: bool,
    /// The folder that gets each pipeline's MIR, IR and assembly.
    pub dump: Option<PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let machine = Machine::new(environment::width()?.unwrap_or_else(Width::widest));
        machine.check().map_err(|error| Error::Invalid(error.to_string()))?;
        let threads = environment::threads()?.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.unwrap_or(NonZeroUsize::MIN);
        Threads::check_count(threads)?;
        let loop_budget: u32 = variable("QLPIPE_LOOP_BUDGET")?.unwrap_or(qlpipe_raster::DEFAULT_LOOP_BUDGET);
        Ok(Self {
            machine,
            threads,
            cache: environment::cache_folder().map(|folder| Cache::new(&folder)),
            loop_budget: loop_budget.try_into().unwrap_or(i32::MAX),
            is_checked: variable::<u32>("QLPIPE_CHECK")?.is_some_and(|level| level > 0),
            dump: environment::path("QLPIPE_DUMP"),
        })
    }

    /// Whether pipelines with the same stages share their code. If not, each has a name and reports of its own.
    pub fn shares_programs(&self) -> bool {
        !self.is_checked && self.dump.is_none()
    }
}
