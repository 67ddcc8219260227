//! The operations that are too large to be primitive: maths functions and texture reads.
//!
//! A front end declares one with [`Function::routine`] and calls it like any function. [`Module::link`] supplies the
//! body from a [`Library`](crate::Library), so every front end gets the same bits.
//!
//! A routine is total: it never faults, has one fixed price in the loop budget, and takes no derivatives.
//!
//! [`Module::link`]: crate::Module::link

use crate::Scalar::{F32, F64, I32, U32};
use crate::source::Span;
use crate::{Function, Linkage, Signature, TextureOp};

/// An operation that the library implements. It displays as the name of its function there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A function of numbers.
    Math(Math),
    /// A read of a texture, whose resource index is the first argument.
    Texture(TextureOp),
}

macro_rules! math {
    ($($(#[doc = $note:literal])* $variant:ident $name:literal ($($parameter:ident)*) -> ($($result:ident)*);)*) => {
        /// A function of numbers. docs/maths.md gives the error and the special cases of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Math {
            $(#[doc = concat!("`", $name, "`.")] $(#[doc = $note])* $variant,)*
        }

        impl Math {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in the library.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn signature(self) -> Signature {
                match self {
                    $(Self::$variant => Signature { parameters: vec![$($parameter),*], results: vec![$($result),*] },)*
                }
            }
        }
    };
}

math! {
    Sin "sin" (F32) -> (F32);
    Cos "cos" (F32) -> (F32);
    Tan "tan" (F32) -> (F32);
    Asin "asin" (F32) -> (F32);
    Acos "acos" (F32) -> (F32);
    Atan "atan" (F32) -> (F32);
    Sinh "sinh" (F32) -> (F32);
    Cosh "cosh" (F32) -> (F32);
    Tanh "tanh" (F32) -> (F32);
    Asinh "asinh" (F32) -> (F32);
    Acosh "acosh" (F32) -> (F32);
    Atanh "atanh" (F32) -> (F32);
    Exp "exp" (F32) -> (F32);
    Exp2 "exp2" (F32) -> (F32);
    Log "log" (F32) -> (F32);
    Log2 "log2" (F32) -> (F32);
    /// Takes y, then x.
    Atan2 "atan2" (F32 F32) -> (F32);
    Pow "pow" (F32 F32) -> (F32);
    /// The remainder of a truncating division.
    Remainder "remainder" (F32 F32) -> (F32);
    Remainder64 "remainder64" (F64 F64) -> (F64);
    Ldexp "ldexp" (F32 I32) -> (F32);
    /// Gives the significand and the exponent.
    Frexp "frexp" (F32) -> (F32 I32);
    PackUnorm4x8 "pack_unorm4x8" (F32 F32 F32 F32) -> (U32);
    UnpackUnorm4x8 "unpack_unorm4x8" (U32) -> (F32 F32 F32 F32);
    PackSnorm4x8 "pack_snorm4x8" (F32 F32 F32 F32) -> (U32);
    UnpackSnorm4x8 "unpack_snorm4x8" (U32) -> (F32 F32 F32 F32);
    PackUnorm2x16 "pack_unorm2x16" (F32 F32) -> (U32);
    UnpackUnorm2x16 "unpack_unorm2x16" (U32) -> (F32 F32);
    PackSnorm2x16 "pack_snorm2x16" (F32 F32) -> (U32);
    UnpackSnorm2x16 "unpack_snorm2x16" (U32) -> (F32 F32);
    PackHalf2x16 "pack_half2x16" (F32 F32) -> (U32);
    UnpackHalf2x16 "unpack_half2x16" (U32) -> (F32 F32);
}

impl Routine {
    /// Every routine that a library must define.
    pub fn all() -> impl Iterator<Item = Self> {
        Math::ALL.iter().copied().map(Self::Math).chain(TextureOp::ALL.iter().copied().map(Self::Texture))
    }

    /// What it takes and gives.
    pub fn signature(self) -> Signature {
        match self {
            Self::Math(function) => function.signature(),
            Self::Texture(op) => op.signature(),
        }
    }

    /// How many of its first arguments are resource indices. Its code is specialised on their states.
    pub fn resources(self) -> usize {
        match self {
            Self::Math(_) => 0,
            Self::Texture(..) => 1,
        }
    }
}

impl std::fmt::Display for Routine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Math(function) => formatter.write_str(function.name()),
            Self::Texture(op) => formatter.write_str(op.name()),
        }
    }
}

impl Function {
    /// The declaration of a routine. `span` is that of a call, since the library's source is not the user's concern.
    pub fn routine(routine: Routine, span: Span) -> Self {
        let (name, signature) = (routine.to_string(), routine.signature());
        Self { name, span, linkage: Linkage::Library(routine), signature, body: None }
    }
}
