//! The form in which code is optimised and analysed on its way from MIR to LLVM: structured SSA.
//!
//! A varying value becomes several vector instructions, so it is cheaper to inline, fold, share and prune here, once,
//! than to leave it to LLVM. The passes run in this order:
//!
//! 1. [`build`] inlines calls and turns locals into SSA. It leans on [`fold`] and [`join`] as it goes.
//! 2. [`hoist`] moves what is the same for a whole draw, or a whole loop, out of the way.
//! 3. [`prune`] removes what no output needs.
//! 4. [`uniformity`] finds which values and branches may differ between lanes.
//! 5. [`exits`] lets a loop test the uniform part of its condition on its own.
//! 6. [`memo`] finds the uniform work in loops that is worth remembering from one vector to the next.
//!
//! A node is visible only in the region that defines it and those nested there. To leave, it must be an argument of
//! an [`Exit`]. That is what lets a loop's counter stay scalar although lanes leave the loop at different times.

mod build;
mod exits;
mod fold;
mod hoist;
mod join;
mod memo;
mod prune;
mod uniformity;

pub(crate) use build::{Setting, build, build_routine};
pub(crate) use exits::split_exits;
pub(crate) use hoist::hoist;
pub(crate) use memo::{MEMO_SLOTS, memoize};
pub(crate) use prune::prune;
pub(crate) use uniformity::Uniformity;

use qlpipe_mir::arena::Arena;
use qlpipe_mir::handle;
use qlpipe_mir::{
    self as mir, Axis, BinaryOp, Comparison, FaultId, FormatId, FunctionId, Half, Literal, ResourceId, Scalar, UnaryOp,
};
use smallvec::{SmallVec, smallvec};

handle! {
    /// An SSA value.
    pub(crate) struct Node
}

handle! {
    /// The end of a [`Step::Scope`] or [`Step::Loop`], where jumps arrive.
    pub(crate) struct Label
}

handle! {
    /// Mutable storage, private to one invocation.
    pub(crate) struct Array
}

/// One function: a stage with all that it calls inlined, or a routine of a program.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Arena<Node, Definition>,
    /// The nodes that receive the arguments of a jump to each label.
    pub labels: Arena<Label, Vec<Node>>,
    pub arrays: Arena<Array, mir::Array>,
    /// The arrays that are the caller's, in the order of a [`Step::Call`].
    pub borrowed: Vec<Array>,
    /// Computed once for a draw, in this order.
    pub per_draw: Vec<Node>,
    /// Computed once for a call of the kernel, in this order.
    pub per_call: Vec<Node>,
    /// It yields the function's results.
    pub body: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Definition {
    pub ty: Scalar,
    pub op: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// This and the next three are visible everywhere, and have no [`Step::Let`].
    Constant(Literal),
    /// The parameter at this position.
    Input(usize),
    /// The word of the uniforms at this position.
    Uniform(u32),
    /// The loop iterations that an invocation starts with.
    Budget,
    /// A result of the step or label that lists it.
    Result,
    Unary(UnaryOp, Node),
    Binary(BinaryOp, Node, Node),
    Compare(Comparison, Node, Node),
    Select(Node, Node, Node),
    Convert(Node),
    Bitcast(Node),
    /// The word at an index plus a constant. Keeping the two apart lets neighbouring words share a load.
    Read(Source, Node, u32),
    /// One half of the word at an index plus a constant, and the same half of the word `pitch` after it.
    Halves {
        resource: ResourceId,
        index: Node,
        offset: u32,
        pitch: Node,
        half: Half,
    },
    Element(Array, Node),
    Derivative(Axis, Node),
}

/// Read-only words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Constants,
    Uniforms,
    Resource(ResourceId),
}

#[derive(Debug, Default)]
pub(crate) struct Region {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

/// How a region ends.
#[derive(Debug, Default)]
pub(crate) enum Exit {
    /// An arm gives the results of its `If`, and a loop's body gives the next iteration's carried values.
    Yield(Vec<Node>),
    /// Leaves every region up to the label's.
    Jump(Label, Vec<Node>),
    /// No lane gets this far.
    #[default]
    Unreachable,
}

#[derive(Debug)]
pub(crate) enum Step {
    Let(Node),
    Store {
        array: Array,
        index: Node,
        value: Node,
    },
    If {
        condition: Node,
        /// For true, then for false.
        arms: Box<[Region; 2]>,
        results: Vec<Node>,
    },
    /// A region that is left only by jumping.
    Scope {
        label: Label,
        body: Region,
    },
    /// A region that runs again whenever it yields.
    Loop {
        label: Label,
        carried: Vec<Node>,
        initial: Vec<Node>,
        body: Region,
    },
    /// Uniform work that depends on nothing but `keys` and the draw, so that its results can be looked up in `table`.
    /// The nodes that it yields are visible after it.
    Memo {
        keys: Vec<Node>,
        table: Array,
        body: Region,
    },
    /// Ends the lanes in which the node is false.
    Check(Node, FaultId),
    /// Follows each draw on the budget. Gives up if the render has been cancelled, and ends helpers that loop alone.
    Poll,
    Discard,
    Print(FormatId, Vec<Node>),
    /// Calls a function that was not inlined.
    Call {
        function: FunctionId,
        arguments: Vec<Node>,
        /// Those that it reads its array parameters from, then those that it writes its array results to.
        arrays: Vec<Array>,
        results: Vec<Node>,
    },
}

impl Op {
    pub fn operands(self) -> SmallVec<[Node; 3]> {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Uniform(_) | Self::Budget | Self::Result => smallvec![],
            Self::Unary(_, a) | Self::Convert(a) | Self::Bitcast(a) => smallvec![a],
            Self::Read(_, a, _) | Self::Element(_, a) | Self::Derivative(_, a) => smallvec![a],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Halves { index: a, pitch: b, .. } => smallvec![a, b],
            Self::Select(condition, a, b) => smallvec![condition, a, b],
        }
    }

    /// Whether the node needs no step to define it.
    pub fn is_ambient(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Input(_) | Self::Uniform(_) | Self::Budget)
    }

    pub fn reads_memory(self) -> bool {
        matches!(self, Self::Read(..) | Self::Halves { .. } | Self::Element(..))
    }

    /// Roughly how many instructions' time it takes.
    pub fn cost(self) -> usize {
        match self {
            Self::Bitcast(_) => 0,
            Self::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) | Self::Unary(UnaryOp::Sqrt, _) => 6,
            _ if self.reads_memory() => 12,
            _ => 1,
        }
    }

    /// Whether the operands alone decide the result, so that it may be computed earlier or shared.
    pub fn is_movable(self) -> bool {
        !matches!(self, Self::Result | Self::Element(..) | Self::Derivative(..))
    }
}

impl Exit {
    pub fn arguments(&self) -> &[Node] {
        match self {
            Self::Yield(arguments) | Self::Jump(_, arguments) => arguments,
            Self::Unreachable => &[],
        }
    }
}

impl Step {
    pub fn regions(&self) -> &[Region] {
        match self {
            Self::If { arms, .. } => &arms[..],
            Self::Scope { body, .. } | Self::Loop { body, .. } | Self::Memo { body, .. } => std::slice::from_ref(body),
            _ => &[],
        }
    }

    pub fn regions_mut(&mut self) -> &mut [Region] {
        match self {
            Self::If { arms, .. } => &mut arms[..],
            Self::Scope { body, .. } | Self::Loop { body, .. } | Self::Memo { body, .. } => std::slice::from_mut(body),
            _ => &mut [],
        }
    }
}

impl Region {
    /// Whether it does nothing but yield.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && matches!(self.exit, Exit::Yield(_))
    }

    /// Whether `test` holds for this region or one nested in it.
    pub fn any_region(&self, test: &mut impl FnMut(&Region) -> bool) -> bool {
        test(self) || self.steps.iter().flat_map(Step::regions).any(|region| region.any_region(test))
    }

    /// Whether `test` holds for a step at any depth.
    pub fn any_step(&self, mut test: impl FnMut(&Step) -> bool) -> bool {
        self.any_region(&mut |region| region.steps.iter().any(&mut test))
    }

    pub fn has_loop(&self) -> bool {
        self.any_step(|step| matches!(step, Step::Loop { .. }))
    }

    /// Calls `visit` for each step at any depth.
    pub fn for_each_step(&self, mut visit: impl FnMut(&Step)) {
        self.any_step(|step| {
            visit(step);
            false
        });
    }

    /// Whether it holds a jump, at any depth, to a label for which `test` holds.
    pub fn jumps_to(&self, mut test: impl FnMut(Label) -> bool) -> bool {
        self.any_region(&mut |region| matches!(region.exit, Exit::Jump(label, _) if test(label)))
    }
}

impl Graph {
    pub fn literal(&self, node: Node) -> Option<Literal> {
        match self.nodes[node].op {
            Op::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    /// The nodes that a step defines for the steps after it.
    pub fn results_of<'a>(&'a self, step: &'a Step) -> &'a [Node] {
        match step {
            Step::Let(node) => std::slice::from_ref(node),
            Step::If { results, .. } | Step::Call { results, .. } => results,
            Step::Scope { label, .. } | Step::Loop { label, .. } => &self.labels[*label],
            Step::Memo { body, .. } => body.exit.arguments(),
            Step::Store { .. } | Step::Check(..) | Step::Poll | Step::Discard | Step::Print(..) => &[],
        }
    }

    /// Adds each node that a step uses, at any depth.
    pub fn add_uses(&self, step: &Step, used: &mut impl Extend<Node>) {
        match step {
            Step::Let(node) => used.extend(self.nodes[*node].op.operands()),
            Step::Store { index, value, .. } => used.extend([*index, *value]),
            Step::If { condition, .. } | Step::Check(condition, _) => used.extend([*condition]),
            Step::Loop { initial: nodes, .. }
            | Step::Memo { keys: nodes, .. }
            | Step::Print(_, nodes)
            | Step::Call { arguments: nodes, .. } => used.extend(nodes.iter().copied()),
            Step::Scope { .. } | Step::Poll | Step::Discard => {}
        }
        step.regions().iter().for_each(|region| self.add_uses_in(region, used));
    }

    /// The same for a region's steps and its exit.
    pub fn add_uses_in(&self, region: &Region, used: &mut impl Extend<Node>) {
        region.steps.iter().for_each(|step| self.add_uses(step, used));
        used.extend(region.exit.arguments().iter().copied());
    }

    pub fn has_derivatives(&self) -> bool {
        self.body.any_step(|step| matches!(step, Step::Let(node) if matches!(self.nodes[*node].op, Op::Derivative(..))))
    }

    pub fn discards(&self) -> bool {
        self.body.any_step(|step| matches!(step, Step::Discard))
    }

    /// Roughly how many instructions each register takes, counting a loop's once.
    pub fn size(&self) -> usize {
        /// What something costs that is done lane by lane.
        const BY_LANE: usize = 8;
        let of_step = |step: &Step| match step {
            Step::Let(node) if self.nodes[*node].op.reads_memory() => BY_LANE,
            Step::Store { .. } => BY_LANE,
            Step::Print(_, arguments) | Step::Call { arguments, .. } => BY_LANE * (1 + arguments.len()),
            _ => 1,
        };
        let mut size = 0;
        self.body.any_region(&mut |region| {
            size += region.steps.iter().map(of_step).sum::<usize>();
            size += 2 * region.exit.arguments().len();
            false
        });
        size
    }
}
