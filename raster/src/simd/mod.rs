//! Eight 32-bit lanes, in whatever registers the chosen width allows. Every version gives the same bits.

mod aligned;
#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use aligned::AlignedWords;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::dispatch;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::dispatch;

pub(crate) const LANES: usize = 8;

/// The positions of the set bits of each byte, so that listing lanes takes no branch.
pub(crate) static SET_BITS: [[u16; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut slot) = (byte as u8, 0);
        while bits != 0 {
            table[byte][slot] = bits.trailing_zeros() as u16;
            (bits, slot) = (bits & (bits - 1), slot + 1);
        }
        byte += 1;
    }
    table
};

/// Work that is compiled once for each instruction set. To be compiled with it, `run` and all that it calls with a
/// [`Vector`] must be `#[inline(always)]`, and must not hand one to a closure.
pub(crate) trait Task {
    type Output;
    fn run<V: Vector>(self) -> Self::Output;
}

/// Lanes without a type: each operation says how it reads them. A mask has all bits of a lane set, or none.
pub(crate) trait Vector: Copy {
    fn from_array(lanes: [i32; LANES]) -> Self;
    fn to_array(self) -> [i32; LANES];
    fn splat(value: i32) -> Self;

    fn add(self, other: Self) -> Self;
    fn subtract(self, other: Self) -> Self;
    /// The low half of each product.
    fn multiply(self, other: Self) -> Self;
    /// Multiplies the signed 16-bit halves of each lane in pairs, and adds the two products.
    fn dot_halves(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `self & !other`.
    fn and_not(self, other: Self) -> Self;
    fn equal(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn shift_left<const BITS: i32>(self) -> Self;
    fn shift_right<const BITS: i32>(self) -> Self;
    /// The sign of each lane, with the first in bit 0.
    fn movemask(self) -> u32;

    fn float_add(self, other: Self) -> Self;
    fn float_subtract(self, other: Self) -> Self;
    fn float_multiply(self, other: Self) -> Self;
    fn float_divide(self, other: Self) -> Self;
    /// `self` if it is less, else `other`.
    fn float_min(self, other: Self) -> Self;
    /// `self` if it is greater, else `other`.
    fn float_max(self, other: Self) -> Self;
    fn float_less(self, other: Self) -> Self;
    fn float_less_equal(self, other: Self) -> Self;
    fn to_float(self) -> Self;
    /// The nearest integer, and a tie to the even one. A float that is out of range gives anything.
    fn round(self) -> Self;

    /// The first and the second of each pair.
    fn unzip(pairs: [[i32; 2]; LANES]) -> [Self; 2];

    /// Each lane's four words, side by side.
    fn zip(words: [Self; 4]) -> [[i32; 4]; LANES];

    /// The lanes whose bit is set, in order, and then any values.
    #[inline(always)]
    fn compress(self, bits: u8) -> Self {
        let lanes = self.to_array();
        Self::from_array(SET_BITS[usize::from(bits)].map(|lane| lanes[usize::from(lane) % LANES]))
    }

    /// Asks for the cache line at an address, which need not be valid.
    fn prefetch<T>(address: *const T);

    /// The same lanes, but the compiler no longer knows how they were made. If it does, it may pack and unpack a mask,
    /// or store a selection with a masked instruction that takes AMD's processors dozens of cycles.
    #[inline(always)]
    fn opaque(self) -> Self {
        self
    }

    /// `then` in this mask's lanes, and `otherwise` in the rest.
    #[inline(always)]
    fn select(self, then: Self, otherwise: Self) -> Self {
        self.and(then).or(otherwise.and_not(self))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.greater(other).select(other, self)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.greater(other).select(self, other)
    }

    #[inline(always)]
    fn float(value: f32) -> Self {
        Self::splat(value.to_bits() as i32)
    }

    /// The eight words from `at` on.
    #[inline(always)]
    fn load<T: bytemuck::Pod>(words: &[T], at: usize) -> Self {
        Self::from_array(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[at..at + LANES])))
    }

    #[inline(always)]
    fn store<T: bytemuck::Pod>(self, words: &mut [T], at: usize) {
        words[at..at + LANES].copy_from_slice(bytemuck::cast_slice(&self.to_array()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use qlpipe_jit::Width;

    struct EveryOperation([i32; LANES], [i32; LANES]);

    impl Task for EveryOperation {
        type Output = Vec<[i32; LANES]>;

        #[inline(always)]
        fn run<V: Vector>(self) -> Self::Output {
            let (a, b) = (V::from_array(self.0), V::from_array(self.1));
            let (x, y) = (a.to_float().float_multiply(V::float(0.25)), b.to_float());
            let [first, second] = V::unzip(std::array::from_fn(|lane| [self.0[lane], self.1[lane]]));
            let integers = [
                a.add(b),
                a.subtract(b),
                a.and(b),
                a.or(b),
                a.and_not(b),
                a.equal(b),
                a.shift_right::<3>(),
                a.shift_left::<5>(),
                a.multiply(b),
                a.dot_halves(b),
            ];
            let floats =
                [x.float_add(y), x.float_subtract(y), x.float_divide(y), x.float_min(y), x.float_max(y), x.round()];
            let rest =
                [x.float_less(y), x.float_less_equal(y), a.greater(b).select(a, b), V::splat(a.movemask() as i32)];
            let moved = [first, second, a.compress(0b1010_0110).and(V::from_array([-1, -1, -1, -1, 0, 0, 0, 0]))];
            let zipped: [[i32; LANES]; 4] = bytemuck::cast(V::zip([a, b, x, y]));
            integers.into_iter().chain(floats).chain(rest).chain(moved).map(V::to_array).chain(zipped).collect()
        }
    }

    #[test]
    fn every_instruction_set_agrees_with_the_portable_one() {
        let task = || EveryOperation([0, -7, 10, i32::MAX, i32::MIN, 6, 20, -2], [3, -7, -1, 1, 5, 1 << 30, 5, 9]);
        for width in Width::ALL.into_iter().filter(|&width| width <= Width::widest()) {
            assert_eq!(dispatch(width, task()), portable::dispatch(width, task()), "{width}");
        }
    }
}
