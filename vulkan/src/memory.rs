//! `VkDeviceMemory`, and ranges of it. There is one type of memory: the host's.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use ash::vk;
use memmap2::{Advice, MmapOptions, MmapRaw};
use qlpipe_jit::abi::Words;
use qlpipe_jit::headroom::Claim;
use qlpipe_raster::StorageBuffer;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Every buffer and image starts on a cache line.
pub(crate) const ALIGNMENT: u64 = 64;

/// The bytes before and after an allocation, which generated code may load and then ignore.
const MARGIN: usize = ALIGNMENT as usize;

/// The room that an allocation must leave, so that the program and the loader can go on.
const SPARE_BYTES: usize = 1 << 20;

const WORD: usize = size_of::<u32>();

pub(crate) struct DeviceMemory {
    /// Fresh pages, so that they hold zeros and cost nothing until they are touched.
    pages: MmapRaw,
    size: usize,
    /// Counts the writes to those of its images that may be aliases of each other.
    alias_version: AtomicU64,
}

object!(DeviceMemory, vk::DeviceMemory);

/// The size of the one heap: that of the machine's memory.
pub(crate) fn heap_size() -> u64 {
    let system = rustix::system::sysinfo();
    system.totalram as u64 * u64::from(system.mem_unit)
}

impl DeviceMemory {
    pub fn new(size: u64) -> Result<Self> {
        let exhausted = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        let size = usize::try_from(size).ok().filter(|_| size <= heap_size()).ok_or(exhausted)?;
        let _room = Claim::new(size + SPARE_BYTES).map_err(|_| exhausted)?;
        let pages = MmapRaw::from(MmapOptions::new().len(size + 2 * MARGIN).map_anon().map_err(|_| exhausted)?);
        // Huge pages save many TLB misses in textures and buffers. The kernel may refuse them.
        _ = pages.advise(Advice::HugePage);
        Ok(Self { pages, size, alias_version: AtomicU64::new(0) })
    }
}

/// Some bytes of an allocation, which it keeps alive. Only the program's barriers order accesses to them.
#[derive(Clone)]
pub(crate) struct MemoryRange {
    memory: Arc<DeviceMemory>,
    offset: usize,
    len: usize,
}

#[allow(clippy::mut_from_ref, reason = "the memory is shared with the program, which orders all access to it")]
impl MemoryRange {
    pub fn whole(memory: Arc<DeviceMemory>) -> Self {
        Self { offset: 0, len: memory.size, memory }
    }

    /// As much of `size` bytes from `offset` as lies within this range, so `VK_WHOLE_SIZE` means the rest.
    pub fn part(&self, offset: u64, size: u64) -> Self {
        let bytes = self.clip(offset, size);
        Self { memory: Arc::clone(&self.memory), offset: bytes.start, len: bytes.len() }
    }

    /// Where that part is in the allocation.
    fn clip(&self, offset: u64, size: u64) -> Range<usize> {
        let offset = offset.min(self.len as u64) as usize;
        self.offset + offset..self.offset + offset + size.min((self.len - offset) as u64) as usize
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn alias_version(&self) -> &AtomicU64 {
        &self.memory.alias_version
    }

    fn start(&self) -> *mut u8 {
        self.memory.pages.as_mut_ptr().wrapping_add(MARGIN + self.offset)
    }

    pub unsafe fn bytes(&self) -> &[u8] {
        std::slice::from_raw_parts(self.start(), self.len)
    }

    pub unsafe fn bytes_mut(&self) -> &mut [u8] {
        std::slice::from_raw_parts_mut(self.start(), self.len)
    }

    /// Its whole words. It must start on one.
    pub unsafe fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.bytes()[..self.len / WORD * WORD])
    }

    pub unsafe fn words_mut(&self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.bytes_mut()[..self.len / WORD * WORD])
    }

    /// The words that hold a [`part`](Self::part), and [`Words::PADDING`] more on each side.
    pub unsafe fn padded_words(&self, offset: u64, size: u64) -> &[u32] {
        let (bytes, padding) = (self.clip(offset, size), Words::PADDING * WORD);
        let start = self.memory.pages.as_ptr().add(MARGIN + bytes.start - padding);
        bytemuck::cast_slice(std::slice::from_raw_parts(start, bytes.len().next_multiple_of(WORD) + 2 * padding))
    }

    pub unsafe fn storage(&self) -> StorageBuffer<'_> {
        self.storage_part(0, vk::WHOLE_SIZE)
    }

    /// The same for a [`part`](Self::part).
    pub unsafe fn storage_part(&self, offset: u64, size: u64) -> StorageBuffer<'_> {
        let (pages, bytes) = (&self.memory.pages, self.clip(offset, size));
        let atomics = std::slice::from_raw_parts(pages.as_ptr().cast(), pages.len() / size_of::<u64>());
        StorageBuffer::shared(atomics, MARGIN + bytes.start..MARGIN + bytes.end)
    }
}

impl PartialEq for MemoryRange {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory) && (self.offset, self.len) == (other.offset, other.len)
    }
}

/// What a buffer or an image of this size needs.
pub(crate) fn requirements(bytes: u64) -> vk::MemoryRequirements {
    let size = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(u64::MAX);
    vk::MemoryRequirements { size, alignment: ALIGNMENT, memory_type_bits: 1 }
}

pub(crate) fn allocate(
    _: &Device,
    info: &vk::MemoryAllocateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::DeviceMemory,
) -> Result {
    *out = DeviceMemory::new(info.allocation_size)?.into_handle();
    Ok(())
}

pub(crate) fn map(
    _: &Device,
    memory: Arc<DeviceMemory>,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    out: &mut *mut c_void,
) -> Result {
    *out = MemoryRange::whole(memory).part(offset, size).start().cast();
    Ok(())
}

/// Memory is always mapped.
pub(crate) fn unmap(_: &Device, _: &DeviceMemory) {}

/// Flushes or invalidates ranges, which coherent memory never needs.
pub(crate) fn synchronize(_: &Device, _: u32, _: *const vk::MappedMemoryRange<'_>) -> Result {
    Ok(())
}

pub(crate) fn get_commitment(_: &Device, memory: &DeviceMemory, out: &mut u64) {
    *out = memory.size as u64;
}
