//! Sets of lanes.

/// A set of lanes, with lane `i` as bit `i`.
pub(super) type Mask = u8;

pub(super) const fn all_lanes<const N: usize>() -> Mask {
    (1 << N) - 1
}

pub(super) fn lanes<const N: usize>(mask: Mask) -> impl Iterator<Item = usize> {
    (0..N).filter(move |lane| mask >> lane & 1 == 1)
}
