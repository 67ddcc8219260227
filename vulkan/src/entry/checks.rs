//! What each command's entry point checks.
//!
//! Commands that allocate are refused while memory is short. Those that wait, ask, reset or destroy always run, so that a
//! program can finish its work and free what it has.

use crate::ffi::trampoline::Checks;
use crate::heap;

/// The prefixes of the registry's types for the commands that allocate.
const ALLOCATING: [&str; 9] = [
    "PFN_vkAcquire",
    "PFN_vkAllocateMemory",
    "PFN_vkBegin",
    "PFN_vkCmd",
    "PFN_vkCreate",
    "PFN_vkEnd",
    "PFN_vkMerge",
    "PFN_vkQueuePresent",
    "PFN_vkQueueSubmit",
];

/// A command that makes several objects checks before each, since it must give null handles when it fails. So do those
/// that allocate from a pool.
const SELF_CHECKING: [&str; 2] = ["PFN_vkCreateComputePipelines", "PFN_vkCreateGraphicsPipelines"];

/// Commands that may come before every draw, and compute no float. Reading the floating-point mode would triple their time.
const WITHOUT_FLOATS: [&str; 4] =
    ["PFN_vkCmdBindDescriptorSets", "PFN_vkCmdBindIndexBuffer", "PFN_vkCmdBindVertexBuffers", "PFN_vkCmdPushConstants"];

const fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    let [prefix, rest @ ..] = prefixes else { return false };
    matches!(name.split_at_checked(prefix.len()), Some((start, _)) if start.eq_ignore_ascii_case(prefix))
        || starts_with_any(name, rest)
}

pub(super) const fn takes_memory(type_name: &str) -> bool {
    starts_with_any(type_name, &ALLOCATING) && !starts_with_any(type_name, &SELF_CHECKING)
}

pub(super) const fn uses_floats(type_name: &str) -> bool {
    !starts_with_any(type_name, &WITHOUT_FLOATS)
}

pub(super) struct Needs<const MEMORY: bool, const FLOATS: bool>;

impl<const MEMORY: bool, const FLOATS: bool> Checks for Needs<MEMORY, FLOATS> {
    const USES_FLOATS: bool = FLOATS;

    #[inline]
    fn has_memory() -> Option<bool> {
        MEMORY.then(|| heap::check().is_ok())
    }
}
