//! Storage buffers: memory that shaders read and write.

use super::allocation;
use crate::Result;
use crate::error::require;
use bytemuck::Pod;
use qlpipe_raster::StorageBuffer;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const UNIT: usize = size_of::<AtomicU64>();

/// The bytes behind a Qlang `Buffer[T]`, which lays its elements out as `#[repr(C)]` does. A clone is the same buffer.
///
/// Any thread may use it at any time. What is read while a shader or another thread writes is some mix of old and new.
#[derive(Clone)]
pub struct Buffer {
    memory: Arc<Vec<AtomicU64>>,
    len: usize,
}

/// A buffer equals only its clones.
impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
    }
}

impl Buffer {
    /// The most bytes that a buffer has.
    pub const MAX_BYTES: usize = StorageBuffer::MAX_BYTES;

    /// That many bytes of zeros.
    pub fn zeroed(bytes: usize) -> Result<Self> {
        require!(bytes <= Self::MAX_BYTES, "a buffer cannot have {bytes} bytes: the most is {}", Self::MAX_BYTES);
        let memory = allocation::zeroed(bytes.div_ceil(UNIT), format_args!("a buffer of {bytes} bytes"))?;
        Ok(Self { memory: Arc::new(memory), len: bytes })
    }

    /// A copy of `elements`.
    pub fn new<T: Pod>(elements: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(size_of_val(elements))?;
        buffer.write(0, elements)?;
        Ok(buffer)
    }

    /// How many bytes it has.
    pub fn size(&self) -> usize {
        self.len
    }

    /// A copy of its contents, as many whole `T`s as they make.
    pub fn read<T: Pod>(&self) -> Vec<T> {
        let mut elements = bytemuck::zeroed_vec(self.len.checked_div(size_of::<T>()).unwrap_or(0));
        let (whole, rest) = bytemuck::cast_slice_mut::<T, u8>(&mut elements).as_chunks_mut::<UNIT>();
        whole
            .iter_mut()
            .zip(&self.memory[..])
            .for_each(|(bytes, unit)| *bytes = unit.load(Ordering::Relaxed).to_ne_bytes());
        if let Some(last) = self.memory.get(whole.len()) {
            rest.copy_from_slice(&last.load(Ordering::Relaxed).to_ne_bytes()[..rest.len()]);
        }
        elements
    }

    /// Copies `elements` in, from the byte at `offset` on.
    pub fn write<T: Pod>(&self, offset: usize, elements: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        let (count, len) = (bytes.len(), self.len);
        require!(offset.saturating_add(count) <= len, "{count} bytes at offset {offset} do not fit a buffer of {len}");
        let (head, aligned) = bytes.split_at(count.min(offset.next_multiple_of(UNIT) - offset));
        let (whole, tail) = aligned.as_chunks::<UNIT>();
        for (unit, bytes) in self.memory[offset.div_ceil(UNIT)..].iter().zip(whole) {
            unit.store(u64::from_ne_bytes(*bytes), Ordering::Relaxed);
        }
        for (at, part) in
            [(offset, head), (offset + count - tail.len(), tail)].into_iter().filter(|it| !it.1.is_empty())
        {
            self.memory[at / UNIT].update(Ordering::Relaxed, Ordering::Relaxed, |old| {
                let mut bytes = old.to_ne_bytes();
                bytes[at % UNIT..][..part.len()].copy_from_slice(part);
                u64::from_ne_bytes(bytes)
            });
        }
        Ok(())
    }

    /// Another buffer with the same contents.
    pub fn duplicate(&self) -> Result<Self> {
        let copy = Self::zeroed(self.len)?;
        copy.copy_from(self).map(|()| copy)
    }

    /// Gives it the contents of a buffer of the same size.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        require!(source.len == self.len, "{source:?} cannot be copied to {self:?}");
        for (to, from) in self.memory.iter().zip(&source.memory[..]) {
            to.store(from.load(Ordering::Relaxed), Ordering::Relaxed);
        }
        Ok(())
    }

    /// Fills it with zeros.
    pub fn clear(&self) {
        self.memory.iter().for_each(|unit| unit.store(0, Ordering::Relaxed));
    }

    pub(crate) fn storage(&self) -> StorageBuffer<'_> {
        StorageBuffer::shared(&self.memory, 0..self.len)
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Buffer({} bytes)", self.len)
    }
}
