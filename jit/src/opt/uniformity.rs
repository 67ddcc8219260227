//! Finds what may differ between the lanes of a vector. All else stays scalar, and branches on it are real branches.
//!
//! A value is uniform if it is the same in all lanes that are running where it is defined. A lane that faults never
//! reconverges, so a fault makes nothing varying.

use super::{Array, Exit, Graph, Inst, Label, Node, Op, Region, Stride};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{self as mir, Linkage};
use rustc_hash::FxHashMap;

pub(crate) struct Uniformity {
    pub varies: Arena<Node, bool>,
    /// Whether lanes may reach the label at different times, which makes it a reconvergence point.
    pub diverges: Arena<Label, bool>,
    /// Whether each lane needs a copy of its own.
    pub array_varies: Arena<Array, bool>,
    /// Whether no lane can end before the rest of its quad, as at a check that only some lanes fail.
    pub keeps_quads_whole: bool,
    /// How varying nodes change from lane to lane. Only a compute stage has these.
    pub strides: FxHashMap<Node, Stride>,
    /// The same for most vectors, in optimised code.
    pub likely_strides: FxHashMap<Node, Stride>,
}

impl Uniformity {
    pub fn of(graph: &Graph, module: &mir::Module, is_uniform: impl Fn(usize) -> bool) -> Self {
        let found = Self {
            varies: graph.nodes.map(|definition| matches!(definition.op, Op::Input(position) if !is_uniform(position))),
            diverges: graph.labels.map(|_| false),
            array_varies: graph.arrays.map(|_| false),
            keeps_quads_whole: true,
            strides: FxHashMap::default(),
            likely_strides: FxHashMap::default(),
        };
        let mut analysis = Analysis { graph, module, found, open: Vec::new(), changed: true };
        while std::mem::take(&mut analysis.changed) {
            analysis.region(&graph.body, &[]);
        }
        analysis.found
    }

    /// Whether lanes may leave some loop at different times.
    pub fn has_divergent_loop(&self, graph: &Graph) -> bool {
        graph.body.any_inst(|inst| matches!(inst, Inst::Loop { label, .. } if self.diverges[*label]))
    }

    /// For code that runs one invocation at a time.
    pub fn total(graph: &Graph) -> Self {
        Self {
            varies: graph.nodes.map(|_| false),
            diverges: graph.labels.map(|_| false),
            array_varies: graph.arrays.map(|_| false),
            keeps_quads_whole: true,
            strides: FxHashMap::default(),
            likely_strides: FxHashMap::default(),
        }
    }
}

/// A construct around the instruction being visited.
#[derive(Clone, Copy)]
enum Open {
    Arm(Node),
    Label(Label),
}

struct Analysis<'a> {
    graph: &'a Graph,
    module: &'a mir::Module,
    found: Uniformity,
    open: Vec<Open>,
    changed: bool,
}

/// Sets a flag if `cause` holds, and returns whether it changed.
fn raise(flag: &mut bool, cause: bool) -> bool {
    cause && !std::mem::replace(flag, true)
}

impl Analysis<'_> {
    /// Whether control flow may diverge in one of these constructs.
    fn is_divergent(&self, constructs: &[Open]) -> bool {
        constructs.iter().any(|open| match *open {
            Open::Arm(condition) => self.found.varies[condition],
            Open::Label(label) => self.found.diverges[label],
        })
    }

    fn any_varies(&self, nodes: &[Node]) -> bool {
        nodes.iter().any(|&node| self.found.varies[node])
    }

    fn vary(&mut self, nodes: &[Node], cause: bool) {
        nodes.iter().for_each(|&node| self.changed |= raise(&mut self.found.varies[node], cause));
    }

    fn pass(&mut self, arguments: &[Node], receivers: &[Node]) {
        arguments
            .iter()
            .zip(receivers)
            .for_each(|(&argument, &receiver)| self.vary(&[receiver], self.found.varies[argument]));
    }

    fn inside(&mut self, open: Open, region: &Region, receivers: &[Node]) {
        self.open.push(open);
        self.region(region, receivers);
        self.open.pop();
    }

    fn region(&mut self, region: &Region, receivers: &[Node]) {
        region.insts.iter().for_each(|inst| self.inst(inst));
        match &region.exit {
            Exit::Yield(arguments) => self.pass(arguments, receivers),
            Exit::Jump(label, arguments) => {
                let target = self.open.iter().rposition(|open| matches!(open, Open::Label(own) if own == label));
                let diverges = self.is_divergent(&self.open[target.expect("a jump is inside its label")..]);
                self.changed |= raise(&mut self.found.diverges[*label], diverges);
                self.vary(&self.graph.labels[*label], diverges);
                self.pass(arguments, &self.graph.labels[*label]);
            }
            Exit::Unreachable => {}
        }
    }

    fn inst(&mut self, inst: &Inst) {
        match inst {
            Inst::Let(node) => {
                let op = self.graph.nodes[*node].op;
                let by_itself = match op {
                    Op::Derivative { .. } | Op::Broadcast(..) | Op::ActiveMask => true,
                    Op::Element(array, _) => self.found.array_varies[array],
                    _ => false,
                };
                self.vary(&[*node], by_itself || (!op.reduces_lanes() && self.any_varies(&op.operands())));
            }
            Inst::Store { array, index, value } => {
                let varies = self.any_varies(&[*index, *value]) || self.is_divergent(&self.open);
                self.changed |= raise(&mut self.found.array_varies[*array], varies);
            }
            Inst::If { condition, arms, results } => {
                self.vary(results, self.found.varies[*condition]);
                arms.iter().for_each(|arm| self.inside(Open::Arm(*condition), arm, results));
            }
            Inst::Scope { label, body } => self.inside(Open::Label(*label), body, &[]),
            Inst::Loop { label, carried, initial, body } => {
                self.pass(initial, carried);
                self.inside(Open::Label(*label), body, carried);
            }
            Inst::CallSubroutine { results, .. } => self.vary(results, true),
            Inst::Call { function, arguments, results, .. } => {
                let is_pure = self.module.functions[*function].linkage == Linkage::Import { pure: true };
                self.vary(results, !is_pure || self.any_varies(arguments));
            }
            Inst::Load { results, address } => self.vary(results, address.operands().any(|it| self.found.varies[it])),
            Inst::Atomic { result, .. } => self.vary(result.as_slice(), true),
            Inst::Check(node, _) | Inst::CheckBudget(node, _) => {
                self.found.keeps_quads_whole &= !(self.found.varies[*node] || self.is_divergent(&self.open))
            }
            Inst::Charge(_) => self.found.keeps_quads_whole &= !self.is_divergent(&self.open),
            Inst::Write { .. } | Inst::Barrier(_) | Inst::Discard | Inst::Print(..) | Inst::Memo { .. } => {}
        }
    }
}
