//! The primitive operations. Each has exactly one result for every input, the same on every machine.
//!
//! Floats follow IEEE 754: they round to nearest even and keep subnormals. Only the sign and payload of a NaN are
//! left open, so code makes a NaN canonical before anything can see its bits. Integers wrap.

/// An operation on one value, whose result has the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Negates an integer or a float.
    Negate,
    /// Flips a `Bool`, or every bit of an integer.
    Not,
    /// The magnitude of a float.
    Abs,
    /// The square root of a float.
    Sqrt,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float towards zero.
    Trunc,
    /// Rounds a float to the nearest integer, and a tie to the even one.
    RoundEven,
    /// Counts an integer's set bits.
    CountOnes,
    /// Counts the zeros above an integer's highest set bit: its width, for zero.
    LeadingZeros,
    /// Replaces each half of a `U32` by the [linear value](crate::srgb::fixed_point_table) of its low byte.
    DecodeSrgbHalves,
    /// A `Bool` as it is, but vector code may give false unless it is true in all lanes. It guards a shortcut to the same
    /// bits, which then needs no mask.
    AllLanes,
}

/// An operation on two values of one type, whose result has that type too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// The sum of two numbers.
    Add,
    /// The difference of two numbers.
    Subtract,
    /// The product of two numbers.
    Multiply,
    /// The quotient of two numbers. Integers truncate, `MIN / -1` wraps, and `a / 0` is `a`.
    Divide,
    /// `a - a / b * b` for integers, but `a % 0` is 0.
    Remainder,
    /// `if a < b { a } else { b }`, for numbers.
    Min,
    /// `if a > b { a } else { b }`, for numbers.
    Max,
    /// Bitwise and, of integers or `Bool`s.
    And,
    /// Bitwise or, of integers or `Bool`s.
    Or,
    /// Bitwise exclusive or, of integers or `Bool`s.
    Xor,
    /// Shifts an integer left, by a count masked to its width.
    ShiftLeft,
    /// Shifts an integer right, by a count masked to its width. A signed one keeps its sign.
    ShiftRight,
    /// Treats each `U32` as two signed 16-bit numbers, multiplies them in pairs and adds the products.
    DotHalves,
    /// Treats each `U32` as two unsigned 16-bit numbers, multiplies them in pairs and keeps each product's high half.
    MultiplyHalvesHigh,
}

/// A relation between two values of one type. With a NaN only `NotEqual` holds. `Bool`s have only the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}
