//! Compiles pipelines for one renderer.

use crate::{Machine, Result, Shader};
use qlpipe_jit::Cache;
use qlpipe_jit::state::PipelineState;
use qlpipe_mir::FunctionId;
use qlpipe_raster::{self as engine, HostBinding};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) struct Compiler {
    pub machine: Machine,
    cache: Option<Cache>,
    count: AtomicUsize,
}

impl Compiler {
    pub fn new(machine: Machine, cache: Option<Cache>) -> Self {
        Self { machine, cache, count: AtomicUsize::new(0) }
    }

    /// Compiles a shader under a state, or takes its code from the cache.
    pub fn compile(
        &self,
        shader: &Shader,
        state: PipelineState,
        host_bindings: BTreeMap<FunctionId, HostBinding>,
    ) -> Result<engine::Pipeline> {
        let (mir, label) = (shader.shared_mir(), shader.path().to_string_lossy());
        let code = engine::Pipeline::compile(mir, state, host_bindings, self.machine, self.cache.as_ref(), &label);
        let code = code.map_err(|error| shader.jit_error(error))?;
        self.count.fetch_add(1, Ordering::Relaxed);
        Ok(code)
    }

    /// How many times [`compile`](Self::compile) has succeeded.
    pub fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }
}
