//! The code of a function: statements in nested blocks.

use crate::arena::Arena;
use crate::{
    Address, AtomicOp, BinaryOp, Comparison, FaultId, FormatId, FunctionId, GlobalArrayId, GlobalId, Literal,
    LoopBudget, Scalar, UnaryOp, handle,
};

handle! {
    /// An immutable scalar: a parameter, or the result of a statement.
    pub struct Value
}

handle! {
    /// A mutable scalar.
    pub struct Local
}

handle! {
    /// A mutable [`Array`].
    pub struct ArrayId
}

/// Mutable storage for scalars of one type. It is private to one call, unless the [`Body`] lists it as a reference
/// or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The type of each element.
    pub element: Scalar,
    /// The number of elements, which is at least 1.
    pub len: u32,
}

/// A function's storage and statements.
#[derive(Clone, Debug, Default, Hash)]
pub struct Body {
    /// The type of each value.
    pub values: Arena<Value, Scalar>,
    /// The type of each local.
    pub locals: Arena<Local, Scalar>,
    /// The shape of each array.
    pub arrays: Arena<ArrayId, Array>,
    /// The values that receive the scalar arguments.
    pub parameters: Vec<Value>,
    /// The arrays that start as copies of the array arguments.
    pub array_parameters: Vec<ArrayId>,
    /// The arrays that are the caller's own, passed by reference.
    pub array_references: Vec<ArrayId>,
    /// The arrays that are aliases of global ones.
    pub global_arrays: Vec<(ArrayId, GlobalArrayId)>,
    /// The arrays that are copied to the caller on return. One may be a parameter too.
    pub array_results: Vec<ArrayId>,
    /// The code. To run off its end is to return with every scalar result zero.
    pub block: Block,
}

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// One entry point of a [`Statement::Switch`].
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Case {
    /// The values of the selector that start here. No two cases share one.
    pub values: Vec<Literal>,
    /// Whether every value that no case lists starts here. At most one case is the default.
    pub is_default: bool,
    /// Its code. To run off the end is to fall through to the next case.
    pub body: Block,
}

/// An input of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The result of an earlier statement, or a parameter.
    Value(Value),
    /// A constant.
    Constant(Literal),
}

/// Read-only 32-bit words that outlive a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// [`Module::constants`](super::Module::constants).
    Constants,
    /// The values of a shader's [`Uniform`](super::Uniform)s.
    Uniforms,
    /// The texture or slice whose [`ResourceId`](super::ResourceId) has this `U32` as its index.
    Resource(Operand),
}

/// A direction in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// To the right.
    X,
    /// Downwards.
    Y,
}

/// What is taken from the two words of a [`Column`](Expression::Column).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColumnPart {
    /// The first word.
    Upper,
    /// The second.
    Lower,
    /// Bits 0 to 15 of the first, and above them the same bits of the second.
    LowHalves,
    /// The same for bits 16 to 31.
    HighHalves,
}

impl ColumnPart {
    /// Each of them, in order.
    pub const ALL: [Self; 4] = [Self::Upper, Self::Lower, Self::LowHalves, Self::HighHalves];
}

/// A computation that has one result and changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// An operation on one value.
    Unary(UnaryOp, Operand),
    /// An operation on two values.
    Binary(BinaryOp, Operand, Operand),
    /// Whether a relation holds.
    Compare(Comparison, Operand, Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// A number, or a `Bool` as 0 or 1, as a number of another type, exactly as Rust's `as` gives it: integers wrap,
    /// and a float truncates and saturates to an integer, with NaN as 0.
    Convert(Operand, Scalar),
    /// A number's bits as a number of another type of the same width.
    Bitcast(Operand, Scalar),
    /// What a local holds now.
    Load(Local),
    /// What a global holds now.
    Global(GlobalId),
    /// What an array holds now at a `U32` index.
    Element(ArrayId, Operand),
    /// The `U32` at a `U32` index, counted in words.
    Read(Memory, Operand),
    /// A `U32` from two words of a resource, such as a texel and the one below it. If either word is out of range, it is
    /// any value.
    Column {
        /// As in [`Memory::Resource`].
        resource: Operand,
        /// The first word's `U32` index.
        index: Operand,
        /// The `U32` count of words from there to the second.
        pitch: Operand,
        /// What is taken from them.
        part: ColumnPart,
    },
    /// A word of the state of a resource, such as a texture's filter, given the `U32` indices of both. A state is fixed
    /// when a pipeline is made. Beyond its end the word is zero.
    ResourceState(Operand, Operand),
    /// The `U32` size in bytes of a [`Storage::Buffer`](super::Storage::Buffer).
    BufferSize(Operand),
    /// The word at a `U32` index in the descriptor of the resource with this index: what may change from draw to draw
    /// but is no part of its memory, such as where a texture's levels are.
    ResourceDescriptor(Operand, Operand),
    /// The difference of an `F32` across this pixel's row or column of its 2x2 quad: right minus left, or lower minus
    /// upper. It is zero unless both pixels have the value, and always zero outside a fragment shader.
    ///
    /// A pixel that is not running this statement has the value if it computed it earlier, or if the value follows by
    /// [arithmetic](Self::arithmetic_operands) from ones that it has. Values keep that property through locals,
    /// arguments, and the results of a function that [returns only at its end](Body::returns_only_at_end). Where paths
    /// meet (after an `If`, at each case and the end of a switch, and at the start, step and end of a loop), only the
    /// running pixels have the locals that the statement assigns.
    Derivative(Axis, Operand),
    /// A value as the invocation at this position of the [subgroup](crate::SUBGROUP_SIZE) has it. It is zero unless that
    /// one is running this statement, as a helper may be. A vertex stage has none.
    Broadcast(u8, Operand),
}

impl Expression {
    /// The operands, if they and the draw decide the result whichever invocation computes it.
    pub fn arithmetic_operands(self) -> Option<impl Iterator<Item = Operand>> {
        let operands = match self {
            Self::Read(Memory::Constants | Memory::Uniforms, Operand::Constant(_)) => [None; 3],
            Self::Unary(_, a) | Self::Convert(a, _) | Self::Bitcast(a, _) => [Some(a), None, None],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => [Some(a), Some(b), None],
            Self::Select(condition, a, b) => [condition, a, b].map(Some),
            _ => return None,
        };
        Some(operands.into_iter().flatten())
    }
}

/// One step of a function.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Statement {
    /// Defines a value.
    Let(Value, Expression),
    /// Changes a local.
    Store(Local, Operand),
    /// Changes a global.
    SetGlobal(GlobalId, Operand),
    /// Changes one element of an array.
    StoreElement {
        /// The array to change.
        array: ArrayId,
        /// A `U32`.
        index: Operand,
        /// The new element.
        value: Operand,
    },
    /// Defines a value of any type but `Bool` as what memory holds.
    Load(Value, Address),
    /// Writes a value of any type but `Bool` to memory. A NaN is made canonical, so bits are copied as integers.
    Write(Address, Operand),
    /// Changes a 32- or 64-bit integer in memory in one step. All atomics happen in one order, and an access before an
    /// atomic is seen by whoever sees the atomic's effect. So `Or` with 0 is an atomic load, and `Exchange` a store.
    Atomic {
        /// Defined as what memory held before. It is zero out of range, and in a helper lane.
        result: Value,
        /// The change.
        op: AtomicOp,
        /// The integer to change.
        address: Address,
        /// The operand of the change.
        value: Operand,
    },
    /// Waits until every invocation of the workgroup has reached a barrier or returned, and then sees their writes. If
    /// they wait at different barriers, the order in which they go on is unspecified. Only a compute stage has any.
    Barrier,
    /// Runs a function. Its array results are copied out after everything else has been read.
    Call {
        /// The function.
        callee: FunctionId,
        /// One for each scalar parameter.
        arguments: Vec<Operand>,
        /// One of the same shape for each of the callee's array parameters.
        array_arguments: Vec<ArrayId>,
        /// One of the same shape for each of the callee's array references. None is in the call twice.
        array_references: Vec<ArrayId>,
        /// Defines one value for each scalar result.
        results: Vec<Value>,
        /// One of the same shape for each of the callee's array results.
        array_results: Vec<ArrayId>,
    },
    /// Runs one of two blocks.
    If {
        /// A `Bool`.
        condition: Operand,
        /// Runs if it is true.
        then: Block,
        /// Runs if it is false.
        otherwise: Block,
    },
    /// Runs the case that an integer selects and those after it, until one breaks. With no such case it does nothing.
    Switch {
        /// The integer.
        selector: Operand,
        /// The cases, in order.
        cases: Vec<Case>,
    },
    /// Runs `body` and then `step`, again and again.
    ///
    /// In a shader a loop is charged to the invocation's budget: for all its iterations on entry if it has a `bound`, and
    /// otherwise each time that `body` starts. [`Meter`](super::Meter) has the whole rule.
    Loop {
        /// The code that may break or continue.
        body: Block,
        /// Where `Continue` goes. It does not itself break, continue or return.
        step: Block,
        /// A promise that `step` is reached this many times at most.
        bound: Option<u32>,
        /// How it is charged. A bounded loop that the front end generated, such as the copy of an array, has none and
        /// is part of the cost of the loop around it. A loop of the library has neither this nor a bound.
        budget: Option<LoopBudget>,
    },
    /// Leaves the innermost loop or switch.
    Break,
    /// Leaves the innermost loop or switch, and this many around it: at least 1.
    BreakOuter(u32),
    /// Goes to the `step` of the innermost loop.
    Continue,
    /// Leaves the function with these scalar results.
    Return(Vec<Operand>),
    /// Stops the invocation with a fault unless a `Bool` is true. A helper lane just stops.
    Check(Operand, FaultId),
    /// Takes this many units from the loop budget, where [`Meter::counts_work`](super::Meter::counts_work). The next loop
    /// to be charged finds out if too little was left.
    Charge(u32),
    /// Drops the fragment. The invocation goes on as a helper.
    Discard,
    /// Writes one line.
    Print(FormatId, Vec<Operand>),
}

impl Statement {
    /// A call that passes and returns only scalars.
    pub fn scalar_call(callee: FunctionId, arguments: Vec<Operand>, results: Vec<Value>) -> Self {
        let (array_arguments, array_references, array_results) = Default::default();
        Self::Call { callee, arguments, array_arguments, array_references, results, array_results }
    }
}
