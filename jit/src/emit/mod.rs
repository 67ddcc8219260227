//! Lowers a [`Graph`] to vector IR. Uniform values are scalars, and divergent control flow runs under an execution mask.
//!
//! Invariant: the mask is never empty while code runs. When the last active lane jumps or faults, control branches to
//! the innermost reconvergence point. So a loop header needs no mask test, and code with no active lane is skipped.

mod access;
mod arithmetic;
mod atomic;
mod barrier;
mod budget;
mod column;
mod constants;
mod control;
mod host;
mod memo;
mod memory;
mod optimistic;
mod program;
mod quads;
mod read;
mod scalarize;
mod slow_path;
mod storage;
mod stragglers;
mod subroutine;
mod tight_loop;
mod window;

pub(crate) use barrier::Workgroup;
pub(crate) use constants::ConstantTable;
pub(crate) use host::Host;
pub(crate) use memory::{ArrayLayout, bytes_of};
pub(crate) use program::{Runtime, emit_function};
pub(crate) use stragglers::StragglerList;

use crate::Imports;
use crate::abi::{Bindings, WordsView, Worker};
use crate::llvm::{Block, Ir, Lanes, LanesVar, Ptr, Val, field};
use crate::opt::{Array, Definition, Graph, Inst, Label, Node, Op, Uniformity};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{self as mir, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// An optimised graph, with its analyses and memory layout.
pub(crate) struct Stage {
    pub graph: Graph,
    pub uniformity: Uniformity,
    /// How many registers hold a varying value.
    pub registers: usize,
    /// Whether common cases get code of their own, which takes longer to compile.
    pub has_fast_paths: bool,
    /// Whether helper lanes run. They do in both tiers, even where unrolling has removed the last derivative.
    pub has_helpers: bool,
    /// Where the prologue leaves each value that the kernel uses.
    pub slots: FxHashMap<Node, usize>,
    pub arrays: ArrayLayout,
    pub constants: ConstantTable,
}

impl Stage {
    /// For a graph that has no prologue, and whose arrays are all uniform.
    fn of_function(graph: Graph, uniformity: Uniformity, registers: usize, has_fast_paths: bool) -> Self {
        let (arrays, (slots, constants)) = (ArrayLayout::new(&graph, &uniformity, 1), Default::default());
        let has_helpers = graph.reads_neighbours();
        Self { graph, uniformity, registers, has_fast_paths, has_helpers, slots, arrays, constants }
    }
}

/// The module, imports and bindings that a stage's code refers to.
#[derive(Clone, Copy)]
pub(crate) struct EmitContext<'a, 'c> {
    pub module: &'a mir::Module,
    pub imports: &'a Imports,
    pub bindings: Ptr<'c>,
    /// How many buffers they have.
    pub buffers: u32,
}

/// Maps nodes to LLVM values and emits pure operations, which is all that a prologue needs.
pub(crate) struct Evaluator<'a, 'c> {
    code: Ir<'c>,
    stage: &'a Stage,
    context: EmitContext<'a, 'c>,
    values: Arena<Node, Option<Lanes<'c>>>,
    /// The nodes that are loaded at each use, such as those that cross a barrier. Their `values` are empty.
    variables: FxHashMap<Node, LanesVar<'c>>,
    workgroup: Option<Workgroup<'c>>,
    inputs: FxHashMap<usize, Input<'c>>,
    /// In a subroutine, the index among the bindings of each of its own resources.
    resources: Vec<Val<'c>>,
}

/// One vector of invocations.
pub(crate) struct Vector<'c> {
    pub worker: Ptr<'c>,
    /// The position of its first lane in the job.
    pub first: Val<'c>,
    /// The lanes that run. At least one does.
    pub running: Lanes<'c>,
    /// Those among them that are not helpers.
    pub live: Lanes<'c>,
    /// The block that aborts the kernel.
    pub stop: Block<'c>,
    /// Present if it may leave its slowest lanes unfinished.
    pub stragglers: Option<StragglerList<'c>>,
}

/// The outputs of one vector of invocations.
pub(crate) struct Outcome<'c> {
    pub results: Vec<Lanes<'c>>,
    /// The lanes that began live and did not discard.
    pub live: Lanes<'c>,
}

/// Whether the code is a shader or a program. This decides where arrays live and how side effects are emitted.
#[derive(Clone, Copy)]
enum Environment<'e, 'c> {
    Vector(&'e Vector<'c>),
    Program(&'e dyn Runtime<'c>),
}

/// Emits the instructions of a graph for one vector.
struct Emitter<'e, 'a, 'c> {
    evaluator: &'e mut Evaluator<'a, 'c>,
    code: Ir<'c>,
    stage: &'a Stage,
    environment: Environment<'e, 'c>,
    mask: LanesVar<'c>,
    live: LanesVar<'c>,
    /// The innermost reconvergence point, which is entered when the mask becomes empty.
    skip: Block<'c>,
    /// Whether inactive lanes may resume later, so that stores to their arrays must be masked.
    is_divergent: bool,
    /// Present if helper lanes run. Counts the loop iterations that each has run with no live lane in its quad.
    helper_iterations: Option<LanesVar<'c>>,
    /// Present if the stage has any [`Inst::Charge`].
    debt: Option<budget::Debt<'c>>,
    /// Present if the vector sheds stragglers.
    work: Option<stragglers::WorkCounters<'c>>,
    open: FxHashMap<Label, control::JumpTarget<'c>>,
    /// The elements of the arrays that are not in memory.
    split_arrays: BTreeMap<Array, Vec<LanesVar<'c>>>,
    has_barriers: bool,
    has_discards: bool,
    crosses_barrier: FxHashSet<Node>,
    /// The variables of the stage and of the open constructs, which a barrier saves.
    preserved: Vec<LanesVar<'c>>,
}

impl<'a, 'c> Evaluator<'a, 'c> {
    pub fn new(stage: &'a Stage, context: EmitContext<'a, 'c>) -> Self {
        Self {
            code: context.bindings.code,
            stage,
            context,
            values: stage.graph.nodes.map(|_| None),
            variables: FxHashMap::default(),
            workgroup: None,
            inputs: FxHashMap::default(),
            resources: Vec::new(),
        }
    }

    pub fn set_input(&mut self, position: usize, value: impl Into<Input<'c>>) {
        self.inputs.insert(position, value.into());
    }

    /// Computes what is the same for a whole draw, and stores it.
    pub fn run_prologue(&mut self) {
        let hoisted = field!(self.context.bindings, Bindings.hoisted);
        for &node in &self.stage.graph.per_draw {
            self.define(node);
            if let Some(&slot) = self.stage.slots.get(&node) {
                let value = self.value(node).part(0);
                hoisted.index(slot as u32, size_of::<u64>()).store(value.convert(stored_type(value.ty)));
            }
        }
    }

    /// Computes what is the same for a whole call of the kernel. The uniform inputs must have been set.
    pub fn run_per_call(&mut self) {
        self.stage.graph.per_call.iter().for_each(|&node| self.define(node));
    }

    /// Runs the body for one vector. The inputs must have been set.
    pub fn run(&mut self, vector: &Vector<'c>) -> Outcome<'c> {
        let (code, stage) = (self.code, self.stage);
        let masks = [&vector.running, &vector.live].map(|initial| {
            LanesVar::cold(code, Scalar::Bool, stage.registers, stage.graph.body.has_loop()).with_value(initial)
        });
        let emitter = Emitter::new(self, Environment::Vector(vector), masks);
        emitter.unmute();
        emitter.body()
    }

    /// The same for a compute stage. Returns the workgroup's [`resume_blocks`](Workgroup::resume_blocks).
    pub fn run_in_workgroup(&mut self, vector: &Vector<'c>, workgroup: Workgroup<'c>) -> Vec<Block<'c>> {
        self.workgroup = Some(workgroup);
        self.run(vector);
        self.workgroup.take().expect("it was set above").resume_blocks
    }

    /// One register of a node's value, or its scalar.
    fn part(&self, node: Node, register: usize) -> Val<'c> {
        match (self.stage.graph.nodes[node].op, &self.values[node]) {
            (Op::Input(position), None) if let Input::Stored(variable) = &self.inputs[&position] => {
                variable.register(register).reload()
            }
            _ => self.value(node).part(register),
        }
    }

    /// Constants and invariant loads are rematerialised at each use, to lower register pressure.
    fn value(&self, node: Node) -> Lanes<'c> {
        let (Definition { ty, op }, bindings) = (self.stage.graph.nodes[node], self.context.bindings);
        match (op, &self.values[node]) {
            (_, Some(value)) => value.clone(),
            _ if self.variables.contains_key(&node) => self.variables[&node].get(),
            (Op::Constant(literal), _) => {
                self.stage.constants.load(self.code, node, ty).unwrap_or_else(|| self.code.literal(literal)).into()
            }
            (Op::Input(position), _) => match &self.inputs[&position] {
                Input::Value(value) => value.clone(),
                Input::Stored(variable) => variable.reload(),
            },
            (Op::Budget, _) => field!(bindings, Bindings.budget).into(),
            (Op::Uniform(word), _) => {
                let start = field!(bindings.at(std::mem::offset_of!(Bindings, uniforms)), WordsView.start);
                start.index(word + crate::abi::Words::PADDING as u32, size_of::<u32>()).load_invariant(ty).into()
            }
            _ => {
                let slot = field!(bindings, Bindings.hoisted).index(self.stage.slots[&node] as u32, size_of::<u64>());
                slot.load_invariant(stored_type(ty)).convert(ty).into()
            }
        }
    }
}

/// An argument of a stage.
pub(crate) enum Input<'c> {
    Value(Lanes<'c>),
    /// It is [in memory](LanesVar::in_memory), and is loaded at each use. If it were loaded once, LLVM would
    /// copy it to a spill slot.
    Stored(LanesVar<'c>),
}

impl<'c, T: Into<Lanes<'c>>> From<T> for Input<'c> {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

/// The type that `ty` is stored as.
pub(crate) fn stored_type(ty: Scalar) -> Scalar {
    if ty == Scalar::Bool { Scalar::U32 } else { ty }
}

impl<'e, 'a, 'c> Emitter<'e, 'a, 'c> {
    fn new(
        evaluator: &'e mut Evaluator<'a, 'c>,
        environment: Environment<'e, 'c>,
        [mask, live]: [LanesVar<'c>; 2],
    ) -> Self {
        let (code, stage) = (evaluator.code, evaluator.stage);
        let (body, mut crosses_barrier) = (&stage.graph.body, FxHashSet::default());
        body.for_each_inst(|inst| {
            if let Inst::Barrier(live) = inst {
                crosses_barrier.extend(live);
            }
        });
        let counter =
            || LanesVar::cold(code, Scalar::I32, stage.registers, body.has_loop()).with_value(&code.literal(0).into());
        let debt =
            body.any_inst(|inst| matches!(inst, Inst::Charge(_))).then(|| budget::Debt::new(code, stage.registers));
        let has_barriers = body.has_barrier();
        let debts = debt.iter().flat_map(|debt| [&debt.lanes, &debt.total]);
        Self {
            preserved: [&mask, &live].into_iter().chain(debts).cloned().collect(),
            helper_iterations: stage.has_helpers.then(counter),
            work: match environment {
                Environment::Vector(vector) => vector.stragglers.map(|list| stragglers::WorkCounters::new(stage, list)),
                Environment::Program(_) => None,
            },
            skip: code.block("finished"),
            is_divergent: false,
            open: FxHashMap::default(),
            // A program's calls take arrays by address, and a barrier keeps only what is in memory.
            split_arrays: match environment {
                Environment::Vector(_) if stage.has_fast_paths && !has_barriers => stage.split_arrays(code),
                _ => BTreeMap::new(),
            },
            has_barriers,
            has_discards: body.any_inst(|inst| matches!(inst, Inst::Discard)),
            evaluator,
            code,
            stage,
            environment,
            mask,
            live,
            debt,
            crosses_barrier,
        }
    }

    fn vector(&self) -> &Vector<'c> {
        let Environment::Vector(vector) = self.environment else {
            unreachable!("a program's effects go to its runtime")
        };
        vector
    }

    /// The vector's arrays.
    fn scratch(&self) -> Ptr<'c> {
        self.evaluator.workgroup.as_ref().map_or_else(|| field!(self.vector().worker, Worker.scratch), |it| it.frame)
    }

    /// Whether a `Bool` is true in any active lane.
    fn any_active(&self, condition: &Lanes<'c>) -> Val<'c> {
        condition.uniform().unwrap_or_else(|| self.mask.get().and(condition).any())
    }

    fn value(&self, node: Node) -> Lanes<'c> {
        self.evaluator.value(node)
    }

    fn set(&mut self, node: Node, value: Lanes<'c>) {
        self.evaluator.values[node] = Some(value);
    }

    /// A variable that can hold the node.
    fn var_for(&self, node: Node) -> LanesVar<'c> {
        let registers = self.stage.uniformity.varies[node].then_some(self.stage.registers);
        LanesVar::zeroed(self.code, self.stage.graph.nodes[node].ty, registers)
    }
}
