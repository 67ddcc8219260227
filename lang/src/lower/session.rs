//! The state that lasts over all rounds of lowering, and the declaration of each function that is reached.

use std::rc::Rc;

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::Span;
use qlpipe_mir::{BufferId, FormatId, Function, FunctionId, Linkage, Literal, ResourceId, StepKind};

use super::specialization::{CallTarget, Callable, PassMode, Specialization, signature};
use super::tree::{Layout, TargetId, TargetSets, Tree};
use super::unit::{Declared, Purpose, Unit};
use super::{Lowered, limits};
use crate::Analysis;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{self, ExprId, FunctionRef, ItemId, Receiver};
use crate::ty::{Substitution, Ty};
use crate::typeck::{Instance, Typing};

/// Where a shader finds a uniform.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// The shader's uniform at `index`, which starts at word `offset` of the uniforms' memory.
    Data {
        index: usize,
        offset: u32,
    },
    Resource(ResourceId),
    Buffer(BufferId),
}

/// A value that is known before the run. Each leaf has at least one literal, even within an empty array.
pub(super) type ConstantValue = Rc<Tree<Vec<Literal>>>;

/// How far the evaluation of an initialiser has come.
#[derive(Clone)]
pub(super) enum Evaluation {
    Started,
    Known(ConstantValue),
    /// It calls the extern function declared at this span, so it runs wherever it is used.
    NeedsHost(Span),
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
    pub(super) globals: HashMap<ItemId, Evaluation>,
    /// Where a shader's uniforms are.
    pub(super) bindings: HashMap<ItemId, Binding>,
    /// Present when lowering for a trace: the kind of step that each format of the current round prints.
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

    /// The function for a specialisation in this unit. A new one is queued for lowering.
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
