//! Which way is nearer, to a depth test that has one.

use crate::simd::Vector;
use qlpipe_jit::state::Compare;

/// How the depths that pass compare with the stored ones, unless they are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Less,
    Greater,
}

impl Direction {
    pub fn of(compare: Compare) -> Option<Self> {
        match compare {
            Compare::Less | Compare::LessEqual => Some(Self::Less),
            Compare::Greater | Compare::GreaterEqual => Some(Self::Greater),
            _ => None,
        }
    }

    /// Depths as a plane holds them, as integers that are greater for what is farther.
    #[inline(always)]
    pub fn distance<V: Vector>(self, depths: V) -> V {
        if self == Self::Less { depths } else { V::splat(0).subtract(depths) }
    }
}
