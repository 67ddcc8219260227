//! [`Vector`](super::Vector) on SSE2, AVX2 and AVX-512: all that the rasterizer knows about x86-64.
//!
//! Each vector type is private, and named only in the function that enables its instructions. So its methods run only
//! where the CPU has those, which is the reason for every `unsafe` block around an intrinsic in these modules.

#![allow(unsafe_code, reason = "vector intrinsics")]

mod avx2;
mod avx512;
mod sse2;

use super::Task;
use qlpipe_jit::Width;

/// Runs a task on the widest vectors that `width` allows.
pub(crate) fn dispatch<T: Task>(width: Width, task: T) -> T::Output {
    #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,bmi1,popcnt")]
    fn with_avx512<T: Task>(task: T) -> T::Output {
        task.run::<avx512::Avx512>()
    }

    if width.min(Width::widest()) < Width::Bits512 {
        return dispatch_narrow(width, task);
    }
    // SAFETY: `widest` is 512 bits only if the CPU has these features.
    unsafe { with_avx512(task) }
}

/// The same on eight lanes, for work that mostly gathers and scatters, which more lanes only make slower.
pub(crate) fn dispatch_narrow<T: Task>(width: Width, task: T) -> T::Output {
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn with_avx2<T: Task>(task: T) -> T::Output {
        task.run::<avx2::Avx2>()
    }

    if width.min(Width::widest()) == Width::Bits128 {
        return task.run::<sse2::Sse2>();
    }
    // SAFETY: `widest` is above 128 bits only if the CPU has these features.
    unsafe { with_avx2(task) }
}

/// For `shufps`: the even lanes of two registers, and the odd ones.
const EVEN: i32 = 0b10_00_10_00;
const ODD: i32 = 0b11_01_11_01;

/// For `pshufd`: the other column of a quad, and the other row.
const OTHER_COLUMN: i32 = 0b10_11_00_01;
const OTHER_ROW: i32 = 0b01_00_11_10;

/// Defines the methods that are one instruction on a vector's one register, and those that need no instruction.
macro_rules! one_register {
    ($($name:ident $(<$bits:ident>)? ($($other:ident)?) = $intrinsic:expr;)*) => {
        super::any_registers!();
        $(
            #[inline(always)]
            fn $name$(<const $bits: i32>)?(self $(, $other: Self)?) -> Self {
                // SAFETY: see the parent module.
                Self(unsafe { cast($intrinsic(cast(self.0) $(, cast($other.0))?)) })
            }
        )*
    };
}
use one_register;

/// Defines the methods that are the same for every instruction set.
macro_rules! any_registers {
    () => {
        const LANES: usize = size_of::<Self>() / size_of::<i32>();

        #[inline(always)]
        fn from_bytes(bytes: &[u8]) -> Self {
            assert_eq!(bytes.len(), size_of::<Self>());
            // SAFETY: any bits are a vector, and there are enough.
            unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() }
        }

        #[inline(always)]
        fn as_bytes(&self) -> &[u8] {
            // SAFETY: a vector has no padding.
            unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), size_of::<Self>()) }
        }

        #[inline(always)]
        fn prefetch<T>(address: *const T) {
            // SAFETY: a prefetch cannot fault.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
    };
}
use any_registers;
