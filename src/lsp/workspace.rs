//! The files as the editor sees them: its buffers, saved or not, over what is on disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use lsp_types::{Location, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use qlpipe_lang::{Analysis, Loader, Span};

use super::client::Client;
use super::lines::Lines;
use crate::compilation::{analyze, read_source, sources_under};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// An open buffer.
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub path: PathBuf,
    pub text: String,
}

pub struct Workspace {
    pub client: Client,
    documents: BTreeMap<Uri, Document>,
}

/// The file that a URI names. A buffer that is no file gets its URI as a name.
fn path_of(uri: &Uri) -> PathBuf {
    match uri.as_str().starts_with("file:") {
        true => percent_decode_str(uri.path().as_str()).decode_utf8_lossy().into_owned().into(),
        false => uri.as_str().into(),
    }
}

/// The canonical path, or the given one for a buffer that has no file.
pub fn canonical_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Workspace {
    pub fn new(client: Client) -> Self {
        Self { client, documents: BTreeMap::new() }
    }

    pub fn lines<'a>(&self, text: &'a str) -> Lines<'a> {
        Lines::new(text, self.client.encoding)
    }

    pub fn edit(&mut self, uri: Uri, version: i32, text: String) {
        self.documents.insert(uri.clone(), Document { path: path_of(&uri), uri, version, text });
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(uri);
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(uri)
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    fn buffer(&self, path: &Path) -> Option<&Document> {
        let same_name = self.documents().find(|document| document.path == path);
        same_name.or_else(|| self.documents().find(|document| canonical_path(&document.path) == canonical_path(path)))
    }

    pub fn analyze(&self, document: &Document) -> Analysis {
        analyze(&document.path, &document.text, self)
    }

    /// The files that might use a document: the open ones, and those under its workspace folder or else beside it.
    pub fn possible_importers(&self, document: &Document) -> Vec<PathBuf> {
        let root = self.client.roots.iter().map(path_of).find(|root| document.path.starts_with(root));
        let mut paths: Vec<PathBuf> = match root {
            Some(root) => sources_under(&root).flatten().collect(),
            None => {
                let beside = document.path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
                let paths = beside.flatten().map(|entry| entry.path());
                paths.filter(|path| path.extension() == Some("ql".as_ref()) && path.is_file()).collect()
            }
        };
        paths.extend(self.documents().map(|document| document.path.clone()));
        paths.sort();
        paths.dedup();
        paths
    }

    /// Where a span is for the editor. The standard library and built-in modules are in no file that it could open.
    pub fn locate(&self, analysis: &Analysis, span: Span) -> Option<Location> {
        let file = Some(analysis.sources().file(span.file)).filter(|file| !file.is_std())?;
        if let Some(document) = self.buffer(file.path()) {
            return Some(Location::new(document.uri.clone(), self.lines(&document.text).range(span)));
        }
        let path = Some(file.path()).filter(|path| path.exists())?;
        let uri = format!("file://{}", utf8_percent_encode(path.to_str()?, ESCAPED));
        Some(Location::new(uri.parse().ok()?, self.lines(file.text()).range(span)))
    }
}

impl Loader for Workspace {
    fn load(&self, path: &Path) -> io::Result<String> {
        self.buffer(path).map_or_else(|| read_source(path), |document| Ok(document.text.clone()))
    }
}
