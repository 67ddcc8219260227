//! Unrolls short loops whose counts are constants.
//!
//! What depends on the counter then folds, or leaves the per-vector code. The iterations also become independent
//! instructions of one region, which [`schedule`](super::schedule) can interleave.

use super::copy::Copier;
use super::fold::Folder;
use super::hoist::{hoist_loop_invariants, hoist_to_call};
use super::{BuildOptions, Exit, Graph, Inst, Label, Node, Op, Region, Uniformity, eliminate_dead_code};
use rustc_hash::FxHashMap;

/// The most iterations that are unrolled.
const MAX_TRIPS: usize = 16;
/// The most that a loop may [cost](vector_cost) once it is unrolled. Longer code outgrows the instruction caches.
const MAX_LOOP_COST: usize = 800;
/// The most that unrolling may add to a stage, which bounds LLVM's extra time.
const MAX_GROWTH: usize = 2000;

/// Unrolls from the innermost loops outwards, and updates `uniformity`. The prologue stays as it is.
pub(crate) fn unroll(
    graph: &mut Graph,
    uniformity: &mut Uniformity,
    options: BuildOptions<'_>,
    is_uniform: impl Fn(usize) -> bool + Copy,
) {
    // The other tier's prologue may be the one that runs, and it stores only what the kernel has used so far. Hiding how
    // those values are computed keeps folding from reaching for their operands.
    let prologue: Vec<_> = graph.per_draw.iter().map(|&node| (node, graph.nodes[node].op)).collect();
    prologue.iter().for_each(|&(node, _)| graph.nodes[node].op = Op::Result);
    let mut room = MAX_GROWTH;
    while let unrolled = choose_loops(graph, uniformity, &mut room)
        && !unrolled.is_empty()
    {
        let body = std::mem::take(&mut graph.body);
        let mut copier = Copier::new(Folder::resume(std::mem::take(graph)), options, unrolled);
        let body = copier.region(&body);
        *graph = Graph { body, ..copier.folder.graph };
        hoist_to_call(graph, is_uniform);
        eliminate_dead_code(graph, |_| true);
        hoist_loop_invariants(graph);
        *uniformity = Uniformity::of(graph, options.module, is_uniform);
    }
    prologue.iter().for_each(|&(node, op)| graph.nodes[node].op = op);
    graph.per_draw = prologue.into_iter().map(|(node, _)| node).collect();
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
