//! Opens a model's own file, which may be standard input or a pipe, and reads the regular files that it names.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::format::{Format, HEAD_BYTES};
use crate::capacity::{self, MAX_FILE_BYTES};
use crate::error::{Error, Result};

pub(super) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A model's own file.
pub(super) struct ModelFile {
    /// At the start of the file.
    pub(super) reader: Box<dyn ReadSeek>,
    pub(super) length: u64,
    pub(super) format: Format,
}

fn is_standard_input(path: &Path) -> bool {
    ["-", "/dev/stdin"].iter().any(|name| path.as_os_str() == *name)
}

/// Whether `path` names a descriptor that the process was started with, as a shell's `<(command)` does.
pub(super) fn is_stream(path: &Path) -> bool {
    let is_descriptor = |folder: &Path| ["/dev/fd", "/proc/self/fd"].iter().any(|own| folder == Path::new(own));
    is_standard_input(path) || path.parent().is_some_and(is_descriptor)
}

/// Whether reading `path` a second time would give nothing.
pub(super) fn is_consumed_by_reading(path: &Path) -> bool {
    is_stream(path) && !is_standard_input(path) && !path.is_file()
}

impl ModelFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let reader: Box<dyn ReadSeek> = if is_standard_input(path) {
            Box::new(Cursor::new(standard_input()?))
        } else if is_stream(path) {
            Box::new(Cursor::new(capacity::read(path, MAX_FILE_BYTES)?))
        } else {
            Box::new(open_regular(path)?)
        };
        Self::from_reader(path, reader)
    }

    /// One that is held in memory.
    pub(super) fn from_bytes(path: &Path, bytes: &Arc<Vec<u8>>) -> Result<Self> {
        capacity::check_length(bytes.len() as u64, MAX_FILE_BYTES)?;
        Self::from_reader(path, Box::new(Cursor::new(SharedBytes(bytes.clone()))))
    }

    fn from_reader(path: &Path, mut reader: Box<dyn ReadSeek>) -> Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let length = reader.seek(io::SeekFrom::End(0))?;
        reader.rewind()?;
        let unknown = if length == 0 { "the file is empty" } else { "not a glTF, GLB, OBJ, PLY or STL file" };
        let format = Format::detect(path, &head, length).ok_or_else(|| Error::msg(unknown))?;
        Ok(Self { reader, length, format })
    }
}

/// All of standard input. It can be read only once, so it is kept for later loads.
fn standard_input() -> Result<&'static [u8]> {
    static CONTENTS: OnceLock<io::Result<Vec<u8>>> = OnceLock::new();
    let contents = CONTENTS.get_or_init(|| {
        let mut bytes = Vec::new();
        io::stdin().take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        capacity::check_length(bytes.len() as u64, MAX_FILE_BYTES).map(|()| bytes)
    });
    contents.as_deref().map_err(|error| Error::msg(format_args!("cannot read: {error}")))
}

fn open_regular(path: &Path) -> Result<File> {
    // Opening a named pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(Error::msg("not a regular file"));
    }
    capacity::check_length(metadata.len(), MAX_FILE_BYTES)?;
    Ok(File::open(path)?)
}

/// The contents of a regular file.
pub(super) fn contents(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
