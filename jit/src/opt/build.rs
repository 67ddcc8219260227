//! Turns a MIR function into a graph: inlines its calls, renames its locals, and makes the loop budget explicit.
//!
//! The budget is one more local, so the later passes treat it as any other: it is scalar wherever all lanes have
//! spent alike, and it costs nothing after the last loop.

use super::fold::Folder;
use super::subroutine::Inliner;
use super::{Array, Exit, Graph, Inst, Label, Node, Op, Region, Source};
use crate::Error;
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{
    self as mir, ArrayId, BinaryOp, Body, Charge, Charges, Comparison, Expression, FunctionId, Linkage, Literal,
    Memory, Meter, Operand, ResourceId, Scalar, Statement, Value,
};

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
}

pub(crate) fn build(options: BuildOptions<'_>, function: FunctionId) -> Result<Graph, Error> {
    build_graph(options, function, &[], true)
}

/// A function of a program: its calls stay calls, since they may recurse, and its loops have no budget.
pub(crate) fn build_function(module: &mir::Module, function: FunctionId) -> Result<Graph, Error> {
    let options = BuildOptions { module, resource_states: &Arena::default(), uniform_words: 0, has_quads: false };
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
        statements: 0,
        meter: Meter::default(),
    };
    let own = options.module.functions[function].body.as_ref().expect("only a definition is built");
    let [from, to] = [&own.array_parameters, &own.array_results].map(|arrays| {
        arrays.iter().map(|&array| builder.folder.graph.arrays.push(own.arrays[array])).collect::<Vec<_>>()
    });
    let body = Folder::region(&mut builder, |builder| {
        let parameters = options.module.functions[function].signature.parameters.iter().enumerate();
        let op = |position| known.get(position).copied().flatten().map_or(Op::Input(position), Op::Constant);
        let arguments = parameters.map(|(position, &ty)| builder.folder.node(ty, op(position))).collect();
        let budget = builder.folder.node(Scalar::I32, Op::Budget);
        let mut exit = builder.inline(function, arguments, budget, &from, &to);
        if let Exit::Yield(results) = &mut exit {
            results.pop();
        }
        exit
    });
    let (span, mut branches) = (options.module.functions[function].span, 0);
    body.for_each_inst(|inst| branches += usize::from(matches!(inst, Inst::If { .. } | Inst::Loop { .. })));
    if is_stage && branches > BRANCH_LIMIT {
        return Err(Error::TooLarge {
            what: "branches and loops once its calls are inlined",
            limit: BRANCH_LIMIT,
            span,
        });
    }
    if builder.statements > STATEMENT_LIMIT {
        return Err(Error::TooLarge { what: "statements once its calls are inlined", limit: STATEMENT_LIMIT, span });
    }
    Ok(Graph { body, borrowed: [from, to].concat(), ..builder.folder.graph })
}

pub(super) struct Builder<'a> {
    pub options: BuildOptions<'a>,
    is_stage: bool,
    pub folder: Folder,
    pub inliner: Inliner,
    statements: usize,
    meter: Meter,
}

impl AsMut<Folder> for Builder<'_> {
    fn as_mut(&mut self) -> &mut Folder {
        &mut self.folder
    }
}

/// One inlined call.
struct Frame {
    values: Arena<Value, Option<Node>>,
    /// What each local holds now, and then the budget that is left.
    state: Vec<Node>,
    arrays: Arena<ArrayId, Array>,
    /// Its arguments are the results and the budget.
    on_return: Label,
    loops: Vec<OpenLoop>,
}

struct OpenLoop {
    on_break: Label,
    on_continue: Label,
    /// The positions in the state that the loop may change. They are the arguments of both labels.
    changing: Vec<usize>,
}

impl Frame {
    fn budget(&mut self) -> &mut Node {
        self.state.last_mut().expect("the state ends with the budget")
    }

    fn pick(&self, positions: &[usize]) -> Vec<Node> {
        positions.iter().map(|&position| self.state[position]).collect()
    }

    fn put(&mut self, positions: &[usize], nodes: &[Node]) {
        positions.iter().zip(nodes).for_each(|(&position, &node)| self.state[position] = node);
    }

    fn leave_loop(&self, target: fn(&OpenLoop) -> Label) -> Exit {
        let innermost = self.loops.last().expect("MIR breaks and continues only in loops");
        Exit::Jump(target(innermost), self.pick(&innermost.changing))
    }
}

/// `Err` holds the region's exit, if a statement does not fall through.
type Flow = Result<(), Exit>;

fn yielded(exit: Exit) -> Result<Vec<Node>, Exit> {
    if let Exit::Yield(nodes) = exit { Ok(nodes) } else { Err(exit) }
}

/// Whether an array parameter is never written, and so can alias the caller's array.
fn only_reads(body: &Body, parameter: ArrayId) -> bool {
    let writes = |statement: &Statement| match statement {
        Statement::StoreElement { array, .. } => *array == parameter,
        Statement::Call { array_results, .. } => array_results.contains(&parameter),
        _ => false,
    };
    !body.array_results.contains(&parameter) && !mir::statements(&body.block).any(writes)
}

impl Builder<'_> {
    fn label(&mut self) -> Label {
        self.folder.graph.labels.push(Vec::new())
    }

    fn next_node(&self) -> Node {
        Node::from_index(self.folder.graph.nodes.len())
    }

    /// Yields the function's results and then the budget that it leaves.
    fn inline(&mut self, id: FunctionId, arguments: Vec<Node>, budget: Node, from: &[Array], to: &[Array]) -> Exit {
        let function = &self.options.module.functions[id];
        let body = function.body.as_ref().expect("only a definition is inlined");
        let mut frame = Frame {
            values: body.values.map(|_| None),
            state: body.locals.values().map(|&ty| self.folder.zero(ty)).chain([budget]).collect(),
            arrays: body.arrays.map(|&shape| self.folder.graph.arrays.push(shape)),
            on_return: self.label(),
            loops: Vec::new(),
        };
        body.parameters.iter().zip(arguments).for_each(|(&value, node)| frame.values[value] = Some(node));
        for (&parameter, &argument) in body.array_parameters.iter().zip(from) {
            if only_reads(body, parameter) {
                frame.arrays[parameter] = argument;
            } else {
                self.copy(frame.arrays[parameter], argument);
            }
        }
        let first = self.next_node();
        let region = Folder::region(self, |builder| {
            builder.block(&mut frame, &body.block).err().unwrap_or_else(|| {
                let zeros = function.signature.results.iter().map(|&ty| builder.folder.zero(ty));
                Exit::Jump(frame.on_return, zeros.chain([*frame.budget()]).collect())
            })
        });
        let exit = self.folder.scope(frame.on_return, region, first);
        if matches!(exit, Exit::Yield(_)) {
            body.array_results.iter().zip(to).for_each(|(&result, &target)| self.copy(target, frame.arrays[result]));
        }
        exit
    }

    /// Gives the results of a library routine, which always returns and leaves the budget as it was.
    pub(super) fn inline_routine(&mut self, id: FunctionId, arguments: Vec<Node>) -> Vec<Node> {
        let (budget, types) =
            (self.folder.node(Scalar::I32, Op::Budget), &self.options.module.functions[id].signature.results);
        match self.inline(id, arguments, budget, &[], &[]) {
            Exit::Yield(results) => results[..types.len()].to_vec(),
            // The stage has exceeded the limit on statements, and will be refused.
            _ => types.iter().map(|&ty| self.folder.zero(ty)).collect(),
        }
    }

    fn copy(&mut self, to: Array, from: Array) {
        let shape = self.folder.graph.arrays[from];
        let (label, index) = (self.label(), self.folder.node(Scalar::U32, Op::Result));
        let [zero, one, len] = [0, 1, shape.len].map(|number| self.folder.constant(number));
        let body = Folder::region(&mut self.folder, |folder| {
            let value = folder.node(shape.element, Op::Element(from, index));
            folder.push(Inst::Store { array: to, index, value });
            let next = folder.binary(BinaryOp::Add, index, one);
            let done = folder.compare(Comparison::Equal, next, len);
            let arms = [Exit::Jump(label, Vec::new()), Exit::Yield(vec![next])];
            let [leave, again] = arms.map(|exit| Region { insts: Vec::new(), exit });
            folder.branch(done, leave, again)
        });
        self.folder.push(Inst::Loop { label, carried: vec![index], initial: vec![zero], body });
    }

    fn block(&mut self, frame: &mut Frame, block: &[Statement]) -> Flow {
        self.statements += block.len();
        if self.statements > STATEMENT_LIMIT {
            return Err(Exit::Unreachable);
        }
        block.iter().try_for_each(|statement| self.statement(frame, statement))
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Statement) -> Flow {
        match statement {
            Statement::Let(value, expression) => frame.values[*value] = Some(self.expression(frame, *expression)),
            Statement::Store(local, operand) => frame.state[local.index()] = self.operand(frame, *operand),
            Statement::StoreElement { array, index, value } => {
                let [index, value] = [index, value].map(|operand| self.operand(frame, *operand));
                self.folder.push(Inst::Store { array: frame.arrays[*array], index, value });
            }
            Statement::Call { callee, arguments, array_arguments, results, array_results } => {
                let arguments = self.operands(frame, arguments);
                let nodes = self.call(frame, *callee, arguments, [array_arguments, array_results])?;
                results.iter().zip(nodes).for_each(|(&value, node)| frame.values[value] = Some(node));
            }
            Statement::If { condition, then, otherwise } => self.branch(frame, *condition, [then, otherwise])?,
            Statement::Loop { body, step, bound, fault, may_be_endless } => {
                let outside = self.meter;
                let charges = self.meter.enter(*bound, fault.filter(|_| self.is_stage), *may_be_endless);
                let flow = self.build_loop(frame, body, step, charges);
                self.meter = outside;
                flow?
            }
            Statement::Break => return Err(frame.leave_loop(|open| open.on_break)),
            Statement::Continue => return Err(frame.leave_loop(|open| open.on_continue)),
            Statement::Return(results) => {
                let mut arguments = self.operands(frame, results);
                arguments.push(*frame.budget());
                return Err(Exit::Jump(frame.on_return, arguments));
            }
            Statement::Check(condition, fault) => {
                let condition = self.operand(frame, *condition);
                if self.folder.graph.literal(condition) != Some(true.into()) {
                    self.folder.push(Inst::Check(condition, *fault));
                }
            }
            Statement::Discard => self.folder.push(Inst::Discard),
            Statement::Print(format, arguments) => {
                let arguments = self.operands(frame, arguments);
                self.folder.push(Inst::Print(*format, arguments));
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        frame: &mut Frame,
        function: FunctionId,
        arguments: Vec<Node>,
        arrays: [&Vec<ArrayId>; 2],
    ) -> Result<Vec<Node>, Exit> {
        let callee = &self.options.module.functions[function];
        let [from, to] = arrays.map(|arrays| arrays.iter().map(|&array| frame.arrays[array]).collect::<Vec<_>>());
        if callee.body.is_none() || !self.is_stage {
            let results: Vec<_> = callee.signature.results.iter().map(|&ty| self.folder.node(ty, Op::Result)).collect();
            self.folder.push(Inst::Call { function, arguments, arrays: [from, to].concat(), results: results.clone() });
            return Ok(results);
        }
        if let Linkage::Library(routine) = callee.linkage
            && routine.resources() > 0
        {
            return Ok(self.call_routine(function, routine, &arguments));
        }
        let mut results = yielded(self.inline(function, arguments, *frame.budget(), &from, &to))?;
        *frame.budget() = results.pop().expect("a call yields the budget last");
        Ok(results)
    }

    fn branch(&mut self, frame: &mut Frame, condition: Operand, arms: [&mir::Block; 2]) -> Flow {
        let condition = self.operand(frame, condition);
        if let Some(literal) = self.folder.graph.literal(condition) {
            return self.block(frame, arms[usize::from(literal.bits() == 0)]);
        }
        let before = std::mem::take(&mut frame.state);
        let [then, otherwise] = arms.map(|arm| {
            frame.state = before.clone();
            Folder::region(self, |builder| {
                builder.block(frame, arm).err().unwrap_or_else(|| Exit::Yield(std::mem::take(&mut frame.state)))
            })
        });
        frame.state = before;
        frame.state = yielded(self.folder.branch(condition, then, otherwise))?;
        Ok(())
    }

    fn build_loop(&mut self, frame: &mut Frame, body: &mir::Block, step: &mir::Block, charges: Charges) -> Flow {
        if let Some(charge) = charges.on_entry {
            self.charge(frame, charge);
        }
        let mut changing = vec![frame.state.len() - 1];
        for statement in mir::statements(body).chain(mir::statements(step)) {
            if let Statement::Store(local, _) = statement {
                changing.push(local.index());
            }
        }
        changing.sort_unstable();
        changing.dedup();

        let (on_break, on_continue, first) = (self.label(), self.label(), self.next_node());
        let initial = frame.pick(&changing);
        let carried = self.folder.results_like(&initial);
        frame.put(&changing, &carried);
        frame.loops.push(OpenLoop { on_break, on_continue, changing: changing.clone() });
        let region = Folder::region(self, |builder| {
            if let Some(charge) = charges.each_time {
                builder.charge(frame, charge);
            }
            let first = builder.next_node();
            let iteration = Folder::region(builder, |builder| {
                builder.block(frame, body).err().unwrap_or_else(|| frame.leave_loop(|open| open.on_continue))
            });
            let flow = yielded(builder.folder.scope(on_continue, iteration, first)).and_then(|state| {
                frame.put(&changing, &state);
                builder.block(frame, step)
            });
            flow.err().unwrap_or_else(|| Exit::Yield(frame.pick(&changing)))
        });
        frame.loops.pop();

        let mut exit = self.folder.bind_label(on_break, &region, first);
        if let Exit::Yield(after) = &mut exit {
            keep_unchanged(after, &region, on_break, &carried, &initial);
        }
        self.folder.push(Inst::Loop { label: on_break, carried, initial, body: region });
        frame.put(&changing, &yielded(exit)?);
        Ok(())
    }

    fn charge(&mut self, frame: &mut Frame, Charge { iterations, fault }: Charge) {
        let cost = self.folder.constant(i32::try_from(iterations).unwrap_or(i32::MAX));
        let left = self.folder.binary(BinaryOp::Subtract, *frame.budget(), cost);
        let overdrawn = self.folder.constant(-1);
        let enough = self.folder.compare(Comparison::Greater, left, overdrawn);
        self.folder.push(Inst::Check(enough, fault));
        self.folder.push(Inst::Poll);
        *frame.budget() = left;
    }

    fn operand(&mut self, frame: &Frame, operand: Operand) -> Node {
        match operand {
            Operand::Value(value) => frame.values[value].expect("MIR defines a value before it uses it"),
            Operand::Constant(literal) => self.folder.constant(literal),
        }
    }

    fn operands(&mut self, frame: &Frame, operands: &[Operand]) -> Vec<Node> {
        operands.iter().map(|&operand| self.operand(frame, operand)).collect()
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
            Expression::Element(array, index) => {
                let (array, index) = (frame.arrays[array], node(index));
                self.folder.node(self.folder.graph.arrays[array].element, Op::Element(array, index))
            }
            Expression::Read(memory, index) => {
                let index = node(index);
                self.read(frame, memory, index)
            }
            Expression::Halves { resource, index, pitch, half } => {
                let [resource, index, pitch] = [resource, index, pitch].map(node);
                self.for_resource(resource, |folder, id| folder.halves(id, index, pitch, half))
            }
            Expression::ResourceState(resource, word) => {
                let ([resource, word], states) = ([resource, word].map(node), self.options.resource_states);
                self.for_resource(resource, |folder, id| {
                    folder.pick(word, states[id].len(), |folder, word| folder.constant(states[id][word]))
                })
            }
            Expression::Derivative(axis, a) => match node(a) {
                a if self.options.has_quads => self.folder.node(Scalar::F32, Op::Derivative(axis, a)),
                _ => self.folder.zero(Scalar::F32),
            },
        }
    }

    fn read(&mut self, frame: &Frame, memory: Memory, index: Node) -> Node {
        match (memory, self.folder.graph.literal(index).map(|literal| literal.bits() as usize)) {
            (Memory::Constants, Some(index)) => {
                self.folder.constant(self.options.module.constants.get(index).copied().unwrap_or(0))
            }
            (Memory::Constants, None) => self.folder.read(Source::Constants, index),
            (Memory::Uniforms, Some(index)) if index < self.options.uniform_words => {
                self.folder.node(Scalar::U32, Op::Uniform(index as u32))
            }
            (Memory::Uniforms, _) => self.folder.read(Source::Uniforms, index),
            (Memory::Resource(resource), _) => {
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

/// Where a loop turned out not to change a value, the code after it may use the one from before.
fn keep_unchanged(after: &mut [Node], body: &Region, label: Label, carried: &[Node], initial: &[Node]) {
    for position in 0..after.len() {
        let repeats_another = matches!(&body.exit, Exit::Yield(next) if next[position] != carried[position]);
        let leaves_with_another = body.any_region(&mut |region| {
            matches!(&region.exit, Exit::Jump(target, values) if *target == label && values[position] != carried[position])
        });
        if !repeats_another && !leaves_with_another {
            after[position] = initial[position];
        }
    }
}
