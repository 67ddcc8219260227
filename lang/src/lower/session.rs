//! Finds every function that the entry points reach, and lowers them all until their layouts reach a fixed point.

use std::rc::Rc;

use foldhash::HashMap;

use super::builder::{Pool, constant};
use super::constant::Global;
use super::function::{TargetSets, lower_function};
use super::stage::{Binding, StageKind};
use super::storage::Datum;
use super::tree::{Layout, TargetId, Tree};
use super::{Lowered, StandardLibrary, StepKind, limits};
use crate::Analysis;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{self, ExprId, FunctionRef, ItemId, Receiver};
use crate::typeck::{Instance, Substitution, Ty, Typing};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::Span;
use qlpipe_mir::{
    Array, Fault, FaultId, FormatId, Function, FunctionId, Linkage, Memory, Module, Scalar, Signature, Value,
};

/// Source that becomes a function of MIR.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Callable {
    Function(Instance),
    /// It takes its captures as a first argument.
    Closure(ExprId, Substitution),
    /// The initialiser of a const, static or uniform.
    Global(ItemId),
    /// What joins a stage's function to the pipeline.
    Stage(StageKind),
    /// Only declared: the linker supplies its code.
    Library(qlpipe_mir::Routine),
}

/// What a function value runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum CallTarget {
    /// The captures of a function are its first arguments: the receiver of a bound method, or none.
    Code(Callable),
    /// Makes the variant at this position of the enum that the call gives.
    Variant(u32),
}

/// How one leaf of an argument crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PassMode {
    Copied(Scalar),
    /// An array in read-only memory, passed as its position, after the index of its resource if it has one.
    InPlace(Scalar, Memory),
    /// Part of the receiver of a `var self` method, which the callee changes within the caller's array of this shape.
    /// Its position crosses, unless it fills the array.
    Reference(Array),
}

impl PassMode {
    pub(super) fn in_place(scalar: Scalar, memory: Memory) -> Self {
        // The resource index is an argument, so that all resources share one specialisation.
        let any_resource = Memory::Resource(constant(0_u32));
        Self::InPlace(scalar, if matches!(memory, Memory::Resource(_)) { any_resource } else { memory })
    }
}

/// Identifies a MIR function: its source, and the layouts of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Specialization {
    pub(super) callable: Callable,
    /// A group of the parameters.
    pub(super) parameters: Tree<PassMode>,
}

impl Specialization {
    /// Whether the arrays of its receiver are passed by reference, and so are not among its results.
    pub(super) fn borrows_receiver(&self) -> bool {
        self.parameters.leaves().iter().any(|(mode, _)| matches!(mode, PassMode::Reference(_)))
    }
}

/// What a module is made for, which decides what a uniform is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Shader,
    Program,
    Constant,
}

/// A specialisation in a [`Unit`].
pub(super) struct Declared {
    pub(super) specialization: Rc<Specialization>,
    /// A group of the result and, with `var self`, the receiver.
    pub(super) results: Layout,
}

/// The module that one round of lowering builds.
pub(super) struct Unit {
    pub(super) purpose: Purpose,
    pub(super) module: Module,
    pub(super) declared: Arena<FunctionId, Declared>,
    pub(super) pool: Pool,
    /// The known globals that have been put in the pool.
    pub(super) globals: HashMap<ItemId, Datum>,
    /// The first call of each callee by each caller.
    pub(super) calls: HashMap<(FunctionId, FunctionId), Span>,
    /// The first use in each function of what only one kind of stage can do.
    pub(super) stage_only: HashMap<(FunctionId, limits::StageOnly), Span>,
    /// The uniforms that each function refers to, with repeats.
    pub(super) used_uniforms: HashMap<FunctionId, Vec<ItemId>>,
    /// The barriers of each function, in the order of its statements.
    pub(super) barriers: HashMap<FunctionId, Vec<Span>>,
    /// Where the conditions of branches are written, if there is a compute stage.
    pub(super) conditions: HashMap<(FunctionId, Value), Span>,
    /// The byte offset of each `@workgroup` variable that is used.
    pub(super) workgroup_offsets: HashMap<ItemId, u32>,
    pub(super) workgroup_bytes: u32,
    /// Whether an assumed layout proved too small, so that this round's code must be discarded.
    pub(super) needs_another_round: bool,
    ids: HashMap<Rc<Specialization>, FunctionId>,
    faults: HashMap<Fault, FaultId>,
    /// A stack, so that an infinite family of specialisations reaches a depth limit before it grows wide.
    pending: Vec<FunctionId>,
}

impl Unit {
    fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            module: Module { library: Some(&StandardLibrary), ..Module::default() },
            declared: Arena::default(),
            pool: Pool::default(),
            globals: HashMap::default(),
            calls: HashMap::default(),
            stage_only: HashMap::default(),
            used_uniforms: HashMap::default(),
            barriers: HashMap::default(),
            conditions: HashMap::default(),
            workgroup_offsets: HashMap::default(),
            workgroup_bytes: 0,
            needs_another_round: false,
            ids: HashMap::default(),
            faults: HashMap::default(),
            pending: Vec::new(),
        }
    }

    pub(super) fn fault(&mut self, fault: Fault) -> FaultId {
        *self.faults.entry(fault.clone()).or_insert_with(|| self.module.faults.push(fault))
    }
}

/// The state that is kept between rounds, and shared with the modules that evaluate constants.
pub(super) struct Session<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) hir: &'a hir::Module,
    pub(super) typing: &'a Typing,
    pub(super) targets: Arena<TargetId, CallTarget>,
    target_ids: HashMap<CallTarget, TargetId>,
    /// What each specialisation that returns function values has been seen to return.
    pub(super) results: HashMap<Rc<Specialization>, Layout>,
    /// The call targets that variables can hold at each loop's back edge.
    pub(super) loop_heads: HashMap<(Rc<Specialization>, ExprId), TargetSets>,
    pub(super) globals: HashMap<ItemId, Global>,
    /// Where a shader's uniforms are.
    pub(super) bindings: HashMap<ItemId, Binding>,
    /// Present when lowering for a trace: what each format of the current round tells.
    pub(super) steps: Option<HashMap<FormatId, StepKind>>,
    pub(super) depth: usize,
    /// The interpreter's steps over all constants so far.
    pub(super) constant_steps: u64,
    work: usize,
}

impl<'a> Session<'a> {
    pub(super) fn new(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            hir: analysis.module(),
            typing: analysis.typing(),
            targets: Arena::default(),
            target_ids: HashMap::default(),
            results: HashMap::default(),
            loop_heads: HashMap::default(),
            globals: HashMap::default(),
            bindings: HashMap::default(),
            steps: None,
            depth: 0,
            constant_steps: 0,
            work: 0,
        }
    }

    /// A module of these specialisations and all that they reach, and the function that each became.
    pub(super) fn lower(&mut self, purpose: Purpose, roots: &[Specialization]) -> Lowered<(Unit, Vec<FunctionId>)> {
        loop {
            let mut unit = Unit::new(purpose);
            self.steps.iter_mut().filter(|_| purpose == Purpose::Shader).for_each(HashMap::clear);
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

    pub(super) fn spend(&mut self, work: usize, span: Span) -> Lowered<()> {
        self.work += work;
        if self.work > limits::MAX_WORK {
            return Err(limits::exceeded(span, "the program is too large once its generics and closures are expanded"));
        }
        Ok(())
    }

    pub(super) fn target(&mut self, callee: CallTarget) -> TargetId {
        *self.target_ids.entry(callee).or_insert_with_key(|callee| self.targets.push(callee.clone()))
    }

    /// The specialisation of a function that is not generic, as something outside the module calls it.
    pub(super) fn entry(&self, function: FunctionRef) -> Lowered<Specialization> {
        let parameters = Ty::Tuple(self.typing.signatures[&function].parameters.as_slice().into());
        let layout = self.layout(&parameters, self.hir.function(function).name.span)?;
        Ok(Specialization {
            callable: Callable::Function(Instance { function, arguments: Substitution::default() }),
            parameters: layout.map(|&scalar, _| PassMode::Copied(scalar)),
        })
    }

    /// The function that a specialisation is in this unit. A new one waits for its body.
    pub(super) fn declare(&mut self, unit: &mut Unit, specialization: Specialization) -> Lowered<FunctionId> {
        if let Some(&id) = unit.ids.get(&specialization) {
            return Ok(id);
        }
        let (name, span) = self.label(&specialization.callable);
        let results = match self.results.get(&specialization) {
            Some(seen) => seen.clone(),
            None => self.initial_results(&specialization, span)?,
        };
        limits::check_value(&results, span)?;
        self.spend(16 + name.len() / 2 + specialization.parameters.nodes() + results.nodes(), span)?;
        let linkage = self.linkage(&specialization.callable, unit.purpose);
        let signature = signature(&specialization.parameters, &results);
        let id = unit.module.functions.push(Function { name, span, linkage, signature, body: None });
        let specialization = Rc::new(specialization);
        unit.ids.insert(specialization.clone(), id);
        unit.declared.push(Declared { specialization, results });
        if !matches!(linkage, Linkage::Import { .. } | Linkage::Library(_)) {
            unit.pending.push(id);
        }
        Ok(id)
    }

    fn label(&self, callable: &Callable) -> (String, Span) {
        match callable {
            Callable::Function(Instance { function, arguments }) => {
                let name = &self.hir.function(*function).name;
                let arguments: Vec<_> = arguments.0.iter().map(|(_, ty)| ty.display(self.hir)).collect();
                let suffix = if arguments.is_empty() { String::new() } else { format!("[{}]", arguments.join(", ")) };
                (format!("{name}{suffix}"), name.span)
            }
            Callable::Closure(closure, _) => ("closure".into(), self.hir.exprs[*closure].span),
            Callable::Global(item) => (self.hir.global(*item).name.text.clone(), self.hir.global(*item).name.span),
            Callable::Library(routine) => (routine.to_string(), self.analysis.start()),
            Callable::Stage(kind) => (kind.name().into(), self.hir.function(self.stage(*kind).function).name.span),
        }
    }

    fn linkage(&self, callable: &Callable, purpose: Purpose) -> Linkage {
        let instance = match callable {
            Callable::Function(instance) => instance,
            Callable::Library(routine) => return Linkage::Library(*routine),
            _ => return Linkage::Internal,
        };
        let function = self.hir.function(instance.function);
        match (&function.abi, function.body) {
            (Some(_), None) => Linkage::Import { pure: function.attribute("pure").is_some() },
            (Some(_), Some(_)) if purpose == Purpose::Program => Linkage::Export,
            _ => Linkage::Internal,
        }
    }

    /// The type that the source says a callable returns.
    pub(super) fn result_type(&self, callable: &Callable) -> Ty {
        match callable {
            Callable::Function(instance) => {
                self.typing.signatures[&instance.function].result.substitute(&instance.arguments)
            }
            Callable::Closure(closure, arguments) => match &self.typing.exprs[*closure] {
                Ty::Function(_, result) => result.substitute(arguments),
                _ => unreachable!("a closure is a function"),
            },
            Callable::Global(item) => self.typing.globals[item].clone(),
            Callable::Stage(_) | Callable::Library(_) => {
                unreachable!("it returns scalars that have no type in the source")
            }
        }
    }

    fn initial_results(&self, specialization: &Specialization, span: Span) -> Lowered<Layout> {
        let callable = &specialization.callable;
        if let Callable::Stage(kind) = callable {
            return Ok(Tree::Group(vec![self.interface_scalars(&self.stage(*kind).outputs)?]));
        }
        if let Callable::Library(routine) = callable {
            return Ok(Tree::Group(routine.signature().results.into_iter().map(Tree::Leaf).collect()));
        }
        let mut results = vec![self.layout(&self.result_type(callable), span)?];
        if let Callable::Function(Instance { function, arguments }) = callable
            && self.hir.function(*function).receiver == Some(Receiver::Var)
        {
            let receiver = self.layout(&self.typing.signatures[function].parameters[0].substitute(arguments), span)?;
            results.push(if specialization.borrows_receiver() { receiver.without_arrays() } else { receiver });
        }
        Ok(Tree::Group(results))
    }

    /// The code that a concrete instance runs.
    pub(super) fn dispatch(&self, instance: Instance, span: Span) -> Lowered<Callable> {
        limits::check_arguments(&instance.arguments, span)?;
        let instance = self.typing.dispatch(self.hir, instance);
        let function = self.hir.function(instance.function);
        if function.body.is_none() && function.abi.is_none() {
            let message = format!("no `impl` provides `{}` for these types", function.name);
            return Err(Diagnostic::error(Code::Trait, span, message).into());
        }
        Ok(Callable::Function(instance))
    }
}

fn signature(parameters: &Tree<PassMode>, results: &Layout) -> Signature {
    let parameters = parameters.leaves().into_iter().flat_map(|(mode, count)| match *mode {
        PassMode::Copied(scalar) => vec![scalar; count.is_none().into()],
        PassMode::InPlace(_, Memory::Resource(_)) => vec![Scalar::U32; 2],
        PassMode::InPlace(..) => vec![Scalar::U32],
        PassMode::Reference(array) => vec![Scalar::U32; (count != Some(array.len)).into()],
    });
    let results = results.leaves().into_iter().filter(|(_, count)| count.is_none()).map(|(&scalar, _)| scalar);
    Signature { parameters: parameters.collect(), results: results.collect() }
}
