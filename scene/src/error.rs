//! The crate's error: what went wrong, in which file, and where in it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use qlpipe_api::SourceErrors;
use qlpipe_lang::arena::Arena;
use qlpipe_lang::diagnostic::{Report, Severity};
use qlpipe_lang::source::SourceFile;
use qlpipe_lang::{Code, Diagnostic, Sources, Span, Style};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written, or a scene could not be loaded or drawn.
///
/// It prints as `path:line:column: cause` or `path: place: cause`. An error in a scene file or a shader prints as
/// [`render`](Self::render) gives it, with its line of source.
#[derive(Clone)]
pub struct Error {
    /// The file, as the caller named it. It is empty if the error is not about one, or if `cause` names it.
    pub path: PathBuf,
    /// Where in the file the problem is.
    pub place: Place,
    /// What is wrong.
    pub cause: String,
    renderer_error: Option<Arc<qlpipe_api::Error>>,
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
    /// A part of a scene file or of an [`Assignment`](crate::Assignment).
    Excerpt(Excerpt),
}

/// A source text and its path.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Document {
    pub path: PathBuf,
    pub text: String,
    /// Whether its matrices are written row by row, and not column by column as in a scene file.
    pub has_matrices_by_row: bool,
}

/// A range of a text, which can be shown with its `path:line:column` and its line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub(crate) document: Arc<Document>,
    pub(crate) range: Range<usize>,
}

impl Excerpt {
    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::at(Place::Excerpt(self.clone()), cause).in_file(&self.document.path)
    }

    /// Gives this place to an error that has no line of source of its own.
    pub(crate) fn locate(&self, error: impl Into<Error>) -> Error {
        let error = error.into();
        match error.renderer_error() {
            _ if error.has_source() => error,
            Some(qlpipe_api::Error::Draw { cause, .. } | qlpipe_api::Error::Dispatch { cause, .. }) => {
                self.error(cause)
            }
            _ => self.error(error),
        }
    }
}

impl Error {
    /// An error about a file as a whole.
    pub fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self::msg(cause).in_file(path)
    }

    /// An error that names no file.
    pub fn msg(cause: impl fmt::Display) -> Self {
        Self::at(Place::File, cause)
    }

    /// An error of a parser, whose caller [adds the file](Self::in_file).
    pub(crate) fn at(place: Place, cause: impl fmt::Display) -> Self {
        Self { path: PathBuf::new(), place, cause: cause.to_string(), renderer_error: None }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    /// Turns an error into the text of a warning, by adding what is done instead.
    pub(crate) fn with_remedy(self, remedy: &str) -> Self {
        Self { cause: format!("{}; {remedy}", self.cause), ..self }
    }

    /// The renderer's own error, if a shader is wrong or a pass could not be drawn.
    pub fn renderer_error(&self) -> Option<&qlpipe_api::Error> {
        self.renderer_error.as_deref()
    }

    /// Whether the frame's cancel token was used.
    pub fn is_cancelled(&self) -> bool {
        matches!(self.renderer_error(), Some(qlpipe_api::Error::Cancelled))
    }

    /// The whole message, starting with `error`, with lines of source where it has a place in a scene file or a shader.
    pub fn render(&self, style: Style) -> String {
        self.render_as(Level::ERROR, style)
    }

    pub(crate) fn render_as(&self, level: Level<'_>, style: Style) -> String {
        if let Some(errors) = self.renderer_error().and_then(qlpipe_api::Error::source_errors) {
            return errors.render(style);
        }
        let (title, snippet) = match &self.place {
            Place::Excerpt(Excerpt { document, range }) => {
                let source = Snippet::source(&document.text).path(document.path.to_string_lossy());
                (self.cause.clone(), Some(source.annotation(AnnotationKind::Primary.span(range.clone()))))
            }
            _ => (self.to_string(), None),
        };
        let renderer = if style == Style::Colored { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[level.primary_title(title).elements(snippet)])
    }

    /// The error as data, in the form that a shader's diagnostics have.
    pub fn reports(&self) -> Vec<Report> {
        self.reports_as(Severity::Error)
    }

    pub(crate) fn reports_as(&self, severity: Severity) -> Vec<Report> {
        if let Some(errors) = self.renderer_error().and_then(qlpipe_api::Error::source_errors) {
            return reports_of(errors);
        }
        let (text, range, message) = match &self.place {
            Place::Excerpt(Excerpt { document, range }) => (document.text.as_str(), range.clone(), self.cause.clone()),
            _ => ("", 0..0, self.to_string()),
        };
        let mut files = Arena::default();
        let span = Span {
            file: files.push(SourceFile::new(self.path.clone(), text, false)),
            start: range.start as u32,
            end: range.end as u32,
        };
        vec![Sources::new(files).report(&Diagnostic { severity, ..Diagnostic::error(Code::Scene, span, message) })]
    }

    fn has_source(&self) -> bool {
        matches!(self.place, Place::Excerpt(_)) || self.renderer_error().is_some_and(|it| it.source_errors().is_some())
    }
}

pub(crate) fn reports_of(errors: &SourceErrors) -> Vec<Report> {
    errors.diagnostics.iter().map(|diagnostic| errors.sources.report(diagnostic)).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_source() {
            return f.write_str(&self.render(Style::Plain));
        }
        if self.path.as_os_str().is_empty() {
            return f.write_str(&self.cause);
        }
        write!(f, "{}", self.path.display())?;
        match &self.place {
            Place::File | Place::Excerpt(_) => {}
            Place::Text { line, column } => write!(f, ":{line}:{column}")?,
            Place::Byte(offset) => write!(f, ": byte {offset}")?,
            Place::Item(item) => write!(f, ": {item}")?,
        }
        // A cause may quote the file, whose control characters must not reach a terminal.
        write!(f, ": {}", self.cause.replace(char::is_control, "\u{fffd}"))
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns one show the line of source.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.place, &self.cause) == (&other.path, &other.place, &other.cause)
    }
}

impl Eq for Error {}

impl std::error::Error for Error {}

impl From<qlpipe_api::Error> for Error {
    fn from(error: qlpipe_api::Error) -> Self {
        let message = Self::msg(&error);
        Self { renderer_error: Some(Arc::new(error)), ..message }
    }
}

/// For an error in reading. Writers say `cannot write` themselves.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::msg(format_args!("cannot read: {error}"))
    }
}
