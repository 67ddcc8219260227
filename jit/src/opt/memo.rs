//! Finds uniform work in a loop that changes with the iteration but not from one vector to the next, such as a
//! filter's weights or the position of each light. Its results are remembered for the rest of the kernel's call.
//!
//! They are looked up by the values that they were computed from, so it does not matter how the loop counts, nests or
//! ends.

use super::{Exit, Graph, Inst, Node, Region, Uniformity};
use qlpipe_mir::{self as mir, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// How many keys a table holds. It has a 64-bit entry for each key, and then as many for each result.
pub(crate) const MEMO_SLOTS: u32 = 256;

/// Two words make a key.
const MAX_KEYS: usize = 2;
/// Every table is cleared in each call of a kernel, so there must not be many.
const MAX_MEMOS: usize = 8;
/// What a look-up costs, in instructions. Each result costs two more.
const LOOKUP_COST: usize = 16;
/// A shorter chain of instructions than this, such as a counter's increment and test, is quicker than a look-up's latency.
const MIN_CHAIN: usize = 5;

pub(crate) fn memoize(graph: &mut Graph, uniformity: &mut Uniformity) {
    let fixed = graph.per_draw.iter().chain(&graph.per_call).copied().collect();
    let mut body = std::mem::take(&mut graph.body);
    Finder { graph, uniformity, fixed, count: 0 }.region(&mut body);
    graph.body = body;
}

struct Finder<'a> {
    graph: &'a mut Graph,
    uniformity: &'a mut Uniformity,
    /// What is computed outside the body, and so stays the same during a call.
    fixed: FxHashSet<Node>,
    count: usize,
}

/// An instruction of a loop's body that is uniform and has no effect, and needs no instruction there that is not.
struct Candidate {
    /// The positions of the instructions that it needs.
    needs: Vec<usize>,
    /// What it depends on from outside the body's instructions, through any others.
    roots: BTreeSet<Node>,
    cost: usize,
    /// The cost of the longest chain of instructions that ends with it.
    chain: usize,
}

impl Finder<'_> {
    fn region(&mut self, region: &mut Region) {
        for inst in &mut region.insts {
            inst.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            if let Inst::Loop { body, .. } = inst
                && self.count < MAX_MEMOS
            {
                self.try_memoize(body);
            }
        }
    }

    /// The nodes that an instruction takes from the code around it, and that can change during a call.
    fn inputs(&self, inst: &Inst) -> BTreeSet<Node> {
        let mut used = self.graph.free_nodes(inst);
        used.retain(|node| !self.fixed.contains(node) && !self.graph.nodes[*node].op.is_leaf());
        used
    }

    /// The candidates, by position.
    fn candidates(&self, body: &Region) -> BTreeMap<usize, Candidate> {
        let (mut found, mut positions) = (BTreeMap::<usize, Candidate>::new(), FxHashMap::default());
        for (position, inst) in body.insts.iter().enumerate() {
            let candidate = self.graph.pure_cost(inst, &|node| !self.uniformity.varies[node]).and_then(|cost| {
                let mut own = Candidate { needs: Vec::new(), roots: BTreeSet::new(), cost, chain: cost };
                for input in self.inputs(inst) {
                    let Some(needed) = positions.get(&input) else {
                        own.roots.insert(input);
                        continue;
                    };
                    let earlier = found.get(needed)?;
                    own.needs.push(*needed);
                    own.roots.extend(&earlier.roots);
                    own.chain = own.chain.max(earlier.chain + cost);
                }
                let fits_key = own.roots.iter().all(|&root| self.graph.nodes[root].ty.bits() == 32);
                (fits_key && own.roots.len() <= MAX_KEYS).then_some(own)
            });
            found.extend(candidate.map(|candidate| (position, candidate)));
            positions.extend(self.graph.results_of(inst).iter().map(|&node| (node, position)));
        }
        found
    }

    fn try_memoize(&mut self, body: &mut Region) {
        let candidates = self.candidates(body);
        let keys = choose_keys(&candidates);
        let mut chosen = BTreeSet::new();
        for (position, candidate) in candidates.iter().rev() {
            let is_worthwhile = candidate.chain >= MIN_CHAIN && candidate.roots.is_subset(&keys);
            if is_worthwhile || chosen.contains(position) {
                chosen.extend(candidate.needs.iter().chain([position]));
            }
        }

        let mut used: FxHashSet<Node> = body.exit.arguments().iter().copied().collect();
        let others = body.insts.iter().enumerate().filter(|(position, _)| !chosen.contains(position));
        others.for_each(|(_, inst)| self.graph.add_uses(inst, &mut used));
        let defined = chosen.iter().flat_map(|&position| self.graph.results_of(&body.insts[position]));
        let results: Vec<Node> = defined.copied().filter(|node| used.contains(node)).collect();
        let cost: usize = chosen.iter().map(|position| candidates[position].cost).sum();
        if keys.is_empty() || cost < LOOKUP_COST + 2 * results.len() {
            return;
        }

        let table =
            self.graph.arrays.push(mir::Array { element: Scalar::U64, len: MEMO_SLOTS * (1 + results.len() as u32) });
        self.uniformity.array_varies.push(false);
        let mut positions = 0..;
        let is_chosen = |_: &mut Inst| positions.next().is_some_and(|position| chosen.contains(&position));
        let work = Region { insts: body.insts.extract_if(.., is_chosen).collect(), exit: Exit::Yield(results) };
        body.insts.insert(0, Inst::Memo { keys: keys.into_iter().collect(), table, body: work });
        self.count += 1;
    }
}

/// The roots that the most work depends on.
fn choose_keys(candidates: &BTreeMap<usize, Candidate>) -> BTreeSet<Node> {
    let mut costs = BTreeMap::<Node, usize>::new();
    for candidate in candidates.values() {
        candidate.roots.iter().for_each(|&root| *costs.entry(root).or_default() += candidate.cost);
    }
    let mut roots: Vec<_> = costs.into_iter().filter(|&(_, cost)| cost >= LOOKUP_COST / 2).collect();
    roots.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
    roots.into_iter().take(MAX_KEYS).map(|(root, _)| root).collect()
}
