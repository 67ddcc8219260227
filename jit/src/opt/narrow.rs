//! Removes the handling of values that [cannot occur](super::range): huge angles, floats that no integer holds, and those
//! beyond a clamp.

use super::range::Range;
use super::{Inst, Rebuilder};
use qlpipe_mir::arena::Arena;

pub(crate) fn narrow(rebuilder: &mut Rebuilder<'_>) {
    let graph = &mut *rebuilder.graph;
    // Each holds in the lanes that are active where its node is defined.
    let mut ranges: Arena<_, _> = graph.nodes.handles().map(|node| graph.range(node, |_| Range::ANY)).collect();
    let (body, mut has_changed) = (std::mem::take(&mut graph.body), false);
    body.for_each_inst(|inst| {
        let Inst::Let(node) = *inst else { return };
        ranges[node] = graph.range(node, |it| ranges[it]);
        if let Some(op) = graph.narrowed(node, |it| ranges[it]) {
            (graph.nodes[node].op, has_changed) = (op, true);
        }
    });
    graph.body = body;
    if has_changed {
        rebuilder.rebuild(&Default::default());
    }
}
