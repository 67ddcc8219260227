//! Lists a folder that the user named.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

/// Whether the entry's name starts with a dot. The folder that the user named is never hidden.
pub fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The entries of a folder at any depth that are not hidden, in order of name. Links are not followed.
pub fn visible_entries(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry))
}
