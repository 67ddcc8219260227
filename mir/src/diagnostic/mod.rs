//! Errors and warnings as data. [`Sources`](crate::source::Sources) turns one into text or a [`Report`].

mod render;

pub use render::{Report, ReportLabel, Style};

use crate::source::Span;

/// Whether a diagnostic stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The code cannot run.
    Error,
    /// The code runs, but perhaps not as meant.
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// The kind of a diagnostic, for tools and tests.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// The name that is shown in brackets after `error` or `warning`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    Syntax "syntax" "The input is not well formed.",
    Unsupported "unsupported" "A part of the language that qlpipe does not implement.",
    Limit "limit" "Something is too large or too deeply nested.",
    Import "import" "A `use` names a file that cannot be read.",
    UnknownName "unknown-name" "Nothing of that name is in scope.",
    Duplicate "duplicate" "A name is defined or given twice.",
    Private "private" "An item of another file is not `pub`.",
    WrongKind "wrong-kind" "A name is of the wrong kind, such as a type where a value is expected.",
    Cycle "cycle" "Something is defined in terms of itself.",
    TypeMismatch "type-mismatch" "A value is not of the type that its place demands.",
    CannotInfer "cannot-infer" "A type must be written out.",
    LiteralRange "literal-range" "A literal does not fit its type.",
    Operator "operator" "An operator, cast, index or loop does not apply to a type.",
    Arguments "arguments" "Arguments do not match the parameters.",
    UnknownMember "unknown-member" "A type has no such field, method or variant.",
    MissingField "missing-field" "A literal or pattern leaves a field out.",
    Ambiguous "ambiguous" "Several methods or implementations fit.",
    Immutable "immutable" "The target of an assignment cannot change.",
    NotConstant "not-constant" "A value must be known before the run, and is not.",
    ControlFlow "control-flow" "A `break`, `continue` or `return` has nowhere to go.",
    Pattern "pattern" "A pattern cannot be used there.",
    NonExhaustive "non-exhaustive" "A `match` may have no arm for some value.",
    Trait "trait" "A bound does not hold, or an `impl` differs from its trait.",
    Declaration "declaration" "An item lacks a part that it needs, or has one that it cannot have.",
    UnsupportedAbi "unsupported-abi" "An ABI other than `\"c\"`.",
    Extern "extern" "A function cannot cross to or from C, or nothing provides it.",
    Attribute "attribute" "An attribute is unknown or out of place.",
    Stage "stage" "The stages or uniforms of a shader do not make a pipeline.",
    EntryPoint "entry-point" "There is no `main` or stage to run, or it has the wrong form.",
    Recursion "recursion" "A shader reaches itself, or a closure would contain itself.",
    Scene "scene" "A scene file, or a file that it names, is wrong.",
    Fault "fault" "A run stopped.",
}

/// A message attached to a range of source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The range.
    pub span: Span,
    /// The message, which may be empty.
    pub message: String,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the compilation.
    pub severity: Severity,
    /// Its kind.
    pub code: Code,
    /// What is wrong, in one line.
    pub message: String,
    /// The primary label, and then any secondary ones. There is always one.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Longer names are skipped, because the edit distance takes quadratic time.
    const MAX_LENGTH: usize = 64;
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    let (wanted, tolerance) = (plain(name), (name.chars().count() + 1) / 3);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().max(name.len()) <= MAX_LENGTH)
        .map(|candidate| (strsim::osa_distance(&wanted, &plain(candidate)), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|&(distance, candidate)| (distance, strsim::osa_distance(name, candidate), candidate))
        .map(|(_, candidate)| candidate)
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Self {
        let labels = vec![Label { span, message: String::new() }];
        Self { severity: Severity::Error, code, message: message.into(), labels, help: None }
    }

    /// A warning at `span`.
    pub fn warning(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    /// Sets the message of the primary label.
    pub fn with_label(mut self, message: impl Into<String>) -> Self {
        self.labels[0].message = message.into();
        self
    }

    /// Adds a secondary label.
    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    /// Sets the help text.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the candidate that `name` is most likely a misspelling of, if any is close.
    pub fn with_suggestion<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(candidate) => self.with_help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    /// The span of the primary label.
    pub fn span(&self) -> Span {
        self.labels[0].span
    }

    /// Whether it stops the compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
