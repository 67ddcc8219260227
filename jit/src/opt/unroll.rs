//! Unrolls short loops whose counts are constants, and pairs the iterations of those that mostly wait for the divider.
//!
//! What depends on the counter then folds, or leaves the per-vector code. The iterations also become independent
//! instructions of one region, which [`schedule`](super::schedule) can interleave.

use super::copy::{SplitBody, Unrolling};
use super::{Exit, Graph, Inst, Label, Node, Op, Rebuilder, Region, Uniformity};
use qlpipe_mir::{BinaryOp, UnaryOp};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most iterations that are unrolled.
const MAX_TRIPS: usize = 16;
/// The most that a loop may [cost](vector_cost) once it is unrolled. Longer code outgrows the instruction caches.
const MAX_LOOP_COST: usize = 700;
/// The most that unrolling may add to a stage, which bounds LLVM's extra time.
const MAX_GROWTH: usize = 2000;
/// The most that a body may cost if its iterations are to be paired. A longer one has other work to do while it waits.
const MAX_PAIRED_COST: usize = 160;

/// Unrolls from the innermost loops outwards.
pub(crate) fn unroll(rebuilder: &mut Rebuilder<'_>) {
    let mut room = MAX_GROWTH;
    while let unrolled = choose_loops(rebuilder.graph, rebuilder.uniformity, &mut room)
        && !unrolled.is_empty()
    {
        rebuilder.rebuild(&unrolled);
    }
    let paired = choose_pairs(rebuilder.graph, rebuilder.uniformity, room);
    if !paired.is_empty() {
        rebuilder.rebuild(&paired);
    }
}

/// The innermost loops that are worth unrolling whole.
fn choose_loops(graph: &Graph, uniformity: &Uniformity, room: &mut usize) -> FxHashMap<Label, Unrolling> {
    let mut chosen = FxHashMap::default();
    graph.body.for_each_inst(|inst| {
        if let Inst::Loop { label, carried, initial, body } = inst
            && !(uniformity.diverges[*label] || body.has_loop() || body.has_barrier())
            && let cost = vector_cost(graph, uniformity, body)
            && let trips = MAX_TRIPS.min(MAX_LOOP_COST.min(*room) / cost)
            // A loop that tests first starts once more than it has trips.
            && let Some(starts) = count_starts(graph, carried, initial, body, trips + 1)
        {
            *room -= cost * (starts - 1);
            chosen.insert(*label, Unrolling::Whole(starts));
        }
    });
    chosen
}

/// The loops whose iterations are worth interleaving in pairs, as those over lights are.
fn choose_pairs(graph: &Graph, uniformity: &Uniformity, mut room: usize) -> FxHashMap<Label, Unrolling> {
    let mut chosen = FxHashMap::default();
    graph.body.for_each_inst(|inst| {
        if let Inst::Loop { label, carried, body, .. } = inst
            && !body.has_loop()
            && let cost = vector_cost(graph, uniformity, body)
            && cost <= MAX_PAIRED_COST.min(room / 2)
            && let Some(parts) = split(graph, uniformity, body)
            && waits_for_divider(graph, uniformity, carried, &parts.work)
        {
            room -= 2 * cost;
            chosen.insert(*label, Unrolling::Paired(parts));
        }
    });
    chosen
}

/// The parts of a body that tests first, on uniform values, and then only computes.
fn split(graph: &Graph, uniformity: &Uniformity, body: &Region) -> Option<SplitBody> {
    let (mut parts, mut has_exit) = (SplitBody { control: Vec::new(), work: Vec::new() }, false);
    for inst in &body.insts {
        let is_control = match *inst {
            Inst::CheckBudget(left, _) => !uniformity.varies[left],
            _ if let Some((condition, _)) = inst.as_exit() => {
                !uniformity.varies[condition] && !std::mem::replace(&mut has_exit, true)
            }
            _ => graph.pure_cost(inst, &|node| !uniformity.varies[node]).is_some(),
        };
        // All results must vary, since the control could depend on a uniform one.
        let is_work = || {
            graph.pure_cost(inst, &|_| has_exit).is_some()
                && graph.results_of(inst).iter().all(|&node| uniformity.varies[node])
        };
        match is_control {
            true => parts.control.push(inst.clone()),
            false => parts.work.push(is_work().then(|| inst.clone())?),
        }
    }
    (has_exit && matches!(body.exit, Exit::Yield(_))).then_some(parts)
}

/// Whether work has a square root or a division that does not need the last iteration's results.
fn waits_for_divider(graph: &Graph, uniformity: &Uniformity, carried: &[Node], work: &[Inst]) -> bool {
    let mut dependent: FxHashSet<_> = carried.iter().copied().filter(|&node| uniformity.varies[node]).collect();
    work.iter().any(|inst| {
        if graph.free_nodes(inst).iter().any(|node| dependent.contains(node)) {
            dependent.extend(graph.results_of(inst));
            return false;
        }
        matches!(*inst, Inst::Let(node) if matches!(graph.nodes[node].op, Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(BinaryOp::Divide, ..)))
    })
}

/// Roughly how many instructions a region has for each register, with both arms of each branch. Uniform work counts little,
/// since most of it folds.
fn vector_cost(graph: &Graph, uniformity: &Uniformity, region: &Region) -> usize {
    /// How many uniform operations count as one instruction.
    const UNIFORM_OPERATIONS: usize = 16;
    let mut operations = 0;
    region.for_each_inst(|inst| {
        let is_uniform = graph.pure_cost(inst, &|node| !uniformity.varies[node]).is_some();
        let own = if inst.regions().is_empty() { graph.inst_cost(inst) } else { 1 };
        operations += own * if is_uniform { 1 } else { UNIFORM_OPERATIONS };
    });
    1 + operations / UNIFORM_OPERATIONS
}

/// How often a loop's body starts, if constants decide that it is left within `most` of those.
fn count_starts(graph: &Graph, carried: &[Node], initial: &[Node], body: &Region, most: usize) -> Option<usize> {
    let mut values: Vec<_> = initial.iter().map(|&node| graph.literal(node)).collect();
    for starts in 1..=most {
        let mut known: FxHashMap<_, _> =
            carried.iter().zip(values).filter_map(|(&node, it)| Some((node, it?))).collect();
        let literal = |known: &FxHashMap<_, _>, node| known.get(&node).copied().or_else(|| graph.literal(node));
        for inst in &body.insts {
            match inst {
                Inst::Let(node) => known.extend(graph.evaluate(*node, |it| literal(&known, it)).map(|it| (*node, it))),
                Inst::If { condition, arms, .. }
                    if literal(&known, *condition) == Some(true.into()) && matches!(arms[0].exit, Exit::Jump(..)) =>
                {
                    return Some(starts);
                }
                _ => {}
            }
        }
        let Exit::Yield(next) = &body.exit else { return Some(starts) };
        values = next.iter().map(|&node| literal(&known, node)).collect();
    }
    None
}
