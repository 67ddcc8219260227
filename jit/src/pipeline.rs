//! Compiles a shader and its state into callable kernels.

#![allow(unsafe_code, reason = "gives loaded code its function types")]

use crate::abi::{FragmentJob, Kernel, Prologue, VertexJob};
use crate::kernel::{self, Blueprint, Layout};
use crate::llvm::{self, Artifact, Loaded};
use crate::state::PipelineState;
use crate::{Error, Machine, StandardFloats};
use qlpipe_lang::mir::{FunctionId, Shader};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::NonNull;

/// The passes recurse as deeply as a shader nests with its calls inlined, which the caller's stack may not allow.
const STACK_BYTES: usize = 256 << 20;

/// What an extern declaration is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    /// The C function at this address, which is called directly.
    Native(std::num::NonZeroUsize),
    /// Something that the host runs when it gets a [`Request::Call`](crate::abi::Request::Call).
    Host,
}

/// The binding of each extern declaration that a shader calls.
pub type Imports = BTreeMap<FunctionId, Import>;

/// All that decides a pipeline's code. The state must suit the shader: a target for each output, and so on.
#[derive(Clone, Copy, Debug)]
pub struct Specification<'a> {
    /// The code.
    pub shader: &'a Shader,
    /// The fixed functions around it.
    pub state: &'a PipelineState,
    /// What it may call.
    pub imports: &'a Imports,
    /// What it will run on.
    pub machine: Machine,
}

/// A pipeline's machine code. The functions may be called while this lives.
#[derive(Debug)]
pub struct Kernels {
    /// How to call them.
    pub layout: Layout,
    /// Runs once for each draw, before the others.
    pub prologue: Prologue,
    /// Present if the shader has a vertex stage.
    pub vertex: Option<Kernel<VertexJob>>,
    /// Present if the layout says so.
    pub fragment: Option<Kernel<FragmentJob>>,
    _code: Loaded,
}

impl Specification<'_> {
    fn generate(self, artifact: Artifact) -> Result<(Layout, Vec<u8>), Error> {
        let work = || {
            let _floats = StandardFloats::enter();
            let blueprint = Blueprint::new(self.shader, self.state, self.imports, self.machine)?;
            let bytes = llvm::generate(self.machine, artifact, |code| blueprint.emit(code))?;
            Ok((blueprint.layout, bytes))
        };
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map_err(Error::Thread)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// The code that [`compile`](Self::compile) would load. The machine need not be this one.
    pub fn emit(self, artifact: Artifact) -> Result<Vec<u8>, Error> {
        Ok(self.generate(artifact)?.1)
    }

    /// Generates and loads the kernels.
    pub fn compile(self) -> Result<Kernels, Error> {
        self.machine.check()?;
        let (layout, object) = self.generate(Artifact::Object)?;
        let code = Loaded::new(&object, |name| {
            self.imports.iter().find_map(|(&function, import)| match import {
                Import::Native(address) if self.shader.module.functions[function].name == name => {
                    NonNull::new(address.get() as *mut c_void)
                }
                _ => None,
            })
        })?;
        // SAFETY: the `kernel` module defines each of these names with the matching type from `abi`.
        unsafe {
            Ok(Kernels {
                prologue: code.function(kernel::PROLOGUE)?,
                vertex: self.shader.vertex.as_ref().map(|_| code.function(kernel::VERTEX)).transpose()?,
                fragment: layout.has_fragment_kernel.then(|| code.function(kernel::FRAGMENT)).transpose()?,
                layout,
                _code: code,
            })
        }
    }
}
