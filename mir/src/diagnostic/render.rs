//! A diagnostic as text for people, and as plain data for tools.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Label, Severity};
use crate::source::{FileId, Position, Sources};

/// A longer line is not quoted.
const MAX_QUOTED_LINE: usize = 4096;

/// How rendered text looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Text alone.
    Plain,
    /// With a terminal's colour codes.
    Colored,
}

/// A diagnostic that needs no [`Sources`] to be understood, ready to be serialised.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Report {
    /// Whether it stops the compilation.
    pub severity: Severity,
    /// The [name](super::Code::name) of its kind.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// The file of the primary label.
    pub path: String,
    /// Its line, from 1.
    pub line: u32,
    /// Its column in characters, from 1.
    pub column: u32,
    /// The primary label, and then any secondary ones. There is always one.
    pub labels: Vec<ReportLabel>,
    /// What to do about it.
    pub help: Option<String>,
    /// The whole of it as plain text.
    pub rendered: String,
}

/// A [`Label`] within a [`Report`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ReportLabel {
    /// The file.
    pub path: String,
    /// The first character.
    pub start: Position,
    /// The place after the last character.
    pub end: Position,
    /// The message, which may be empty.
    pub message: String,
}

impl Sources {
    /// The diagnostic with its source lines, which contains `path:line:column` and has no final line end.
    pub fn render(&self, diagnostic: &Diagnostic, style: Style) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut files: Vec<FileId> = Vec::new();
        for label in &diagnostic.labels {
            if !files.contains(&label.span.file) {
                files.push(label.span.file);
            }
        }
        let snippets = files.into_iter().map(|file| self.excerpt(file, &diagnostic.labels));
        let group = level
            .primary_title(&diagnostic.message)
            .id(diagnostic.code.name())
            .elements(snippets)
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        match style {
            Style::Plain => Renderer::plain().render(&[group]),
            Style::Colored => Renderer::styled().render(&[group]),
        }
    }

    /// The lines of one file that have labels, or else just the place of the first.
    fn excerpt<'a>(&'a self, file: FileId, labels: &'a [Label]) -> Element<'a> {
        let own = labels.iter().enumerate().filter(move |(_, label)| label.span.file == file);
        let (source, mut ends) = (self.file(file), own.clone().flat_map(|(_, it)| [it.span.start, it.span.end]));
        let (path, place) = (source.path().to_string_lossy(), ends.clone().next().unwrap_or(0));
        let (first, last) = (ends.clone().fold(place, u32::min), ends.clone().fold(place, u32::max));
        if ends.any(|end| source.line_around(end).len() > MAX_QUOTED_LINE) {
            let Position { line, column } = source.position(place);
            return Origin::path(path).line(line as usize).char_column(column as usize).into();
        }
        let (start, end) = (source.line_around(first).start, source.line_around(last).end);
        let annotations = own.map(|(index, Label { span, message })| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(span.start as usize - start..span.end as usize - start)
                .label(Some(message).filter(|message| !message.is_empty()))
        });
        let snippet = Snippet::source(&source.text()[start..end]).line_start(source.position(first).line as usize);
        snippet.path(path).annotations(annotations).into()
    }

    /// Several diagnostics, with an empty line between them.
    pub fn render_all(&self, diagnostics: &[Diagnostic], style: Style) -> String {
        diagnostics.iter().map(|diagnostic| self.render(diagnostic, style)).collect::<Vec<_>>().join("\n\n")
    }

    /// The diagnostic with its spans turned into paths, lines and columns.
    pub fn report(&self, diagnostic: &Diagnostic) -> Report {
        let place = |Label { span, message }: &Label| {
            let file = self.file(span.file);
            let path = file.path().display().to_string();
            ReportLabel {
                path,
                start: file.position(span.start),
                end: file.position(span.end),
                message: message.clone(),
            }
        };
        let location = self.location(diagnostic.span());
        Report {
            severity: diagnostic.severity,
            code: diagnostic.code.name(),
            message: diagnostic.message.clone(),
            path: location.path.display().to_string(),
            line: location.line,
            column: location.column,
            labels: diagnostic.labels.iter().map(place).collect(),
            help: diagnostic.help.clone(),
            rendered: self.render(diagnostic, Style::Plain),
        }
    }
}
