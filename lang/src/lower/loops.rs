//! `loop`, `while` and `for`, and the ways out of them.

use qlpipe_mir::build::{Term, constant, known};
use qlpipe_mir::{Block, Comparison, Expression, Fault, FaultKind, LoopBudget, Scalar, Statement, eval};

use super::control::merge;
use super::function::{Exit, Flow, LoopScope, Lowerer, Unwind, reached};
use super::limits;
use super::storage::Datum;
use super::tree::{TargetSets, Tree};
use super::variable::slice_len;
use crate::hir::{ExprId, ExprKind, Iterable, PatternId};
use crate::ty::Ty;

impl<'a> Lowerer<'a, '_> {
    fn innermost(&mut self) -> &mut LoopScope {
        self.loops.last_mut().expect("a loop is open")
    }

    pub(super) fn exit_loop(&mut self, mut exit: Exit) -> Flow {
        let outer = self.innermost().deferred;
        self.run_deferred(outer)?;
        if self.innermost().in_head {
            let flag = self.code.local(Scalar::Bool);
            self.code.push(Statement::Store(flag, constant(true)));
            self.innermost().escapes.push((exit, flag));
            exit = Exit::Break;
        }
        self.note_exit(exit);
        self.code.push(if exit == Exit::Break { Statement::Break } else { Statement::Continue });
        Err(Unwind::Diverged)
    }

    fn note_exit(&mut self, exit: Exit) {
        let open = self.loops.last_mut().expect("a loop is open");
        merge(if exit == Exit::Break { &mut open.broken } else { &mut open.continued }, &self.target_sets);
    }

    fn exit_unless(&mut self, condition: Term<'a>) {
        if condition.operand != constant(true) {
            self.note_exit(Exit::Break);
            self.code.break_unless(condition.operand);
        }
    }

    fn lower_loop(
        &mut self,
        expr: ExprId,
        bound: Option<u32>,
        step: Block,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (code, key) = (self.code, (self.specialization.clone(), expr));
        let mut head = std::mem::take(&mut self.target_sets);
        if !head.is_empty() {
            widen(&mut head, self.session.loop_heads.get(&key));
        }
        self.target_sets.clone_from(&head);

        self.loops.push(LoopScope { deferred: self.deferred.len(), ..LoopScope::default() });
        let (body, outcome) = code.block(|| body(self));
        if reached(outcome)?.is_some() {
            self.note_exit(Exit::Continue);
        }
        let LoopScope { escapes, broken, continued, .. } = std::mem::take(self.innermost());
        self.loops.pop();
        if widen(&mut head, continued.as_ref()) {
            head.values().try_for_each(|layout| limits::check_value(layout, self.span(expr)))?;
            self.session.loop_heads.insert(key, head);
            self.unit.needs_another_round = true;
        }

        escapes.iter().for_each(|&(_, flag)| code.push(Statement::Store(flag, constant(false))));
        let span = self.span(expr);
        let fault = self.unit.fault(Fault { kind: FaultKind::LoopBudgetExhausted, span });
        let must_end = matches!(self.hir.exprs[expr].kind, ExprKind::For { .. })
            || self.session.analysis.sources().file(span.file).is_std();
        let budget = Some(LoopBudget { fault, may_be_endless: !must_end, cost: 1 });
        code.push(Statement::Loop { body, step, bound, budget });
        self.target_sets = broken.ok_or(Unwind::Diverged)?;
        for (exit, flag) in escapes {
            let escaped = code.term(code.compute(Expression::Load(flag)));
            self.choose(escaped, |this, escaped| if escaped { this.exit_loop(exit) } else { Ok(Datum::VOID) })?;
        }
        Ok(Datum::VOID)
    }

    pub(super) fn while_loop(&mut self, expr: ExprId, condition: Option<ExprId>, body: ExprId) -> Flow {
        self.lower_loop(expr, None, Block::new(), |this| {
            if let Some(condition) = condition {
                this.innermost().in_head = true;
                let condition = this.condition("while", condition)?;
                this.innermost().in_head = false;
                this.exit_unless(condition);
            }
            this.evaluate(body)
        })
    }

    pub(super) fn for_loop(&mut self, expr: ExprId, pattern: PatternId, iterable: Iterable, body: ExprId) -> Flow {
        let (code, span) = (self.code, self.span(expr));
        let run = |this: &mut Self, element: Datum| {
            this.bind(pattern, &element, usize::MAX);
            this.trace_bindings(pattern)?;
            this.evaluate(body)
        };
        let sequence = match iterable {
            Iterable::Range { start, end, inclusive } => {
                let (start, end) = (self.term(start)?, self.term(end)?);
                return self.counted_loop(expr, start, end, inclusive, |this, index| run(this, index.into()));
            }
            Iterable::Elements(sequence) => sequence,
        };
        let datum = self.evaluate(sequence)?;
        let mut elements = self.keep(&datum, [body]);
        let first = code.term(constant(0_u32));
        if let Ty::Slice(element) = self.ty(sequence) {
            let resource = code.only(&elements);
            return self.counted_loop(expr, first, slice_len(resource), false, |this, index| {
                let element = this.slice_element(resource, &element, index, span)?;
                run(this, element)
            });
        }
        if let Ty::Buffer(element) = self.ty(sequence) {
            let (buffer, layout) = (code.only(&elements), self.session.layout(&element, span)?);
            let len = self.buffer_len(buffer, &element, span)?;
            return self.counted_loop(expr, first, len, false, |this, index| {
                let element = this.buffer_element(buffer, &element, index, span)?.load(code, &layout);
                run(this, element)
            });
        }
        if !elements.parts().is_empty() {
            elements = self.array(elements.parts(), span)?;
        }
        let Tree::Array(len @ 1.., _) = elements else { return Ok(Datum::VOID) };
        self.counted_loop(expr, first, first.number(len), false, |this, index| {
            run(this, code.element(&elements, index.operand))
        })
    }

    /// Runs `body` for each integer from `start` up to `end`.
    fn counted_loop(
        &mut self,
        expr: ExprId,
        start: Term<'a>,
        end: Term<'a>,
        inclusive: bool,
        body: impl FnOnce(&mut Self, Term<'a>) -> Flow,
    ) -> Flow {
        let (code, scalar) = (self.code, start.scalar());
        let load = |local| code.term(code.compute(Expression::Load(local)));
        let [first, last] = [start, end].map(|term| known(term.operand).map(eval::integer));
        let trips = first.zip(last).map(|(first, last)| (last - first + i128::from(inclusive)).max(0));
        let bound = trips.filter(|&trips| trips <= LoopBudget::MAX_BOUND.into()).map(|trips| trips as u32);

        let counter = code.local(scalar);
        code.push(Statement::Store(counter, start.operand));
        let within = if inclusive { Comparison::LessEqual } else { Comparison::Less };
        // The counter wraps after its type's last value, so a range that may end there needs a flag to stop it.
        let more =
            (inclusive && last.is_none_or(|last| last == *eval::range(scalar).end())).then(|| code.local(Scalar::Bool));
        more.inspect(|&more| code.push(Statement::Store(more, start.compare(within, end).operand)));
        let (step, ()) = code.block(|| {
            more.inspect(|&more| code.push(Statement::Store(more, load(counter).less(end).operand)));
            code.increment(counter);
        });
        self.lower_loop(expr, bound, step, |this| {
            let index = load(counter);
            let goes_on = more.map_or_else(|| index.compare(within, end), load);
            if let ExprKind::For { iterable: Iterable::Range { start, end, .. }, .. } = this.hir.exprs[expr].kind {
                this.note_condition(goes_on, this.span(start).to(this.span(end)));
            }
            this.exit_unless(goes_on);
            body(this, index)
        })
    }
}

/// Adds the targets in `other` to those of the variables in `held`. Returns whether any was new.
fn widen(held: &mut TargetSets, other: Option<&TargetSets>) -> bool {
    let mut changed = false;
    for (local, layout) in other.into_iter().flatten() {
        changed |= held.get_mut(local).is_some_and(|held| held.widen(layout));
    }
    changed
}
