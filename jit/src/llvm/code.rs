//! The module being generated: its types, functions, blocks and variables.

use super::{Built, Ptr, Val};
use crate::Machine;
use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::{Linkage, Module};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType, VectorType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, BasicValueEnum, FunctionValue, InstructionValue, PointerValue,
};
use qlpipe_mir::{Literal, Scalar, Signature};

/// An intrinsic that leaves a label in the machine code.
pub(super) const LABEL: &str = "llvm.codeview.annotation";

/// A module, and the point in it where instructions are added.
pub(crate) struct Code<'c> {
    pub context: &'c Context,
    pub module: &'c Module<'c>,
    pub builder: &'c Builder<'c>,
    pub machine: Machine,
    /// Whether short code matters more than fast code.
    pub is_unoptimized: bool,
}

pub(crate) type Ir<'c> = &'c Code<'c>;
pub(crate) type Block<'c> = BasicBlock<'c>;

impl<'c> Code<'c> {
    /// The type of a scalar, or of a vector with that many lanes.
    pub fn ty(&self, scalar: Scalar, lanes: usize) -> BasicTypeEnum<'c> {
        let context = self.context;
        let element: BasicTypeEnum<'c> = match scalar {
            Scalar::Bool if lanes > 1 && !self.machine.has_mask_registers() => context.i32_type().into(),
            Scalar::Bool => context.bool_type().into(),
            Scalar::I8 | Scalar::U8 => context.i8_type().into(),
            Scalar::I16 | Scalar::U16 | Scalar::F16 => context.i16_type().into(),
            Scalar::I32 | Scalar::U32 => context.i32_type().into(),
            Scalar::I64 | Scalar::U64 => context.i64_type().into(),
            Scalar::F32 => context.f32_type().into(),
            Scalar::F64 => context.f64_type().into(),
        };
        match element {
            _ if lanes == 1 => element,
            BasicTypeEnum::FloatType(float) => float.vec_type(lanes as u32).into(),
            _ => element.into_int_type().vec_type(lanes as u32).into(),
        }
    }

    pub fn pointer_type(&self) -> BasicTypeEnum<'c> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    pub fn val(&'c self, ty: Scalar, raw: impl BasicValue<'c>) -> Val<'c> {
        Val { code: self, ty, raw: raw.as_basic_value_enum() }
    }

    pub fn literal(&'c self, literal: impl Into<Literal>) -> Val<'c> {
        let literal = literal.into();
        let (ty, integer) = (literal.ty(), self.ty(literal.ty().unsigned(), 1).into_int_type());
        self.val(ty.unsigned(), integer.const_int(literal.bits(), false)).bitcast(ty)
    }

    pub fn zero(&'c self, ty: Scalar, lanes: usize) -> Val<'c> {
        self.val(ty, self.ty(ty, lanes).const_zero())
    }

    /// A constant vector.
    pub fn vector<T: Into<Literal>>(&'c self, lanes: impl IntoIterator<Item = T>) -> Val<'c> {
        let lanes: Vec<_> = lanes.into_iter().map(|lane| self.literal(lane)).collect();
        self.val(lanes[0].ty, VectorType::const_vector(&lanes.iter().map(|lane| lane.raw).collect::<Vec<_>>()))
    }

    /// The address of constant words. Each name is defined once.
    pub fn table(&'c self, name: &str, words: &[u32]) -> Ptr<'c> {
        let global = self.module.get_global(name).unwrap_or_else(|| {
            let word = self.context.i32_type();
            let contents =
                word.const_array(&words.iter().map(|&bits| word.const_int(bits.into(), false)).collect::<Vec<_>>());
            let global = self.module.add_global(contents.get_type(), None, name);
            global.set_initializer(&contents);
            global.set_constant(true);
            global.set_linkage(Linkage::Private);
            global
        });
        Ptr { code: self, raw: global.as_pointer_value() }
    }

    pub fn attribute(&self, name: &str) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0)
    }

    /// Defines a function for the machine, which may have been called already, and moves to its start.
    pub fn define(&self, name: &str, ty: FunctionType<'c>) -> FunctionValue<'c> {
        let function = self.module.get_function(name).unwrap_or_else(|| self.module.add_function(name, ty, None));
        function.add_attribute(AttributeLoc::Function, self.attribute("nounwind"));
        let vector_bits = self.machine.width.bits().to_string();
        for (key, value) in [
            ("target-cpu", crate::machine::CPU),
            ("target-features", self.machine.features()),
            ("tune-cpu", "generic"),
            ("min-legal-vector-width", &vector_bits),
            ("probe-stack", "inline-asm"),
            ("no-builtins", ""),
        ] {
            function.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(key, value));
        }
        self.enter(self.context.append_basic_block(function, "entry"));
        function
    }

    /// Left to itself, LLVM may spill registers to a stack that is aligned for 128 bits, and so across cache lines.
    pub(super) fn align_stack(&self, function: FunctionValue<'c>) {
        let (kind, bytes) = (Attribute::get_named_enum_kind_id("alignstack"), self.machine.width.bits() / 8);
        function.add_attribute(AttributeLoc::Function, self.context.create_enum_attribute(kind, bytes.into()));
    }

    /// Defines a function of pointers that returns a `U32` or nothing.
    pub fn kernel<const N: usize>(&'c self, name: &str, parameters: [&str; N], has_result: bool) -> [Ptr<'c>; N] {
        let pointers = [self.pointer_type().into(); N];
        let ty = match has_result {
            true => self.context.i32_type().fn_type(&pointers, false),
            false => self.context.void_type().fn_type(&pointers, false),
        };
        let function = self.define(name, ty);
        self.align_stack(function);
        let values = function.get_params();
        std::array::from_fn(|position| {
            values[position].set_name(parameters[position]);
            Ptr { code: self, raw: values[position].into_pointer_value() }
        })
    }

    /// The type of a C function.
    pub fn c_type(&self, signature: &Signature) -> FunctionType<'c> {
        let parameters: Vec<BasicMetadataTypeEnum<'c>> =
            signature.parameters.iter().map(|&ty| self.ty(ty, 1).into()).collect();
        match signature.results.first() {
            Some(&result) => self.ty(result, 1).fn_type(&parameters, false),
            None => self.context.void_type().fn_type(&parameters, false),
        }
    }

    /// How C widens a type that is narrower than an `int`.
    pub fn widening(&self, ty: Scalar) -> Attribute {
        self.attribute(if ty.is_signed() { "signext" } else { "zeroext" })
    }

    /// Calls a C function by name, and declares it the first time.
    pub fn call_c(&'c self, name: &str, signature: &Signature, arguments: &[Val<'c>]) -> Option<Val<'c>> {
        let ty = self.c_type(signature);
        let function = self.module.get_function(name).unwrap_or_else(|| self.module.add_function(name, ty, None));
        let raw: Vec<BasicMetadataValueEnum<'c>> = arguments.iter().map(|argument| argument.raw.into()).collect();
        let call =
            self.builder.build_indirect_call(ty, function.as_global_value().as_pointer_value(), &raw, "").built();
        // C compilers expect the caller to have widened what is narrower than an `int`.
        for (position, argument) in arguments.iter().enumerate().filter(|(_, argument)| argument.ty.bits() < 32) {
            call.add_attribute(AttributeLoc::Param(position as u32), self.widening(argument.ty));
        }
        Some(self.val(*signature.results.first()?, call.try_as_basic_value().basic()?))
    }

    pub(super) fn declare_intrinsic(&self, name: &str, overloads: &[BasicTypeEnum<'c>]) -> FunctionValue<'c> {
        let declaration = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, overloads));
        declaration.expect("every supported LLVM has the intrinsic")
    }

    pub(super) fn call(&self, function: FunctionValue<'c>, arguments: &[BasicValueEnum<'c>]) -> BasicValueEnum<'c> {
        let arguments: Vec<BasicMetadataValueEnum<'c>> = arguments.iter().map(|&argument| argument.into()).collect();
        self.builder.build_call(function, &arguments, "").built().try_as_basic_value().unwrap_basic()
    }

    pub(super) fn function(&self) -> FunctionValue<'c> {
        self.builder.get_insert_block().and_then(Block::get_parent).expect("the builder is in a function")
    }

    pub fn block(&self, name: &str) -> Block<'c> {
        self.context.append_basic_block(self.function(), name)
    }

    /// Positions the builder at the end of `block`, which is moved last so that the IR reads in order.
    pub fn enter(&self, block: Block<'c>) {
        if let Some(last) =
            block.get_parent().and_then(FunctionValue::get_last_basic_block).filter(|&last| last != block)
        {
            block.move_after(last).expect("both blocks are in a function");
        }
        self.builder.position_at_end(block);
    }

    pub fn jump(&self, target: Block<'c>) {
        self.builder.build_unconditional_branch(target).built();
    }

    /// Ends this block with a jump to `next`, and goes on there.
    pub fn fall_into(&self, next: Block<'c>) {
        self.jump(next);
        self.enter(next);
    }

    pub fn branch(&self, condition: Val<'c>, then: Block<'c>, otherwise: Block<'c>) -> InstructionValue<'c> {
        self.builder.build_conditional_branch(condition.raw.into_int_value(), then, otherwise).built()
    }

    /// Ends this block with a jump to the target at the position that a `U32` gives, if there is one.
    pub fn switch(&self, position: Val<'c>, targets: impl IntoIterator<Item = Block<'c>>, otherwise: Block<'c>) {
        let cases: Vec<_> = (0..).map(|case| self.context.i32_type().const_int(case, false)).zip(targets).collect();
        self.builder.build_switch(position.raw.into_int_value(), otherwise, &cases).built();
    }

    /// Jumps to `target` if the condition holds, and otherwise goes on.
    pub fn jump_if(&self, condition: Val<'c>, target: Block<'c>) -> InstructionValue<'c> {
        let next = self.block("next");
        let branch = self.branch(condition, target, next);
        self.enter(next);
        branch
    }

    /// Runs what `then` emits if the condition holds.
    pub fn if_then(&self, condition: Val<'c>, name: &str, then: impl FnOnce()) -> InstructionValue<'c> {
        let (taken, next) = (self.block(name), self.block("next"));
        let branch = self.branch(condition, taken, next);
        self.enter(taken);
        then();
        self.fall_into(next);
        branch
    }

    /// Runs what `arm` emits for the value that the condition turns out to have.
    pub fn if_else(&self, condition: Val<'c>, mut arm: impl FnMut(bool)) {
        let [then, otherwise, next] = ["then", "else", "join"].map(|name| self.block(name));
        self.branch(condition, then, otherwise);
        for (block, holds) in [(then, true), (otherwise, false)] {
            self.enter(block);
            arm(holds);
            self.jump(next);
        }
        self.enter(next);
    }

    /// Tells LLVM that a branch's condition hardly ever holds, so that register allocation favours the other path.
    pub fn mark_unlikely(&self, branch: InstructionValue<'c>) {
        let [rare, usual] = [1, 100_000].map(|weight| self.context.i32_type().const_int(weight, false).into());
        let weights = self.context.metadata_node(&[self.context.metadata_string("branch_weights").into(), rare, usual]);
        branch.set_metadata(weights, self.context.get_kind_id("prof")).expect("weights are a node");
    }

    /// Keeps LLVM's machine scheduler from moving instructions across this point, by means of a label that adds no code.
    pub fn end_scheduling_region(&self) {
        let label = self.declare_intrinsic(LABEL, &[]);
        self.builder.build_call(label, &[self.context.metadata_node(&[]).into()], "").built();
    }

    /// Runs what `body` emits for 0, `step`, and so on, at least once and then while below `end`.
    pub fn counted_loop(&'c self, name: &str, end: Val<'c>, step: u32, body: impl FnOnce(Val<'c>)) {
        let (counter, start) = (self.var(self.literal(0u32)), self.block(name));
        self.fall_into(start);
        let current = counter.get();
        body(current);
        counter.set(current + step);
        self.jump_if(counter.get().less(end), start);
    }

    /// Keeps LLVM from turning the store of a selection into a masked store, where that is an AVX instruction that
    /// takes AMD's processors dozens of cycles.
    pub(super) fn forbid_masked_store(&self, store: InstructionValue<'c>) {
        store.set_volatile(!self.machine.has_mask_registers()).expect("a store can be volatile");
    }

    /// Runs `emit` for each register, and then interleaves the instructions, so that neighbouring ones are
    /// independent. Each run must be straight code that depends on no other.
    pub fn interleaved<T>(&self, registers: usize, mut emit: impl FnMut(usize) -> T) -> Vec<T> {
        let block = self.builder.get_insert_block().expect("the builder is in a block");
        let mut runs = Vec::new();
        let mut record = |register| {
            let before = block.get_last_instruction();
            let result = emit(register);
            let first = before.map_or_else(|| block.get_first_instruction(), InstructionValue::get_next_instruction);
            runs.push(
                std::iter::successors(first, |instruction| instruction.get_next_instruction()).collect::<Vec<_>>(),
            );
            result
        };
        let results = (0..registers).map(&mut record).collect();
        for position in 0..runs.iter().map(Vec::len).max().unwrap_or(0) {
            for instruction in runs.iter().filter_map(|run| run.get(position)) {
                instruction.remove_from_basic_block();
                self.builder.insert_instruction(instruction, None);
            }
        }
        results
    }

    pub fn ret(&self, result: Option<Val<'c>>) {
        self.builder.build_return(result.as_ref().map(|result| &result.raw as &dyn BasicValue<'c>)).built();
    }

    pub fn unreachable(&self) {
        self.builder.build_unreachable().built();
    }

    /// Room on the stack, reserved in the entry block, which is where LLVM looks for variables to promote.
    pub fn alloca(&'c self, ty: impl BasicType<'c>) -> Ptr<'c> {
        let entry = self.function().get_first_basic_block().expect("a definition has a block");
        let builder = self.context.create_builder();
        match entry.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(entry),
        }
        Ptr { code: self, raw: builder.build_alloca(ty, "").built() }
    }

    /// The first of some variables like `model`, side by side. LLVM leaves them in memory.
    pub fn var_array(&'c self, model: Val<'c>, count: usize) -> Var<'c> {
        Var { slot: self.alloca(model.raw.get_type().array_type(count as u32)), model, index: Some(self.literal(0u32)) }
    }

    pub fn var(&'c self, initial: Val<'c>) -> Var<'c> {
        let var = Var { slot: self.alloca(initial.raw.get_type()), model: initial, index: None };
        var.set(initial);
        var
    }
}

/// A mutable [`Val`], which LLVM turns into phis.
#[derive(Clone, Copy)]
pub(crate) struct Var<'c> {
    slot: Ptr<'c>,
    model: Val<'c>,
    /// Its position in `slot`, if that is an array. LLVM then leaves it in memory.
    index: Option<Val<'c>>,
}

impl<'c> Var<'c> {
    /// The variable at this index of its array.
    pub fn at(self, index: Val<'c>) -> Self {
        Self { index: Some(index), ..self }
    }

    /// The same variable, as the first of the rest of its array. It may be used only in code that this point dominates.
    pub fn as_first(self) -> Self {
        Self { slot: Ptr { raw: self.address(), ..self.slot }, index: Some(self.slot.code.literal(0u32)), ..self }
    }

    /// It is computed at each use, since the place where the variable was made need not dominate that.
    fn address(self) -> PointerValue<'c> {
        self.index
            .map_or(self.slot.raw, |index| self.slot.element(self.model.raw.get_type(), index).into_pointer_value())
    }

    /// Its type, and how many lanes it has.
    pub fn shape(self) -> (Scalar, usize) {
        (self.model.ty, self.model.lanes())
    }

    pub fn get(self) -> Val<'c> {
        let raw = self.slot.code.builder.build_load(self.model.raw.get_type(), self.address(), "").built();
        Val { raw, ..self.model }
    }

    pub fn reload(self) -> Val<'c> {
        let value = self.get();
        let load = value.raw.as_instruction_value().expect("a load is an instruction");
        load.set_volatile(self.index.is_some()).expect("a load can be volatile");
        value
    }

    /// As [`set`](Self::set), and LLVM may not keep the variable in a register across a loop instead.
    pub fn set_in_memory(self, value: Val<'c>) {
        let store = self.slot.code.builder.build_store(self.address(), value.raw).built();
        store.set_volatile(true).expect("a store can be volatile");
    }

    pub fn set(self, value: Val<'c>) {
        let store = self.slot.code.builder.build_store(self.address(), value.splat(self.model.lanes()).raw).built();
        if self.index.is_some() {
            self.slot.code.forbid_masked_store(store);
        }
    }
}
