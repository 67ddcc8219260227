//! Lets the driver's calls finish when the heap runs out, so that they can give Vulkan's error.
//!
//! Rust aborts if an ordinary allocation fails. So the driver holds a reserve of untouched pages, and when `malloc`
//! refuses it a block, it returns some of them to the system and asks again. Until the reserve is whole again, the
//! commands that take memory are refused as they enter. The allocator here is this library's alone: the program's
//! allocations, and LLVM's, never pass through it.
//!
//! The reserve covers the rest of one call. Anything larger is allocated with `try_reserve`, or after a check from
//! [`headroom`].

use crate::ffi::Result;
use ash::vk;
use memmap2::{MmapMut, RemapOptions};
use qlpipe_jit::headroom;
use qlpipe_raster::CancelToken;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

const RESERVE_BYTES: usize = 64 << 20;
/// The largest block that the reserve is used for.
const MAX_BLOCK_BYTES: usize = RESERVE_BYTES / 4;
/// What is returned beyond the size of the block, since `malloc` grows a heap by more than it was asked for.
const STEP_BYTES: usize = 256 << 10;
/// What must be free beside the reserve before commands are taken again.
const MARGIN_BYTES: usize = 4 << 20;
/// With this much room, the program is unlikely to use it all up while a pipeline is compiled.
const AMPLE_BYTES: usize = 2 << 30;

// The allocator takes these locks, so they are of the standard library's kind, which never allocates.
static RESERVE: Mutex<Option<MmapMut>> = Mutex::new(None);
static EXECUTIONS: Mutex<Vec<Weak<Execution>>> = Mutex::new(Vec::new());
static IS_RESERVE_WHOLE: AtomicBool = AtomicBool::new(false);

/// Commands that a queue is running.
struct Execution {
    cancel: CancelToken,
    is_stopped: AtomicBool,
}

/// Vulkan's error for any failure to get memory or a thread.
pub(crate) fn exhausted<Cause>(_: Cause) -> vk::Result {
    vk::Result::ERROR_OUT_OF_HOST_MEMORY
}

/// Fails while the driver must take no more memory.
#[inline]
pub(crate) fn check() -> Result {
    if IS_RESERVE_WHOLE.load(Ordering::Relaxed) || recover() { Ok(()) } else { Err(exhausted(())) }
}

/// Whether there is room to run LLVM in the background while the program allocates. LLVM aborts if an allocation fails.
pub(crate) fn has_ample_room() -> bool {
    headroom::check(AMPLE_BYTES).is_ok()
}

/// Runs a queue's `work`. If half of the reserve is used up meanwhile, this cancels the work and gives `None`.
pub(crate) fn stop_if_exhausted<T>(cancel: CancelToken, work: impl FnOnce() -> T) -> Option<T> {
    let execution = Arc::new(Execution { cancel, is_stopped: AtomicBool::new(false) });
    let mut all = EXECUTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    all.retain(|other| other.strong_count() > 0);
    all.push(Arc::downgrade(&execution));
    drop(all);
    let outcome = work();
    (!execution.is_stopped.load(Ordering::SeqCst)).then_some(outcome)
}

/// Fills the reserve if there is room. Returns whether commands may take memory.
#[cold]
fn recover() -> bool {
    let mut reserve = RESERVE.lock().unwrap_or_else(PoisonError::into_inner);
    let missing = RESERVE_BYTES - reserve.as_ref().map_or(0, |pages| pages.len());
    if headroom::check(missing + MARGIN_BYTES).is_ok() {
        let filled = match &mut *reserve {
            // SAFETY: nothing refers to the pages.
            Some(pages) => unsafe { pages.remap(RESERVE_BYTES, RemapOptions::new().may_move(true)) },
            None => MmapMut::map_anon(RESERVE_BYTES).map(|pages| *reserve = Some(pages)),
        };
        IS_RESERVE_WHOLE.store(filled.is_ok(), Ordering::Relaxed);
        return filled.is_ok();
    }
    // What the program has freed may have stayed with `malloc`, where a mapping cannot get it.
    missing <= MAX_BLOCK_BYTES && can_allocate(missing + MARGIN_BYTES)
}

fn can_allocate(bytes: usize) -> bool {
    // SAFETY: the block is freed untouched. Hiding it keeps the optimiser from leaving both calls out.
    unsafe {
        let block = std::hint::black_box(libc::malloc(bytes));
        libc::free(block);
        !block.is_null()
    }
}

/// Returns enough of the reserve to the system for a block of this size, if it can.
fn release(bytes: usize) -> bool {
    let mut reserve = RESERVE.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(pages) = reserve.as_mut().filter(|pages| bytes <= MAX_BLOCK_BYTES && bytes + STEP_BYTES < pages.len())
    else {
        return false;
    };
    let kept = pages.len() - bytes - STEP_BYTES;
    IS_RESERVE_WHOLE.store(false, Ordering::Relaxed);
    // This thread may hold the lock itself, in which case a later call does the cancelling.
    if let (true, Ok(all)) = (kept < RESERVE_BYTES / 2, EXECUTIONS.try_lock()) {
        for execution in all.iter().filter_map(Weak::upgrade) {
            execution.is_stopped.store(true, Ordering::SeqCst);
            execution.cancel.cancel();
        }
    }
    // SAFETY: nothing refers to the pages.
    unsafe { pages.remap(kept, RemapOptions::new()).is_ok() }
}

#[inline(always)]
fn with_reserve(bytes: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    #[cold]
    fn retry(bytes: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
        let mut attempts = std::iter::from_fn(|| release(bytes).then(&allocate));
        attempts.find(|block| !block.is_null()).unwrap_or_default()
    }
    let block = allocate();
    if block.is_null() { retry(bytes, allocate) } else { block }
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: every block is the system allocator's, and a failed `realloc` leaves its block as it was. Nothing here
// allocates or panics.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_reserve(layout.size(), move || System.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        with_reserve(layout.size(), move || System.alloc_zeroed(layout))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        with_reserve(size, move || System.realloc(block, layout, size))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout);
    }
}
