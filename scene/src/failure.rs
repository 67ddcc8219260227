//! Why a scene could not be loaded or drawn, and what was wrong with one that could.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use qlpipe_api::SourceErrors;
use qlpipe_lang::Style;

use crate::Error;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Anything that stops a scene. It prints as a whole message, starting with `error`.
pub enum Failure {
    /// A model or an image is broken, or a file cannot be read or written.
    File(Error),
    /// A shader is wrong, or a pass could not be drawn.
    Render(qlpipe_api::Error),
    /// A part of a scene file or of an [`Assignment`](crate::Assignment) is wrong, and why.
    Text(Excerpt, String),
    /// The settings do not suit the input.
    Invalid(String),
}

/// Something that a scene can be drawn in spite of.
#[derive(Clone, Debug)]
pub enum Warning {
    /// A part of a model was missing or skipped.
    File(Error),
    /// What the compiler warned of.
    Shader(SourceErrors),
}

/// A text and what to call it.
#[derive(Debug)]
pub(crate) struct Document {
    pub path: PathBuf,
    pub text: String,
}

/// A range of a text, which can be shown with its `path:line:column` and its line.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub(crate) document: Arc<Document>,
    pub(crate) range: Range<usize>,
}

impl Excerpt {
    pub(crate) fn error(&self, message: impl fmt::Display) -> Failure {
        Failure::Text(self.clone(), message.to_string())
    }

    /// Gives this place to a failure that has no source line of its own.
    pub(crate) fn locate(&self, failure: impl Into<Failure>) -> Failure {
        match failure.into() {
            Failure::File(error) => self.error(error),
            Failure::Invalid(message) => self.error(message),
            Failure::Render(qlpipe_api::Error::Draw { cause, .. }) => self.locate(*cause),
            Failure::Render(error) if error.source_errors().is_none() => self.error(error),
            located => located,
        }
    }
}

impl Failure {
    /// The whole message, with lines of source where it has a place in a text.
    pub fn render(&self, style: Style) -> String {
        match self {
            Self::File(error) => show(Level::ERROR, &error.to_string(), None, style),
            Self::Render(error) => match error.source_errors() {
                Some(errors) => errors.render(style),
                None => show(Level::ERROR, &error.to_string(), None, style),
            },
            Self::Text(excerpt, message) => show(Level::ERROR, message, Some(excerpt), style),
            Self::Invalid(message) => show(Level::ERROR, message, None, style),
        }
    }

    /// Whether the frame's cancel token was used.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Render(qlpipe_api::Error::Cancelled))
    }
}

impl Warning {
    /// That a picture of `input`, or this frame of a sequence, [is blank](crate::Printout::is_blank).
    pub fn blank(input: &Path, frame: Option<u32>) -> Self {
        let when = frame.map(|number| format!(" in frame {number}")).unwrap_or_default();
        let hint = "the geometry may be out of view, beyond the near or far plane, facing away, or too small";
        Self::File(Error::new(input, format_args!("nothing was drawn{when}; {hint}")))
    }

    /// The whole message, starting with `warning`.
    pub fn render(&self, style: Style) -> String {
        match self {
            Self::File(error) => show(Level::WARNING, &error.to_string(), None, style),
            Self::Shader(warnings) => warnings.render(style),
        }
    }
}

fn show(level: Level<'_>, message: &str, excerpt: Option<&Excerpt>, style: Style) -> String {
    let snippet = excerpt.map(|Excerpt { document, range }| {
        let source = Snippet::source(&document.text).path(document.path.to_string_lossy());
        source.annotation(AnnotationKind::Primary.span(range.clone()))
    });
    let renderer = if style == Style::Colored { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[level.primary_title(message).elements(snippet)])
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::File(error)
    }
}

impl From<qlpipe_api::Error> for Failure {
    fn from(error: qlpipe_api::Error) -> Self {
        Self::Render(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Style::Plain))
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns one show the source line.
impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Failure {}
