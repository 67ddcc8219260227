//! Which commands are refused while memory is short. Those that wait, ask, reset or destroy always run, so that a
//! program can finish its work and free what it has.

use crate::ffi::trampoline::MemoryCheck;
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

const fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    let [prefix, rest @ ..] = prefixes else { return false };
    matches!(name.split_at_checked(prefix.len()), Some((start, _)) if start.eq_ignore_ascii_case(prefix))
        || starts_with_any(name, rest)
}

pub(super) const fn takes_memory(type_name: &str) -> bool {
    starts_with_any(type_name, &ALLOCATING) && !starts_with_any(type_name, &SELF_CHECKING)
}

pub(super) struct TakesMemory<const DOES: bool>;

impl<const DOES: bool> MemoryCheck for TakesMemory<DOES> {
    #[inline]
    fn has_memory() -> Option<bool> {
        DOES.then(|| heap::check().is_ok())
    }
}
