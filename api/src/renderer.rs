//! The threads, the vector width, and the memory that passes work in.

use crate::compiler::Compiler;
use crate::copies::Copies;
use crate::report::locate_fault;
use crate::resource::Locks;
use crate::threads::ProcessThreads;
use crate::{Draw, DrawCall, Error, Machine, Pass, PipelineBuilder, Report, Result, Shader, Width};
use glam::Vec4;
use qlpipe_jit::Cache;
use qlpipe_raster::{self as engine, Engine, Threads, environment};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

/// Where machine code is kept between processes. A folder that cannot be used is no error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CodeCache {
    /// As `QLPIPE_CACHE` says, which is a folder or `off`, or else in `qlpipe` in the user's cache folder.
    #[default]
    Usual,
    /// Nowhere.
    Off,
    /// In this folder.
    Folder(PathBuf),
}

impl CodeCache {
    fn folder(self) -> Option<PathBuf> {
        match self {
            Self::Off => None,
            Self::Folder(folder) => Some(folder),
            Self::Usual => environment::cache_folder(),
        }
    }
}

/// How a [`Renderer`] works. None of this changes a picture.
#[derive(Clone, Debug)]
pub struct Options {
    /// The widest registers to use. If `None`: `QLPIPE_BITS`, or else the widest that the CPU and the system allow.
    pub width: Option<Width>,
    /// How many threads to start. If `None`: `QLPIPE_THREADS`, or else rayon's global pool is used.
    /// Where the system allows fewer, it renders on those.
    pub threads: Option<NonZeroUsize>,
    /// A pool of the caller's to run on, instead of any of those.
    pub pool: Option<Arc<ThreadPool>>,
    /// How much work each invocation may do in loops, up to `i32::MAX`. More is a fault. The unit is one iteration of a
    /// short loop, and a longer iteration costs more.
    pub loop_budget: u32,
    /// Where machine code is kept between processes.
    pub cache: CodeCache,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            width: None,
            threads: None,
            pool: None,
            loop_budget: engine::DEFAULT_LOOP_BUDGET,
            cache: CodeCache::Usual,
        }
    }
}

/// Makes pipelines and renders passes. Any number of threads may use one at once.
///
/// It goes on working in a forked process, if no thread was compiling or rendering at the fork.
pub struct Renderer {
    threads: ProcessThreads,
    pub(super) engine: Engine,
    pub(super) compiler: Compiler,
}

impl Renderer {
    /// A renderer with the default [`Options`].
    pub fn new() -> Result<Self> {
        Self::with_options(Options::default())
    }

    /// A renderer with these options. It fails if the CPU cannot run the width.
    pub fn with_options(options: Options) -> Result<Self> {
        let width = options.width.map_or_else(environment::width, |width| Ok(Some(width)))?;
        Self::for_machine(Machine::new(width.unwrap_or_else(Width::widest)), options)
    }

    /// A renderer whose code has exactly this width and lane count, for tests and tuning. `options.width` is not used.
    pub fn for_machine(machine: Machine, options: Options) -> Result<Self> {
        machine.check()?;
        let loop_budget = i32::try_from(options.loop_budget);
        let loop_budget =
            loop_budget.map_err(|_| Error::Invalid(format!("the loop budget cannot exceed {}", i32::MAX)))?;
        let threads = match (options.pool, options.threads) {
            (Some(pool), _) => Threads::Pool(pool),
            (None, Some(count)) => Threads::start(count)?,
            (None, None) => environment::threads()?.map_or_else(|| Ok(Threads::global()), Threads::start)?,
        };
        let engine = Engine::new(machine.instructions, threads.count(), loop_budget);
        let cache = options.cache.folder().map(|folder| Cache::new(&folder));
        Ok(Self { threads: ProcessThreads::new(threads), engine, compiler: Compiler::new(machine, cache) })
    }

    /// What code is generated for.
    pub fn machine(&self) -> Machine {
        self.compiler.machine
    }

    /// How many threads render.
    pub fn threads(&self) -> usize {
        self.engine.threads()
    }

    /// How many pipelines this renderer has compiled or taken from the cache. [`PipelineBuilder::build`] adds to
    /// it, and so does the first draw with textures other than those that its pipeline names.
    pub fn compilations(&self) -> usize {
        self.compiler.count()
    }

    /// From now on, optimises each stage when it next runs. Otherwise a stage starts as code that is quick to make, and is
    /// optimised once it has run for long enough to gain. A benchmark calls this before a frame that it does not time.
    pub fn optimize_at_once(&self) {
        self.engine.optimize_at_once();
    }

    /// Starts to describe a pipeline that runs `shader`.
    pub fn pipeline(&self, shader: &Shader) -> PipelineBuilder<'_> {
        PipelineBuilder::new(&self.compiler, shader)
    }

    /// Runs `work` on this renderer's threads, so that what it does with rayon keeps to them.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.get().install(work)
    }

    /// Starts `work` on this renderer's threads, and does not wait for it unless the system allowed none.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        match self.threads.get() {
            Threads::Global => rayon::spawn(work),
            Threads::Pool(pool) => pool.spawn(work),
            caller @ Threads::Caller => caller.install(work),
        }
    }

    /// Loads or clears the pass's targets, runs the draws as if one after another, and stores the result.
    ///
    /// Every draw is checked before anything is written.
    pub fn render<'d>(&self, pass: Pass<'_>, draws: impl IntoIterator<Item = &'d Draw>) -> Result<Report> {
        self.render_borrowed(pass, draws)
    }

    /// The same for draws that may take their geometry from the caller's memory: each is a `&Draw`, or a pair of one
    /// and a [`&BorrowedMesh`](crate::BorrowedMesh), or to mix the two a [`DrawCall`] made from either.
    pub fn render_borrowed<'d>(
        &self,
        pass: Pass<'_>,
        draws: impl IntoIterator<Item: Into<DrawCall<'d>>>,
    ) -> Result<Report> {
        let draws: Vec<DrawCall<'_>> = draws.into_iter().map(Into::into).collect();
        let shader_of = |draw: usize| draws[draw].draw.pipeline().shader();
        let report = self.with_records(pass, &draws, |pass, records| {
            self.engine.render(pass, records).map_err(|error| locate_fault(error, shader_of))
        });
        Ok(Report::from_pass(report?, shader_of))
    }

    /// Borrows the textures of a pass and its draws, and calls `run` on this renderer's threads with their records.
    pub(crate) fn with_records<T: Send>(
        &self,
        pass: Pass<'_>,
        draws: &[DrawCall<'_>],
        run: impl for<'a> FnOnce(engine::Pass<'a>, &'a [engine::Draw<'a>]) -> Result<T> + Send,
    ) -> Result<T> {
        let targets = pass.textures();
        let mut locks = Locks::acquire(&targets, draws.iter().flat_map(|call| call.draw.bindings.textures()))?;
        let (attachments, borrowed) = locks.split()?;
        let pass = pass.record(attachments)?;
        self.install(|| {
            let record = |index: usize| {
                draws[index]
                    .record(&self.compiler, &borrowed)
                    .map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
            };
            let records: Vec<_> = (0..draws.len()).into_par_iter().with_min_len(64).map(record).collect();
            // Collected in two steps, so that the error is that of the first draw that is wrong.
            run(pass, &records.into_iter().collect::<Result<Vec<_>>>()?)
        })
    }

    /// Runs only a draw's vertex stage, and gives `receive` the corners of its primitives in clip space and in drawing
    /// order: one, two or three each, by the topology. Each call brings some whole primitives of one instance.
    /// A shader that stores gets copies of its buffers and images.
    pub fn positions(&self, draw: &Draw, receive: impl FnMut(&[Vec4])) -> Result<()> {
        let draw = &mut draw.clone();
        draw.bindings.detach(&mut Copies::default())?;
        let draw = &*draw;
        let mut locks = Locks::acquire(&[], draw.bindings.textures())?;
        let (_, borrowed) = locks.split()?;
        let record = self.install(|| DrawCall::from(draw).record(&self.compiler, &borrowed))?;
        self.engine.positions(&record, receive).map_err(|error| locate_fault(error, |_| draw.pipeline().shader()))
    }
}

/// The renderer string, such as `qlpipe (LLVM 22.1.8, 256 bits)`.
impl std::fmt::Display for Renderer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&engine::renderer_string(self.machine()))
    }
}
