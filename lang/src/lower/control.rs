//! Blocks, `defer` and branches.

use qlpipe_mir::build::{Term, constant, known};
use qlpipe_mir::source::Span;
use qlpipe_mir::{Operand, Statement};

use super::function::{Flow, Lowerer, Unwind, reached};
use super::limits;
use super::storage::Datum;
use super::tree::TargetSets;
use crate::hir::{self, ExprId};

/// Merges one path's state into that of a join point.
pub(super) fn merge(join: &mut Option<TargetSets>, path: &TargetSets) {
    let held = join.get_or_insert_with(|| path.clone());
    held.retain(|local, _| path.contains_key(local));
    for (local, layout) in held {
        layout.widen(&path[local]);
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn block(&mut self, expr: ExprId, block: &hir::Block) -> Flow {
        let outer = self.deferred.len();
        let result = self.statements(expr, block, outer);
        self.deferred.truncate(outer);
        result
    }

    fn statements(&mut self, expr: ExprId, block: &hir::Block, outer: usize) -> Flow {
        for statement in &block.statements {
            match *statement {
                hir::Statement::Let { pattern, value, .. } => {
                    let fresh = self.code.body().arrays.len();
                    let value = self.evaluate(value)?;
                    self.bind(pattern, &value, fresh);
                    self.trace_bindings(pattern)?;
                }
                hir::Statement::Defer(action) => self.deferred.push(action),
                hir::Statement::Expr(effect) => drop(self.evaluate(effect)?),
            }
        }
        let mut result = self.branch_of(expr, block.tail)?;
        if self.deferred.len() > outer {
            result = self.snapshot(&result);
            self.run_deferred(outer)?;
        }
        Ok(result)
    }

    /// Emits the deferred code after the first `outer` actions, last first. It stays deferred for the block's other
    /// exits.
    pub(super) fn run_deferred(&mut self, outer: usize) -> Flow<()> {
        let actions = self.deferred.split_off(outer);
        let outcome = actions.iter().rev().try_for_each(|&action| self.evaluate(action).map(drop));
        self.deferred.extend(actions);
        outcome
    }

    /// Lowers a branch of `whole`. Its value is dropped if `whole` is of type `Void`.
    pub(super) fn branch_of(&mut self, whole: ExprId, part: Option<ExprId>) -> Flow {
        let value = part.map(|part| self.evaluate(part)).transpose()?;
        Ok(value.filter(|_| !self.ty(whole).is_void()).unwrap_or(Datum::VOID))
    }

    pub(super) fn if_expr(&mut self, expr: ExprId, condition: ExprId, then: ExprId, otherwise: Option<ExprId>) -> Flow {
        let condition = self.condition("if", condition)?;
        self.choose(condition, |this, holds| this.branch_of(expr, if holds { Some(then) } else { otherwise }))
    }

    /// Records where a condition is written, in case it turns out to guard a barrier.
    pub(super) fn note_condition(&mut self, condition: Term<'a>, span: Span) {
        if let (Operand::Value(value), Some(_)) = (condition.operand, &self.typing.interface.compute) {
            self.unit.conditions.insert((self.id, value), span);
        }
    }

    /// Branches on a condition. `arm` lowers the code for each outcome, and the result is the value of the one that ran.
    pub(super) fn choose(&mut self, condition: Term<'a>, mut arm: impl FnMut(&mut Self, bool) -> Flow) -> Flow {
        if let Some(known) = known(condition.operand) {
            return arm(self, known.bits() == 1);
        }
        let (code, before) = (self.code, self.target_sets.clone());
        let (mut result, mut after) = (None, None);
        let mut lower = |holds| {
            self.target_sets.clone_from(&before);
            let (block, outcome) = code.block(|| {
                let value = arm(self, holds)?;
                let layout = code.layout(&value);
                let place = result.get_or_insert_with(|| code.place_for(&layout));
                code.grow(place, &layout);
                limits::check_value(place, self.unit.module.functions[self.id].span)?;
                code.store(place, &value);
                merge(&mut after, &self.target_sets);
                Ok(())
            });
            reached(outcome).map(|_| block)
        };
        let (then, otherwise) = (lower(true)?, lower(false)?);
        code.push(Statement::If { condition: condition.operand, then, otherwise });
        self.target_sets = after.ok_or(Unwind::Diverged)?;
        result.ok_or(Unwind::Diverged)
    }

    /// Runs the arm for whichever of the ascending `keys` a `U32` is, by bisection.
    pub(super) fn switch(
        &mut self,
        selector: Term<'a>,
        keys: &[u32],
        arm: &mut dyn FnMut(&mut Self, u32) -> Flow,
    ) -> Flow {
        if let [key] = *keys {
            return arm(self, key);
        }
        let (low, high) = keys.split_at(keys.len() / 2);
        let is_low = selector.less(self.code.term(constant(high[0])));
        self.choose(is_low, |this, is_low| this.switch(selector, if is_low { low } else { high }, arm))
    }
}
