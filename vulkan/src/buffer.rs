//! `VkBuffer`.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::memory::{self, MemoryRange};
use ash::vk;
use std::sync::OnceLock;

pub(crate) struct Buffer {
    size: u64,
    memory: OnceLock<MemoryRange>,
}

object!(Buffer, vk::Buffer);

impl Buffer {
    pub fn requirements(&self) -> vk::MemoryRequirements {
        memory::requirements(self.size)
    }

    /// Gives it the start of `memory`.
    pub fn bind(&self, memory: MemoryRange) {
        self.memory.get_or_init(|| memory.part(0, self.size));
    }

    pub fn memory(&self) -> &MemoryRange {
        self.memory.get().expect("a buffer is used before it is bound to memory")
    }
}

pub(crate) fn create(_: &Device, info: &vk::BufferCreateInfo<'_>, _: Allocator<'_>, out: &mut vk::Buffer) -> Result {
    *out = Buffer { size: info.size, memory: OnceLock::new() }.into_handle();
    Ok(())
}
