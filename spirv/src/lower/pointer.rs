//! Pointers, which exist only during translation, and the memory that they refer to.

use std::rc::Rc;

use qlpipe_mir::build::Term;
use qlpipe_mir::{ArrayId, FormatPiece, Local, Memory, Operand, Storage};

use super::types::Type;
use crate::module::{Id, Target};

#[derive(Clone)]
pub(super) struct Pointer<'a> {
    pub ty: Rc<Type>,
    pub place: Place<'a>,
    /// Whether every index so far was within its array.
    pub in_range: Term<'a>,
    /// In a trace, how the source names it.
    pub path: Option<TraceText>,
}

#[derive(Clone)]
pub(super) enum Place<'a> {
    Leaves(Leaves<'a>),
    Bytes(Bytes<'a>),
    /// An image or sampler, or an array of those or of blocks.
    Descriptor(Selection<'a>),
}

/// Where one leaf of a variable is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Local(Local),
    Array(ArrayId),
    /// From this word on.
    Words(Memory, u32),
}

/// A part of a variable that is stored as leaves.
#[derive(Clone)]
pub(super) struct Leaves<'a> {
    pub variable: Id,
    pub cells: Rc<[Cell]>,
    /// The part's first leaf, if every choice is 0.
    pub first: u32,
    /// The index within each leaf, counted in the part's own size.
    pub element: Term<'a>,
    /// The columns and components that are indexed by a variable.
    pub choices: Vec<Choice<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub index: Term<'a>,
    pub count: u32,
    /// The leaves from one candidate to the next.
    pub stride: u32,
}

/// A part of memory that is addressed in bytes.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub memory: ByteMemory<'a>,
    /// The offset is the sum of these two. Keeping the constant apart lets neighbours share their address.
    pub varying_offset: Term<'a>,
    pub offset: u32,
    /// The struct member that the part is in, whose decorations lay out a matrix.
    pub member: Option<Target>,
    /// For a column of a row-major matrix, the bytes between its components.
    pub component_stride: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum ByteMemory<'a> {
    /// Read-only, and so many words long.
    Words(Memory, Term<'a>),
    Storage(Storage),
}

impl<'a> Bytes<'a> {
    pub fn address(self) -> Term<'a> {
        self.varying_offset + self.varying_offset.number(self.offset)
    }

    /// Whether decorations give its layout. Workgroup memory has none.
    pub fn is_explicit(self) -> bool {
        !matches!(self.memory, ByteMemory::Storage(Storage::Workgroup))
    }
}

/// One descriptor of a variable.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub variable: Id,
    /// A `U32`. Out of range it selects the first.
    pub index: Term<'a>,
    pub count: u32,
}

/// Text for a trace, such as `lights[2].color`, with the values that it prints.
#[derive(Clone)]
pub(super) struct TraceText {
    pub pieces: Vec<FormatPiece>,
    pub operands: Vec<Operand>,
}
