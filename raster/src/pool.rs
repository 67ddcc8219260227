//! Spare memory, listed by the thread that last wrote it.
//!
//! Cores that share no cache hand a line over more slowly than a stage fills it, so a thread takes its own memory first.

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

/// One of the threads of the current rayon pool.
#[derive(Clone, Copy, Default)]
pub(crate) struct ThreadIndex(usize);

impl ThreadIndex {
    pub fn current() -> Self {
        Self(rayon::current_thread_index().unwrap_or(0))
    }
}

pub(crate) struct Pool<T> {
    by_thread: Vec<CachePadded<Mutex<Vec<T>>>>,
}

impl<T> Pool<T> {
    pub fn new(threads: usize) -> Self {
        Self { by_thread: (0..threads).map(|_| CachePadded::default()).collect() }
    }

    pub fn threads(&self) -> usize {
        self.by_thread.len()
    }

    /// The spare items of a thread.
    pub fn list(&self, thread: ThreadIndex) -> &Mutex<Vec<T>> {
        &self.by_thread[thread.0 % self.threads()]
    }

    /// One of this thread's items, or else another's. So there are hardly more than were ever in use at once.
    pub fn take(&self) -> Option<T> {
        let own = ThreadIndex::current().0;
        (own..own + self.threads()).find_map(|thread| self.list(ThreadIndex(thread)).lock().pop())
    }

    pub fn put_back(&self, writer: ThreadIndex, item: T) {
        self.list(writer).lock().push(item);
    }
}

/// An empty list with the memory of another, whose items differ only in what they borrow. Some allocators give large blocks
/// back to the system at once, and a list that was made afresh for each pass would then fault in every page.
pub(crate) fn recycled<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter().map(|_| unreachable!("it is empty")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_recycled_list_keeps_its_memory() {
        let word = 7;
        let list = vec![&word; 100];
        let address = list.as_ptr().addr();
        let recycled: Vec<&'static i32> = super::recycled(list);
        assert_eq!((recycled.as_ptr().addr(), recycled.len(), recycled.capacity()), (address, 0, 100));
    }
}
