//! Handles. Each is the address of an `Arc`'s contents and owns one count, so that whatever uses an object can keep it
//! alive after the program has destroyed it.

use super::Allocator;
use ash::vk::Handle;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

/// What a handle stands for.
pub(crate) trait Object: Sized {
    type Handle: Handle + Copy;

    fn into_handle(self) -> Self::Handle {
        Self::Handle::from_raw(Arc::into_raw(Arc::new(self)).expose_provenance() as u64)
    }

    /// A handle that owns no count, for an object that belongs to another.
    fn borrowed_handle(this: &Arc<Self>) -> Self::Handle {
        Self::Handle::from_raw(Arc::as_ptr(this).expose_provenance() as u64)
    }

    fn address(handle: Self::Handle) -> *const Self {
        std::ptr::with_exposed_provenance(handle.as_raw() as usize)
    }

    /// The object of a handle that may be null.
    unsafe fn try_get<'a>(handle: Self::Handle) -> Option<&'a Self> {
        Self::address(handle).as_ref()
    }

    unsafe fn get<'a>(handle: Self::Handle) -> &'a Self {
        Self::try_get(handle).expect("a handle that Vulkan requires is null")
    }

    unsafe fn try_share(handle: Self::Handle) -> Option<Arc<Self>> {
        (!handle.is_null()).then(|| {
            Arc::increment_strong_count(Self::address(handle));
            Arc::from_raw(Self::address(handle))
        })
    }

    unsafe fn share(handle: Self::Handle) -> Arc<Self> {
        Self::try_share(handle).expect("a handle that Vulkan requires is null")
    }

    /// Gives up the count that a handle owns, unless it is null.
    unsafe fn release(handle: Self::Handle) {
        if !handle.is_null() {
            Arc::decrement_strong_count(Self::address(handle));
        }
    }
}

/// Every `vkDestroy` command that takes a device first.
pub(crate) unsafe fn destroy<T: Object>(_: ash::vk::Device, handle: T::Handle, _: Allocator<'_>) {
    T::release(handle);
}

/// The first field of a dispatchable object, where the loader keeps its own table.
#[repr(transparent)]
pub(crate) struct LoaderData(AtomicUsize);

impl Default for LoaderData {
    /// `ICD_LOADER_MAGIC`, which the loader checks before it replaces it.
    fn default() -> Self {
        Self(AtomicUsize::new(0x01CD_C0DE))
    }
}

/// Makes a type the object of a handle, and lets entry points take it by reference or as an `Arc`. The closure, if
/// there is one, is given the object after a panic in such an entry point.
macro_rules! object {
    ($object:ty, $handle:ty $(, $after_panic:expr)?) => {
        impl $crate::ffi::Object for $object {
            type Handle = $handle;
        }

        impl $crate::ffi::trampoline::Argument<$handle> for &$object {
            unsafe fn from_raw(handle: $handle) -> Self {
                <$object as $crate::ffi::Object>::get(handle)
            }

            $(unsafe fn after_panic(handle: $handle) {
                let after_panic: fn(&$object) = $after_panic;
                after_panic(<$object as $crate::ffi::Object>::get(handle));
            })?
        }

        impl $crate::ffi::trampoline::Argument<$handle> for Option<&$object> {
            unsafe fn from_raw(handle: $handle) -> Self {
                <$object as $crate::ffi::Object>::try_get(handle)
            }
        }

        impl $crate::ffi::trampoline::Argument<$handle> for std::sync::Arc<$object> {
            unsafe fn from_raw(handle: $handle) -> Self {
                <$object as $crate::ffi::Object>::share(handle)
            }
        }
    };
}
pub(crate) use object;
