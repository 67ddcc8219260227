//! Moves work that does not depend on the lane out of the per-vector code, and work that does not depend on the
//! iteration out of loops.
//!
//! Every operation is total, so one may be computed even if the branch that held it is never taken. Checks stay where
//! they are, so hoisted code faults only where it was used.

use super::{Exit, Graph, Node, Op, Region, Step};
use qlpipe_mir::arena::Arena;
use rustc_hash::FxHashSet;

/// How often a value changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rate {
    Draw,
    Call,
    Vector,
}

/// Fills `per_draw` and `per_call`. `is_uniform` picks the inputs that stay the same during a call of the kernel.
pub(crate) fn hoist(graph: &mut Graph, is_uniform: impl Fn(usize) -> bool) {
    let rates = graph.nodes.map(|definition| match definition.op {
        Op::Input(position) if is_uniform(position) => Rate::Call,
        Op::Constant(_) | Op::Uniform(_) | Op::Budget => Rate::Draw,
        _ => Rate::Vector,
    });
    let mut body = std::mem::take(&mut graph.body);
    Hoister { graph, rates }.region(&mut body);
    empty_loops(graph, &mut body);
    graph.body = body;
}

/// Moves what is the same in each iteration to just before its loop. What stands in a branch there stays, since it may
/// never run.
fn empty_loops(graph: &Graph, region: &mut Region) {
    for mut step in std::mem::take(&mut region.steps) {
        step.regions_mut().iter_mut().for_each(|inner| empty_loops(graph, inner));
        if let Step::Loop { carried, body, .. } = &mut step {
            let mut changing: FxHashSet<Node> = carried.iter().copied().collect();
            region.steps.extend(body.steps.extract_if(.., |inner| {
                let is_fixed = |op: Op| op.is_movable() && !op.operands().iter().any(|node| changing.contains(node));
                let moves = matches!(inner, Step::Let(node) if is_fixed(graph.nodes[*node].op));
                if !moves {
                    changing.extend(graph.results_of(inner));
                }
                moves
            }));
        }
        region.steps.push(step);
    }
}

struct Hoister<'a> {
    graph: &'a mut Graph,
    rates: Arena<Node, Rate>,
}

impl Hoister<'_> {
    fn region(&mut self, region: &mut Region) {
        region.steps.retain_mut(|step| {
            step.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            match step {
                Step::Let(node) => return !self.try_hoist(*node, self.graph.nodes[*node].op),
                Step::If { condition, arms, results } => {
                    if let [Exit::Yield(first), Exit::Yield(second)] = arms.each_mut().map(|arm| &mut arm.exit) {
                        for position in (0..results.len()).rev() {
                            if self
                                .try_hoist(results[position], Op::Select(*condition, first[position], second[position]))
                            {
                                for list in [&mut *results, &mut *first, &mut *second] {
                                    list.remove(position);
                                }
                            }
                        }
                    }
                }
                _ => {}
            }
            true
        });
    }

    /// Redefines `node` as `op` outside the body, if that is possible.
    fn try_hoist(&mut self, node: Node, op: Op) -> bool {
        let rate = op.operands().iter().map(|&operand| self.rates[operand]).max();
        let list = match rate.filter(|_| op.is_movable()) {
            Some(Rate::Draw) => &mut self.graph.per_draw,
            Some(Rate::Call) => &mut self.graph.per_call,
            _ => return false,
        };
        list.push(node);
        self.graph.nodes[node].op = op;
        self.rates[node] = rate.unwrap_or(Rate::Draw);
        true
    }
}
