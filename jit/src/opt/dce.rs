//! Dead code elimination: removes the nodes that no side effect or used result needs, such as a varying that no
//! fragment reads.

use super::{Exit, Graph, Inst, Node, Region};
use qlpipe_mir::arena::Arena;

/// Keeps only the results at the positions that `is_wanted` picks, in order, and returns which nodes are left.
pub(crate) fn eliminate_dead_code(graph: &mut Graph, is_wanted: impl Fn(usize) -> bool) -> Arena<Node, bool> {
    let Marker { needs, mut pending, .. } = Marker::of(graph);
    if let Exit::Yield(results) = &mut graph.body.exit {
        *results =
            results.iter().enumerate().filter(|(position, _)| is_wanted(*position)).map(|(_, &node)| node).collect();
        pending.extend(&*results);
    }

    let live = closure(&needs, pending);
    let mut body = std::mem::take(&mut graph.body);
    sweep(graph, &live, &mut body, None);
    graph.body = body;
    for label in graph.labels.handles() {
        graph.labels[label].retain(|&node| live[node]);
    }
    graph.per_draw.retain(|&node| live[node]);
    graph.per_call.retain(|&node| live[node]);
    live
}

/// Which nodes are among `roots`, or have a part in computing them.
pub(super) fn needed_by(graph: &Graph, roots: Vec<Node>) -> Arena<Node, bool> {
    if roots.is_empty() { graph.nodes.map(|_| false) } else { closure(&Marker::of(graph).needs, roots) }
}

fn closure(needs: &Arena<Node, Vec<Node>>, mut pending: Vec<Node>) -> Arena<Node, bool> {
    let mut found = needs.map(|_| false);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut found[node], true) {
            pending.extend(&needs[node]);
        }
    }
    found
}

struct Marker<'a> {
    graph: &'a Graph,
    /// The nodes that each node is computed from.
    needs: Arena<Node, Vec<Node>>,
    /// Nodes known to be needed.
    pending: Vec<Node>,
}

impl<'a> Marker<'a> {
    fn of(graph: &'a Graph) -> Self {
        let needs = graph.nodes.map(|definition| definition.op.operands().to_vec());
        let mut marker = Self { graph, needs, pending: Vec::new() };
        marker.region(&graph.body, &[]);
        marker
    }

    fn pass(&mut self, arguments: &[Node], receivers: &[Node]) {
        receivers.iter().zip(arguments).for_each(|(&receiver, &argument)| self.needs[receiver].push(argument));
    }

    /// Returns whether the region must run even if nothing that it yields to `receivers` is needed.
    fn region(&mut self, region: &Region, receivers: &[Node]) -> bool {
        let has_effect = region.insts.iter().filter(|inst| self.inst(inst)).count() > 0;
        match &region.exit {
            Exit::Yield(arguments) => self.pass(arguments, receivers),
            Exit::Jump(label, arguments) => self.pass(arguments, &self.graph.labels[*label]),
            Exit::Unreachable => {}
        }
        has_effect || !matches!(region.exit, Exit::Yield(_))
    }

    fn inst(&mut self, inst: &Inst) -> bool {
        match inst {
            Inst::Let(_) => return false,
            Inst::CallSubroutine { arguments, results, .. } => {
                results.iter().for_each(|&result| self.needs[result].extend(arguments));
                return false;
            }
            Inst::If { condition, arms, results } => {
                results.iter().for_each(|&result| self.needs[result].push(*condition));
                if !(self.region(&arms[0], results) | self.region(&arms[1], results)) {
                    return false;
                }
                self.pending.push(*condition);
            }
            Inst::Scope { body, .. } => _ = self.region(body, &[]),
            Inst::Loop { carried, initial, body, .. } => {
                self.pass(initial, carried);
                self.region(body, carried);
            }
            Inst::Store { index, value, .. } => self.pending.extend([index, value]),
            Inst::Check(node, _) | Inst::CheckBudget(node, _) => self.pending.push(*node),
            Inst::Load { results, address } => {
                results.iter().for_each(|&result| self.needs[result].extend(address.operands()));
                return false;
            }
            Inst::Write { .. } | Inst::Atomic { .. } => self.graph.add_uses(inst, &mut self.pending),
            Inst::Print(_, arguments) | Inst::Call { arguments, .. } => self.pending.extend(arguments),
            Inst::Charge(_) | Inst::Barrier(_) | Inst::Discard => {}
            Inst::Memo { .. } => unreachable!("memos are made last"),
        }
        true
    }
}

fn keep_live(arguments: &mut Vec<Node>, receivers: &[Node], live: &Arena<Node, bool>) {
    let mut receivers = receivers.iter();
    arguments.retain(|_| receivers.next().is_some_and(|&receiver| live[receiver]));
}

fn sweep(graph: &Graph, live: &Arena<Node, bool>, region: &mut Region, receivers: Option<&[Node]>) {
    region.insts.retain_mut(|inst| match inst {
        Inst::Let(node) => live[*node],
        Inst::CallSubroutine { results, .. } | Inst::Load { results, .. } => results.iter().any(|&result| live[result]),
        Inst::If { arms, results, .. } => {
            arms.iter_mut().for_each(|arm| sweep(graph, live, arm, Some(results)));
            results.retain(|&result| live[result]);
            !results.is_empty() || !arms.iter().all(Region::is_empty)
        }
        Inst::Atomic { result, .. } => {
            *result = result.filter(|&result| live[result]);
            true
        }
        Inst::Scope { body, .. } => {
            sweep(graph, live, body, None);
            true
        }
        Inst::Loop { carried, initial, body, .. } => {
            sweep(graph, live, body, Some(carried));
            keep_live(initial, carried, live);
            carried.retain(|&node| live[node]);
            true
        }
        _ => true,
    });
    match (&mut region.exit, receivers) {
        (Exit::Yield(arguments), Some(receivers)) => keep_live(arguments, receivers, live),
        (Exit::Jump(label, arguments), _) => keep_live(arguments, &graph.labels[*label], live),
        _ => {}
    }
}
