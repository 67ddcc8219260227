//! Eight lanes in one AVX2 register.

use super::sse2::join;
use super::{EVEN, ODD, OTHER_COLUMN, OTHER_ROW};
use crate::simd::{Lanes, SET_BITS, Vector};
use bytemuck::cast;
use std::arch::asm;
use std::arch::x86_64::*;

/// Choices of one half from each of two registers.
const LOW_HALVES: i32 = 0x20;
const HIGH_HALVES: i32 = 0x31;

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256i);

/// `pandn` inverts its first operand.
#[inline]
#[target_feature(enable = "avx2")]
fn and_not(a: __m256i, b: __m256i) -> __m256i {
    _mm256_andnot_si256(b, a)
}

/// Transposes each 4x4 block of four registers.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose_blocks([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let (ab, cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
    let (later_ab, later_cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
    [
        _mm256_unpacklo_epi64(ab, cd),
        _mm256_unpackhi_epi64(ab, cd),
        _mm256_unpacklo_epi64(later_ab, later_cd),
        _mm256_unpackhi_epi64(later_ab, later_cd),
    ]
}

impl Vector for Avx2 {
    #[inline(always)]
    fn prefetch_for_write<T>(address: *const T) {
        // SAFETY: a prefetch cannot fault, and a processor with AVX2 that lacks this one ignores it.
        unsafe { asm!("prefetchw [{}]", in(reg) address, options(readonly, nostack, preserves_flags)) }
    }

    super::one_register! {
        add(other) = _mm256_add_epi32;
        subtract(other) = _mm256_sub_epi32;
        multiply(other) = _mm256_mullo_epi32;
        dot_halves(other) = _mm256_madd_epi16;
        and(other) = _mm256_and_si256;
        or(other) = _mm256_or_si256;
        and_not(other) = and_not;
        float_add(other) = _mm256_add_ps;
        float_subtract(other) = _mm256_sub_ps;
        float_multiply(other) = _mm256_mul_ps;
        float_divide(other) = _mm256_div_ps;
        float_min(other) = _mm256_min_ps;
        float_max(other) = _mm256_max_ps;
        to_float() = _mm256_cvtepi32_ps;
        round() = _mm256_cvtps_epi32;
        swap_columns() = _mm256_shuffle_epi32::<OTHER_COLUMN>;
        swap_rows() = _mm256_shuffle_epi32::<OTHER_ROW>;
        min(other) = _mm256_min_epi32;
        max(other) = _mm256_max_epi32;
        equal(other) = _mm256_cmpeq_epi32;
        greater(other) = _mm256_cmpgt_epi32;
        float_less(other) = _mm256_cmp_ps::<_CMP_LT_OQ>;
        float_less_equal(other) = _mm256_cmp_ps::<_CMP_LE_OQ>;
        shift_left<BITS>() = _mm256_slli_epi32::<BITS>;
        shift_right<BITS>() = _mm256_srai_epi32::<BITS>;
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm256_set1_epi32(value) })
    }

    #[inline(always)]
    fn movemask(self) -> u32 {
        // SAFETY: see the parent module.
        unsafe { _mm256_movemask_ps(cast(self.0)) as u32 }
    }

    #[inline(always)]
    fn select(self, then: Self, otherwise: Self) -> Self {
        // SAFETY: see the parent module.
        Self(cast(unsafe { _mm256_blendv_ps(cast(otherwise.0), cast(then.0), cast(self.0)) }))
    }

    #[inline(always)]
    fn store_compressed<T: bytemuck::Pod>(self, bits: u32, words: &mut [T], at: usize) {
        let lanes = cast(SET_BITS[bits as usize % 256]);
        // SAFETY: see the parent module.
        Self(unsafe { _mm256_permutevar8x32_epi32(self.0, _mm256_cvtepu16_epi32(lanes)) }).store(words, at);
    }

    #[inline(always)]
    fn rows_of_quads([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            let (even, odd) =
                (_mm256_permute2x128_si256::<LOW_HALVES>(a, b), _mm256_permute2x128_si256::<HIGH_HALVES>(a, b));
            [Self(_mm256_unpacklo_epi64(even, odd)), Self(_mm256_unpackhi_epi64(even, odd))]
        }
    }

    #[inline(always)]
    fn quads_of_rows([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            let (even, odd) = (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            [
                Self(_mm256_permute2x128_si256::<LOW_HALVES>(even, odd)),
                Self(_mm256_permute2x128_si256::<HIGH_HALVES>(even, odd)),
            ]
        }
    }

    #[inline(always)]
    fn unzip(pair: impl Fn(usize) -> [i32; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            let low = _mm256_set_m128(join(pair(4), pair(5)), join(pair(0), pair(1)));
            let high = _mm256_set_m128(join(pair(6), pair(7)), join(pair(2), pair(3)));
            [Self(cast(_mm256_shuffle_ps::<EVEN>(low, high))), Self(cast(_mm256_shuffle_ps::<ODD>(low, high)))]
        }
    }

    #[inline(always)]
    fn transpose(row: impl Fn(usize) -> [i32; 4]) -> [Self; 4] {
        // SAFETY: see the parent module.
        let [a, b, c, d] = unsafe {
            let mut rows = [_mm256_setzero_si256(); 4];
            for (lane, rows) in rows.iter_mut().enumerate() {
                *rows = _mm256_set_m128i(cast(row(lane + 4)), cast(row(lane)));
            }
            transpose_blocks(rows)
        };
        [Self(a), Self(b), Self(c), Self(d)]
    }

    #[inline(always)]
    fn zip([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> Lanes<[i32; 4]> {
        // SAFETY: see the parent module.
        let rows: [[[i32; 4]; 2]; 4] = cast(unsafe { transpose_blocks([a, b, c, d]) });
        std::array::from_fn(|lane| rows[lane % 4][lane / 4 % 2])
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        #[inline]
        #[target_feature(enable = "avx")]
        fn pass_through(mut lanes: __m256i) -> __m256i {
            // SAFETY: it is only a comment.
            unsafe { asm!("/* {} */", inout(ymm_reg) lanes, options(pure, nomem, nostack, preserves_flags)) };
            lanes
        }
        // SAFETY: see the parent module.
        Self(unsafe { pass_through(self.0) })
    }
}
