//! Collecting the diagnostics of one analysis, up to a limit, and the phrases that their messages share.

use std::ops::{Deref, DerefMut};

use qlpipe_mir::source::Span;

pub use qlpipe_mir::diagnostic::{Code, Diagnostic, Label, Report, ReportLabel, Severity, Style, nearest};

/// A number and its noun, as in "1 field" and "2 fields".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Names in backquotes, as in "`a`, `b` and `c`".
pub(crate) fn enumerate(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [most @ .., last] => format!("`{}` and `{last}`", most.join("`, `")),
    }
}

/// An error for a part of Qlang that qlpipe leaves out. `what` ends in "is" or "are".
pub(crate) fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, span, format!("{what} not supported"))
        .with_label("qlpipe implements the part of Qlang that needs no heap")
}

/// How many diagnostics are shown.
const MAX_SHOWN: usize = 100;
/// How many errors, and how many warnings, are kept. The first of them by position are shown.
const MAX_KEPT: usize = 1000;

/// Derefs to the kept diagnostics, in the order of reporting.
#[derive(Default)]
pub(crate) struct Diagnostics {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    is_closed: bool,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= MAX_KEPT && !self.is_closed {
            self.kept.push(diagnostic);
        }
    }

    pub fn extend(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }

    /// Adds a fatal error, after which all diagnostics are dropped.
    pub fn close_with(&mut self, error: Diagnostic) {
        self.push(error);
        self.is_closed = true;
    }

    /// How many errors have been reported, kept or not.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further errors are dropped, so that there is no use in looking for them.
    pub fn is_full(&self) -> bool {
        self.is_closed || self.errors >= MAX_KEPT
    }

    /// Whether another diagnostic is likely to be shown, and so is worth the search for a suggestion.
    pub fn has_room(&self) -> bool {
        self.kept.len() <= MAX_SHOWN
    }

    /// The diagnostics to show, in order of file and position.
    pub fn into_sorted(self) -> Vec<Diagnostic> {
        let place = |diagnostic: &Diagnostic| (diagnostic.span().file, diagnostic.span().start);
        let mut shown = self.kept;
        shown.sort_by_key(place);
        shown.dedup();
        if shown.len() > MAX_SHOWN {
            shown.sort_by_key(|diagnostic| !diagnostic.is_error());
            let rest = shown.split_off(MAX_SHOWN);
            shown.sort_by_key(place);
            let qualifier = if self.errors.max(self.warnings) >= MAX_KEPT { "at least " } else { "" };
            let message = format!("{qualifier}{} more diagnostics are not shown", rest.len());
            shown.push(Diagnostic::warning(Code::Limit, rest[0].span(), message));
        }
        shown
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.kept
    }
}

impl DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.kept
    }
}
