//! Turns a MIR function into a graph: inlines its calls, renames its locals, and makes the loop budget explicit.
//!
//! The budget and the globals are renamed as locals are, so the later passes treat them as any other value. The budget
//! is scalar wherever all lanes have spent alike, and it costs nothing after the last loop.

use super::fold::Folder;
use super::frame::{CallArrays, Flow, Frame, Tracked};
use super::subroutine::Inliner;
use super::{Array, Exit, Graph, Inst, Node, Op, Source};
use crate::Error;
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{
    self as mir, BinaryOp, Expression, FunctionId, GlobalArrayId, GlobalId, Literal, Memory, Meter, Operand,
    ResourceId, Scalar, Statement, Value,
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The most MIR statements that one stage may come to with its calls inlined.
const STATEMENT_LIMIT: usize = 500_000;

/// The most branches and loops that folding may leave in a stage. LLVM's time and memory grow faster with these.
const BRANCH_LIMIT: usize = 8192;

/// The module, and the state that a function is specialised on.
#[derive(Clone, Copy)]
pub(crate) struct BuildOptions<'a> {
    pub module: &'a mir::Module,
    /// The words that `ResourceState` reads, for each resource.
    pub resource_states: &'a Arena<ResourceId, Vec<u32>>,
    /// How many words the uniforms take.
    pub uniform_words: usize,
    /// Whether lanes come in 2x2 quads, so that derivatives mean something.
    pub has_quads: bool,
    /// What the bound loop budget is divided by.
    pub budget_divisor: u32,
    /// Whether a function that is too large is refused.
    pub limits_size: bool,
}

impl BuildOptions<'_> {
    /// The word at an index, which needs no read if it is a known constant or uniform.
    pub(super) fn read(self, folder: &mut Folder, source: Source, index: Node) -> Node {
        match (source, folder.graph.literal(index).map(|literal| literal.bits() as usize)) {
            (Source::Constants, Some(index)) => folder.constant(self.module.constants.get(index).copied().unwrap_or(0)),
            (Source::Uniforms, Some(index)) if index < self.uniform_words => {
                folder.node(Scalar::U32, Op::Uniform(index as u32))
            }
            _ => folder.read(source, index),
        }
    }
}

pub(crate) fn build(options: BuildOptions<'_>, function: FunctionId) -> Result<Graph, Error> {
    build_graph(options, function, &[], true)
}

/// A function of a program: its calls stay calls, since they may recurse, and its loops have no budget.
pub(crate) fn build_function(module: &mir::Module, function: FunctionId) -> Result<Graph, Error> {
    let options = BuildOptions {
        module,
        resource_states: &Arena::default(),
        uniform_words: 0,
        has_quads: false,
        budget_divisor: 1,
        limits_size: true,
    };
    build_graph(options, function, &[], false)
}

/// `known` gives the arguments, by position, that are constants and so are no inputs.
pub(super) fn build_graph(
    options: BuildOptions<'_>,
    function: FunctionId,
    known: &[Option<Literal>],
    is_stage: bool,
) -> Result<Graph, Error> {
    let mut builder = Builder {
        options,
        is_stage,
        folder: Folder::default(),
        inliner: Inliner::default(),
        math_calls: FxHashMap::default(),
        statements: 0,
        meter: Meter::default(),
        global_arrays: BTreeMap::new(),
        assigned_globals: assigned_globals(options.module),
    };
    let own = options.module.functions[function].body.as_ref().expect("only a definition is built");
    let arrays: CallArrays = [&own.array_parameters, &own.array_references, &own.array_results]
        .map(|arrays| arrays.iter().map(|&array| builder.folder.graph.arrays.push(own.arrays[array])).collect());
    let body = Folder::region(&mut builder, |builder| {
        let parameters = options.module.functions[function].signature.parameters.iter().enumerate();
        let op = |position| known.get(position).copied().flatten().map_or(Op::Input(position), Op::Constant);
        let arguments = parameters.map(|(position, &ty)| builder.folder.node(ty, op(position)).into()).collect();
        let mut shared = builder.initial_state(function);
        let tracks_inactive = options.has_quads && options.module.takes_derivatives(function);
        match builder.inline(function, arguments, &mut shared, &arrays, tracks_inactive) {
            Ok(results) => Exit::Yield(results.iter().map(|result| result.node).collect()),
            Err(exit) => exit,
        }
    });
    let (span, mut branches) = (options.module.functions[function].span, 0);
    body.for_each_inst(|inst| branches += usize::from(matches!(inst, Inst::If { .. } | Inst::Loop { .. })));
    if options.limits_size && is_stage && branches > BRANCH_LIMIT {
        return Err(Error::TooLarge {
            what: "branches and loops once its calls are inlined",
            limit: BRANCH_LIMIT,
            span,
        });
    }
    if options.limits_size && builder.statements > STATEMENT_LIMIT {
        return Err(Error::TooLarge { what: "statements once its calls are inlined", limit: STATEMENT_LIMIT, span });
    }
    Ok(Graph { body, borrowed: arrays.concat(), ..builder.folder.graph })
}

pub(super) struct Builder<'a> {
    pub options: BuildOptions<'a>,
    pub is_stage: bool,
    pub folder: Folder,
    pub inliner: Inliner,
    /// The results of the latest call of a maths routine with some arguments.
    pub math_calls: FxHashMap<(FunctionId, Vec<Node>), Vec<Node>>,
    statements: usize,
    meter: Meter,
    /// The global arrays that the function reaches.
    pub global_arrays: BTreeMap<GlobalArrayId, Array>,
    pub assigned_globals: FxHashMap<FunctionId, BTreeSet<GlobalId>>,
}

impl AsMut<Folder> for Builder<'_> {
    fn as_mut(&mut self) -> &mut Folder {
        &mut self.folder
    }
}

/// The globals that each function may assign, itself or through its calls.
fn assigned_globals(module: &mir::Module) -> FxHashMap<FunctionId, BTreeSet<GlobalId>> {
    let mut assigned = FxHashMap::<_, BTreeSet<_>>::default();
    if module.globals.is_empty() {
        return assigned;
    }
    for id in module.callees_first().expect("only a shader has globals, and it does not recurse") {
        let mut own = BTreeSet::new();
        for statement in module.functions[id].body.iter().flat_map(|body| mir::statements(&body.block)) {
            match statement {
                Statement::SetGlobal(global, _) => _ = own.insert(*global),
                Statement::Call { callee, .. } => own.extend(&assigned[callee]),
                _ => {}
            }
        }
        assigned.insert(id, own);
    }
    assigned
}

impl Builder<'_> {
    /// The lanes that are active here, if that is wanted.
    pub fn active_mask(&mut self, is_tracked: bool) -> Option<Node> {
        is_tracked.then(|| self.folder.node(Scalar::Bool, Op::ActiveMask))
    }

    /// Clears the global arrays that an entry point reaches, and gives the globals and the budget that it starts with.
    fn initial_state(&mut self, entry: FunctionId) -> Vec<Node> {
        let module = self.options.module;
        if !module.global_arrays.is_empty() {
            let bodies = module.reachable_from(entry).into_iter().flat_map(|id| &module.functions[id].body);
            let reached: BTreeSet<_> = bodies.flat_map(|body| &body.global_arrays).map(|&(_, global)| global).collect();
            for global in reached {
                let array = self.folder.graph.arrays.push(module.global_arrays[global]);
                self.fill(array, None);
                self.global_arrays.insert(global, array);
            }
        }
        let mut budget = self.folder.node(Scalar::I32, Op::Budget);
        if self.options.budget_divisor > 1 {
            let divisor = self.folder.constant(self.options.budget_divisor.cast_signed());
            budget = self.folder.binary(BinaryOp::Divide, budget, divisor);
        }
        module.globals.values().map(|&ty| self.folder.zero(ty)).chain([budget]).collect()
    }

    pub fn block(&mut self, frame: &mut Frame, block: &[Statement]) -> Flow {
        self.statements += block.len();
        if self.options.limits_size && self.statements > STATEMENT_LIMIT {
            return Err(Exit::Unreachable);
        }
        for statement in block {
            self.statement(frame, statement)?;
            if statement.blocks().next().is_some() {
                self.merge_locals(frame, statement);
            }
        }
        Ok(())
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Statement) -> Flow {
        match statement {
            Statement::Let(value, expression) => {
                let node = self.expression(frame, *expression);
                frame.values[*value] = Some(Tracked { node, valid: self.valid_lanes(frame, *expression) });
            }
            Statement::Store(local, operand) => {
                Tracked { node: frame.state[local.index()], valid: frame.valid[local.index()] } =
                    self.tracked(frame, *operand);
            }
            Statement::SetGlobal(global, operand) => {
                let position = frame.global_position(*global);
                frame.state[position] = self.operand(frame, *operand);
            }
            Statement::StoreElement { array, index, value } => {
                let [index, value] = [index, value].map(|operand| self.operand(frame, *operand));
                self.folder.push(Inst::Store { array: frame.arrays[*array], index, value });
            }
            Statement::Load(value, address) => {
                let address = address.map(|operand| self.operand(frame, operand));
                self.define_by(frame, *value, |result| Inst::Load { results: vec![result], address });
            }
            Statement::Write(address, value) => {
                let (address, value) = (address.map(|it| self.operand(frame, it)), self.operand(frame, *value));
                self.folder.push(Inst::Write { address, values: vec![value] });
            }
            Statement::Atomic { result, op, address, value } => {
                let mut node = |operand| self.operand(frame, operand);
                let (op, address, value) = (op.map(&mut node), address.map(&mut node), node(*value));
                self.define_by(frame, *result, |result| Inst::Atomic { result: Some(result), op, address, value });
            }
            Statement::Barrier => self.folder.push(Inst::Barrier(Vec::new())),
            Statement::Call { callee, arguments, array_arguments, array_references, results, array_results } => {
                let arguments = arguments.iter().map(|&argument| self.tracked(frame, argument)).collect();
                let arrays = [array_arguments, array_references, array_results]
                    .map(|arrays| arrays.iter().map(|&array| frame.arrays[array]).collect());
                let returned = self.call(frame, *callee, arguments, arrays)?;
                results.iter().zip(returned).for_each(|(&value, result)| frame.values[value] = Some(result));
            }
            Statement::If { condition, then, otherwise } => {
                let condition = self.operand(frame, *condition);
                self.branch(frame, condition, |builder, frame, arm| builder.block(frame, [then, otherwise][arm]))?;
            }
            Statement::Switch { selector, cases } => {
                let selector = self.operand(frame, *selector);
                self.switch(frame, statement, selector, cases)?;
            }
            Statement::Loop { body, step, bound, budget } => {
                let outside = self.meter;
                let charges = self.meter.enter(*bound, budget.filter(|_| self.is_stage));
                let flow = self.build_loop(frame, statement, [body, step], charges);
                self.meter = outside;
                flow?
            }
            Statement::Break => return Err(frame.jump(|open| Some(open.on_break))),
            Statement::BreakOuter(levels) => {
                let target = frame.constructs.iter().nth_back(*levels as usize).expect("that many are open");
                return Err(Exit::Jump(target.on_break, frame.pick(&target.changing)));
            }
            Statement::Continue => return Err(frame.jump(|open| open.on_continue)),
            Statement::Return(results) => {
                let results = results.iter().map(|&result| self.tracked(frame, result)).collect();
                return Err(frame.return_jump(results));
            }
            Statement::Check(condition, fault) => {
                let condition = self.operand(frame, *condition);
                if self.folder.graph.literal(condition) != Some(true.into()) {
                    self.folder.push(Inst::Check(condition, *fault));
                }
            }
            Statement::Charge(units) if self.meter.counts_work() => self.folder.push(Inst::Charge(*units)),
            Statement::Charge(_) => {}
            Statement::Discard => self.folder.push(Inst::Discard),
            Statement::Print(format, arguments) => {
                let arguments = arguments.iter().map(|&argument| self.operand(frame, argument)).collect();
                self.folder.push(Inst::Print(*format, arguments));
            }
        }
        Ok(())
    }

    /// Defines a value as the result of an instruction.
    fn define_by(&mut self, frame: &mut Frame, value: Value, inst: impl FnOnce(Node) -> Inst) {
        let node = self.folder.node(frame.body.values[value], Op::Result);
        self.folder.push(inst(node));
        frame.values[value] = Some(Tracked { node, valid: self.active_mask(frame.tracks_inactive) });
    }

    fn tracked(&mut self, frame: &Frame, operand: Operand) -> Tracked {
        match operand {
            Operand::Value(value) => frame.values[value].expect("MIR defines a value before it uses it"),
            Operand::Constant(literal) => self.folder.constant(literal).into(),
        }
    }

    fn operand(&mut self, frame: &Frame, operand: Operand) -> Node {
        self.tracked(frame, operand).node
    }

    /// The lanes that have the value of an expression.
    fn valid_lanes(&mut self, frame: &Frame, expression: Expression) -> Option<Node> {
        match (expression, expression.arithmetic_operands()) {
            _ if !frame.tracks_inactive => None,
            (Expression::Load(local), _) => frame.valid[local.index()],
            (_, Some(operands)) => operands.filter_map(|operand| self.tracked(frame, operand).valid).max(),
            (_, None) => self.active_mask(true),
        }
    }

    fn expression(&mut self, frame: &Frame, expression: Expression) -> Node {
        let mut node = |operand| self.operand(frame, operand);
        match expression {
            Expression::Unary(op, a) => {
                let a = node(a);
                self.folder.unary(op, a)
            }
            Expression::Binary(op, a, b) => {
                let [a, b] = [a, b].map(node);
                self.folder.binary(op, a, b)
            }
            Expression::Compare(relation, a, b) => {
                let [a, b] = [a, b].map(node);
                self.folder.compare(relation, a, b)
            }
            Expression::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(node);
                self.folder.select(condition, a, b)
            }
            Expression::Convert(a, to) => {
                let a = node(a);
                self.folder.convert(a, to)
            }
            Expression::Bitcast(a, to) => {
                let a = node(a);
                self.folder.bitcast(a, to)
            }
            Expression::Load(local) => frame.state[local.index()],
            Expression::Global(global) => frame.state[frame.global_position(global)],
            Expression::Element(array, index) => {
                let (array, index) = (frame.arrays[array], node(index));
                self.folder.node(self.folder.graph.arrays[array].element, Op::Element(array, index))
            }
            Expression::Read(memory, index) => {
                let index = node(index);
                self.read(frame, memory, index)
            }
            Expression::Column { resource, index, pitch, part } => {
                let [resource, index, pitch] = [resource, index, pitch].map(node);
                self.for_resource(resource, |folder, id| folder.column(id, index, pitch, part))
            }
            Expression::ResourceDescriptor(resource, word) => {
                let [resource, word] = [resource, word].map(node);
                self.for_resource(resource, |folder, id| folder.read(Source::Descriptor(id), word))
            }
            Expression::ResourceState(resource, word) => {
                let ([resource, word], states) = ([resource, word].map(node), self.options.resource_states);
                self.for_resource(resource, |folder, id| {
                    folder.pick(word, states[id].len(), |folder, word| folder.constant(states[id][word]))
                })
            }
            Expression::BufferSize(index) => {
                let index = node(index);
                self.folder.node(Scalar::U32, Op::BufferSize(index))
            }
            Expression::Broadcast(lane, a) => {
                let a = node(a);
                self.folder.node(self.folder.ty(a), Op::Broadcast(lane, a))
            }
            Expression::Derivative(axis, a) if self.options.has_quads => {
                let Tracked { node, valid } = self.tracked(frame, a);
                let valid = valid.unwrap_or_else(|| self.folder.constant(true));
                self.folder.node(Scalar::F32, Op::Derivative { axis, value: node, valid })
            }
            Expression::Derivative(..) => self.folder.zero(Scalar::F32),
        }
    }

    fn read(&mut self, frame: &Frame, memory: Memory, index: Node) -> Node {
        match memory {
            Memory::Constants => self.options.read(&mut self.folder, Source::Constants, index),
            Memory::Uniforms => self.options.read(&mut self.folder, Source::Uniforms, index),
            Memory::Resource(resource) => {
                let resource = self.operand(frame, resource);
                self.for_resource(resource, |folder, id| folder.read(Source::Resource(id), index))
            }
        }
    }

    /// The `U32` that `value_of` gives for the resource with this index. Inlining nearly always makes that a constant.
    fn for_resource(&mut self, index: Node, value_of: impl Fn(&mut Folder, ResourceId) -> Node) -> Node {
        let count = self.options.resource_states.len();
        self.folder.pick(index, count, |folder, index| value_of(folder, ResourceId::from_index(index)))
    }
}
