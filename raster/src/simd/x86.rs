//! [`Vector`] on SSE2 and AVX2: all that the rasterizer knows about x86-64.
//!
//! A block of a tile is eight pixels, so at 512 bits this uses AVX2 too and only generated code is wider.

#![allow(unsafe_code, reason = "vector intrinsics")]

use super::{LANES, SET_BITS, Task, Vector};
use bytemuck::cast;
use qlpipe_jit::Width;
use std::arch::asm;
use std::arch::x86_64::*;

pub(crate) fn dispatch<T: Task>(width: Width, task: T) -> T::Output {
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn with_avx2<T: Task>(task: T) -> T::Output {
        task.run::<Avx2>()
    }

    if width.min(Width::widest()) == Width::Bits128 {
        return task.run::<Sse2>();
    }
    // SAFETY: `widest` is above 128 bits only if the CPU has these features.
    unsafe { with_avx2(task) }
}

#[derive(Clone, Copy)]
struct Sse2([__m128i; 2]);

/// It is private, and named only in `with_avx2`, so its methods run only where the CPU has AVX2.
#[derive(Clone, Copy)]
struct Avx2(__m256i);

/// Defines the operations that are one instruction on each register.
macro_rules! instructions {
    ($($name:ident($($other:ident)?) = $sse2:path, $avx2:path;)*) => {
        macro_rules! sse2_instructions {
            () => {$(
                #[inline(always)]
                fn $name(self $(, $other: Self)?) -> Self {
                    // SAFETY: every x86-64 has SSE2.
                    unsafe {
                        let low = $sse2(cast(self.0[0]) $(, cast($other.0[0]))?);
                        let high = $sse2(cast(self.0[1]) $(, cast($other.0[1]))?);
                        Self([cast(low), cast(high)])
                    }
                }
            )*};
        }
        macro_rules! avx2_instructions {
            () => {$(
                #[inline(always)]
                fn $name(self $(, $other: Self)?) -> Self {
                    // SAFETY: see `Avx2`.
                    Self(cast(unsafe { $avx2(cast(self.0) $(, cast($other.0))?) }))
                }
            )*};
        }
    };
}

instructions! {
    add(other) = _mm_add_epi32, _mm256_add_epi32;
    subtract(other) = _mm_sub_epi32, _mm256_sub_epi32;
    multiply(other) = multiply_low, _mm256_mullo_epi32;
    dot_halves(other) = _mm_madd_epi16, _mm256_madd_epi16;
    and(other) = _mm_and_si128, _mm256_and_si256;
    or(other) = _mm_or_si128, _mm256_or_si256;
    and_not(other) = and_not_128, and_not_256;
    equal(other) = _mm_cmpeq_epi32, _mm256_cmpeq_epi32;
    greater(other) = _mm_cmpgt_epi32, _mm256_cmpgt_epi32;
    float_add(other) = _mm_add_ps, _mm256_add_ps;
    float_subtract(other) = _mm_sub_ps, _mm256_sub_ps;
    float_multiply(other) = _mm_mul_ps, _mm256_mul_ps;
    float_divide(other) = _mm_div_ps, _mm256_div_ps;
    float_min(other) = _mm_min_ps, _mm256_min_ps;
    float_max(other) = _mm_max_ps, _mm256_max_ps;
    float_less(other) = _mm_cmplt_ps, _mm256_cmp_ps::<_CMP_LT_OQ>;
    float_less_equal(other) = _mm_cmple_ps, _mm256_cmp_ps::<_CMP_LE_OQ>;
    to_float() = _mm_cvtepi32_ps, _mm256_cvtepi32_ps;
    round() = _mm_cvtps_epi32, _mm256_cvtps_epi32;
}

/// `pandn` inverts its first operand.
#[inline]
#[target_feature(enable = "sse2")]
fn and_not_128(a: __m128i, b: __m128i) -> __m128i {
    _mm_andnot_si128(b, a)
}

#[inline]
#[target_feature(enable = "avx2")]
fn and_not_256(a: __m256i, b: __m256i) -> __m256i {
    _mm256_andnot_si256(b, a)
}

/// SSE2 multiplies only the even lanes.
#[inline]
#[target_feature(enable = "sse2")]
fn multiply_low(a: __m128i, b: __m128i) -> __m128i {
    let (even, odd) = (_mm_mul_epu32(a, b), _mm_mul_epu32(_mm_srli_epi64::<32>(a), _mm_srli_epi64::<32>(b)));
    _mm_shuffle_epi32::<0b11_01_10_00>(cast(_mm_shuffle_ps::<EVEN>(cast(even), cast(odd))))
}

/// For `shufps`: the even lanes of two registers, and the odd ones.
const EVEN: i32 = 0b10_00_10_00;
const ODD: i32 = 0b11_01_11_01;

/// Two pairs in one register.
#[inline(always)]
fn join(low: [i32; 2], high: [i32; 2]) -> __m128 {
    // SAFETY: every x86-64 has SSE2.
    cast(unsafe { _mm_set_epi64x(cast(high), cast(low)) })
}

impl Vector for Sse2 {
    sse2_instructions!();

    #[inline(always)]
    fn zip([a, b, c, d]: [Self; 4]) -> [[i32; 4]; LANES] {
        let mut rows: [[__m128; 4]; 2] = cast([[a.0[0], b.0[0], c.0[0], d.0[0]], [a.0[1], b.0[1], c.0[1], d.0[1]]]);
        for [a, b, c, d] in &mut rows {
            // SAFETY: every x86-64 has SSE2.
            unsafe { _MM_TRANSPOSE4_PS(a, b, c, d) };
        }
        cast(rows)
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

    #[inline(always)]
    fn prefetch<T>(address: *const T) {
        // SAFETY: a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self) -> Self {
        // SAFETY: every x86-64 has SSE2.
        unsafe { Self([_mm_slli_epi32::<BITS>(self.0[0]), _mm_slli_epi32::<BITS>(self.0[1])]) }
    }

    #[inline(always)]
    fn from_array(lanes: [i32; LANES]) -> Self {
        Self(cast(lanes))
    }

    #[inline(always)]
    fn to_array(self) -> [i32; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        // SAFETY: every x86-64 has SSE2.
        Self([unsafe { _mm_set1_epi32(value) }; 2])
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self) -> Self {
        // SAFETY: every x86-64 has SSE2.
        unsafe { Self([_mm_srai_epi32::<BITS>(self.0[0]), _mm_srai_epi32::<BITS>(self.0[1])]) }
    }

    #[inline(always)]
    fn movemask(self) -> u32 {
        // SAFETY: every x86-64 has SSE2.
        unsafe { (_mm_movemask_ps(cast(self.0[0])) | _mm_movemask_ps(cast(self.0[1])) << 4) as u32 }
    }

    #[inline(always)]
    fn unzip([a, b, c, d, e, f, g, h]: [[i32; 2]; LANES]) -> [Self; 2] {
        let (ab, cd, ef, gh) = (join(a, b), join(c, d), join(e, f), join(g, h));
        // SAFETY: every x86-64 has SSE2.
        unsafe {
            let first = [_mm_shuffle_ps::<EVEN>(ab, cd), _mm_shuffle_ps::<EVEN>(ef, gh)];
            let second = [_mm_shuffle_ps::<ODD>(ab, cd), _mm_shuffle_ps::<ODD>(ef, gh)];
            [Self(cast(first)), Self(cast(second))]
        }
    }
}

impl Vector for Avx2 {
    avx2_instructions!();

    #[inline(always)]
    fn zip([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [[i32; 4]; LANES] {
        // SAFETY: see `Avx2`.
        let rows: [[[i32; 4]; 2]; 4] = cast(unsafe {
            let (ab, cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
            let (later_ab, later_cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
            [
                _mm256_unpacklo_epi64(ab, cd),
                _mm256_unpackhi_epi64(ab, cd),
                _mm256_unpacklo_epi64(later_ab, later_cd),
                _mm256_unpackhi_epi64(later_ab, later_cd),
            ]
        });
        std::array::from_fn(|lane| rows[lane % 4][lane / 4])
    }

    #[inline(always)]
    fn compress(self, bits: u8) -> Self {
        // SAFETY: see `Avx2`.
        Self(unsafe { _mm256_permutevar8x32_epi32(self.0, _mm256_cvtepu16_epi32(cast(SET_BITS[usize::from(bits)]))) })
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
        // SAFETY: see `Avx2`.
        Self(unsafe { pass_through(self.0) })
    }

    #[inline(always)]
    fn prefetch<T>(address: *const T) {
        Sse2::prefetch(address);
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self) -> Self {
        // SAFETY: see `Avx2`.
        Self(unsafe { _mm256_slli_epi32::<BITS>(self.0) })
    }

    #[inline(always)]
    fn from_array(lanes: [i32; LANES]) -> Self {
        Self(cast(lanes))
    }

    #[inline(always)]
    fn to_array(self) -> [i32; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        // SAFETY: see `Avx2`.
        Self(unsafe { _mm256_set1_epi32(value) })
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self) -> Self {
        // SAFETY: see `Avx2`.
        Self(unsafe { _mm256_srai_epi32::<BITS>(self.0) })
    }

    #[inline(always)]
    fn movemask(self) -> u32 {
        // SAFETY: see `Avx2`.
        unsafe { _mm256_movemask_ps(cast(self.0)) as u32 }
    }

    #[inline(always)]
    fn select(self, then: Self, otherwise: Self) -> Self {
        // SAFETY: see `Avx2`.
        Self(cast(unsafe { _mm256_blendv_ps(cast(otherwise.0), cast(then.0), cast(self.0)) }))
    }

    #[inline(always)]
    fn unzip([a, b, c, d, e, f, g, h]: [[i32; 2]; LANES]) -> [Self; 2] {
        // SAFETY: see `Avx2`.
        unsafe {
            let (low, high) = (_mm256_set_m128(join(e, f), join(a, b)), _mm256_set_m128(join(g, h), join(c, d)));
            [Self(cast(_mm256_shuffle_ps::<EVEN>(low, high))), Self(cast(_mm256_shuffle_ps::<ODD>(low, high)))]
        }
    }
}
