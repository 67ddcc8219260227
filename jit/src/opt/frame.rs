//! The state of one inlined call while it is built: what its values, locals and arrays are in the graph.

use super::{Array, Exit, Label, Node};
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{ArrayId, Body, GlobalId, Value};

/// A node, and the lanes that have its value by the rules of [`Derivative`](qlpipe_mir::Expression::Derivative).
#[derive(Clone, Copy)]
pub(super) struct Tracked {
    pub node: Node,
    /// An [`ActiveMask`](super::Op::ActiveMask), or `None` for every lane. Of two that are visible, the later is a
    /// subset of the earlier.
    pub valid: Option<Node>,
}

impl From<Node> for Tracked {
    fn from(node: Node) -> Self {
        Self { node, valid: None }
    }
}

pub(super) struct Frame<'a> {
    pub body: &'a Body,
    pub values: Arena<Value, Option<Tracked>>,
    /// What each local holds now, then each global, and last the budget that is left.
    pub state: Vec<Node>,
    /// For each local, the lanes that have its value.
    pub valid: Vec<Option<Node>>,
    /// Whether a derivative may need to know that. If not, every `valid` is `None`.
    pub tracks_inactive: bool,
    pub arrays: Arena<ArrayId, Array>,
    /// Its arguments are the results, and then the [`shared`](Self::shared) state.
    pub on_return: Label,
    /// The operands of the last `Return`.
    pub returned: Vec<Tracked>,
    pub constructs: Vec<Construct>,
}

/// The caller's arrays in a call: the arguments, the references and the results.
pub(super) type CallArrays = [Vec<Array>; 3];

/// A loop or switch that is being built.
pub(super) struct Construct {
    pub on_break: Label,
    /// A switch has none.
    pub on_continue: Option<Label>,
    /// The positions in the state that it may change. They are the arguments of both labels.
    pub changing: Vec<usize>,
}

impl Frame<'_> {
    pub fn budget(&mut self) -> &mut Node {
        self.state.last_mut().expect("the state ends with the budget")
    }

    pub fn global_position(&self, global: GlobalId) -> usize {
        self.valid.len() + global.index()
    }

    /// The part of the state that passes through calls: the globals and the budget.
    pub fn shared(&mut self) -> &mut [Node] {
        &mut self.state[self.valid.len()..]
    }

    pub fn pick(&self, positions: &[usize]) -> Vec<Node> {
        positions.iter().map(|&position| self.state[position]).collect()
    }

    pub fn put(&mut self, positions: &[usize], nodes: &[Node]) {
        positions.iter().zip(nodes).for_each(|(&position, &node)| self.state[position] = node);
    }

    /// A jump to the innermost construct for which `target` gives a label.
    pub fn jump(&self, target: fn(&Construct) -> Option<Label>) -> Exit {
        let jump = |open: &Construct| Some(Exit::Jump(target(open)?, self.pick(&open.changing)));
        self.constructs.iter().rev().find_map(jump).expect("MIR breaks and continues only where it may")
    }

    pub fn return_jump(&mut self, results: Vec<Tracked>) -> Exit {
        let arguments = results.iter().map(|result| result.node).chain(self.shared().iter().copied()).collect();
        self.returned = results;
        Exit::Jump(self.on_return, arguments)
    }
}

/// `Err` holds the region's exit, if a statement does not fall through.
pub(super) type Flow<T = ()> = Result<T, Exit>;

pub(super) fn yielded(exit: Exit) -> Flow<Vec<Node>> {
    if let Exit::Yield(nodes) = exit { Ok(nodes) } else { Err(exit) }
}
