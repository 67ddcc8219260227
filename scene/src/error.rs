//! What went wrong with a file, and where in it.

use std::fmt;
use std::path::{Path, PathBuf};

/// A problem with one file. It prints as `path:line:column: cause` or `path: place: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file, as the caller named it.
    pub path: PathBuf,
    /// Where in the file the problem is.
    pub place: Place,
    /// What is wrong.
    pub cause: String,
}

/// A position in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The file as a whole.
    File,
    /// A position in text.
    Text {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
    /// An offset from the start of a binary file.
    Byte(u64),
    /// An item of a JSON document, such as `accessors[3]`.
    Item(String),
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Fault::new(cause).in_file(path)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        match &self.place {
            Place::File => {}
            Place::Text { line, column } => write!(f, ":{line}:{column}")?,
            Place::Byte(offset) => write!(f, ": byte {offset}")?,
            Place::Item(item) => write!(f, ": {item}")?,
        }
        // A cause may quote the file, whose control characters must not reach a terminal.
        write!(f, ": {}", self.cause.replace(char::is_control, "\u{fffd}"))
    }
}

impl std::error::Error for Error {}

/// An [`Error`] as a parser sees it, before the file's name is attached.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) place: Place,
    pub(crate) cause: String,
}

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self::at(Place::File, cause)
    }

    pub(crate) fn at(place: Place, cause: impl fmt::Display) -> Self {
        Self { place, cause: cause.to_string() }
    }

    /// Adds what was done about a fault that is only a warning.
    pub(crate) fn then(self, remedy: &str) -> Self {
        Self { cause: format!("{}; {remedy}", self.cause), ..self }
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error { path: path.to_owned(), place: self.place, cause: self.cause }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::new(format_args!("cannot read: {error}"))
    }
}
