//! A plain interpreter of MIR: the reference that generated code is tested against, and what evaluates constants.
//!
//! It runs one invocation, the four of a quad in lockstep under a mask, or a workgroup's in turn.
//! Calls and blocks nest on the heap, so no
//! program can overflow the host's stack. The module must be [linked](Module::link), and pass [`Module::verify`].

mod execute;
mod frame;
mod inactive;
mod machine;

use crate::source::Span;
use crate::{BufferId, ComputeInput, ComputeStage, Fault, Function, FunctionId, Literal, Module, ResourceId};
use machine::{Environment, Machine, Pause};

/// What lies outside a module.
pub trait Host {
    /// A word of a texture or slice. Out of range, any value will do.
    fn resource_word(&mut self, _resource: ResourceId, _index: u32) -> u32 {
        0
    }

    /// What [`Expression::ResourceDescriptor`](crate::Expression::ResourceDescriptor) gives.
    fn resource_descriptor(&mut self, _resource: ResourceId, _word: u32) -> u32 {
        0
    }

    /// What [`Expression::ResourceState`](crate::Expression::ResourceState) gives.
    fn resource_state(&mut self, _resource: ResourceId, _word: u32) -> u32 {
        0
    }

    /// The contents of a storage buffer. One that does not exist is empty.
    fn buffer(&mut self, _buffer: BufferId) -> &mut [u8] {
        &mut []
    }

    /// Runs an imported function, and returns its result if it has one.
    ///
    /// # Errors
    /// Why it could not be run, which ends the run.
    fn call(&mut self, function: &Function, _arguments: &[Literal]) -> Result<Option<Literal>, String> {
        Err(format!("`{}` is not bound", function.name))
    }

    /// Called for each line that is printed. If it returns false, the line is dropped without being formatted.
    fn wants_line(&mut self, _lane: usize) -> bool {
        true
    }

    /// Takes a line, without its end, that the invocation in this lane printed.
    fn print(&mut self, _lane: usize, _line: String) {}
}

/// A host with no resources and no functions, which drops what is printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Isolated;

impl Host for Isolated {}

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The code faulted.
    Fault(Fault),
    /// Calls nested too deeply. The span is that of the last function called.
    StackExhausted(Span),
    /// More statements ran than [`Interpreter::step_limit`] allows. The span is that of the function that was running.
    StepLimit(Span),
    /// The host could not run the import declared at this span, for this reason.
    Host(Span, String),
}

impl Error {
    /// The code at fault.
    pub fn span(&self) -> Span {
        match self {
            Self::Fault(Fault { span, .. })
            | Self::StackExhausted(span)
            | Self::StepLimit(span)
            | Self::Host(span, _) => *span,
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Fault(fault) => fault.kind.fmt(formatter),
            Self::StackExhausted(_) => formatter.write_str("calls nest too deeply"),
            Self::StepLimit(_) => formatter.write_str("this takes too many steps"),
            Self::Host(_, reason) => formatter.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}

/// What a function returned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Returned {
    /// Its scalar results.
    pub scalars: Vec<Literal>,
    /// Its array results.
    pub arrays: Vec<Vec<Literal>>,
}

/// How one invocation in a quad ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It returned these results.
    Returned(Vec<Literal>),
    /// It began as a helper, or discarded its fragment.
    Helper,
    /// It faulted. The others went on without it.
    Faulted(Fault),
}

/// One pixel of a quad.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'a> {
    /// One for each parameter of the stage.
    pub arguments: &'a [Literal],
    /// Whether it runs only to give its neighbours their derivatives.
    pub helper: bool,
}

/// A module, and the conditions under which its functions run.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter<'a> {
    /// The code.
    pub module: &'a Module,
    /// The contents of [`Memory::Uniforms`](crate::Memory::Uniforms).
    pub uniforms: &'a [u32],
    /// The units of work that each invocation may spend in loops. A program has no budget.
    pub loop_budget: Option<u64>,
    /// How many statements a run may take.
    pub step_limit: Option<u64>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter with no uniforms, no budget and no limit, as a program needs.
    pub fn new(module: &'a Module) -> Self {
        Self { module, uniforms: &[], loop_budget: None, step_limit: None }
    }

    /// Runs one invocation: a program's function or a vertex. Its derivatives are zero.
    ///
    /// # Panics
    /// If the function is an import or takes arrays, or the arguments do not fit its signature.
    pub fn run(&self, function: FunctionId, arguments: &[Literal], host: &mut dyn Host) -> Result<Returned, Error> {
        self.run_counting(function, arguments, host, &mut 0)
    }

    /// As [`run`](Self::run), and adds the steps that it took to `steps`, however it ends.
    pub fn run_counting(
        &self,
        function: FunctionId,
        arguments: &[Literal],
        host: &mut dyn Host,
        steps: &mut u64,
    ) -> Result<Returned, Error> {
        let mut machine = Machine::new(*self, function, [Lane { arguments, helper: false }])?;
        let ended = machine.run_to_end(host);
        *steps += self.step_limit.unwrap_or(u64::MAX) - machine.steps_left;
        ended?;
        match machine.outcome(0) {
            Outcome::Faulted(fault) => Err(Error::Fault(fault)),
            Outcome::Returned(_) | Outcome::Helper => Ok(machine.returned(0)),
        }
    }

    /// Runs a 2x2 quad in lockstep. The lanes are top left, top right, bottom left and bottom right.
    ///
    /// # Panics
    /// As [`run`](Self::run) does.
    pub fn run_quad(
        &self,
        function: FunctionId,
        lanes: [Lane<'_>; 4],
        host: &mut dyn Host,
    ) -> Result<[Outcome; 4], Error> {
        let mut machine = Machine::new(*self, function, lanes)?;
        machine.run_to_end(host)?;
        Ok(std::array::from_fn(|lane| machine.outcome(lane)))
    }

    /// Runs the workgroup at `id` in a dispatch of `count`. From one barrier to the next, its invocations run in the
    /// order of their local index: one at a time, or in a stage that broadcasts, a subgroup at a time.
    ///
    /// # Errors
    /// The first error, with the local index of its invocation.
    pub fn run_workgroup(
        &self,
        stage: &ComputeStage,
        id: [u32; 3],
        count: [u32; 3],
        host: &mut dyn Host,
    ) -> Result<(), (u32, Error)> {
        match self.module.broadcasts(stage.function) {
            true => self.run_in_lockstep::<{ crate::SUBGROUP_SIZE as usize }>(stage, id, count, host),
            false => self.run_in_lockstep::<1>(stage, id, count, host),
        }
    }

    /// Runs a workgroup `N` invocations at a time.
    fn run_in_lockstep<const N: usize>(
        &self,
        stage: &ComputeStage,
        id: [u32; 3],
        count: [u32; 3],
        host: &mut dyn Host,
    ) -> Result<(), (u32, Error)> {
        let loop_budget = self.loop_budget.map(|budget| budget / u64::from(stage.budget_divisor(self.module)));
        let arguments = |index: u32| {
            let size = |axis: u8| stage.workgroup_size[usize::from(axis)];
            let local = |axis| index / stage.local_stride(axis) % size(axis);
            let argument = |input: &ComputeInput| match *input {
                ComputeInput::GlobalId(axis) => {
                    id[usize::from(axis)].wrapping_mul(size(axis)).wrapping_add(local(axis))
                }
                ComputeInput::LocalId(axis) => local(axis),
                ComputeInput::LocalIndex => index,
                ComputeInput::WorkgroupId(axis) => id[usize::from(axis)],
                ComputeInput::WorkgroupCount(axis) => count[usize::from(axis)],
            };
            stage.inputs.iter().map(argument).map(Literal::from).collect::<Vec<_>>()
        };
        let start = |first: u32| {
            let arguments: [_; N] = std::array::from_fn(|lane| arguments(first + lane as u32));
            let lanes = arguments.each_ref().map(|arguments| Lane { arguments, helper: false });
            let mut machine =
                Machine::new(Self { loop_budget, ..*self }, stage.function, lanes).map_err(|error| (first, error))?;
            machine.is_quad = false;
            machine.active >>= (first + N as u32).saturating_sub(stage.invocations());
            Ok((first, machine))
        };
        let mut machines = (0..stage.invocations()).step_by(N).map(start).collect::<Result<Vec<_>, _>>()?;
        let environment = &mut Environment { host, workgroup_memory: &mut vec![0; stage.workgroup_bytes as usize] };
        let mut is_waiting = true;
        while std::mem::take(&mut is_waiting) {
            for (first, machine) in &mut machines {
                is_waiting |= machine.run(environment).map_err(|error| (*first, error))? == Pause::AtBarrier;
                for lane in 0..N {
                    if let Outcome::Faulted(fault) = machine.outcome(lane) {
                        return Err((*first + lane as u32, Error::Fault(fault)));
                    }
                }
            }
        }
        Ok(())
    }
}
