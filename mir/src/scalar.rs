//! The types that a MIR value can have, and constants of those types.

/// The type of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    /// Its operations are done in `F32` and then rounded, which for each primitive one gives the exact result rounded
    /// once. Conversions to it go through `F32` too. It cannot cross the C ABI.
    F16,
    F32,
    F64,
}

impl Scalar {
    /// How many bits carry the value.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// How many bytes a number takes in a [`Storage`](super::Storage).
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// How many 32-bit words the value takes in a [`Memory`](super::Memory): zero-extended, low word first.
    pub fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The unsigned integer of this width, or `Bool`.
    pub fn unsigned(self) -> Self {
        match self.bits() {
            1 => Self::Bool,
            8 => Self::U8,
            16 => Self::U16,
            32 => Self::U32,
            _ => Self::U64,
        }
    }

    /// Whether this is a float of any width.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is an integer of either kind.
    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, formatter)
    }
}

/// A scalar with its type. Two literals are equal when their bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    ty: Scalar,
    bits: u64,
}

impl Literal {
    /// The canonical `F32` NaN, which is the only one that code outside a module sees.
    pub const F32_NAN: u32 = 0x7fc0_0000;
    /// The canonical `F16` NaN.
    pub const F16_NAN: u16 = 0x7e00;
    /// The canonical `F64` NaN.
    pub const F64_NAN: u64 = 0x7ff8 << 48;

    /// The literal of type `ty` made of the low bits of `bits`.
    pub fn from_bits(ty: Scalar, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// The type.
    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// The bits, zero-extended.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The literal, with any NaN made canonical.
    #[must_use]
    pub fn canonical(self) -> Self {
        match self.ty {
            Scalar::F16 if half::f16::from_bits(self.bits as u16).is_nan() => {
                Self::from_bits(self.ty, Self::F16_NAN.into())
            }
            Scalar::F32 if f32::from_bits(self.bits as u32).is_nan() => Self::from_bits(self.ty, Self::F32_NAN.into()),
            Scalar::F64 if f64::from_bits(self.bits).is_nan() => Self::from_bits(self.ty, Self::F64_NAN),
            _ => self,
        }
    }

    /// The bits, sign-extended.
    pub fn signed(self) -> i64 {
        let spare = 64 - self.ty.bits();
        ((self.bits << spare) as i64) >> spare
    }
}

macro_rules! literal_from {
    ($($host:ty => $scalar:ident, $bits:expr;)*) => {$(
        impl From<$host> for Literal {
            fn from(value: $host) -> Self {
                Self::from_bits(Scalar::$scalar, $bits(value) as u64)
            }
        }
    )*};
}

literal_from! {
    bool => Bool, u8::from;
    i8 => I8, i8::cast_unsigned;
    i16 => I16, i16::cast_unsigned;
    i32 => I32, i32::cast_unsigned;
    i64 => I64, i64::cast_unsigned;
    u8 => U8, u64::from;
    u16 => U16, u64::from;
    u32 => U32, u64::from;
    u64 => U64, u64::from;
    f32 => F32, f32::to_bits;
    f64 => F64, f64::to_bits;
}
