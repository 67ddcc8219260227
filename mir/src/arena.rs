//! Append-only storage addressed by typed handles, which every IR in the project is made of.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A position in an [`Arena`]. Declare one with [`handle!`](crate::handle).
pub trait Handle: Copy {
    /// The handle of the entry at `index`.
    fn from_index(index: usize) -> Self;
    /// How many entries precede this one.
    fn index(self) -> usize;
}

/// Declares a [`Handle`] type.
#[macro_export]
macro_rules! handle {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $crate::arena::Handle for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// A list of `T` that only handles of type `H` can index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Arena<H, T> {
    entries: Vec<T>,
    handle: PhantomData<fn(H)>,
}

impl<H: Handle, T> Arena<H, T> {
    /// Appends an entry and returns its handle.
    pub fn push(&mut self, entry: T) -> H {
        self.entries.push(entry);
        H::from_index(self.entries.len() - 1)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every handle, in order of creation.
    pub fn handles(&self) -> impl DoubleEndedIterator<Item = H> + ExactSizeIterator + use<H, T> {
        (0..self.entries.len()).map(H::from_index)
    }

    /// Every entry, in order of creation.
    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.entries.iter()
    }

    /// As [`values`](Self::values), but mutable.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.entries.iter_mut()
    }

    /// Every entry with its handle.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (H, &T)> + ExactSizeIterator {
        self.handles().zip(&self.entries)
    }

    /// A side table with one entry for each of this arena's, under the same handles.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Arena<H, U> {
        self.entries.iter().map(convert).collect()
    }
}

impl<H, T> Default for Arena<H, T> {
    fn default() -> Self {
        Self { entries: Vec::new(), handle: PhantomData }
    }
}

impl<H, T> FromIterator<T> for Arena<H, T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), handle: PhantomData }
    }
}

impl<H: Handle, T> Index<H> for Arena<H, T> {
    type Output = T;

    fn index(&self, handle: H) -> &T {
        &self.entries[handle.index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Arena<H, T> {
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.entries[handle.index()]
    }
}

impl<H, T: fmt::Debug> fmt::Debug for Arena<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.entries.iter().enumerate()).finish()
    }
}
