//! Eight lanes in two SSE2 registers.

use super::{EVEN, ODD, OTHER_COLUMN, OTHER_ROW};
use crate::simd::{Lanes, Vector};
use bytemuck::cast;
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Sse2([__m128i; 2]);

/// Defines the methods that are one instruction on each register.
macro_rules! two_registers {
    ($($name:ident $(<$bits:ident>)? ($($other:ident)?) = $intrinsic:expr;)*) => {$(
        #[inline(always)]
        fn $name$(<const $bits: i32>)?(self $(, $other: Self)?) -> Self {
            // SAFETY: see the parent module.
            unsafe {
                let low = $intrinsic(cast(self.0[0]) $(, cast($other.0[0]))?);
                let high = $intrinsic(cast(self.0[1]) $(, cast($other.0[1]))?);
                Self([cast(low), cast(high)])
            }
        }
    )*};
}

/// `pandn` inverts its first operand.
#[inline]
#[target_feature(enable = "sse2")]
fn and_not(a: __m128i, b: __m128i) -> __m128i {
    _mm_andnot_si128(b, a)
}

/// SSE2 multiplies only the even lanes.
#[inline]
#[target_feature(enable = "sse2")]
fn multiply_low(a: __m128i, b: __m128i) -> __m128i {
    let (even, odd) = (_mm_mul_epu32(a, b), _mm_mul_epu32(_mm_srli_epi64::<32>(a), _mm_srli_epi64::<32>(b)));
    _mm_shuffle_epi32::<0b11_01_10_00>(cast(_mm_shuffle_ps::<EVEN>(cast(even), cast(odd))))
}

/// Two pairs in one register.
#[inline(always)]
pub(super) fn join(low: [i32; 2], high: [i32; 2]) -> __m128 {
    // SAFETY: see the parent module.
    cast(unsafe { _mm_set_epi64x(cast(high), cast(low)) })
}

#[inline(always)]
fn transposed(rows: [__m128i; 4]) -> [__m128i; 4] {
    let [mut a, mut b, mut c, mut d] = cast(rows);
    // SAFETY: see the parent module.
    unsafe { _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
    cast([a, b, c, d])
}

impl Vector for Sse2 {
    super::any_registers!();

    two_registers! {
        add(other) = _mm_add_epi32;
        subtract(other) = _mm_sub_epi32;
        dot_halves(other) = _mm_madd_epi16;
        and(other) = _mm_and_si128;
        or(other) = _mm_or_si128;
        and_not(other) = and_not;
        float_add(other) = _mm_add_ps;
        float_subtract(other) = _mm_sub_ps;
        float_multiply(other) = _mm_mul_ps;
        float_divide(other) = _mm_div_ps;
        float_min(other) = _mm_min_ps;
        float_max(other) = _mm_max_ps;
        to_float() = _mm_cvtepi32_ps;
        round() = _mm_cvtps_epi32;
        swap_columns() = _mm_shuffle_epi32::<OTHER_COLUMN>;
        swap_rows() = _mm_shuffle_epi32::<OTHER_ROW>;
        multiply(other) = multiply_low;
        equal(other) = _mm_cmpeq_epi32;
        greater(other) = _mm_cmpgt_epi32;
        float_less(other) = _mm_cmplt_ps;
        float_less_equal(other) = _mm_cmple_ps;
        shift_left<BITS>() = _mm_slli_epi32::<BITS>;
        shift_right<BITS>() = _mm_srai_epi32::<BITS>;
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        // SAFETY: see the parent module.
        Self([unsafe { _mm_set1_epi32(value) }; 2])
    }

    #[inline(always)]
    fn movemask(self) -> u32 {
        // SAFETY: see the parent module.
        unsafe { (_mm_movemask_ps(cast(self.0[0])) | _mm_movemask_ps(cast(self.0[1])) << 4) as u32 }
    }

    #[inline(always)]
    fn rows_of_quads([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            [
                Self([_mm_unpacklo_epi64(a[0], a[1]), _mm_unpacklo_epi64(b[0], b[1])]),
                Self([_mm_unpackhi_epi64(a[0], a[1]), _mm_unpackhi_epi64(b[0], b[1])]),
            ]
        }
    }

    #[inline(always)]
    fn quads_of_rows([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            [
                Self([_mm_unpacklo_epi64(a[0], b[0]), _mm_unpackhi_epi64(a[0], b[0])]),
                Self([_mm_unpacklo_epi64(a[1], b[1]), _mm_unpackhi_epi64(a[1], b[1])]),
            ]
        }
    }

    #[inline(always)]
    fn unzip(pair: impl Fn(usize) -> [i32; 2]) -> [Self; 2] {
        let (ab, cd) = (join(pair(0), pair(1)), join(pair(2), pair(3)));
        let (ef, gh) = (join(pair(4), pair(5)), join(pair(6), pair(7)));
        // SAFETY: see the parent module.
        unsafe {
            let first = [_mm_shuffle_ps::<EVEN>(ab, cd), _mm_shuffle_ps::<EVEN>(ef, gh)];
            let second = [_mm_shuffle_ps::<ODD>(ab, cd), _mm_shuffle_ps::<ODD>(ef, gh)];
            [Self(cast(first)), Self(cast(second))]
        }
    }

    #[inline(always)]
    fn transpose(row: impl Fn(usize) -> [i32; 4]) -> [Self; 4] {
        let [a, b, c, d] = transposed(cast([row(0), row(1), row(2), row(3)]));
        let [e, f, g, h] = transposed(cast([row(4), row(5), row(6), row(7)]));
        [Self([a, e]), Self([b, f]), Self([c, g]), Self([d, h])]
    }

    #[inline(always)]
    fn zip([a, b, c, d]: [Self; 4]) -> Lanes<[i32; 4]> {
        let rows = [transposed([a.0[0], b.0[0], c.0[0], d.0[0]]), transposed([a.0[1], b.0[1], c.0[1], d.0[1]])];
        cast([rows; 2])
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        let Self([mut low, mut high]) = self;
        // SAFETY: it is only a comment.
        unsafe {
            asm!("/* {} {} */", inout(xmm_reg) low, inout(xmm_reg) high, options(pure, nomem, nostack, preserves_flags))
        };
        Self([low, high])
    }
}
