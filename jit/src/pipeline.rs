//! Compiles a shader and its state into callable kernels.

#![allow(unsafe_code, reason = "gives loaded code its function types")]

use crate::abi::{ComputeJob, FragmentJob, Kernel, Prologue, VertexJob};
use crate::cache::{Cache, Key};
use crate::kernel::{self, Layout, PipelinePlan};
use crate::llvm::{self, Artifact, Emitted, Ir, LoadedCode, Tuning};
use crate::state::PipelineState;
use crate::{Error, Import, Imports, Machine, perf_map};
use qlpipe_mir::Shader;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::time::Instant;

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
    /// Present if the shader has a compute stage.
    pub compute: Option<Kernel<ComputeJob>>,
    _code: LoadedCode,
}

impl<'a> Specification<'a> {
    fn linked(self) -> Result<Shader, Error> {
        // The library may have to compile its routines first, on a stack of its own.
        llvm::claim_room().map(|_room| self.shader.linked())
    }

    fn plan(self, linked: &'a Shader) -> Result<PipelinePlan<'a>, Error> {
        if !self.state.waives_size_limits {
            linked.check_limits()?;
        }
        PipelinePlan::new(linked, self.state, self.imports, self.machine)
    }

    /// The layout, and each part as an object file.
    fn generate(self) -> Result<(Layout, Vec<Vec<u8>>), Error> {
        let shader = &self.linked()?;
        let (plan, tuning) = (&llvm::on_deep_stack(|| self.plan(shader))?, &Tuning::default());
        let object = |part| {
            let fill = |code: Ir<'_>| plan.emit(code, part);
            Ok(llvm::generate(self.machine, Artifact::Object, tuning, Instant::now(), fill)?.bytes)
        };
        Ok((plan.layout.clone(), llvm::map_in_parallel(&Vec::from_iter(plan.parts()), object)?))
    }

    /// Refuses a shader that is too large, as [`compile`](Self::compile) would, without running LLVM.
    pub fn check(self) -> Result<(), Error> {
        let shader = self.linked()?;
        llvm::on_deep_stack(|| self.plan(&shader).map(drop))
    }

    fn key(self) -> Key {
        // Addresses are bound when the objects are loaded.
        let natives: Vec<_> = self.imports.iter().map(|(&id, import)| (id, *import != Import::Host)).collect();
        Key::of((self.shader, self.state, natives, self.machine))
    }

    /// The code that [`compile`](Self::compile) would load. The machine need not be this one.
    pub fn emit(self, artifact: Artifact) -> Result<Vec<u8>, Error> {
        Ok(self.emit_tuned(artifact, &Tuning::default())?.bytes)
    }

    /// As [`emit`](Self::emit), with a say in what LLVM does.
    pub fn emit_tuned(self, artifact: Artifact, tuning: &Tuning) -> Result<Emitted, Error> {
        llvm::on_deep_stack(|| {
            let (started, shader) = (Instant::now(), self.shader.linked());
            let plan = self.plan(&shader)?;
            llvm::generate(self.machine, artifact, tuning, started, |code| {
                plan.parts().for_each(|part| plan.emit(code, part))
            })
        })
    }

    /// Generates the kernels, or finds them in `cache`, and loads them. `label` is what a profile calls them.
    pub fn compile(self, cache: Option<&Cache>, label: &str) -> Result<Kernels, Error> {
        self.machine.check()?;
        let (layout, objects) = match cache {
            Some(cache) => cache.get_or_insert(self.key(), || self.generate())?,
            None => self.generate()?,
        };
        let code = LoadedCode::new(&objects, |name| {
            self.imports.iter().find_map(|(&function, import)| match import {
                Import::Native(address) if self.shader.module.functions[function].name == name => {
                    NonNull::new(address.get() as *mut c_void)
                }
                _ => None,
            })
        })?;
        perf_map::describe(&code, &objects, label);
        // SAFETY: the `kernel` module defines each of these names with the matching type from `abi`.
        unsafe {
            Ok(Kernels {
                prologue: code.function(kernel::PROLOGUE)?,
                vertex: self.shader.vertex.as_ref().map(|_| code.function(kernel::VERTEX)).transpose()?,
                fragment: layout.has_fragment_kernel.then(|| code.function(kernel::FRAGMENT)).transpose()?,
                compute: self.shader.compute.as_ref().map(|_| code.function(kernel::COMPUTE)).transpose()?,
                layout,
                _code: code,
            })
        }
    }
}
