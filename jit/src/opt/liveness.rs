//! Finds the nodes that are live across each barrier, which a vector must save while the others catch up.

use super::{Graph, Inst, Node, Region};
use std::collections::BTreeSet;

/// Fills in each [`Inst::Barrier`]. No pass may move code after this one.
pub(crate) fn find_live_at_barriers(graph: &mut Graph) {
    let mut body = std::mem::take(&mut graph.body);
    let hoisted = graph.per_draw.iter().chain(&graph.per_call).copied().collect();
    Liveness { graph, hoisted }.region(&mut body, &mut BTreeSet::new());
    graph.body = body;
}

struct Liveness<'a> {
    graph: &'a Graph,
    /// These are computed outside the body, once for all vectors.
    hoisted: BTreeSet<Node>,
}

impl Liveness<'_> {
    /// Turns the nodes that are live after a region into those that are live before it. A jump is taken to fall through,
    /// as it does for the lanes that do not take it.
    fn region(&self, region: &mut Region, live: &mut BTreeSet<Node>) {
        live.extend(region.exit.arguments());
        for inst in region.insts.iter_mut().rev() {
            self.graph.results_of(inst).iter().for_each(|result| _ = live.remove(result));
            let (has_barrier, free) = (inst.has_barrier(), self.graph.free_nodes(inst));
            match inst {
                Inst::Barrier(saved) => {
                    let is_in_body =
                        |node: &Node| !self.graph.nodes[*node].op.is_leaf() && !self.hoisted.contains(node);
                    *saved = live.iter().copied().filter(is_in_body).collect();
                }
                _ if !has_barrier => {}
                // Under a mask the second arm runs after the first, and tests the condition again.
                Inst::If { condition, arms, .. } => {
                    self.region(&mut arms[1], live);
                    live.insert(*condition);
                    self.region(&mut arms[0], live);
                }
                Inst::Loop { carried, body, .. } => {
                    live.extend(self.graph.free_nodes_in(body));
                    carried.iter().for_each(|node| _ = live.remove(node));
                    self.region(body, live);
                    carried.iter().for_each(|node| _ = live.remove(node));
                }
                _ => inst.regions_mut().iter_mut().for_each(|inner| self.region(inner, live)),
            }
            live.extend(free);
        }
    }
}
