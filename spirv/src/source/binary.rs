//! `.spv` files, of which a shader may have one for each stage.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use qlpipe_mir::StageKind;

use super::Read;
use crate::Module;

/// How the name of each stage's file ends, before its extension.
const ENDINGS: [(StageKind, &str, &str); 2] =
    [(StageKind::Vertex, "frag", "vert"), (StageKind::Fragment, "vert", "frag")];

/// The other stage and its file: `lit.vert.spv` for `lit.frag.spv`, and `frag.spv` for `vert.spv`.
pub(super) fn sibling(path: &Path) -> Option<(StageKind, PathBuf)> {
    let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?.to_str()?);
    let named = |&(kind, own, other)| Some((kind, format!("{}{other}.{extension}", stem.strip_suffix::<&str>(own)?)));
    ENDINGS.iter().find_map(named).map(|(kind, name)| (kind, path.with_file_name(name)))
}

/// The module in `contents`, and that of its sibling if it lacks that stage. An error names its file.
pub(super) fn modules(path: &Path, contents: &[u8], read: Read) -> Result<Vec<Module>, (PathBuf, String)> {
    let parse = |path: &Path, bytes| Module::from_bytes(bytes).map_err(|error| (path.to_owned(), error.to_string()));
    let first = parse(path, contents)?;
    let lacks = |(kind, _): &(StageKind, _)| first.entry_points().iter().all(|entry| entry.kind != *kind);
    let Some((_, other)) = sibling(path).filter(lacks) else { return Ok(vec![first]) };
    match read(&other) {
        Ok(bytes) => Ok(vec![first, Module::from_bytes(&bytes).map_err(|error| (other, error.to_string()))?]),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(vec![first]),
        Err(cause) => Err((other, cause.to_string())),
    }
}
