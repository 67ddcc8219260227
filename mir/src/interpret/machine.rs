//! The state of `N` lanes that run in lockstep, and their control flow.

use super::frame::Frame;
use super::mask::{Mask, all_lanes, lanes};
use super::shadow::InactiveLanes;
use super::{Error, Host, Interpreter, Lane, Outcome};
use crate::arena::Arena;
use crate::{
    ArrayId, Case, Charge, Charges, Fault, FaultId, FunctionId, GlobalArrayId, LONE_HELPER_ITERATIONS, Meter, Operand,
    Statement, Value,
};

/// Work that is still to be done, innermost last.
pub(super) enum Task<'a> {
    /// The rest of a block.
    Run(&'a [Statement]),
    /// The second branch of an `If`, for the lanes that wait for it.
    Otherwise(&'a Statement, &'a [Statement], Mask),
    /// The end of an `If`, with the lanes that came out of its first branch.
    Join(&'a Statement, Mask),
    /// The start of the innermost loop's body.
    Iterate,
    /// The start of its step.
    Step,
    /// The remaining cases of the innermost switch, its selector, and the lanes that no case matches.
    Cases(&'a [Case], Operand, Mask),
    /// The end of a call, with the caller's storage for what it returns.
    Leave(&'a [Value], &'a [ArrayId]),
}

/// A loop or switch that is running.
#[derive(Clone, Copy)]
struct Construct<'a> {
    statement: &'a Statement,
    each_time: Option<Charge>,
    /// The meter as it was before it.
    outside: Meter,
    broken: Mask,
    /// In a loop, the lanes that have continued. In a switch, those that have yet to reach their case.
    waiting: Mask,
}

/// What lies outside the machine. The invocations of a workgroup share it.
pub(super) struct Environment<'e> {
    pub host: &'e mut dyn Host,
    pub workgroup_memory: &'e mut [u8],
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pause {
    Finished,
    AtBarrier,
}

pub(super) struct Machine<'a, const N: usize> {
    pub interpreter: Interpreter<'a>,
    /// The globals, then the global arrays, then each open call's [`Frame`].
    pub cells: Vec<[u64; N]>,
    pub global_array_starts: Arena<GlobalArrayId, usize>,
    pub array_starts: Vec<usize>,
    pub frame: Frame<'a>,
    pub callers: Vec<Frame<'a>>,
    constructs: Vec<Construct<'a>>,
    pub tasks: Vec<Task<'a>>,
    /// The lanes that run the next statement.
    pub active: Mask,
    pub helpers: Mask,
    /// Whether the lanes are pixels, and so have derivatives.
    pub is_quad: bool,
    /// The lanes that faulted, or would have if they were not helpers.
    pub stopped: Mask,
    pub inactive: InactiveLanes<N>,
    faults: [Option<Fault>; N],
    pub budgets: [u64; N],
    lone_iterations: [u32; N],
    pub meter: Meter,
    pub steps_left: u64,
}

impl<'a, const N: usize> Machine<'a, N> {
    pub const ALL: Mask = all_lanes::<N>();

    pub fn new(interpreter: Interpreter<'a>, function: FunctionId, inputs: [Lane<'_>; N]) -> Result<Self, Error> {
        let module = interpreter.module;
        let (tracks_inactive, function) = (N > 1 && module.takes_derivatives(function), &module.functions[function]);
        let body = function.body.as_ref().filter(|body| body.array_parameters.is_empty());
        let body = body.expect("an entry point has a body and takes only scalars");
        let mut end = module.globals.len();
        let global_array_starts = module.global_arrays.values().map(|array| {
            end += array.len as usize;
            end - array.len as usize
        });
        let mut machine = Self {
            interpreter,
            global_array_starts: global_array_starts.collect(),
            cells: vec![[0; N]; end],
            array_starts: Vec::new(),
            frame: Frame { function, body, base: 0, arrays: 0, entered: Self::ALL, tracks_inactive },
            callers: Vec::new(),
            constructs: Vec::new(),
            tasks: vec![Task::Run(&body.block)],
            active: Self::ALL,
            helpers: 0,
            is_quad: N > 1,
            stopped: 0,
            inactive: InactiveLanes::default(),
            faults: [const { None }; N],
            budgets: [interpreter.loop_budget.unwrap_or(u64::MAX); N],
            lone_iterations: [0; N],
            meter: Meter::default(),
            steps_left: interpreter.step_limit.unwrap_or(u64::MAX),
        };
        machine.frame = machine.allocate(function, body, &[])?;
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

    pub fn outcome(&self, lane: usize) -> Outcome {
        match &self.faults[lane] {
            Some(fault) => Outcome::Faulted(fault.clone()),
            None if self.helpers >> lane & 1 == 1 => Outcome::Helper,
            None => Outcome::Returned(self.returned(lane).scalars),
        }
    }

    /// Runs lanes that are in no workgroup, for which a barrier does nothing.
    pub fn run_to_end(&mut self, host: &mut dyn Host) -> Result<(), Error> {
        let environment = &mut Environment { host, workgroup_memory: &mut [] };
        while self.run(environment)? == Pause::AtBarrier {}
        Ok(())
    }

    /// Runs until the entry point returns or a barrier is reached. After a barrier it can be called again.
    pub fn run(&mut self, environment: &mut Environment<'_>) -> Result<Pause, Error> {
        while let Some(task) = self.tasks.pop() {
            self.spend(1)?;
            match task {
                Task::Run(block) => {
                    if let Some(Statement::Barrier) = self.block(block, environment)? {
                        return Ok(Pause::AtBarrier);
                    }
                }
                Task::Otherwise(statement, block, waiting) => {
                    self.tasks.push(Task::Join(statement, self.active));
                    self.push_block(block);
                    self.active = waiting;
                    self.restore_locals();
                }
                Task::Join(statement, waiting) => {
                    self.active |= waiting;
                    self.merge_locals(statement);
                }
                Task::Iterate => self.iterate(),
                Task::Step => {
                    let Construct { statement, waiting, .. } = *self.innermost();
                    let Statement::Loop { step, .. } = statement else { unreachable!("only a loop has a step") };
                    self.innermost().waiting = 0;
                    self.active |= waiting;
                    self.merge_locals(statement);
                    self.tasks.push(Task::Iterate);
                    self.push_block(step);
                }
                Task::Cases(cases, selector, unmatched) => self.next_case(cases, selector, unmatched),
                Task::Leave(results, arrays) => self.leave(results, arrays),
            }
        }
        Ok(Pause::Finished)
    }

    pub fn spend(&mut self, steps: u64) -> Result<(), Error> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Error::StepLimit(self.frame.function.span))?;
        Ok(())
    }

    pub fn push_block(&mut self, block: &'a [Statement]) {
        if !block.is_empty() {
            self.tasks.push(Task::Run(block));
        }
    }

    /// Runs a block up to and including its first statement that changes the tasks, and returns that one.
    fn block(
        &mut self,
        mut block: &'a [Statement],
        environment: &mut Environment<'_>,
    ) -> Result<Option<&'a Statement>, Error> {
        while let ([statement, rest @ ..], 1..) = (block, self.active) {
            self.spend(1)?;
            block = rest;
            if self.execute(statement, environment)? {
                continue;
            }
            self.push_block(rest);
            self.control(statement)?;
            return Ok(Some(statement));
        }
        Ok(None)
    }

    fn control(&mut self, statement: &'a Statement) -> Result<(), Error> {
        let construct = Construct { statement, each_time: None, outside: self.meter, broken: 0, waiting: 0 };
        match statement {
            Statement::If { condition, then, otherwise } => {
                let taken = self.holds(*condition);
                self.save_locals(statement);
                self.tasks.push(Task::Otherwise(statement, otherwise, self.active & !taken));
                self.push_block(then);
                self.active = taken;
            }
            Statement::Switch { selector, cases } => {
                let matched = cases.iter().fold(0, |matched, case| matched | self.matches(case, *selector));
                self.tasks.push(Task::Cases(cases, *selector, self.active & !matched));
                self.constructs.push(Construct { waiting: std::mem::take(&mut self.active), ..construct });
            }
            Statement::Loop { bound, budget, .. } => {
                let Charges { on_entry, each_time } = self.meter.enter(*bound, *budget);
                on_entry.into_iter().for_each(|charge| self.charge(charge));
                self.constructs.push(Construct { each_time, ..construct });
                self.tasks.push(Task::Iterate);
            }
            Statement::Break => self.innermost().broken |= std::mem::take(&mut self.active),
            Statement::BreakOuter(levels) => {
                let target = self.constructs.iter_mut().nth_back(*levels as usize).expect("that many are open");
                target.broken |= std::mem::take(&mut self.active);
            }
            Statement::Continue => {
                let is_loop = |open: &&mut Construct<'_>| matches!(open.statement, Statement::Loop { .. });
                self.constructs.iter_mut().rfind(is_loop).expect("a loop is open").waiting |= self.active;
                self.active = 0;
            }
            Statement::Return(results) => self.return_from_call(results),
            Statement::Call { .. } => self.enter(statement)?,
            Statement::Barrier => {}
            _ => unreachable!("`execute` runs every other statement"),
        }
        Ok(())
    }

    fn innermost(&mut self) -> &mut Construct<'a> {
        self.constructs.last_mut().expect("a loop or switch is open")
    }

    fn iterate(&mut self) {
        let Construct { statement, each_time, .. } = *self.innermost();
        let Statement::Loop { body, .. } = statement else { unreachable!("only a loop iterates") };
        if let Some(charge) = each_time {
            self.charge(charge);
        }
        if self.active == 0 {
            return self.close_construct();
        }
        self.merge_locals(statement);
        self.tasks.push(Task::Step);
        self.push_block(body);
    }

    /// The lanes, active or not, whose selector is one of a case's values.
    fn matches(&self, case: &Case, selector: Operand) -> Mask {
        (0..N).map(|lane| Mask::from(case.values.contains(&self.operand(selector, lane))) << lane).sum()
    }

    fn next_case(&mut self, cases: &'a [Case], selector: Operand, unmatched: Mask) {
        let [case, rest @ ..] = cases else { return self.close_construct() };
        let Construct { statement, waiting, .. } = *self.innermost();
        let entering = waiting & (self.matches(case, selector) | if case.is_default { unmatched } else { 0 });
        self.innermost().waiting &= !entering;
        self.active |= entering;
        self.merge_locals(statement);
        self.tasks.push(Task::Cases(rest, selector, unmatched));
        self.push_block(&case.body);
    }

    fn close_construct(&mut self) {
        let Construct { statement, outside, broken, waiting, .. } = self.constructs.pop().expect("one is open");
        (self.active, self.meter) = (self.active | broken | waiting, outside);
        self.merge_locals(statement);
    }

    fn charge(&mut self, Charge { units, fault }: Charge) {
        for lane in lanes::<N>(self.active) {
            match self.budgets[lane].checked_sub(units.into()) {
                Some(left) => self.budgets[lane] = left,
                None => self.stop(1 << lane, fault),
            }
        }
        if self.active & !self.helpers == 0 {
            for lane in lanes::<N>(self.active) {
                self.lone_iterations[lane] += 1;
                self.stop(Mask::from(self.lone_iterations[lane] > LONE_HELPER_ITERATIONS) << lane, fault);
            }
        }
    }

    pub fn stop(&mut self, failed: Mask, fault: FaultId) {
        for lane in lanes::<N>(failed & !self.helpers) {
            self.faults[lane] = Some(self.interpreter.module.faults[fault].clone());
        }
        self.stopped |= failed;
        self.active &= !failed;
    }
}
