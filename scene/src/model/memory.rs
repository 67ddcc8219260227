//! Inputs that a caller holds in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Model;

/// What stands in for the files of these names. A name must be spelt here as it is where it is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory(pub BTreeMap<PathBuf, InMemory>);

/// What stands in for one file.
#[derive(Clone, Debug)]
pub enum InMemory {
    /// Its contents. As a model it has no folder, so the files that it names are looked for in
    /// [`Options::root`](super::Options::root).
    Bytes(Arc<Vec<u8>>),
    /// A model that needs no reading. It is equal only to its clones.
    Model(Arc<Model>),
}

impl PartialEq for InMemory {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(own), Self::Bytes(others)) => own == others,
            (Self::Model(own), Self::Model(others)) => Arc::ptr_eq(own, others),
            _ => false,
        }
    }
}

impl Memory {
    /// The contents of a file, if they are held.
    pub(crate) fn bytes(&self, path: &Path) -> Option<&Arc<Vec<u8>>> {
        if let Some(InMemory::Bytes(bytes)) = self.0.get(path) { Some(bytes) } else { None }
    }
}
