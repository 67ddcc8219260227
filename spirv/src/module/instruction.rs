//! One instruction, with checked access to its operands.

use qlpipe_mir::handle;
use spirv::Op;

use crate::error::{Result, invalid};

/// A result id. Instructions hold ids among literals, so it is a plain word.
pub(crate) type Id = u32;

handle! {
    /// An instruction's position in its module.
    pub(crate) struct InstructionId
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'m> {
    pub id: InstructionId,
    pub op: Op,
    pub operands: Operands<'m>,
}

/// The words after the opcode, or the last few of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operands<'m>(pub &'m [u32]);

impl Operands<'_> {
    pub fn word(self, position: usize) -> Result<u32> {
        self.0.get(position).copied().ok_or_else(|| invalid("an operand is missing"))
    }

    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.0.first_chunk().copied().ok_or_else(|| invalid("an operand is missing"))
    }

    pub fn skip(self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default())
    }

    /// An enumerant, given the `from_u32` of its type.
    pub fn enumerant<T>(self, position: usize, from_u32: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(position)?;
        from_u32(word).ok_or_else(|| invalid(format!("operand {} has the unknown value {word}", position + 1)))
    }

    /// The string that they start with, and the operands after it.
    pub fn string(self) -> (String, Self) {
        let bytes: Vec<_> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), self.skip(bytes.len() / 4 + 1))
    }
}

/// The number in one or two words, low word first.
pub(crate) fn literal_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}
