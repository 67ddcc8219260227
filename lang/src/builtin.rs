//! The functions and methods that the language provides, and the shapes of their signatures.

use crate::ty::Primitive;

/// The scalar types that a component-wise function accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// `F32`.
    Single,
    /// `F32` and `F64`.
    Float,
    /// `F32` and every integer.
    SingleOrInteger,
    /// Every number.
    Number,
    /// Every number, and `Bool`.
    Any,
    /// `I32` and `U32`.
    Word,
    /// `I32`.
    Signed,
    /// `U32`.
    Unsigned,
    /// `Bool`.
    Bool,
}

/// The type of one parameter or result of a component-wise function.
///
/// A call has one *scalar* from the [`Domain`] and one *width*, which is 1 unless some argument is a vector. An
/// argument for `Same` or `Each` may be a lone scalar, which spreads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The call's scalar at the call's width.
    Same,
    /// This scalar at the call's width.
    Each(Primitive),
    /// Exactly this scalar.
    One(Primitive),
}

/// How a built-in is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Parameters, then results. Several results make a tuple.
    Slots(Domain, &'static [Slot], &'static [Slot]),
    /// An integer in a buffer or in workgroup memory, then values of its type. All but a store give its old value.
    Atomic,
    /// By a rule of its own.
    Special,
}

macro_rules! builtins {
    ($($table:ident { $($(#[doc = $note:literal])* $variant:ident $name:literal ($($parameter:ident)*) $form:expr;)* })*) => {
        /// A function or method that has no declaration. A method's receiver is its parameter 0.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            /// `vec3(..)` and its kin. One scalar fills the vector, and one longer vector is cut short. Otherwise the
            /// components of the scalars, vectors and matrices given add up exactly. Each is converted as by `as`,
            /// and a number becomes a `Bool` by not being zero.
            Vector(Primitive, u8),
            /// `mat3(..)` and its kin. One scalar fills the diagonal, and one matrix is cut or extended from the
            /// identity. Otherwise as for a vector, column by column.
            Matrix(u8),
            $($(#[doc = concat!("`", $name, "(", stringify!($($parameter),*), ")`.")] $(#[doc = $note])* $variant,)*)*
        }

        impl Builtin {
            $(const $table: &[Self] = &[$(Self::$variant),*];)*

            /// What the source calls it.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Vector(component, size) => constructor_name(component, size),
                    Self::Matrix(size) => ["mat2", "mat3", "mat4"][usize::from(size) - 2],
                    $($(Self::$variant => $name,)*)*
                }
            }

            /// The names of its parameters. A constructor has none.
            pub fn parameters(self) -> &'static [&'static str] {
                match self {
                    Self::Vector(..) | Self::Matrix(_) => &[],
                    $($(Self::$variant => &[$(stringify!($parameter)),*],)*)*
                }
            }

            /// How it is typed.
            pub fn form(self) -> Form {
                use {Domain::*, Form::*, Primitive::{F32, F64, I32, U8, U16, U32, U64}, Slot::*};
                const UNARY: Form = Slots(Single, &[Same], &[Same]);
                const BINARY: Form = Slots(Single, &[Same, Same], &[Same]);
                const TERNARY: Form = Slots(Single, &[Same, Same, Same], &[Same]);
                const ROUNDING: Form = Slots(Float, &[Same], &[Same]);
                const TRUTH: Slot = Each(Primitive::Bool);
                const ORDER: Form = Slots(Number, &[Same, Same], &[TRUTH]);
                match self {
                    Self::Vector(..) | Self::Matrix(_) => Special,
                    $($(Self::$variant => $form,)*)*
                }
            }
        }
    };
}

builtins! {
    FUNCTIONS {
        Radians "radians" (degrees) UNARY;
        Degrees "degrees" (radians) UNARY;
        Sin "sin" (angle) UNARY;
        Cos "cos" (angle) UNARY;
        Tan "tan" (angle) UNARY;
        Asin "asin" (x) UNARY;
        Acos "acos" (x) UNARY;
        Atan "atan" (x) UNARY;
        Atan2 "atan2" (y x) BINARY;
        Sinh "sinh" (x) UNARY;
        Cosh "cosh" (x) UNARY;
        Tanh "tanh" (x) UNARY;
        Asinh "asinh" (x) UNARY;
        Acosh "acosh" (x) UNARY;
        Atanh "atanh" (x) UNARY;

        Pow "pow" (x y) BINARY;
        Exp "exp" (x) UNARY;
        Log "log" (x) UNARY;
        Exp2 "exp2" (x) UNARY;
        Log2 "log2" (x) UNARY;
        Sqrt "sqrt" (x) ROUNDING;
        InverseSqrt "inverse_sqrt" (x) UNARY;

        Abs "abs" (x) Slots(Number, &[Same], &[Same]);
        Sign "sign" (x) Slots(SingleOrInteger, &[Same], &[Same]);
        Floor "floor" (x) ROUNDING;
        Ceil "ceil" (x) ROUNDING;
        Trunc "trunc" (x) ROUNDING;
        Round "round" (x) ROUNDING;
        RoundEven "round_even" (x) UNARY;
        Fract "fract" (x) UNARY;
        Mod "mod" (x y) BINARY;
        /// Gives the fraction and the whole part.
        Modf "modf" (x) Slots(Single, &[Same], &[Same, Same]);
        Min "min" (x y) Slots(Number, &[Same, Same], &[Same]);
        Max "max" (x y) Slots(Number, &[Same, Same], &[Same]);
        Clamp "clamp" (x low high) Slots(Number, &[Same, Same, Same], &[Same]);
        Mix "mix" (x y a) TERNARY;
        Step "step" (edge x) BINARY;
        Smoothstep "smoothstep" (edge0 edge1 x) TERNARY;
        IsNan "is_nan" (x) Slots(Float, &[Same], &[TRUTH]);
        IsInf "is_inf" (x) Slots(Float, &[Same], &[TRUTH]);
        FloatBitsToInt "float_bits_to_int" (x) Slots(Single, &[Same], &[Each(I32)]);
        FloatBitsToUint "float_bits_to_uint" (x) Slots(Single, &[Same], &[Each(U32)]);
        IntBitsToFloat "int_bits_to_float" (x) Slots(Signed, &[Same], &[Each(F32)]);
        UintBitsToFloat "uint_bits_to_float" (x) Slots(Unsigned, &[Same], &[Each(F32)]);
        Fma "fma" (a b c) TERNARY;
        /// Gives the significand and the exponent.
        Frexp "frexp" (x) Slots(Single, &[Same], &[Same, Each(I32)]);
        Ldexp "ldexp" (x exponent) Slots(Single, &[Same, Each(I32)], &[Same]);

        Length "length" (x) Slots(Single, &[Same], &[One(F32)]);
        Distance "distance" (a b) Slots(Single, &[Same, Same], &[One(F32)]);
        Dot "dot" (a b) Slots(Single, &[Same, Same], &[One(F32)]);
        /// On two `Vec3`s.
        Cross "cross" (a b) Special;
        Normalize "normalize" (x) UNARY;
        FaceForward "face_forward" (normal incident reference) TERNARY;
        Reflect "reflect" (incident normal) BINARY;
        Refract "refract" (incident normal eta) Slots(Single, &[Same, Same, One(F32)], &[Same]);

        /// On two matrices of one size.
        MatrixCompMult "matrix_comp_mult" (a b) Special;
        /// On two float vectors of one size.
        OuterProduct "outer_product" (column row) Special;
        Transpose "transpose" (matrix) Special;
        Determinant "determinant" (matrix) Special;
        Inverse "inverse" (matrix) Special;

        LessThan "less_than" (a b) ORDER;
        LessThanEqual "less_than_equal" (a b) ORDER;
        GreaterThan "greater_than" (a b) ORDER;
        GreaterThanEqual "greater_than_equal" (a b) ORDER;
        Equal "equal" (a b) Slots(Any, &[Same, Same], &[TRUTH]);
        NotEqual "not_equal" (a b) Slots(Any, &[Same, Same], &[TRUTH]);
        Any "any" (x) Slots(Bool, &[Same], &[One(Primitive::Bool)]);
        All "all" (x) Slots(Bool, &[Same], &[One(Primitive::Bool)]);
        Not "not" (x) Slots(Bool, &[Same], &[Same]);

        BitfieldExtract "bitfield_extract" (value offset bits) Slots(Word, &[Same, One(I32), One(I32)], &[Same]);
        BitfieldInsert "bitfield_insert" (base insert offset bits) Slots(Word, &[Same, Same, One(I32), One(I32)], &[Same]);
        BitfieldReverse "bitfield_reverse" (value) Slots(Word, &[Same], &[Same]);
        BitCount "bit_count" (value) Slots(Word, &[Same], &[Each(I32)]);
        FindLsb "find_lsb" (value) Slots(Word, &[Same], &[Each(I32)]);
        FindMsb "find_msb" (value) Slots(Word, &[Same], &[Each(I32)]);
        /// Gives the sum and the carry.
        UaddCarry "uadd_carry" (x y) Slots(Unsigned, &[Same, Same], &[Same, Same]);
        /// Gives the difference and the borrow.
        UsubBorrow "usub_borrow" (x y) Slots(Unsigned, &[Same, Same], &[Same, Same]);
        /// Gives the high word and the low word.
        UmulExtended "umul_extended" (x y) Slots(Unsigned, &[Same, Same], &[Same, Same]);
        /// Gives the high word and the low word.
        ImulExtended "imul_extended" (x y) Slots(Signed, &[Same, Same], &[Same, Same]);

        Dfdx "dfdx" (x) UNARY;
        Dfdy "dfdy" (x) UNARY;
        Fwidth "fwidth" (x) UNARY;

        AtomicLoad "atomic_load" (place) Atomic;
        AtomicStore "atomic_store" (place value) Atomic;
        AtomicAdd "atomic_add" (place value) Atomic;
        AtomicSub "atomic_sub" (place value) Atomic;
        AtomicMin "atomic_min" (place value) Atomic;
        AtomicMax "atomic_max" (place value) Atomic;
        AtomicAnd "atomic_and" (place value) Atomic;
        AtomicOr "atomic_or" (place value) Atomic;
        AtomicXor "atomic_xor" (place value) Atomic;
        AtomicExchange "atomic_exchange" (place value) Atomic;
        /// Stores `value` only if the place holds `expected`.
        AtomicCompareExchange "atomic_compare_exchange" (place expected value) Atomic;
        /// Waits for the whole workgroup, and makes what each invocation has written visible to the others.
        Barrier "barrier" () Slots(Bool, &[], &[]);

        /// Takes a string, an f-string, or a value of any type that holds no function.
        Print "print" (value) Special;
        Assert "assert" (condition) Slots(Bool, &[One(Primitive::Bool)], &[]);
        /// Returns, because the lane goes on as a helper.
        Discard "discard" () Slots(Bool, &[], &[]);
    }
    OVERLOADS {
        /// What `mix` is when `a` is a `Bool` or a vector of them: `y` where it is true, else `x`.
        Select "mix" (x y a) Slots(Any, &[Same, Same, TRUTH], &[Same]);
    }
    METHODS {
        /// The `I32` count of an array, slice, buffer, vector or matrix.
        Len "len" (self) Special;
        /// This and the rest are methods of textures. docs/textures.md says which has which, and what may be left out.
        Sample "sample" (self uv bias offset) Special;
        SampleLevel "sample_level" (self uv level offset) Special;
        SampleGrad "sample_grad" (self uv ddx ddy offset) Special;
        SampleCompare "sample_compare" (self uv reference level offset) Special;
        SampleCompareGrad "sample_compare_grad" (self uv reference ddx ddy offset) Special;
        Lod "lod" (self uv) Special;
        Gather "gather" (self uv channel offset) Special;
        GatherCompare "gather_compare" (self uv reference offset) Special;
        Fetch "fetch" (self texel level) Special;
        FetchSample "fetch" (self texel sample) Special;
        Size "size" (self level) Special;
        Levels "levels" (self) Special;
        Samples "samples" (self) Special;
        Load "load" (self texel) Special;
        Store "store" (self texel color) Special;
        TexelAdd "atomic_add" (self texel value) Special;
        TexelSub "atomic_sub" (self texel value) Special;
        TexelMin "atomic_min" (self texel value) Special;
        TexelMax "atomic_max" (self texel value) Special;
        TexelAnd "atomic_and" (self texel value) Special;
        TexelOr "atomic_or" (self texel value) Special;
        TexelXor "atomic_xor" (self texel value) Special;
        TexelExchange "atomic_exchange" (self texel value) Special;
        TexelCompareExchange "atomic_compare_exchange" (self texel expected value) Special;
    }
    INTRINSICS {
        RawBits "raw_bits" (x) Slots(Single, &[One(F32)], &[One(U32)]);
        RawBits64 "raw_bits64" (x) Slots(Single, &[One(F64)], &[One(U64)]);
        FromBits "from_bits" (bits) Slots(Single, &[One(U32)], &[One(F32)]);
        FromBits64 "from_bits64" (bits) Slots(Single, &[One(U64)], &[One(F64)]);
        LeadingZeros "leading_zeros" (x) Slots(Single, &[One(U32)], &[One(U32)]);
        DotHalves "dot_halves" (a b) Slots(Single, &[One(U32), One(U32)], &[One(U32)]);
        MultiplyHalvesHigh "multiply_halves_high" (a b) Slots(Single, &[One(U32), One(U32)], &[One(U32)]);
        ResourceWord "resource_word" (resource index) Slots(Single, &[One(U32), One(U32)], &[One(U32)]);
        ResourceHalves "resource_halves" (resource index pitch) Slots(Single, &[One(U32); 3], &[One(U32); 2]);
        LoadU8 "load_u8" (buffer offset) Slots(Single, &[One(U32); 2], &[One(U8)]);
        StoreU8 "store_u8" (buffer offset value) Slots(Single, &[One(U32), One(U32), One(U8)], &[]);
        LoadU16 "load_u16" (buffer offset) Slots(Single, &[One(U32); 2], &[One(U16)]);
        StoreU16 "store_u16" (buffer offset value) Slots(Single, &[One(U32), One(U32), One(U16)], &[]);
        LoadU32 "load_u32" (buffer offset) Slots(Single, &[One(U32); 2], &[One(U32)]);
        StoreU32 "store_u32" (buffer offset value) Slots(Single, &[One(U32), One(U32), One(U32)], &[]);
        ResourceDescriptor "resource_descriptor" (resource word) Slots(Single, &[One(U32), One(U32)], &[One(U32)]);
        ResourceState "resource_state" (resource word) Slots(Single, &[One(U32), One(U32)], &[One(U32)]);
    }
}

fn constructor_name(component: Primitive, size: u8) -> &'static str {
    let names = match component {
        Primitive::I32 => ["ivec2", "ivec3", "ivec4"],
        Primitive::U32 => ["uvec2", "uvec3", "uvec4"],
        Primitive::Bool => ["bvec2", "bvec3", "bvec4"],
        _ => ["vec2", "vec3", "vec4"],
    };
    names[usize::from(size) - 2]
}

impl Builtin {
    /// The functions that every file can call by name.
    pub fn functions() -> impl Iterator<Item = Self> {
        let vectors = Primitive::COMPONENTS.into_iter().flat_map(|of| (2..=4).map(move |size| Self::Vector(of, size)));
        vectors.chain((2..=4).map(Self::Matrix)).chain(Self::FUNCTIONS.iter().copied())
    }

    /// The functions that only the standard library can call.
    pub fn intrinsics() -> impl Iterator<Item = Self> {
        Self::INTRINSICS.iter().copied()
    }

    /// The methods of arrays, slices and textures.
    pub fn methods() -> impl Iterator<Item = Self> {
        Self::METHODS.iter().copied()
    }

    /// For an atomic method of a storage image, the function that does the same to a place in a buffer.
    pub fn atomic_function(self) -> Option<Self> {
        let is_twin = |function: &Self| function.form() == Form::Atomic && function.name() == self.name();
        Self::FUNCTIONS.iter().copied().find(is_twin).filter(|&function| function != self)
    }

    /// The other built-in of the same name, which the types of a call's arguments may choose.
    pub fn overload(self) -> Option<Self> {
        Self::OVERLOADS.iter().copied().find(|other| *other != self && other.name() == self.name())
    }
}
