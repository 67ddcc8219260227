//! Tells whether two paths lead to one file.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The same for every name of a file: through links, `..`, other mounts, and a file system that ignores letter case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// Only a regular file has one, since writing to a device or a pipe replaces nothing.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some(Self { device: metadata.dev(), inode: metadata.ino() })
    }
}

/// The absolute path, with links and `..` resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let through = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.clone())
}
