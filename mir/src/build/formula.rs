//! The built-in functions that are a short formula of scalars, under their names in GLSL.

use super::{Term, constant};
use crate::{Axis, BinaryOp, Expression, Literal, Scalar, UnaryOp};

impl Term<'_> {
    /// An angle in degrees, in radians.
    pub fn radians(self) -> Self {
        self * self.number(std::f64::consts::PI / 180.0)
    }

    /// An angle in radians, in degrees.
    pub fn degrees(self) -> Self {
        self * self.number(180.0 / std::f64::consts::PI)
    }

    /// One over the square root.
    pub fn inverse_sqrt(self) -> Self {
        self.number(1) / self.unary(UnaryOp::Sqrt)
    }

    /// The magnitude of any number.
    pub fn abs(self) -> Self {
        match self.scalar() {
            ty if ty.is_float() => self.unary(UnaryOp::Abs),
            ty if ty.is_signed() => self.binary(BinaryOp::Max, -self),
            _ => self,
        }
    }

    /// 1 or -1. A zero or a NaN stays as it is.
    pub fn sign(self) -> Self {
        let zero = self.number(0);
        zero.less(self).select(self.number(1), self.less(zero).select(self.number(-1), self))
    }

    /// `self - floor(self)`.
    pub fn fract(self) -> Self {
        self - self.unary(UnaryOp::Floor)
    }

    /// The fractional part, and the whole part towards zero.
    pub fn modf(self) -> [Self; 2] {
        let whole = self.unary(UnaryOp::Trunc);
        [self.equals(whole).select(self.number(0), self - whole), whole]
    }

    /// The remainder of a float's division that rounds down.
    pub fn modulo(self, divisor: Self) -> Self {
        self - divisor * (self / divisor).unary(UnaryOp::Floor)
    }

    /// Whether a float is a NaN.
    pub fn is_nan(self) -> Self {
        self.differs(self)
    }

    /// Whether a float is infinite.
    pub fn is_infinite(self) -> Self {
        self.unary(UnaryOp::Abs).equals(self.number(f64::INFINITY))
    }

    /// A float's bits as an integer of the same width, with every NaN as the canonical one.
    pub fn canonical_bits(self, to: Scalar) -> Self {
        let nan = Literal::from_bits(self.scalar(), u64::MAX).canonical();
        let bits = self.bitcast(to);
        self.is_nan().select(self.code.term(constant(Literal::from_bits(to, nan.bits()))), bits)
    }

    /// The nearest number from `low` to `high`. A NaN gives `low`.
    pub fn clamp(self, low: Self, high: Self) -> Self {
        self.binary(BinaryOp::Max, low).binary(BinaryOp::Min, high)
    }

    /// Linear interpolation from `self` to `other`.
    pub fn mix(self, other: Self, fraction: Self) -> Self {
        self + (other - self) * fraction
    }

    /// 0 below the edge, and otherwise 1.
    pub fn step(self, edge: Self) -> Self {
        self.less(edge).select(self.number(0), self.number(1))
    }

    /// Hermite's curve from 0 at `low` to 1 at `high`.
    pub fn smoothstep(self, low: Self, high: Self) -> Self {
        let t = ((self - low) / (high - low)).clamp(self.number(0), self.number(1));
        t * t * (t.number(3) - t.number(2) * t)
    }

    /// An `F32`'s [`Expression::Derivative`].
    pub fn derivative(self, axis: Axis) -> Self {
        self.apply(|x| Expression::Derivative(axis, x))
    }

    /// The sum of the magnitudes of both derivatives.
    pub fn fwidth(self) -> Self {
        self.derivative(Axis::X).abs() + self.derivative(Axis::Y).abs()
    }

    /// The sum of two unsigned integers, and its carry as 0 or 1.
    pub fn add_with_carry(self, other: Self) -> [Self; 2] {
        let sum = self + other;
        [sum, sum.less(self).convert(self.scalar())]
    }

    /// The difference of two unsigned integers, and its borrow as 0 or 1.
    pub fn subtract_with_borrow(self, other: Self) -> [Self; 2] {
        [self - other, self.less(other).convert(self.scalar())]
    }

    /// The high half of the product of two integers.
    pub fn multiply_high(self, other: Self) -> Self {
        if self.scalar().bits() == 64 {
            // Long multiplication by halves. Only the high halves are signed, and a right shift keeps their sign.
            let (half, mask) = (self.number(32), self.number(u32::MAX));
            let [(a_high, a_low), (b_high, b_low)] = [self, other].map(|it| (it >> half, it & mask));
            let first = a_high * b_low + ((a_low * b_low) >> half & mask);
            let second = a_low * b_high + (first & mask);
            return a_high * b_high + (first >> half) + (second >> half);
        }
        let product = self.convert(Scalar::U64) * other.convert(Scalar::U64);
        (product >> product.number(self.scalar().bits())).convert(self.scalar())
    }

    /// An integer with `bits` bits from `offset` up replaced by the lowest of `insert`.
    pub fn bitfield_insert(self, insert: Self, offset: Self, bits: Self) -> Self {
        let (ty, unsigned) = (self.scalar(), self.scalar().unsigned());
        let (offset, bits) = (offset.convert(unsigned), bits.convert(unsigned));
        let zero = bits.number(0);
        // Shift counts are masked, so a shift by `-bits` is a shift by `width - bits`.
        let mask = bits.equals(zero).select(zero, !zero >> -bits << offset).convert(ty);
        self & !mask | insert << offset.convert(ty) & mask
    }

    /// `bits` bits from `offset` up, extended as the integer's type is.
    pub fn bitfield_extract(self, offset: Self, bits: Self) -> Self {
        let (offset, bits) = (offset.convert(self.scalar()), bits.convert(self.scalar()));
        bits.equals(self.number(0)).select(self.number(0), self << -(offset + bits) >> -bits)
    }

    /// An integer with its bits in the opposite order. It swaps neighbouring bits, then pairs, and so on.
    pub fn reverse_bits(self) -> Self {
        let unsigned = self.scalar().unsigned();
        let reversed = (0..unsigned.bits().ilog2()).fold(self.convert(unsigned), |word, round| {
            let width = 1_u32 << round;
            let mask = self.code.term(constant(Literal::from_bits(unsigned, u64::MAX / ((1 << width) + 1))));
            word >> word.number(width) & mask | (word & mask) << word.number(width)
        });
        reversed.convert(self.scalar())
    }

    /// The `I32` position of the lowest set bit, or -1.
    pub fn find_lsb(self) -> Self {
        (self & -self).highest_bit()
    }

    /// The `I32` position of the highest bit that is set, or in a negative number clear. With none it is -1.
    pub fn find_msb(self) -> Self {
        let ty = self.scalar();
        if ty.is_signed() { self ^ self >> self.number(ty.bits() - 1) } else { self }.highest_bit()
    }

    fn highest_bit(self) -> Self {
        let zeros = self.unary(UnaryOp::LeadingZeros).convert(Scalar::I32);
        zeros.number(self.scalar().bits() - 1) - zeros
    }
}
