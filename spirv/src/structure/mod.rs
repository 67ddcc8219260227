//! Turns a function's graph of blocks into a tree of branches, switches, loops and scopes.
//!
//! A block with one predecessor goes where that branches to it. A *join* goes after the code of its immediate dominator,
//! and is reached by running off the end of that code or by leaving a scope around it. So no block is copied and no flag
//! is needed, whatever the exits of a loop or the fall-through of a switch. A declared merge block is always a join,
//! which makes invocations reconverge there.

mod graph;

use qlpipe_mir::Shader;
use qlpipe_mir::arena::{Arena, Handle};

use crate::error::{Error, Result, too_large};
use crate::module::{BlockId, Function, Id, InstructionId, Module};
use graph::{Graph, Terminator};

/// Where control goes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    /// The start of a join, or the next iteration of the loop with this header.
    Block(BlockId),
    /// The end of the function.
    Return,
}

#[derive(Debug)]
pub(crate) enum Node {
    /// A block's instructions. Its terminator's effect on control flow is in the nodes that follow.
    Code(BlockId),
    If {
        condition: Id,
        arms: [Vec<Node>; 2],
    },
    /// No case falls through. A jump to `exit` leaves it, as it does a loop or a scope.
    Switch {
        selector: Id,
        cases: Vec<Case>,
        exit: Label,
    },
    Loop {
        header: BlockId,
        body: Vec<Node>,
        exit: Label,
    },
    Scope {
        body: Vec<Node>,
        exit: Label,
    },
    /// If no construct around it has this exit, the function is not structured.
    Jump(Label),
    Kill,
    Unreachable,
}

#[derive(Debug)]
pub(crate) struct Case {
    pub values: Vec<u64>,
    pub is_default: bool,
    pub body: Vec<Node>,
}

impl Node {
    /// Whether it holds a jump to `label` that no construct within it catches.
    fn jumps_to(&self, label: Label) -> bool {
        let any = |nodes: &[Self]| nodes.iter().any(|node| node.jumps_to(label));
        match self {
            Self::Jump(target) => *target == label,
            Self::If { arms, .. } => arms.iter().any(|arm| any(arm)),
            Self::Switch { cases, exit, .. } => *exit != label && cases.iter().any(|case| any(&case.body)),
            Self::Loop { body, exit, .. } | Self::Scope { body, exit } => *exit != label && any(body),
            Self::Code(_) | Self::Kill | Self::Unreachable => false,
        }
    }
}

/// A function as a tree.
#[derive(Debug)]
pub(crate) struct Structure {
    pub nodes: Vec<Node>,
    pub successors: Arena<BlockId, Vec<BlockId>>,
}

impl Structure {
    /// On an error, `current` is the instruction at fault.
    pub fn of(module: &Module, function: &Function, current: &mut InstructionId) -> Result<Self> {
        let (graph, mut nodes) = (graph::build(module, function, current)?, Vec::new());
        *current = function.declaration;
        Structurizer { graph: &graph, depth: 0 }.sequence(Some(BlockId::from_index(0)), Label::Return, &mut nodes)?;
        wrap(&mut nodes, 0, Label::Return);
        Ok(Self { nodes, successors: graph.map(|vertex| vertex.terminator.successors()) })
    }
}

pub(crate) fn too_deep() -> Error {
    too_large(format!("blocks and calls nest more than {} deep", Shader::MAX_DEPTH))
}

/// Puts a scope around the nodes from `start` on, or around as few of them as need it.
fn wrap(nodes: &mut Vec<Node>, start: usize, exit: Label) {
    if let Some(first) = nodes[start..].iter().position(|node| node.jumps_to(exit)) {
        let body = nodes.split_off(start + first);
        nodes.push(Node::Scope { body, exit });
    }
}

/// In its methods, `follow` is where running off the end of the nodes leads. A block that they return comes next, with
/// the same `follow`; so a long function does not recurse deeply.
#[derive(Clone, Copy)]
struct Structurizer<'g> {
    graph: &'g Graph,
    depth: usize,
}

impl Structurizer<'_> {
    fn nested(self, levels: usize) -> Result<Self> {
        let depth = self.depth + levels;
        // A selection counts twice: for its arms, and for the scope that its merge block seldom needs.
        if depth as u64 > 2 * Shader::MAX_DEPTH { Err(too_deep()) } else { Ok(Self { depth, ..self }) }
    }

    fn sequence(self, mut next: Option<BlockId>, follow: Label, nodes: &mut Vec<Node>) -> Result {
        while let Some(block) = next {
            let vertex = &self.graph[block];
            if vertex.continue_target.is_none() {
                next = self.dominated(block, &vertex.joins, follow, nodes)?;
                continue;
            }
            let (inner, again, mut body) = (self.nested(2)?, Label::Block(block), Vec::new());
            let joins: Vec<_> = vertex.joins.iter().copied().filter(|&join| Some(join) != vertex.merge).collect();
            let rest = inner.dominated(block, &joins, again, &mut body)?;
            inner.sequence(rest, again, &mut body)?;
            wrap(&mut body, 0, again);
            next = vertex.merge.filter(|merge| vertex.joins.contains(merge));
            nodes.push(Node::Loop { header: block, body, exit: next.map_or(follow, Label::Block) });
        }
        Ok(())
    }

    /// Adds a block and its joins, but for the last.
    fn dominated(
        self,
        block: BlockId,
        joins: &[BlockId],
        follow: Label,
        nodes: &mut Vec<Node>,
    ) -> Result<Option<BlockId>> {
        let (inner, start) = (self.nested(joins.len())?, nodes.len());
        let mut next = inner.block(block, joins.first().map_or(follow, |&join| Label::Block(join)), nodes)?;
        for &join in joins {
            inner.sequence(next, Label::Block(join), nodes)?;
            wrap(nodes, start, Label::Block(join));
            next = Some(join);
        }
        Ok(next)
    }

    fn block(self, block: BlockId, follow: Label, nodes: &mut Vec<Node>) -> Result<Option<BlockId>> {
        nodes.push(Node::Code(block));
        let arm = |target| {
            let mut arm = Vec::new();
            let next = self.edge(block, target, follow, &mut arm);
            self.nested(1)?.sequence(next, follow, &mut arm).map(|()| arm)
        };
        match &self.graph[block].terminator {
            Terminator::Branch(target) => return Ok(self.edge(block, *target, follow, nodes)),
            &Terminator::Conditional(condition, targets) => {
                let jumps = |target| !self.is_inline(block, target) && Label::Block(target) != follow;
                // After a conditional jump, the other path needs no nesting.
                if let Some(taken) = targets.iter().position(|&target| jumps(target)) {
                    let mut arms = [Vec::new(), Vec::new()];
                    arms[taken].push(Node::Jump(Label::Block(targets[taken])));
                    nodes.push(Node::If { condition, arms });
                    return Ok(self.edge(block, targets[1 - taken], follow, nodes));
                }
                nodes.push(Node::If { condition, arms: [arm(targets[0])?, arm(targets[1])?] });
            }
            Terminator::Switch(selector, edges) => {
                let cases = edges.iter().map(|edge| {
                    Ok(Case { values: edge.values.clone(), is_default: edge.is_default, body: arm(edge.target)? })
                });
                nodes.push(Node::Switch { selector: *selector, cases: cases.collect::<Result<_>>()?, exit: follow });
            }
            Terminator::Return => nodes.extend((follow != Label::Return).then_some(Node::Jump(Label::Return))),
            Terminator::Kill => nodes.push(Node::Kill),
            Terminator::Unreachable => nodes.push(Node::Unreachable),
        }
        Ok(None)
    }

    fn is_inline(self, from: BlockId, to: BlockId) -> bool {
        !self.graph[to].is_join && self.graph[to].rank > self.graph[from].rank
    }

    fn edge(self, from: BlockId, to: BlockId, follow: Label, nodes: &mut Vec<Node>) -> Option<BlockId> {
        if self.is_inline(from, to) {
            return Some(to);
        }
        nodes.extend((Label::Block(to) != follow).then_some(Node::Jump(Label::Block(to))));
        None
    }
}
