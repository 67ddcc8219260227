//! The optimiser, and its IR: structured SSA, between MIR and LLVM.
//!
//! A varying value becomes several vector instructions, so it is cheaper to inline, fold, and remove common and dead
//! code here, once, than to leave it to LLVM. The passes run in this order:
//!
//! 1. [`build`], with [`inline`] and [`control`], makes SSA. It folds ([`fold`], [`known_bits`]) and if-converts
//!    ([`join`]) as it goes.
//! 2. [`hoist`] moves draw-invariant code to the prologue, and loop-invariant code out of loops.
//! 3. [`dce`] removes dead code.
//! 4. [`uniformity`] finds which values and branches may differ between lanes.
//! 5. [`exits`] splits the uniform part of a loop's exit condition from the varying part.
//! 6. In optimised code, [`flatten`] turns short varying constructs into selects.
//! 7. In optimised code, [`unroll`] replaces short loops by copies of their bodies ([`copy`]).
//! 8. In optimised code, [`narrow`] drops the cases that the [`range`]s of floats rule out, and [`reciprocal`]
//!    replaces divisions by powers of two.
//! 9. In optimised code, [`sink`] moves work into the one arm of a branch that needs it.
//! 10. [`coalesce`] merges accesses to adjacent words of storage.
//! 11. [`memo`] finds the uniform work in loops that is worth memoising across vectors.
//! 12. In an optimised fragment stage, [`coherence`] adds scalar versions of what neighbouring pixels mostly share.
//! 13. In optimised code, [`schedule`] interleaves independent chains of instructions.
//! 14. In a compute stage, [`stride`] finds consecutive addresses and [`liveness`] what crosses each barrier.
//!
//! A node is visible only in the region that defines it and those nested there. To leave, it must be an argument of
//! an [`Exit`]. That is what lets a loop's counter stay scalar although lanes leave the loop at different times.

mod build;
mod coalesce;
mod coherence;
mod control;
mod copy;
mod dce;
mod exits;
mod flatten;
mod fold;
mod frame;
mod hoist;
mod inline;
mod join;
mod known_bits;
mod liveness;
mod memo;
mod narrow;
mod query;
mod range;
mod rebuild;
mod reciprocal;
mod schedule;
mod sink;
mod stride;
mod subroutine;
mod uniformity;
mod unroll;

pub(crate) use build::{BuildOptions, build, build_function};
pub(crate) use coalesce::coalesce_accesses;
pub(crate) use coherence::scalarize_cells;
pub(crate) use dce::eliminate_dead_code;
pub(crate) use exits::split_exits;
pub(crate) use flatten::flatten;
pub(crate) use hoist::{hoist, hoist_loop_invariants};
pub(crate) use liveness::find_live_at_barriers;
pub(crate) use memo::{MEMO_SLOTS, memoize};
pub(crate) use narrow::narrow;
pub(crate) use query::Effects;
pub(crate) use rebuild::Rebuilder;
pub(crate) use reciprocal::use_reciprocals;
pub(crate) use schedule::schedule;
pub(crate) use sink::sink;
pub(crate) use stride::{Certainty, Stride, find_strides};
pub(crate) use subroutine::{Subroutine, SubroutineId};
pub(crate) use uniformity::Uniformity;
pub(crate) use unroll::unroll;

use qlpipe_mir::arena::Arena;
use qlpipe_mir::handle;
use qlpipe_mir::{
    self as mir, Address, AtomicOp, Axis, BinaryOp, ColumnPart, Comparison, FaultId, FormatId, FunctionId, Literal,
    ResourceId, Scalar, UnaryOp,
};
use smallvec::{SmallVec, smallvec};

/// The [size](Op::size) of something that is done lane by lane.
const BY_LANE: usize = 8;

handle! {
    /// An SSA value.
    pub(crate) struct Node
}

handle! {
    /// The end of a [`Inst::Scope`] or [`Inst::Loop`], where jumps arrive.
    pub(crate) struct Label
}

handle! {
    /// Mutable storage, private to one invocation.
    pub(crate) struct Array
}

/// One function: a stage with all that it calls inlined, or a function of a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Arena<Node, Definition>,
    /// The nodes that receive the arguments of a jump to each label.
    pub labels: Arena<Label, Vec<Node>>,
    pub arrays: Arena<Array, mir::Array>,
    /// The arrays that are the caller's, in the order of a [`Inst::Call`].
    pub borrowed: Vec<Array>,
    pub subroutines: Arena<SubroutineId, Subroutine>,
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
    /// This and the next three are visible everywhere, and have no [`Inst::Let`].
    Constant(Literal),
    /// The parameter at this position.
    Input(usize),
    /// The word of the uniforms at this position.
    Uniform(u32),
    /// The loop budget that is bound.
    Budget,
    /// A result of the instruction or label that lists it.
    Result,
    Unary(UnaryOp, Node),
    Binary(BinaryOp, Node, Node),
    Compare(Comparison, Node, Node),
    Select(Node, Node, Node),
    Convert(Node),
    /// An `F32` as an `I32` that is known to hold it. In a lane where it does not, the result is any number.
    Truncate(Node),
    Bitcast(Node),
    /// An `F32` as it is, with the fact that each active lane is NaN or has at most this magnitude.
    Bounded(Node, u8),
    /// The word at an index plus a constant. Keeping the two apart lets neighbouring words share a load.
    Read(Source, Node, u32),
    /// A part of the word at an index plus a constant, and of the word `pitch` after it.
    Column {
        resource: ResourceId,
        index: Node,
        offset: u32,
        pitch: Node,
        part: ColumnPart,
    },
    Element(Array, Node),
    BufferSize(Node),
    /// A `Bool` that is true in the lanes that are active here, for the `valid` of a derivative.
    ActiveMask,
    /// The value in this lane of each four, or zero if that lane is not active.
    Broadcast(u8, Node),
    /// Whether all lanes, active or not, have the same bits.
    IsSplat(Node),
    /// The value in the first lane, active or not.
    FirstLane(Node),
    /// Zero unless `valid` holds in both lanes.
    Derivative {
        axis: Axis,
        value: Node,
        valid: Node,
    },
}

/// Read-only words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Constants,
    Uniforms,
    Resource(ResourceId),
    Descriptor(ResourceId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

/// How a region ends.
#[derive(Clone, Debug, Default)]
pub(crate) enum Exit {
    /// An arm gives the results of its `If`, and a loop's body gives the next iteration's carried values.
    Yield(Vec<Node>),
    /// Leaves every region up to the label's.
    Jump(Label, Vec<Node>),
    /// No lane gets this far.
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub(crate) enum Inst {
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
    /// Ends the lanes in which this much of the budget, less their charges, is negative. Then it aborts if the render was
    /// cancelled, and terminates helper lanes that loop alone.
    CheckBudget(Node, FaultId),
    /// Takes this much from the budget of the active lanes, in addition to what the graph subtracts.
    Charge(u32),
    /// Loads consecutive scalars. There is one, until [`coalesce`] makes rows of up to four words.
    Load {
        results: Vec<Node>,
        address: Address<Node>,
    },
    /// The same for a store.
    Write {
        address: Address<Node>,
        values: Vec<Node>,
    },
    Atomic {
        /// What was there before, unless nothing uses that.
        result: Option<Node>,
        op: AtomicOp<Node>,
        address: Address<Node>,
        value: Node,
    },
    /// Lists the nodes that are live across it, once [`liveness`] has run.
    Barrier(Vec<Node>),
    Discard,
    Print(FormatId, Vec<Node>),
    /// Calls a function that was not inlined.
    Call {
        function: FunctionId,
        arguments: Vec<Node>,
        /// Its array arguments, then its references, then the arrays that it writes its results to.
        arrays: Vec<Array>,
        results: Vec<Node>,
    },
    /// Calls a texture routine out of line. It has no effect.
    CallSubroutine {
        callee: SubroutineId,
        arguments: Vec<Node>,
        results: Vec<Node>,
    },
}

impl Op {
    pub fn operands(self) -> SmallVec<[Node; 3]> {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Uniform(_) | Self::Budget | Self::Result | Self::ActiveMask => {
                smallvec![]
            }
            Self::Unary(_, a) | Self::Broadcast(_, a) | Self::Convert(a) | Self::Bitcast(a) => smallvec![a],
            Self::Read(_, a, _) | Self::Element(_, a) | Self::BufferSize(a) => smallvec![a],
            Self::IsSplat(a) | Self::FirstLane(a) | Self::Truncate(a) | Self::Bounded(a, _) => smallvec![a],
            Self::Derivative { value, valid, .. } => smallvec![value, valid],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Column { index: a, pitch: b, .. } => smallvec![a, b],
            Self::Select(condition, a, b) => smallvec![condition, a, b],
        }
    }

    /// The same operation on other operands.
    pub fn map(self, new: impl Fn(Node) -> Node) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Uniform(_) | Self::Budget | Self::Result | Self::ActiveMask => {
                self
            }
            Self::Unary(op, a) => Self::Unary(op, new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::Compare(relation, a, b) => Self::Compare(relation, new(a), new(b)),
            Self::Select(condition, a, b) => Self::Select(new(condition), new(a), new(b)),
            Self::Convert(a) => Self::Convert(new(a)),
            Self::Truncate(a) => Self::Truncate(new(a)),
            Self::Bitcast(a) => Self::Bitcast(new(a)),
            Self::Bounded(a, magnitude) => Self::Bounded(new(a), magnitude),
            Self::Read(source, index, offset) => Self::Read(source, new(index), offset),
            Self::Column { resource, index, offset, pitch, part } => {
                Self::Column { resource, index: new(index), offset, pitch: new(pitch), part }
            }
            Self::Element(array, index) => Self::Element(array, new(index)),
            Self::BufferSize(a) => Self::BufferSize(new(a)),
            Self::Broadcast(lane, a) => Self::Broadcast(lane, new(a)),
            Self::IsSplat(a) => Self::IsSplat(new(a)),
            Self::FirstLane(a) => Self::FirstLane(new(a)),
            Self::Derivative { axis, value, valid } => Self::Derivative { axis, value: new(value), valid: new(valid) },
        }
    }

    /// Whether the node needs no instruction to define it.
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Input(_) | Self::Uniform(_) | Self::Budget)
    }

    /// Whether it reads the other lanes of its quad, and so depends on which of them are active.
    pub fn reads_neighbours(self) -> bool {
        matches!(self, Self::Derivative { .. } | Self::Broadcast(..))
    }

    /// Whether it makes a uniform value of all lanes, active or not.
    pub fn reduces_lanes(self) -> bool {
        matches!(self, Self::IsSplat(_) | Self::FirstLane(_) | Self::Unary(UnaryOp::AllLanes, _))
    }

    pub fn reads_memory(self) -> bool {
        matches!(self, Self::Read(..) | Self::Column { .. } | Self::Element(..))
    }

    /// The approximate cost, in simple instructions.
    pub fn cost(self) -> usize {
        match self {
            Self::Bitcast(_) | Self::Bounded(..) | Self::ActiveMask => 0,
            Self::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) | Self::Unary(UnaryOp::Sqrt, _) => 6,
            _ if self.reads_memory() => 12,
            _ => 1,
        }
    }

    /// Roughly how many instructions it takes for each register.
    pub fn size(self) -> usize {
        match self {
            Self::Unary(UnaryOp::DecodeSrgbHalves, _) => 2 * BY_LANE,
            Self::Bounded(..) => 0,
            _ if self.reads_memory() => BY_LANE,
            _ => 1,
        }
    }

    /// Whether all lanes of the operands together decide the result, whichever lanes are active.
    pub fn is_pure(self) -> bool {
        self.is_speculatable() || self.reduces_lanes()
    }

    /// Whether the operands alone decide the result, so that it may be computed earlier or shared.
    pub fn is_speculatable(self) -> bool {
        let reads_other_lanes = self.reads_neighbours() || self.reduces_lanes();
        !(reads_other_lanes || matches!(self, Self::Result | Self::Element(..) | Self::ActiveMask))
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

impl Inst {
    /// The condition and the arms of a branch that does nothing but jump if that holds.
    pub fn as_exit(&self) -> Option<(Node, &[Region; 2])> {
        let Self::If { condition, arms, .. } = self else { return None };
        (arms[0].insts.is_empty() && matches!(arms[0].exit, Exit::Jump(..)) && arms[1].is_empty())
            .then_some((*condition, arms))
    }

    /// Whether it is a barrier or holds one.
    pub fn has_barrier(&self) -> bool {
        matches!(self, Self::Barrier(_)) || self.regions().iter().any(Region::has_barrier)
    }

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
        self.insts.is_empty() && matches!(self.exit, Exit::Yield(_))
    }

    /// Whether `test` holds for this region or one nested in it.
    pub fn any_region(&self, test: &mut impl FnMut(&Region) -> bool) -> bool {
        test(self) || self.insts.iter().flat_map(Inst::regions).any(|region| region.any_region(test))
    }

    /// Whether `test` holds for an instruction at any depth.
    pub fn any_inst(&self, mut test: impl FnMut(&Inst) -> bool) -> bool {
        self.any_region(&mut |region| region.insts.iter().any(&mut test))
    }

    pub fn has_barrier(&self) -> bool {
        self.insts.iter().any(Inst::has_barrier)
    }

    pub fn has_loop(&self) -> bool {
        self.any_inst(|inst| matches!(inst, Inst::Loop { .. }))
    }

    /// Calls `visit` for each instruction at any depth.
    pub fn for_each_inst(&self, mut visit: impl FnMut(&Inst)) {
        self.any_inst(|inst| {
            visit(inst);
            false
        });
    }

    /// Whether it holds a jump, at any depth, to a label for which `test` holds.
    pub fn jumps_to(&self, mut test: impl FnMut(Label) -> bool) -> bool {
        self.any_region(&mut |region| matches!(region.exit, Exit::Jump(label, _) if test(label)))
    }
}
