//! Turns a division by a loop's doubling frequency, as in a sum of octaves, into a multiplication.
//!
//! A power of two that only grows has an exact reciprocal, which is zero once it has overflowed. So the bits stay the same.

use super::{Definition, Exit, Graph, Inst, Node, Op, Rebuilder, Region};
use qlpipe_mir::{BinaryOp, Scalar, eval};

pub(crate) fn use_reciprocals(rebuilder: &mut Rebuilder<'_>) {
    let mut body = std::mem::take(&mut rebuilder.graph.body);
    let has_changed = in_region(rebuilder.graph, &mut body);
    rebuilder.graph.body = body;
    if has_changed {
        rebuilder.rebuild(&Default::default());
    }
}

/// Returns whether it changed anything.
fn in_region(graph: &mut Graph, region: &mut Region) -> bool {
    let mut has_changed = false;
    for inst in &mut region.insts {
        inst.regions_mut().iter_mut().for_each(|inner| has_changed |= in_region(graph, inner));
        let Inst::Loop { carried, initial, body, .. } = inst else { continue };
        let Exit::Yield(next) = body.exit.clone() else { continue };
        for ((&divisor, &first), next) in carried.iter().zip(&*initial).zip(next) {
            let grows = match graph.nodes[next].op {
                Op::Binary(BinaryOp::Add, a, b) => a == divisor && b == divisor,
                Op::Binary(BinaryOp::Multiply, a, factor) => a == divisor && is_power_of_two(graph, factor, 1.0),
                _ => false,
            };
            if grows && is_power_of_two(graph, first, f32::MIN_POSITIVE) {
                has_changed |= replace_divisions(graph, body, divisor);
            }
        }
    }
    has_changed
}

/// Whether a node is a constant `F32` that is a power of two, and at least `least`.
fn is_power_of_two(graph: &Graph, node: Node, least: f32) -> bool {
    let number = graph.literal(node).filter(|literal| literal.ty() == Scalar::F32).map(|it| eval::float(it) as f32);
    number.is_some_and(|number| number >= least && number.to_bits().trailing_zeros() >= f32::MANTISSA_DIGITS - 1)
}

/// Returns whether there were any.
fn replace_divisions(graph: &mut Graph, body: &mut Region, divisor: Node) -> bool {
    let mut divisions = Vec::new();
    body.for_each_inst(|inst| {
        if let Inst::Let(node) = *inst
            && let Op::Binary(BinaryOp::Divide, dividend, own) = graph.nodes[node].op
            && own == divisor
        {
            divisions.push((node, dividend));
        }
    });
    if divisions.is_empty() {
        return false;
    }
    let mut add = |op| graph.nodes.push(Definition { ty: Scalar::F32, op });
    let one = add(Op::Constant(1.0f32.into()));
    let reciprocal = add(Op::Binary(BinaryOp::Divide, one, divisor));
    body.insts.insert(0, Inst::Let(reciprocal));
    for (node, dividend) in divisions {
        graph.nodes[node].op = Op::Binary(BinaryOp::Multiply, dividend, reciprocal);
    }
    true
}
