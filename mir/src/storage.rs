//! Memory that invocations share and can write: storage buffers and workgroup memory.
//!
//! It is addressed in bytes and is little-endian. An invocation's accesses happen in the order in which they are
//! written. An access that does not lie wholly within its storage reads zero and writes nothing. A helper lane reads,
//! but neither writes nor takes part in atomics.

use crate::source::Span;
use crate::{BinaryOp, Literal, Operand, Scalar, Stages, Type, eval, handle};

handle! {
    /// A storage buffer that the host binds.
    pub struct BufferId
}

/// The declaration of a storage buffer.
#[derive(Clone, Debug, Hash)]
pub struct Buffer {
    /// Its name.
    pub name: String,
    /// The type of its elements, for the host. Code sees only bytes.
    pub element: Type,
    /// The stages that refer to it.
    pub stages: Stages,
    /// Its declaration.
    pub span: Span,
}

/// Which memory an access is in. `T` is the type of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage<T = Operand> {
    /// The buffer whose [`BufferId`] has this `U32` as its index. Any other index names an empty buffer.
    Buffer(T),
    /// The memory of the invocation's workgroup, which starts as zeros. It is empty outside a compute stage.
    Workgroup,
}

/// Where a scalar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<T = Operand> {
    /// The memory.
    pub storage: Storage<T>,
    /// A `U32` count of bytes, which is rounded down to a multiple of the access's [`alignment`].
    pub offset: T,
}

/// The alignment in bytes of an access to a `ty`: its size, but at most 4 unless the access is atomic.
pub fn alignment(ty: Scalar, is_atomic: bool) -> u32 {
    if is_atomic { ty.bytes() } else { ty.bytes().min(4) }
}

impl<T: Copy> Address<T> {
    /// The address with each operand converted.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Address<U> {
        let storage = match self.storage {
            Storage::Buffer(index) => Storage::Buffer(convert(index)),
            Storage::Workgroup => Storage::Workgroup,
        };
        Address { storage, offset: convert(self.offset) }
    }

    /// The offset, and then the index of the buffer if it is in one.
    pub fn operands(self) -> impl Iterator<Item = T> {
        let buffer = if let Storage::Buffer(index) = self.storage { Some(index) } else { None };
        [self.offset].into_iter().chain(buffer)
    }
}

/// How an atomic changes an integer in memory, given a value of the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "most are the binary operations of the same names")]
pub enum AtomicOp<T = Operand> {
    Add,
    Subtract,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Writes the value.
    Exchange,
    /// Writes the value if memory holds this one.
    CompareExchange(T),
}

impl<T: Copy> AtomicOp<T> {
    /// The operation with its operand converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> AtomicOp<U> {
        match self {
            Self::Add => AtomicOp::Add,
            Self::Subtract => AtomicOp::Subtract,
            Self::Min => AtomicOp::Min,
            Self::Max => AtomicOp::Max,
            Self::And => AtomicOp::And,
            Self::Or => AtomicOp::Or,
            Self::Xor => AtomicOp::Xor,
            Self::Exchange => AtomicOp::Exchange,
            Self::CompareExchange(expected) => AtomicOp::CompareExchange(convert(expected)),
        }
    }

    /// What combines the old contents with the value. An exchange has none.
    pub fn binary(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add => BinaryOp::Add,
            Self::Subtract => BinaryOp::Subtract,
            Self::Min => BinaryOp::Min,
            Self::Max => BinaryOp::Max,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::Exchange | Self::CompareExchange(_) => return None,
        })
    }

    /// What a compare-exchange expects to find.
    pub fn expected(self) -> Option<T> {
        if let Self::CompareExchange(expected) = self { Some(expected) } else { None }
    }
}

impl AtomicOp<Literal> {
    /// What memory holds afterwards.
    pub fn apply(self, old: Literal, value: Literal) -> Literal {
        match self.binary() {
            Some(op) => eval::binary(op, old, value),
            None if self.expected().is_some_and(|expected| expected != old) => old,
            None => value,
        }
    }
}
