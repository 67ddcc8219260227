//! The text files of one compilation, each read once.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::{self, FileId, SourceFile, Sources, Span};

use super::Read;

#[cfg_attr(not(feature = "glsl"), allow(dead_code, reason = "only GLSL has includes"))]
pub(super) struct Files<'a> {
    read: Read<'a>,
    files: Arena<FileId, SourceFile>,
    by_path: HashMap<PathBuf, FileId>,
    bytes: usize,
}

#[cfg_attr(not(feature = "glsl"), allow(dead_code, reason = "only GLSL has includes"))]
impl<'a> Files<'a> {
    pub fn new(read: Read<'a>) -> Self {
        Self { read, files: Arena::default(), by_path: HashMap::new(), bytes: 0 }
    }

    /// Bytes that are not UTF-8 are replaced, so a comment may be in any encoding that extends ASCII.
    pub fn add(&mut self, path: &Path, contents: &[u8]) -> io::Result<FileId> {
        self.bytes += contents.len();
        if self.bytes > source::MAX_BYTES {
            let message = format!("the shader's files are larger than {} MiB", source::MAX_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let file = self.files.push(SourceFile::new(path.to_owned(), &String::from_utf8_lossy(contents), false));
        self.by_path.insert(path.to_owned(), file);
        Ok(file)
    }

    /// Adds text of the compiler's own, which a trace leaves out.
    pub fn add_built_in(&mut self, name: &str, text: &str) -> FileId {
        self.files.push(SourceFile::new(name.into(), text, true))
    }

    pub fn open(&mut self, path: &Path) -> io::Result<FileId> {
        match self.by_path.get(path) {
            Some(&file) => Ok(file),
            None => self.add(path, &(self.read)(path)?),
        }
    }

    pub fn finish(self) -> Sources {
        Sources::new(self.files)
    }
}

impl std::ops::Index<FileId> for Files<'_> {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file]
    }
}

/// The place of an error that concerns a whole file.
pub(super) fn start_of(file: FileId) -> Span {
    Span { file, start: 0, end: 0 }
}
