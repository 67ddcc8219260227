//! Lowers entry points to MIR, an instruction at a time and with every call inlined.
//!
//! A composite value is a flat list of scalars. Operands are checked as they are read, so the module need not have been
//! validated.

mod arithmetic;
mod atomic;
mod binding;
mod check;
mod composite;
mod control;
mod declaration;
mod glsl;
mod image;
mod input;
mod instruction;
mod memory;
mod output;
mod pointer;
mod port;
mod subgroup;
mod trace;
mod types;
mod value;
mod variable;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::{Builder, Pool, Term};
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Span};
use qlpipe_mir::{
    ComputeStage, FragmentInput, FragmentStage, Function, FunctionId, Linkage, Local, Routine, Scalar, Signature,
    Statement, VertexStage,
};
use spirv::{ExecutionMode, Op};

use crate::error::{Error, Result, check_types, invalid, too_large};
use crate::module::{Id, InstructionId};
use crate::simplify::{Bitcasts, simplify};
use crate::structure::Structure;
use crate::{Bindings, DrawParameter, Module, Options, Stage, StageKind, Translation};
use types::Type;
use value::Value;

/// The most instructions, statements and scalars that lowering one stage may go through.
const MAX_WORK: usize = 1 << 22;

/// Translates at most one stage of each kind into a shader. Varyings meet by location, and one that no vertex stage
/// writes is zero.
///
/// # Errors
/// The first instruction that is invalid or unsupported, or a stage that exceeds a limit.
///
/// # Panics
/// If `stages` is empty, or an entry point is not of its stage's module.
pub fn translate(stages: &[Stage<'_>], options: &Options<'_>) -> std::result::Result<Translation, Diagnostic> {
    let mut shared = Shared::default();
    shared.result.shader.module.library = Some(options.library);
    if options.bindings == Bindings::BySlot {
        shared.result.shader.uniform_defaults = vec![0; DrawParameter::END as usize];
    }
    let mut files = 0;
    let mut numbered = Vec::new();
    for stage in stages {
        shared.has_vertex_stage |= stage.entry_point.kind == StageKind::Vertex;
        numbered.push((stage, FileId::from_index(files)));
        files += stage.module.file_count();
    }
    // The fragment stage decides which varyings there are, and how each is interpolated.
    numbered.sort_by_key(|(stage, _)| stage.entry_point.kind != StageKind::Fragment);
    for (stage, listing) in numbered {
        lower_stage(stage, listing, options, &mut shared)?;
    }
    let shader = &mut shared.result.shader;
    shader.module.constants = shared.pool.words;
    let span = shader.module.functions[shader.entry_points().next().expect("there is a stage")].span;
    shader.verify().map_err(|error| Diagnostic::error(Code::Syntax, span, error.to_string()))?;
    shader.module.price_loops(qlpipe_mir::Execution::Vector);
    shader.check_limits()?;
    Ok(shared.result)
}

fn lower_stage(
    stage: &Stage<'_>,
    listing: FileId,
    options: &Options<'_>,
    shared: &mut Shared,
) -> std::result::Result<(), Diagnostic> {
    let (code, current) = (Builder::new(std::mem::take(&mut shared.pool)), stage.entry_point.declaration);
    let module = stage.module;
    let mut lowerer =
        Lowerer { module, stage, options, listing, code: &code, shared, current, state: State::default() };
    let function = lowerer.entry_point().map_err(|Error { code, message }| {
        Diagnostic::error(code, lowerer.span(), format!("{}: {message}", module.describe(lowerer.current)))
    })?;
    let bitcasts = std::mem::take(&mut lowerer.state.bitcasts);
    drop(lowerer);
    let (body, pool) = code.finish();
    let (body, pool) = simplify(body, pool, &bitcasts);
    shared.pool = pool;
    shared.result.shader.module.functions[function].body = Some(body);
    Ok(())
}

/// What the stages of one shader have in common.
#[derive(Default)]
struct Shared {
    result: Translation,
    pool: Pool,
    routines: HashMap<Routine, FunctionId>,
    bindings: binding::Table,
    has_vertex_stage: bool,
    /// Where each of the shader's varyings is.
    varyings: Vec<port::Location>,
}

struct Lowerer<'a> {
    module: &'a Module,
    stage: &'a Stage<'a>,
    options: &'a Options<'a>,
    listing: FileId,
    code: &'a Builder,
    shared: &'a mut Shared,
    /// The instruction that an error or a fault is reported at.
    current: InstructionId,
    state: State<'a>,
}

#[derive(Default)]
struct State<'a> {
    work: usize,
    types: HashMap<Id, Rc<Type>>,
    /// Each inlined call of a function replaces the values of the last.
    values: HashMap<Id, Value<'a>>,
    constants: HashMap<Id, value::Data<'a>>,
    /// The global variables. Each gets its value when it is first used.
    globals: HashMap<Id, variable::Variable>,
    /// The storage of a function's variable. Nothing recurses, so all calls share it.
    cells: HashMap<InstructionId, Rc<[pointer::Cell]>>,
    /// The cells that a store reaches.
    written: HashSet<pointer::Cell>,
    /// With checks, the stores to each of a fragment stage's outputs.
    output_stores: HashMap<Id, check::OutputStores>,
    /// The locals that carry a phi's operands to it, or a function's result to its caller.
    carriers: HashMap<Id, Rc<[Local]>>,
    structures: HashMap<Id, Rc<Structure>>,
    bitcasts: Bitcasts,
    control: control::Stack,
    inputs: input::Inputs<'a>,
    /// The names that this stage has given to uniforms.
    uniform_names: HashSet<String>,
    workgroup_bytes: u32,
    /// The constant that is decorated as the workgroup's size.
    workgroup_size: Option<Id>,
}

impl<'a> Lowerer<'a> {
    fn kind(&self) -> StageKind {
        self.stage.entry_point.kind
    }

    fn span(&self) -> Span {
        self.span_of(self.current)
    }

    fn span_of(&self, instruction: InstructionId) -> Span {
        match self.stage.locate {
            Some(locate) => locate(self.module.line(instruction)),
            None => self.module.span(instruction, self.listing),
        }
    }

    fn spend(&mut self, work: usize) -> Result {
        self.state.work += work + self.code.take_work();
        if self.state.work <= MAX_WORK {
            Ok(())
        } else {
            Err(too_large("the stage is too large with its calls inlined"))
        }
    }

    fn call_routine(&mut self, routine: Routine, arguments: &[Term<'a>]) -> Result<Vec<Term<'a>>> {
        let (code, span, functions) = (self.code, self.span(), &mut self.shared.result.shader.module.functions);
        let callee =
            *self.shared.routines.entry(routine).or_insert_with(|| functions.push(Function::routine(routine, span)));
        let signature = &functions[callee].signature;
        check_types(arguments.iter().map(|it| it.scalar()).eq(signature.parameters.iter().copied()))?;
        let results: Vec<_> = signature.results.iter().map(|&ty| code.value(ty)).collect();
        code.push(Statement::Call {
            callee,
            arguments: arguments.iter().map(|it| it.operand).collect(),
            array_arguments: Vec::new(),
            array_references: Vec::new(),
            results: results.clone(),
            array_results: Vec::new(),
        });
        Ok(results.into_iter().map(|value| self.result(value)).collect())
    }

    /// Adds the stage to the shader. Its function's body is still in the builder.
    fn entry_point(&mut self) -> Result<FunctionId> {
        let (code, entry) = (self.code, self.stage.entry_point);
        self.declare_all()?;
        self.current = entry.declaration;
        self.run(entry.function)?;
        self.current = entry.declaration;
        let span = self.span_of(self.module.functions[&entry.function].declaration);
        let (name, signature) = (entry.name.clone(), Signature::default());
        let declaration = Function { name, span, linkage: Linkage::Internal, signature, body: None };
        let function = self.shared.result.shader.module.functions.push(declaration);
        let (results, is_repeated): (Vec<_>, _) = match entry.kind {
            StageKind::Vertex => {
                let (outputs, results) = self.vertex_outputs()?.into_iter().unzip();
                let stage = VertexStage { function, inputs: self.state.inputs.vertex.meanings(), outputs };
                (results, self.shared.result.shader.vertex.replace(stage).is_some())
            }
            StageKind::Fragment => {
                if self.options.shades_samples {
                    self.fragment_input(FragmentInput::SampleIndex, Scalar::U32)?;
                }
                let (outputs, results) = self.fragment_outputs()?.into_iter().unzip();
                let stage = FragmentStage {
                    function,
                    inputs: self.state.inputs.fragment.meanings(),
                    outputs,
                    has_early_tests: self.has_early_tests(),
                };
                (results, self.shared.result.shader.fragment.replace(stage).is_some())
            }
            StageKind::Compute => {
                let (inputs, workgroup_bytes) = (self.state.inputs.compute.meanings(), self.state.workgroup_bytes);
                let stage = ComputeStage { function, inputs, workgroup_size: self.workgroup_size()?, workgroup_bytes };
                (Vec::new(), self.shared.result.shader.compute.replace(stage).is_some())
            }
        };
        if is_repeated {
            return Err(invalid("the shader has another stage of this kind"));
        }
        code.push(Statement::Return(results.iter().map(|it: &Term<'_>| it.operand).collect()));
        let (results, body) = (results.iter().map(|it| it.scalar()).collect(), code.body());
        let parameters = body.parameters.iter().map(|&value| body.values[value]).collect();
        self.shared.result.shader.module.functions[function].signature = Signature { parameters, results };
        Ok(function)
    }

    fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        let mode =
            |mode| self.module.execution_mode(self.stage.entry_point, mode).map(|it| it.first::<3>()).transpose();
        let size = match (self.state.workgroup_size, mode(ExecutionMode::LocalSizeId)?, mode(ExecutionMode::LocalSize)?)
        {
            (Some(constant), ..) => self.literals(constant)?.iter().map(|it| it.bits() as u32).collect(),
            (_, Some(ids), _) => ids.iter().map(|&id| self.known_index(id)).collect::<Result<_>>()?,
            (.., size) => size.map_or(Vec::new(), Vec::from),
        };
        let size = <[u32; 3]>::try_from(size).ok().filter(|size| !size.contains(&0));
        size.ok_or_else(|| invalid("the workgroup's size is missing or zero"))
    }

    /// Makes an instruction the current one.
    fn visit(&mut self, id: InstructionId) -> Result<(Op, crate::module::Operands<'a>)> {
        self.current = id;
        let instruction = self.module.instruction(id);
        self.spend(1 + instruction.operands.0.len() / 8)?;
        Ok((instruction.op, instruction.operands))
    }
}
