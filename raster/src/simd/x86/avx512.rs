//! Sixteen lanes in one AVX-512 register. A mask is a vector here too, and the compiler keeps it in a mask register.

use super::sse2::join;
use super::{EVEN, ODD, OTHER_COLUMN, OTHER_ROW};
use crate::simd::{Lanes, Vector};
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512i);

/// # Safety
/// Both types are registers, or arrays of numbers.
#[inline(always)]
unsafe fn cast<From: Copy, To: Copy>(from: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: any bits are a value of such a type.
    unsafe { std::mem::transmute_copy(&from) }
}

/// `pandn` inverts its first operand.
#[inline]
#[target_feature(enable = "avx512f")]
fn and_not(a: __m512i, b: __m512i) -> __m512i {
    _mm512_andnot_si512(b, a)
}

/// Transposes each 4x4 block of four registers.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_blocks([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let (ab, cd) = (_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d));
    let (later_ab, later_cd) = (_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d));
    [
        _mm512_unpacklo_epi64(ab, cd),
        _mm512_unpackhi_epi64(ab, cd),
        _mm512_unpacklo_epi64(later_ab, later_cd),
        _mm512_unpackhi_epi64(later_ab, later_cd),
    ]
}

/// Four quarters, from the lowest.
#[inline]
#[target_feature(enable = "avx512f")]
fn concatenate(a: __m128i, b: __m128i, c: __m128i, d: __m128i) -> __m512i {
    _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(_mm512_inserti32x4::<1>(_mm512_castsi128_si512(a), b), c), d)
}

impl Avx512 {
    /// The lanes whose bit is set, in order, and then any values.
    #[inline(always)]
    fn compress(self, bits: u32) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_mask_compress_epi32(self.0, bits as u16, self.0) })
    }
}

impl Vector for Avx512 {
    super::one_register! {
        add(other) = _mm512_add_epi32;
        subtract(other) = _mm512_sub_epi32;
        multiply(other) = _mm512_mullo_epi32;
        dot_halves(other) = _mm512_madd_epi16;
        and(other) = _mm512_and_si512;
        or(other) = _mm512_or_si512;
        and_not(other) = and_not;
        float_add(other) = _mm512_add_ps;
        float_subtract(other) = _mm512_sub_ps;
        float_multiply(other) = _mm512_mul_ps;
        float_divide(other) = _mm512_div_ps;
        float_min(other) = _mm512_min_ps;
        float_max(other) = _mm512_max_ps;
        to_float() = _mm512_cvtepi32_ps;
        round() = _mm512_cvtps_epi32;
        swap_columns() = _mm512_shuffle_epi32::<OTHER_COLUMN>;
        swap_rows() = _mm512_shuffle_epi32::<OTHER_ROW>;
        min(other) = _mm512_min_epi32;
        max(other) = _mm512_max_epi32;
    }

    #[inline(always)]
    fn equal(self, other: Self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(cast(self.0), cast(other.0))) })
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_movm_epi32(_mm512_cmpgt_epi32_mask(cast(self.0), cast(other.0))) })
    }

    #[inline(always)]
    fn float_less(self, other: Self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(cast(self.0), cast(other.0))) })
    }

    #[inline(always)]
    fn float_less_equal(self, other: Self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(cast(self.0), cast(other.0))) })
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_sllv_epi32(self.0, _mm512_set1_epi32(BITS)) })
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_srav_epi32(self.0, _mm512_set1_epi32(BITS)) })
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_set1_epi32(value) })
    }

    #[inline(always)]
    fn movemask(self) -> u32 {
        // SAFETY: see the parent module.
        unsafe { _mm512_movepi32_mask(self.0).into() }
    }

    #[inline(always)]
    fn select(self, then: Self, otherwise: Self) -> Self {
        // SAFETY: see the parent module.
        Self(unsafe { _mm512_mask_blend_epi32(self.movemask() as u16, otherwise.0, then.0) })
    }

    #[inline(always)]
    fn store_compressed<T: bytemuck::Pod>(self, bits: u32, words: &mut [T], at: usize) {
        self.compress(bits).store(words, at);
    }

    #[inline(always)]
    fn store_quads<T: bytemuck::Pod>(self, bits: u32, words: &mut [T], at: usize) {
        words[at..at + 4].copy_from_slice(bytemuck::cast_slice(&self.compress(bits).to_array()[..4]));
    }

    #[inline(always)]
    fn store_where<T: bytemuck::Pod>(self, mask: Self, words: &mut [T], at: usize) {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn pass_through(mut lanes: __m512i) -> __m512i {
            // SAFETY: it is only a comment.
            unsafe { asm!("/* {} */", inout(zmm_reg) lanes, options(pure, nomem, nostack, preserves_flags)) };
            lanes
        }
        // A masked store is not forwarded to the next triangle's load of the same block, which would have to wait.
        // SAFETY: see the parent module.
        Self(unsafe { pass_through(mask.select(self, Self::load(words, at)).0) }).store(words, at);
    }

    #[inline(always)]
    fn rows_of_quads([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            let (upper, lower) = (cast([0i64, 2, 4, 6, 8, 10, 12, 14]), cast([1i64, 3, 5, 7, 9, 11, 13, 15]));
            [Self(_mm512_permutex2var_epi64(a, upper, b)), Self(_mm512_permutex2var_epi64(a, lower, b))]
        }
    }

    #[inline(always)]
    fn quads_of_rows([Self(a), Self(b)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: see the parent module.
        unsafe {
            let (left, right) = (cast([0i64, 8, 1, 9, 2, 10, 3, 11]), cast([4i64, 12, 5, 13, 6, 14, 7, 15]));
            [Self(_mm512_permutex2var_epi64(a, left, b)), Self(_mm512_permutex2var_epi64(a, right, b))]
        }
    }

    #[inline(always)]
    fn unzip(pair: impl Fn(usize) -> [i32; 2]) -> [Self; 2] {
        let two = |lane: usize| bytemuck::cast(join(pair(lane), pair(lane + 1)));
        // SAFETY: see the parent module.
        unsafe {
            let low = cast(concatenate(two(0), two(4), two(8), two(12)));
            let high = cast(concatenate(two(2), two(6), two(10), two(14)));
            [Self(cast(_mm512_shuffle_ps::<EVEN>(low, high))), Self(cast(_mm512_shuffle_ps::<ODD>(low, high)))]
        }
    }

    #[inline(always)]
    fn transpose(row: impl Fn(usize) -> [i32; 4]) -> [Self; 4] {
        // SAFETY: see the parent module.
        let [a, b, c, d] = unsafe {
            let mut rows = [_mm512_setzero_si512(); 4];
            for (lane, rows) in rows.iter_mut().enumerate() {
                *rows = concatenate(cast(row(lane)), cast(row(lane + 4)), cast(row(lane + 8)), cast(row(lane + 12)));
            }
            transpose_blocks(rows)
        };
        [Self(a), Self(b), Self(c), Self(d)]
    }

    #[inline(always)]
    fn zip([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> Lanes<[i32; 4]> {
        // SAFETY: see the parent module.
        let rows: [[[i32; 4]; 4]; 4] = unsafe { cast(transpose_blocks([a, b, c, d])) };
        std::array::from_fn(|lane| rows[lane % 4][lane / 4])
    }
}
