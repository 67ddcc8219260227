//! Checks one function: the types of its operands, the scopes of its values, and where its jumps are.

use std::collections::BTreeSet;

use super::{Verified, lookup, passes_no_arrays};
use crate::arena::Arena;
use crate::{
    Address, Array, ArrayId, BinaryOp, Block, Body, Case, Comparison, Expression, Function, Linkage, Memory, Module,
    Operand, Scalar, Statement, UnaryOp, Value,
};

pub(super) fn verify_function(module: &Module, function: &Function) -> Verified {
    let has_half = function.signature.parameters.iter().chain(&function.signature.results).any(|&ty| ty == Scalar::F16);
    let fits_c =
        !has_half && function.signature.results.len() <= 1 && function.body.as_ref().is_none_or(passes_no_arrays);
    match function.linkage {
        Linkage::Internal | Linkage::LibraryInternal => require!(function.body.is_some(), "it has no body"),
        Linkage::Export => require!(function.body.is_some() && fits_c, "it has no body, or does not fit the C ABI"),
        Linkage::Import { .. } => {
            require!(function.body.is_none() && fits_c, "it has a body, or does not fit the C ABI")
        }
        Linkage::Library(routine) => {
            require!(module.library.is_some(), "the module has no library");
            require!(function.signature == routine.signature(), "its signature is not {:?}", routine.signature());
        }
    }
    let Some(body) = &function.body else { return Ok(()) };
    require!(body.arrays.values().all(|array| array.len > 0), "an array is empty");
    let mut verifier =
        Verifier { module, function, body, states: body.values.map(|_| State::Undefined), visible: Vec::new() };
    verifier.shapes(&body.array_parameters)?;
    verifier.shapes(&body.array_results)?;
    verifier.shapes(&body.array_references)?;
    for &(array, global) in &body.global_arrays {
        require!(
            lookup(&body.arrays, array)? == lookup(&module.global_arrays, global)?,
            "{array:?} is unlike {global:?}"
        );
    }
    let mut shared = body.array_references.iter().chain(body.global_arrays.iter().map(|(array, _)| array));
    let mut named: BTreeSet<_> = body.array_parameters.iter().chain(&body.array_results).collect();
    require!(shared.all(|array| named.insert(array)), "a reference or a global array has a second role");
    verifier.define(&body.parameters, &function.signature.parameters)?;
    verifier.block(&body.block, Exits { may_return: true, constructs: 0, may_continue: false })
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    OutOfScope,
}

/// The ways in which a block may be left early.
#[derive(Clone, Copy)]
struct Exits {
    may_return: bool,
    /// How many loops and switches it may break out of.
    constructs: u32,
    may_continue: bool,
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
    states: Arena<Value, State>,
    visible: Vec<Value>,
}

impl Verifier<'_> {
    fn define(&mut self, values: &[Value], types: &[Scalar]) -> Verified {
        require!(values.len() == types.len(), "{values:?} cannot receive {types:?}");
        for (&value, ty) in values.iter().zip(types) {
            require!(lookup(&self.body.values, value)? == ty, "{value:?} cannot receive {ty}");
            require!(self.states[value] == State::Undefined, "{value:?} is defined twice");
            self.states[value] = State::Visible;
            self.visible.push(value);
        }
        Ok(())
    }

    fn operand(&self, operand: Operand) -> Verified<Scalar> {
        match operand {
            Operand::Constant(literal) => Ok(literal.ty()),
            Operand::Value(value) => {
                require!(*lookup(&self.states, value)? == State::Visible, "{value:?} is used out of its scope");
                Ok(self.body.values[value])
            }
        }
    }

    fn expect(&self, operands: &[Operand], types: &[Scalar]) -> Verified {
        let found = operands.iter().map(|&operand| self.operand(operand)).collect::<Verified<Vec<_>>>()?;
        require!(found == types, "{operands:?} is {found:?}, not {types:?}");
        Ok(())
    }

    /// The type that two operands share.
    fn pair(&self, a: Operand, b: Operand) -> Verified<Scalar> {
        let ty = self.operand(a)?;
        self.expect(&[b], &[ty])?;
        Ok(ty)
    }

    fn shapes(&self, arrays: &[ArrayId]) -> Verified<Vec<Array>> {
        shapes(self.body, arrays)
    }

    fn access(&self, address: Address, ty: Scalar) -> Verified {
        require!(ty != Scalar::Bool, "a Bool has no form in memory");
        address.operands().try_for_each(|operand| self.expect(&[operand], &[Scalar::U32]))
    }

    fn switch(&mut self, selector: Operand, cases: &[Case], exits: Exits) -> Verified {
        let (ty, mut seen) = (self.operand(selector)?, BTreeSet::new());
        require!(ty.is_integer(), "a switch selects by {ty}");
        for value in cases.iter().flat_map(|case| &case.values) {
            require!(value.ty() == ty && seen.insert(value), "the case {value} is not a {ty}, or is there twice");
        }
        require!(cases.iter().filter(|case| case.is_default).count() <= 1, "a switch has several defaults");
        cases.iter().try_for_each(|case| self.block(&case.body, Exits { constructs: exits.constructs + 1, ..exits }))
    }

    fn block(&mut self, block: &Block, exits: Exits) -> Verified {
        let outer = self.visible.len();
        block.iter().try_for_each(|statement| self.statement(statement, exits))?;
        for value in self.visible.drain(outer..) {
            self.states[value] = State::OutOfScope;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, exits: Exits) -> Verified {
        match statement {
            Statement::Let(value, expression) => self.define(&[*value], &[self.expression(*expression)?])?,
            Statement::Store(local, value) => self.expect(&[*value], &[*lookup(&self.body.locals, *local)?])?,
            Statement::StoreElement { array, index, value } => {
                self.expect(&[*index, *value], &[Scalar::U32, lookup(&self.body.arrays, *array)?.element])?;
            }
            Statement::SetGlobal(global, value) => {
                self.expect(&[*value], &[*lookup(&self.module.globals, *global)?])?
            }
            Statement::Load(result, address) => {
                let ty = *lookup(&self.body.values, *result)?;
                self.access(*address, ty)?;
                self.define(&[*result], &[ty])?;
            }
            Statement::Write(address, value) => self.access(*address, self.operand(*value)?)?,
            Statement::Atomic { result, op, address, value } => {
                let ty = self.pair(*value, op.expected().unwrap_or(*value))?;
                require!(ty.is_integer() && ty.bits() >= 32, "there are no atomics on {ty}");
                self.access(*address, ty)?;
                self.define(&[*result], &[ty])?;
            }
            Statement::Switch { selector, cases } => self.switch(*selector, cases, exits)?,
            Statement::Charge(units) => require!(i32::try_from(*units).is_ok(), "a charge is too large"),
            Statement::Call { callee, arguments, array_arguments, array_references, results, array_results } => {
                let Function { name, signature, body, .. } = lookup(&self.module.functions, *callee)?;
                let imported = Body::default();
                let callee = body.as_ref().unwrap_or(&imported);
                for (passed, declared) in [
                    (array_arguments, &callee.array_parameters),
                    (array_references, &callee.array_references),
                    (array_results, &callee.array_results),
                ] {
                    let fits = self.shapes(passed)? == shapes(callee, declared)?;
                    require!(fits, "the arrays in a call of `{name}` have the wrong shapes");
                }
                let mut named: BTreeSet<_> = array_arguments.iter().chain(array_results).collect();
                let is_unique = array_references.iter().all(|array| named.insert(array));
                require!(is_unique, "a call of `{name}` names a referenced array twice");
                self.expect(arguments, &signature.parameters)?;
                self.define(results, &signature.results)?;
            }
            Statement::If { condition, then, otherwise } => {
                self.expect(&[*condition], &[Scalar::Bool])?;
                self.block(then, exits)?;
                self.block(otherwise, exits)?;
            }
            Statement::Loop { body, step, bound, budget } => {
                let in_library = self.function.linkage.is_library();
                require!(bound.is_some() || budget.is_some() || in_library, "a loop has neither a bound nor a budget");
                require!(budget.is_none_or(|budget| budget.cost > 0), "a loop costs nothing");
                budget.map(|budget| lookup(&self.module.faults, budget.fault)).transpose()?;
                self.block(body, Exits { constructs: exits.constructs + 1, may_continue: true, ..exits })?;
                self.block(step, Exits { may_return: false, constructs: 0, may_continue: false })?;
            }
            Statement::Break => require!(exits.constructs > 0, "a break is in no loop's body and no switch"),
            Statement::BreakOuter(levels) => {
                require!((1..exits.constructs).contains(levels), "a break cannot leave {levels} outer constructs");
            }
            Statement::Continue => require!(exits.may_continue, "a continue is in no loop's body"),
            Statement::Return(results) => {
                require!(exits.may_return, "a loop's step returns");
                self.expect(results, &self.function.signature.results)?;
            }
            Statement::Check(condition, fault) => {
                lookup(&self.module.faults, *fault)?;
                self.expect(&[*condition], &[Scalar::Bool])?;
            }
            Statement::Discard | Statement::Barrier => {}
            Statement::Print(format, arguments) => {
                self.expect(arguments, &lookup(&self.module.formats, *format)?.argument_types())?;
            }
        }
        Ok(())
    }

    fn expression(&self, expression: Expression) -> Verified<Scalar> {
        let index = |index| self.expect(&[index], &[Scalar::U32]);
        let (ty, allowed) = match expression {
            Expression::Unary(op, a) => self.operand(a).map(|ty| (ty, unary_accepts(op, ty)))?,
            Expression::Binary(op, a, b) => self.pair(a, b).map(|ty| (ty, binary_accepts(op, ty)))?,
            Expression::Compare(comparison, a, b) => {
                let equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
                (Scalar::Bool, self.pair(a, b)? != Scalar::Bool || equality)
            }
            Expression::Select(condition, a, b) => (self.pair(a, b)?, self.operand(condition)? == Scalar::Bool),
            Expression::Convert(a, to) => self.operand(a).map(|_| (to, to != Scalar::Bool))?,
            Expression::Bitcast(a, to) => (to, self.operand(a)?.bits() == to.bits() && to != Scalar::Bool),
            Expression::Load(local) => (*lookup(&self.body.locals, local)?, true),
            Expression::Global(global) => (*lookup(&self.module.globals, global)?, true),
            Expression::Element(array, at) => (index(at).and(lookup(&self.body.arrays, array))?.element, true),
            Expression::Read(Memory::Resource(resource), at)
            | Expression::ResourceState(resource, at)
            | Expression::ResourceDescriptor(resource, at) => {
                (index(resource).and(index(at)).and(Ok(Scalar::U32))?, true)
            }
            Expression::Column { resource, index: at, pitch, .. } => {
                (index(resource).and(index(at)).and(index(pitch)).and(Ok(Scalar::U32))?, true)
            }
            Expression::Read(_, at) | Expression::BufferSize(at) => (Scalar::U32, self.operand(at)? == Scalar::U32),
            Expression::Broadcast(lane, a) => (self.operand(a)?, u32::from(lane) < crate::SUBGROUP_SIZE),
            Expression::Derivative(_, a) => (Scalar::F32, self.operand(a)? == Scalar::F32),
        };
        require!(allowed, "{expression:?} has operands of the wrong type");
        Ok(ty)
    }
}

fn shapes(body: &Body, arrays: &[ArrayId]) -> Verified<Vec<Array>> {
    arrays.iter().map(|&array| lookup(&body.arrays, array).copied()).collect()
}

fn unary_accepts(op: UnaryOp, ty: Scalar) -> bool {
    use UnaryOp::*;
    match op {
        Negate => ty != Scalar::Bool,
        Not => !ty.is_float(),
        Abs | Sqrt | Floor | Ceil | Trunc | RoundEven => ty.is_float(),
        CountOnes | LeadingZeros => ty.is_integer(),
        DecodeSrgbHalves => ty == Scalar::U32,
        AllLanes => ty == Scalar::Bool,
    }
}

fn binary_accepts(op: BinaryOp, ty: Scalar) -> bool {
    use BinaryOp::*;
    match op {
        Add | Subtract | Multiply | Divide | Min | Max => ty != Scalar::Bool,
        Remainder | ShiftLeft | ShiftRight => ty.is_integer(),
        And | Or | Xor => !ty.is_float(),
        DotHalves | MultiplyHalvesHigh => ty == Scalar::U32,
    }
}
