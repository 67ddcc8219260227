//! Vectors of 8 or 16 lanes of 32 bits, in whatever registers the chosen width allows. Every version gives the same bits.

mod aligned;
#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use aligned::AlignedWords;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::{dispatch, dispatch as dispatch_narrow};
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{dispatch, dispatch_narrow};

pub(crate) const MAX_LANES: usize = 16;

/// An item for each lane of the widest vector. A narrower one uses the first [`Vector::LANES`].
pub(crate) type Lanes<T = i32> = [T; MAX_LANES];

/// The number of each lane.
pub(crate) const LANE_NUMBERS: Lanes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The positions of the set bits of each byte, so that listing lanes takes no branch.
pub(crate) static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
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
    const LANES: usize;
    /// The [`movemask`](Self::movemask) of a mask that holds in every lane.
    const ALL: u32 = (1 << Self::LANES) - 1;

    /// From exactly as many words as it has lanes.
    fn from_bytes(bytes: &[u8]) -> Self;
    fn as_bytes(&self) -> &[u8];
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

    /// Swaps each lane with the one beside it in its quad, and with the one above or below it.
    fn swap_columns(self) -> Self;
    fn swap_rows(self) -> Self;

    /// The upper and the lower row of quads that lie side by side.
    fn rows_of_quads(quads: [Self; 2]) -> [Self; 2];
    /// The inverse.
    fn quads_of_rows(rows: [Self; 2]) -> [Self; 2];

    /// The first and the second of each lane's pair.
    fn unzip(pair: impl Fn(usize) -> [i32; 2]) -> [Self; 2];

    /// Each of the four words of each lane's row.
    #[inline(always)]
    fn transpose(row: impl Fn(usize) -> [i32; 4]) -> [Self; 4] {
        let [a, b] = Self::unzip(|lane| [row(lane)[0], row(lane)[1]]);
        let [c, d] = Self::unzip(|lane| [row(lane)[2], row(lane)[3]]);
        [a, b, c, d]
    }

    /// Each lane's four words, side by side.
    fn zip(words: [Self; 4]) -> Lanes<[i32; 4]>;

    /// Stores the lanes whose bit is set from `at` on, and then any values up to one for each lane.
    #[inline(always)]
    fn store_compressed<T: bytemuck::Pod>(self, bits: u32, words: &mut [T], at: usize) {
        const { assert!(Self::LANES == 8) };
        if bits == Self::ALL {
            return self.store(words, at);
        }
        let lanes: &[i32] = bytemuck::cast_slice(self.as_bytes());
        for (word, lane) in words[at..at + Self::LANES].iter_mut().zip(SET_BITS[bits as usize % 256]) {
            *word = bytemuck::cast(lanes[usize::from(lane) % Self::LANES]);
        }
    }

    /// Stores the first lane of each quad whose first lane's bit is set, from `at` on, and then any values up to one for
    /// each quad. No other bit is set.
    #[inline(always)]
    fn store_quads<T: bytemuck::Pod>(self, bits: u32, words: &mut [T], at: usize) {
        const { assert!(Self::LANES == 8) };
        let (lanes, words) = (self.to_array(), &mut words[at..at + 2]);
        words[0] = bytemuck::cast(lanes[0]);
        words[bits as usize & 1] = bytemuck::cast(lanes[4]);
    }

    /// Asks for the cache line at an address, which need not be valid.
    fn prefetch<T>(address: *const T);

    /// The same for a line that is about to be written, which other cores must give up.
    #[inline(always)]
    fn prefetch_for_write<T>(address: *const T) {
        Self::prefetch(address);
    }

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
    fn abs(self) -> Self {
        self.max(Self::splat(0).subtract(self))
    }

    #[inline(always)]
    fn float(value: f32) -> Self {
        Self::splat(value.to_bits() as i32)
    }

    #[inline(always)]
    fn from_array(lanes: Lanes) -> Self {
        Self::load(&lanes, 0)
    }

    #[inline(always)]
    fn to_array(self) -> Lanes {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes, 0);
        lanes
    }

    /// The words from `at` on.
    #[inline(always)]
    fn load<T: bytemuck::Pod>(words: &[T], at: usize) -> Self {
        Self::from_bytes(bytemuck::cast_slice(&words[at..at + Self::LANES]))
    }

    #[inline(always)]
    fn store<T: bytemuck::Pod>(self, words: &mut [T], at: usize) {
        bytemuck::cast_slice_mut(&mut words[at..at + Self::LANES]).copy_from_slice(self.as_bytes());
    }

    /// Stores only the lanes of a mask. It may write the others back as they were.
    #[inline(always)]
    fn store_where<T: bytemuck::Pod>(self, mask: Self, words: &mut [T], at: usize) {
        mask.select(self, Self::load(words, at)).opaque().store(words, at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use qlpipe_jit::Width;

    const A: Lanes = [0, -7, 10, i32::MAX, i32::MIN, 6, 20, -2, 4, 70_000, -90_000, 1, 1, -1, 33, 8];
    const B: Lanes = [3, -7, -1, 1, 5, 1 << 30, 5, 9, -4, 70_001, 12, 1, -65_537, 2, 33, 6];

    /// Runs each operation on `A` and `B`, a vector at a time.
    struct EveryOperation;

    impl Task for EveryOperation {
        type Output = Vec<Vec<i32>>;

        #[inline(always)]
        fn run<V: Vector>(self) -> Self::Output {
            let mut results = vec![Vec::new(); 56];
            for at in (0..MAX_LANES).step_by(V::LANES) {
                let (a, b) = (V::load(&A, at), V::load(&B, at));
                let (x, y) = (a.to_float().float_multiply(V::float(0.25)), b.to_float());
                let pairs = V::unzip(|lane| [A[at + lane], B[at + lane]]);
                let rows = V::transpose(|lane| [A[at + lane], B[at + lane], (at + lane) as i32, !A[at + lane]]);
                let bitwise = [a.and(b), a.or(b), a.and_not(b), a.shift_right::<3>(), a.shift_left::<5>()];
                let integers = [a.add(b), a.subtract(b), a.multiply(b), a.dot_halves(b), a.min(b), a.max(b)];
                let floats =
                    [x.float_add(y), x.float_subtract(y), x.float_divide(y), x.float_min(y), x.float_max(y), x.round()];
                let masks = [a.equal(b), x.float_less(y), x.float_less_equal(y), a.greater(b).select(a, b)];
                let vectors =
                    [&bitwise[..], &integers, &floats, &masks, &pairs, &rows, &[a.swap_columns(), a.swap_rows()]];
                let mut parts = Vec::new();
                for vector in vectors.concat() {
                    parts.push(vector.to_array()[..V::LANES].to_vec());
                }
                let (bits, quads) = (0xc3a6 >> at & V::ALL, 0x0110 >> at & V::ALL);
                let (mut listed, mut merged) = ([0; 4], B);
                a.store_quads(quads, &mut listed, 0);
                a.store_where(a.greater(b), &mut merged, at);
                parts.extend([listed[..quads.count_ones() as usize].to_vec(), merged[at..at + V::LANES].to_vec()]);
                let mut compressed = [0; MAX_LANES];
                a.store_compressed(bits, &mut compressed, 0);
                parts.push(compressed[..bits.count_ones() as usize].to_vec());
                parts.push(V::zip([a, b, x, y])[..V::LANES].concat());
                let [upper, lower] =
                    V::rows_of_quads([V::load(&[A, B].concat(), 2 * at), V::load(&[A, B].concat(), 2 * at + V::LANES)]);
                let [left, right] = V::quads_of_rows([a, b]);
                parts.extend([upper.to_array()[..V::LANES].to_vec(), lower.to_array()[..V::LANES].to_vec()]);
                parts.push([&left.to_array()[..V::LANES], &right.to_array()[..V::LANES]].concat());
                let signs = a.movemask();
                parts.push((0..V::LANES).map(|lane| (signs >> lane & 1) as i32).collect());
                results.iter_mut().zip(parts).for_each(|(result, part)| result.extend(part));
            }
            results
        }
    }

    #[test]
    fn every_instruction_set_agrees_with_the_portable_one() {
        for width in Width::ALL.into_iter().filter(|&width| width <= Width::widest()) {
            assert_eq!(dispatch(width, EveryOperation), portable::dispatch(width, EveryOperation), "{width}");
        }
    }
}
