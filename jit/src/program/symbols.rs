//! Where a program's imports are found, and which C symbols it cannot take for itself.

use super::{entry, exports, imports, runtime};
use crate::{Error, Library};
use qlpipe_mir::{Function, Module, Program};
use std::ffi::c_void;
use std::ptr::NonNull;

/// The functions that a program can import: those of some libraries in order, and then the C library's.
#[derive(Debug)]
pub struct Symbols(Vec<Library>);

impl Symbols {
    /// These libraries, and the C library with its maths.
    pub fn new(libraries: impl IntoIterator<Item = Library>) -> Self {
        Self(libraries.into_iter().chain(Library::system()).collect())
    }

    pub(super) fn function(&self, name: &str) -> Option<NonNull<c_void>> {
        self.0.iter().find_map(|library| library.function(name))
    }

    /// The imports that no library defines.
    pub fn undefined<'a>(&self, module: &'a Module) -> impl Iterator<Item = &'a Function> {
        imports(module).map(|(_, function)| function).filter(|function| self.function(&function.name).is_none())
    }

    /// The error for one of the [`undefined`](Self::undefined) imports.
    pub fn undefined_error(&self, function: &Function) -> Error {
        let (name, known) = (&function.name, self.0.iter().flat_map(Library::functions).map(|(name, _)| name));
        let hint = qlpipe_mir::diagnostic::nearest(name, known).map(|near| format!("; did you mean `{near}`?"));
        let message = format!("no library defines the function `{name}`{}", hint.unwrap_or_default());
        Error::Symbol { message, span: function.span }
    }

    /// Fails unless every import is defined.
    pub fn check(&self, module: &Module) -> Result<(), Error> {
        self.undefined(module).next().map_or(Ok(()), |function| Err(self.undefined_error(function)))
    }
}

/// Fails if the program would take over a symbol that its own start, printing or faults depend on.
pub(super) fn check_reserved(program: &Program) -> Result<(), Error> {
    let refuse = |function: &Function, reason| {
        Err(Error::Symbol { message: format!("the C symbol `{}` {reason}", function.name), span: function.span })
    };
    for (id, function) in imports(&program.module).chain(exports(&program.module)) {
        if function.name == entry::MAIN && program.main.is_some_and(|main| main != id) {
            return refuse(function, "is this program's entry point already");
        }
        if function.body.is_some() && runtime::c_functions().any(|name| name == function.name) {
            return refuse(function, "cannot be exported, because programs rely on the C library's");
        }
    }
    Ok(())
}
