//! Source files and positions in them, which MIR refers to so that an error can show its place.
//!
//! A front end for a binary format gives the source that the module embeds, or else a listing of the module.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::arena::Arena;
use crate::handle;

/// The most source that a compilation has, in one file or in all together.
pub const MAX_BYTES: usize = 4 << 20;

/// The text of a source file. It stops at [`MAX_BYTES`], so a huge or endless input costs nothing.
///
/// # Errors
/// If the input cannot be read, is too large or is not UTF-8.
pub fn read(input: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, too_large()));
    }
    String::from_utf8(bytes).map_err(|cause| {
        let line = 1 + cause.as_bytes()[..cause.utf8_error().valid_up_to()].iter().filter(|&&it| it == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}

/// The message for a file above [`MAX_BYTES`].
pub fn too_large() -> String {
    format!("this file is larger than {} MiB", MAX_BYTES >> 20)
}

handle! {
    /// One source file of a compilation.
    pub struct FileId
}

/// A range of bytes in one source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file that holds the range.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The range from the start of this one to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.start), ..self }
    }

    /// The offsets, for slicing the file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Position {
    /// The line, from 1.
    pub line: u32,
    /// The character within the line, from 1.
    pub column: u32,
}

/// Where a span starts. It displays as `path:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file.
    pub path: &'a Path,
    /// The line, from 1.
    pub line: u32,
    /// The character within the line, from 1.
    pub column: u32,
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// The name and text of one file.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    text: String,
    is_std: bool,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// A file with this text. `is_std` marks one that is embedded in the compiler.
    pub fn new(path: PathBuf, text: &str, is_std: bool) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Self { path, text, is_std, line_starts }
    }

    /// The path that the file was asked for by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text that spans index, which has no byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the file is part of the embedded standard library, and so is not on disk.
    pub fn is_std(&self) -> bool {
        self.is_std
    }

    /// The line of a byte offset, counted from 1.
    pub fn line_number(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_number(offset) as usize;
        let before = &self.text[self.line_starts[line - 1] as usize..self.text.floor_char_boundary(offset as usize)];
        Position { line: line as u32, column: before.chars().count() as u32 + 1 }
    }

    /// The bytes of the line that holds an offset, with its ending.
    pub(crate) fn line_around(&self, offset: u32) -> std::ops::Range<usize> {
        let next = self.line_starts.partition_point(|&start| start <= offset);
        self.line_starts[next - 1] as usize..self.line_starts.get(next).map_or(self.text.len(), |&end| end as usize)
    }

    /// The text of a line, counted from 1, without its ending.
    pub fn line(&self, line: u32) -> Option<&str> {
        let start = *self.line_starts.get(line.checked_sub(1)? as usize)?;
        Some(self.text[start as usize..].lines().next().unwrap_or(""))
    }
}

/// Every file of a compilation. A clone shares them.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Arc<Arena<FileId, SourceFile>>,
}

impl Sources {
    /// These files, of which the first is the root.
    pub fn new(files: Arena<FileId, SourceFile>) -> Self {
        Self { files: Arc::new(files) }
    }

    /// One file.
    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file]
    }

    /// Every file, starting with the one that was analysed.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter()
    }

    /// The text that a span covers.
    pub fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.range()]
    }

    /// Where a span starts.
    pub fn location(&self, span: Span) -> Location<'_> {
        let file = &self.files[span.file];
        let Position { line, column } = file.position(span.start);
        Location { path: &file.path, line, column }
    }
}
