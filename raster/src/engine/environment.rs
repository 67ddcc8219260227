//! The environment's variables that hold for every API on the engine. One that is empty counts as unset.

use crate::record::{Error, Result};
use qlpipe_jit::Width;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

/// A variable that holds a path.
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|text| !text.is_empty()).map(PathBuf::from)
}

/// A variable that holds text to parse. An error names it.
pub fn variable<T: FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Option<T>> {
    let Some(text) = path(name) else { return Ok(None) };
    let text = text.to_string_lossy();
    text.parse().map(Some).map_err(|cause| Error::Invalid(format!("{name} is `{text}`: {cause}")))
}

/// `QLPIPE_BITS`.
pub fn width() -> Result<Option<Width>> {
    variable("QLPIPE_BITS")
}

/// `QLPIPE_THREADS`.
pub fn threads() -> Result<Option<NonZeroUsize>> {
    variable("QLPIPE_THREADS")
}

/// Whether `QLPIPE_OPTIMIZE` is set, to anything but 0.
pub(super) fn optimizes_at_once() -> bool {
    path("QLPIPE_OPTIMIZE").is_some_and(|value| value.as_os_str() != "0")
}

/// Where machine code is kept: as `QLPIPE_CACHE` says, which is a folder or `off`, or else in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    match path("QLPIPE_CACHE") {
        Some(folder) => (folder.as_os_str() != "off").then_some(folder),
        None => Some(dirs::cache_dir()?.join("qlpipe")),
    }
}
