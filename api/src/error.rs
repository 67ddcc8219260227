//! What can go wrong.

use crate::{Invocation, Type};
use qlpipe_lang::{Diagnostic, Sources, Style};
use qlpipe_raster::Error as Engine;
use std::fmt;
use std::path::PathBuf;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be made or drawn.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A shader's file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A shader is wrong, or does not suit what it is used with.
    #[error("{0}")]
    Source(SourceErrors),
    /// A shader stopped. What the targets hold is unspecified.
    #[error("{errors}")]
    Fault {
        /// The position of the draw or the dispatch in its pass.
        draw: usize,
        /// The pixel, vertex or compute invocation.
        invocation: Invocation,
        /// The cause, and its place in the source.
        errors: SourceErrors,
    },
    /// The shader declares no uniform of that name.
    #[error("the shader has no uniform `{name}`{hint}")]
    UnknownUniform {
        /// The name that was given.
        name: String,
        /// The nearest name, as the end of a sentence.
        hint: String,
    },
    /// A value does not have its uniform's type.
    #[error("`{path}` has type {expected}, but was given {found}")]
    UniformType {
        /// The uniform, or the part of it that differs.
        path: String,
        /// The declared type.
        expected: Type,
        /// What the value is.
        found: String,
    },
    /// An option, size, state or buffer cannot be used. The text says which, and why.
    #[error("{0}")]
    Invalid(String),
    /// One draw of a pass cannot be drawn, so none was.
    #[error("{}", located("draw", *draw, cause))]
    Draw {
        /// Its position in the pass.
        draw: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// One dispatch of a pass cannot be run, so none was.
    #[error("{}", located("dispatch", *dispatch, cause))]
    Dispatch {
        /// Its position in the pass.
        dispatch: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// There is not enough memory.
    #[error("{}", Engine::OutOfMemory(.0.clone()))]
    OutOfMemory(String),
    /// A host function panicked. What the targets hold is unspecified.
    #[error("{}", Engine::HostPanic { function: function.clone(), message: message.clone() })]
    HostPanic {
        /// The name that it was registered under.
        function: String,
        /// What it panicked with.
        message: String,
    },
    /// The pass's [`CancelToken`](crate::CancelToken) was used. What the targets hold is unspecified.
    #[error("{}", Engine::Cancelled)]
    Cancelled,
    /// Code could not be generated.
    #[error(transparent)]
    Jit(#[from] qlpipe_jit::Error),
}

/// Prefixes a cause with its draw or dispatch, unless it is a diagnostic, which has a place and must start its line.
fn located(kind: &str, index: usize, cause: &Error) -> String {
    if cause.source_errors().is_some() { cause.to_string() } else { format!("{kind} {index}: {cause}") }
}

impl From<Engine> for Error {
    fn from(error: Engine) -> Self {
        match error {
            Engine::Draw { draw, cause } => Self::Draw { draw, cause: Box::new((*cause).into()) },
            Engine::Dispatch { dispatch, cause } => Self::Dispatch { dispatch, cause: Box::new((*cause).into()) },
            Engine::HostPanic { function, message } => Self::HostPanic { function, message },
            Engine::OutOfMemory(what) => Self::OutOfMemory(what),
            Engine::Cancelled => Self::Cancelled,
            Engine::Invalid(_) | Engine::Fault { .. } => Self::Invalid(error.to_string()),
        }
    }
}

impl Error {
    /// The diagnostics, if the error has a place in a shader's source.
    pub fn source_errors(&self) -> Option<&SourceErrors> {
        match self {
            Self::Source(errors) | Self::Fault { errors, .. } => Some(errors),
            Self::Draw { cause, .. } | Self::Dispatch { cause, .. } => cause.source_errors(),
            _ => None,
        }
    }
}

impl From<qlpipe_spirv::source::Error> for Error {
    fn from(error: qlpipe_spirv::source::Error) -> Self {
        Self::Source(SourceErrors { sources: error.sources, diagnostics: vec![*error.diagnostic] })
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns an error show the source line.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Fails with [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Diagnostics, with the files that they point into.
#[derive(Clone, Debug)]
pub struct SourceErrors {
    /// The files.
    pub sources: Sources,
    /// The errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl SourceErrors {
    /// Each diagnostic with its lines of source.
    pub fn render(&self, style: Style) -> String {
        self.sources.render_all(&self.diagnostics, style).trim_end().to_owned()
    }
}

impl fmt::Display for SourceErrors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Style::Plain))
    }
}

/// The end of a sentence about an unknown name: the known one that is nearest if any is near, else all of them.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match qlpipe_lang::diagnostic::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; there is `{}`", known.join("`, `")),
    }
}
