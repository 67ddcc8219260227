//! The constants that the language provides.

/// A constant that has no declaration. Like a float literal, it is an `F32` unless its uses demand an `F64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// `PI`.
    Pi,
    /// `TAU`.
    Tau,
}

impl Constant {
    /// Each of them.
    pub const ALL: [Self; 2] = [Self::Pi, Self::Tau];

    /// What the source calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pi => "PI",
            Self::Tau => "TAU",
        }
    }

    /// The nearest `F64`. Rounding that again gives the nearest `F32`.
    pub fn value(self) -> f64 {
        match self {
            Self::Pi => std::f64::consts::PI,
            Self::Tau => std::f64::consts::TAU,
        }
    }

    /// What it is, in Markdown.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Pi => "Half a turn in radians. It is an `F64` where its use demands one.",
            Self::Tau => "A whole turn in radians. It is an `F64` where its use demands one.",
        }
    }
}
