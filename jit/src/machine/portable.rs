//! The fallback for an architecture with no module of its own: 128-bit vectors, on LLVM's generic CPU.

use super::{FloatControl, OpCache, Width};
use inkwell::targets::{InitializationConfig, Target};
use qlpipe_mir::{BinaryOp, Scalar};

pub(crate) const CPU: &str = "generic";

pub(crate) const FLOAT_CONTROL: Option<FloatControl> = None;

pub(crate) fn initialize_llvm() {
    Target::initialize_native(&InitializationConfig::default())
        .expect("LLVM has a back end for the machine it runs on");
}

pub(super) fn detect() -> Width {
    Width::Bits128
}

pub(super) fn features(_: Width) -> &'static str {
    ""
}

pub(super) fn has_mask_registers(_: Width) -> bool {
    false
}

pub(super) fn op_cache(_: Width) -> Option<OpCache> {
    None
}

pub(super) fn float_weight(_: Width) -> usize {
    1
}

pub(super) fn integer_multiply_cost(_: Width) -> usize {
    1
}

pub(super) fn has_integer_extremes(_: Width) -> bool {
    true
}

pub(super) fn has_broadcast_loads(_: Width) -> bool {
    true
}

pub(super) fn has_fast_gather(_: Width) -> bool {
    false
}

pub(super) fn has_half_conversions(_: Width) -> bool {
    false
}

pub(super) fn has_rounding(_: Width) -> bool {
    false
}

pub(super) fn truncation(_: Width, _: Width) -> Option<&'static str> {
    None
}

pub(super) fn nan_filter(_: Width) -> Option<(&'static str, i32)> {
    None
}

pub(super) fn float_extreme(_: BinaryOp, _: Width) -> Option<&'static str> {
    None
}

pub(super) fn permute(_: Width, _: Scalar) -> Option<&'static str> {
    None
}

pub(super) fn permute_register(_: Width) -> Option<&'static str> {
    None
}

pub(super) fn halves_intrinsic(_: BinaryOp, _: Width) -> Option<&'static str> {
    None
}

/// Marks code that needs IEEE 754's default mode. Here the caller is trusted not to have changed it.
#[must_use]
pub struct StandardFloats;

impl StandardFloats {
    /// Does nothing.
    pub fn enter() -> Self {
        Self
    }
}
