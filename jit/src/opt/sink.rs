//! Code sinking: moves work into the one arm of a branch that uses it, so that a vector which skips the arm skips that too.
//!
//! Shaders often compute everything first and then return early, or choose among the results.

use super::dce::needed_by;
use super::{Exit, Graph, Inst, Node, Op, Region, Source, Uniformity};
use qlpipe_mir::arena::Arena;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Less work than this stays where it is, since moving it keeps its operands alive for longer.
const MIN_COST: usize = 24;

pub(crate) fn sink(graph: &mut Graph, uniformity: &Uniformity) {
    let derivatives = graph.nodes.iter().filter(|(_, definition)| definition.op.reads_neighbours());
    let feeds_derivative = needed_by(graph, derivatives.map(|(node, _)| node).collect());
    let mut body = std::mem::take(&mut graph.body);
    Sinker { graph, uniformity, feeds_derivative }.region(&mut body);
    graph.body = body;
}

struct Sinker<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    feeds_derivative: Arena<Node, bool>,
}

/// Where in a region a value is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Only in this arm of the instruction at this position.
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

/// The memory and the index of a read. Reads that agree on them share their loads, and so stay in one region.
fn row_of(op: Op) -> Option<(Source, Node)> {
    match op {
        Op::Read(source, index, _) => Some((source, index)),
        Op::Column { resource, index, .. } => Some((Source::Resource(resource), index)),
        _ => None,
    }
}

impl Sinker<'_> {
    fn region(&self, region: &mut Region) {
        let mut moves = BTreeMap::<Place, Vec<usize>>::new();
        for (position, place) in self.places(region).into_iter().enumerate().filter(|it| it.1 != Place::Elsewhere) {
            moves.entry(place).or_default().push(position);
        }
        let cost = |positions: &[usize]| positions.iter().map(|&it| self.graph.inst_cost(&region.insts[it])).sum();
        moves.retain(|_, positions| MIN_COST <= cost(positions));

        let mut insts: Vec<_> = std::mem::take(&mut region.insts).into_iter().map(Some).collect();
        for (place, positions) in moves {
            let moved: Vec<_> = positions.into_iter().filter_map(|position| insts[position].take()).collect();
            if let Place::Arm { position, arm } = place {
                let branch = insts[position].as_mut().expect("a branch that receives work does not move");
                branch.regions_mut()[arm].insts.splice(..0, moved);
            }
        }
        region.insts.extend(insts.into_iter().flatten());
        region.insts.iter_mut().flat_map(Inst::regions_mut).for_each(|inner| self.region(inner));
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
        let results = self.graph.results_of(inst);
        match inst {
            // Uniform work is cheap, and a memo looks for it only at the top of a loop.
            Inst::Let(node) => {
                (self.uniformity.varies[*node] || self.graph.nodes[*node].op.reduces_lanes()) && self.is_pure(inst)
            }
            // These give results only to active lanes, and a derivative in the arm may need those of the others.
            _ => {
                results.iter().all(|&it| self.uniformity.varies[it] && !self.feeds_derivative[it]) && self.is_pure(inst)
            }
        }
    }

    fn is_pure(&self, inst: &Inst) -> bool {
        let is_pure = |arm: &Region| matches!(arm.exit, Exit::Yield(_)) && arm.insts.iter().all(|it| self.is_pure(it));
        match inst {
            Inst::Let(node) => self.graph.nodes[*node].op.is_pure(),
            Inst::If { arms, .. } => arms.iter().all(is_pure),
            _ => matches!(inst, Inst::CallSubroutine { .. }),
        }
    }
}
