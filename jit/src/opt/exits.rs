//! Splits a jump whose condition has a uniform and a varying term, as in `while i < n && dot(z, z) < 4.0`, in two. The
//! uniform term is then a scalar branch, and is not spread over the lanes in every iteration.

use super::{Definition, Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::{BinaryOp, Scalar, UnaryOp};

/// Returns whether any test was split. If so, dead code elimination and uniformity analysis must run again.
pub(crate) fn split_exits(graph: &mut Graph, uniformity: &Uniformity) -> bool {
    let mut body = std::mem::take(&mut graph.body);
    let has_changed = split_in(graph, uniformity, &mut body);
    graph.body = body;
    has_changed
}

fn split_in(graph: &mut Graph, uniformity: &Uniformity, region: &mut Region) -> bool {
    let mut has_changed = false;
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut().iter_mut().for_each(|inner| has_changed |= split_in(graph, uniformity, inner));
        if let Some((condition, arms)) = inst.as_exit()
            && let Some((mut terms, is_negated)) = as_disjunction(graph, condition)
            && uniformity.varies[terms[0]] != uniformity.varies[terms[1]]
        {
            terms.sort_by_key(|&term| uniformity.varies[term]);
            for mut condition in terms {
                if is_negated {
                    condition =
                        graph.nodes.push(Definition { ty: Scalar::Bool, op: Op::Unary(UnaryOp::Not, condition) });
                    region.insts.push(Inst::Let(condition));
                }
                region.insts.push(Inst::If { condition, arms: Box::new(arms.clone()), results: Vec::new() });
            }
            has_changed = true;
        } else {
            region.insts.push(inst);
        }
    }
    has_changed
}

/// Matches `a || b` as `([a, b], false)`, and `!(a && b)` as `([a, b], true)`.
fn as_disjunction(graph: &Graph, condition: Node) -> Option<([Node; 2], bool)> {
    let (inner, is_negated) = match graph.nodes[condition].op {
        Op::Unary(UnaryOp::Not, opposite) => (opposite, true),
        _ => (condition, false),
    };
    match (graph.nodes[inner].op, is_negated) {
        (Op::Binary(BinaryOp::Or, a, b), false) | (Op::Binary(BinaryOp::And, a, b), true) => Some(([a, b], is_negated)),
        _ => None,
    }
}
