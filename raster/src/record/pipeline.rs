//! Machine code, together with the shader and the state that it was compiled from.

use super::tiering::{Demand, Hotness, RunId};
use qlpipe_jit::state::PipelineState;
use qlpipe_jit::{Build, Cache, Import, Imports, Kernels, Machine, Specification, Tier};
use qlpipe_mir::{FunctionId, Shader, StageKind};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// A host function that takes the bits of each argument, and returns those of the result.
pub type HostClosure = dyn Fn(&[u64]) -> u64 + Send + Sync;

/// What an extern declaration calls.
#[derive(Clone)]
pub enum HostBinding {
    /// A closure. A panic in it ends the pass.
    Closure(Arc<HostClosure>),
    /// The C function at this address, which generated code calls directly.
    Native(NonZeroUsize),
}

impl HostBinding {
    /// How the code generator is to call each of these.
    pub fn imports(bindings: &BTreeMap<FunctionId, Self>) -> Imports {
        let import = |binding: &Self| match *binding {
            Self::Closure(_) => Import::Host,
            Self::Native(address) => Import::Native(address),
        };
        bindings.iter().map(|(&function, binding)| (function, import(binding))).collect()
    }
}

/// A compiled shader. Any number of threads may draw with it at once.
///
/// It starts with code that is quick to make. A kernel that proves hot is optimised by the thread that notices.
pub struct Pipeline {
    pub(crate) shader: Arc<Shader>,
    pub(crate) state: PipelineState,
    pub(crate) host_bindings: BTreeMap<FunctionId, HostBinding>,
    /// The code that it started with.
    pub(crate) kernels: Kernels,
    /// For each [`StageKind`], how much its quick code has been used, and its optimised code.
    tiers: [(Hotness, OnceLock<Kernels>); 3],
    machine: Machine,
    cache: Option<Cache>,
    label: String,
}

impl Pipeline {
    /// Compiles `shader` under a state that suits it, or finds the code in `cache`. A profile calls the code `label`.
    pub fn compile(
        shader: Arc<Shader>,
        state: PipelineState,
        host_bindings: BTreeMap<FunctionId, HostBinding>,
        machine: Machine,
        cache: Option<&Cache>,
        label: &str,
    ) -> Result<Self, qlpipe_jit::Error> {
        let imports = &HostBinding::imports(&host_bindings);
        let specification = Specification { shader: &shader, state: &state, imports, machine };
        // Whoever chooses the shape of the code wants to see that code run.
        let tier = if machine.registers.is_some() { Tier::Optimized } else { Tier::Quick };
        let kernels = specification.compile(Build::Whole(tier), cache, label)?;
        let tiers = StageKind::ALL.map(|kind| {
            let cache = cache.filter(|_| kernels.is_cached && tier == Tier::Quick);
            let found = cache.and_then(|cache| specification.find(Build::Optimized(kind), cache, label));
            (Hotness::default(), found.map_or_else(OnceLock::new, OnceLock::from))
        });
        Ok(Self {
            shader,
            state,
            host_bindings,
            kernels,
            tiers,
            machine,
            cache: cache.cloned(),
            label: label.to_owned(),
        })
    }

    /// The best code that there is for a kernel, which is first optimised if that is due.
    pub(crate) fn code(&self, kind: StageKind, demand: Demand, run: RunId) -> &Kernels {
        if self.claim(kind, demand, run) {
            self.optimize(kind);
        }
        self.tiers[kind as usize].1.get().unwrap_or(&self.kernels)
    }

    /// Whether a kernel is due to be optimised, which the caller must then do. It is true at most once.
    pub(crate) fn claim(&self, kind: StageKind, demand: Demand, run: RunId) -> bool {
        let (hotness, optimized) = &self.tiers[kind as usize];
        optimized.get().is_none() && self.kernels.tier == Tier::Quick && hotness.claim(&self.kernels, demand, run)
    }

    /// If this fails, as for want of memory, the quick code goes on giving the same results.
    pub(crate) fn optimize(&self, kind: StageKind) {
        let Self { shader, state, machine, cache, label, .. } = self;
        let imports = &HostBinding::imports(&self.host_bindings);
        let specification = Specification { shader, state, imports, machine: *machine };
        match specification.compile(Build::Optimized(kind), cache.as_ref(), label) {
            Ok(kernels) => _ = self.tiers[kind as usize].1.set(kernels),
            // No picture would show such a fault of the code generator, so tests need this to see it.
            Err(error) => debug_assert!(!matches!(error, qlpipe_jit::Error::Llvm(_)), "{error}"),
        }
    }

    /// Notes time that a kernel's quick code has taken.
    pub(crate) fn charge(&self, kind: StageKind, run: RunId, time: Duration) {
        self.tiers[kind as usize].0.add(run, time);
    }

    /// Whether a kernel's quick code has yet to run.
    pub(crate) fn is_unused(&self, kind: StageKind) -> bool {
        self.tiers[kind as usize].0.first_run().is_none()
    }

    /// The state that is compiled in.
    pub fn state(&self) -> &PipelineState {
        &self.state
    }

    /// Whether any of its stages writes to memory.
    pub fn has_side_effects(&self) -> bool {
        self.kernels.layout.side_effects != Default::default()
    }

    /// What each extern declaration calls.
    pub fn host_bindings(&self) -> &BTreeMap<FunctionId, HostBinding> {
        &self.host_bindings
    }
}
