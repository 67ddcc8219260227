//! `VkPipeline`. Creating one translates its stages to a [`Program`]. Machine code depends on the formats and samplers
//! that are bound, so it belongs to a [`Variant`] of that, which the [`Compiler`] starts on as soon as it is known.

mod blend;
pub(crate) mod cache;
mod dynamic;
mod graphics;
mod linked_shader;
mod program;
mod size_check;
mod stage;
mod variant;

pub(crate) use dynamic::{DynamicState, stencil_face};
pub(crate) use graphics::{GraphicsState, topology};
pub(crate) use linked_shader::LinkedShader;
pub(crate) use program::Program;
pub(crate) use variant::Variant;

use crate::compiler::Compiler;
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice, slice_mut};
use crate::{exit, heap};
use ash::vk;
use cache::PipelineCache;
use qlpipe_jit::state::PipelineState;
use stage::{Multisampling, StageSource};
use std::sync::Arc;

pub(crate) struct Pipeline {
    pub program: Arc<Program>,
    /// Absent in a compute pipeline.
    pub graphics: Option<GraphicsState>,
    /// Its device's.
    pub compiler: Arc<Compiler>,
}

object!(Pipeline, vk::Pipeline);

impl Pipeline {
    fn new(device: &Device, program: Arc<Program>, graphics: Option<GraphicsState>) -> Self {
        exit::before_compiling();
        let compiler = Arc::clone(&device.compiler);
        let state = graphics.as_ref().map_or_else(|| Some(PipelineState::default()), GraphicsState::compiled_if_fixed);
        if let Some(state) = state.filter(|_| !program.has_images()) {
            compiler.speculate(&program.variant(state));
        }
        Self { program, graphics, compiler }
    }
}

/// Goes on after a failure, as Vulkan requires, and gives a null handle for each pipeline that fails.
unsafe fn create_each<Info>(
    infos: &[Info],
    out: *mut vk::Pipeline,
    create: impl Fn(&Info) -> Result<Pipeline>,
) -> Result {
    let mut outcome = Ok(());
    for (info, out) in infos.iter().zip(slice_mut(out, infos.len() as u32)) {
        *out = heap::check().and_then(|()| create(info)).map(Pipeline::into_handle).unwrap_or_else(|error| {
            outcome = Err(error);
            vk::Pipeline::null()
        });
    }
    outcome
}

pub(crate) unsafe fn create_compute(
    device: &Device,
    cache: Option<&PipelineCache>,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Pipeline,
) -> Result {
    create_each(slice(infos, count), out, |info| {
        let program = cache::program(device, cache, vec![StageSource::new(&info.stage)?], Multisampling::default())?;
        Ok(Pipeline::new(device, program, None))
    })
}

pub(crate) unsafe fn create_graphics(
    device: &Device,
    cache: Option<&PipelineCache>,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Pipeline,
) -> Result {
    create_each(slice(infos, count), out, |info| {
        let discards = graphics::discards_primitives(info);
        let stages = slice(info.p_stages, info.stage_count).iter();
        let stages = stages.filter(|stage| !discards || stage.stage != vk::ShaderStageFlags::FRAGMENT);
        let stages = stages.map(|stage| StageSource::new(stage)).collect::<Result<_>>()?;
        let program = cache::program(device, cache, stages, graphics::multisampling(info))?;
        let graphics = GraphicsState::new(info, &program.linked);
        Ok(Pipeline::new(device, program, Some(graphics)))
    })
}

/// `vkSetDebugUtilsObjectNameEXT`. The loader provides its extension, and passes the call on to a driver that has it.
pub(crate) unsafe fn set_object_name(device: &Device, info: &vk::DebugUtilsObjectNameInfoEXT<'_>) -> Result {
    if info.object_type == vk::ObjectType::PIPELINE && !device.settings.shares_programs() {
        let name = info.object_name_as_c_str().filter(|name| !name.is_empty());
        let linked = &Pipeline::get(vk::Handle::from_raw(info.object_handle)).program.linked;
        *linked.label.lock() = name.map(|name| name.to_string_lossy().into_owned());
    }
    Ok(())
}
