//! Problems that do not stop a scene from being drawn.

use std::fmt;
use std::path::Path;

use annotate_snippets::Level;
use qlpipe_api::SourceErrors;
use qlpipe_lang::Style;
use qlpipe_lang::diagnostic::{Report, Severity};

use crate::error::{Error, Place, reports_of};

/// A problem that does not stop a scene from being drawn.
#[derive(Clone, Debug)]
pub enum Warning {
    /// A part of a file was missing or skipped, or its picture is blank.
    File(Error),
    /// What the compiler warned of, or a uniform that nothing sets.
    Shader(SourceErrors),
}

impl Warning {
    /// The warning that a picture of `input`, or this frame of a sequence, [is blank](crate::Printout::is_blank).
    pub fn blank(input: &Path, frame: Option<u32>) -> Self {
        let when = frame.map(|number| format!(" in frame {number}")).unwrap_or_default();
        let hint = "the geometry may be out of view, beyond the near or far plane, facing away, or too small";
        Self::File(Error::new(input, format_args!("nothing was drawn{when}; {hint}")))
    }

    /// The warning as data, in the form that a shader's diagnostics have.
    pub fn reports(&self) -> Vec<Report> {
        match self {
            Self::File(error) => error.reports_as(Severity::Warning),
            Self::Shader(warnings) => reports_of(warnings),
        }
    }

    /// The whole message, starting with `warning`.
    pub fn render(&self, style: Style) -> String {
        match self {
            Self::File(error) => error.render_as(Level::WARNING, style),
            Self::Shader(warnings) => warnings.render(style),
        }
    }
}

/// As an [`Error`] prints.
impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) if !matches!(error.place, Place::Excerpt(_)) => error.fmt(formatter),
            _ => formatter.write_str(&self.render(Style::Plain)),
        }
    }
}
