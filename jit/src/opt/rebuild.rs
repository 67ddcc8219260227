//! Brings a stage up to date after a pass of the optimised tier: folds, hoists and analyses it again.

use super::copy::{Copier, Unrolling};
use super::fold::Folder;
use super::hoist::{hoist_loop_invariants, hoist_to_call};
use super::{BuildOptions, Graph, Label, Op, Uniformity, eliminate_dead_code};
use rustc_hash::FxHashMap;

/// A stage whose prologue is settled.
pub(crate) struct Rebuilder<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) uniformity: &'a mut Uniformity,
    options: BuildOptions<'a>,
    /// Picks the inputs that stay the same during a call of the kernel.
    is_uniform: &'a dyn Fn(usize) -> bool,
}

impl<'a> Rebuilder<'a> {
    /// Runs passes that may rebuild the stage. Its prologue stays as it is.
    pub fn run(
        graph: &'a mut Graph,
        uniformity: &'a mut Uniformity,
        options: BuildOptions<'a>,
        is_uniform: &'a dyn Fn(usize) -> bool,
        passes: impl FnOnce(&mut Self),
    ) {
        // The other tier's prologue may be the one that runs, and it stores only what the kernel has used so far. Hiding how
        // those values are computed keeps folding from reaching for their operands.
        let prologue: Vec<_> = graph.per_draw.iter().map(|&node| (node, graph.nodes[node].op)).collect();
        prologue.iter().for_each(|&(node, _)| graph.nodes[node].op = Op::Result);
        let mut rebuilder = Self { graph, uniformity, options, is_uniform };
        passes(&mut rebuilder);
        prologue.iter().for_each(|&(node, op)| rebuilder.graph.nodes[node].op = op);
        rebuilder.graph.per_draw = prologue.into_iter().map(|(node, _)| node).collect();
    }

    /// Replaces the body by a copy, in which these loops are unrolled.
    pub(super) fn rebuild(&mut self, unrolled: &FxHashMap<Label, Unrolling>) {
        let body = std::mem::take(&mut self.graph.body);
        let mut copier = Copier::new(Folder::resume(std::mem::take(self.graph)), self.options, unrolled);
        let body = copier.region(&body);
        *self.graph = Graph { body, ..copier.folder.graph };
        hoist_to_call(self.graph, self.is_uniform);
        eliminate_dead_code(self.graph, |_| true);
        hoist_loop_invariants(self.graph);
        *self.uniformity = Uniformity::of(self.graph, self.options.module, self.is_uniform);
    }
}
