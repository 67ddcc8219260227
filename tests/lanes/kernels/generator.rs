//! Makes a random compute shader: its functions, arithmetic and control flow. Every value is a `U32`.

use super::memory::Columns;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::{FileId, Span};
use qlpipe_mir::*;

/// A shader, and a dispatch of it.
pub struct Kernel {
    pub shader: Shader,
    pub workgroups: [u32; 3],
    pub budget: u32,
    pub buffers: Vec<Vec<u8>>,
}

const SIZES: [[u32; 3]; 12] = [
    [64, 1, 1],
    [8, 8, 1],
    [1, 1, 1],
    [70, 1, 1],
    [16, 5, 1],
    [4, 4, 4],
    [5, 3, 2],
    [1, 32, 2],
    [128, 1, 1],
    [12, 2, 3],
    [2, 1, 9],
    [32, 3, 1],
];
const ARRAY: Array = Array { element: Scalar::U32, len: 5 };
/// Every function takes these first.
const INPUTS: [ComputeInput; 13] = {
    use ComputeInput::*;
    [
        LocalIndex,
        GlobalId(0),
        GlobalId(1),
        GlobalId(2),
        LocalId(0),
        LocalId(1),
        LocalId(2),
        WorkgroupId(0),
        WorkgroupId(1),
        WorkgroupId(2),
        WorkgroupCount(0),
        WorkgroupCount(1),
        WorkgroupCount(2),
    ]
};

pub fn number(value: u32) -> Operand {
    Operand::Constant(value.into())
}

/// What a statement may do where it stands.
#[derive(Clone, Copy)]
pub struct Context {
    pub depth: u32,
    /// Whether all invocations that have not returned get here together, so that there can be a barrier.
    pub is_uniform: bool,
    /// Whether each invocation gets here at most once.
    pub runs_once: bool,
    /// How many of the innermost loops and switches it may leave.
    breakable: u32,
    may_continue: bool,
    may_return: bool,
}

impl Context {
    fn within_construct(self) -> Self {
        Self { breakable: if self.is_uniform { 0 } else { self.breakable + 1 }, ..self }
    }
}

pub struct Generator {
    pub random: fastrand::Rng,
    pub module: Module,
    pub size: [u32; 3],
    pub workgroups: [u32; 3],
    pub columns: Columns,
    pub body: Body,
    /// The values that are in scope.
    pub visible: Vec<Operand>,
    /// The functions made so far, and whether each must be called uniformly.
    callees: Vec<(FunctionId, bool)>,
    is_entry: bool,
    has_subgroups: bool,
}

impl Kernel {
    pub fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = SIZES[seed as usize % SIZES.len()];
        let workgroups = random.choice([[2, 2, 1], [4, 1, 1], [1, 2, 2]]).unwrap();
        let (globals, global_arrays) = ([Scalar::U32; 3].into_iter().collect(), [ARRAY].into_iter().collect());
        let module = Module { globals, global_arrays, ..Module::default() };
        let (columns, body, visible, callees) = Default::default();
        let has_subgroups = seed % 5 < 2;
        let mut generator = Generator {
            random,
            module,
            size,
            workgroups,
            columns,
            body,
            visible,
            callees,
            is_entry: false,
            has_subgroups,
        };
        for is_uniform in [false, true] {
            let callee = generator.function(is_uniform);
            generator.callees.push((callee, is_uniform));
        }
        generator.is_entry = true;
        let function = generator.function(true);
        let (buffers, workgroup_bytes) = (generator.buffers(), generator.workgroup_bytes());
        let Generator { mut random, mut module, .. } = generator;
        module.price_loops(Execution::Vector);
        let stage = ComputeStage { function, inputs: INPUTS.into(), workgroup_size: size, workgroup_bytes };
        // A lane that faults changes what the rest of its subgroup reads, and so which of them fault.
        let budget = if random.u32(..4) == 0 && !has_subgroups {
            random.u32(20..400) * stage.budget_divisor(&module)
        } else {
            1 << 30
        };
        let declare =
            |_| Buffer { name: "bytes".into(), element: Type::Scalar(Scalar::U8), stages: Stages::ALL, span: span(0) };
        let shader = Shader {
            module,
            buffers: buffers.iter().map(declare).collect(),
            compute: Some(stage),
            ..Shader::default()
        };
        Self { shader, workgroups, budget, buffers }
    }
}

fn span(start: u32) -> Span {
    Span { file: FileId::from_index(0), start, end: start }
}

impl Generator {
    pub fn push(&mut self, statement: Statement) {
        self.body.block.push(statement);
    }

    pub fn define(&mut self, ty: Scalar, statement: impl FnOnce(Value) -> Statement) -> Operand {
        let value = self.body.values.push(ty);
        self.push(statement(value));
        Operand::Value(value)
    }

    pub fn compute(&mut self, ty: Scalar, expression: Expression) -> Operand {
        self.define(ty, |value| Statement::Let(value, expression))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        self.compute(Scalar::U32, Expression::Binary(op, a, b))
    }

    /// `a * factor + b`
    pub fn scaled(&mut self, a: Operand, factor: u32, b: Operand) -> Operand {
        let product = self.binary(BinaryOp::Multiply, a, number(factor));
        self.binary(BinaryOp::Add, product, b)
    }

    pub fn input(&self, input: ComputeInput) -> Operand {
        Operand::Value(self.body.parameters[INPUTS.iter().position(|&own| own == input).unwrap()])
    }

    pub fn any(&mut self) -> Operand {
        match self.random.u32(..6) {
            0 => number(self.random.u32(..9)),
            1 => {
                let local = self.local();
                self.compute(Scalar::U32, Expression::Load(local))
            }
            2 => self.visible[self.visible.len() - 1],
            _ => self.visible[self.random.usize(..self.visible.len())],
        }
    }

    pub fn below(&mut self, end: u32) -> Operand {
        let value = self.any();
        self.binary(BinaryOp::Remainder, value, number(end))
    }

    /// A number below `end` that a whole workgroup agrees on, though a compiler may not see that it does.
    fn uniform_below(&mut self, end: u32) -> Operand {
        let (axis, addend) = (self.random.u8(..3), number(self.random.u32(..9)));
        let mut value = self.binary(BinaryOp::Add, self.input(ComputeInput::WorkgroupId(axis)), addend);
        if self.random.bool() {
            let zero = self.binary(BinaryOp::ShiftRight, self.input(ComputeInput::LocalIndex), number(20));
            value = self.binary(BinaryOp::Add, value, zero);
        }
        self.binary(BinaryOp::Remainder, value, number(end))
    }

    fn less(&mut self, a: Operand, b: Operand) -> Operand {
        self.compute(Scalar::Bool, Expression::Compare(Comparison::Less, a, b))
    }

    fn local(&mut self) -> Local {
        Local::from_index(self.random.usize(..3))
    }

    /// Makes a value part of the hash in the first global, which the entry point stores.
    pub fn note(&mut self, value: Operand) {
        let hash = GlobalId::from_index(0);
        let old = self.compute(Scalar::U32, Expression::Global(hash));
        let new = self.scaled(old, 16_777_619, value);
        self.push(Statement::SetGlobal(hash, new));
        self.visible.push(value);
    }

    /// Its arrays are, in order: a reference, a parameter, a global and a result. An entry point has its own instead.
    fn function(&mut self, is_uniform: bool) -> FunctionId {
        let parameters = vec![Scalar::U32; INPUTS.len() + usize::from(!self.is_entry)];
        self.body.parameters = parameters.iter().map(|&ty| self.body.values.push(ty)).collect();
        self.visible = self.body.parameters.iter().map(|&value| Operand::Value(value)).collect();
        self.body.locals = [Scalar::U32; 3].into_iter().collect();
        self.body.locals.handles().for_each(|local| self.push(Statement::Store(local, number(7))));
        let [reference, parameter, global, result] = [(); 4].map(|()| self.body.arrays.push(ARRAY));
        self.body.global_arrays.push((global, GlobalArrayId::from_index(0)));
        let own = if self.is_entry { &[result, reference, parameter][..] } else { &[result] };
        for (&array, index) in own.iter().flat_map(|array| (0..ARRAY.len).map(move |index| (array, index))) {
            self.push(Statement::StoreElement { array, index: number(index), value: number(index) });
        }
        if !self.is_entry {
            (self.body.array_references, self.body.array_parameters) = (vec![reference], vec![parameter]);
            self.body.array_results = vec![result];
        }
        // Invocations that return from a callee would go on to other barriers than the rest.
        let (runs_once, may_return) = (self.is_entry, self.is_entry || !is_uniform);
        let context = Context { depth: 0, is_uniform, runs_once, breakable: 0, may_continue: false, may_return };
        (0..if self.is_entry { 12 } else { 4 }).for_each(|_| self.statement(context));
        self.leave();
        let signature = Signature { parameters, results: vec![Scalar::U32; usize::from(!self.is_entry)] };
        let body = Some(std::mem::take(&mut self.body));
        self.module.functions.push(Function {
            name: "f".into(),
            span: span(0),
            linkage: Linkage::Internal,
            signature,
            body,
        })
    }

    fn leave(&mut self) {
        let value = self.any();
        if !self.is_entry {
            return self.push(Statement::Return(vec![value]));
        }
        self.note(value);
        let hash = self.compute(Scalar::U32, Expression::Global(GlobalId::from_index(0)));
        self.store_result(hash);
        self.push(Statement::Return(Vec::new()));
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let (outer, visible) = (std::mem::take(&mut self.body.block), self.visible.len());
        fill(self);
        self.visible.truncate(visible);
        std::mem::replace(&mut self.body.block, outer)
    }

    fn statements(&mut self, context: Context) {
        (0..self.random.u32(1..4)).for_each(|_| self.statement(Context { depth: context.depth + 1, ..context }));
    }

    /// The context within a construct that is uniform or not, and a number below `end` to control it with.
    fn control(&mut self, context: Context, end: u32) -> (Context, Operand) {
        let is_uniform = self.random.bool();
        let value = if is_uniform { self.uniform_below(end) } else { self.below(end) };
        (Context { is_uniform: is_uniform && context.is_uniform, ..context }, value)
    }

    fn statement(&mut self, context: Context) {
        use BinaryOp::*;
        match self.random.u32(..if context.depth < 3 { 20 } else { 14 }) {
            choice @ (0 | 1) => {
                let (a, mut b) = (self.any(), self.any());
                if choice == 1 && self.has_subgroups {
                    let lane = self.random.u8(..4);
                    b = self.compute(Scalar::U32, Expression::Broadcast(lane, b));
                }
                let op = self.random.choice([Add, Subtract, Multiply, Xor, ShiftLeft, Min]).unwrap();
                let (local, value) = (self.local(), self.binary(op, a, b));
                self.push(Statement::Store(local, value));
                self.note(value);
            }
            2 => {
                let (global, value) = (GlobalId::from_index(self.random.usize(1..3)), self.any());
                let old = self.compute(Scalar::U32, Expression::Global(global));
                self.push(Statement::SetGlobal(global, value));
                self.note(old);
            }
            3 | 4 => {
                let [array, read] = [(); 2].map(|()| ArrayId::from_index(self.random.usize(..4)));
                let (index, value, at) = (self.below(ARRAY.len), self.any(), self.below(ARRAY.len));
                self.push(Statement::StoreElement { array, index, value });
                let element = self.compute(Scalar::U32, Expression::Element(read, at));
                self.note(element);
            }
            5 => self.call(context),
            6 => self.jump(context),
            7..14 => self.access(context),
            14 | 15 => {
                let (inner, value) = self.control(context, 3);
                let condition = self.less(number(0), value);
                let [then, otherwise] = [(); 2].map(|()| self.block(|this| this.statements(inner)));
                self.push(Statement::If { condition, then, otherwise });
            }
            16 => self.switch(context),
            _ => self.counted_loop(context),
        }
    }

    fn jump(&mut self, context: Context) {
        let (value, choice) = (self.below(5), self.random.u32(..4));
        let condition = self.less(value, number(1));
        let then = self.block(|this| match choice {
            1 if context.breakable > 1 => this.push(Statement::BreakOuter(context.breakable - 1)),
            0 | 1 if context.breakable > 0 => this.push(Statement::Break),
            2 if context.may_continue => this.push(Statement::Continue),
            _ if context.may_return => this.leave(),
            _ => {}
        });
        self.push(Statement::If { condition, then, otherwise: Vec::new() });
    }

    fn call(&mut self, context: Context) {
        let allowed = self.callees.iter().filter(|(_, is_uniform)| context.is_uniform || !is_uniform);
        let Some(callee) = self.random.choice(allowed.map(|callee| callee.0).collect::<Vec<_>>()) else { return };
        let arguments = INPUTS.map(|input| self.input(input)).into_iter().chain([self.any()]).collect();
        let mut arrays = [0, 1, 2, 3].map(ArrayId::from_index);
        self.random.shuffle(&mut arrays);
        let [array_references, array_arguments, array_results] =
            [0, 1, self.random.usize(1..3)].map(|at| vec![arrays[at]]);
        let result = self.define(Scalar::U32, |result| Statement::Call {
            callee,
            arguments,
            array_arguments,
            array_references,
            results: vec![result],
            array_results,
        });
        self.note(result);
    }

    fn switch(&mut self, context: Context) {
        let (inner, selector) = self.control(context, 7);
        let inner = inner.within_construct();
        let (default, mut values) = (self.random.usize(..4), Vec::from_iter((0..7u32).map(Literal::from)));
        self.random.shuffle(&mut values);
        let mut case = |position: usize| {
            let values = values.split_off(values.len() - self.random.usize(..3));
            let body = self.block(|this| {
                this.statements(inner);
                if this.random.u32(..3) > 0 {
                    this.push(Statement::Break);
                }
            });
            Case { values, is_default: position == default, body }
        };
        let cases = (0..3).map(&mut case).collect();
        self.push(Statement::Switch { selector, cases });
    }

    /// A loop whose first local steps on evenly, so that an address made from it keeps its stride.
    fn counted_loop(&mut self, context: Context) {
        let (inner, end) = self.control(context, 4);
        let inner = Context { runs_once: false, may_continue: !inner.is_uniform, ..inner.within_construct() };
        let [counter, cursor] = [(); 2].map(|()| self.body.locals.push(Scalar::U32));
        self.push(Statement::Store(counter, number(0)));
        self.push(Statement::Store(cursor, self.input(ComputeInput::GlobalId(0))));
        let body = self.block(|this| {
            let [count, cursor] = [counter, cursor].map(|local| this.compute(Scalar::U32, Expression::Load(local)));
            let condition = this.less(count, end);
            this.push(Statement::If { condition, then: Vec::new(), otherwise: vec![Statement::Break] });
            this.visible.extend([count, cursor]);
            this.statements(inner);
        });
        let step = self.block(|this| {
            for (local, step) in [(counter, 1), (cursor, 24)] {
                let old = this.compute(Scalar::U32, Expression::Load(local));
                let new = this.binary(BinaryOp::Add, old, number(step));
                this.push(Statement::Store(local, new));
            }
        });
        let fault = Fault { kind: FaultKind::LoopBudgetExhausted, span: span(self.module.faults.len() as u32) };
        let bound = (self.random.u32(..4) == 0).then_some(3);
        let budget =
            Some(LoopBudget { fault: self.module.faults.push(fault), may_be_endless: bound.is_none(), cost: 1 });
        self.push(Statement::Loop { body, step, bound, budget });
    }
}
