//! Addresses, loads and stores.

#![allow(unsafe_code, reason = "inkwell's address arithmetic is unsafe")]

use super::value::Argument;
use super::{Built, Ir, Val};
use inkwell::llvm_sys::core::LLVMBuildGEP2;
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, FunctionValue, InstructionValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, types::BasicMetadataTypeEnum, values::BasicMetadataValueEnum};
use qlpipe_mir::{AtomicOp, Scalar};

/// An address.
#[derive(Clone, Copy)]
pub(crate) struct Ptr<'c> {
    pub code: Ir<'c>,
    pub raw: PointerValue<'c>,
}

/// A Rust type that generated code can load from a struct that it shares with the host.
pub(crate) trait Shared {
    type Loaded<'c>;
    fn load(address: Ptr<'_>) -> Self::Loaded<'_>;
}

/// Loads a field, which does not change while the kernel runs, from the struct at a [`Ptr`].
macro_rules! field {
    ($pointer:expr, $struct:ident . $($field:ident).+) => {
        $pointer.at(std::mem::offset_of!($struct, $($field).+)).shared(|owner: &$struct| &owner.$($field).+)
    };
}
pub(crate) use field;

macro_rules! shared_scalars {
    ($($host:ty => $scalar:ident),*) => {$(
        impl Shared for $host {
            type Loaded<'c> = Val<'c>;

            fn load(address: Ptr<'_>) -> Val<'_> {
                address.load_invariant(Scalar::$scalar)
            }
        }
    )*};
}
shared_scalars!(i32 => I32, u32 => U32, u64 => U64, f32 => F32);

macro_rules! shared_pointers {
    ($([$($parameter:ident)?] $host:ty),*) => {$(
        impl$(<$parameter>)? Shared for $host {
            type Loaded<'c> = Ptr<'c>;

            fn load(address: Ptr<'_>) -> Ptr<'_> {
                let pointer = address.load_pointer();
                address.mark_invariant(pointer.raw.into());
                pointer
            }
        }
    )*};
}
shared_pointers!([T] *const T, [T] *mut T, [] crate::abi::Serve);

impl<T: Shared, const N: usize> Shared for [T; N] {
    type Loaded<'c> = [T::Loaded<'c>; N];

    fn load(address: Ptr<'_>) -> Self::Loaded<'_> {
        std::array::from_fn(|position| T::load(address.at(position * size_of::<T>())))
    }
}

fn instruction_of(value: BasicValueEnum<'_>) -> InstructionValue<'_> {
    value.as_instruction_value().expect("a load is an instruction")
}

/// Vectors are only as aligned as their lanes.
fn align(access: InstructionValue<'_>, ty: Scalar) {
    access.set_alignment(ty.bits().div_ceil(8).min(4)).expect("loads and stores have an alignment");
}

impl<'c> Ptr<'c> {
    /// The half of [`field!`] that takes the field's type from a function that names it.
    pub fn shared<S, T: Shared>(self, _: fn(&S) -> &T) -> T::Loaded<'c> {
        T::load(self)
    }

    /// The addresses of elements: one, or a vector of them.
    pub(super) fn element(self, ty: BasicTypeEnum<'c>, index: Val<'c>) -> BasicValueEnum<'c> {
        let (builder, mut indices) = (self.code.builder.as_mut_ptr(), [index.raw.as_value_ref()]);
        // SAFETY: the type is sized, and a lone integer index, scalar or vector, is valid for any sized type.
        unsafe {
            let base = self.raw.as_value_ref();
            BasicValueEnum::new(LLVMBuildGEP2(builder, ty.as_type_ref(), base, indices.as_mut_ptr(), 1, c"".as_ptr()))
        }
    }

    /// The address `index * stride` bytes on.
    pub fn index(self, index: impl Argument<'c>, stride: usize) -> Self {
        let ty = self.code.context.i8_type().array_type(stride as u32);
        Self {
            raw: self.element(ty.into(), index.into_val(self.code).convert(Scalar::I64)).into_pointer_value(),
            ..self
        }
    }

    /// The address that many bytes on.
    pub fn at(self, bytes: usize) -> Self {
        if bytes == 0 { self } else { self.index(bytes as u64, 1) }
    }

    /// Loads a scalar, or a vector with that many lanes. `Bool`s have no form in memory.
    pub fn load(self, ty: Scalar, lanes: usize) -> Val<'c> {
        let raw = self.code.builder.build_load(self.code.ty(ty, lanes), self.raw, "").built();
        align(instruction_of(raw), ty);
        self.code.val(ty, raw)
    }

    fn mark_invariant(self, load: BasicValueEnum<'c>) {
        let context = self.code.context;
        let marked =
            instruction_of(load).set_metadata(context.metadata_node(&[]), context.get_kind_id("invariant.load"));
        marked.expect("the mark is a node");
    }

    /// Loads a scalar that does not change while the function runs, so that LLVM may load it again rather than spill it.
    pub fn load_invariant(self, ty: Scalar) -> Val<'c> {
        let value = self.load(ty, 1);
        self.mark_invariant(value.raw);
        value
    }

    /// Loads a scalar here, however often the code runs: LLVM may neither hoist the load nor fold it.
    pub fn load_in_place(self, ty: Scalar) -> Val<'c> {
        let value = self.load(ty, 1);
        instruction_of(value.raw).set_volatile(true).expect("a load can be volatile");
        value
    }

    pub fn load_pointer(self) -> Self {
        Self {
            raw: self.code.builder.build_load(self.code.pointer_type(), self.raw, "").built().into_pointer_value(),
            ..self
        }
    }

    /// Loads an `AtomicBool`.
    pub fn load_flag(self) -> Val<'c> {
        let byte = self.load(Scalar::U8, 1);
        instruction_of(byte.raw).set_atomic_ordering(AtomicOrdering::Monotonic).expect("a load can be atomic");
        byte.convert(Scalar::Bool)
    }

    pub fn store(self, value: Val<'c>) {
        align(self.code.builder.build_store(self.raw, value.raw).built(), value.ty);
    }

    /// Stores a vector in which some lanes keep what was just loaded from here.
    pub fn store_merged(self, value: Val<'c>) {
        let store = self.code.builder.build_store(self.raw, value.raw).built();
        align(store, value.ty);
        self.code.forbid_masked_store(store);
    }

    /// The address `index * stride` bytes on, for each lane. Indices are extracted in 64-bit pairs.
    pub fn addresses(self, indices: Val<'c>, stride: usize) -> Vec<Self> {
        if indices.lanes() == 1 {
            return vec![self.index(indices, stride)];
        }
        let pairs = indices.bitcast(Scalar::U64);
        let pairs = (0..pairs.lanes() as u32).map(|pair| pairs.extract(pair).opaque());
        // If LLVM saw the mask, it would scale the index with a shift of its own, and not in each address.
        pairs
            .flat_map(|pair| [(pair & u64::from(u32::MAX)).opaque(), pair >> 32u64])
            .map(|index| self.index(index, stride))
            .collect()
    }

    /// Loads what lies `index * stride` bytes on, for each lane of `indices`. They are below 2^31.
    pub fn gather(self, ty: Scalar, indices: Val<'c>, stride: usize) -> Val<'c> {
        let (code, lanes) = (self.code, indices.lanes());
        if lanes == 1 {
            return self.index(indices, stride).load(ty, 1);
        }
        if !code.machine.has_fast_gather() {
            return Self::load_each(ty, &self.addresses(indices, stride));
        }
        let addresses = self.element(code.context.i8_type().array_type(stride as u32).into(), indices);
        let gather = code.declare_intrinsic("llvm.masked.gather", &[code.ty(ty, lanes), addresses.get_type()]);
        let arguments = vec![addresses, code.literal(true).splat(lanes).raw, code.zero(ty, lanes).raw];
        code.val(ty, code.call(gather, &self.with_alignment(gather, 1, arguments)))
    }

    /// A vector with a lane from each of the addresses.
    pub fn load_each(ty: Scalar, addresses: &[Self]) -> Val<'c> {
        let zeros = addresses[0].code.zero(ty, addresses.len());
        addresses.iter().enumerate().fold(zeros, |loaded, (lane, address)| loaded.insert(lane, address.load(ty, 1)))
    }

    /// This address if a scalar `Bool` is true, and otherwise `other`.
    pub fn or_unless(self, condition: Val<'c>, other: Self) -> Self {
        let chosen = self.code.builder.build_select(condition.raw.into_int_value(), self.raw, other.raw, "").built();
        Self { raw: chosen.into_pointer_value(), ..self }
    }

    /// Loads the lanes that a vector of `Bool`s enables, and gives zero in the others, whose memory need not exist.
    pub fn load_masked(self, ty: Scalar, mask: Val<'c>) -> Val<'c> {
        let zero = self.code.zero(ty, mask.lanes());
        let load = self.code.declare_intrinsic("llvm.masked.load", &[zero.raw.get_type(), self.code.pointer_type()]);
        let arguments = self.with_alignment(load, 1, vec![self.raw.into(), mask.predicate(), zero.raw]);
        zero.with(self.code.call(load, &arguments))
    }

    /// Stores the lanes that a vector of `Bool`s enables, and leaves the memory of the others untouched.
    pub fn store_masked(self, value: Val<'c>, mask: Val<'c>) {
        let store = self.code.declare_intrinsic("llvm.masked.store", &[value.raw.get_type(), self.code.pointer_type()]);
        let arguments = self.with_alignment(store, 2, vec![value.raw, self.raw.into(), mask.predicate()]);
        self.code.builder.build_call(store, &arguments.into_iter().map(Into::into).collect::<Vec<_>>(), "").built();
    }

    /// Before LLVM 22 a masked access takes its alignment as an argument, at this position.
    fn with_alignment(
        self,
        intrinsic: FunctionValue<'c>,
        position: usize,
        mut arguments: Vec<BasicValueEnum<'c>>,
    ) -> Vec<BasicValueEnum<'c>> {
        if intrinsic.count_params() as usize > arguments.len() {
            arguments.insert(position, self.code.literal(1).raw);
        }
        arguments
    }

    /// Changes the aligned integer here with a sequentially consistent atomic, and gives what it was.
    pub fn atomic(self, op: AtomicOp<Val<'c>>, value: Val<'c>) -> Val<'c> {
        let (builder, order) = (self.code.builder, AtomicOrdering::SequentiallyConsistent);
        let op = match op {
            AtomicOp::Add => AtomicRMWBinOp::Add,
            AtomicOp::Subtract => AtomicRMWBinOp::Sub,
            AtomicOp::Min if value.ty.is_signed() => AtomicRMWBinOp::Min,
            AtomicOp::Max if value.ty.is_signed() => AtomicRMWBinOp::Max,
            AtomicOp::Min => AtomicRMWBinOp::UMin,
            AtomicOp::Max => AtomicRMWBinOp::UMax,
            AtomicOp::And => AtomicRMWBinOp::And,
            AtomicOp::Or => AtomicRMWBinOp::Or,
            AtomicOp::Xor => AtomicRMWBinOp::Xor,
            AtomicOp::Exchange => AtomicRMWBinOp::Xchg,
            AtomicOp::CompareExchange(expected) => {
                let pair = builder.build_cmpxchg(self.raw, expected.raw, value.raw, order, order).built();
                return value.with(builder.build_extract_value(pair, 0, "").built());
            }
        };
        value.with(builder.build_atomicrmw(op, self.raw, value.raw.into_int_value(), order).built())
    }

    /// Calls the C function at this address, which returns a `bool`.
    pub fn call(self, arguments: &[BasicValueEnum<'c>]) -> Val<'c> {
        let types: Vec<BasicMetadataTypeEnum<'c>> =
            arguments.iter().map(|argument| argument.get_type().into()).collect();
        let arguments: Vec<BasicMetadataValueEnum<'c>> = arguments.iter().map(|&argument| argument.into()).collect();
        let ty = self.code.context.bool_type().fn_type(&types, false);
        let call = self.code.builder.build_indirect_call(ty, self.raw, &arguments, "").built();
        self.code.val(Scalar::Bool, call.try_as_basic_value().unwrap_basic())
    }
}
