//! The backward pass: stores spilled values, and removes unused values and the locals and arrays that nothing reads.

use qlpipe_mir::arena::Arena;
use qlpipe_mir::{ArrayId, Block, Body, Expression, Local, Operand, Statement, Value, statements};

use super::forward::Spills;

pub(super) fn eliminate(body: &mut Body, spills: &Spills) {
    let (locals, arrays) = (std::mem::take(&mut body.locals), std::mem::take(&mut body.arrays));
    let mut pass = Eliminator {
        spills,
        is_used: body.values.map(|_| false),
        locals: locals.map(|_| None),
        arrays: arrays.map(|_| None),
    };
    for statement in statements(&body.block) {
        match *statement {
            Statement::Let(_, Expression::Load(local)) => {
                pass.locals[local].get_or_insert_with(|| body.locals.push(locals[local]));
            }
            Statement::Let(_, Expression::Element(array, _)) => {
                pass.arrays[array].get_or_insert_with(|| body.arrays.push(arrays[array]));
            }
            _ => {}
        }
    }
    pass.block(&mut body.block);
}

struct Eliminator<'a> {
    spills: &'a Spills,
    is_used: Arena<Value, bool>,
    /// The new handle of each that is read.
    locals: Arena<Local, Option<Local>>,
    arrays: Arena<ArrayId, Option<ArrayId>>,
}

impl Eliminator<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block).into_iter().rev() {
            for &value in statement.results() {
                if let Some(local) = self.spills.get(&value).and_then(|&local| self.locals[local]) {
                    self.is_used[value] = true;
                    block.push(Statement::Store(local, Operand::Value(value)));
                }
            }
            // No value leaves its block now, so the order among these does not matter.
            statement.blocks_mut().for_each(|inner| self.block(inner));
            if self.keep(&mut statement) {
                statement.for_each_operand(|operand| {
                    if let Operand::Value(value) = *operand {
                        self.is_used[value] = true;
                    }
                });
                block.push(statement);
            }
        }
        block.reverse();
    }

    /// Whether a statement is needed. If so, it gets the new handles.
    fn keep(&self, statement: &mut Statement) -> bool {
        match statement {
            Statement::Let(value, _) | Statement::Load(value, _) if !self.is_used[*value] => false,
            Statement::Let(_, Expression::Load(local)) | Statement::Store(local, _) => {
                self.locals[*local].map(|renamed| *local = renamed).is_some()
            }
            Statement::Let(_, Expression::Element(array, _)) | Statement::StoreElement { array, .. } => {
                self.arrays[*array].map(|renamed| *array = renamed).is_some()
            }
            Statement::If { then, otherwise, .. } => !then.is_empty() || !otherwise.is_empty(),
            _ => true,
        }
    }
}
