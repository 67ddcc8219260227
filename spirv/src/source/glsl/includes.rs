//! Finds every file that a shader names, whatever its conditions choose and whatever is wrong in it.

use qlpipe_mir::source::FileId;

use super::preprocess::included_path;
use super::token;
use crate::source::extension;
use crate::source::files::Files;

/// Opens the other stage's file, and all that the two include.
pub(in crate::source) fn open_all(files: &mut Files, root: FileId) {
    let path = files[root].path().to_owned();
    let mut named = match extension(&path).as_str() {
        "comp" => vec![path],
        "vert" => vec![path.with_extension("frag"), path],
        _ => vec![path.with_extension("vert"), path],
    };
    let mut scanned = std::collections::HashSet::new();
    while let Some(path) = named.pop() {
        let Some(file) = files.open(&path).ok().filter(|&file| scanned.insert(file)) else { continue };
        for line in token::tokenize(file, files[file].text()).chunk_by(|_, next| !next.starts_line) {
            if let [hash, name, rest @ ..] = line
                && hash.is("#")
                && name.is("include")
            {
                named.extend(included_path(&path, rest));
            }
        }
    }
}
