//! The lists in a record.

/// Some items, which a caller with many draws can keep in an arena. Unlike a `Cow`, it is covariant.
#[derive(Clone, Debug)]
pub enum List<'a, T> {
    /// The caller's.
    Borrowed(&'a [T]),
    /// The record's own.
    Owned(Vec<T>),
}

impl<T> std::ops::Deref for List<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(items) => items,
            Self::Owned(items) => items,
        }
    }
}

impl<T> FromIterator<T> for List<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Owned(items.into_iter().collect())
    }
}
