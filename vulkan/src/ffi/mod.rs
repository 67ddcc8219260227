//! The C boundary: handles, arrays, chains of structs, and the functions that the loader calls.

mod object;
pub(crate) mod trampoline;

pub(crate) use object::{LoaderData, Object, destroy, object};

use ash::vk;
use std::ffi::{CStr, c_char, c_void};

/// As in `ash`, every status but `VK_SUCCESS` is an `Err`, even one that is no failure, such as `VK_INCOMPLETE`.
pub(crate) type Result<T = ()> = std::result::Result<T, vk::Result>;

/// A program's allocation callbacks, which are left unused. Vulkan allows calls to them only on the thread of a command
/// and during it, but the driver's own threads allocate, and free what a queue was the last to hold.
pub(crate) type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// The array at `start`, which may be null or dangling if it is empty.
pub(crate) unsafe fn slice<'a, T>(start: *const T, count: u32) -> &'a [T] {
    if count == 0 || start.is_null() { &[] } else { std::slice::from_raw_parts(start, count as usize) }
}

/// The same for an array that the driver fills.
pub(crate) unsafe fn slice_mut<'a, T>(start: *mut T, count: u32) -> &'a mut [T] {
    if count == 0 || start.is_null() { &mut [] } else { std::slice::from_raw_parts_mut(start, count as usize) }
}

/// The structs of a `pNext` chain.
pub(crate) unsafe fn chain(first: *const c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let link = |pointer: *mut vk::BaseOutStructure<'static>| (!pointer.is_null()).then_some(pointer);
    std::iter::successors(link(first.cast_mut().cast()), move |&previous| link((*previous).p_next))
}

/// The struct of type `T` in a chain.
pub(crate) unsafe fn find<'a, T: vk::TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    chain(first).find(|&link| (*link).s_type == T::STRUCTURE_TYPE).map(|link| &*link.cast())
}

/// The same in a chain that the driver fills.
pub(crate) unsafe fn find_mut<'a, T: vk::TaggedStructure>(first: *mut c_void) -> Option<&'a mut T> {
    chain(first).find(|&link| (*link).s_type == T::STRUCTURE_TYPE).map(|link| &mut *link.cast())
}

/// Answers a call that gives either the number of some items or, if `out` is not null, as many as fit there.
pub(crate) unsafe fn enumerate<T: Copy>(items: &[T], count: &mut u32, out: *mut T) -> Result {
    enumerate_with(items, count, out, |item, out| *out = *item)
}

/// The same where the caller has set up each struct's header, and `fill` sets the rest.
pub(crate) unsafe fn enumerate_with<T, Out>(
    items: &[T],
    count: &mut u32,
    out: *mut Out,
    fill: impl Fn(&T, &mut Out),
) -> Result {
    let total = items.len() as u32;
    *count = if out.is_null() { total } else { total.min(*count) };
    items.iter().zip(slice_mut(out, *count)).for_each(|(item, out)| fill(item, out));
    if *count < total { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
}

/// The strings in an array of pointers.
pub(crate) unsafe fn strings<'a>(start: *const *const c_char, count: u32) -> impl Iterator<Item = &'a CStr> {
    slice(start, count).iter().map(|&text| CStr::from_ptr(text))
}

/// Text as a C array, cut to leave room for its terminator.
pub(crate) fn text<const N: usize>(text: &[u8]) -> [c_char; N] {
    std::array::from_fn(|at| text.get(at).filter(|_| at + 1 < N).map_or(0, |&byte| byte as c_char))
}
