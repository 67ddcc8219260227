//! Unrolls short loops whose counts are constants.
//!
//! What depends on the counter then folds, or leaves the per-vector code. The iterations also become independent
//! instructions of one region, which [`schedule`](super::schedule) can interleave.

use super::{Exit, Graph, Inst, Label, Node, Rebuilder, Region, Uniformity};
use rustc_hash::FxHashMap;

/// The most iterations that are unrolled.
const MAX_TRIPS: usize = 16;
/// The most that a loop may [cost](vector_cost) once it is unrolled. Longer code outgrows the instruction caches.
const MAX_LOOP_COST: usize = 800;
/// The most that unrolling may add to a stage, which bounds LLVM's extra time.
const MAX_GROWTH: usize = 2000;

/// Unrolls from the innermost loops outwards.
pub(crate) fn unroll(rebuilder: &mut Rebuilder<'_>) {
    let mut room = MAX_GROWTH;
    while let unrolled = choose_loops(rebuilder.graph, rebuilder.uniformity, &mut room)
        && !unrolled.is_empty()
    {
        rebuilder.rebuild(unrolled);
    }
}

/// The innermost loops that are worth unrolling, each with the number of times that its body starts.
fn choose_loops(graph: &Graph, uniformity: &Uniformity, room: &mut usize) -> FxHashMap<Label, usize> {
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
            chosen.insert(*label, starts);
        }
    });
    chosen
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
