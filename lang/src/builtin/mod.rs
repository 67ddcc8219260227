//! The functions and methods that the language provides: how each is typed, and what it does.
//!
//! The comments in the table are what an editor shows, and docs/maths.md is generated from them.

mod constant;
mod form;

pub use constant::Constant;
pub use form::{Domain, Form, OperandType};

use crate::ty::Primitive;

macro_rules! builtins {
    ($($table:ident { $(#[doc = $summary:literal] $variant:ident $name:literal ($($parameter:ident)*) $form:expr;)* })*) => {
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
            $($(#[doc = $summary] $variant,)*)*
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

            /// What it does, in Markdown.
            pub fn summary(self) -> &'static str {
                match self {
                    Self::Vector(..) => {
                        "A vector of the components of the arguments, each converted. One scalar fills it, and one \
                         longer vector is cut short."
                    }
                    Self::Matrix(_) => {
                        "A matrix of the components of the arguments, column by column. One scalar fills the \
                         diagonal, and one matrix is cut short or extended from the identity."
                    }
                    $($(Self::$variant => $summary.trim_start(),)*)*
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
                use {Domain::*, Form::*, Primitive::{F32, F64, I32, U8, U16, U32, U64}, OperandType::*};
                const UNARY: Form = ComponentWise(Single, &[Same], &[Same]);
                const BINARY: Form = ComponentWise(Single, &[Same, Same], &[Same]);
                const TERNARY: Form = ComponentWise(Single, &[Same, Same, Same], &[Same]);
                const ROUNDING: Form = ComponentWise(Float, &[Same], &[Same]);
                const TRUTH: OperandType = Each(Primitive::Bool);
                const ORDER: Form = ComponentWise(Number, &[Same, Same], &[TRUTH]);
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
        /// An angle in radians, by one multiplication.
        Radians "radians" (degrees) UNARY;
        /// An angle in degrees, by one multiplication.
        Degrees "degrees" (radians) UNARY;
        /// The sine of an angle in radians.
        Sin "sin" (angle) UNARY;
        /// The cosine of an angle in radians.
        Cos "cos" (angle) UNARY;
        /// The tangent of an angle in radians.
        Tan "tan" (angle) UNARY;
        /// The angle whose sine is `x`, from -π/2 to π/2.
        Asin "asin" (x) UNARY;
        /// The angle whose cosine is `x`, from 0 to π.
        Acos "acos" (x) UNARY;
        /// The angle whose tangent is `x`, from -π/2 to π/2.
        Atan "atan" (x) UNARY;
        /// The angle of the point (`x`, `y`), from -π to π.
        Atan2 "atan2" (y x) BINARY;
        /// The hyperbolic sine.
        Sinh "sinh" (x) UNARY;
        /// The hyperbolic cosine.
        Cosh "cosh" (x) UNARY;
        /// The hyperbolic tangent.
        Tanh "tanh" (x) UNARY;
        /// The inverse of `sinh`.
        Asinh "asinh" (x) UNARY;
        /// The inverse of `cosh`.
        Acosh "acosh" (x) UNARY;
        /// The inverse of `tanh`.
        Atanh "atanh" (x) UNARY;

        /// `x` to the power of `y`. A negative `x` needs a whole `y`.
        Pow "pow" (x y) BINARY;
        /// e to the power of `x`.
        Exp "exp" (x) UNARY;
        /// The natural logarithm.
        Log "log" (x) UNARY;
        /// 2 to the power of `x`.
        Exp2 "exp2" (x) UNARY;
        /// The logarithm to base 2.
        Log2 "log2" (x) UNARY;
        /// The square root, which is NaN below zero.
        Sqrt "sqrt" (x) ROUNDING;
        /// `1 / sqrt(x)`.
        InverseSqrt "inverse_sqrt" (x) UNARY;

        /// `x` without its sign. The lowest integer wraps to itself.
        Abs "abs" (x) ComponentWise(Number, &[Same], &[Same]);
        /// 1 above zero, -1 below it, and otherwise `x` itself.
        Sign "sign" (x) ComponentWise(SingleOrInteger, &[Same], &[Same]);
        /// Rounds down.
        Floor "floor" (x) ROUNDING;
        /// Rounds up.
        Ceil "ceil" (x) ROUNDING;
        /// Rounds towards zero.
        Trunc "trunc" (x) ROUNDING;
        /// Rounds to nearest. A tie goes to the even number, as on GPUs.
        Round "round" (x) ROUNDING;
        /// The same as `round`.
        RoundEven "round_even" (x) UNARY;
        /// `x - floor(x)`, which rounds to 1 for a tiny negative `x`.
        Fract "fract" (x) UNARY;
        /// The remainder with the sign of `y`: `x - y * floor(x / y)`.
        Mod "mod" (x y) BINARY;
        /// The fraction and the whole part.
        Modf "modf" (x) ComponentWise(Single, &[Same], &[Same, Same]);
        /// The lesser: `if x < y { x } else { y }`.
        Min "min" (x y) ComponentWise(Number, &[Same, Same], &[Same]);
        /// The greater: `if x > y { x } else { y }`, so `max(NaN, 0.0)` is 0.
        Max "max" (x y) ComponentWise(Number, &[Same, Same], &[Same]);
        /// `min(max(x, low), high)`, which is `low` for a NaN.
        Clamp "clamp" (x low high) ComponentWise(Number, &[Same, Same, Same], &[Same]);
        /// `clamp(x, 0, 1)`, which is 0 for a NaN.
        Saturate "saturate" (x) ComponentWise(Float, &[Same], &[Same]);
        /// Blends from `x` to `y`: `x + (y - x) * a`. With `Bool`s for `a` it is `select`.
        Mix "mix" (x y a) TERNARY;
        /// Chooses each component by `condition`. Both values are evaluated.
        Select "select" (if_false if_true condition) ComponentWise(Any, &[Same, Same, TRUTH], &[Same]);
        /// `if x < edge { 0 } else { 1 }`.
        Step "step" (edge x) BINARY;
        /// Eases from 0 to 1: `t * t * (3 - 2 * t)`, with `t = saturate((x - edge0) / (edge1 - edge0))`.
        Smoothstep "smoothstep" (edge0 edge1 x) TERNARY;
        /// Whether `x` is NaN.
        IsNan "is_nan" (x) ComponentWise(Float, &[Same], &[TRUTH]);
        /// Whether `x` is an infinity.
        IsInf "is_inf" (x) ComponentWise(Float, &[Same], &[TRUTH]);
        /// The bits of a float, as a signed integer.
        FloatBitsToInt "float_bits_to_int" (x) ComponentWise(Single, &[Same], &[Each(I32)]);
        /// The bits of a float, as an unsigned integer.
        FloatBitsToUint "float_bits_to_uint" (x) ComponentWise(Single, &[Same], &[Each(U32)]);
        /// The float that has these bits.
        IntBitsToFloat "int_bits_to_float" (x) ComponentWise(Signed, &[Same], &[Each(F32)]);
        /// The float that has these bits.
        UintBitsToFloat "uint_bits_to_float" (x) ComponentWise(Unsigned, &[Same], &[Each(F32)]);
        /// `a * b + c`, rounded twice.
        Fma "fma" (a b c) TERNARY;
        /// The significand and the exponent of 2.
        Frexp "frexp" (x) ComponentWise(Single, &[Same], &[Same, Each(I32)]);
        /// `x` times 2 to the power of `exponent`.
        Ldexp "ldexp" (x exponent) ComponentWise(Single, &[Same, Each(I32)], &[Same]);

        /// `sqrt(dot(x, x))`, or `abs` of a scalar.
        Length "length" (x) ComponentWise(Single, &[Same], &[One(F32)]);
        /// `length(a - b)`.
        Distance "distance" (a b) ComponentWise(Single, &[Same, Same], &[One(F32)]);
        /// The sum of the products of the components.
        Dot "dot" (a b) ComponentWise(Single, &[Same, Same], &[One(F32)]);
        /// The cross product.
        Cross "cross" (a b) Special;
        /// `x * (1 / length(x))`, which is NaN for a zero vector.
        Normalize "normalize" (x) UNARY;
        /// `normal` if `dot(reference, incident) < 0`, and otherwise `-normal`.
        FaceForward "face_forward" (normal incident reference) TERNARY;
        /// The mirrored ray, for a unit normal: `incident - 2 * dot(normal, incident) * normal`.
        Reflect "reflect" (incident normal) BINARY;
        /// The bent ray, for unit vectors and a ratio `eta` of refractive indices. Zero under total reflection.
        Refract "refract" (incident normal eta) ComponentWise(Single, &[Same, Same, One(F32)], &[Same]);

        /// The product of each pair of components.
        MatrixCompMult "matrix_comp_mult" (a b) Special;
        /// The matrix whose column `i` is `column * row[i]`.
        OuterProduct "outer_product" (column row) Special;
        /// The matrix with rows and columns swapped.
        Transpose "transpose" (matrix) Special;
        /// The determinant, by expansion along the first column.
        Determinant "determinant" (matrix) Special;
        /// The inverse: each cofactor times `1 / determinant(matrix)`.
        Inverse "inverse" (matrix) Special;

        /// `a < b` for each component.
        LessThan "less_than" (a b) ORDER;
        /// `a <= b` for each component.
        LessThanEqual "less_than_equal" (a b) ORDER;
        /// `a > b` for each component.
        GreaterThan "greater_than" (a b) ORDER;
        /// `a >= b` for each component.
        GreaterThanEqual "greater_than_equal" (a b) ORDER;
        /// `a == b` for each component.
        Equal "equal" (a b) ComponentWise(Any, &[Same, Same], &[TRUTH]);
        /// `a != b` for each component.
        NotEqual "not_equal" (a b) ComponentWise(Any, &[Same, Same], &[TRUTH]);
        /// Whether some component is true.
        Any "any" (x) ComponentWise(Bool, &[Same], &[One(Primitive::Bool)]);
        /// Whether every component is true.
        All "all" (x) ComponentWise(Bool, &[Same], &[One(Primitive::Bool)]);
        /// `!x` for each component.
        Not "not" (x) ComponentWise(Bool, &[Same], &[Same]);

        /// The `bits` bits from `offset` up. An `I32` is sign-extended.
        BitfieldExtract "bitfield_extract" (value offset bits) ComponentWise(Word, &[Same, One(I32), One(I32)], &[Same]);
        /// `base`, with `bits` bits from `offset` up replaced by the lowest of `insert`.
        BitfieldInsert "bitfield_insert" (base insert offset bits) ComponentWise(Word, &[Same, Same, One(I32), One(I32)], &[Same]);
        /// The bits in reverse order.
        BitfieldReverse "bitfield_reverse" (value) ComponentWise(Word, &[Same], &[Same]);
        /// How many bits are set.
        BitCount "bit_count" (value) ComponentWise(Word, &[Same], &[Each(I32)]);
        /// The position of the lowest set bit, or -1.
        FindLsb "find_lsb" (value) ComponentWise(Word, &[Same], &[Each(I32)]);
        /// The position of the highest set bit, or of the highest clear bit of a negative number, or -1.
        FindMsb "find_msb" (value) ComponentWise(Word, &[Same], &[Each(I32)]);
        /// The sum and the carry.
        UaddCarry "uadd_carry" (x y) ComponentWise(Unsigned, &[Same, Same], &[Same, Same]);
        /// The difference and the borrow.
        UsubBorrow "usub_borrow" (x y) ComponentWise(Unsigned, &[Same, Same], &[Same, Same]);
        /// The high word and the low word of the product.
        UmulExtended "umul_extended" (x y) ComponentWise(Unsigned, &[Same, Same], &[Same, Same]);
        /// The high word and the low word of the product.
        ImulExtended "imul_extended" (x y) ComponentWise(Signed, &[Same, Same], &[Same, Same]);

        /// How much `x` changes from this pixel to the next on the right.
        Dfdx "dfdx" (x) UNARY;
        /// How much `x` changes from this pixel to the next below.
        Dfdy "dfdy" (x) UNARY;
        /// `abs(dfdx(x)) + abs(dfdy(x))`.
        Fwidth "fwidth" (x) UNARY;

        /// Reads `place`.
        AtomicLoad "atomic_load" (place) Atomic;
        /// Stores `value`.
        AtomicStore "atomic_store" (place value) Atomic;
        /// Adds `value`, and gives the old value.
        AtomicAdd "atomic_add" (place value) Atomic;
        /// Subtracts `value`, and gives the old value.
        AtomicSub "atomic_sub" (place value) Atomic;
        /// Stores the lesser, and gives the old value.
        AtomicMin "atomic_min" (place value) Atomic;
        /// Stores the greater, and gives the old value.
        AtomicMax "atomic_max" (place value) Atomic;
        /// Stores the bitwise and, and gives the old value.
        AtomicAnd "atomic_and" (place value) Atomic;
        /// Stores the bitwise or, and gives the old value.
        AtomicOr "atomic_or" (place value) Atomic;
        /// Stores the exclusive or, and gives the old value.
        AtomicXor "atomic_xor" (place value) Atomic;
        /// Stores `value`, and gives the old value.
        AtomicExchange "atomic_exchange" (place value) Atomic;
        /// Stores `value` if `place` holds `expected`, and gives the old value.
        AtomicCompareExchange "atomic_compare_exchange" (place expected value) Atomic;
        /// Waits for the whole workgroup, and makes what each invocation has written visible to the others.
        Barrier "barrier" () ComponentWise(Bool, &[], &[]);

        /// Writes a line: a string, an f-string, or any value that holds no function or buffer.
        Print "print" (value) Special;
        /// Faults, with the message if there is one, unless the condition holds.
        Assert "assert" (condition message) Special;
        /// Drops the fragment. It returns, since the lane goes on as a helper for derivatives.
        Discard "discard" () ComponentWise(Bool, &[], &[]);
    }
    OVERLOADS {
        /// `y` where `a` is true, and otherwise `x`.
        MixBool "mix" (x y a) ComponentWise(Any, &[Same, Same, TRUTH], &[Same]);
    }
    METHODS {
        /// How many elements, components or columns there are.
        Len "len" (self) Special;
        /// A filtered colour. `bias` is added to the level of detail, and `offset` counts texels.
        Sample "sample" (self uv bias offset) Special;
        /// A filtered colour from a chosen mipmap level.
        SampleLevel "sample_level" (self uv level offset) Special;
        /// A filtered colour, given the changes of `uv` from one pixel to the next.
        SampleGrad "sample_grad" (self uv ddx ddy offset) Special;
        /// Compares each texel with `reference` and filters the results, as for a shadow map.
        SampleCompare "sample_compare" (self uv reference level offset) Special;
        /// As `sample_compare`, given the changes of `uv` from one pixel to the next.
        SampleCompareGrad "sample_compare_grad" (self uv reference ddx ddy offset) Special;
        /// The level that `sample` would read, and the level of detail before it is clamped.
        Lod "lod" (self uv) Special;
        /// One channel of the four texels around `uv`: lower left, lower right, upper right, upper left.
        Gather "gather" (self uv channel offset) Special;
        /// The comparisons of `reference` with the four texels around `uv`.
        GatherCompare "gather_compare" (self uv reference offset) Special;
        /// One texel, unfiltered. The texel and the level are clamped.
        Fetch "fetch" (self texel level) Special;
        /// One sample of one texel.
        FetchSample "fetch" (self texel sample) Special;
        /// The size of a level in texels, and then the count of layers if there are any.
        Size "size" (self level) Special;
        /// How many mipmap levels there are.
        Levels "levels" (self) Special;
        /// How many samples a texel has.
        Samples "samples" (self) Special;
        /// One texel. Outside the image, a texel of zeros.
        Load "load" (self texel) Special;
        /// Writes one texel, rounded and clamped to its format. Outside the image it does nothing.
        Store "store" (self texel color) Special;
        /// Adds `value` to a texel, and gives the old value.
        TexelAdd "atomic_add" (self texel value) Special;
        /// Subtracts `value` from a texel, and gives the old value.
        TexelSub "atomic_sub" (self texel value) Special;
        /// Stores the lesser, and gives the old value.
        TexelMin "atomic_min" (self texel value) Special;
        /// Stores the greater, and gives the old value.
        TexelMax "atomic_max" (self texel value) Special;
        /// Stores the bitwise and, and gives the old value.
        TexelAnd "atomic_and" (self texel value) Special;
        /// Stores the bitwise or, and gives the old value.
        TexelOr "atomic_or" (self texel value) Special;
        /// Stores the exclusive or, and gives the old value.
        TexelXor "atomic_xor" (self texel value) Special;
        /// Stores `value`, and gives the old value.
        TexelExchange "atomic_exchange" (self texel value) Special;
        /// Stores `value` if the texel holds `expected`, and gives the old value.
        TexelCompareExchange "atomic_compare_exchange" (self texel expected value) Special;
    }
    INTRINSICS {
        /// The bits of a float, with a NaN left as it is.
        RawBits "raw_bits" (x) ComponentWise(Single, &[One(F32)], &[One(U32)]);
        /// The bits of a float, with a NaN left as it is.
        RawBits64 "raw_bits64" (x) ComponentWise(Single, &[One(F64)], &[One(U64)]);
        /// The float that has these bits.
        FromBits "from_bits" (bits) ComponentWise(Single, &[One(U32)], &[One(F32)]);
        /// The float that has these bits.
        FromBits64 "from_bits64" (bits) ComponentWise(Single, &[One(U64)], &[One(F64)]);
        /// The value of the half float in the low 16 bits.
        FromHalf "from_half" (bits) ComponentWise(Single, &[One(U32)], &[One(F32)]);
        /// How many bits lie above the highest set one.
        LeadingZeros "leading_zeros" (x) ComponentWise(Single, &[One(U32)], &[One(U32)]);
        /// The sum of the products of the 16-bit halves.
        DotHalves "dot_halves" (a b) ComponentWise(Single, &[One(U32), One(U32)], &[One(U32)]);
        /// The high half of the product of each pair of 16-bit halves.
        MultiplyHalvesHigh "multiply_halves_high" (a b) ComponentWise(Single, &[One(U32), One(U32)], &[One(U32)]);
        /// The linear value, from 0 to 65280, of the sRGB byte in each 16-bit half.
        DecodeSrgbHalves "decode_srgb_halves" (bytes) ComponentWise(Single, &[One(U32)], &[One(U32)]);
        /// The condition, though vector code may give false unless it holds in all lanes.
        AllLanes "all_lanes" (condition) ComponentWise(Single, &[One(Primitive::Bool)], &[One(Primitive::Bool)]);
        /// A word of a resource's contents.
        ResourceWord "resource_word" (resource index) ComponentWise(Single, &[One(U32), One(U32)], &[One(U32)]);
        /// Two words that lie `pitch` apart, and then their low halves and their high halves.
        ResourceColumn "resource_column" (resource index pitch) ComponentWise(Single, &[One(U32); 3], &[One(U32); 4]);
        /// Reads 8 bits at a byte offset of a buffer.
        LoadU8 "load_u8" (buffer offset) ComponentWise(Single, &[One(U32); 2], &[One(U8)]);
        /// Writes 8 bits at a byte offset of a buffer.
        StoreU8 "store_u8" (buffer offset value) ComponentWise(Single, &[One(U32), One(U32), One(U8)], &[]);
        /// Reads 16 bits at a byte offset of a buffer.
        LoadU16 "load_u16" (buffer offset) ComponentWise(Single, &[One(U32); 2], &[One(U16)]);
        /// Writes 16 bits at a byte offset of a buffer.
        StoreU16 "store_u16" (buffer offset value) ComponentWise(Single, &[One(U32), One(U32), One(U16)], &[]);
        /// Reads 32 bits at a byte offset of a buffer.
        LoadU32 "load_u32" (buffer offset) ComponentWise(Single, &[One(U32); 2], &[One(U32)]);
        /// Writes 32 bits at a byte offset of a buffer.
        StoreU32 "store_u32" (buffer offset value) ComponentWise(Single, &[One(U32), One(U32), One(U32)], &[]);
        /// The bytes in a storage buffer.
        BufferSize "buffer_size" (buffer) ComponentWise(Single, &[One(U32)], &[One(U32)]);
        /// A word of a texture's descriptor.
        ResourceDescriptor "resource_descriptor" (resource word) ComponentWise(Single, &[One(U32), One(U32)], &[One(U32)]);
        /// A word of a texture's state, which is constant in generated code.
        ResourceState "resource_state" (resource word) ComponentWise(Single, &[One(U32), One(U32)], &[One(U32)]);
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
