//! List scheduling: interleaves independent chains of arithmetic, such as the sines of a vector's components.
//!
//! A float operation takes two or three cycles, and a core can start four in each. One chain in four registers keeps a
//! third of that busy, and the core looks only a few dozen operations ahead for another. So whenever the next instruction
//! in source order would wait, a later one that is ready goes first. Otherwise source order stays, which spills least.

use super::{Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::{BinaryOp, UnaryOp};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// How many instructions in source order the next is chosen from. A distance function of a few shapes fits.
const WINDOW: usize = 250;

/// A time in quarters of a cycle, in each of which one vector instruction can start.
type Ticks = usize;

/// The execution units that only some operations can use.
#[derive(Clone, Copy)]
enum Unit {
    Multiplier,
    Adder,
    Divider,
}

/// How an operation on one register runs. The figures are Zen 5's, and other cores' are close.
#[derive(Clone, Copy, Default)]
struct Timing {
    /// The unit that it needs, and how long it holds that.
    holds: Option<(Unit, Ticks)>,
    latency: Ticks,
}

/// For a stage in which a varying value has that many registers.
pub(crate) fn schedule(graph: &mut Graph, uniformity: &Uniformity, registers: usize) {
    let mut body = std::mem::take(&mut graph.body);
    Scheduler { graph, uniformity, registers }.region(&mut body);
    graph.body = body;
}

struct Scheduler<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
    registers: usize,
}

/// How far an instruction may move.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    /// As far as its operands and uses allow.
    Any,
    /// A pure branch. It gives results only to active lanes, so it must not pass a later instruction that could end some.
    Earlier,
    /// It stays behind all that are not `Any`.
    InOrder,
}

struct Candidate {
    inst: Inst,
    operands: Vec<Node>,
    freedom: Freedom,
    timing: Timing,
}

/// The state of the modelled core.
#[derive(Default)]
struct Core {
    now: Ticks,
    /// When each [`Unit`] is next free.
    free: [Ticks; 3],
    /// When each result of the block is ready, or `None` until its instruction is placed.
    ready: FxHashMap<Node, Option<Ticks>>,
}

impl Core {
    /// When an instruction could start, if those that it needs have been placed.
    fn start_of(&self, candidate: &Candidate) -> Option<Ticks> {
        let free = candidate.timing.holds.map_or(0, |(unit, _)| self.free[unit as usize]);
        let mut operands = candidate.operands.iter().filter_map(|node| self.ready.get(node));
        operands.try_fold(self.now.max(free), |start, &ready| Some(start.max(ready?)))
    }

    /// The position of the first instruction among those that can start soonest, and that time.
    fn choose(&self, window: &VecDeque<Candidate>) -> Option<(usize, Ticks)> {
        let (mut best, mut is_first_in_order) = (None::<(usize, Ticks)>, true);
        for (position, candidate) in window.iter().enumerate() {
            let start = self.start_of(candidate).filter(|_| is_first_in_order || candidate.freedom != Freedom::InOrder);
            is_first_in_order &= candidate.freedom == Freedom::Any;
            match start {
                Some(start) if start == self.now => return Some((position, start)),
                Some(start) if best.is_none_or(|(_, least)| start < least) => best = Some((position, start)),
                _ => {}
            }
        }
        best
    }
}

impl Scheduler<'_> {
    fn region(&self, region: &mut Region) {
        let mut block = Vec::new();
        for mut inst in std::mem::take(&mut region.insts) {
            if let Inst::Loop { body, .. } = &mut inst {
                self.exit_last(body);
            }
            inst.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            match self.freedom(&inst) {
                Some(freedom) => block.push((inst, freedom)),
                None => {
                    self.place(std::mem::take(&mut block), &mut region.insts);
                    region.insts.push(inst);
                }
            }
        }
        self.place(block, &mut region.insts);
    }

    /// Moves the arithmetic that follows a tight loop's varying exit ahead of it. The values that it replaces then
    /// die early.
    fn exit_last(&self, body: &mut Region) {
        if let Some(last) = body.insts.iter().rposition(|inst| self.freedom(inst) != Some(Freedom::Any))
            && body.insts[last].as_exit().is_some_and(|(condition, _)| self.uniformity.varies[condition])
            && self.graph.is_tight(body)
        {
            body.insts[last..].rotate_left(1);
        }
    }

    /// `None` for an instruction that nothing moves across, because values would be spilled round it.
    fn freedom(&self, inst: &Inst) -> Option<Freedom> {
        match inst {
            Inst::Let(node) if self.graph.nodes[*node].op.is_speculatable() => Some(Freedom::Any),
            _ if self.is_uniform_exit(inst) => Some(Freedom::InOrder),
            // Such as the test for a huge angle.
            Inst::If { arms, .. } if arms[1].is_empty() => {
                self.graph.pure_cost(inst, &|_| true).map(|_| Freedom::Earlier)
            }
            Inst::Barrier(_) | Inst::Call { .. } | Inst::CallSubroutine { .. } => None,
            _ => inst.regions().is_empty().then_some(Freedom::InOrder),
        }
    }

    fn is_uniform_exit(&self, inst: &Inst) -> bool {
        inst.as_exit().is_some_and(|(condition, _)| !self.uniformity.varies[condition])
    }

    fn timing(&self, inst: &Inst) -> Timing {
        use BinaryOp::{Add, Divide, DotHalves, Max, Min, Multiply, MultiplyHalvesHigh, Subtract};
        let Inst::Let(node) = *inst else { return Timing { holds: None, latency: 4 } };
        let (op, is_float) = (self.graph.nodes[node].op, self.graph.nodes[node].ty.is_float());
        let (holds, latency) = match op {
            _ if !self.uniformity.varies[node] => (None, 0),
            Op::Bitcast(_) | Op::Bounded(..) => (None, 0),
            Op::Unary(UnaryOp::Sqrt, _) => (Some((Unit::Divider, 18)), 64),
            Op::Binary(Divide, ..) => (Some((Unit::Divider, 10)), 44),
            Op::Binary(Multiply | DotHalves | MultiplyHalvesHigh, ..) => (Some((Unit::Multiplier, 2)), 12),
            Op::Binary(Add | Subtract | Min | Max, ..) if is_float => (Some((Unit::Adder, 2)), 8),
            Op::Convert(_) | Op::Truncate(_) | Op::Unary(UnaryOp::Floor, _) | Op::Compare(..) => {
                (Some((Unit::Adder, 2)), 14)
            }
            _ if op.reads_memory() => (None, 24),
            _ => (None, 8),
        };
        Timing { holds, latency }
    }

    /// Moves checks of the budget and uniform exits, with the little that they need, ahead of the arithmetic before them.
    /// Each is a branch, and LLVM sinks work past a branch, which would undo the interleaving.
    fn checks_first(&self, block: &mut [(Inst, Freedom)]) {
        let is_check =
            |inst: &Inst| matches!(inst, Inst::CheckBudget(..) | Inst::Charge(_)) || self.is_uniform_exit(inst);
        for run in block.split_mut(|(inst, freedom)| *freedom != Freedom::Any && !is_check(inst)) {
            let mut needed = FxHashSet::default();
            let goes_first = |inst: &Inst, needed: &FxHashSet<Node>| {
                is_check(inst) || matches!(inst, Inst::Let(node) if needed.contains(node))
            };
            for (inst, _) in run.iter().rev() {
                if goes_first(inst, &needed) {
                    self.graph.add_uses(inst, &mut needed);
                }
            }
            run.sort_by_key(|(inst, _)| !goes_first(inst, &needed));
        }
    }

    /// Adds the instructions of a block to `placed`.
    fn place(&self, mut block: Vec<(Inst, Freedom)>, placed: &mut Vec<Inst>) {
        self.checks_first(&mut block);
        let results = block.iter().flat_map(|(inst, _)| self.graph.results_of(inst));
        let mut core = Core { ready: results.map(|&node| (node, None)).collect(), ..Core::default() };
        let mut later = block.into_iter().map(|(inst, freedom)| Candidate {
            operands: self.graph.free_nodes(&inst).into_iter().collect(),
            timing: self.timing(&inst),
            freedom,
            inst,
        });
        let mut window: VecDeque<_> = later.by_ref().take(WINDOW).collect();
        while let Some((position, start)) = core.choose(&window) {
            let Candidate { inst, timing, .. } = window.remove(position).expect("it was chosen from there");
            if let Some((unit, ticks)) = timing.holds {
                core.free[unit as usize] = start + ticks * self.registers;
            }
            core.now = start + if timing.latency == 0 { 0 } else { self.registers };
            core.ready.extend(self.graph.results_of(&inst).iter().map(|&node| (node, Some(start + timing.latency))));
            placed.push(inst);
            window.extend(later.next());
        }
    }
}
