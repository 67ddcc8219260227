//! Searches a folder that the user named.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

/// What is in a folder and those within it, hidden names aside, in order of name.
pub fn shown_under(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown)
}
