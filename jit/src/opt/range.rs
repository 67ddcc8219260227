//! Interval analysis of `F32` values, and the folds that follow from it.
//!
//! Rounding is monotonic, so an operation on the ends of its operands' intervals gives the ends of its own, with no margin.

use super::{Definition, Graph, Node, Op};
use qlpipe_mir::{BinaryOp, Comparison, Literal, Scalar, UnaryOp, eval};
use smallvec::SmallVec;

/// Below this magnitude an `F32` converts to an `I32` without saturating.
const CONVERTIBLE: f32 = (1u32 << 31) as f32;

/// What a value can be. The ends are included, and -0 is below +0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    least: f32,
    greatest: f32,
    may_be_nan: bool,
}

fn below(a: f32, b: f32) -> f32 {
    std::cmp::min_by(a, b, f32::total_cmp)
}

fn above(a: f32, b: f32) -> f32 {
    std::cmp::max_by(a, b, f32::total_cmp)
}

fn as_f32(literal: Literal) -> f32 {
    eval::float(literal) as f32
}

impl Range {
    pub const ANY: Self = Self { least: f32::NEG_INFINITY, greatest: f32::INFINITY, may_be_nan: true };

    /// The numbers of at most this magnitude.
    fn within(magnitude: f32) -> Self {
        Self { least: -magnitude, greatest: magnitude, may_be_nan: false }
    }

    /// The least range that holds these, unless one is NaN.
    fn around(ends: &[f32]) -> Self {
        let end = |pick| ends.iter().copied().reduce(pick).expect("a range has ends");
        let [least, greatest] = [below as fn(_, _) -> _, above].map(end);
        if ends.iter().any(|end| end.is_nan()) { Self::ANY } else { Self { least, greatest, may_be_nan: false } }
    }

    fn or_nan(self, may_be_nan: bool) -> Self {
        Self { may_be_nan: self.may_be_nan || may_be_nan, ..self }
    }

    fn union(self, other: Self) -> Self {
        Self::around(&[self.least, self.greatest, other.least, other.greatest])
            .or_nan(self.may_be_nan || other.may_be_nan)
    }

    /// The greatest magnitude of a number in it.
    fn magnitude(self) -> f32 {
        self.greatest.max(-self.least)
    }

    fn is_convertible(self) -> bool {
        !self.may_be_nan && self.magnitude() < CONVERTIBLE
    }

    fn holds_zero(self) -> bool {
        self.least <= 0.0 && self.greatest >= 0.0
    }

    fn unary(self, op: UnaryOp) -> Self {
        let ends = [self.least, self.greatest].map(|end| as_f32(eval::unary(op, end.into())));
        let range = match op {
            UnaryOp::Abs if self.holds_zero() => Self::around(&[0.0, self.magnitude()]),
            UnaryOp::Sqrt if self.least < 0.0 => Self::around(&[-0.0, ends[1]]).or_nan(true),
            _ => Self::around(&ends),
        };
        range.or_nan(self.may_be_nan)
    }

    fn binary(self, op: BinaryOp, other: Self) -> Self {
        let corner = |(a, b): (f32, f32)| as_f32(eval::binary(op, a.into(), b.into()));
        let [a, b] = [self, other].map(|range| [range.least, range.greatest]);
        let corners = [(a[0], b[0]), (a[0], b[1]), (a[1], b[0]), (a[1], b[1])].map(corner);
        // Next to zero times infinity lie zeros of either sign. The other corners cover the rest.
        let numbers = corners.iter().flat_map(|&end| if end.is_nan() { [-0.0, 0.0] } else { [end; 2] });
        let corners = Self::around(&numbers.collect::<SmallVec<[f32; 8]>>());
        let is_unbounded = self.magnitude().max(other.magnitude()).is_infinite();
        match op {
            // These give their second operand if either is NaN, or if both are zeros.
            BinaryOp::Min | BinaryOp::Max => {
                let range = corners.with_zeros_of(self).with_zeros_of(other).or_nan(other.may_be_nan);
                if self.may_be_nan { range.union(other) } else { range }
            }
            BinaryOp::Divide if other.holds_zero() => Self::ANY,
            _ => corners.or_nan(self.may_be_nan || other.may_be_nan || is_unbounded),
        }
    }

    /// If it holds a zero, it then holds each zero that `other` holds.
    fn with_zeros_of(self, other: Self) -> Self {
        let zeros = Self::around(&[above(other.least, -0.0), below(other.greatest, 0.0)]);
        if self.holds_zero() && other.holds_zero() { self.union(zeros) } else { self }
    }

    /// Whether `self < other` is the same for all values, and then what it is.
    fn is_less(self, other: Self) -> Option<bool> {
        match self.least >= other.greatest {
            true => Some(false),
            false => (self.greatest < other.least && !(self.may_be_nan || other.may_be_nan)).then_some(true),
        }
    }
}

impl Graph {
    /// The range of a node, given those of its operands.
    pub(super) fn range(&self, node: Node, of: impl Fn(Node) -> Range) -> Range {
        let Definition { ty, op } = self.nodes[node];
        match op {
            _ if ty != Scalar::F32 => Range::ANY,
            Op::Constant(literal) => Range::around(&[as_f32(literal)]),
            Op::Bounded(_, magnitude) => Range::within(magnitude.into()).or_nan(true),
            Op::Unary(op, a) => of(a).unary(op),
            // The fraction of a tiny negative number rounds to 1, and that of an infinity is NaN.
            Op::Binary(BinaryOp::Subtract, a, whole) if self.nodes[whole].op == Op::Unary(UnaryOp::Floor, a) => {
                Range::around(&[0.0, 1.0]).or_nan(of(a).may_be_nan || of(a).magnitude().is_infinite())
            }
            Op::Binary(BinaryOp::Multiply, a, b) if a == b => {
                Range::around(&[0.0, of(a).magnitude() * of(a).magnitude()]).or_nan(of(a).may_be_nan)
            }
            Op::Binary(op, a, b) => of(a).binary(op, of(b)),
            Op::Select(_, a, b) => of(a).union(of(b)),
            Op::Convert(a) if self.nodes[a].ty == Scalar::U32 => Range::around(&[0.0, self.known_max(a) as f32]),
            _ => Range::ANY,
        }
    }

    /// A cheaper operation that gives the same bits as a node, for operands in these ranges.
    pub(super) fn narrowed(&self, node: Node, of: impl Fn(Node) -> Range) -> Option<Op> {
        let Definition { ty, op } = self.nodes[node];
        op.operands().first().filter(|&&operand| self.nodes[operand].ty == Scalar::F32)?;
        match op {
            Op::Compare(Comparison::Less, a, b) | Op::Compare(Comparison::Greater, b, a) => {
                of(a).is_less(of(b)).map(|holds| Op::Constant(holds.into()))
            }
            Op::Compare(Comparison::Equal, a, b) => {
                (of(a).greatest < of(b).least || of(b).greatest < of(a).least).then_some(Op::Constant(false.into()))
            }
            Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max), a, b) => {
                // Ranges that meet at zero must not hold both -0 and +0, which compare equal.
                let is_before = |low: Range, high: Range| {
                    let (both, meet) = (low.union(high), low.greatest == high.least);
                    let has_one_zero = both.least.is_sign_positive() || both.greatest.is_sign_negative();
                    low.greatest < high.least || (meet && (low.greatest != 0.0 || has_one_zero))
                };
                let wins = |winner, loser| match op {
                    BinaryOp::Min => is_before(of(winner), of(loser)),
                    _ => is_before(of(loser), of(winner)),
                };
                // Where either is NaN, the result is the second.
                match wins(b, a) {
                    true => Some(Op::Bitcast(b)),
                    false => (wins(a, b) && !(of(a).may_be_nan || of(b).may_be_nan)).then_some(Op::Bitcast(a)),
                }
            }
            Op::Convert(a) if ty == Scalar::I32 && of(a).is_convertible() => Some(Op::Truncate(a)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fold::Folder;
    use super::*;
    use BinaryOp::{Add, Divide, Max, Min, Multiply, Subtract};

    const NUMBERS: [f32; 11] =
        [f32::NEG_INFINITY, -3e38, -2.5, -1e-30, -0.0, 0.0, 1e-30, 1.0, 3e9, 3e38, f32::INFINITY];

    /// Every range between two of the numbers, with and without NaN, and those numbers that are in it.
    fn ranges() -> Vec<(Range, Vec<f32>)> {
        let runs = (0..NUMBERS.len()).flat_map(|last| (0..=last).map(move |first| &NUMBERS[first..=last]));
        let both = |run: &[f32]| {
            [(Range::around(run), run.to_vec()), (Range::around(run).or_nan(true), [run, &[f32::NAN]].concat())]
        };
        runs.flat_map(both).collect()
    }

    #[test]
    fn every_result_is_in_its_range_and_no_fold_changes_one() {
        let mut folder = Folder::default();
        let [a, b] = [0, 1].map(|position| folder.node(Scalar::F32, Op::Input(position)));
        let floor = folder.unary(UnaryOp::Floor, a);
        let mut nodes = vec![
            floor,
            folder.binary(Subtract, a, floor),
            folder.convert(a, Scalar::I32),
            folder.binary(Multiply, a, a),
        ];
        nodes.extend([Add, Subtract, Multiply, Divide, Min, Max].map(|op| folder.binary(op, a, b)));
        nodes.extend([UnaryOp::Abs, UnaryOp::Negate, UnaryOp::Sqrt, UnaryOp::Ceil].map(|op| folder.unary(op, a)));
        nodes.extend(
            [Comparison::Less, Comparison::Greater, Comparison::Equal].map(|relation| folder.compare(relation, a, b)),
        );
        let (graph, ranges, mut folds) = (&folder.graph, ranges(), 0);
        for ((first, xs), (second, ys)) in ranges.iter().flat_map(|it| ranges.iter().map(move |other| (it, other))) {
            let of = |node| if node == a { *first } else { *second };
            for &node in &nodes {
                let (range, narrowed) = (graph.range(node, of), graph.narrowed(node, of));
                folds += usize::from(narrowed.is_some());
                for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    let value =
                        |node| Literal::from(if node == floor { x.floor() } else { [y, x][usize::from(node == a)] });
                    let result = graph.evaluate(node, |it| Some(value(it))).unwrap().canonical();
                    let is_same = match narrowed {
                        Some(Op::Constant(literal)) => literal == result,
                        Some(Op::Bitcast(operand)) => value(operand).canonical() == result,
                        Some(_) => f64::from(x).trunc() == result.signed() as f64,
                        None => true,
                    };
                    let is_within = result.ty() != Scalar::F32 || {
                        let number = as_f32(result);
                        let clamped = below(above(number, range.least), range.greatest);
                        if number.is_nan() { range.may_be_nan } else { clamped.to_bits() == number.to_bits() }
                    };
                    assert!(is_same && is_within, "{:?} of {x:?} in {first:?}, {y:?} in {second:?}", graph.nodes[node]);
                }
            }
        }
        assert!(folds > 1000);
    }
}
