//! What is known of a 32-bit integer from the operations that made it, and the folds that follow.
//!
//! Shader compilers reach a field of `items[min(index, last)]` by its byte offset, which they divide and mask again to
//! pick a vector and its component. These folds make the component a constant, and give all fields one base index.

use super::fold::Folder;
use super::{Graph, Node, Op};
use qlpipe_mir::{BinaryOp, Comparison, Scalar};

/// How many operations back a fact is sought.
const MAX_DEPTH: u32 = 6;

/// Facts that hold in every lane, active or not, of the bits read as unsigned.
#[derive(Clone, Copy)]
struct KnownBits {
    max: u32,
    /// The fewest low bits that are clear.
    trailing_zeros: u32,
}

impl KnownBits {
    const NONE: Self = Self { max: u32::MAX, trailing_zeros: 0 };

    /// The facts of a value that is one of two.
    fn either(self, other: Self) -> Self {
        Self { max: self.max.max(other.max), trailing_zeros: self.trailing_zeros.min(other.trailing_zeros) }
    }

    /// A sum or product that may wrap saturates `max`, which then says nothing. Its low bits are unaffected.
    fn sum(self, other: Self) -> Self {
        Self { max: self.max.saturating_add(other.max), ..self.either(other) }
    }

    fn product(self, other: Self) -> Self {
        let trailing_zeros = u32::BITS.min(self.trailing_zeros + other.trailing_zeros);
        Self { max: self.max.saturating_mul(other.max), trailing_zeros }
    }

    fn of_constant(bits: u32) -> Self {
        Self { max: bits, trailing_zeros: bits.trailing_zeros() }
    }
}

impl Graph {
    /// The most that a 32-bit integer can be in any lane, read as unsigned.
    pub fn known_max(&self, node: Node) -> u32 {
        self.known_bits(node, 0).max
    }

    fn known_bits(&self, node: Node, depth: u32) -> KnownBits {
        let ty = self.nodes[node].ty;
        if !matches!(ty, Scalar::U32 | Scalar::I32) || depth > MAX_DEPTH {
            return KnownBits::NONE;
        }
        let of = |operand| self.known_bits(operand, depth + 1);
        match self.nodes[node].op {
            Op::Constant(literal) => KnownBits::of_constant(literal.bits() as u32),
            Op::Bitcast(a) => of(a),
            Op::Select(_, a, b) => of(a).either(of(b)),
            Op::Binary(op, a, b) => match (op, self.literal(b).map(|count| count.bits() as u32 % u32::BITS)) {
                (BinaryOp::Add, _) => of(a).sum(of(b)),
                (BinaryOp::Multiply, _) => of(a).product(of(b)),
                (BinaryOp::And, _) => {
                    let (a, b) = (of(a), of(b));
                    KnownBits { max: a.max.min(b.max), trailing_zeros: a.trailing_zeros.max(b.trailing_zeros) }
                }
                (BinaryOp::Min, _) if ty == Scalar::U32 => {
                    let (a, b) = (of(a), of(b));
                    KnownBits { max: a.max.min(b.max), ..a.either(b) }
                }
                (BinaryOp::Remainder, _) if ty == Scalar::U32 => {
                    KnownBits { max: of(b).max.saturating_sub(1), ..KnownBits::NONE }
                }
                (BinaryOp::ShiftLeft, Some(count)) => of(a).product(KnownBits::of_constant(1 << count)),
                (BinaryOp::ShiftRight, Some(count)) if ty == Scalar::U32 => {
                    let a = of(a);
                    KnownBits { max: a.max >> count, trailing_zeros: a.trailing_zeros.saturating_sub(count) }
                }
                _ => KnownBits::NONE,
            },
            _ => KnownBits::NONE,
        }
    }
}

impl Folder {
    /// A simpler form of an operation on a `U32` and a constant.
    pub(super) fn with_known_bits(&mut self, op: BinaryOp, a: Node, b: u32) -> Option<Node> {
        let (base, addend) = self.as_offset(a);
        match op {
            BinaryOp::Min if b == 0 => Some(self.constant(b)),
            BinaryOp::Min => (self.graph.known_max(a) <= b).then_some(a),
            BinaryOp::Divide if b.is_power_of_two() => Some(self.by_constant(BinaryOp::ShiftRight, a, b.ilog2())),
            BinaryOp::Remainder if b.is_power_of_two() => Some(self.by_constant(BinaryOp::And, a, b - 1)),
            BinaryOp::And => {
                let masks_base_out = self.graph.known_bits(base, 0).trailing_zeros >= u32::BITS - b.leading_zeros();
                masks_base_out.then(|| self.constant(addend & b))
            }
            // The addend can be shifted by itself if no carry comes from the low bits, and none is lost at the top.
            BinaryOp::ShiftRight if addend != 0 && b < u32::BITS => {
                let known = self.graph.known_bits(base, 0);
                known.max.checked_add(addend).filter(|_| known.trailing_zeros >= b)?;
                let shifted = self.by_constant(op, base, b);
                Some(self.by_constant(BinaryOp::Add, shifted, addend >> b))
            }
            _ => None,
        }
    }

    /// A form with known bits of the select `if r < 0 { r + n } else { r }`, where `r` is an `I32`'s remainder by a positive
    /// constant `n`. That is GLSL's `%`, which often makes an index.
    pub(super) fn floored_modulo(&mut self, is_negative: Node, sum: Node, rest: Node) -> Option<Node> {
        let op = |node| self.graph.nodes[node].op;
        let (Op::Binary(BinaryOp::Remainder, dividend, divisor), Op::Compare(Comparison::Less, tested, zero)) =
            (op(rest), op(is_negative))
        else {
            return None;
        };
        let is_floored =
            (tested, op(zero), op(sum)) == (rest, Op::Constant(0i32.into()), Op::Binary(BinaryOp::Add, rest, divisor));
        let count = self.graph.literal(divisor)?.bits() as u32;
        (is_floored && count.cast_signed() > 0).then_some(())?;
        let [dividend, sum, rest] = [dividend, sum, rest].map(|it| self.bitcast(it, Scalar::U32));
        let modulo = if count.is_power_of_two() {
            self.by_constant(BinaryOp::And, dividend, count - 1)
        } else {
            // Read as unsigned, a negative remainder is above the sum.
            let least = self.binary(BinaryOp::Min, rest, sum);
            self.by_constant(BinaryOp::Min, least, count - 1)
        };
        Some(self.bitcast(modulo, Scalar::I32))
    }

    fn by_constant(&mut self, op: BinaryOp, a: Node, b: u32) -> Node {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    /// Whether a comparison is a test of range that cannot fail.
    pub(super) fn always_holds(&self, relation: Comparison, a: Node, b: Node) -> bool {
        let limit = self.graph.literal(b).filter(|limit| relation == Comparison::Less && limit.ty() == Scalar::U32);
        limit.is_some_and(|limit| u64::from(self.graph.known_max(a)) < limit.bits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::{Add, And, Divide, Min, Multiply, Remainder, ShiftLeft, ShiftRight};
    use qlpipe_mir::{Literal, eval};

    fn chain(folder: &mut Folder, steps: &[(BinaryOp, u32)]) -> Node {
        let input = folder.node(Scalar::U32, Op::Input(0));
        steps.iter().fold(input, |a, &(op, b)| folder.by_constant(op, a, b))
    }

    fn evaluate(folder: &Folder, node: Node, input: Literal) -> Literal {
        match folder.graph.nodes[node].op {
            Op::Constant(literal) => literal,
            Op::Binary(op, a, b) => eval::binary(op, evaluate(folder, a, input), evaluate(folder, b, input)),
            _ => input,
        }
    }

    #[test]
    fn the_fields_of_a_clamped_element_share_a_base_and_have_constant_components() {
        let folder = &mut Folder::default();
        let mut field =
            |offset, rest: &[_]| chain(folder, &[&[(Min, 9), (Multiply, 48), (Add, offset)], rest].concat());
        let words = [16, 36].map(|offset| field(offset, &[(Divide, 16), (Multiply, 16), (ShiftRight, 2)]));
        let (component, vector) = (field(36, &[(And, 15), (ShiftRight, 2)]), field(36, &[(Divide, 16)]));
        let [(base, first), second] = words.map(|word| folder.as_offset(word));
        assert_eq!((first, second), (4, (base, 8)));
        assert_eq!(folder.graph.literal(component), Some(1u32.into()));
        let limits = [29u32, 30].map(|limit| folder.constant(limit));
        assert_eq!(limits.map(|limit| folder.always_holds(Comparison::Less, vector, limit)), [false, true]);
    }

    #[test]
    fn no_fold_changes_a_result() {
        let constants = [0, 2, 15, 16, 33, 48, 1 << 31, u32::MAX - 15];
        let ops = [Add, And, Divide, Min, Multiply, Remainder, ShiftLeft, ShiftRight];
        let steps: Vec<_> = ops.into_iter().flat_map(|op| constants.map(|constant| (op, constant))).collect();
        let scalings = [[(Min, 9), (Multiply, 48)], [(And, 1 << 27), (ShiftLeft, 4)], [(Add, 1), (Multiply, 16)]];
        for scaling in scalings {
            for pair in steps.iter().flat_map(|&first| steps.iter().map(move |&second| [first, second])) {
                let (folder, steps) = (&mut Folder::default(), [scaling, pair].concat());
                let result = chain(folder, &steps);
                for input in [0, 1, 7, 1 << 27, (1 << 28) - 2, u32::MAX].map(Literal::from) {
                    let expected = steps.iter().fold(input, |a, &(op, b)| eval::binary(op, a, b.into()));
                    assert_eq!(evaluate(folder, result, input), expected, "{input:?} through {steps:?}");
                    assert!(expected.bits() <= folder.graph.known_max(result).into(), "{input:?} through {steps:?}");
                }
            }
        }
    }
}
