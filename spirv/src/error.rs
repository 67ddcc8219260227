//! Why an instruction cannot be translated. The translator adds which instruction it was at.

use qlpipe_mir::diagnostic::Code;

#[derive(Debug)]
pub(crate) struct Error {
    pub code: Code,
    pub message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The module breaks a rule of SPIR-V.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error { code: Code::Syntax, message: message.into() }
}

/// The module may be valid, but needs a feature that qlpipe lacks.
pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
    Error { code: Code::Unsupported, message: format!("{what} is not supported") }
}

pub(crate) fn too_large(message: impl Into<String>) -> Error {
    Error { code: Code::Limit, message: message.into() }
}

/// Checks a rule about the types of an instruction's operands and result.
pub(crate) fn check_types(holds: bool) -> Result {
    if holds { Ok(()) } else { Err(type_mismatch()) }
}

pub(crate) fn type_mismatch() -> Error {
    Error { code: Code::TypeMismatch, message: "an operand or the result has the wrong type".into() }
}
