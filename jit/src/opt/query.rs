//! Questions about a whole graph: what its instructions define and use, what effects it has, and how large it is.

use super::{BY_LANE, Definition, Exit, Graph, Inst, Node, Op, Region};
use qlpipe_mir::{Literal, Scalar, Storage, UnaryOp, eval};
use std::collections::BTreeSet;

/// An atomic is a loop over the lanes.
const ATOMIC_COST: usize = 40;

/// The most that the body of a [tight](Graph::is_tight) loop costs.
const TIGHT_COST: usize = 32;

/// What a stage does besides computing its results.
#[derive(Clone, Copy)]
pub(crate) struct Effects {
    /// Whether it has any instruction.
    pub has_code: bool,
    /// If so, it must run even if nothing uses its results.
    pub writes_buffers: bool,
    pub calls_host: bool,
    pub reads_neighbours: bool,
    pub discards: bool,
}

impl Graph {
    pub fn literal(&self, node: Node) -> Option<Literal> {
        match self.nodes[node].op {
            Op::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    /// The value of an arithmetic node, if `known` gives those of its operands.
    pub fn evaluate(&self, node: Node, known: impl Fn(Node) -> Option<Literal>) -> Option<Literal> {
        let Definition { ty, op } = self.nodes[node];
        Some(match op {
            Op::Unary(op, a) => eval::unary(op, known(a)?),
            Op::Binary(op, a, b) => eval::binary(op, known(a)?, known(b)?),
            Op::Compare(relation, a, b) => eval::compare(relation, known(a)?, known(b)?).into(),
            Op::Select(condition, a, b) => known(if known(condition)?.bits() != 0 { a } else { b })?,
            Op::Convert(a) | Op::Truncate(a) => eval::convert(known(a)?, ty),
            Op::Bitcast(a) | Op::Bounded(a, _) => Literal::from_bits(ty, known(a)?.bits()),
            _ => return None,
        })
    }

    /// The nodes that an instruction defines for the instructions after it.
    pub fn results_of<'a>(&'a self, inst: &'a Inst) -> &'a [Node] {
        match inst {
            Inst::Let(node) => std::slice::from_ref(node),
            Inst::Atomic { result, .. } => result.as_slice(),
            Inst::If { results, .. }
            | Inst::Load { results, .. }
            | Inst::Call { results, .. }
            | Inst::CallSubroutine { results, .. } => results,
            Inst::Scope { label, .. } | Inst::Loop { label, .. } => &self.labels[*label],
            Inst::Memo { body, .. } => body.exit.arguments(),
            Inst::Store { .. }
            | Inst::Check(..)
            | Inst::CheckBudget(..)
            | Inst::Charge(_)
            | Inst::Write { .. }
            | Inst::Barrier(_)
            | Inst::Discard
            | Inst::Print(..) => &[],
        }
    }

    /// Adds each node that an instruction uses, at any depth.
    pub fn add_uses(&self, inst: &Inst, used: &mut impl Extend<Node>) {
        match inst {
            Inst::Let(node) => used.extend(self.nodes[*node].op.operands()),
            Inst::Store { index, value, .. } => used.extend([*index, *value]),
            Inst::If { condition, .. } | Inst::Check(condition, _) | Inst::CheckBudget(condition, _) => {
                used.extend([*condition])
            }
            Inst::Load { address, .. } => used.extend(address.operands()),
            Inst::Write { address, values } => used.extend(address.operands().chain(values.iter().copied())),
            Inst::Atomic { op, address, value, .. } => {
                used.extend(address.operands().chain([*value]).chain(op.expected()))
            }
            Inst::Loop { initial: nodes, .. }
            | Inst::Memo { keys: nodes, .. }
            | Inst::Print(_, nodes)
            | Inst::Call { arguments: nodes, .. }
            | Inst::CallSubroutine { arguments: nodes, .. } => used.extend(nodes.iter().copied()),
            Inst::Scope { .. } | Inst::Charge(_) | Inst::Barrier(_) | Inst::Discard => {}
        }
        inst.regions().iter().for_each(|region| self.add_uses_in(region, used));
    }

    /// The same for a region's instructions and its exit.
    pub fn add_uses_in(&self, region: &Region, used: &mut impl Extend<Node>) {
        region.insts.iter().for_each(|inst| self.add_uses(inst, used));
        used.extend(region.exit.arguments().iter().copied());
    }

    /// The nodes that an instruction uses, at any depth, and that are defined outside it.
    pub fn free_nodes(&self, inst: &Inst) -> BTreeSet<Node> {
        let mut used = BTreeSet::new();
        self.add_uses(inst, &mut used);
        self.remove_defined(inst, &mut used);
        used
    }

    /// The same for a region.
    pub fn free_nodes_in(&self, region: &Region) -> BTreeSet<Node> {
        let mut used = BTreeSet::new();
        self.add_uses_in(region, &mut used);
        region.insts.iter().for_each(|inst| self.remove_defined(inst, &mut used));
        used
    }

    fn remove_defined(&self, inst: &Inst, nodes: &mut BTreeSet<Node>) {
        let carried = if let Inst::Loop { carried, .. } = inst { &carried[..] } else { &[] };
        self.results_of(inst).iter().chain(carried).for_each(|node| _ = nodes.remove(node));
        inst.regions().iter().flat_map(|region| &region.insts).for_each(|inner| self.remove_defined(inner, nodes));
    }

    pub fn effects(&self) -> Effects {
        Effects {
            has_code: !self.body.insts.is_empty(),
            writes_buffers: self.body.any_inst(|inst| match inst {
                Inst::Write { address, .. } | Inst::Atomic { address, .. } => address.storage != Storage::Workgroup,
                _ => false,
            }),
            calls_host: self.body.any_inst(|inst| matches!(inst, Inst::Print(..) | Inst::Call { .. })),
            reads_neighbours: self.reads_neighbours(),
            discards: self.body.any_inst(|inst| matches!(inst, Inst::Discard)),
        }
    }

    pub fn reads_neighbours(&self) -> bool {
        self.body.any_inst(|inst| matches!(inst, Inst::Let(node) if self.nodes[*node].op.reads_neighbours()))
    }

    /// Whether an instruction has no effect, and its operands decide its results in the active lanes.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        let is_pure = |arm: &Region| matches!(arm.exit, Exit::Yield(_)) && arm.insts.iter().all(|it| self.is_pure(it));
        match inst {
            Inst::Let(node) => self.nodes[*node].op.is_pure(),
            Inst::If { arms, .. } => arms.iter().all(is_pure),
            _ => matches!(inst, Inst::CallSubroutine { .. }),
        }
    }

    /// Whether an arm is a rare case of a maths function: pure arithmetic with `U64`s, as hardly any other is.
    pub fn is_slow_path(&self, arm: &Region) -> bool {
        let definition = |inst: &Inst| if let Inst::Let(node) = *inst { Some(self.nodes[node]) } else { None };
        let is_arithmetic = |Definition { op, .. }| match op {
            // One reads the bindings, and the other's code depends on what is known of its operand.
            Op::BufferSize(_) | Op::Unary(UnaryOp::DecodeSrgbHalves, _) => false,
            _ => op.is_speculatable() && !op.reads_memory(),
        };
        matches!(arm.exit, Exit::Yield(_))
            && arm.insts.iter().all(|inst| definition(inst).is_some_and(is_arithmetic))
            && arm.insts.iter().filter_map(definition).any(|it| it.ty == Scalar::U64)
    }

    /// What an instruction costs, if its operands alone decide its results and `admits` holds for each node that it
    /// defines or branches on. Of a branch only the cheaper arm counts.
    pub fn pure_cost(&self, inst: &Inst, admits: &impl Fn(Node) -> bool) -> Option<usize> {
        match inst {
            Inst::Let(node) => {
                let op = self.nodes[*node].op;
                (op.is_speculatable() && admits(*node)).then(|| op.cost())
            }
            Inst::If { condition, arms, results } if results.iter().chain([condition]).all(|&node| admits(node)) => {
                let of_arm = |arm: &Region| -> Option<usize> {
                    let Exit::Yield(_) = arm.exit else { return None };
                    arm.insts.iter().map(|inst| self.pure_cost(inst, admits)).sum()
                };
                Some(1 + of_arm(&arms[0])?.min(of_arm(&arms[1])?))
            }
            _ => None,
        }
    }

    /// Whether a loop's body is so short that the time of an iteration is the latency of its longest chain.
    pub fn is_tight(&self, body: &Region) -> bool {
        self.straight_cost(body) <= TIGHT_COST && !body.has_loop()
    }

    /// Roughly how long a region takes in simple instructions, without its loops, and with half of each arm.
    pub fn straight_cost(&self, region: &Region) -> usize {
        region.insts.iter().map(|inst| self.inst_cost(inst)).sum()
    }

    /// The same for one instruction.
    pub fn inst_cost(&self, inst: &Inst) -> usize {
        match inst {
            Inst::Let(node) => self.nodes[*node].op.cost(),
            Inst::If { arms, .. } => 2 + arms.iter().map(|arm| self.straight_cost(arm)).sum::<usize>() / 2,
            Inst::Scope { body, .. } => self.straight_cost(body),
            Inst::CallSubroutine { callee, .. } => self.subroutines[*callee].graph.size(),
            Inst::Atomic { .. } => ATOMIC_COST,
            _ => 1,
        }
    }

    /// Roughly how many instructions each register takes, counting a loop's once.
    pub fn size(&self) -> usize {
        let of_inst = |inst: &Inst| match inst {
            Inst::Let(node) => self.nodes[*node].op.size(),
            Inst::Store { .. } | Inst::Load { .. } | Inst::Write { .. } | Inst::Atomic { .. } => BY_LANE,
            Inst::CheckBudget(..) => 3,
            Inst::Print(_, arguments) | Inst::Call { arguments, .. } => BY_LANE * (1 + arguments.len()),
            Inst::CallSubroutine { arguments, results, .. } => arguments.len() + results.len(),
            _ => 1,
        };
        let mut size = 0;
        self.body.any_region(&mut |region| {
            size += region.insts.iter().map(of_inst).sum::<usize>();
            size += 2 * region.exit.arguments().len();
            false
        });
        size
    }
}
