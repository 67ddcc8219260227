//! Patterns and `match`.
//!
//! Every variant of an enum has its own leaves, so a pattern is tested and bound without a branch.

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::{FaultKind, StepKind};

use super::function::{Flow, Lowerer, Unwind};
use super::storage::Datum;
use crate::hir::{Arm, ExprId, PatternId, PatternKind};

/// A `match` with more arms finds its arm first and then runs it, so that the depth of its blocks stays small.
const NESTED_ARMS: usize = 12;

impl<'a> Lowerer<'a, '_> {
    /// The variant that a pattern asks for, if it is a pattern for an enum.
    fn variant(&self, pattern: PatternId) -> Option<u32> {
        let destructuring = self.typing.destructurings.get(&pattern)?;
        self.session.is_enum(&self.typing.patterns[pattern]).then_some(destructuring.variant)
    }

    /// The patterns directly within one, each with the part of the value that it is tried on.
    fn subpatterns(&self, pattern: PatternId, value: &Datum) -> Vec<(PatternId, Datum)> {
        if let Some(destructuring) = self.typing.destructurings.get(&pattern) {
            let fields = self.variant(pattern).map_or(value, |variant| &value.parts()[1 + variant as usize]).parts();
            return destructuring
                .fields
                .iter()
                .map(|&(field, inner)| (inner, fields[field as usize].clone()))
                .collect();
        }
        match &self.hir.patterns[pattern].kind {
            PatternKind::Tuple(inner) | PatternKind::Array(inner) => {
                (0_u32..).zip(inner).map(|(index, &inner)| (inner, self.code.element(value, constant(index)))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Binds the names in a pattern. `fresh` is as for [`bind_local`](Self::bind_local).
    pub(super) fn bind(&mut self, pattern: PatternId, value: &Datum, fresh: usize) {
        if let PatternKind::Binding(local) = self.hir.patterns[pattern].kind {
            return self.bind_local(local, value, fresh);
        }
        for (inner, part) in self.subpatterns(pattern, value) {
            self.bind(inner, &part, fresh);
        }
    }

    fn fits(&mut self, pattern: PatternId, value: &Datum) -> Flow<Term<'a>> {
        let code = self.code;
        let mut fits = match (self.variant(pattern), &self.hir.patterns[pattern].kind) {
            (Some(variant), _) => code.only(&value.parts()[0]).equals(code.term(constant(variant))),
            (None, PatternKind::Value(expected)) if !self.typing.destructurings.contains_key(&pattern) => {
                code.equal(value, &self.evaluate(*expected)?)
            }
            _ => code.term(constant(true)),
        };
        for (inner, part) in self.subpatterns(pattern, value) {
            fits = fits & self.fits(inner, &part)?;
        }
        Ok(fits)
    }

    /// Whether an arm's pattern fits and its guard then holds.
    fn accepts(&mut self, arm: Arm, value: &Datum) -> Flow<Term<'a>> {
        let fits = self.fits(arm.pattern, value)?;
        self.note_condition(fits, self.hir.patterns[arm.pattern].span);
        let Some(guard) = arm.guard else { return Ok(fits) };
        let accepted = self.choose(fits, |this, fits| {
            if !fits {
                return Ok(constant(false).into());
            }
            this.bind(arm.pattern, value, usize::MAX);
            this.evaluate(guard)
        })?;
        Ok(self.code.only(&accepted))
    }

    fn run_arm(&mut self, expr: ExprId, arm: Arm, value: &Datum) -> Flow {
        self.bind(arm.pattern, value, usize::MAX);
        self.trace_mark(StepKind::Branch, self.hir.patterns[arm.pattern].span, "match: ")?;
        self.trace_bindings(arm.pattern)?;
        self.branch_of(expr, Some(arm.body))
    }

    pub(super) fn match_expr(&mut self, expr: ExprId, scrutinee: ExprId, arms: &[Arm]) -> Flow {
        let datum = self.evaluate(scrutinee)?;
        let value = self.keep(&datum, arms.iter().filter_map(|arm| arm.guard));
        if arms.len() <= NESTED_ARMS {
            return self.nested_arms(expr, arms, &value);
        }
        let none = self.code.term(constant(arms.len() as u32));
        let mut chosen = none;
        for (position, &arm) in (0_u32..).zip(arms) {
            let next = self.choose(chosen.equals(none), |this, undecided| {
                Ok(if undecided { this.accepts(arm, &value)?.select(none.number(position), none) } else { chosen }
                    .into())
            })?;
            chosen = self.code.only(&next);
        }
        self.check(chosen.less(none), FaultKind::NoMatchingArm, self.span(expr));
        let positions: Vec<_> = (0..arms.len() as u32).collect();
        self.switch(chosen, &positions, &mut |this, position| this.run_arm(expr, arms[position as usize], &value))
    }

    fn nested_arms(&mut self, expr: ExprId, arms: &[Arm], value: &Datum) -> Flow {
        let [arm, ref rest @ ..] = *arms else {
            self.check(self.code.term(constant(false)), FaultKind::NoMatchingArm, self.span(expr));
            return Err(Unwind::Diverged);
        };
        let accepted = self.accepts(arm, value)?;
        if rest.is_empty() {
            self.check(accepted, FaultKind::NoMatchingArm, self.span(expr));
            return self.run_arm(expr, arm, value);
        }
        self.choose(accepted, |this, accepted| {
            if accepted { this.run_arm(expr, arm, value) } else { this.nested_arms(expr, rest, value) }
        })
    }
}
