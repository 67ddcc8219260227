//! The state of a run of `N` lanes in lockstep, and the effect of each statement on it.

use super::{Error, Host, Interpreter, Lane, Outcome, Returned};
use crate::arena::Handle;
use crate::{
    ArrayId, Axis, BinaryOp, Body, Charge, Charges, Expression, Fault, FaultId, Function, FunctionId, Linkage, Literal,
    Local, Memory, Meter, Operand, ResourceId, Statement, Value, eval,
};

/// How many scalars of each lane the open calls may hold: more than a native stack of 8 MiB does.
const STACK_CELLS: usize = 1 << 24;
/// What a call costs beyond its own storage, so that one with none cannot nest for ever.
const FRAME_OVERHEAD: usize = 32;

/// A set of lanes, with lane `i` as bit `i`.
type Mask = u8;

fn lanes(mask: Mask) -> impl Iterator<Item = usize> {
    (0..4).filter(move |lane| mask >> lane & 1 == 1)
}

/// Work that is still to be done, innermost last.
enum Task<'a> {
    /// The rest of a block.
    Run(&'a [Statement]),
    /// The second branch of an `If`, for the lanes that wait for it.
    Otherwise(&'a [Statement], Mask),
    /// The lanes that came out of the first branch, and wait for those in the second.
    Join(Mask),
    /// The start of the innermost loop's body.
    Iterate,
    /// The start of its step.
    Step,
    /// The end of a call, with the caller's storage for what it returns.
    Leave(&'a [Value], &'a [ArrayId]),
}

struct Loop<'a> {
    body: &'a [Statement],
    step: &'a [Statement],
    each_time: Option<Charge>,
    /// The meter as it was before the loop.
    outside: Meter,
    broken: Mask,
    continued: Mask,
}

/// One open call. Its values, locals, results and arrays lie in that order in [`Machine::cells`].
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    body: &'a Body,
    base: usize,
    /// Where the starts of its arrays are listed in [`Machine::array_starts`].
    arrays: usize,
    entered: Mask,
}

impl Frame<'_> {
    fn value(&self, value: Value) -> usize {
        self.base + value.index()
    }

    fn local(&self, local: Local) -> usize {
        self.base + self.body.values.len() + local.index()
    }

    fn result(&self, index: usize) -> usize {
        self.base + self.body.values.len() + self.body.locals.len() + index
    }
}

pub(super) struct Machine<'a, const N: usize> {
    setting: Interpreter<'a>,
    host: &'a mut dyn Host,
    cells: Vec<[u64; N]>,
    array_starts: Vec<usize>,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    loops: Vec<Loop<'a>>,
    tasks: Vec<Task<'a>>,
    /// The lanes that run the next statement.
    active: Mask,
    helpers: Mask,
    /// The lanes that faulted, or would have if they were not helpers.
    stopped: Mask,
    faults: [Option<Fault>; N],
    budgets: [u64; N],
    lone_draws: [u32; N],
    meter: Meter,
    pub(super) steps_left: u64,
}

impl<'a, const N: usize> Machine<'a, N> {
    pub(super) fn new(
        setting: Interpreter<'a>,
        function: FunctionId,
        inputs: [Lane<'_>; N],
        host: &'a mut dyn Host,
    ) -> Result<Self, Error> {
        let function = &setting.module.functions[function];
        let body = function.body.as_ref().filter(|body| body.array_parameters.is_empty());
        let body = body.expect("an entry point has a body and takes only scalars");
        let all = (1 << N) - 1;
        let mut machine = Self {
            setting,
            host,
            cells: Vec::new(),
            array_starts: Vec::new(),
            frame: Frame { function, body, base: 0, arrays: 0, entered: all },
            callers: Vec::new(),
            loops: Vec::new(),
            tasks: vec![Task::Run(&body.block)],
            active: all,
            helpers: 0,
            stopped: 0,
            faults: [None; N],
            budgets: [setting.loop_budget.unwrap_or(u64::MAX); N],
            lone_draws: [0; N],
            meter: Meter::default(),
            steps_left: setting.step_limit.unwrap_or(u64::MAX),
        };
        machine.frame = machine.allocate(function, body)?;
        for (lane, input) in inputs.iter().enumerate() {
            let types = input.arguments.iter().map(|argument| argument.ty());
            assert!(types.eq(function.signature.parameters.iter().copied()), "wrong arguments for `{}`", function.name);
            machine.helpers |= Mask::from(input.helper) << lane;
            for (&parameter, argument) in body.parameters.iter().zip(input.arguments) {
                machine.cells[machine.frame.value(parameter)][lane] = argument.bits();
            }
        }
        Ok(machine)
    }

    pub(super) fn outcome(&self, lane: usize) -> Outcome {
        match self.faults[lane] {
            Some(fault) => Outcome::Faulted(fault),
            None if self.helpers >> lane & 1 == 1 => Outcome::Helper,
            None => Outcome::Returned(self.returned(lane).scalars),
        }
    }

    pub(super) fn returned(&self, lane: usize) -> Returned {
        let Frame { function, body, .. } = self.frame;
        let scalar = |(index, &ty)| Literal::from_bits(ty, self.cells[self.frame.result(index)][lane]);
        let array = |&array: &ArrayId| {
            let element = |cell: usize| Literal::from_bits(body.arrays[array].element, self.cells[cell][lane]);
            self.array(self.frame, array).map(element).collect()
        };
        Returned {
            scalars: function.signature.results.iter().enumerate().map(scalar).collect(),
            arrays: body.array_results.iter().map(array).collect(),
        }
    }

    pub(super) fn run(&mut self) -> Result<(), Error> {
        while let Some(task) = self.tasks.pop() {
            self.spend(1)?;
            match task {
                Task::Run([first, rest @ ..]) if self.active != 0 => {
                    self.tasks.push(Task::Run(rest));
                    self.statement(first)?;
                }
                Task::Run(_) => {}
                Task::Otherwise(block, waiting) => {
                    self.tasks.extend([Task::Join(self.active), Task::Run(block)]);
                    self.active = waiting;
                }
                Task::Join(waiting) => self.active |= waiting,
                Task::Iterate => self.iterate(),
                Task::Step => {
                    let innermost = self.innermost();
                    let (step, continued) = (innermost.step, std::mem::take(&mut innermost.continued));
                    self.active |= continued;
                    self.tasks.extend([Task::Iterate, Task::Run(step)]);
                }
                Task::Leave(results, arrays) => self.leave(results, arrays),
            }
        }
        Ok(())
    }

    fn spend(&mut self, steps: u64) -> Result<(), Error> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Error::StepLimit(self.frame.function.span))?;
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), Error> {
        match statement {
            Statement::Let(value, expression) => {
                for lane in lanes(self.active) {
                    self.cells[self.frame.value(*value)][lane] = self.expression(*expression, lane);
                }
            }
            Statement::Store(local, value) => self.store(self.frame.local(*local), *value),
            Statement::StoreElement { array, index, value } => {
                for lane in lanes(self.active) {
                    if let Some(cell) = self.element(*array, *index, lane) {
                        self.cells[cell][lane] = self.operand(*value, lane).bits();
                    }
                }
            }
            Statement::Call { callee, arguments, array_arguments, results, array_results } => {
                let callee = *callee;
                let function = &self.setting.module.functions[callee];
                let Some(body) = &function.body else { return self.call_host(function, arguments, results) };
                self.tasks.extend([Task::Leave(results, array_results), Task::Run(&body.block)]);
                self.enter(function, body, arguments, array_arguments)?;
            }
            Statement::If { condition, then, otherwise } => {
                let taken = self.holds(*condition);
                self.tasks.extend([Task::Otherwise(otherwise, self.active & !taken), Task::Run(then)]);
                self.active = taken;
            }
            Statement::Loop { body, step, bound, fault, may_be_endless } => {
                let outside = self.meter;
                let Charges { on_entry, each_time } = self.meter.enter(*bound, *fault, *may_be_endless);
                on_entry.into_iter().for_each(|charge| self.draw(charge));
                self.loops.push(Loop { body, step, each_time, outside, broken: 0, continued: 0 });
                self.tasks.push(Task::Iterate);
            }
            Statement::Break => self.innermost().broken |= std::mem::take(&mut self.active),
            Statement::Continue => self.innermost().continued |= std::mem::take(&mut self.active),
            Statement::Return(results) => {
                for (index, &result) in results.iter().enumerate() {
                    self.store(self.frame.result(index), result);
                }
                self.active = 0;
            }
            Statement::Check(condition, fault) => self.stop(self.active & !self.holds(*condition), *fault),
            Statement::Discard => self.helpers |= self.active,
            Statement::Print(format, arguments) => {
                for lane in lanes(self.active & !self.helpers) {
                    let line = self.setting.module.formats[*format].line(&self.operands(arguments, lane));
                    self.spend((8 * arguments.len() + line.len() / 16) as u64)?;
                    self.host.print(lane, line);
                }
            }
        }
        Ok(())
    }

    fn innermost(&mut self) -> &mut Loop<'a> {
        self.loops.last_mut().expect("a loop is open")
    }

    fn iterate(&mut self) {
        let Loop { body, each_time, outside, broken, .. } = *self.innermost();
        if let Some(charge) = each_time {
            self.draw(charge);
        }
        if self.active == 0 {
            (self.active, self.meter) = (broken, outside);
            self.loops.pop();
        } else {
            self.tasks.extend([Task::Step, Task::Run(body)]);
        }
    }

    fn draw(&mut self, Charge { iterations, fault }: Charge) {
        for lane in lanes(self.active) {
            match self.budgets[lane].checked_sub(iterations.into()) {
                Some(left) => self.budgets[lane] = left,
                None => self.stop(1 << lane, fault),
            }
        }
        if self.active & !self.helpers == 0 {
            for lane in lanes(self.active) {
                self.lone_draws[lane] += 1;
                self.stop(Mask::from(self.lone_draws[lane] > crate::LONE_HELPER_DRAWS) << lane, fault);
            }
        }
    }

    fn stop(&mut self, failed: Mask, fault: FaultId) {
        for lane in lanes(failed & !self.helpers) {
            self.faults[lane] = Some(self.setting.module.faults[fault]);
        }
        self.stopped |= failed;
        self.active &= !failed;
    }

    fn allocate(&mut self, function: &'a Function, body: &'a Body) -> Result<Frame<'a>, Error> {
        let frame =
            Frame { function, body, base: self.cells.len(), arrays: self.array_starts.len(), entered: self.active };
        let mut end = frame.result(function.signature.results.len());
        for array in body.arrays.values() {
            self.array_starts.push(end);
            end += array.len as usize;
        }
        if end + FRAME_OVERHEAD * self.callers.len() > STACK_CELLS {
            return Err(Error::StackExhausted(function.span));
        }
        // Clearing a large frame takes time, which a step limit has to bound as well.
        self.spend((end - frame.base) as u64 / 64)?;
        self.cells.resize(end, [0; N]);
        Ok(frame)
    }

    fn enter(
        &mut self,
        function: &'a Function,
        body: &'a Body,
        scalars: &[Operand],
        arrays: &[ArrayId],
    ) -> Result<(), Error> {
        let callee = self.allocate(function, body)?;
        for (&parameter, &argument) in body.parameters.iter().zip(scalars) {
            self.store(callee.value(parameter), argument);
        }
        for (&parameter, &argument) in body.array_parameters.iter().zip(arrays) {
            self.copy(self.array(callee, parameter).start, self.array(self.frame, argument));
        }
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        Ok(())
    }

    fn leave(&mut self, results: &[Value], arrays: &[ArrayId]) {
        let callee = std::mem::replace(&mut self.frame, self.callers.pop().expect("a call is open"));
        self.active = callee.entered & !self.stopped;
        for (index, &result) in results.iter().enumerate() {
            self.copy(self.frame.value(result), callee.result(index)..callee.result(index + 1));
        }
        for (&to, &from) in arrays.iter().zip(&callee.body.array_results) {
            self.copy(self.array(self.frame, to).start, self.array(callee, from));
        }
        self.cells.truncate(callee.base);
        self.array_starts.truncate(callee.arrays);
    }

    fn call_host(&mut self, function: &Function, arguments: &[Operand], results: &[Value]) -> Result<(), Error> {
        let skipped = if function.linkage == (Linkage::Import { pure: true }) { 0 } else { self.helpers };
        for lane in lanes(self.active) {
            let mut bits = 0;
            if skipped >> lane & 1 == 0 {
                let failed = |reason| Error::Host(function.span, reason);
                let arguments: Vec<_> = arguments.iter().map(|&it| self.operand(it, lane).canonical()).collect();
                let result = self.host.call(function, &arguments).map_err(failed)?;
                if result.map(Literal::ty) != function.signature.results.first().copied() {
                    return Err(failed(format!("the host's `{}` returned another type than declared", function.name)));
                }
                bits = result.map_or(0, Literal::bits);
            }
            if let [result] = *results {
                self.cells[self.frame.value(result)][lane] = bits;
            }
        }
        Ok(())
    }

    fn array(&self, frame: Frame<'_>, array: ArrayId) -> std::ops::Range<usize> {
        let start = self.array_starts[frame.arrays + array.index()];
        start..start + frame.body.arrays[array].len as usize
    }

    /// The cell of an element, unless it is out of range.
    fn element(&self, array: ArrayId, index: Operand, lane: usize) -> Option<usize> {
        self.array(self.frame, array).nth(self.operand(index, lane).bits() as usize)
    }

    fn store(&mut self, cell: usize, value: Operand) {
        for lane in lanes(self.active) {
            self.cells[cell][lane] = self.operand(value, lane).bits();
        }
    }

    fn copy(&mut self, to: usize, from: std::ops::Range<usize>) {
        if self.active == (1 << N) - 1 {
            return self.cells.copy_within(from, to);
        }
        for (offset, cell) in from.enumerate() {
            for lane in lanes(self.active) {
                self.cells[to + offset][lane] = self.cells[cell][lane];
            }
        }
    }

    fn operand(&self, operand: Operand, lane: usize) -> Literal {
        match operand {
            Operand::Constant(literal) => literal,
            Operand::Value(value) => {
                Literal::from_bits(self.frame.body.values[value], self.cells[self.frame.value(value)][lane])
            }
        }
    }

    fn operands(&self, operands: &[Operand], lane: usize) -> Vec<Literal> {
        operands.iter().map(|&operand| self.operand(operand, lane)).collect()
    }

    /// The active lanes in which a condition is true.
    fn holds(&self, condition: Operand) -> Mask {
        lanes(self.active).map(|lane| (self.operand(condition, lane).bits() as Mask) << lane).sum()
    }

    fn expression(&mut self, expression: Expression, lane: usize) -> u64 {
        let get = |operand| self.operand(operand, lane);
        let word = |words: &[u32], index| words.get(get(index).bits() as usize).map_or(0, |&word| word.into());
        let resource = |operand| ResourceId::from_index(get(operand).bits() as usize);
        match expression {
            Expression::Unary(op, a) => eval::unary(op, get(a)).bits(),
            Expression::Binary(op, a, b) => eval::binary(op, get(a), get(b)).bits(),
            Expression::Compare(comparison, a, b) => eval::compare(comparison, get(a), get(b)).into(),
            Expression::Select(condition, a, b) => get(if get(condition).bits() == 1 { a } else { b }).bits(),
            Expression::Convert(a, to) => eval::convert(get(a), to).bits(),
            Expression::Bitcast(a, _) => get(a).bits(),
            Expression::Load(local) => self.cells[self.frame.local(local)][lane],
            Expression::Element(array, index) => {
                self.element(array, index, lane).map_or(0, |cell| self.cells[cell][lane])
            }
            Expression::Read(Memory::Constants, index) => word(&self.setting.module.constants, index),
            Expression::Read(Memory::Uniforms, index) => word(self.setting.uniforms, index),
            Expression::Read(Memory::Resource(which), index) => {
                self.host.resource_word(resource(which), get(index).bits() as u32).into()
            }
            Expression::Halves { resource: which, index, pitch, half } => {
                let (which, [index, pitch]) = (resource(which), [index, pitch].map(|word| get(word).bits() as u32));
                let [first, second] = [index, index.wrapping_add(pitch)]
                    .map(|index| self.host.resource_word(which, index) >> (16 * half as u32) & 0xffff);
                (first | second << 16).into()
            }
            Expression::ResourceState(which, word) => {
                self.host.resource_state(resource(which), get(word).bits() as u32).into()
            }
            Expression::Derivative(axis, a) => {
                let stride = if axis == Axis::X { 1 } else { 2 };
                let (near, far) = (lane & !stride, lane | stride);
                if self.active >> near & self.active >> far & 1 == 0 {
                    return 0;
                }
                eval::binary(BinaryOp::Subtract, self.operand(a, far), self.operand(a, near)).bits()
            }
        }
    }
}
