//! Where compilation runs: on the caller's thread with a larger stack, and on a few helper threads if they can be had.

use super::permit::CompilePermit;
use crate::Error;
use crate::headroom;
use crate::machine::StandardFloats;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The passes recurse as deeply as a shader nests with its calls inlined. Only the pages that they touch cost memory.
const STACK_BYTES: usize = 256 << 20;
/// What a compilation may allocate, apart from what LLVM takes for each basic block.
const HEAP_BYTES: usize = 96 << 20;
/// How many more helper threads may run, over all compilations of the process.
static FREE_HELPERS: AtomicUsize = AtomicUsize::new(4);

/// Claims the room that one thread takes to compile.
pub(crate) fn claim_room() -> Result<CompilePermit, Error> {
    CompilePermit::take(STACK_BYTES + headroom::for_small_blocks(HEAP_BYTES))
}

/// Runs `work` on this thread, with the stack, the room and the floating-point mode that the code generator needs. It
/// holds a claim on that room meanwhile, so calls must not nest.
pub fn on_deep_stack<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let (_floats, _room) = (StandardFloats::enter(), claim_room()?);
    qlpipe_mir::on_new_stack(STACK_BYTES, work).map_err(Error::Memory)?
}

/// The right to run one helper thread.
struct HelperPermit;

impl HelperPermit {
    fn take() -> Option<Self> {
        FREE_HELPERS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1)).ok().map(|_| Self)
    }
}

impl Drop for HelperPermit {
    fn drop(&mut self) {
        FREE_HELPERS.fetch_add(1, Ordering::Relaxed);
    }
}

/// Runs `work` for each item, [`on_deep_stack`]. This thread takes the last item, and any that gets no helper. No helper
/// outlives the call, so a library that holds this code can be unloaded.
pub(crate) fn map_in_parallel<Item: Copy + Send, T: Send>(
    items: &[Item],
    work: impl Fn(Item) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let run = |item| on_deep_stack(|| work(item));
    std::thread::scope(|scope| {
        let start = |position: usize| {
            let (item, permit) = (items[position], (position + 1 < items.len()).then(HelperPermit::take)??);
            // A thread that starts and then gets no memory for its own variables aborts.
            headroom::check(STACK_BYTES + HEAP_BYTES).ok()?;
            let thread = std::thread::Builder::new().name("qlpipe compiler".into());
            thread.spawn_scoped(scope, move || (run(item), permit).0).ok()
        };
        let helpers: Vec<_> = (0..items.len()).map(start).collect();
        let own: Vec<_> =
            helpers.iter().zip(items).map(|(helper, &item)| helper.is_none().then(|| run(item))).collect();
        let finish = |(helper, own): (Option<std::thread::ScopedJoinHandle<'_, _>>, Option<_>)| {
            let joined = helper.map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.or(own).expect("each item ran on one thread or the other")
        };
        helpers.into_iter().zip(own).map(finish).collect()
    })
}
