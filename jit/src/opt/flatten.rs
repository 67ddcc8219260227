//! If-conversion of whole constructs: a short `switch`, nest of branches or run of early returns becomes selects.
//!
//! [`join`](super::join) converts a single short branch as the graph is built. This pass knows which conditions vary, and so
//! where a branch costs masks in every register. That pays for more work in the lanes that do not need it.

use super::{Definition, Exit, Graph, Inst, Label, Node, Op, Rebuilder, Region, Uniformity};
use qlpipe_mir::{BinaryOp, Scalar, UnaryOp};
use rustc_hash::FxHashMap;

/// The work that may run unconditionally for each varying branch that is removed.
const BRANCH_COST: usize = 14;
/// The most work in one construct. Neighbouring lanes mostly agree, and then skip nearly all of a long one.
const MAX_COST: usize = 96;

pub(crate) fn flatten(rebuilder: &mut Rebuilder<'_>) {
    let mut body = std::mem::take(&mut rebuilder.graph.body);
    let has_changed = flatten_in(rebuilder.graph, rebuilder.uniformity, &mut body);
    rebuilder.graph.body = body;
    if has_changed {
        rebuilder.rebuild(&Default::default());
    }
}

fn flatten_in(graph: &mut Graph, uniformity: &Uniformity, region: &mut Region) -> bool {
    let mut has_changed = false;
    for mut inst in std::mem::take(&mut region.insts) {
        if is_worth_flattening(graph, uniformity, &inst) {
            let mut flattener = Flattener { graph, insts: &mut region.insts, arrivals: FxHashMap::default() };
            let all = flattener.define(Scalar::Bool, Op::Constant(true.into()));
            flattener.inst(&inst, all);
            has_changed = true;
        } else {
            inst.regions_mut().iter_mut().for_each(|inner| has_changed |= flatten_in(graph, uniformity, inner));
            region.insts.push(inst);
        }
    }
    has_changed
}

fn is_worth_flattening(graph: &Graph, uniformity: &Uniformity, inst: &Inst) -> bool {
    let diverges = match *inst {
        Inst::If { condition, .. } => uniformity.varies[condition],
        Inst::Scope { label, .. } => uniformity.diverges[label],
        _ => false,
    };
    let mut estimate = Estimate { graph, uniformity, labels: Vec::new(), cost: 0, branches: 0 };
    diverges && estimate.add(inst).is_some() && estimate.cost <= estimate.branches * BRANCH_COST
}

/// The work in a construct, and the branching that flattening it would save.
struct Estimate<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    /// The scopes inside it.
    labels: Vec<Label>,
    cost: usize,
    branches: usize,
}

impl Estimate<'_> {
    /// `None` if the instruction cannot be speculated, jumps out of the construct, or makes that too long.
    fn add(&mut self, inst: &Inst) -> Option<()> {
        match *inst {
            Inst::Let(node) if self.graph.nodes[node].op.is_speculatable() => self.cost += self.graph.inst_cost(inst),
            Inst::If { condition, ref arms, .. } if !self.graph.is_slow_path(&arms[0]) => {
                let masked = arms.iter().filter(|arm| !arm.is_empty()).count();
                self.branches += if self.uniformity.varies[condition] { masked } else { 0 };
                self.cost += 1;
            }
            Inst::Scope { label, .. } => {
                self.labels.push(label);
                self.cost += 1;
            }
            _ => return None,
        }
        (self.cost <= MAX_COST).then_some(())?;
        inst.regions().iter().try_for_each(|region| match region.exit {
            Exit::Jump(label, _) if !self.labels.contains(&label) => None,
            _ => region.insts.iter().try_for_each(|inner| self.add(inner)),
        })
    }
}

/// The lanes that get to some point, and the values that they bring.
struct Arrival {
    lanes: Node,
    values: Vec<Node>,
}

/// Adds the instructions of a construct to the region round it.
struct Flattener<'a> {
    graph: &'a mut Graph,
    insts: &'a mut Vec<Inst>,
    /// What has jumped to each label so far.
    arrivals: FxHashMap<Label, Arrival>,
}

impl Flattener<'_> {
    fn define(&mut self, ty: Scalar, op: Op) -> Node {
        let node = self.graph.nodes.push(Definition { ty, op });
        self.insts.extend((!op.is_leaf()).then_some(Inst::Let(node)));
        node
    }

    /// Joins two paths. No lane takes both, and `in_second` tells them apart.
    fn join(&mut self, first: Arrival, second: Arrival, in_second: Node) -> Arrival {
        let lanes = self.define(Scalar::Bool, Op::Binary(BinaryOp::Or, first.lanes, second.lanes));
        let select = |(a, b): (Node, Node)| self.define(self.graph.nodes[a].ty, Op::Select(in_second, b, a));
        Arrival { lanes, values: first.values.into_iter().zip(second.values).map(select).collect() }
    }

    /// What a region yields when these lanes enter it, if any path does.
    fn region(&mut self, region: &Region, lanes: Node) -> Option<Arrival> {
        let lanes = region.insts.iter().try_fold(lanes, |lanes, inst| self.inst(inst, lanes))?;
        let arrival = Arrival { lanes, values: region.exit.arguments().to_vec() };
        match region.exit {
            Exit::Yield(_) => return Some(arrival),
            Exit::Jump(label, _) => {
                let all = match self.arrivals.remove(&label) {
                    Some(earlier) => self.join(earlier, arrival, lanes),
                    None => arrival,
                };
                self.arrivals.insert(label, all);
            }
            Exit::Unreachable => {}
        }
        None
    }

    /// The lanes that go on after an instruction, if any path does.
    fn inst(&mut self, inst: &Inst, lanes: Node) -> Option<Node> {
        let arrival = match inst {
            Inst::If { condition, arms, .. } => {
                let opposite = self.define(Scalar::Bool, Op::Unary(UnaryOp::Not, *condition));
                let [then, otherwise] = [(*condition, &arms[0]), (opposite, &arms[1])].map(|(takes, arm)| {
                    let entering = self.define(Scalar::Bool, Op::Binary(BinaryOp::And, lanes, takes));
                    self.region(arm, entering)
                });
                match (then, otherwise) {
                    (Some(then), Some(otherwise)) => self.join(otherwise, then, *condition),
                    (then, otherwise) => then.or(otherwise)?,
                }
            }
            Inst::Scope { label, body } => {
                self.region(body, lanes);
                self.arrivals.remove(label)?
            }
            _ => {
                self.insts.push(inst.clone());
                return Some(lanes);
            }
        };
        for (result, value) in self.graph.results_of(inst).to_vec().into_iter().zip(arrival.values) {
            self.graph.nodes[result].op = Op::Bitcast(value);
            self.insts.push(Inst::Let(result));
        }
        Some(arrival.lanes)
    }
}
