//! Lowers entry points to MIR, an instruction at a time and with every call inlined.
//!
//! A composite value is a flat list of scalars. Operands are checked as they are read, so the module need not have been
//! validated.

mod access;
mod arithmetic;
mod atomic;
mod binding;
mod check;
mod composite;
mod control;
mod declaration;
mod entry_point;
mod glsl;
mod image;
mod input;
mod instruction;
mod interpolate;
mod memory;
mod output;
mod pointer;
mod port;
mod subgroup;
mod trace;
mod types;
mod uniform;
mod value;
mod variable;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::{Builder, Pool, Term};
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Span};
use qlpipe_mir::{Function, FunctionId, Local, Routine, StageKind, Statement};
use spirv::Op;

use crate::error::{Error, Result, check_types, too_large};
use crate::module::{Id, InstructionId};
use crate::simplify::{Bitcasts, simplify};
use crate::structure::Structure;
use crate::{Bindings, DrawParameter, Module, Options, Stage, Translation};
use types::Type;
use value::Value;

/// The most instructions, statements and scalars that lowering one stage may go through.
const MAX_WORK: usize = 1 << 22;

/// Translates at most one stage of each kind into a shader. Varyings are matched by location, and one that no vertex
/// stage writes is zero.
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
    bindings: binding::Declared,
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
    phi_locals: HashMap<Id, Rc<[Local]>>,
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
        code.push(Statement::scalar_call(callee, arguments.iter().map(|it| it.operand).collect(), results.clone()));
        Ok(results.into_iter().map(|value| self.result(value)).collect())
    }

    /// Makes an instruction the current one.
    fn visit(&mut self, id: InstructionId) -> Result<(Op, crate::module::Operands<'a>)> {
        self.current = id;
        let instruction = self.module.instruction(id);
        self.spend(1 + instruction.operands.0.len() / 8)?;
        Ok((instruction.op, instruction.operands))
    }
}
