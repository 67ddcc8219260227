//! The forward pass: forwards stores to loads, folds constants, and reloads values that are used outside their scope.

use foldhash::HashMap;
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::build::{Builder, known, zero};
use qlpipe_mir::{Block, Expression, Local, Operand, Statement, Value};

use super::trip_count::{TripCounter, Trips};

/// The local that each value must be stored to where it is defined.
pub(super) type Spills = HashMap<Value, Local>;

#[derive(Clone, Copy)]
enum State {
    /// Its definition has not been seen. Only dead code, or that of an invalid module, uses such a value.
    Undefined,
    Visible,
    OutOfScope,
    Replaced(Operand),
}

pub(super) fn forward(code: &Builder) -> Spills {
    let (mut states, contents, block) = {
        let mut body = code.body();
        let block = std::mem::take(&mut body.block);
        (body.values.map(|_| State::Undefined), body.locals.map(|&ty| Some(zero(ty))), block)
    };
    code.body().parameters.iter().for_each(|&parameter| states[parameter] = State::Visible);
    let (spills, trips) = (Spills::default(), TripCounter::new(code));
    let mut pass = Forwarder { code, states, contents, undo: Vec::new(), visible: Vec::new(), spills, trips };
    let block = pass.scope(block);
    code.body().block = block;
    pass.spills
}

struct Forwarder<'a> {
    code: &'a Builder,
    states: Arena<Value, State>,
    /// What each local is known to hold here.
    contents: Arena<Local, Option<Operand>>,
    /// The earlier contents, for the end of each open block.
    undo: Vec<(Local, Option<Operand>)>,
    visible: Vec<Value>,
    spills: Spills,
    trips: TripCounter<'a>,
}

impl Forwarder<'_> {
    fn set(&mut self, local: Local, contents: Option<Operand>) {
        self.undo.push((local, std::mem::replace(&mut self.contents[local], contents)));
    }

    fn scope(&mut self, block: Block) -> Block {
        let (undo, visible, mut result) = (self.undo.len(), self.visible.len(), Block::new());
        self.append(block, &mut result);
        self.undo.drain(undo..).rev().for_each(|(local, contents)| self.contents[local] = contents);
        self.visible.drain(visible..).for_each(|value| self.states[value] = State::OutOfScope);
        result
    }

    /// Returns whether the block ends with a jump, after which nothing is kept.
    fn append(&mut self, block: Block, result: &mut Block) -> bool {
        for mut statement in block {
            statement.for_each_operand(|operand| *operand = self.resolve(*operand, result));
            match statement {
                Statement::Let(value, expression) => {
                    let simpler = match expression {
                        Expression::Load(local) => self.contents[local],
                        _ => self.code.fold(expression),
                    };
                    if let Some(operand) = simpler {
                        self.states[value] = State::Replaced(operand);
                        continue;
                    }
                    if let Expression::Load(local) = expression {
                        self.set(local, Some(Operand::Value(value)));
                    }
                }
                Statement::Store(local, value) if self.contents[local] == Some(value) => continue,
                Statement::Store(local, value) => self.set(local, Some(value)),
                Statement::If { condition: Operand::Constant(condition), then, otherwise } => {
                    if self.append(if condition.bits() == 1 { then } else { otherwise }, result) {
                        return true;
                    }
                    continue;
                }
                Statement::If { .. } | Statement::Switch { .. } | Statement::Loop { .. } => {
                    self.construct(&mut statement)
                }
                Statement::Break | Statement::BreakOuter(_) => {
                    result.push(statement);
                    return true;
                }
                _ => {}
            }
            for &value in statement.results() {
                self.states[value] = State::Visible;
                self.visible.push(value);
            }
            result.push(statement);
        }
        false
    }

    fn construct(&mut self, statement: &mut Statement) {
        let mut initial = HashMap::default();
        if let Statement::Loop { .. } = statement {
            for local in statement.assigned_locals() {
                initial.extend(self.contents[local].and_then(known).map(|literal| (local, literal)));
                self.set(local, None);
            }
        }
        statement.blocks_mut().for_each(|block| *block = self.scope(std::mem::take(block)));
        match statement {
            Statement::Loop { body, bound: bound @ None, budget: Some(budget), .. } => {
                let trips = self.trips.count(body, &initial);
                *bound = if let Trips::AtMost(most) = trips { Some(most) } else { None };
                budget.may_be_endless = trips == Trips::Unknown;
            }
            Statement::Loop { .. } => {}
            _ => statement.assigned_locals().into_iter().for_each(|local| self.set(local, None)),
        }
    }

    fn resolve(&mut self, operand: Operand, result: &mut Block) -> Operand {
        let Operand::Value(value) = operand else { return operand };
        match self.states[value] {
            State::Visible => operand,
            State::Replaced(replacement) => self.resolve(replacement, result),
            State::Undefined => zero(self.code.scalar_of(operand)),
            State::OutOfScope => {
                let ty = self.code.scalar_of(operand);
                let local = *self.spills.entry(value).or_insert_with(|| self.code.local(ty));
                if local.index() == self.contents.len() {
                    self.contents.push(None);
                }
                self.contents[local].unwrap_or_else(|| {
                    let reloaded = self.code.value(ty);
                    self.states.push(State::Visible);
                    self.visible.push(reloaded);
                    self.set(local, Some(Operand::Value(reloaded)));
                    result.push(Statement::Let(reloaded, Expression::Load(local)));
                    Operand::Value(reloaded)
                })
            }
        }
    }
}
