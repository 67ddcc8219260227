//! `VkShaderModule`. It is translated only with a pipeline, which gives the other stages and the specialisation.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use crate::heap;
use crate::status::report;
use ash::vk;
use qlpipe_jit::headroom::{self, Claim};
use qlpipe_spirv::Module;
use sha2::{Digest, Sha256};

/// How many times its size in SPIR-V a module may take once it is indexed.
const GROWTH: usize = 32;

pub(crate) struct ShaderModule {
    pub module: Module,
    /// Tells which modules have the same words.
    pub digest: [u8; 32],
}

object!(ShaderModule, vk::ShaderModule);

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::ShaderModuleCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::ShaderModule,
) -> Result {
    let words = slice(info.p_code, (info.code_size / size_of::<u32>()) as u32);
    let _room = Claim::new(headroom::for_small_blocks(GROWTH * size_of_val(words))).map_err(heap::exhausted)?;
    let module = Module::parse(words).map_err(|error| {
        report(format_args!("cannot read a shader module: {error}"));
        vk::Result::ERROR_UNKNOWN
    })?;
    *out = ShaderModule { module, digest: Sha256::digest(bytemuck::cast_slice::<_, u8>(words)).into() }.into_handle();
    Ok(())
}
