//! Finds the files that a model names, and keeps it from naming any outside its folder tree.
//!
//! Names are matched as the author's system would have: with either slash, percent escapes, any letter case,
//! and accents composed or not.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

/// No system has longer paths.
const MAX_NAME_BYTES: usize = 4096;

/// The folders that a model may read from.
pub(super) struct References {
    /// Canonical, with the model's own folder first.
    roots: Vec<PathBuf>,
    /// The same folders as the user spelt them, which an absolute reference may repeat.
    aliases: Vec<PathBuf>,
    found: RefCell<BTreeSet<PathBuf>>,
}

/// Why a reference was not followed, from the least to the most worth reporting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    Missing,
    NotRegular,
    Outside,
    Remote,
}

impl References {
    pub(super) fn new(model: &Path, root: Option<&Path>) -> Result<Self, Error> {
        let unreadable = |error| Error::new(model, format_args!("cannot read: {error}"));
        let absolute = std::path::absolute(model).map_err(unreadable)?;
        let folder = absolute.parent().unwrap_or(&absolute);
        let mut references = Self {
            roots: vec![fs::canonicalize(folder).map_err(unreadable)?],
            aliases: vec![folder.to_owned()],
            found: RefCell::default(),
        };
        if let Some(root) = root {
            let unusable = |error| Error::new(root, format_args!("cannot use as the root folder: {error}"));
            references.roots.push(fs::canonicalize(root.join(".")).map_err(unusable)?);
            references.aliases.push(std::path::absolute(root).map_err(unusable)?);
        }
        Ok(references)
    }

    /// Every file that [`find`](Self::find) has given.
    pub(super) fn into_found(self) -> Vec<PathBuf> {
        self.found.into_inner().into_iter().collect()
    }

    /// The model's own folder.
    pub(super) fn folder(&self) -> &Path {
        &self.roots[0]
    }

    /// The regular file that `name` means in the canonical folder `base`, or a message that says why there is none.
    pub(super) fn find(&self, base: &Path, name: &str) -> Result<PathBuf, String> {
        if name.len() > MAX_NAME_BYTES {
            return Err(format!("a file name is longer than {MAX_NAME_BYTES} bytes"));
        }
        let plain = name.trim_matches('"');
        let mut refusal = Refusal::Missing;
        for spelling in [plain.into(), percent_decode_str(plain).decode_utf8_lossy()] {
            match self.find_spelling(base, &spelling.replace('\\', "/")) {
                Ok(path) => {
                    self.found.borrow_mut().insert(path.clone());
                    return Ok(path);
                }
                Err(reason) => refusal = refusal.max(reason),
            }
        }
        Err(match refusal {
            Refusal::Missing => format!("`{name}` was not found"),
            Refusal::NotRegular => format!("`{name}` is not a regular file"),
            Refusal::Remote => format!("`{name}` is not a local file"),
            Refusal::Outside => {
                format!("`{name}` is outside the model's folder; name a folder that holds it with --root DIR")
            }
        })
    }

    fn find_spelling(&self, base: &Path, name: &str) -> Result<PathBuf, Refusal> {
        let name = match name.split_once("://") {
            Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => path,
            // One letter is a drive.
            Some((scheme, _)) if scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric) => {
                return Err(Refusal::Remote);
            }
            _ => name,
        };
        let found = self.walk(base, name);
        let is_absolute = name.starts_with('/') || name.get(1..3) == Some(":/");
        if found.is_ok() || !is_absolute {
            return found;
        }
        // A path on the author's machine, whose last parts may have been shipped beside the model.
        name.match_indices('/')
            .find_map(|(at, _)| self.walk(base, name[at..].trim_start_matches('/')).ok())
            .map_or(found, Ok)
    }

    /// Goes by the name first, so that the answer never tells whether a file outside exists.
    fn walk(&self, base: &Path, name: &str) -> Result<PathBuf, Refusal> {
        let mut wanted = PathBuf::new();
        for component in base.join(name).components() {
            match component {
                Component::ParentDir => drop(wanted.pop()),
                other => wanted.push(other),
            }
        }
        let mut trees = self.roots.iter().chain(&self.aliases);
        let (mut path, below) =
            trees.find_map(|root| Some((root.clone(), wanted.strip_prefix(root).ok()?))).ok_or(Refusal::Outside)?;
        for part in below {
            let entry = entry_ignoring_case(&path, &part.to_string_lossy()).ok_or(Refusal::Missing)?;
            // Only a link that leads nowhere fails to resolve, and it must look like one that leads outside.
            path = fs::canonicalize(entry).map_err(|_| Refusal::Outside)?;
            if !self.roots.iter().any(|root| path.starts_with(root)) {
                return Err(Refusal::Outside);
            }
        }
        if path.is_file() { Ok(path) } else { Err(Refusal::NotRegular) }
    }
}

fn entry_ignoring_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.symlink_metadata().is_ok() {
        return Some(exact);
    }
    // macOS may store an accent apart from its letter, where other systems and most text have one character.
    let fold = |name: &str| name.to_lowercase().nfc().collect::<String>();
    let name = fold(name);
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| fold(&entry.file_name().to_string_lossy()) == name).map(|entry| entry.path()).min()
}
