//! The state of lowering one function, and its entry and exit code.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::source::Span;
use qlpipe_mir::{ArrayId, Fault, FaultKind, FunctionId, Local, Memory, Operand, Scalar, Statement};

use super::Lowered;
use super::builder::Builder;
use super::session::Session;
use super::specialization::{Callable, PassMode, Specialization};
use super::storage::{Backing, Datum, Slot};
use super::tree::{Layout, TargetSets, Tree};
use super::unit::Unit;
use crate::diagnostic::Diagnostic;
use crate::hir::{self, ExprId, ExprKind, LocalId, Receiver};
use crate::ty::{Substitution, Ty};
use crate::typeck::Typing;

/// Why lowering of the current block ends early.
pub(super) enum Unwind {
    /// The code that follows is unreachable.
    Diverged,
    Failed(Box<Diagnostic>),
}

impl From<Box<Diagnostic>> for Unwind {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Failed(error)
    }
}

impl From<Diagnostic> for Unwind {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) type Flow<T = Datum> = Result<T, Unwind>;

/// The result of some code, or `None` if its end is unreachable.
pub(super) fn reached<T>(flow: Flow<T>) -> Lowered<Option<T>> {
    match flow {
        Ok(result) => Ok(Some(result)),
        Err(Unwind::Diverged) => Ok(None),
        Err(Unwind::Failed(error)) => Err(error),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Break,
    Continue,
}

/// A loop whose body is being lowered.
#[derive(Default)]
pub(super) struct LoopScope {
    /// How many actions were deferred outside it.
    pub(super) deferred: usize,
    /// Whether a `while` condition is being lowered, where `break` and `continue` refer to the enclosing loop.
    pub(super) in_head: bool,
    /// Each such exit, with the flag that carries it past the end of this loop.
    pub(super) escapes: Vec<(Exit, Local)>,
    pub(super) broken: Option<TargetSets>,
    pub(super) continued: Option<TargetSets>,
}

pub(super) struct Lowerer<'a, 's> {
    pub(super) session: &'a mut Session<'s>,
    pub(super) unit: &'a mut Unit,
    pub(super) code: &'a Builder,
    pub(super) hir: &'s hir::Module,
    pub(super) typing: &'s Typing,
    pub(super) id: FunctionId,
    pub(super) specialization: Rc<Specialization>,
    /// The arguments of the generic parameters in scope.
    pub(super) arguments: Substitution,
    /// The value of each `let`, and the storage of each `var`.
    pub(super) locals: HashMap<LocalId, Datum>,
    pub(super) target_sets: TargetSets,
    /// The arrays that belong to a `var`. No other array changes while a value refers to it.
    pub(super) mutable_arrays: HashSet<ArrayId>,
    /// What the open blocks have deferred, in order.
    pub(super) deferred: Vec<ExprId>,
    pub(super) loops: Vec<LoopScope>,
    /// `self`, if the caller gets it back.
    receiver: Option<LocalId>,
}

pub(super) fn lower_function(session: &mut Session<'_>, unit: &mut Unit, id: FunctionId) -> Lowered<()> {
    let code = Builder::new(std::mem::take(&mut unit.pool));
    let mut lowerer = Lowerer {
        hir: session.hir,
        typing: session.typing,
        specialization: unit.declared[id].specialization.clone(),
        session,
        unit,
        code: &code,
        id,
        arguments: Substitution::default(),
        locals: HashMap::default(),
        target_sets: TargetSets::new(),
        mutable_arrays: HashSet::default(),
        deferred: Vec::new(),
        loops: Vec::new(),
        receiver: None,
    };
    reached(lowerer.lower_body())?;
    session.spend(code.take_work(), unit.module.functions[id].span)?;
    let (body, pool) = code.finish();
    unit.pool = pool;
    unit.module.functions[id].body = Some(body);
    Ok(())
}

impl Lowerer<'_, '_> {
    /// The concrete type of an expression.
    pub(super) fn ty(&self, expr: ExprId) -> Ty {
        self.typing.exprs[expr].substitute(&self.arguments)
    }

    pub(super) fn span(&self, expr: ExprId) -> Span {
        self.hir.exprs[expr].span
    }

    pub(super) fn check(&mut self, condition: Term<'_>, kind: FaultKind, span: Span) {
        if condition.operand != constant(true) {
            self.code.push(Statement::Check(condition.operand, self.unit.fault(Fault { kind, span })));
        }
    }

    fn lower_body(&mut self) -> Flow<()> {
        let specialization = self.specialization.clone();
        let received = self.receive(&specialization.parameters);
        let (locals, body): (Vec<_>, _) = match &specialization.callable {
            Callable::Function(instance) => {
                let function = self.hir.function(instance.function);
                self.arguments = instance.arguments.clone();
                self.receiver = (function.receiver == Some(Receiver::Var)).then(|| function.parameters[0].local);
                (function.parameters.iter().map(|parameter| parameter.local).collect(), function.body)
            }
            Callable::Closure(closure, arguments) => {
                let ExprKind::Closure { parameters, body } = &self.hir.exprs[*closure].kind else {
                    unreachable!("only a closure is called as one")
                };
                self.arguments = arguments.clone();
                self.locals.extend(self.captures(*closure).iter().copied().zip(received.parts()[0].parts().to_vec()));
                (parameters.iter().map(|parameter| parameter.0).collect(), Some(*body))
            }
            Callable::Global(item) => (Vec::new(), self.hir.global(*item).value),
            Callable::Library(_) => unreachable!("the linker defines it"),
            Callable::Stage(kind) => {
                let outputs = self.stage(*kind, &received)?;
                return self.finish(outputs);
            }
        };
        let values = &received.parts()[received.parts().len() - locals.len()..];
        for (local, value) in locals.iter().zip(values) {
            self.bind_local(*local, value, 0);
        }
        self.trace_entry(&locals)?;
        self.leave(Some(body.expect("only a definition is lowered")))
    }

    /// Declares the parameters and the array results, and gives the arguments.
    fn receive(&self, parameters: &Tree<PassMode>) -> Datum {
        let code = self.code;
        let parameter = |scalar| {
            let value = code.value(scalar);
            code.body().parameters.push(value);
            Operand::Value(value)
        };
        let received = parameters.map(|&mode, count| match (mode, count) {
            (PassMode::Copied(scalar), None) => Slot::Operand(parameter(scalar)),
            (PassMode::Copied(scalar), Some(_)) => {
                let slot = code.allocate(scalar, count);
                code.body().array_parameters.extend(slot.array());
                slot
            }
            (PassMode::Reference(shape), _) => {
                let array = code.array(shape.element, shape.len);
                code.body().array_references.push(array);
                let at = if count == Some(shape.len) { constant(0_u32) } else { parameter(Scalar::U32) };
                Slot::Stored { backing: Backing::Array(array), scalar: shape.element, at }
            }
            (PassMode::InPlace(scalar, mut memory), _) => {
                if let Memory::Resource(resource) = &mut memory {
                    *resource = parameter(Scalar::U32);
                }
                Slot::Stored { backing: Backing::Memory(memory), scalar, at: parameter(Scalar::U32) }
            }
        });
        for (&scalar, count) in self.unit.declared[self.id].results.leaves() {
            let array = count.map(|len| code.array(scalar, len));
            code.body().array_results.extend(array);
        }
        received
    }

    /// Evaluates the result, runs the deferred code, and returns.
    pub(super) fn leave<T>(&mut self, value: Option<ExprId>) -> Flow<T> {
        let mut result = value.map_or(Ok(Datum::VOID), |value| self.evaluate(value))?;
        if self.unit.declared[self.id].results.parts()[0] == Layout::VOID {
            result = Datum::VOID;
        } else if !self.deferred.is_empty() {
            result = self.snapshot(&result);
        }
        self.run_deferred(0)?;
        value.map_or(Ok(()), |value| self.trace_return(value, &result))?;
        self.finish(result)
    }

    fn finish<T>(&mut self, result: Datum) -> Flow<T> {
        let receiver = self.receiver.map(|receiver| self.variable(receiver));
        let receiver = receiver.map(|it| if self.specialization.borrows_receiver() { it.without_arrays() } else { it });
        let results = Tree::Group([result].into_iter().chain(receiver).collect());
        let (declared, found) = (&self.unit.declared[self.id].results, self.code.layout(&results));
        if declared.clone().widen(&found) {
            self.session.results.entry(self.specialization.clone()).or_insert_with(|| declared.clone()).widen(&found);
            self.unit.needs_another_round = true;
        }
        self.emit_return(&results.with_targets(declared))
    }

    /// Ends a path that is unreachable by its types. A helper lane can still get here, by skipping a call that never
    /// returns.
    pub(super) fn unreachable<T>(&mut self) -> Flow<T> {
        self.emit_return(&Datum::zeroed(&self.unit.declared[self.id].results))
    }

    fn emit_return<T>(&self, results: &Datum) -> Flow<T> {
        let code = self.code;
        let mut arrays = code.body().array_results.clone().into_iter();
        let mut scalars = Vec::new();
        for (slot, count) in results.leaves() {
            match count.and_then(|_| arrays.next()) {
                Some(array) => code.copy(&Slot::whole(array, code.scalar_in(slot)), slot, count),
                None => scalars.push(code.read(slot).operand),
            }
        }
        code.push(Statement::Return(scalars));
        Err(Unwind::Diverged)
    }
}
