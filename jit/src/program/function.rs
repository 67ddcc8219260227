//! One function of a program, and the convention by which functions call each other.
//!
//! A function takes the lowest address of the stack, its scalars, and the address of each array parameter and result.
//! It returns a single scalar result, and stores several at one more address.

use super::ModuleEmitter;
use crate::emit::{Runtime, emit_function, stored_type};
use crate::llvm::{Ptr, Val};
use crate::opt::{Array, Graph, Inst};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use inkwell::types::BasicType;
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{FaultId, FormatId, FunctionId, Scalar};

/// What a guarded call leaves free, for the C functions that the callee calls and for reporting a fault.
const RESERVE_BYTES: u64 = 48 << 10;
/// A function that prints more scalars than this in one line is not optimised. Each is a load and a call, and LLVM's
/// time grows with the square of their number.
const LONG_LINE: usize = 2048;
/// The same goes for one with more operations than this, unless a level was asked for.
const LONG_FUNCTION: u64 = 16_000;
const RESULT_BYTES: usize = size_of::<u64>();

/// A function while its body is emitted.
struct FunctionEmitter<'u, 'a, 'c> {
    emitter: &'u ModuleEmitter<'a, 'c>,
    stack_limit: Val<'c>,
    arrays: Arena<Array, Ptr<'c>>,
}

fn single_result(results: &[Scalar]) -> Option<Scalar> {
    results.first().copied().filter(|_| results.len() == 1)
}

impl<'c> ModuleEmitter<'_, 'c> {
    /// No C symbol has a dot, and the handle tells apart functions that share a label.
    pub fn symbol(&self, id: FunctionId) -> String {
        let label = self.module.functions[id].name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        format!("ql.{}.{}", label.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("."), id.index())
    }

    pub fn define(&self, id: FunctionId, graph: Graph) {
        let (code, signature) = (self.code, &self.module.functions[id].signature);
        let scalars = [Scalar::U64].iter().chain(&signature.parameters);
        let addresses = graph.borrowed.len() + usize::from(signature.results.len() > 1);
        let types = scalars.clone().map(|&ty| code.ty(ty, 1)).chain(vec![code.pointer_type(); addresses]);
        let function = code.define(&self.symbol(id), code.function_type(types, single_result(&signature.results)));
        function.set_linkage(Linkage::Internal);
        // As a loop, runaway recursion would hang at one optimisation level and fault at another.
        let no_tail_calls = code.context.create_string_attribute("disable-tail-calls", "true");
        function.add_attribute(AttributeLoc::Function, no_tail_calls);
        let prints_much = graph.body.any_inst(|inst| matches!(inst, Inst::Print(_, line) if line.len() > LONG_LINE));
        let is_too_slow = prints_much || !self.has_chosen_level && self.frames.of(id).nodes > LONG_FUNCTION;
        if is_too_slow {
            function.add_attribute(AttributeLoc::Function, code.attribute("optnone"));
        }
        if is_too_slow || self.frames.of(id).is_guarded {
            function.add_attribute(AttributeLoc::Function, code.attribute("noinline"));
        }

        let mut parameters = function.get_param_iter();
        let scalars: Vec<_> = scalars.zip(&mut parameters).map(|(&ty, raw)| code.val(ty, raw)).collect();
        scalars[0].raw.set_name("stack_limit");
        let addresses: Vec<_> = parameters.map(|raw| Ptr { code, raw: raw.into_pointer_value() }).collect();
        let arrays = graph.arrays.iter().map(|(array, shape)| {
            let element = code.ty(stored_type(shape.element), 1);
            let borrowed = graph.borrowed.iter().position(|&own| own == array);
            borrowed.map_or_else(|| code.alloca(element.array_type(shape.len)), |position| addresses[position])
        });
        let function_emitter = FunctionEmitter { emitter: self, stack_limit: scalars[0], arrays: arrays.collect() };

        let results = emit_function(code, self.module, graph, &scalars[1..], &function_emitter);
        match results[..] {
            _ if results.len() < signature.results.len() => code.unreachable(),
            [] | [_] => code.ret(results.first().copied()),
            _ => {
                let slots = addresses[addresses.len() - 1];
                for (position, result) in results.iter().enumerate() {
                    slots.at(position * RESULT_BYTES).store(result.widen_bits());
                }
                code.ret(None);
            }
        }
    }

    /// Calls a function that has a body.
    pub fn call(
        &self,
        id: FunctionId,
        stack_limit: Val<'c>,
        arguments: &[Val<'c>],
        arrays: &[Ptr<'c>],
    ) -> Vec<Val<'c>> {
        let (code, function, frame) = (self.code, &self.module.functions[id], self.frames.of(id));
        if frame.is_guarded {
            // On a stack that is not the thread's own, such as a coroutine's, this is huge and nothing is checked.
            let room = code.stack_pointer() - stack_limit;
            let message = "calls nest too deeply, or their arrays are too large for the stack";
            self.runtime.fail_if(room.less(frame.bytes + RESERVE_BYTES), message, function.span);
        }
        let results = &function.signature.results;
        let slots = (results.len() > 1).then(|| code.alloca(code.ty(Scalar::U64, 1).array_type(results.len() as u32)));
        let scalars = [stack_limit].into_iter().chain(arguments.iter().copied()).map(|scalar| scalar.raw);
        let all: Vec<_> = scalars.chain(arrays.iter().chain(&slots).map(|address| address.raw.into())).collect();
        let returned = code.call_named(&self.symbol(id), &all, single_result(results));
        let Some(slots) = slots else { return Vec::from_iter(returned) };
        let load = |(position, &ty)| slots.at(position * RESULT_BYTES).load(Scalar::U64, 1).narrow_bits(ty);
        results.iter().enumerate().map(load).collect()
    }
}

impl<'c> Runtime<'c> for FunctionEmitter<'_, '_, 'c> {
    fn array(&self, array: Array) -> Ptr<'c> {
        self.arrays[array]
    }

    fn check(&self, holds: Val<'c>, fault: FaultId) {
        let fault = &self.emitter.module.faults[fault];
        self.emitter.runtime.fail_if(!holds, &fault.kind.to_string(), fault.span);
    }

    fn print(&self, format: FormatId, arguments: &[Val<'c>]) {
        self.emitter.runtime.print(&self.emitter.module.formats[format], arguments);
    }

    fn call(&self, id: FunctionId, arguments: &[Val<'c>], arrays: &[Array]) -> Vec<Val<'c>> {
        let function = &self.emitter.module.functions[id];
        if function.body.is_some() {
            let arrays: Vec<_> = arrays.iter().map(|&array| self.arrays[array]).collect();
            return self.emitter.call(id, self.stack_limit, arguments, &arrays);
        }
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.canonical()).collect();
        Vec::from_iter(self.emitter.code.call_c(&function.name, &function.signature, &arguments))
    }
}
