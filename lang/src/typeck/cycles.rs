//! Finds declarations that depend on themselves, without recursion, since a file can chain any number of them.

use std::collections::BTreeMap;

use qlpipe_mir::source::Span;

/// How many types can lie one within the next, so that later passes may recurse through them.
pub(super) const MAX_NESTING: usize = 64;

/// A dependency that cannot be allowed.
pub(super) struct Problem<N> {
    pub node: N,
    pub span: Span,
    /// Whether it closes a cycle. Otherwise it makes a chain too long.
    pub is_cycle: bool,
}

/// The problems in a graph that lists, for each node, those that it needs and where it says so.
pub(super) fn find<N: Copy + Ord>(graph: &BTreeMap<N, Vec<(N, Span)>>) -> Vec<Problem<N>> {
    search(graph, drop)
}

/// The nodes of such a graph, each after those that it needs unless they lie on a cycle with it.
pub(super) fn post_order<N: Copy + Ord>(graph: &BTreeMap<N, Vec<(N, Span)>>) -> Vec<N> {
    let mut order = Vec::new();
    search(graph, |node| order.push(node));
    order
}

fn search<N: Copy + Ord>(graph: &BTreeMap<N, Vec<(N, Span)>>, mut finish: impl FnMut(N)) -> Vec<Problem<N>> {
    // The longest chain from each node, or `None` while the node is on the stack.
    let mut heights = BTreeMap::<N, Option<usize>>::new();
    let mut problems = Vec::new();
    for &root in graph.keys() {
        let mut stack = vec![(root, 0, 0)];
        while let Some((node, next, height)) = stack.pop() {
            if heights.entry(node).or_default().is_some() {
                continue;
            }
            let Some(&(needed, span)) = graph.get(&node).and_then(|edges| edges.get(next)) else {
                heights.insert(node, Some(height));
                finish(node);
                continue;
            };
            match heights.get(&needed) {
                None => stack.extend([(node, next, height), (needed, 0, 0)]),
                Some(&Some(below)) => {
                    if below == MAX_NESTING && height <= MAX_NESTING {
                        problems.push(Problem { node, span, is_cycle: false });
                    }
                    stack.push((node, next + 1, height.max(below + 1)));
                }
                Some(None) => {
                    problems.push(Problem { node, span, is_cycle: true });
                    stack.push((node, next + 1, height));
                }
            }
        }
    }
    problems
}
