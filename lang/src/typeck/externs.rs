//! The rules for functions that cross to or from C: the ABI, the types, and one signature for each symbol.

use foldhash::HashMap;

use super::{Checker, Signature};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Abi, Function, FunctionRef};
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn check_abi(&mut self, Abi { name, span }: &Abi) {
        if name != "c" {
            let error = Diagnostic::error(Code::UnsupportedAbi, *span, format!("unsupported ABI \"{name}\""));
            self.report(error.with_help("the only ABI is \"c\", in lower case"));
        }
    }

    pub(super) fn check_extern(&mut self, id: FunctionRef, function: &Function, signature: &Signature) {
        let problem = if self.parent(id).is_some() {
            Some("a method cannot be `extern`")
        } else if !signature.generics.is_empty() {
            Some("an `extern` function cannot be generic")
        } else if function.body.is_some() && matches!(id, FunctionRef::ExternBlockMember { .. }) {
            Some("a function in an `extern` block cannot have a body")
        } else {
            None
        };
        if let Some(message) = problem {
            self.error(Code::Extern, function.name.span, message);
            return;
        }
        let parameters = function.parameters.iter().map(|parameter| parameter.ty).zip(&signature.parameters);
        let result = Some(&signature.result).filter(|result| !result.is_void() && **result != Ty::Never);
        for (written, ty) in parameters.chain(result.map(|result| (function.result, result))) {
            if let Some(written) = written.filter(|_| !matches!(ty, Ty::Scalar(_)) && !self.table.has_error(ty)) {
                let message = format!("{} cannot cross to or from C", self.show(ty));
                let error = Diagnostic::error(Code::Extern, self.module.types[written].span, message);
                self.report(error.with_help("only numbers and `Bool` can; pass the parts one by one"));
            }
        }
    }

    /// Each file has its own namespace, but C symbols are shared by all.
    pub(super) fn check_symbols(&mut self) {
        let module = self.module;
        let mut symbols = HashMap::<&str, FunctionRef>::default();
        for id in self.reachable_items().into_iter().flat_map(|item| module.functions_of(item)) {
            let function = module.function(id);
            if function.abi.is_none() {
                continue;
            }
            self.typing.interface.exports.extend(function.body.map(|_| id));
            let Some(earlier) = symbols.insert(&function.name.text, id) else { continue };
            let (first, signatures) = (module.function(earlier), &self.typing.signatures);
            let types = |id| signatures[id].parameters.iter().chain([&signatures[id].result]);
            let message = if first.name.span.file == function.name.span.file {
                continue;
            } else if first.body.is_some() || function.body.is_some() {
                format!("the C symbol `{}` is defined in one file and declared again in another", function.name)
            } else if types(&earlier).ne(types(&id)) {
                format!("the C symbol `{}` is declared with two signatures", function.name)
            } else {
                continue;
            };
            self.report(
                Diagnostic::error(Code::Extern, function.header, message)
                    .with_related(first.header, "also declared here"),
            );
        }
    }
}
