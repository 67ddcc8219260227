//! Lowering: from typed HIR to MIR.
//!
//! A value is a [`Tree`](tree::Tree) of scalars whose leaves say where each one is, so a projection costs nothing and
//! a `let` needs no storage. A function value is a tag beside the captures of each target that it may hold. Those
//! targets are part of the tree's layout, and functions are specialised on the layouts of their arguments just as on
//! type arguments. So there are no pointers, and every call is direct.
//!
//! Layouts propagate forwards through the code. At a loop header, and for the result of a function that is not yet
//! lowered, lowering assumes the smallest layout, records what it finds, and repeats until a fixed point.

mod builder;
mod builtin;
mod call;
mod constant;
mod control;
mod divergence;
mod expr;
mod function;
mod layout;
mod library;
mod limits;
mod loops;
mod memory;
mod operator;
mod pattern;
mod session;
mod specialization;
mod stage;
mod stage_rules;
mod storage;
mod trace;
mod tree;
mod uniform;
mod unit;
mod variable;

pub use library::StandardLibrary;

pub use trace::TracedShader;

use qlpipe_mir::source::Span;
use qlpipe_mir::{FunctionId, Module, Program, Shader};

use crate::Analysis;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::FunctionRef;
use function::lower_function;
use session::Session;
use specialization::Specialization;
use unit::{Purpose, Unit};

/// A result, or why the source cannot be lowered.
type Lowered<T> = Result<T, Box<Diagnostic>>;

impl Analysis {
    /// The file's stages and all that they reach. The module is not yet [linked](Module::link).
    ///
    /// # Errors
    /// The analysis's diagnostics if any is an error, or else what keeps the code from being a shader.
    pub fn shader(&self) -> Result<Shader, Vec<Diagnostic>> {
        self.lower(|session| {
            if !self.typing().interface.is_shader() {
                let error = Diagnostic::error(Code::EntryPoint, self.start(), "this file is not a shader");
                return Err(error.with_help("mark a function with `@fragment`, `@vertex` or `@compute`").into());
            }
            let shader = session.shader()?;
            debug_assert_eq!(shader.verify(), Ok(()));
            Ok(shader)
        })
    }

    /// `main` if there is one, the exported functions, and all that they reach. Uniforms have their defaults.
    ///
    /// # Errors
    /// The analysis's diagnostics if any is an error, or else what keeps the code from being a program.
    pub fn program(&self) -> Result<Program, Vec<Diagnostic>> {
        let interface = &self.typing().interface;
        self.lower(|session| session.program(interface.main, &interface.exports))
    }

    /// A program whose `main` is one of [`Interface::tests`](crate::typeck::Interface::tests).
    ///
    /// # Errors
    /// As for [`program`](Self::program).
    pub fn test(&self, test: FunctionRef) -> Result<Program, Vec<Diagnostic>> {
        let mut program = self.lower(|session| session.program(Some(test), &[]))?;
        program.module.price_loops(qlpipe_mir::Execution::Scalar);
        Ok(program)
    }

    /// The analysis's diagnostics, and the errors that show only when the stages, `main`, the exports or the tests are
    /// lowered, such as recursion in a shader.
    pub fn diagnose(&self) -> Vec<Diagnostic> {
        let (mut diagnostics, interface) = (self.diagnostics().to_vec(), &self.typing().interface);
        if self.has_errors() {
            return diagnostics;
        }
        let check_linked = |shader: Shader| shader.linked().check_limits().map_err(|error| vec![error.into()]);
        let shader = interface.is_shader().then(|| self.shader().and_then(check_linked).err()).flatten();
        // As one program, so that the work and its limits do not multiply with the number of tests.
        let tests = self.lower(|session| session.program(None, &interface.tests)).err();
        for diagnostic in shader.into_iter().chain(self.program().err()).chain(tests).flatten() {
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
        diagnostics
    }

    /// A module whose first function is this one, for a linker to copy.
    fn module_of(&self, function: FunctionRef) -> Result<Module, Vec<Diagnostic>> {
        self.lower(|session| Ok(session.lower(Purpose::Program, &[session.entry(function)?])?.0.module))
    }

    fn start(&self) -> Span {
        Span { file: self.root(), start: 0, end: 0 }
    }

    fn lower<T>(&self, job: impl FnOnce(&mut Session<'_>) -> Lowered<T>) -> Result<T, Vec<Diagnostic>> {
        if self.has_errors() {
            return Err(self.diagnostics().to_vec());
        }
        // Constants and defaults nest one tree within another, which the caller's stack may have no room for.
        let result =
            qlpipe_mir::on_new_stack(limits::STACK_BYTES, || job(&mut Session::new(self))).map_err(|cause| {
                let message = format!("not enough memory for the compiler's stack: {cause}");
                vec![Diagnostic::error(Code::Limit, self.start(), message)]
            })?;
        result.map_err(|error| vec![*error])
    }
}

impl Session<'_> {
    /// A module of these specialisations and all that they reach, and the function that each became.
    fn lower(&mut self, purpose: Purpose, roots: &[Specialization]) -> Lowered<(Unit, Vec<FunctionId>)> {
        loop {
            let mut unit = Unit::new(purpose);
            self.steps.iter_mut().filter(|_| purpose == Purpose::Shader).for_each(|steps| steps.clear());
            let entries = roots.iter().map(|root| self.declare(&mut unit, root.clone())).collect::<Lowered<_>>()?;
            while let Some(function) = unit.pending.pop() {
                lower_function(self, &mut unit, function)?;
            }
            if !unit.needs_another_round {
                unit.module.constants = std::mem::take(&mut unit.pool.words);
                return Ok((unit, entries));
            }
        }
    }

    fn program(&mut self, main: Option<FunctionRef>, exports: &[FunctionRef]) -> Lowered<Program> {
        let roots = main.iter().chain(exports).map(|&function| self.entry(function)).collect::<Lowered<Vec<_>>>()?;
        let (unit, entries) = self.lower(Purpose::Program, &roots)?;
        let mut program = Program { module: unit.module, main: main.map(|_| entries[0]) };
        program.module.link();
        debug_assert_eq!(program.verify(), Ok(()));
        Ok(program)
    }
}
