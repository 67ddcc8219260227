//! Code motion: hoists lane-invariant work out of the per-vector code, and loop-invariant work out of loops.
//!
//! Every operation is total, so one may be computed even if the branch that held it is never taken. Checks stay where
//! they are, so hoisted code faults only where it was used.

use super::{Exit, Graph, Inst, Node, Op, Region};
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
    hoist_no_further_than(Rate::Draw, graph, is_uniform);
}

/// The same, once the prologue is settled: only `per_call` grows.
pub(super) fn hoist_to_call(graph: &mut Graph, is_uniform: impl Fn(usize) -> bool) {
    hoist_no_further_than(Rate::Call, graph, is_uniform);
}

fn hoist_no_further_than(least: Rate, graph: &mut Graph, is_uniform: impl Fn(usize) -> bool) {
    let mut rates = graph.nodes.map(|definition| match definition.op {
        Op::Input(position) if is_uniform(position) => Rate::Call,
        Op::Constant(_) | Op::Uniform(_) | Op::Budget => least,
        _ => Rate::Vector,
    });
    graph.per_draw.iter().chain(&graph.per_call).for_each(|&node| rates[node] = Rate::Call);
    let mut body = std::mem::take(&mut graph.body);
    Hoister { graph, rates }.region(&mut body);
    graph.body = body;
}

/// Loop-invariant code motion. A branch moves only as a whole, since the code inside it may never run.
pub(crate) fn hoist_loop_invariants(graph: &mut Graph) {
    let mut body = std::mem::take(&mut graph.body);
    move_invariants(graph, &mut body);
    graph.body = body;
}

fn move_invariants(graph: &Graph, region: &mut Region) {
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut().iter_mut().for_each(|inner| move_invariants(graph, inner));
        if let Inst::Loop { carried, body, .. } = &mut inst {
            let mut variant: FxHashSet<Node> = carried.iter().copied().collect();
            region.insts.extend(body.insts.extract_if(.., |inner| {
                let moves = graph.is_pure(inner) && !graph.free_nodes(inner).iter().any(|node| variant.contains(node));
                if !moves {
                    variant.extend(graph.results_of(inner));
                }
                moves
            }));
        }
        region.insts.push(inst);
    }
}

struct Hoister<'a> {
    graph: &'a mut Graph,
    rates: Arena<Node, Rate>,
}

impl Hoister<'_> {
    fn region(&mut self, region: &mut Region) {
        region.insts.retain_mut(|inst| {
            inst.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            match inst {
                Inst::Let(node) => return !self.try_hoist(*node, self.graph.nodes[*node].op),
                Inst::If { condition, arms, results } => {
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
        let list = match rate.filter(|_| op.is_pure()) {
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
