//! Finds how varying values change from lane to lane, such as the address of `items[id]` or of `rows[id.y]`. Memory at
//! such an address is reached with a vector access or a few broadcasts, and not with a gather.
//!
//! An index that is clamped, as WebGPU's are, or is split into a row and a column, has a stride in most vectors but not in
//! all. That is its *likely* stride, which an access tests as it runs.

use super::{Exit, Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::{BinaryOp, UnaryOp};
use rustc_hash::FxHashMap;

/// The bits in the number of a lane within the widest register.
const LANE_BITS: usize = 4;

/// A quotient by a smaller constant than this changes within too many vectors to be likely the same in all lanes.
const MIN_LIKELY_DIVISOR: u32 = 64;

/// For each bit of a lane's number: what setting it adds to a value, modulo 2^32, if that is one constant. A step other
/// than zero is known only of a 32-bit integer. It holds for inactive lanes too, as a likely one does once tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stride([Option<u32>; LANE_BITS]);

impl Stride {
    pub const UNKNOWN: Self = Self([None; LANE_BITS]);
    const UNIFORM: Self = Self([Some(0); LANE_BITS]);

    pub fn from_fn(step: impl FnMut(usize) -> Option<u32>) -> Self {
        Self(std::array::from_fn(step))
    }

    /// Forgets the steps that fail a test.
    pub fn filter(self, keep: impl Fn(u32) -> bool) -> Self {
        Self(self.0.map(|step| step.filter(|&step| keep(step))))
    }

    /// The stride of a value that may be either of two.
    fn meet(self, other: Self) -> Self {
        Self::from_fn(|bit| self.0[bit].filter(|_| self.0[bit] == other.0[bit]))
    }

    /// The length of the aligned runs of lanes in which each lane adds `step` to the one before it.
    pub fn run(self, step: u32) -> usize {
        1 << (0..LANE_BITS).take_while(|&bit| self.0[bit] == Some(step << bit)).count()
    }

    /// The first lane whose value is known to differ from this lane's by a constant, and what this lane adds to it.
    pub fn base_of(self, lane: usize) -> (usize, u32) {
        let steps = (0..LANE_BITS).filter(|bit| lane >> bit & 1 != 0).filter_map(|bit| Some((bit, self.0[bit]?)));
        steps.fold((lane, 0), |(base, sum), (bit, step)| (base & !(1 << bit), sum.wrapping_add(step)))
    }

    /// The first lane that is known to have this lane's value.
    pub fn first_equal(self, lane: usize) -> usize {
        self.filter(|step| step == 0).base_of(lane).0
    }
}

/// Which vectors a stride must hold for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    Certain,
    Likely,
}

/// The strides of varying nodes, given that of each varying input.
pub(crate) fn find_strides(
    graph: &Graph,
    uniformity: &Uniformity,
    certainty: Certainty,
    input: impl Fn(usize) -> Stride,
) -> FxHashMap<Node, Stride> {
    let inputs = graph.nodes.iter().filter_map(|(node, definition)| match definition.op {
        Op::Input(position) => Some((node, input(position))),
        _ => None,
    });
    let mut analysis = Analysis { graph, uniformity, certainty, found: inputs.collect(), changed: true };
    while std::mem::take(&mut analysis.changed) {
        analysis.region(&graph.body, &[]);
    }
    analysis.found
}

/// An optimistic fixed point: a loop's value has the stride of its first iteration until another is seen.
struct Analysis<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    certainty: Certainty,
    found: FxHashMap<Node, Stride>,
    changed: bool,
}

impl Analysis<'_> {
    fn stride(&self, node: Node) -> Stride {
        match self.uniformity.varies[node] {
            true => self.found.get(&node).copied().unwrap_or(Stride::UNKNOWN),
            false => Stride::UNIFORM,
        }
    }

    fn update(&mut self, node: Node, stride: Stride) {
        let merged = self.found.get(&node).map_or(stride, |old| old.meet(stride));
        self.changed |= self.found.insert(node, merged) != Some(merged);
    }

    fn pass(&mut self, arguments: &[Node], receivers: &[Node]) {
        arguments.iter().zip(receivers).for_each(|(&argument, &receiver)| self.update(receiver, self.stride(argument)));
    }

    /// Results that are merged under a mask receive nothing, and so have no stride.
    fn region(&mut self, region: &Region, receivers: &[Node]) {
        for inst in &region.insts {
            match inst {
                Inst::Let(node) => self.update(*node, self.of_operation(*node)),
                Inst::If { condition, arms, results } => {
                    let receivers = if self.uniformity.varies[*condition] { &[][..] } else { results };
                    arms.iter().for_each(|arm| self.region(arm, receivers));
                }
                Inst::Loop { carried, initial, body, .. } => {
                    self.pass(initial, carried);
                    self.region(body, carried);
                }
                Inst::Scope { body, .. } => self.region(body, &[]),
                _ => {}
            }
        }
        match &region.exit {
            Exit::Yield(arguments) => self.pass(arguments, receivers),
            Exit::Jump(label, arguments) if !self.uniformity.diverges[*label] => {
                self.pass(arguments, &self.graph.labels[*label]);
            }
            _ => {}
        }
    }

    fn of_operation(&self, node: Node) -> Stride {
        let op = self.graph.nodes[node].op;
        if !op.is_speculatable() {
            return Stride::UNKNOWN;
        }
        // The usual form of a bounds check: `if inside { offset } else { nowhere }`.
        if let (Op::Select(condition, a, b), Certainty::Likely) = (op, self.certainty)
            && self.uniformity.varies[condition]
            && self.uniformity.varies[a] != self.uniformity.varies[b]
        {
            return self.stride(if self.uniformity.varies[a] { a } else { b });
        }
        let strides: Vec<_> = op.operands().iter().map(|&operand| self.stride(operand)).collect();
        Stride::from_fn(|bit| self.step(node, &strides.iter().map(|stride| stride.0[bit]).collect::<Option<Vec<_>>>()?))
    }

    /// The step of an operation for one bit, given those of its operands.
    fn step(&self, node: Node, steps: &[u32]) -> Option<u32> {
        let definition = self.graph.nodes[node];
        let literal = |node| self.graph.literal(node).map(|literal| literal.bits() as u32);
        Some(match (definition.op, steps) {
            _ if steps.iter().all(|&step| step == 0) => 0,
            _ if !definition.ty.is_integer() || definition.ty.bits() != 32 => return None,
            (Op::Bitcast(_), &[a]) => a,
            (Op::Unary(UnaryOp::Negate, _), &[a]) => a.wrapping_neg(),
            (Op::Binary(BinaryOp::Add, ..), &[a, b]) => a.wrapping_add(b),
            (Op::Binary(BinaryOp::Subtract, ..), &[a, b]) => a.wrapping_sub(b),
            (Op::Binary(BinaryOp::Multiply, _, factor), &[a, _]) => a.wrapping_mul(literal(factor)?),
            (Op::Binary(BinaryOp::ShiftLeft, _, count), &[a, _]) => a.wrapping_shl(literal(count)?),
            (Op::Select(..), &[0, a, b]) if a == b => a,
            (Op::Binary(op, _, second), &[a, b]) if self.certainty == Certainty::Likely => {
                likely_step(op, [a, b], literal(second))?
            }
            _ => return None,
        })
    }
}

/// The step of an operation in a vector that meets no limit and crosses no multiple of a divisor. `literal` is its second
/// operand, if that is a constant.
fn likely_step(op: BinaryOp, steps: [u32; 2], literal: Option<u32>) -> Option<u32> {
    let is_long_run = literal.is_none_or(|divisor| divisor >= MIN_LIKELY_DIVISOR);
    match (op, steps) {
        (BinaryOp::Min | BinaryOp::Max, [step, 0] | [0, step]) => Some(step),
        (BinaryOp::Remainder, [step, 0]) if is_long_run => Some(step),
        (BinaryOp::Divide, [_, 0]) if is_long_run => Some(0),
        (BinaryOp::And, [step, 0]) => Some(step & literal?),
        (BinaryOp::ShiftRight, [step, 0]) => Some(step.wrapping_shr(literal?)),
        _ => None,
    }
}
