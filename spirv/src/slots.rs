//! What a driver must bind for a shader that was translated with [`Bindings::BySlot`](crate::Bindings::BySlot).
//!
//! The shader's uniform words are the push constants and then the [`DrawParameter`]s. Only descriptors that the code
//! uses have a slot, and the stages share them.

use qlpipe_mir::arena::Arena;
use qlpipe_mir::{AttributeId, BufferId, OutputId, ResourceId};

/// How many of the first uniform words are push constants.
pub const PUSH_CONSTANT_WORDS: u32 = 64;

/// A `u32` that the driver sets for each draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawParameter {
    /// `BaseVertex`. MIR's vertex index must include it already.
    BaseVertex,
    /// `BaseInstance`. MIR's instance index must include it already.
    BaseInstance,
    /// `DrawIndex`.
    DrawIndex,
    /// `ViewIndex`.
    ViewIndex,
    /// The layer that an input attachment is read at.
    InputLayer,
}

impl DrawParameter {
    /// How many uniform words there are in all.
    pub const END: u32 = Self::InputLayer.word() + 1;

    /// Its index among the uniform words.
    pub const fn word(self) -> u32 {
        PUSH_CONSTANT_WORDS + self as u32
    }
}

/// One element of a binding of a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor {
    /// The set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// The index in the binding's array, or 0.
    pub element: u32,
}

/// What a MIR resource stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceSlot {
    /// A uniform buffer. The resource's words are the bound range, and word 0 of its descriptor is how many there are.
    UniformBuffer(Descriptor),
    /// An image of any kind, or a texel buffer. There is one for each sampler that it is used with.
    Image {
        /// The view.
        image: Descriptor,
        /// The sampler, which for a combined image sampler is `image`. There is none if the image is never filtered.
        sampler: Option<Descriptor>,
    },
}

/// Where a colour output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OutputSlot {
    /// 1 for the second source of dual-source blending, and otherwise 0.
    pub index: u32,
    /// The colour attachment.
    pub location: u32,
}

/// The slot of each handle in a shader. With [`Bindings::ByName`](crate::Bindings::ByName) only `outputs` is filled.
#[derive(Clone, Debug, Default)]
pub struct Slots {
    /// Uniform buffers and images.
    pub resources: Arena<ResourceId, ResourceSlot>,
    /// Storage buffers.
    pub buffers: Arena<BufferId, Descriptor>,
    /// The location of each attribute. A matrix is one attribute for each column.
    pub attributes: Arena<AttributeId, u32>,
    /// The outputs, in ascending order. There may be gaps.
    pub outputs: Arena<OutputId, OutputSlot>,
}
