//! Lowers a function's structure: its branches, loops, phis and calls.

use std::rc::Rc;

use qlpipe_mir::build::{Term, constant, known};
use qlpipe_mir::{Block, Case, Fault, FaultKind, Literal, Local, LoopBudget, Shader, StageKind, Statement};
use spirv::Op;

use super::value::{Class, Value};
use super::{Lowerer, Type};
use crate::error::{Result, check_types, invalid, unsupported};
use crate::module::{BlockId, Function, Id, Operands};
use crate::structure::{self, Label, Node, Structure, too_deep};

/// The open calls, and the open MIR loops and switches of all of them.
#[derive(Default)]
pub(super) struct Stack {
    calls: Vec<Id>,
    constructs: Vec<Construct>,
    depth: u64,
}

struct Construct {
    /// How many calls were open when it began.
    call: usize,
    exit: Label,
    is_loop: bool,
    is_left: bool,
}

/// Whether control can run off the end of some code. If it cannot, the code after it is not lowered: that code may use
/// values which a branch on a constant has left undefined.
type Continues = bool;

#[derive(Clone, Copy)]
struct Frame<'f> {
    id: Id,
    function: &'f Function,
    structure: &'f Structure,
}

fn scope(body: Block) -> Statement {
    Statement::Switch { selector: constant(0_u32), cases: vec![Case { values: Vec::new(), is_default: true, body }] }
}

impl<'a> Lowerer<'a> {
    /// Lowers the entry point's function, in a scope that an invocation can leave from any depth.
    pub(super) fn run(&mut self, function: Id) -> Result {
        let (block, is_left) =
            self.construct(Label::Return, false, |this| this.block(|this| this.inline(function, &[])))?;
        if is_left { vec![scope(block.0)] } else { block.0 }
            .into_iter()
            .for_each(|statement| self.code.push(statement));
        Ok(())
    }

    fn inline(&mut self, id: Id, arguments: &[Id]) -> Result<Continues> {
        let function = self.module.functions.get(&id).ok_or_else(|| invalid(format!("%{id} is not a function")))?;
        if self.state.control.calls.contains(&id) {
            return Err(invalid("a function calls itself"));
        }
        if arguments.len() != function.parameters.len() {
            return Err(invalid(format!("the function takes {} arguments", function.parameters.len())));
        }
        let arguments = arguments.iter().map(|&argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        let call = self.current;
        self.trace_call(id, function.declaration);
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            let id = self.visit(parameter)?.1.word(1)?;
            let argument = self.trace_parameter(call, id, argument)?;
            self.state.values.insert(id, argument);
        }
        if !self.state.structures.contains_key(&id) {
            self.state.structures.insert(id, Rc::new(Structure::of(self.module, function, &mut self.current)?));
        }
        let structure = self.state.structures[&id].clone();
        self.state.control.calls.push(id);
        let continues =
            self.nested(|this| this.nodes(Frame { id, function, structure: &structure }, &structure.nodes))?;
        self.state.control.calls.pop();
        Ok(continues)
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.state.control.depth += 1;
        let result = if self.state.control.depth > Shader::MAX_DEPTH { Err(too_deep()) } else { lower(self) };
        self.state.control.depth -= 1;
        result
    }

    fn block(&mut self, lower: impl FnOnce(&mut Self) -> Result<Continues>) -> Result<(Block, Continues)> {
        let (block, continues) = self.code.block(|| self.nested(lower));
        Ok((block, continues?))
    }

    /// Lowers the inside of a MIR loop or switch, and also returns whether a jump leaves it.
    fn construct<T>(
        &mut self,
        exit: Label,
        is_loop: bool,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let control = &mut self.state.control;
        control.constructs.push(Construct { call: control.calls.len(), exit, is_loop, is_left: false });
        let inside = lower(self)?;
        Ok((inside, self.state.control.constructs.pop().is_some_and(|construct| construct.is_left)))
    }

    fn leave(&mut self, position: usize) -> Continues {
        let constructs = &mut self.state.control.constructs;
        constructs[position].is_left = true;
        let levels = (constructs.len() - 1 - position) as u32;
        self.code.push(if levels == 0 { Statement::Break } else { Statement::BreakOuter(levels) });
        false
    }

    fn nodes(&mut self, frame: Frame<'_>, nodes: &[Node]) -> Result<Continues> {
        for node in nodes {
            let continues = match node {
                Node::Code(block) => self.basic_block(frame, *block)?,
                Node::If { condition, arms } => self.branch(frame, *condition, arms)?,
                Node::Switch { selector, cases, exit } => self.switch(frame, *selector, cases, *exit)?,
                Node::Loop { header, body, exit } => self.lower_loop(frame, *header, body, *exit)?,
                Node::Scope { body, exit } => {
                    let ((block, continues), is_left) =
                        self.construct(*exit, false, |this| this.block(|this| this.nodes(frame, body)))?;
                    self.code.push(scope(block));
                    continues || is_left
                }
                Node::Jump(label) => {
                    let Stack { calls, constructs, .. } = &self.state.control;
                    let target = constructs.iter().rposition(|open| open.exit == *label && open.call == calls.len());
                    self.leave(target.ok_or_else(|| invalid("this branch is not structured"))?)
                }
                Node::Kill => {
                    self.discard()?;
                    // It goes on as a helper, for its neighbours' derivatives. Within a loop it ends, so that the loop
                    // can.
                    self.state.control.constructs.iter().any(|open| open.is_loop) && self.leave(0)
                }
                Node::Unreachable => self.leave(0),
            };
            if !continues {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn discard(&mut self) -> Result {
        if self.kind() != StageKind::Fragment {
            return Err(invalid("only a fragment can be discarded"));
        }
        self.trace_discard();
        self.code.push(Statement::Store(self.discarded(), constant(true)));
        self.code.push(Statement::Discard);
        Ok(())
    }

    fn branch(&mut self, frame: Frame<'_>, condition: Id, arms: &[Vec<Node>; 2]) -> Result<Continues> {
        let condition = self.scalar(condition, Class::Bool)?;
        self.trace_branch("condition", condition);
        if let Some(literal) = known(condition.operand) {
            return self.nested(|this| this.nodes(frame, &arms[usize::from(literal.bits() == 0)]));
        }
        let (then, first) = self.block(|this| this.nodes(frame, &arms[0]))?;
        let (otherwise, second) = self.block(|this| this.nodes(frame, &arms[1]))?;
        self.code.push(Statement::If { condition: condition.operand, then, otherwise });
        Ok(first || second)
    }

    fn switch(&mut self, frame: Frame<'_>, selector: Id, cases: &[structure::Case], exit: Label) -> Result<Continues> {
        let selector = self.scalar(selector, Class::Integer)?;
        self.trace_branch("switch", selector);
        let values = |case: &structure::Case| -> Vec<_> {
            case.values.iter().map(|&bits| Literal::from_bits(selector.scalar(), bits)).collect()
        };
        let mut all: Vec<_> = cases.iter().flat_map(values).collect();
        all.sort_unstable();
        self.spend(all.len())?;
        if all.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(invalid("two cases have the same value"));
        }
        let chosen = known(selector.operand)
            .and_then(|literal| cases.iter().position(|case| case.is_default || values(case).contains(&literal)));
        let mut continues = false;
        let (lowered, is_left) = self.construct(exit, false, |this| {
            let possible = chosen.map_or(cases, |position| &cases[position..=position]);
            let lower = |case: &structure::Case| {
                let (mut body, own) = this.block(|this| this.nodes(frame, &case.body))?;
                body.push(Statement::Break);
                continues |= own;
                Ok(Case { values: values(case), is_default: case.is_default, body })
            };
            possible.iter().map(lower).collect::<Result<_>>()
        })?;
        self.code.push(Statement::Switch { selector: selector.operand, cases: lowered });
        Ok(continues || is_left)
    }

    fn lower_loop(&mut self, frame: Frame<'_>, header: BlockId, body: &[Node], exit: Label) -> Result<Continues> {
        let span = self.span_of(frame.function.blocks[header].terminator);
        let fault = self.shared.result.shader.module.faults.push(Fault { kind: FaultKind::LoopBudgetExhausted, span });
        let ((body, _), is_left) = self.construct(exit, true, |this| this.block(|this| this.nodes(frame, body)))?;
        let budget = Some(LoopBudget { fault, may_be_endless: true, cost: 1 });
        self.code.push(Statement::Loop { body, step: Block::new(), bound: None, budget });
        Ok(is_left)
    }

    fn basic_block(&mut self, frame: Frame<'_>, id: BlockId) -> Result<Continues> {
        let block = frame.function.blocks[id];
        for instruction in self.module.body(block) {
            match self.visit(instruction.id)? {
                (Op::FunctionCall, operands) if !self.call(operands)? => return Ok(false),
                (Op::FunctionCall, _) => {}
                (Op::Phi, operands) => self.load_incoming(operands, operands.word(1)?)?,
                (op, operands) => self.instruction(op, operands)?,
            }
        }
        self.finish_block(frame, id).map(|()| true)
    }

    /// Stores the operands of every successor's phis, and the function's result. A phi reads its locals at the start of
    /// its block, so a store for an edge that is not taken does no harm.
    fn finish_block(&mut self, frame: Frame<'_>, id: BlockId) -> Result {
        let block = frame.function.blocks[id];
        for &successor in &frame.structure.successors[id] {
            let leading = self.module.body(frame.function.blocks[successor]);
            for phi in leading.take_while(|it| matches!(it.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst)) {
                if let (Op::Phi, operands) = self.visit(phi.id)? {
                    let (ty, id) = self.result_of(operands)?;
                    let pair = operands.skip(2).0.as_chunks().0.iter().find(|[_, parent]| *parent == block.label);
                    self.store_incoming(
                        pair.ok_or_else(|| invalid(format!("it has no operand for %{}", block.label)))?[0],
                        &ty,
                        id,
                    )?;
                }
            }
        }
        if let (Op::ReturnValue, operands) = self.visit(block.terminator)? {
            let (ty, _) = self.result_of(self.module.instruction(frame.function.declaration).operands)?;
            self.store_incoming(operands.word(0)?, &ty, frame.id)?;
            self.trace_return(frame.id, operands.word(0)?)?;
        }
        Ok(())
    }

    fn call(&mut self, operands: Operands<'_>) -> Result<Continues> {
        let (call, function) = (self.current, operands.word(2)?);
        let continues = self.inline(function, operands.skip(3).0)?;
        self.current = call;
        self.load_incoming(operands, function).map(|()| continues)
    }

    fn phi_locals(&mut self, owner: Id, ty: &Type) -> Result<Rc<[Local]>> {
        if ty.scalars == u32::MAX {
            return Err(unsupported("choosing or returning a pointer or an image"));
        }
        ty.check_data()?;
        let create = || ty.scalar_types().into_iter().map(|scalar| self.code.local(scalar)).collect();
        Ok(self.state.phi_locals.entry(owner).or_insert_with(create).clone())
    }

    fn store_incoming(&mut self, value: Id, ty: &Rc<Type>, owner: Id) -> Result {
        let (locals, scalars) = (self.phi_locals(owner, ty)?, self.data(value)?.scalars);
        let scalars = self.typed_data(ty, &scalars)?.scalars;
        let local_types: Vec<_> = locals.iter().map(|&local| self.code.body().locals[local]).collect();
        check_types(local_types == ty.scalar_types())?;
        locals.iter().zip(&*scalars).for_each(|(&local, term)| self.code.push(Statement::Store(local, term.operand)));
        Ok(())
    }

    /// Defines the result of a phi or a call.
    fn load_incoming(&mut self, operands: Operands<'_>, owner: Id) -> Result {
        let (ty, id) = self.result_of(operands)?;
        let scalars: Vec<Term<'a>> = self.phi_locals(owner, &ty)?.iter().map(|&local| self.read_local(local)).collect();
        let data = self.typed_data(&ty, &scalars)?;
        self.define(id, Value::Data(data));
        Ok(())
    }
}
