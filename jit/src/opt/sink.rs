//! Code sinking: moves work into the one arm of a branch that uses it, so that a vector which skips the arm skips that too.
//!
//! Shaders often compute everything first and then return early, or choose among the results. The library also guards a
//! shortcut with selects on [`UnaryOp::AllLanes`], which become a branch here.

use super::dce::needed_by;
use super::{Exit, Graph, Inst, Node, Op, Region, Source, Uniformity};
use qlpipe_mir::UnaryOp;
use qlpipe_mir::arena::Arena;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Less work than this stays where it is, since moving it keeps its operands alive for longer.
const MIN_COST: usize = 24;
/// How many times work may move further in. A chain of branches that each use the last one's result would otherwise nest
/// without bound, and take quadratic time.
const MAX_DEPTH: usize = 8;

pub(crate) fn sink(graph: &mut Graph, uniformity: &Uniformity) {
    let mut body = std::mem::take(&mut graph.body);
    branch_on_shortcuts(graph, uniformity, &mut body);
    graph.body = body;
    let derivatives = graph.nodes.iter().filter(|(_, definition)| definition.op.reads_neighbours());
    let feeds_derivative = needed_by(graph, derivatives.map(|(node, _)| node).collect());
    let mut body = std::mem::take(&mut graph.body);
    Sinker { graph, uniformity, feeds_derivative }.region(&mut body, 0);
    graph.body = body;
}

fn guards_shortcut(graph: &Graph, condition: Node) -> bool {
    matches!(graph.nodes[condition].op, Op::Unary(UnaryOp::AllLanes, _))
}

/// Replaces each run of selects that take one shortcut by a branch whose arms only yield.
fn branch_on_shortcuts(graph: &mut Graph, uniformity: &Uniformity, region: &mut Region) {
    for mut inst in std::mem::take(&mut region.insts) {
        inst.regions_mut().iter_mut().for_each(|inner| branch_on_shortcuts(graph, uniformity, inner));
        if let Inst::Let(node) = inst
            && let Op::Select(condition, then, otherwise) = graph.nodes[node].op
            && uniformity.varies[node]
            && guards_shortcut(graph, condition)
        {
            let (mut results, mut yields) = (Vec::new(), [Vec::new(), Vec::new()]);
            let is_joined = |last: &mut Inst| {
                matches!(last, Inst::If { condition: own, results, arms }
                    if *own == condition && arms.iter().all(Region::is_empty) && !results.contains(&then) && !results.contains(&otherwise))
            };
            if let Some(Inst::If { results: earlier, arms, .. }) = region.insts.pop_if(is_joined) {
                (results, yields) = (earlier, arms.map(|arm| arm.exit.arguments().to_vec()));
            }
            results.push(node);
            yields.iter_mut().zip([then, otherwise]).for_each(|(values, value)| values.push(value));
            let arms = Box::new(yields.map(|values| Region { insts: Vec::new(), exit: Exit::Yield(values) }));
            (graph.nodes[node].op, inst) = (Op::Result, Inst::If { condition, arms, results });
        }
        region.insts.push(inst);
    }
}

struct Sinker<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    feeds_derivative: Arena<Node, bool>,
}

/// Where in a region a value is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Only in this arm of the branch at this position, or in the body of the scope there.
    Arm {
        position: usize,
        arm: usize,
    },
    Elsewhere,
}

impl Place {
    fn union(self, other: Self) -> Self {
        if self == other { self } else { Self::Elsewhere }
    }
}

/// The memory and the operands of a read. Reads that agree on them share their loads, and so stay in one region.
fn row_of(op: Op) -> Option<(Source, Node, Option<Node>)> {
    match op {
        Op::Read(source, index, _) => Some((source, index, None)),
        Op::Column { resource, index, pitch, .. } => Some((Source::Resource(resource), index, Some(pitch))),
        _ => None,
    }
}

impl Sinker<'_> {
    /// `depth` counts the regions around this one in which work has moved.
    fn region(&self, region: &mut Region, depth: usize) {
        let mut moves = BTreeMap::<Place, Vec<usize>>::new();
        for (position, place) in self.places(region).into_iter().enumerate().filter(|it| it.1 != Place::Elsewhere) {
            moves.entry(place).or_default().push(position);
        }
        let cost = |positions: &[usize]| positions.iter().map(|&it| self.graph.inst_cost(&region.insts[it])).sum();
        let is_shortcut = |place: &Place| {
            matches!(*place, Place::Arm { position, .. }
                if matches!(region.insts[position], Inst::If { condition, .. } if guards_shortcut(self.graph, condition)))
        };
        moves.retain(|place, positions| is_shortcut(place) || (depth < MAX_DEPTH && MIN_COST <= cost(positions)));
        let depth = depth + usize::from(!moves.is_empty());

        let mut insts: Vec<_> = std::mem::take(&mut region.insts).into_iter().map(Some).collect();
        for (place, positions) in moves {
            let moved: Vec<_> = positions.into_iter().filter_map(|position| insts[position].take()).collect();
            if let Place::Arm { position, arm } = place {
                let branch = insts[position].as_mut().expect("a branch that receives work does not move");
                branch.regions_mut()[arm].insts.splice(..0, moved);
            }
        }
        region.insts.extend(insts.into_iter().flatten());
        region.insts.iter_mut().flat_map(Inst::regions_mut).for_each(|inner| self.region(inner, depth));
    }

    /// Where each instruction can go.
    fn places(&self, region: &Region) -> Vec<Place> {
        let row = |inst: &Inst| if let Inst::Let(node) = inst { row_of(self.graph.nodes[*node].op) } else { None };
        let mut rows = FxHashMap::<_, Vec<usize>>::default();
        for (position, inst) in region.insts.iter().enumerate() {
            row(inst).into_iter().for_each(|row| rows.entry(row).or_default().push(position));
        }
        let mut uses: FxHashMap<_, _> = region.exit.arguments().iter().map(|&it| (it, Place::Elsewhere)).collect();
        let mut places = vec![Place::Elsewhere; region.insts.len()];
        for (position, inst) in region.insts.iter().enumerate().rev() {
            // A row is placed at its first read, when the uses of all its reads are known.
            let together = row(inst).map_or(std::slice::from_ref(&position), |row| &rows[&row]);
            if together[0] != position {
                continue;
            }
            let results = together.iter().flat_map(|&it| self.graph.results_of(&region.insts[it]));
            let place = results.filter_map(|node| uses.get(node).copied()).reduce(Place::union);
            let place = place.filter(|_| self.may_move(inst)).unwrap_or(Place::Elsewhere);
            let mut note = |nodes: &mut dyn Iterator<Item = Node>, place: Place| {
                nodes.for_each(|node| _ = uses.entry(node).and_modify(|old| *old = old.union(place)).or_insert(place));
            };
            match inst {
                Inst::If { .. } | Inst::Scope { .. } if place == Place::Elsewhere => {
                    if let Inst::If { condition, .. } = inst {
                        note(&mut std::iter::once(*condition), place);
                    }
                    for (arm, inner) in inst.regions().iter().enumerate() {
                        note(&mut self.graph.free_nodes_in(inner).into_iter(), Place::Arm { position, arm });
                    }
                }
                _ => note(&mut together.iter().flat_map(|&it| self.graph.free_nodes(&region.insts[it])), place),
            }
            together.iter().for_each(|&it| places[it] = place);
        }
        places
    }

    fn may_move(&self, inst: &Inst) -> bool {
        let varies = |node: Node| self.uniformity.varies[node];
        let suits_arm = match *inst {
            // Uniform work is cheap, and a memo looks for it only at the top of a loop.
            Inst::Let(node) => varies(node) || self.graph.nodes[node].op.reduces_lanes(),
            // These give results only to active lanes, and a derivative in the arm may need those of the others.
            _ => self.graph.results_of(inst).iter().all(|&it| varies(it) && !self.feeds_derivative[it]),
        };
        suits_arm && self.graph.is_pure(inst)
    }
}
