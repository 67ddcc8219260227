//! Finds the varying values that grow by a constant from each lane to the next, such as the address of `items[id]`.
//! Memory at such an address is reached with one vector access or one broadcast, and not with a gather.

use super::{Exit, Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::{BinaryOp, UnaryOp};
use rustc_hash::FxHashMap;

/// How a value changes within each aligned run of lanes. It holds for inactive lanes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stride {
    /// What each lane adds to the one before it, modulo 2^32. Unless it is zero, the value is a 32-bit integer.
    pub step: u32,
    /// How many lanes a run has: a power of two.
    pub run: usize,
}

/// Fills [`Uniformity::strides`], given the stride of each varying input.
pub(crate) fn find_strides(graph: &Graph, uniformity: &mut Uniformity, input: impl Fn(usize) -> Option<Stride>) {
    let inputs = graph.nodes.iter().filter_map(|(node, definition)| match definition.op {
        Op::Input(position) => Some((node, input(position))),
        _ => None,
    });
    let mut analysis = Analysis { graph, uniformity, found: inputs.collect(), changed: true };
    while std::mem::take(&mut analysis.changed) {
        analysis.region(&graph.body, &[]);
    }
    uniformity.strides = analysis.found.into_iter().filter_map(|(node, stride)| Some((node, stride?))).collect();
}

/// An optimistic fixed point: a loop's value has the stride of its first iteration until another is seen.
struct Analysis<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    /// `None` for a node that is known to have no stride.
    found: FxHashMap<Node, Option<Stride>>,
    changed: bool,
}

/// The stride of a value that may be either of two.
fn meet(a: Stride, b: Stride) -> Option<Stride> {
    (a.step == b.step).then_some(Stride { step: a.step, run: a.run.min(b.run) })
}

impl Analysis<'_> {
    fn stride(&self, node: Node) -> Option<Stride> {
        match self.uniformity.varies[node] {
            true => *self.found.get(&node)?,
            false => Some(Stride { step: 0, run: usize::MAX }),
        }
    }

    fn update(&mut self, node: Node, stride: Option<Stride>) {
        let merged = self.found.get(&node).map_or(stride, |&old| meet(old?, stride?));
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

    fn of_operation(&self, node: Node) -> Option<Stride> {
        let definition = self.graph.nodes[node];
        let strides: Vec<_> = definition.op.operands().iter().map(|&it| self.stride(it)).collect::<Option<_>>()?;
        let run = strides.iter().map(|stride| stride.run).min().filter(|_| definition.op.is_speculatable())?;
        let literal = |node| self.graph.literal(node).map(|literal| literal.bits() as u32);
        let step = match (definition.op, &strides[..]) {
            _ if strides.iter().all(|stride| stride.step == 0) => 0,
            _ if !definition.ty.is_integer() || definition.ty.bits() != 32 => return None,
            (Op::Bitcast(_), [a]) => a.step,
            (Op::Unary(UnaryOp::Negate, _), [a]) => a.step.wrapping_neg(),
            (Op::Binary(BinaryOp::Add, ..), [a, b]) => a.step.wrapping_add(b.step),
            (Op::Binary(BinaryOp::Subtract, ..), [a, b]) => a.step.wrapping_sub(b.step),
            (Op::Binary(BinaryOp::Multiply, _, factor), [a, _]) => a.step.wrapping_mul(literal(factor)?),
            (Op::Binary(BinaryOp::ShiftLeft, _, count), [a, _]) => a.step.wrapping_shl(literal(count)?),
            (Op::Select(..), [condition, a, b]) if condition.step == 0 => meet(*a, *b)?.step,
            _ => return None,
        };
        Some(Stride { step, run })
    }
}
