//! Finds `main` and the tests of the analysed file, and checks their signatures.

use qlpipe_mir::arena::Handle;

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::FunctionRef;
use crate::ty::Ty;

impl Checker<'_> {
    /// Whether a function can be started from outside the language.
    pub(super) fn can_be_entry(&self, id: FunctionRef) -> bool {
        let function = self.module.function(id);
        function.body.is_some() && function.generics.parameters.is_empty() && self.parent(id).is_none()
    }

    pub(super) fn check_main_or_test(&mut self, id: FunctionRef, is_stage: bool) {
        let function = self.module.function(id);
        let signature = &self.typing.signatures[&id];
        let in_root = function.name.span.file.index() == 0;
        let gives_nothing = signature.result.is_void() || matches!(signature.result, Ty::Never | Ty::Error);
        let gives_status = matches!(signature.result, Ty::Scalar(primitive) if primitive.scalar().is_integer());
        let takes_nothing = signature.parameters.is_empty() && self.can_be_entry(id);
        if function.attribute("test").is_some() {
            if takes_nothing && gives_nothing {
                self.typing.interface.tests.extend(in_root.then_some(id));
            } else if self.can_be_entry(id) {
                let error = Diagnostic::error(
                    Code::EntryPoint,
                    function.header,
                    "a `@test` function takes and returns nothing",
                );
                self.report(error.with_help("state what should hold with `assert`"));
            }
        } else if function.name.text == "main" && in_root && !is_stage && self.parent(id).is_none() {
            if takes_nothing && (gives_nothing || gives_status) {
                self.typing.interface.main = Some(id);
            } else if function.body.is_some() {
                self.error(Code::EntryPoint, function.header, "`main` takes nothing, and returns `Int` or nothing");
            }
        }
    }
}
