//! A pipeline's stages, translated to one MIR shader.

use super::{Variant, admission};
use crate::ffi::{Object, Result, slice};
use crate::heap;
use crate::settings::Settings;
use crate::shader_module::ShaderModule;
use crate::status::report;
use ash::vk;
use parking_lot::Mutex;
use qlpipe_jit::Error;
use qlpipe_jit::abi::SUBPIXEL_BITS;
use qlpipe_jit::state::{PipelineState, Samples};
use qlpipe_mir::diagnostic::{Diagnostic, Style};
use qlpipe_mir::{FormatId, Shader, Type};
use qlpipe_spirv::{Bindings, EntryPoint, Options, Slots, Stage, StageKind};
use std::collections::HashSet;
use std::ffi::CStr;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many variants a program keeps. A command buffer keeps its own for as long as it needs them.
const KEPT_VARIANTS: usize = 64;

/// One stage, as a program gives it.
pub(super) struct StageSource {
    module: Arc<ShaderModule>,
    /// Its position among those of the module.
    entry_point: usize,
    specialization: Vec<(u32, u64)>,
}

/// What translation depends on besides the stages.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Multisampling {
    pub samples: Samples,
    pub shades_samples: bool,
}

/// Equal for pipelines that can share a program.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<StageKey>, Multisampling);

type StageKey = ([u8; 32], usize, Vec<(u32, u64)>);

impl Key {
    pub fn new(stages: &[StageSource], multisampling: Multisampling) -> Self {
        let key = |stage: &StageSource| (stage.module.digest, stage.entry_point, stage.specialization.clone());
        Self(stages.iter().map(key).collect(), multisampling)
    }
}

impl StageSource {
    pub unsafe fn new(info: &vk::PipelineShaderStageCreateInfo<'_>) -> Result<Self> {
        let (module, name) = (ShaderModule::share(info.module), CStr::from_ptr(info.p_name).to_string_lossy());
        let flag = |kind| match kind {
            StageKind::Vertex => vk::ShaderStageFlags::VERTEX,
            StageKind::Fragment => vk::ShaderStageFlags::FRAGMENT,
            StageKind::Compute => vk::ShaderStageFlags::COMPUTE,
        };
        let found = module.module.entry_points().iter().position(|it| it.name == name && flag(it.kind) == info.stage);
        let entry_point = found.ok_or_else(|| {
            report(format_args!("a shader module has no {:?} entry point `{}`", info.stage, name.escape_debug()));
            vk::Result::ERROR_UNKNOWN
        })?;
        let given = info.p_specialization_info.as_ref().copied().unwrap_or_default();
        let data = slice(given.p_data.cast::<u8>(), given.data_size as u32);
        let constant = |entry: &vk::SpecializationMapEntry| {
            let bytes = data.iter().skip(entry.offset as usize).take(entry.size.min(size_of::<u64>()));
            (entry.constant_id, bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        let specialization = slice(given.p_map_entries, given.map_entry_count).iter().map(constant).collect();
        Ok(Self { module, entry_point, specialization })
    }

    fn entry_point(&self) -> &EntryPoint {
        &self.module.module.entry_points()[self.entry_point]
    }

    fn stage(&self) -> Stage<'_> {
        Stage { specialization: &self.specialization, ..Stage::new(&self.module.module, self.entry_point()) }
    }
}

/// A message about a pipeline, with the line of source or of SPIR-V that it is about.
fn explain(name: &str, title: &str, stages: &[StageSource], diagnostic: &Diagnostic) -> String {
    let sources = qlpipe_spirv::sources(name.as_ref(), &stages.iter().map(StageSource::stage).collect::<Vec<_>>());
    format!("in {title}:\n{}", sources.render(diagnostic, Style::Plain).trim_end())
}

/// The part of a program that its variants need.
pub(crate) struct LinkedShader {
    /// What messages and dumps call it, such as `pipeline-3`. Pipelines are counted from 1 in each process.
    pub name: String,
    /// What the program calls it.
    pub label: Mutex<Option<String>>,
    pub shader: Arc<Shader>,
    pub slots: Slots,
    /// The checks that have been reported already.
    pub reported: Mutex<HashSet<FormatId>>,
    stages: Vec<StageSource>,
}

impl LinkedShader {
    fn title(&self) -> String {
        self.label.lock().as_ref().map_or_else(|| self.name.clone(), |label| format!("{} {label:?}", self.name))
    }

    pub fn explain(&self, diagnostic: &Diagnostic) -> String {
        explain(&self.name, &self.title(), &self.stages, diagnostic)
    }

    pub fn explain_error(&self, error: &Error) -> String {
        error
            .diagnostic()
            .map_or_else(|| format!("in {}: {error}", self.title()), |diagnostic| self.explain(&diagnostic))
    }
}

pub(crate) struct Program {
    pub linked: Arc<LinkedShader>,
    /// From the one that was asked for longest ago.
    variants: Mutex<Vec<Arc<Variant>>>,
}

impl Program {
    pub(super) fn translate(
        settings: &Settings,
        stages: Vec<StageSource>,
        multisampling: Multisampling,
    ) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let name = format!("pipeline-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let in_pixels = |position: &[i32; 2]| position.map(|steps| steps as f32 / (1 << SUBPIXEL_BITS) as f32);
        let options = Options {
            sample_positions: &multisampling.samples.positions().iter().map(in_pixels).collect::<Vec<_>>(),
            shades_samples: multisampling.shades_samples,
            checks: settings.is_checked,
            ..Options::new(&qlpipe_lang::StandardLibrary, Bindings::BySlot)
        };
        let translate =
            || Ok(qlpipe_spirv::translate(&stages.iter().map(StageSource::stage).collect::<Vec<_>>(), &options));
        // The program's thread may have a small stack.
        let translated = qlpipe_jit::on_deep_stack(translate).map_err(heap::exhausted)?;
        let translation = translated.map_err(|diagnostic| {
            report(format_args!("cannot create a pipeline: {}", explain(&name, &name, &stages, &diagnostic)));
            vk::Result::ERROR_UNKNOWN
        })?;
        let (shader, slots) = (Arc::new(translation.shader), translation.slots);
        let linked =
            Arc::new(LinkedShader { name, label: Mutex::default(), shader, slots, reported: Mutex::default(), stages });
        admission::check(&linked.shader, settings.machine).map_err(|error| match error {
            Error::Memory(cause) => heap::exhausted(cause),
            Error::ExecutableMemory(cause) if cause.kind() == ErrorKind::OutOfMemory => heap::exhausted(cause),
            error => {
                report(format_args!("cannot create a pipeline: {}", linked.explain_error(&error)));
                vk::Result::ERROR_UNKNOWN
            }
        })?;
        Ok(Self { linked, variants: Mutex::default() })
    }

    /// Whether its code depends on the images and samplers that are bound.
    pub(super) fn has_images(&self) -> bool {
        self.linked.shader.resources.values().any(|resource| matches!(resource.ty, Type::Texture(_)))
    }

    /// The variant for a state. It may have no code yet.
    pub fn variant(&self, state: PipelineState) -> Arc<Variant> {
        let state = PipelineState { waives_size_limits: true, ..state };
        let mut kept = self.variants.lock();
        let variant = match kept.iter().rposition(|variant| variant.state == state) {
            Some(found) => kept.remove(found),
            None => Arc::new(Variant::new(Arc::clone(&self.linked), state)),
        };
        if kept.len() == KEPT_VARIANTS {
            kept.remove(0);
        }
        kept.push(Arc::clone(&variant));
        variant
    }
}
