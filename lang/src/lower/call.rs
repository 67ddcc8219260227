//! Calls, function values and closures.

use std::collections::BTreeMap;

use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::source::Span;
use qlpipe_mir::{ArrayId, FunctionId, Memory, Operand, Statement};

use super::function::{Flow, Lowerer};
use super::limits;
use super::specialization::{CallTarget, Callable, PassMode, Specialization};
use super::storage::{Backing, Datum, Slot};
use super::tree::{TargetId, Tree};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, LocalId, Receiver};
use crate::ty::Substitution;
use crate::typeck::{Callee, Input, Instance};

impl<'a, 's> Lowerer<'a, 's> {
    pub(super) fn call(&mut self, expr: ExprId, callee: &Callee, inputs: &[Input]) -> Flow {
        match callee {
            Callee::Function(instance) => {
                self.call_function(instance.substitute(&self.arguments), inputs, self.span(expr))
            }
            Callee::Builtin(builtin) => self.builtin(*builtin, inputs, self.span(expr)),
            Callee::Value(function) => self.call_value(expr, *function, inputs),
        }
    }

    fn call_function(&mut self, instance: Instance, inputs: &[Input], span: Span) -> Flow {
        if self.hir.function(instance.function).receiver != Some(Receiver::Var) {
            let arguments = self.inputs(inputs, &instance.arguments)?;
            return self
                .invoke(self.session.dispatch(instance, span)?, arguments, span)
                .map(|results| results.into_part(0));
        }
        // The receiver is read last, so that what the other arguments do to it is not lost when it is written back.
        let receiver = self.target(inputs[0].value)?;
        let mut arguments = self.inputs(&inputs[1..], &instance.arguments)?;
        let (place, callable) = (self.place(&receiver), self.session.dispatch(instance, span)?);
        arguments.insert(0, place.clone());
        let results = match self.borrowable_arrays(&receiver, &place) {
            Some(arrays) => {
                let results = self.invoke_borrowing(callable, arguments, arrays, span)?;
                self.code.store(&place.without_arrays(), &results.parts()[1]);
                self.trace_assignment(inputs[0].value, &place)?;
                results
            }
            None => {
                let results = self.invoke(callable, arguments, span)?;
                self.store(&receiver, &results.parts()[1]);
                self.trace_assignment(inputs[0].value, &results.parts()[1])?;
                results
            }
        };
        Ok(results.into_part(0))
    }

    fn call_value(&mut self, expr: ExprId, function: ExprId, inputs: &[Input]) -> Flow {
        let span = self.span(expr);
        let datum = self.evaluate(function)?;
        let Tree::Function(tag, targets) = self.keep(&datum, inputs.iter().map(|input| input.value)) else {
            unreachable!("only a function is called")
        };
        let arguments = self.inputs(inputs, &Substitution::default())?;
        if targets.is_empty() {
            // No target is known yet. Continuing with a dummy result lets this round discover more.
            return Ok(Datum::zeroed(&self.session.layout(&self.ty(expr), span)?));
        }
        let tags: Vec<_> = targets.keys().map(|target| target.index() as u32).collect();
        self.switch(self.code.read(&tag), &tags, &mut |this, tag| {
            let target = TargetId::from_index(tag as usize);
            let (callable, captures) = match this.session.targets[target].clone() {
                CallTarget::Variant(variant) => return this.variant_of(expr, variant, Tree::Group(arguments.clone())),
                CallTarget::Code(closure @ Callable::Closure(..)) => (closure, std::slice::from_ref(&targets[&target])),
                CallTarget::Code(function) => (function, targets[&target].parts()),
            };
            Ok(this.invoke(callable, [captures, &arguments].concat(), span)?.into_part(0))
        })
    }

    /// Calls a routine of MIR's library, and gives its results.
    pub(super) fn call_library(
        &mut self,
        routine: qlpipe_mir::Routine,
        arguments: &[Term<'a>],
        span: Span,
    ) -> Flow<Vec<Term<'a>>> {
        let next = FunctionId::from_index(self.unit.module.functions.len());
        let results = self.invoke(Callable::Library(routine), arguments.iter().map(|&it| it.into()).collect(), span)?;
        // An error within the routine is shown at its first call.
        if next.index() < self.unit.module.functions.len() {
            self.unit.module.functions[next].span = span;
        }
        Ok(self.code.terms(&results))
    }

    /// Makes a direct call, and gives the group of its results.
    pub(super) fn invoke(&mut self, callable: Callable, arguments: Vec<Datum>, span: Span) -> Flow {
        self.invoke_borrowing(callable, arguments, Vec::new(), span)
    }

    /// As [`invoke`](Self::invoke), but passes `array_references` by reference. They hold the first leaves that are
    /// arrays.
    fn invoke_borrowing(
        &mut self,
        callable: Callable,
        arguments: Vec<Datum>,
        array_references: Vec<ArrayId>,
        span: Span,
    ) -> Flow {
        let (code, mut references) = (self.code, array_references.iter());
        let (mut scalars, mut array_arguments) = (Vec::new(), Vec::new());
        let parameters = Tree::Group(arguments).map(|slot, count| {
            match (slot, count) {
                (_, None) => scalars.push(code.read(slot).operand),
                (_, Some(0)) => {}
                (&Slot::Stored { backing: Backing::Array(array), at, .. }, _) if references.next().is_some() => {
                    scalars.extend(code.filled_array(slot, count).is_none().then_some(at));
                    return PassMode::Reference(code.body().arrays[array]);
                }
                (&Slot::Stored { backing: Backing::Memory(memory), scalar, at }, _) => {
                    if let Memory::Resource(resource) = memory {
                        scalars.push(resource);
                    }
                    scalars.push(at);
                    return PassMode::in_place(scalar, memory);
                }
                _ => {
                    let whole = code.filled_array(slot, count).filter(|array| !array_references.contains(array));
                    array_arguments.extend(whole.or_else(|| code.duplicate(slot, count).array()));
                }
            }
            PassMode::Copied(code.scalar_in(slot))
        });
        let callee = self.session.declare(self.unit, Specialization { callable, parameters })?;
        self.unit.calls.entry((self.id, callee)).or_insert(span);

        let (mut results, mut array_results) = (Vec::new(), Vec::new());
        let returned = self.unit.declared[callee].results.map(|&scalar, count| {
            if count.is_none() {
                let value = code.value(scalar);
                results.push(value);
                return Slot::Operand(Operand::Value(value));
            }
            let slot = code.allocate(scalar, count);
            array_results.extend(slot.array());
            slot
        });
        code.push(Statement::Call {
            callee,
            arguments: scalars,
            array_arguments,
            array_references,
            results,
            array_results,
        });
        Ok(returned)
    }

    pub(super) fn captures(&self, closure: ExprId) -> &'s [LocalId] {
        self.session.analysis.resolutions().captures.get(&closure).map_or(&[], Vec::as_slice)
    }

    pub(super) fn closure(&mut self, expr: ExprId) -> Flow {
        let captures = self.captures(expr).iter().map(|&local| self.variable(local)).collect();
        let callable = Callable::Closure(expr, self.arguments.clone());
        self.function_value(CallTarget::Code(callable), Tree::Group(captures), self.span(expr))
    }

    /// A declared function as a value, which keeps a copy of its receiver if it has one.
    pub(super) fn named_function(&mut self, instance: &Instance, receiver: Option<ExprId>, span: Span) -> Flow {
        let captures = receiver.map(|receiver| self.value(receiver)).transpose()?;
        let callable = self.session.dispatch(instance.substitute(&self.arguments), span)?;
        self.function_value(CallTarget::Code(callable), Tree::Group(captures.into_iter().collect()), span)
    }

    pub(super) fn function_value(&mut self, callee: CallTarget, captures: Datum, span: Span) -> Flow {
        let target = self.session.target(callee);
        let value =
            Tree::Function(Slot::Operand(constant(target.index() as u32)), BTreeMap::from([(target, captures)]));
        // A closure may wrap an earlier copy of itself, as `compose(compose(f, g), h)` does. Only unbounded growth is
        // an error. It is detected by depth, or by size where each level has several copies.
        let nesting = value.nesting(target);
        if nesting > limits::CLOSURE_NESTING || (nesting > 2 && value.nodes() > limits::VALUE_NODES / 8) {
            let error = Diagnostic::error(Code::Recursion, span, "this closure would contain itself")
                .with_label("it captures a value that can hold this closure, too many times over to store")
                .with_help("closures hold their captures by value: keep the steps in an array and loop over them");
            return Err(error.into());
        }
        limits::check_value(&value, span)?;
        Ok(value)
    }
}
