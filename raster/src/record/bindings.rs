//! The memory that a draw or a dispatch gives to its shader, by slot.

use super::List;
use qlpipe_jit::abi::{BufferView, Words};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

/// What fills each of a shader's slots.
#[derive(Clone)]
pub struct Bindings<'a> {
    /// Its uniforms.
    pub uniforms: &'a Words,
    /// One for each of its resources.
    pub resources: List<'a, Resource<'a>>,
    /// One for each of its storage buffers, and then for each of its storage images.
    pub buffers: List<'a, StorageBuffer<'a>>,
}

/// A texture or a slice.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    /// Its texels or elements, with [`Words::PADDING`] more before and after them.
    pub words: &'a [u32],
    /// For a texture, its view's [descriptor](crate::ViewBinding::descriptor_for), padded likewise.
    pub descriptor: Option<&'a [u32]>,
}

impl Resource<'_> {
    /// For a slot that the shader never reads, such as that of a texel buffer.
    pub const UNUSED: Self = Self { words: &[0; 2 * Words::PADDING], descriptor: None };
}

/// Memory that shaders read and write. Any number of slots, draws and dispatches may share it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct StorageBuffer<'a> {
    view: BufferView,
    _memory: PhantomData<&'a [AtomicU64]>,
}

#[allow(unsafe_code, reason = "holds a pointer")]
// SAFETY: it stands for a borrow of atomics, or for an exclusive borrow that only generated code uses.
unsafe impl Send for StorageBuffer<'_> {}
#[allow(unsafe_code, reason = "holds a pointer")]
// SAFETY: as above.
unsafe impl Sync for StorageBuffer<'_> {}

impl<'a> StorageBuffer<'a> {
    /// The most bytes of a buffer that a shader can reach.
    pub const MAX_BYTES: usize = BufferView::LIMIT;

    /// Some bytes of memory that others may use meanwhile. The part of the range that lies beyond it is left out.
    pub fn shared(memory: &'a [AtomicU64], bytes: Range<usize>) -> Self {
        let end = bytes.end.min(size_of_val(memory));
        let start = memory.as_ptr().cast::<u8>().cast_mut().wrapping_add(bytes.start.min(end));
        Self { view: BufferView::new(start, end.saturating_sub(bytes.start)), _memory: PhantomData }
    }

    /// Some of its bytes. The part of the range that lies beyond it is left out.
    pub fn part(self, bytes: Range<usize>) -> Self {
        Self { view: self.view.part(bytes), ..self }
    }

    /// All of some words.
    pub fn exclusive(memory: &'a mut [u32]) -> Self {
        Self { view: BufferView::new(memory.as_mut_ptr().cast(), size_of_val(memory)), _memory: PhantomData }
    }
}
