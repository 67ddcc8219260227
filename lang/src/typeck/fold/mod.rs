//! Folds the expressions whose values decide types: array lengths and tuple indices.
//!
//! MIR's interpreter cannot serve here, because lowering needs the types that these values decide: a length may use a
//! `let` of the body that is being inferred, and signatures are checked before any body. So this works on the HIR with
//! exact integers. Once all types are known, an integer that overflowed its type is an error. All other constants run
//! as MIR.

mod evaluate;
mod value;

pub(super) use value::Value;

use std::collections::BTreeMap;

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::ExprId;
use crate::ty::Ty;
use evaluate::evaluate;

/// The least and the greatest integer that each expression folded to. Those that fit every type are left out.
#[derive(Default)]
pub(super) struct Extremes(BTreeMap<ExprId, [i128; 2]>);

impl Extremes {
    fn record(&mut self, expr: ExprId, value: i128) {
        if !(0..=i8::MAX.into()).contains(&value) {
            let [least, greatest] = self.0.entry(expr).or_insert([value; 2]);
            (*least, *greatest) = (value.min(*least), value.max(*greatest));
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn fold(&self, expr: ExprId) -> Option<Value<'a>> {
        evaluate(self, expr, false).0
    }

    /// Folds with integer literals standing for floats.
    pub(super) fn fold_float(&self, expr: ExprId) -> Option<Value<'a>> {
        evaluate(self, expr, true).0
    }

    /// Folds a length, a tuple index or a workgroup size, which must be the value that the code has at run time.
    pub(super) fn fold_exactly(&mut self, expr: ExprId) -> Option<Value<'a>> {
        let (value, Extremes(extremes)) = evaluate(self, expr, false);
        for (part, values) in extremes {
            values.into_iter().for_each(|value| self.folded.record(part, value));
        }
        value
    }

    /// Reports the first integer that [`fold_exactly`](Self::fold_exactly) used and that would wrap at run time.
    pub(super) fn check_folded_integers(&mut self) {
        let overflow = self.folded.0.iter().find_map(|(&expr, values)| {
            let Ty::Scalar(primitive) = self.typing.exprs[expr] else { return None };
            let range = primitive.range()?;
            Some((expr, primitive, *values.iter().find(|value| !range.contains(value))?))
        });
        if let Some((expr, primitive, value)) = overflow.filter(|_| self.diagnostics.errors() == 0) {
            let message = format!("this is {value}, which does not fit in `{primitive:?}`");
            let error = Diagnostic::error(Code::NotConstant, self.span(expr), message);
            self.report(
                error.with_help("a length, a tuple index or a workgroup size depends on it, so it cannot wrap"),
            );
        }
    }
}
