//! [`Vector`] as a plain array, for architectures with no version of their own.

use super::{Lanes, Task, Vector};
use qlpipe_jit::Width;

const LANES: usize = 8;

pub(crate) fn dispatch<T: Task>(_: Width, task: T) -> T::Output {
    task.run::<Portable>()
}

#[derive(Clone, Copy)]
struct Portable([i32; LANES]);

macro_rules! lanewise {
    ($($name:ident($a:ident, $b:ident: $ty:ty) => $result:expr;)*) => {$(
        fn $name(self, other: Self) -> Self {
            Self(std::array::from_fn(|lane| {
                let [$a, $b]: [$ty; 2] = bytemuck::cast([self.0[lane], other.0[lane]]);
                bytemuck::cast($result)
            }))
        }
    )*};
}

impl Vector for Portable {
    const LANES: usize = LANES;

    #[inline(always)]
    fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytes))
    }

    #[inline(always)]
    fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(&self.0)
    }

    lanewise! {
        add(a, b: i32) => a.wrapping_add(b);
        subtract(a, b: i32) => a.wrapping_sub(b);
        multiply(a, b: i32) => a.wrapping_mul(b);
        dot_halves(a, b: [i16; 2]) => (i32::from(a[0]) * i32::from(b[0])).wrapping_add(i32::from(a[1]) * i32::from(b[1]));
        and(a, b: i32) => a & b;
        or(a, b: i32) => a | b;
        and_not(a, b: i32) => a & !b;
        equal(a, b: i32) => -i32::from(a == b);
        greater(a, b: i32) => -i32::from(a > b);
        float_add(a, b: f32) => a + b;
        float_subtract(a, b: f32) => a - b;
        float_multiply(a, b: f32) => a * b;
        float_divide(a, b: f32) => a / b;
        float_min(a, b: f32) => if a < b { a } else { b };
        float_max(a, b: f32) => if a > b { a } else { b };
        float_less(a, b: f32) => -i32::from(a < b);
        float_less_equal(a, b: f32) => -i32::from(a <= b);
    }

    fn zip(words: [Self; 4]) -> Lanes<[i32; 4]> {
        std::array::from_fn(|lane| words.map(|word| word.0[lane % LANES]))
    }

    fn swap_columns(self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane ^ 1]))
    }

    fn swap_rows(self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane ^ 2]))
    }

    fn rows_of_quads(quads: [Self; 2]) -> [Self; 2] {
        let word = |at: usize| quads[at / LANES].0[at % LANES];
        [0, 1].map(|row| Self(std::array::from_fn(|x| word(x / 2 * 4 + 2 * row + x % 2))))
    }

    fn quads_of_rows(rows: [Self; 2]) -> [Self; 2] {
        let word = |at: usize| rows[at / 2 % 2].0[at / 4 * 2 + at % 2];
        [0, LANES].map(|first| Self(std::array::from_fn(|lane| word(first + lane))))
    }

    fn splat(value: i32) -> Self {
        Self([value; LANES])
    }

    fn prefetch<T>(_: *const T) {}

    fn shift_left<const BITS: i32>(self) -> Self {
        Self(self.0.map(|lane| lane << BITS))
    }

    fn shift_right<const BITS: i32>(self) -> Self {
        Self(self.0.map(|lane| lane >> BITS))
    }

    fn movemask(self) -> u32 {
        self.0.iter().rev().fold(0, |signs, &lane| signs << 1 | u32::from(lane < 0))
    }

    fn to_float(self) -> Self {
        Self(self.0.map(|lane| (lane as f32).to_bits() as i32))
    }

    fn round(self) -> Self {
        Self(self.0.map(|lane| f32::from_bits(lane as u32).round_ties_even() as i32))
    }

    fn unzip(pair: impl Fn(usize) -> [i32; 2]) -> [Self; 2] {
        [0, 1].map(|side| Self(std::array::from_fn(|lane| pair(lane)[side])))
    }
}
