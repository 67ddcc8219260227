//! Words that start on a cache line, so that no vector of them straddles two.

use bytemuck::{Pod, Zeroable};
use std::ops::{Deref, DerefMut};

const WORDS_IN_LINE: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u32; WORDS_IN_LINE]);

/// A whole number of cache lines.
#[derive(Clone, Default)]
pub(crate) struct AlignedWords(Vec<Line>);

impl AlignedWords {
    /// Makes it at least this long. New words are zero.
    pub fn grow(&mut self, words: usize) {
        self.0.resize(self.0.len().max(words.div_ceil(WORDS_IN_LINE)), Line::zeroed());
    }

    /// The same, unless there is no memory for that. Returns whether it is long enough.
    #[inline]
    pub fn try_grow(&mut self, words: usize) -> bool {
        let missing = words.div_ceil(WORDS_IN_LINE).saturating_sub(self.0.len());
        missing == 0 || self.0.try_reserve_exact(missing).map(|()| self.grow(words)).is_ok()
    }
}

impl Deref for AlignedWords {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for AlignedWords {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
