//! What a module of several functions needs beyond a kernel: calls by name, strings, and IR that is written by hand.

use super::{Built, Code, Lanes, Ptr, Val};
use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, InstructionOpcode};
use qlpipe_mir::Scalar;

impl<'c> Code<'c> {
    pub fn function_type(
        &self,
        parameters: impl IntoIterator<Item = BasicTypeEnum<'c>>,
        result: Option<Scalar>,
    ) -> FunctionType<'c> {
        let parameters: Vec<BasicMetadataTypeEnum<'c>> = parameters.into_iter().map(Into::into).collect();
        match result {
            Some(result) => self.ty(result, 1).fn_type(&parameters, false),
            None => self.context.void_type().fn_type(&parameters, false),
        }
    }

    /// Calls a function of this module, which may be defined later.
    pub fn call_named(
        &'c self,
        name: &str,
        arguments: &[BasicValueEnum<'c>],
        result: Option<Scalar>,
    ) -> Option<Val<'c>> {
        let function = self.module.get_function(name).unwrap_or_else(|| {
            let ty = self.function_type(arguments.iter().map(BasicValueEnum::get_type), result);
            self.module.add_function(name, ty, None)
        });
        let arguments: Vec<BasicMetadataValueEnum<'c>> = arguments.iter().map(|&argument| argument.into()).collect();
        let call = self.builder.build_call(function, &arguments, "").built();
        Some(self.val(result?, call.try_as_basic_value().basic()?))
    }

    /// Calls a private function of a pointer and `arguments`, whose results are shaped like `models`. The first call
    /// from each function defines it, with what `body` emits for its parameters.
    pub fn call_local(
        &'c self,
        name: &str,
        pointer: Ptr<'c>,
        arguments: &[Lanes<'c>],
        models: &[Lanes<'c>],
        body: impl FnOnce(Ptr<'c>, &[Lanes<'c>]) -> Vec<Lanes<'c>>,
    ) -> Vec<Lanes<'c>> {
        let flatten = |values: &[Lanes<'c>]| values.iter().flat_map(Lanes::parts).map(|it| it.raw).collect::<Vec<_>>();
        let reshape = |shapes: &[Lanes<'c>], raw: &mut dyn Iterator<Item = BasicValueEnum<'c>>| -> Vec<Lanes<'c>> {
            shapes.iter().map(|shape| shape.map(|part| part.with(raw.next().expect("each part has a value")))).collect()
        };
        let raw: Vec<_> = [pointer.raw.into()].into_iter().chain(flatten(arguments)).collect();
        let here = self.builder.get_insert_block().expect("the builder is in a block");
        let name = format!("{} {name}", self.function().get_name().to_string_lossy());
        let result_types: Vec<_> = flatten(models).iter().map(BasicValueEnum::get_type).collect();
        let function = self.module.get_function(&name).unwrap_or_else(|| {
            let parameters: Vec<BasicMetadataTypeEnum<'c>> = raw.iter().map(|it| it.get_type().into()).collect();
            let function =
                self.define(&name, self.context.struct_type(&result_types, false).fn_type(&parameters, false));
            function.set_linkage(Linkage::Internal);
            function.add_attribute(AttributeLoc::Function, self.attribute("noinline"));
            self.align_stack(function);
            let mut parameters = function.get_param_iter();
            let raw = parameters.next().expect("the pointer is first").into_pointer_value();
            let results = body(Ptr { code: self, raw }, &reshape(arguments, &mut parameters));
            let fitted = results
                .iter()
                .zip(models)
                .map(|(result, model)| Lanes::combine([result, model], |[it, model]| it.splat(model.lanes())));
            self.builder.build_aggregate_return(&flatten(&fitted.collect::<Vec<_>>())).built();
            self.builder.position_at_end(here);
            function
        });
        let returned = self.call(function, &raw).into_struct_value();
        let field = |position| self.builder.build_extract_value(returned, position, "").built();
        reshape(models, &mut (0..result_types.len() as u32).map(field))
    }

    /// The address of a C string.
    pub fn string(&'c self, text: &str) -> Ptr<'c> {
        let contents = self.context.const_string(text.as_bytes(), true);
        let global = self.module.add_global(contents.get_type(), None, "qlpipe.text");
        global.set_initializer(&contents);
        global.set_constant(true);
        global.set_unnamed_addr(true);
        global.set_linkage(Linkage::Private);
        Ptr { code: self, raw: global.as_pointer_value() }
    }

    /// The end of this function's frame, as a `U64`.
    pub fn stack_pointer(&'c self) -> Val<'c> {
        const NAME: &str = "llvm.stacksave";
        // It takes the pointer's type as an overload from LLVM 18 on.
        let overload = Intrinsic::find(NAME).filter(Intrinsic::is_overloaded).map(|_| self.pointer_type());
        let pointer = self.val(Scalar::U64, self.call(self.declare_intrinsic(NAME, overload.as_slice()), &[]));
        pointer.with(pointer.cast(InstructionOpcode::PtrToInt, self.ty(Scalar::U64, 1)))
    }

    /// Adds those `linkonce` definitions of some IR text that the module calls, and hides them from other objects.
    pub fn link_in(&self, text: &str) {
        let text = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "runtime");
        let library = self.context.create_module_from_ir(text).expect("every supported LLVM reads the IR");
        library.set_triple(&self.module.get_triple());
        library.set_data_layout(&self.module.get_data_layout());
        self.module.link_in_module(library).expect("no C symbol has the name of one of its definitions");
        for function in self.module.get_functions().filter(|function| function.get_linkage() == Linkage::LinkOnceAny) {
            function.set_linkage(Linkage::Internal);
        }
    }
}
