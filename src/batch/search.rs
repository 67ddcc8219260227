//! Finds the models in a folder, and says what else it holds. No link is followed out of the folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use qlpipe::scene::model::Model;
use qlpipe::scene::{Error, Warning};
use walkdir::{DirEntry, WalkDir};

use crate::folder::is_hidden;

/// Material libraries, buffers and textures, which are parts of models and so are not reported.
const COMPANIONS: [&str; 14] =
    ["bin", "bmp", "dds", "exr", "hdr", "jpeg", "jpg", "ktx2", "mtl", "png", "tga", "tif", "tiff", "webp"];

/// How many skipped files of one kind are named.
const MAX_NAMED: usize = 5;

/// What a search has found.
#[derive(Default)]
pub struct Found {
    /// In an order that is the same on every machine.
    pub models: Vec<PathBuf>,
    pub skipped: Vec<Warning>,
    pub failures: Vec<Error>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// It is the same for a link that leads nowhere, so that a message never tells whether a file outside exists.
    LinkOutside,
    LinkToFolder,
    Hidden,
    /// With the extension, in lower case.
    NotAModel(String),
}

/// A link to a file may lead into `root` as well as into the folder.
pub fn search(folder: &Path, root: Option<&Path>) -> Found {
    let trees: Vec<PathBuf> = [folder].into_iter().chain(root).flat_map(Path::canonicalize).collect();
    let (mut found, mut skipped) = (Found::default(), BTreeMap::<_, Vec<_>>::new());
    let mut entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                found.failures.push(Error::msg(error.to_string()));
                continue;
            }
        };
        match reason_to_skip(&entry, &trees) {
            None if entry.file_type().is_dir() => {}
            None => found.models.push(entry.into_path()),
            Some(reason) => {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                if is_worth_reporting(&entry, &reason) {
                    let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
                    skipped.entry(reason).or_default().push(name);
                }
            }
        }
    }
    if found.models.is_empty() {
        found.failures.push(Error::msg(format!("{}: the folder holds no models", folder.display())));
    }
    found.skipped = skipped.iter().map(|(reason, names)| warning(folder, reason, names)).collect();
    found
}

fn reason_to_skip(entry: &DirEntry, trees: &[PathBuf]) -> Option<Reason> {
    let path = entry.path();
    let is_inside = || path.canonicalize().is_ok_and(|target| trees.iter().any(|tree| target.starts_with(tree)));
    if is_hidden(entry) {
        Some(Reason::Hidden)
    } else if entry.path_is_symlink() && !is_inside() {
        Some(Reason::LinkOutside)
    } else if entry.path_is_symlink() && path.is_dir() {
        Some(Reason::LinkToFolder)
    } else if entry.file_type().is_dir() || Model::supports(path) {
        None
    } else {
        Some(Reason::NotAModel(path.extension().unwrap_or_default().to_string_lossy().to_lowercase()))
    }
}

fn is_worth_reporting(entry: &DirEntry, reason: &Reason) -> bool {
    match reason {
        Reason::NotAModel(extension) => !COMPANIONS.contains(&extension.as_str()),
        // macOS keeps the metadata of `chair.obj` in `._chair.obj`, and that of a folder in `.DS_Store`.
        Reason::Hidden => entry.file_name() != ".DS_Store" && !entry.file_name().as_encoded_bytes().starts_with(b"._"),
        Reason::LinkOutside | Reason::LinkToFolder => true,
    }
}

fn warning(folder: &Path, reason: &Reason, names: &[PathBuf]) -> Warning {
    let plural = if names.len() == 1 { "" } else { "s" };
    let kind = match reason {
        Reason::LinkOutside => format!("link{plural} out of the folder"),
        Reason::LinkToFolder => format!("link{plural} to a folder"),
        Reason::Hidden => format!("hidden name{plural}"),
        Reason::NotAModel(_) => format!("file{plural} with no supported model extension"),
    };
    let listed: Vec<_> = names.iter().take(MAX_NAMED).map(|name| format!("`{}`", name.display())).collect();
    let more = if names.len() > MAX_NAMED { format!(" and {} more", names.len() - MAX_NAMED) } else { String::new() };
    let cause = format!("skipped {} {kind}: {}{more}", names.len(), listed.join(", "));
    Warning::File(Error::new(folder, cause))
}
