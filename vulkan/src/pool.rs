//! The objects that a pool owns: command buffers, or descriptor sets.

use crate::ffi::{Object, Result};
use crate::heap;
use ash::vk::Handle;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// Makes an object for each handle of `out`. If memory runs out, none is kept and all the handles are null.
pub(crate) fn allocate_all<T: Object<Handle: Eq + Hash>>(
    pool: &mut HashMap<T::Handle, Arc<T>>,
    out: &mut [T::Handle],
    make: impl Fn(usize) -> T,
) -> Result {
    let null = T::Handle::from_raw(0);
    out.fill(null);
    heap::check()?;
    pool.try_reserve(out.len()).map_err(heap::exhausted)?;
    let outcome = out.iter_mut().enumerate().try_for_each(|(index, out)| {
        let object = Arc::new(make(index));
        *out = T::borrowed_handle(&object);
        pool.insert(*out, object);
        heap::check()
    });
    outcome.inspect_err(|_| out.iter_mut().for_each(|out| drop(pool.remove(&std::mem::replace(out, null)))))
}
