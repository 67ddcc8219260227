//! `VkBufferView`: a texel buffer, which shaders reach as storage.

use crate::buffer::Buffer;
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::format;
use crate::memory::MemoryRange;
use ash::vk;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Sampler, TextureState};
use qlpipe_mir::Dimension;
use qlpipe_raster::StorageBuffer;

pub(crate) struct BufferView {
    format: Format,
    memory: MemoryRange,
}

object!(BufferView, vk::BufferView);

impl BufferView {
    pub fn texture_state(&self) -> TextureState {
        TextureState::new(Dimension::Buffer, self.format, Sampler::default())
    }

    pub unsafe fn storage(&self) -> StorageBuffer<'_> {
        self.memory.storage()
    }
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::BufferViewCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::BufferView,
) -> Result {
    let format = format::color_format(info.format).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
    let memory = Buffer::get(info.buffer).memory().part(info.offset, info.range);
    *out = BufferView { format, memory }.into_handle();
    Ok(())
}
