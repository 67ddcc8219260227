//! Finds the files that a model names, and keeps it from naming any outside its folder tree.
//!
//! Names are bytes in any encoding. They are matched as the author's system would have: with either slash, percent
//! escapes, any letter case, and accents composed or not.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode;

use super::file::is_stream;
use super::scanner::{display_name, folded};
use crate::error::Error;

/// No system has longer paths.
const MAX_NAME_BYTES: usize = 4096;

/// The folders that a model may read from.
pub(super) struct References {
    /// Canonical, with the model's own folder first. A model that is read from a stream has none of its own.
    roots: Vec<PathBuf>,
    /// The same folders as the user spelt them, which an absolute reference may repeat.
    aliases: Vec<PathBuf>,
    is_stream: bool,
    found: RefCell<BTreeSet<PathBuf>>,
}

/// A name that leads to no file that the model may read.
pub(super) struct Unresolved {
    pub(super) cause: String,
    /// Whether the name points outside the allowed folders, so that the file may well exist.
    pub(super) is_blocked: bool,
}

impl From<String> for Unresolved {
    fn from(cause: String) -> Self {
        Self { cause, is_blocked: false }
    }
}

/// Why a spelling of a name was not followed. Of several reasons, the greatest is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    Missing,
    NotRegular,
    Outside,
    Remote,
}

impl References {
    pub(super) fn new(model: &Path, root: Option<&Path>) -> Result<Self, Error> {
        let mut references =
            Self { roots: Vec::new(), aliases: Vec::new(), is_stream: is_stream(model), found: RefCell::default() };
        if !references.is_stream {
            let unreadable = |error| Error::new(model, format_args!("cannot read: {error}"));
            let absolute = std::path::absolute(model).map_err(unreadable)?;
            let folder = absolute.parent().unwrap_or(&absolute);
            references.roots.push(fs::canonicalize(folder).map_err(unreadable)?);
            references.aliases.push(folder.to_owned());
        }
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

    /// The folder that the model's relative names start from.
    pub(super) fn folder(&self) -> &Path {
        self.roots.first().map_or(Path::new(""), PathBuf::as_path)
    }

    /// The regular file that `name` means in the canonical folder `base`.
    pub(super) fn find(&self, base: &Path, name: &[u8]) -> Result<PathBuf, Unresolved> {
        if name.len() > MAX_NAME_BYTES {
            return Err(format!("a file name is longer than {MAX_NAME_BYTES} bytes").into());
        }
        let plain = name.strip_prefix(b"\"").unwrap_or(name);
        let plain = plain.strip_suffix(b"\"").unwrap_or(plain);
        let with_slashes = |name: &[u8]| name.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
        let decoded: Vec<u8> = percent_decode(plain).collect();
        let mut spellings: Vec<Vec<u8>> = vec![with_slashes(plain), with_slashes(&decoded)];
        if str::from_utf8(plain).is_err() {
            // In Shift JIS, GBK and Big5, a backslash may be the second byte of a character.
            let is_separator = |at: usize| plain[at] == b'\\' && plain[..at].last().is_none_or(u8::is_ascii);
            spellings.push((0..plain.len()).map(|at| if is_separator(at) { b'/' } else { plain[at] }).collect());
        }
        spellings.dedup();
        let mut refusal = Refusal::Missing;
        for spelling in spellings {
            match self.find_spelling(base, &spelling) {
                Ok(path) => {
                    self.found.borrow_mut().insert(path.clone());
                    return Ok(path);
                }
                Err(reason) => refusal = refusal.max(reason),
            }
        }
        let reason = match refusal {
            Refusal::Missing => "was not found",
            Refusal::NotRegular => "is not a regular file",
            Refusal::Remote => "is not a local file",
            Refusal::Outside if self.is_stream => {
                "is not available to a model that comes through a pipe; name the model's folder with --root DIR"
            }
            Refusal::Outside => "is outside the model's folder; name a folder that holds it with --root DIR",
        };
        Err(Unresolved { cause: format!("`{}` {reason}", display_name(name)), is_blocked: refusal == Refusal::Outside })
    }

    fn find_spelling(&self, base: &Path, name: &[u8]) -> Result<PathBuf, Refusal> {
        let scheme = &name[..name.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
        let name = match name[scheme.len()..].strip_prefix(b"://") {
            Some(path) if scheme.eq_ignore_ascii_case(b"file") => path,
            // One letter is a drive.
            Some(_) if scheme.len() > 1 => return Err(Refusal::Remote),
            _ => name,
        };
        let found = self.walk(base, name);
        if found.is_ok() || !matches!(name, [b'/', ..] | [_, b':', b'/', ..]) {
            return found;
        }
        // A path on the author's machine, whose last parts may have been shipped beside the model.
        let mut tails = (1..name.len()).filter(|&at| name[at - 1] == b'/' && name[at] != b'/');
        tails.find_map(|at| self.walk(base, &name[at..]).ok()).map_or(found, Ok)
    }

    /// Checks the name against the roots before it touches the disk, so that the result never reveals whether a file
    /// outside them exists.
    fn walk(&self, base: &Path, name: &[u8]) -> Result<PathBuf, Refusal> {
        let mut wanted = PathBuf::new();
        for component in base.join(os_string(name)).components() {
            match component {
                Component::ParentDir => drop(wanted.pop()),
                other => wanted.push(other),
            }
        }
        let mut trees = self.roots.iter().chain(&self.aliases);
        let (mut path, below) =
            trees.find_map(|root| Some((root.clone(), wanted.strip_prefix(root).ok()?))).ok_or(Refusal::Outside)?;
        for part in below {
            let entry = entry_ignoring_case(&path, part).ok_or(Refusal::Missing)?;
            // A dangling link gets the same answer as a link to a file outside, for the same reason.
            path = fs::canonicalize(entry).map_err(|_| Refusal::Outside)?;
            if !self.roots.iter().any(|root| path.starts_with(root)) {
                return Err(Refusal::Outside);
            }
        }
        if path.is_file() { Ok(path) } else { Err(Refusal::NotRegular) }
    }
}

fn os_string(name: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(name.to_vec());
    #[cfg(not(unix))]
    return display_name(name).into();
}

fn entry_ignoring_case(folder: &Path, name: &OsStr) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.symlink_metadata().is_ok() {
        return Some(exact);
    }
    let name = folded(name.as_encoded_bytes());
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| folded(entry.file_name().as_encoded_bytes()) == name).map(|entry| entry.path()).min()
}
