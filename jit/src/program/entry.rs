//! The entry points for C: `main`, and each export under its plain name. Each runs in the floating-point mode that
//! rendering uses, so that a function gives the same bits in a program as in a shader.

use super::ModuleEmitter;
use crate::llvm::Val;
use crate::machine::FLOAT_CONTROL;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use inkwell::values::FunctionValue;
use qlpipe_mir::{FunctionId, Scalar};

pub(super) const MAIN: &str = "main";

impl<'c> ModuleEmitter<'_, 'c> {
    /// Defines `int main(void)`, which runs the program's on a large stack of its own.
    pub fn define_main(&self, main: FunctionId) {
        let (code, status) = (self.code, Some(Scalar::I32));
        let body = code.define("qlpipe.main", code.function_type([code.ty(Scalar::U64, 1)], status));
        body.set_linkage(Linkage::Internal);
        let results = self.call(main, code.val(Scalar::U64, body.get_params()[0]), &[], &[]);
        code.ret(Some(results.first().map_or_else(|| code.literal(0), |result| result.convert(Scalar::I32))));

        self.require_standard_floats(code.define(MAIN, code.function_type([], status)), &[], status);
        code.ret(code.call_named("qlpipe.start", &[body.as_global_value().as_pointer_value().into()], status));
    }

    /// Starts an entry point. If the caller has changed the floating-point mode, it sets the standard one, calls itself,
    /// and restores the caller's. LLVM moves arithmetic across a change of mode, but not out of a call.
    fn require_standard_floats(&self, entry: FunctionValue<'c>, arguments: &[Val<'c>], result: Option<Scalar>) {
        let mut bodies = self.module.functions.values().filter_map(|function| function.body.as_ref());
        let has_floats = bodies.any(|body| body.values.values().any(|ty| ty.is_float()));
        let Some(control) = FLOAT_CONTROL.filter(|_| has_floats) else { return };
        let code = self.code;
        entry.add_attribute(AttributeLoc::Function, code.attribute("noinline"));
        let [saved, standard] = [(); 2].map(|()| code.alloca(code.ty(Scalar::U32, 1)));
        code.call_named(control.store, &[saved.raw.into()], None);
        let is_changed = (saved.load(Scalar::U32, 1) & control.mode_bits).not_equals(control.standard);
        let (switch, body) = (code.block("switch_float_mode"), code.block("body"));
        code.mark_unlikely(code.branch(is_changed, switch, body));
        code.enter(switch);
        standard.store(code.literal(control.standard));
        code.call_named(control.load, &[standard.raw.into()], None);
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.raw).collect();
        let returned = code.call_named(&entry.get_name().to_string_lossy(), &arguments, result);
        code.call_named(control.load, &[saved.raw.into()], None);
        code.ret(returned);
        code.enter(body);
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
        self.require_standard_floats(export, &arguments, signature.results.first().copied());
        let stack_limit =
            self.frames.of(id).reaches_guard.then(|| code.call_named("qlpipe.stack_limit", &[], Some(Scalar::U64)));
        let results = self.call(id, stack_limit.flatten().unwrap_or_else(|| code.literal(0u64)), &arguments, &[]);
        code.ret(results.first().map(|result| result.canonical()));
    }
}
