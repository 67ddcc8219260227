//! Machine code, together with the shader and the state that it was compiled from.

use qlpipe_jit::state::PipelineState;
use qlpipe_jit::{Cache, Import, Imports, Kernels, Machine, Specification};
use qlpipe_mir::{FunctionId, Shader};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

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
pub struct Pipeline {
    pub(crate) shader: Arc<Shader>,
    pub(crate) state: PipelineState,
    pub(crate) host_bindings: BTreeMap<FunctionId, HostBinding>,
    pub(crate) kernels: Kernels,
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
        let kernels = Specification { shader: &shader, state: &state, imports, machine }.compile(cache, label)?;
        Ok(Self { shader, state, host_bindings, kernels })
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
