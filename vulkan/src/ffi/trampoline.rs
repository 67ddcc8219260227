//! Turns a Rust function into a C entry point that converts its arguments, and lets no panic out. The function runs in
//! the standard floating-point mode, whatever the program's is, and so do the threads that it starts. A function that
//! allocates is not called while memory is short.

use super::Result;
use ash::vk;
use qlpipe_jit::StandardFloats;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a function can take where C passes a `Raw`.
pub(crate) trait Argument<Raw> {
    unsafe fn from_raw(raw: Raw) -> Self;

    /// Whether a command that takes memory may run with this argument.
    unsafe fn can_run(_: Raw, has_memory: bool) -> bool {
        has_memory
    }

    /// Loses the device that the argument belongs to, if it names one.
    unsafe fn after_panic(_: Raw) {}
}

impl<T> Argument<T> for T {
    unsafe fn from_raw(raw: T) -> Self {
        raw
    }
}

impl<T> Argument<*const T> for &T {
    unsafe fn from_raw(raw: *const T) -> Self {
        &*raw
    }
}

impl<T> Argument<*mut T> for &mut T {
    unsafe fn from_raw(raw: *mut T) -> Self {
        &mut *raw
    }
}

/// What a function can return where C expects a `Raw`.
pub(crate) trait Outcome<Raw> {
    /// What C gets after a panic.
    const FAILURE: Raw;
    /// What C gets if the command is refused for want of memory.
    const OUT_OF_MEMORY: Raw = Self::FAILURE;

    fn into_raw(self) -> Raw;
}

impl Outcome<()> for () {
    const FAILURE: () = ();

    fn into_raw(self) {}
}

impl Outcome<vk::Result> for Result {
    const FAILURE: vk::Result = vk::Result::ERROR_DEVICE_LOST;
    const OUT_OF_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_HOST_MEMORY;

    fn into_raw(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

impl Outcome<vk::Bool32> for bool {
    const FAILURE: vk::Bool32 = vk::FALSE;

    fn into_raw(self) -> vk::Bool32 {
        self.into()
    }
}

impl Outcome<Self> for vk::PFN_vkVoidFunction {
    const FAILURE: Self = None;

    fn into_raw(self) -> Self {
        self
    }
}

/// What an entry point checks before it calls its function.
pub(crate) trait Checks {
    /// Whether the function needs the standard floating-point mode.
    const USES_FLOATS: bool;

    /// Whether there is memory for the function, or `None` if it runs regardless.
    fn has_memory() -> Option<bool>;
}

/// Defines a module for functions of each number of parameters. Its `wrap` takes a closure that returns the function,
/// since an `unsafe fn` implements no trait itself, and a value of the registry's type, which checks the signature.
macro_rules! arities {
    ($($module:ident($($value:ident: $Own:ident $Raw:ident),+);)*) => {$(
        pub(crate) mod $module {
            use super::*;

            pub(crate) fn wrap<Check: Checks, Get, $($Own: Argument<$Raw>, $Raw: Copy,)+ Out: Outcome<RawOut>, RawOut>(
                _: Check,
                _: Get,
                _: Option<unsafe extern "system" fn($($Raw),+) -> RawOut>,
            ) -> unsafe extern "system" fn()
            where
                Get: Fn() -> unsafe fn($($Own),+) -> Out + Copy,
            {
                const { assert!(size_of::<Get>() == 0) };
                let entry: unsafe extern "system" fn($($Raw),+) -> RawOut =
                    enter::<Check, Get, $($Own, $Raw,)+ Out, RawOut>;
                // SAFETY: the caller casts it back to the registry's type before calling it.
                unsafe { std::mem::transmute(entry) }
            }

            unsafe extern "system" fn enter<Check: Checks, Get, $($Own: Argument<$Raw>, $Raw: Copy,)+ Out, RawOut>(
                $($value: $Raw),+
            ) -> RawOut
            where
                Get: Fn() -> unsafe fn($($Own),+) -> Out + Copy,
                Out: Outcome<RawOut>,
            {
                if Check::has_memory().is_some_and(|has| [$($Own::can_run($value, has)),+].contains(&false)) {
                    return Out::OUT_OF_MEMORY;
                }
                // It is `Copy` and has no bytes, and `wrap` was given one, so this only copies that.
                let get: Get = std::mem::zeroed();
                let _floats = Check::USES_FLOATS.then(StandardFloats::enter);
                let call = AssertUnwindSafe(|| get()($($Own::from_raw($value)),+).into_raw());
                catch_unwind(call).unwrap_or_else(|_| {
                    $($Own::after_panic($value);)+
                    Out::FAILURE
                })
            }
        }
    )*};
}

arities! {
    of1(a: A RawA);
    of2(a: A RawA, b: B RawB);
    of3(a: A RawA, b: B RawB, c: C RawC);
    of4(a: A RawA, b: B RawB, c: C RawC, d: D RawD);
    of5(a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE);
    of6(a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE, f: F RawF);
    of7(a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE, f: F RawF, g: G RawG);
    of8(a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE, f: F RawF, g: G RawG, h: H RawH);
    of10(a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE, f: F RawF, g: G RawG, h: H RawH, i: I RawI, j: J RawJ);
    of11(
        a: A RawA, b: B RawB, c: C RawC, d: D RawD, e: E RawE, f: F RawF, g: G RawG, h: H RawH, i: I RawI, j: J RawJ,
        k: K RawK
    );
}
