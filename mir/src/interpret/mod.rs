//! A plain interpreter of MIR: the reference that generated code is tested against, and what evaluates constants.
//!
//! It runs one invocation, the four of a quad in lockstep under a mask, or the invocations of a workgroup in turn.
//! Calls and blocks nest on the heap, so no program can overflow the host's stack. The module must be
//! [linked](Module::link), and pass [`Module::verify`].

mod call;
mod execute;
mod frame;
mod inactive;
mod machine;
mod mask;
mod shadow;
mod workgroup;

use crate::source::Span;
use crate::{BufferId, Fault, Function, FunctionId, Literal, Module, ResourceId};
use machine::Machine;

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
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The code faulted.
    #[error("{}", .0.kind)]
    Fault(Fault),
    /// Calls nested too deeply. The span is that of the last function called.
    #[error("calls nest too deeply")]
    StackExhausted(Span),
    /// More statements ran than [`Interpreter::step_limit`] allows. The span is that of the function that was running.
    #[error("this takes too many steps")]
    StepLimit(Span),
    /// The host could not run the import declared at this span, for this reason.
    #[error("{1}")]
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
}
