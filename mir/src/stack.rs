//! A larger stack on the caller's thread, for compilers that recurse as deeply as their input nests.

use corosensei::stack::DefaultStack;
use std::hint::black_box;
use std::mem::MaybeUninit;

/// Readable memory above the first frame. A host's heap profiler may walk the stack from within `malloc`, and it knows only
/// where the thread's own stack ends. Chromium's follows a pointer up to 100,000 bytes above a frame, and searches 8 KiB
/// beyond that.
const MARGIN_BYTES: usize = 128 << 10;

/// Runs `work` on a new stack of this size. Only the pages that it touches cost memory. It fails if the stack cannot be mapped.
pub fn on_new_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> std::io::Result<T> {
    #[inline(never)]
    fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    Ok(corosensei::on_stack(DefaultStack::new(bytes + MARGIN_BYTES)?, || {
        let margin = MaybeUninit::<[u8; MARGIN_BYTES]>::uninit();
        black_box(&margin);
        in_own_frame(work)
    }))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_stack_walker_finds_mapped_memory_above_the_frames() {
        let room = on_new_stack(1 << 20, || {
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            let frame = std::ptr::from_ref(&maps).addr();
            let ends =
                maps.lines().map(|line| usize::from_str_radix(line.split(['-', ' ']).nth(1).unwrap(), 16).unwrap());
            ends.filter_map(|end| end.checked_sub(frame)).min().unwrap()
        });
        assert!(room.unwrap() > 100_000 + 8192);
    }
}
