//! A large value that is made on demand, and made again in the same memory once it is out of date.

use std::sync::{Mutex, OnceLock, PoisonError};

pub(super) struct Recycled<T> {
    value: OnceLock<T>,
    /// An earlier value, kept for its memory.
    spare: Mutex<Option<T>>,
}

impl<T> Default for Recycled<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), spare: Mutex::new(None) }
    }
}

impl<T> From<T> for Recycled<T> {
    fn from(value: T) -> Self {
        Self { value: value.into(), ..Self::default() }
    }
}

impl<T> Recycled<T> {
    /// The value. If there is none, `make` is called with an earlier one to overwrite, if there is one of those.
    pub fn get_or_make<E>(&self, make: impl FnOnce(Option<T>) -> Result<T, E>) -> Result<&T, E> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner).take();
        let value = make(spare)?;
        Ok(self.value.get_or_init(|| value))
    }

    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    pub fn take(&mut self) -> Option<T> {
        self.value.take()
    }

    /// Marks the value as out of date, and keeps its memory for the next one.
    pub fn expire(&mut self) {
        let spare = self.spare.get_mut().unwrap_or_else(PoisonError::into_inner);
        *spare = self.value.take().or(spare.take());
    }
}
