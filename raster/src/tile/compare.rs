//! Any comparison of a depth or stencil test as one test, with no branch.

use crate::simd::Vector;
use qlpipe_jit::state::Compare;
use std::cmp::Ordering;

/// Compares numbers from 0 to 2^30. Each comparison accepts one range of their differences, and with wrapping that is
/// true even of "not equal".
#[derive(Clone, Copy)]
pub(super) struct Comparator {
    /// Moves the range to start at the least integer.
    shift: i32,
    limit: i32,
}

impl Comparator {
    pub fn new(compare: Compare) -> Self {
        let span = |order| if compare.accepts(order) { 1u32 << 30 } else { 0 };
        let (less, equal, greater) =
            (span(Ordering::Less), u32::from(compare.accepts(Ordering::Equal)), span(Ordering::Greater));
        let (start, len) = match compare {
            Compare::NotEqual => (1, u32::MAX),
            Compare::Greater => (1, greater),
            _ => (-(less as i32), less + equal + greater),
        };
        Self { shift: i32::MIN.wrapping_sub(start), limit: i32::MIN.wrapping_add_unsigned(len) }
    }

    /// A mask of the lanes that pass, given the new number less the stored one.
    #[inline(always)]
    pub fn accepts<V: Vector>(self, difference: V) -> V {
        V::splat(self.limit).greater(difference.add(V::splat(self.shift))).opaque()
    }
}
