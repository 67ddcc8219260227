//! The shader stages that a pipeline is created from.

use crate::ffi::{Object, Result, slice};
use crate::shader_module::ShaderModule;
use crate::status::report;
use ash::vk;
use qlpipe_jit::state::Samples;
use qlpipe_spirv::{EntryPoint, Stage, StageKind};
use std::ffi::CStr;
use std::sync::Arc;

/// A `VkPipelineShaderStageCreateInfo`.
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

    pub fn stage(&self) -> Stage<'_> {
        Stage { specialization: &self.specialization, ..Stage::new(&self.module.module, self.entry_point()) }
    }
}
