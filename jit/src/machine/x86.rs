//! All that the code generator knows about x86-64.

#![allow(unsafe_code, reason = "reads and writes control registers")]

use super::{FloatControl, OpCache, Width};
use inkwell::targets::{InitializationConfig, Target};
use qlpipe_mir::{BinaryOp, Scalar};
use raw_cpuid::CpuId;
use std::arch::asm;
use std::marker::PhantomData;

/// The baseline CPU. Naming a real one would tune the code for it, and bring in instructions beyond the width's.
pub(crate) const CPU: &str = "x86-64";

/// The bits of XCR0 which say that the operating system saves xmm and ymm registers.
const SAVES_YMM: u64 = 0b110;
/// The same for the mask registers and both parts of the zmm registers too.
const SAVES_ZMM: u64 = 0b1110_0110;
/// MXCSR with every exception masked, rounding to nearest, and subnormals kept.
const STANDARD_MXCSR: u32 = 0x1f80;
/// The low six bits of MXCSR only record exceptions.
const MODE_BITS: u32 = !0x3f;

/// How generated code reads and sets MXCSR.
pub(crate) const FLOAT_CONTROL: Option<FloatControl> = Some(FloatControl {
    store: "llvm.x86.sse.stmxcsr",
    load: "llvm.x86.sse.ldmxcsr",
    standard: STANDARD_MXCSR,
    mode_bits: MODE_BITS,
});

pub(crate) fn initialize_llvm() {
    Target::initialize_x86(&InitializationConfig { disassembler: false, ..InitializationConfig::default() });
}

pub(super) fn detect() -> Width {
    let cpuid = CpuId::new();
    let (Some(basic), Some(extended)) = (cpuid.get_feature_info(), cpuid.get_extended_feature_info()) else {
        return Width::Bits128;
    };
    if !basic.has_oxsave() {
        return Width::Bits128;
    }
    // SAFETY: OSXSAVE says that XGETBV exists and is enabled.
    let saved = unsafe { std::arch::x86_64::_xgetbv(0) };
    let avx2 = basic.has_avx() && basic.has_popcnt() && basic.has_f16c() && extended.has_avx2() && extended.has_bmi1();
    let avx512 =
        extended.has_avx512f() && extended.has_avx512vl() && extended.has_avx512bw() && extended.has_avx512dq();
    match (avx2 && saved & SAVES_YMM == SAVES_YMM, avx512 && saved & SAVES_ZMM == SAVES_ZMM) {
        (true, true) => Width::Bits512,
        (true, false) => Width::Bits256,
        (false, _) => Width::Bits128,
    }
}

pub(super) fn features(width: Width) -> &'static str {
    match width {
        Width::Bits128 => "+sse2",
        Width::Bits256 => "+avx2,+f16c,+popcnt,+bmi",
        Width::Bits512 => "+avx512f,+avx512vl,+avx512bw,+avx512dq,+f16c,+popcnt,+bmi",
    }
}

pub(super) fn has_mask_registers(width: Width) -> bool {
    width == Width::Bits512
}

pub(super) fn op_cache(width: Width) -> Option<OpCache> {
    // An operation takes SSE2 more instructions, since most overwrite an operand.
    Some(OpCache { operations: if width == Width::Bits128 { 700 } else { 1500 }, jump: "jmp 1f\n1:" })
}

pub(super) fn float_weight(width: Width) -> usize {
    [6, 4, 1][width as usize]
}

pub(super) fn integer_multiply_cost(width: Width) -> usize {
    if width == Width::Bits128 { 7 } else { 1 }
}

pub(super) fn has_integer_extremes(width: Width) -> bool {
    width >= Width::Bits256
}

pub(super) fn has_broadcast_loads(width: Width) -> bool {
    width >= Width::Bits256
}

pub(super) fn has_fast_gather(width: Width) -> bool {
    width == Width::Bits512
}

pub(super) fn has_half_conversions(width: Width) -> bool {
    width >= Width::Bits256
}

pub(super) fn has_rounding(width: Width) -> bool {
    width >= Width::Bits256
}

pub(super) fn truncation(shape: Width, instructions: Width) -> Option<&'static str> {
    match shape {
        Width::Bits128 => Some("llvm.x86.sse2.cvttps2dq"),
        Width::Bits256 if instructions >= shape => Some("llvm.x86.avx.cvtt.ps2dq.256"),
        Width::Bits512 if instructions >= shape => Some("llvm.x86.avx512.mask.cvttps2dq.512"),
        _ => None,
    }
}

pub(super) fn nan_filter(width: Width) -> Option<(&'static str, i32)> {
    // The table has four bits for each class of float. Those of quiet and signalling NaNs come first, and 8 gives +0.
    (width == Width::Bits512).then_some(("llvm.x86.avx512.mask.fixupimm.ps.512", 0x88))
}

pub(super) fn float_extreme(op: BinaryOp, width: Width) -> Option<&'static str> {
    let name = if op == BinaryOp::Min { "llvm.x86.avx512.min.ps.512" } else { "llvm.x86.avx512.max.ps.512" };
    (width == Width::Bits512).then_some(name)
}

pub(super) fn permute(width: Width, entry: Scalar) -> Option<&'static str> {
    match (width, entry.bits()) {
        (Width::Bits512, 16) => Some("llvm.x86.avx512.vpermi2var.hi.512"),
        (Width::Bits512, 32) => Some("llvm.x86.avx512.vpermi2var.d.512"),
        _ => None,
    }
}

pub(super) fn permute_register(width: Width) -> Option<&'static str> {
    [None, Some("llvm.x86.avx2.permd"), Some("llvm.x86.avx512.permvar.si.512")][width as usize]
}

pub(super) fn halves_intrinsic(op: BinaryOp, width: Width) -> Option<&'static str> {
    let by_width = match op {
        BinaryOp::DotHalves => ["llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd", "llvm.x86.avx512.pmaddw.d.512"],
        BinaryOp::MultiplyHalvesHigh => {
            ["llvm.x86.sse2.pmulhu.w", "llvm.x86.avx2.pmulhu.w", "llvm.x86.avx512.pmulhu.w.512"]
        }
        _ => return None,
    };
    Some(by_width[width as usize])
}

/// Keeps this thread's floats to IEEE 754's defaults while it lives, whatever mode the caller had set. The caller's mode
/// then comes back, even if foreign code has set another meanwhile.
#[must_use]
pub struct StandardFloats {
    previous: u32,
    this_thread: PhantomData<*const ()>,
}

impl StandardFloats {
    /// Switches to the default mode.
    #[inline]
    pub fn enter() -> Self {
        Self { previous: replace_mode(STANDARD_MXCSR), this_thread: PhantomData }
    }
}

impl Drop for StandardFloats {
    #[inline]
    fn drop(&mut self) {
        replace_mode(self.previous);
    }
}

/// Gives MXCSR, and sets it if its mode differs. It mostly does not, and setting takes several times as long as reading.
#[inline]
fn replace_mode(wanted: u32) -> u32 {
    let mut current = 0;
    // SAFETY: this stores four bytes to a local.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut current, options(nostack)) };
    if (current ^ wanted) & MODE_BITS != 0 {
        // SAFETY: this loads the mode that Rust assumes anyway, or restores what the same thread had before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &wanted, options(nostack)) };
    }
    current
}
