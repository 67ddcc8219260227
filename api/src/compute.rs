//! Dispatches of a compute stage, and the pass that runs them.

use crate::bindings::Bindings;
use crate::compiler::Compiler;
use crate::report::locate_fault;
use crate::resource::Locks;
use crate::{CancelToken, Error, Pipeline, Renderer, Report, Result, Texture, Value};
use glam::UVec3;
use qlpipe_mir::Stages;
use qlpipe_raster::{self as engine, Observers};

/// One run of a `@compute` function over a grid of workgroups. It can be kept, changed and run again, and a clone shares
/// its buffers and textures.
#[derive(Clone)]
pub struct Dispatch {
    pub(crate) bindings: Bindings,
    pub(crate) workgroups: UVec3,
}

impl Dispatch {
    /// A dispatch of one workgroup, with each uniform at its default, or zero if it has none.
    pub fn new(pipeline: &Pipeline) -> Self {
        Self { bindings: Bindings::new(pipeline), workgroups: UVec3::ONE }
    }

    /// The pipeline that it uses.
    pub fn pipeline(&self) -> &Pipeline {
        &self.bindings.pipeline
    }

    /// Sets how many workgroups run along x, y and z.
    #[must_use]
    pub fn workgroups(self, count: impl Into<UVec3>) -> Self {
        Self { workgroups: count.into(), ..self }
    }

    /// Runs enough whole workgroups for this many invocations along x, y and z. The shader must skip those beyond.
    #[must_use]
    pub fn invocations(self, count: impl Into<UVec3>) -> Self {
        let (count, size) = (count.into(), self.pipeline().shader().workgroup_size().unwrap_or(UVec3::ONE));
        self.workgroups([0, 1, 2].map(|axis| count[axis].div_ceil(size[axis])))
    }

    /// [`set`](Self::set), for a chain of calls.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.set(name, value)?;
        Ok(self)
    }

    /// As [`Draw::set`](crate::Draw::set).
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        self.bindings.set(name, value.into())
    }

    /// As [`Draw::get`](crate::Draw::get).
    pub fn get(&self, name: &str) -> Option<Value> {
        self.bindings.get(name)
    }

    /// As [`Draw::texture`](crate::Draw::texture).
    pub fn texture(&self, name: &str) -> Option<&Texture> {
        self.bindings.texture(name)
    }

    /// Calls `run` with the engine's record. Its textures are borrowed only meanwhile, so that the next dispatch may
    /// sample what this one stores.
    pub(crate) fn with_record<T>(
        &self,
        compiler: &Compiler,
        index: usize,
        run: impl FnOnce(&engine::Dispatch<'_>) -> engine::Result<T>,
    ) -> Result<T> {
        let refused = |cause| Error::Dispatch { dispatch: index, cause: Box::new(cause) };
        let mut locks = Locks::acquire(&[], self.bindings.textures()).map_err(refused)?;
        let (_, borrowed) = locks.split().map_err(refused)?;
        let (pipeline, bindings) = self.bindings.record(compiler, &borrowed, Stages::DISPATCH).map_err(refused)?;
        Ok(run(&engine::Dispatch { pipeline, bindings, workgroups: self.workgroups, base: UVec3::ZERO })?)
    }
}

/// How a caller watches or stops some dispatches. Each method is as in [`Pass`](crate::Pass).
#[must_use]
pub struct ComputePass<'a>(Observers<'a>);

impl Default for ComputePass<'_> {
    fn default() -> Self {
        Self(crate::pass::default_observers())
    }
}

impl<'a> ComputePass<'a> {
    /// A pass with no cancellation, progress reports or timing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `token` stop the pass.
    pub fn cancel_with(self, token: &CancelToken) -> Self {
        Self(Observers { cancel: token.clone(), ..self.0 })
    }

    /// Calls `report` with the share of the work that is done.
    pub fn on_progress(self, report: impl FnMut(f32) + Send + 'a) -> Self {
        Self(Observers { progress: Some(Box::new(report)), ..self.0 })
    }

    /// Sets whether the [`Report`] says where the time went.
    pub fn time_stages(self, is_timed: bool) -> Self {
        Self(Observers { is_timed, ..self.0 })
    }

    /// Sets how many printed lines the [`Report`] keeps.
    pub fn print_limit(self, print_limit: usize) -> Self {
        Self(Observers { print_limit, ..self.0 })
    }
}

impl Renderer {
    /// Runs the dispatches one after another, and returns when their writes are in memory.
    ///
    /// Every dispatch is checked before anything is written.
    pub fn compute<'d>(
        &self,
        pass: ComputePass<'_>,
        dispatches: impl IntoIterator<Item = &'d Dispatch>,
    ) -> Result<Report> {
        let dispatches: Vec<_> = dispatches.into_iter().collect();
        let shader_of = |index: usize| dispatches[index].pipeline().shader();
        let report = self.install(|| {
            let mut run = self.engine.compute(pass.0, dispatches.len());
            for (index, dispatch) in dispatches.iter().enumerate() {
                dispatch.with_record(&self.compiler, index, |record| run.check(index, record))?;
            }
            for (index, dispatch) in dispatches.iter().enumerate() {
                dispatch.with_record(&self.compiler, index, |record| run.run(record))?;
            }
            run.finish().map_err(|error| locate_fault(error, shader_of))
        });
        Ok(Report::from_pass(report?, shader_of))
    }
}
