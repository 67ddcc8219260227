//! Finds arithmetic that depends only on the cell of a grid that a lane is in, such as the hashes of a noise function
//! or a palette's colours. Neighbouring pixels mostly share a cell, so it gets a scalar version, which runs when all lanes do.
//!
//! A cell's coordinates are floats that have been rounded down or converted to integers. The test includes inactive lanes,
//! whose values a derivative may use.

use super::{Definition, Exit, Graph, Inst, Node, Op, Region, Source, Uniformity};
use crate::Machine;
use qlpipe_mir::{BinaryOp, Scalar, UnaryOp};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most coordinates that a cell has.
const MAX_COORDINATES: usize = 3;
/// Each version adds code, so a stage has few.
const MAX_VERSIONS: usize = 32;
/// The instructions that a version must save for each coordinate, to pay for tests that fail or are mispredicted.
const SAVING_PER_COORDINATE: usize = 80;
/// What it costs to broadcast a result, and to hold it in every register.
const RESULT_COST: usize = 4;

/// The coordinates of a cell.
type Cell = BTreeSet<Node>;

/// For a stage in which a varying value has that many registers.
pub(crate) fn scalarize_cells(graph: &mut Graph, uniformity: &mut Uniformity, machine: Machine, registers: usize) {
    let mut body = std::mem::take(&mut graph.body);
    Versioner { graph, uniformity, machine, registers, count: 0 }.region(&mut body);
    graph.body = body;
}

struct Versioner<'a> {
    graph: &'a mut Graph,
    uniformity: &'a mut Uniformity,
    machine: Machine,
    registers: usize,
    count: usize,
}

/// An instruction that needs nothing varying but its cell.
struct Candidate {
    position: usize,
    cell: Cell,
    cost: usize,
}

/// Whether the same lanes are active after an instruction as before it. Nothing moves across any other.
fn keeps_mask(inst: &Inst) -> bool {
    let in_arm = |arm: &Region| matches!(arm.exit, Exit::Yield(_)) && arm.insts.iter().all(keeps_mask);
    match inst {
        Inst::If { arms, .. } => arms.iter().all(in_arm),
        _ => matches!(inst, Inst::Let(_) | Inst::Store { .. } | Inst::Load { .. } | Inst::CallSubroutine { .. }),
    }
}

impl Versioner<'_> {
    fn region(&mut self, region: &mut Region) {
        for inst in &mut region.insts {
            if !matches!(inst, Inst::If { arms, .. } if self.graph.is_slow_path(&arms[0])) {
                inst.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            }
        }
        let mut start = 0;
        while start < region.insts.len() && self.count < MAX_VERSIONS {
            let end = start + region.insts[start..].iter().take_while(|inst| keeps_mask(inst)).count();
            let candidates = self.candidates(&region.insts[..end], start);
            if !self.cells(&candidates).into_iter().any(|cell| self.try_version(region, &candidates, cell)) {
                start = end + 1;
            }
        }
    }

    fn cost(&self, inst: &Inst) -> Option<usize> {
        let multiplies_integers = matches!(inst, Inst::Let(node) if matches!(
            self.graph.nodes[*node],
            Definition { ty: Scalar::I32 | Scalar::U32, op: Op::Binary(BinaryOp::Multiply, ..) }
        ));
        // Reads of textures have shortcuts of their own.
        let admits = |node: Node| match self.graph.nodes[node].op {
            Op::Read(Source::Constants | Source::Uniforms, ..) => true,
            op => !op.reads_memory(),
        };
        let cost = self.graph.pure_cost(inst, &admits)?;
        Some(if multiplies_integers { self.machine.integer_multiply_cost() } else { cost })
    }

    fn is_coordinate(&self, node: Node) -> bool {
        match self.graph.nodes[node] {
            Definition { ty: Scalar::F32, op: Op::Unary(UnaryOp::Floor, _) } => true,
            Definition { ty: Scalar::I32 | Scalar::U32, op: Op::Convert(a) | Op::Truncate(a) } => {
                self.graph.nodes[a].ty == Scalar::F32
            }
            _ => false,
        }
    }

    /// The candidates among the instructions from `start` on. All their results vary, so no uniform code uses one.
    fn candidates(&self, insts: &[Inst], start: usize) -> Vec<Candidate> {
        let (mut found, mut cells) = (Vec::new(), FxHashMap::<Node, Cell>::default());
        for (position, inst) in insts.iter().enumerate().skip(start) {
            let cell_of =
                |node| cells.get(&node).cloned().or_else(|| self.is_coordinate(node).then(|| Cell::from([node])));
            let varies = self.graph.results_of(inst).iter().all(|&node| self.uniformity.varies[node]);
            let candidate = self.cost(inst).filter(|_| varies).and_then(|cost| {
                let varying = self.graph.free_nodes(inst).into_iter().filter(|&node| self.uniformity.varies[node]);
                let cell: Cell = varying.map(cell_of).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
                (1..=MAX_COORDINATES).contains(&cell.len()).then_some(Candidate { position, cell, cost })
            });
            if let Some(candidate) = candidate {
                cells.extend(self.graph.results_of(inst).iter().map(|&node| (node, candidate.cell.clone())));
                found.push(candidate);
            }
        }
        found
    }

    fn saving(&self, cost: usize) -> usize {
        cost * (self.registers - 1)
    }

    /// The cells that enough work depends on, with the most work first.
    fn cells<'c>(&self, candidates: &'c [Candidate]) -> Vec<&'c Cell> {
        let mut costs = BTreeMap::<&Cell, usize>::new();
        candidates.iter().for_each(|it| *costs.entry(&it.cell).or_default() += it.cost);
        let mut cells: Vec<_> = costs.into_iter().filter(|it| self.saving(it.1) >= SAVING_PER_COORDINATE).collect();
        cells.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        cells.into_iter().map(|(cell, _)| cell).collect()
    }

    /// Where the instructions at `members` can be put together, which is just before the first use of their results by a
    /// non-member. Also gives the later members, and the later uniform instructions, that can move up to that point.
    fn gather(&self, insts: &[Inst], members: &BTreeSet<usize>) -> (usize, BTreeSet<usize>) {
        let (graph, span) = (&self.graph, members.first().zip(members.last()));
        let (&first, &last) = span.expect("a cell comes from a candidate");
        let uses = |position: usize, nodes: &FxHashSet<Node>| {
            graph.free_nodes(&insts[position]).iter().any(|node| nodes.contains(node))
        };
        let defined = members.iter().flat_map(|&position| graph.results_of(&insts[position])).copied().collect();
        let point = (first..last).find(|at| !members.contains(at) && uses(*at, &defined)).unwrap_or(last + 1);
        let (mut moved, mut later) = (BTreeSet::new(), FxHashSet::default());
        for (position, inst) in insts[..=last].iter().enumerate().skip(point) {
            let results = graph.results_of(inst);
            let is_uniform = self.cost(inst).is_some() && results.iter().all(|&node| !self.uniformity.varies[node]);
            if (members.contains(&position) || is_uniform) && !uses(position, &later) {
                moved.insert(position);
            } else {
                later.extend(results);
            }
        }
        (point, moved)
    }

    /// Replaces the work on a cell with a branch between two versions, if that is worthwhile.
    fn try_version(&mut self, region: &mut Region, candidates: &[Candidate], cell: &Cell) -> bool {
        let mut members: BTreeSet<_> =
            candidates.iter().filter(|it| it.cell.is_subset(cell)).map(|it| it.position).collect();
        let (point, moved) = self.gather(&region.insts, &members);
        members.retain(|position| *position < point || moved.contains(position));
        let [mut inside, mut outside] = [(); 2].map(|()| FxHashSet::<Node>::default());
        outside.extend(region.exit.arguments());
        for (position, inst) in region.insts.iter().enumerate() {
            self.graph.add_uses(inst, if members.contains(&position) { &mut inside } else { &mut outside });
        }
        let coordinates: Vec<_> = cell.iter().copied().filter(|node| inside.contains(node)).collect();
        let defined = members.iter().flat_map(|&position| self.graph.results_of(&region.insts[position]));
        let results: Vec<_> = defined.copied().filter(|node| outside.contains(node)).collect();
        let cost = candidates.iter().filter(|it| members.contains(&it.position)).map(|it| it.cost).sum();
        if self.saving(cost) < SAVING_PER_COORDINATE * coordinates.len() + RESULT_COST * results.len() {
            return false;
        }

        let (mut work, mut after) = (Region { insts: Vec::new(), exit: Exit::Yield(results) }, Vec::new());
        for (position, inst) in std::mem::take(&mut region.insts).into_iter().enumerate() {
            match position {
                _ if members.contains(&position) => work.insts.push(inst),
                _ if position < point || moved.contains(&position) => region.insts.push(inst),
                _ => after.push(inst),
            }
        }
        self.add_versions(&mut region.insts, &coordinates, &work);
        region.insts.append(&mut after);
        self.count += 1;
        true
    }

    /// Adds the test and the branch, whose results are the nodes that `work` yields.
    fn add_versions(&mut self, insts: &mut Vec<Inst>, coordinates: &[Node], work: &Region) {
        let types: Vec<_> = coordinates.iter().map(|&node| self.graph.nodes[node].ty).collect();
        let mut uniform = |ty, op, insts: &mut Vec<Inst>| {
            let node = self.node(Definition { ty, op }, false);
            insts.push(Inst::Let(node));
            node
        };
        let tests: Vec<_> = coordinates.iter().map(|&node| uniform(Scalar::Bool, Op::IsSplat(node), insts)).collect();
        let condition = tests.into_iter().reduce(|a, b| uniform(Scalar::Bool, Op::Binary(BinaryOp::And, a, b), insts));
        let mut firsts = Vec::new();
        let first_lane = |(&node, ty)| (node, uniform(ty, Op::FirstLane(node), &mut firsts));
        let mut scalars = coordinates.iter().zip(types).map(first_lane).collect();
        let mut arms = [self.copy(work, &mut scalars, false), self.copy(work, &mut FxHashMap::default(), true)];
        arms[0].insts.splice(..0, firsts);
        let (condition, results) = (condition.expect("a cell has a coordinate"), work.exit.arguments().to_vec());
        results.iter().for_each(|&node| self.graph.nodes[node].op = Op::Result);
        insts.push(Inst::If { condition, arms: Box::new(arms), results });
    }

    fn node(&mut self, definition: Definition, varies: bool) -> Node {
        self.uniformity.varies.push(varies);
        self.graph.nodes.push(definition)
    }

    /// A copy of pure code with nodes of its own, which are added to `renamed`.
    fn copy(&mut self, region: &Region, renamed: &mut FxHashMap<Node, Node>, may_vary: bool) -> Region {
        let new = |renamed: &FxHashMap<_, _>, node| renamed.get(&node).copied().unwrap_or(node);
        let mut insts = Vec::new();
        for inst in &region.insts {
            for node in self.graph.results_of(inst).to_vec() {
                let Definition { ty, op } = self.graph.nodes[node];
                let op = op.map(|operand| new(renamed, operand));
                renamed.insert(node, self.node(Definition { ty, op }, may_vary && self.uniformity.varies[node]));
            }
            insts.push(match inst {
                Inst::If { condition, arms, results } => Inst::If {
                    condition: new(renamed, *condition),
                    arms: Box::new(arms.each_ref().map(|arm| self.copy(arm, renamed, may_vary))),
                    results: results.iter().map(|node| renamed[node]).collect(),
                },
                Inst::Let(node) => Inst::Let(renamed[node]),
                _ => unreachable!("pure code has nothing else"),
            });
        }
        Region { insts, exit: Exit::Yield(region.exit.arguments().iter().map(|&node| new(renamed, node)).collect()) }
    }
}
