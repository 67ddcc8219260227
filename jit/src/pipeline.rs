//! Compiles a shader and its state into callable kernels.

#![allow(unsafe_code, reason = "gives loaded code its function types")]

use crate::abi::{ComputeJob, FragmentJob, Kernel, Prologue, VertexJob};
use crate::cache::{Cache, Key};
use crate::kernel::{self, Layout, PipelinePlan, Tier, Unit};
use crate::llvm::{self, Artifact, Effort, Emitted, LoadedCode, Tuning};
use crate::state::PipelineState;
use crate::{Error, Import, Imports, Machine, perf_map};
use qlpipe_mir::{Shader, StageKind};
use serde::{Deserialize, Serialize};
use std::ffi::c_void;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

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

/// Which of a pipeline's code to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Build {
    /// All of it.
    Whole(Tier),
    /// One kernel, optimised. It works with the prologue and the other kernels of either tier.
    Optimized(StageKind),
}

impl Build {
    /// The tier of its code.
    pub fn tier(self) -> Tier {
        match self {
            Self::Whole(tier) => tier,
            Self::Optimized(_) => Tier::Optimized,
        }
    }
}

/// The machine code of a [`Build`]. The functions may be called while this lives.
#[derive(Debug)]
pub struct Kernels {
    /// How to call them.
    pub layout: Layout,
    /// How hard the code generator worked on them.
    pub tier: Tier,
    /// How long that took, in this process or in the one that filled the cache.
    pub compile_time: Duration,
    /// Whether they came from the cache.
    pub is_cached: bool,
    /// Runs once for each draw, before the others. Present in a whole build.
    pub prologue: Option<Prologue>,
    /// Present if the build has a vertex stage.
    pub vertex: Option<Kernel<VertexJob>>,
    /// Present if the build has a fragment stage, and the layout says that it needs code.
    pub fragment: Option<Kernel<FragmentJob>>,
    /// Present if the build has a compute stage.
    pub compute: Option<Kernel<ComputeJob>>,
    _code: LoadedCode,
}

/// What is generated, and kept in the cache.
#[derive(Serialize, Deserialize)]
struct Generated {
    layout: Layout,
    objects: Vec<Vec<u8>>,
    time: Duration,
}

impl<'a> Specification<'a> {
    fn linked(self) -> Result<Shader, Error> {
        // The library may have to compile its routines first, on a stack of its own.
        llvm::claim_room().map(|_room| self.shader.linked())
    }

    fn plan(self, linked: &'a Shader, tier: Tier) -> Result<PipelinePlan<'a>, Error> {
        if !self.state.waives_size_limits {
            linked.check_limits()?;
        }
        PipelinePlan::new(linked, self.state, self.imports, self.machine, tier)
    }

    /// Makes the object files in parallel.
    fn generate(self, build: Build) -> Result<Generated, Error> {
        let (started, shader) = (Instant::now(), &self.linked()?);
        let plan = &llvm::on_deep_stack(|| self.plan(shader, build.tier()))?;
        let object = |unit: Unit| llvm::compile_kernels(self.machine, unit.effort, |code| plan.emit_unit(code, unit));
        let units = match build {
            Build::Whole(tier) => plan.units(tier),
            Build::Optimized(kind) => vec![Unit { kernel: Some(kind), has_prologue: false, effort: Effort::Full }],
        };
        let objects = llvm::map_in_parallel(&units, object)?;
        Ok(Generated { layout: plan.layout.clone(), objects, time: started.elapsed() })
    }

    /// Refuses a shader that is too large, as [`compile`](Self::compile) would, without running LLVM.
    pub fn check(self) -> Result<(), Error> {
        let shader = self.linked()?;
        llvm::on_deep_stack(|| self.plan(&shader, Tier::Quick).map(drop))
    }

    fn key(self, build: Build) -> Key {
        // Addresses are bound when the objects are loaded.
        let natives: Vec<_> = self.imports.iter().map(|(&id, import)| (id, *import != Import::Host)).collect();
        Key::of((self.shader, self.state, natives, self.machine, build))
    }

    /// The optimised code that [`compile`](Self::compile) would load. The machine need not be this one.
    pub fn emit(self, artifact: Artifact) -> Result<Vec<u8>, Error> {
        Ok(self.emit_tuned(artifact, &Tuning::default())?.bytes)
    }

    /// As [`emit`](Self::emit), with a say in what LLVM does.
    pub fn emit_tuned(self, artifact: Artifact, tuning: &Tuning) -> Result<Emitted, Error> {
        llvm::on_deep_stack(|| {
            let (started, shader) = (Instant::now(), self.shader.linked());
            let plan = self.plan(&shader, Tier::Optimized)?;
            llvm::generate(self.machine, artifact, tuning, started, |code| {
                plan.units(Tier::Optimized).into_iter().for_each(|unit| plan.emit_unit(code, unit))
            })
        })
    }

    /// Generates the kernels, or finds them in `cache`, and loads them. `label` is what a profile calls them.
    pub fn compile(self, build: Build, cache: Option<&Cache>, label: &str) -> Result<Kernels, Error> {
        self.machine.check()?;
        let mut is_cached = true;
        let mut generate = || {
            is_cached = false;
            self.generate(build)
        };
        let generated = match cache {
            Some(cache) => cache.get_or_insert(self.key(build), generate)?,
            None => generate()?,
        };
        Ok(Kernels { is_cached, ..self.load(build, generated, label)? })
    }

    /// The same, but only if they are in `cache`.
    pub fn find(self, build: Build, cache: &Cache, label: &str) -> Option<Kernels> {
        self.machine.check().ok()?;
        self.load(build, cache.get(self.key(build))?, label).ok()
    }

    fn load(self, build: Build, Generated { layout, objects, time }: Generated, label: &str) -> Result<Kernels, Error> {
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
                prologue: code.function(kernel::PROLOGUE).ok(),
                vertex: code.function(kernel::VERTEX).ok(),
                fragment: code.function(kernel::FRAGMENT).ok(),
                compute: code.function(kernel::COMPUTE).ok(),
                tier: build.tier(),
                compile_time: time,
                is_cached: true,
                layout,
                _code: code,
            })
        }
    }
}
