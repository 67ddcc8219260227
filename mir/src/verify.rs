//! Checks that MIR keeps its contract: types, the scopes of values, and structure.
//!
//! An error here is a bug in a front end, never in a user's source.

use super::{
    Array, ArrayId, BinaryOp, Block, Body, Comparison, Expression, FormatPiece, FragmentInput, FragmentOutput,
    Function, FunctionId, Interpolation, Linkage, Memory, Module, Operand, Program, Scalar, Shader, Statement, UnaryOp,
    Value, VertexInput, VertexOutput,
};
use crate::arena::{Arena, Handle};

/// The first breach of the contract that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(String);

impl std::fmt::Display for VerifyError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "invalid MIR: {}", self.0)
    }
}

impl std::error::Error for VerifyError {}

type Verdict<T = ()> = Result<T, VerifyError>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(VerifyError(format!($($message)+)));
        }
    };
}

fn lookup<H: Handle + std::fmt::Debug, T>(arena: &Arena<H, T>, handle: H) -> Verdict<&T> {
    require!(handle.index() < arena.len(), "{handle:?} does not exist");
    Ok(&arena[handle])
}

impl Module {
    /// Checks every function.
    pub fn verify(&self) -> Verdict {
        self.functions.values().try_for_each(|function| {
            verify_function(self, function).map_err(|error| VerifyError(format!("in `{}`: {}", function.name, error.0)))
        })
    }
}

impl Program {
    /// Checks the module and the signature of `main`.
    pub fn verify(&self) -> Verdict {
        self.module.verify()?;
        let Some(main) = self.main else { return Ok(()) };
        let results = &lookup(&self.module.functions, main)?.signature.results;
        require!(results.len() <= 1 && results.iter().all(|ty| ty.is_integer()), "`main` returns {results:?}");
        verify_entry(&self.module, main, &[], results)
    }
}

impl Shader {
    /// Checks the module, that nothing recurses, and that the stages are as the interface describes them.
    pub fn verify(&self) -> Verdict {
        self.module.verify()?;
        require!(self.module.callees_first().is_ok(), "a shader recurses");
        for uniform in &self.uniforms {
            let end = uniform.offset + uniform.ty.words();
            require!(end as usize <= self.uniform_defaults.len(), "uniform `{}` has no room", uniform.name);
        }
        for varying in self.varyings.values() {
            let flat_integer =
                varying.interpolation == Interpolation::Flat && matches!(varying.scalar, Scalar::I32 | Scalar::U32);
            require!(varying.scalar == Scalar::F32 || flat_integer, "{varying:?} cannot be interpolated");
        }
        self.verify_vertex()?;
        self.verify_fragment()
    }

    fn verify_vertex(&self) -> Verdict {
        let Some(stage) = &self.vertex else {
            require!(self.varyings.is_empty(), "there are varyings but no vertex stage");
            return Ok(());
        };
        let inputs = stage.inputs.iter().map(|input| match *input {
            VertexInput::Attribute(attribute, component) => {
                let attribute = lookup(&self.attributes, attribute)?;
                require!(component < attribute.components, "`{}` has no component {component}", attribute.name);
                Ok(attribute.scalar)
            }
            VertexInput::VertexIndex | VertexInput::InstanceIndex => Ok(Scalar::U32),
        });
        let outputs = stage.outputs.iter().map(|output| match *output {
            VertexOutput::Position(_) | VertexOutput::PointSize | VertexOutput::ClipDistance(_) => Ok(Scalar::F32),
            VertexOutput::Varying(varying) => Ok(lookup(&self.varyings, varying)?.scalar),
        });
        let required = (0..4).map(VertexOutput::Position).chain(self.varyings.handles().map(VertexOutput::Varying));
        let optional = (0..Self::MAX_CLIP_DISTANCES).map(VertexOutput::ClipDistance).chain([VertexOutput::PointSize]);
        verify_outputs(&stage.outputs, required.collect(), optional)?;
        let (inputs, outputs) = (inputs.collect::<Verdict<Vec<_>>>()?, outputs.collect::<Verdict<Vec<_>>>()?);
        verify_entry(&self.module, stage.function, &inputs, &outputs)
    }

    fn verify_fragment(&self) -> Verdict {
        let Some(stage) = &self.fragment else { return Ok(()) };
        let inputs = stage.inputs.iter().map(|input| match *input {
            FragmentInput::Position(0..4) | FragmentInput::PointCoord(0..2) => Ok(Scalar::F32),
            FragmentInput::FrontFacing => Ok(Scalar::Bool),
            FragmentInput::PrimitiveIndex | FragmentInput::SampleIndex | FragmentInput::SampleMask => Ok(Scalar::U32),
            FragmentInput::Varying(varying) => Ok(lookup(&self.varyings, varying)?.scalar),
            FragmentInput::Position(_) | FragmentInput::PointCoord(_) => {
                Err(VerifyError(format!("{input:?} does not exist")))
            }
        });
        let outputs = stage.outputs.iter().map(|output| match *output {
            FragmentOutput::Color(output, _) => Ok(lookup(&self.outputs, output)?.scalar),
            FragmentOutput::Depth => Ok(Scalar::F32),
            FragmentOutput::SampleMask => Ok(Scalar::U32),
        });
        let required = self
            .outputs
            .iter()
            .flat_map(|(id, output)| (0..output.components).map(move |component| FragmentOutput::Color(id, component)));
        verify_outputs(&stage.outputs, required.collect(), [FragmentOutput::Depth, FragmentOutput::SampleMask])?;
        let (inputs, outputs) = (inputs.collect::<Verdict<Vec<_>>>()?, outputs.collect::<Verdict<Vec<_>>>()?);
        verify_entry(&self.module, stage.function, &inputs, &outputs)
    }
}

fn verify_outputs<T: PartialEq + std::fmt::Debug>(
    found: &[T],
    mut required: Vec<T>,
    optional: impl IntoIterator<Item = T>,
) -> Verdict {
    required.extend(optional.into_iter().filter(|output| found.contains(output)));
    let complete = found.len() == required.len() && required.iter().all(|output| found.contains(output));
    require!(complete, "a stage returns {found:?}, not {required:?}");
    Ok(())
}

fn verify_entry(module: &Module, entry: FunctionId, parameters: &[Scalar], results: &[Scalar]) -> Verdict {
    let Function { name, signature, body, .. } = lookup(&module.functions, entry)?;
    require!(body.as_ref().is_some_and(passes_no_arrays), "entry point `{name}` has no body, or passes arrays");
    let fits = signature.parameters == parameters && signature.results == results;
    require!(fits, "entry point `{name}` has {signature:?}, not {parameters:?} to {results:?}");
    Ok(())
}

fn passes_no_arrays(body: &Body) -> bool {
    body.array_parameters.is_empty() && body.array_results.is_empty()
}

fn verify_function(module: &Module, function: &Function) -> Verdict {
    let fits_c = function.signature.results.len() <= 1 && function.body.as_ref().is_none_or(passes_no_arrays);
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
    verifier.define(&body.parameters, &function.signature.parameters)?;
    verifier.block(&body.block, Exits { may_return: true, may_break: false })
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
    may_break: bool,
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
    states: Arena<Value, State>,
    visible: Vec<Value>,
}

impl Verifier<'_> {
    fn define(&mut self, values: &[Value], types: &[Scalar]) -> Verdict {
        require!(values.len() == types.len(), "{values:?} cannot receive {types:?}");
        for (&value, ty) in values.iter().zip(types) {
            require!(lookup(&self.body.values, value)? == ty, "{value:?} cannot receive {ty}");
            require!(self.states[value] == State::Undefined, "{value:?} is defined twice");
            self.states[value] = State::Visible;
            self.visible.push(value);
        }
        Ok(())
    }

    fn operand(&self, operand: Operand) -> Verdict<Scalar> {
        match operand {
            Operand::Constant(literal) => Ok(literal.ty()),
            Operand::Value(value) => {
                require!(*lookup(&self.states, value)? == State::Visible, "{value:?} is used out of its scope");
                Ok(self.body.values[value])
            }
        }
    }

    fn expect(&self, operands: &[Operand], types: &[Scalar]) -> Verdict {
        let found = operands.iter().map(|&operand| self.operand(operand)).collect::<Verdict<Vec<_>>>()?;
        require!(found == types, "{operands:?} is {found:?}, not {types:?}");
        Ok(())
    }

    /// The type that two operands share.
    fn pair(&self, a: Operand, b: Operand) -> Verdict<Scalar> {
        let ty = self.operand(a)?;
        self.expect(&[b], &[ty])?;
        Ok(ty)
    }

    fn shapes(&self, arrays: &[ArrayId]) -> Verdict<Vec<Array>> {
        shapes(self.body, arrays)
    }

    fn block(&mut self, block: &Block, exits: Exits) -> Verdict {
        let outer = self.visible.len();
        block.iter().try_for_each(|statement| self.statement(statement, exits))?;
        for value in self.visible.drain(outer..) {
            self.states[value] = State::OutOfScope;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, exits: Exits) -> Verdict {
        match statement {
            Statement::Let(value, expression) => self.define(&[*value], &[self.expression(*expression)?])?,
            Statement::Store(local, value) => self.expect(&[*value], &[*lookup(&self.body.locals, *local)?])?,
            Statement::StoreElement { array, index, value } => {
                self.expect(&[*index, *value], &[Scalar::U32, lookup(&self.body.arrays, *array)?.element])?;
            }
            Statement::Call { callee, arguments, array_arguments, results, array_results } => {
                let Function { name, signature, body, .. } = lookup(&self.module.functions, *callee)?;
                let (mut taken, mut given) = (Vec::new(), Vec::new());
                if let Some(body) = body {
                    (taken, given) = (shapes(body, &body.array_parameters)?, shapes(body, &body.array_results)?);
                }
                let fits = self.shapes(array_arguments)? == taken && self.shapes(array_results)? == given;
                require!(fits, "the arrays in a call of `{name}` have the wrong shapes");
                self.expect(arguments, &signature.parameters)?;
                self.define(results, &signature.results)?;
            }
            Statement::If { condition, then, otherwise } => {
                self.expect(&[*condition], &[Scalar::Bool])?;
                self.block(then, exits)?;
                self.block(otherwise, exits)?;
            }
            Statement::Loop { body, step, bound, fault, .. } => {
                let in_library = matches!(self.function.linkage, Linkage::Library(_) | Linkage::LibraryInternal);
                require!(bound.is_some() || fault.is_some() || in_library, "a loop has neither a bound nor a fault");
                fault.map(|fault| lookup(&self.module.faults, fault)).transpose()?;
                self.block(body, Exits { may_break: true, ..exits })?;
                self.block(step, Exits { may_return: false, may_break: false })?;
            }
            Statement::Break | Statement::Continue => require!(exits.may_break, "{statement:?} is in no loop's body"),
            Statement::Return(results) => {
                require!(exits.may_return, "a loop's step returns");
                self.expect(results, &self.function.signature.results)?;
            }
            Statement::Check(condition, fault) => {
                lookup(&self.module.faults, *fault)?;
                self.expect(&[*condition], &[Scalar::Bool])?;
            }
            Statement::Discard => {}
            Statement::Print(format, arguments) => {
                let leaves = lookup(&self.module.formats, *format)?.pieces.iter().flat_map(|piece| match piece {
                    FormatPiece::Text(_) => Vec::new(),
                    FormatPiece::Value(ty) => ty.leaves(),
                });
                let types = leaves.flat_map(|leaf| std::iter::repeat_n(leaf.scalar, leaf.len.unwrap_or(1) as usize));
                self.expect(arguments, &types.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    fn expression(&self, expression: Expression) -> Verdict<Scalar> {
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
            Expression::Element(array, at) => (index(at).and(lookup(&self.body.arrays, array))?.element, true),
            Expression::Read(Memory::Resource(resource), at) | Expression::ResourceState(resource, at) => {
                (index(resource).and(index(at)).and(Ok(Scalar::U32))?, true)
            }
            Expression::Halves { resource, index: at, pitch, .. } => {
                (index(resource).and(index(at)).and(index(pitch)).and(Ok(Scalar::U32))?, true)
            }
            Expression::Read(_, at) => (Scalar::U32, self.operand(at)? == Scalar::U32),
            Expression::Derivative(_, a) => (Scalar::F32, self.operand(a)? == Scalar::F32),
        };
        require!(allowed, "{expression:?} has operands of the wrong type");
        Ok(ty)
    }
}

fn shapes(body: &Body, arrays: &[ArrayId]) -> Verdict<Vec<Array>> {
    arrays.iter().map(|&array| lookup(&body.arrays, array).copied()).collect()
}

fn unary_accepts(op: UnaryOp, ty: Scalar) -> bool {
    use UnaryOp::*;
    match op {
        Negate => ty != Scalar::Bool,
        Not => !ty.is_float(),
        Abs | Sqrt | Floor | Ceil | Trunc | RoundEven => ty.is_float(),
        CountOnes | LeadingZeros => ty.is_integer(),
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
