//! Tells whether a file has changed since it was read.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A path, with its file's length and the time of its last change, unless it is absent or a pipe.
#[derive(PartialEq)]
pub(crate) struct FileStamp(PathBuf, Option<(u64, SystemTime)>);

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        let metadata = path.metadata().ok().filter(Metadata::is_file);
        Self(path.to_owned(), metadata.and_then(|file| Some((file.len(), file.modified().ok()?))))
    }

    /// Whether another file is there now. One that has been deleted has not changed.
    pub fn has_changed(&self) -> bool {
        let now = Self::of(&self.0);
        now.1.is_some() && now != *self
    }
}
