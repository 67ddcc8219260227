//! The ways in from C: `main`, and each export under its plain name.

use super::ModuleEmitter;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use qlpipe_mir::{FunctionId, Scalar};

pub(super) const MAIN: &str = "main";

impl ModuleEmitter<'_, '_> {
    /// Defines `int main(void)`, which runs the program's on a large stack of its own.
    pub fn define_main(&self, main: FunctionId) {
        let (code, status) = (self.code, Some(Scalar::I32));
        let body = code.define("qlpipe.main", code.function_type([code.ty(Scalar::U64, 1)], status));
        body.set_linkage(Linkage::Internal);
        let results = self.call(main, code.val(Scalar::U64, body.get_params()[0]), &[], &[]);
        code.ret(Some(results.first().map_or_else(|| code.literal(0), |result| result.convert(Scalar::I32))));

        code.define(MAIN, code.function_type([], status));
        code.ret(code.call_named("qlpipe.start", &[body.as_global_value().as_pointer_value().into()], status));
    }

    pub fn export(&self, id: FunctionId) {
        let (code, function) = (self.code, &self.module.functions[id]);
        let signature = &function.signature;
        let export = code.define(&function.name, code.c_type(signature));
        for &narrow in signature.results.iter().filter(|result| result.bits() < 32) {
            export.add_attribute(AttributeLoc::Return, code.widening(narrow));
        }
        let parameters = signature.parameters.iter().zip(export.get_param_iter());
        let arguments: Vec<_> = parameters.map(|(&ty, raw)| code.val(ty, raw)).collect();
        let stack_limit =
            self.frames.of(id).reaches_guard.then(|| code.call_named("qlpipe.stack_limit", &[], Some(Scalar::U64)));
        let results = self.call(id, stack_limit.flatten().unwrap_or_else(|| code.literal(0u64)), &arguments, &[]);
        code.ret(results.first().map(|result| result.canonical()));
    }
}
