//! Binary operators on scalars, vectors and matrices.

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::source::Span;
use qlpipe_mir::{BinaryOp, Comparison, FaultKind, Math, Routine, Scalar};

use super::builder::Builder;
use super::builtin::matrix_product;
use super::function::{Flow, Lowerer};
use super::storage::Datum;
use super::tree::Tree;
use crate::hir::{BinaryOperator, ExprId};

impl Builder {
    /// Whether all the scalars of two values of one type are equal.
    pub(super) fn equal(&self, a: &Datum, b: &Datum) -> Term<'_> {
        let pairs = self.terms(a).into_iter().zip(self.terms(b));
        pairs.fold(self.term(constant(true)), |all, (a, b)| all & a.equals(b))
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn binary(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId, span: Span) -> Flow {
        if let BinaryOperator::And | BinaryOperator::Or = operator {
            let (left, decisive) = (self.term(left)?, operator == BinaryOperator::Or);
            return self.choose(
                left,
                |this, left| if left == decisive { Ok(constant(left).into()) } else { this.evaluate(right) },
            );
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.operate(operator, &left, &right, span)
    }

    /// Applies an operator that does not short-circuit to loaded values.
    pub(super) fn operate(&mut self, operator: BinaryOperator, a: &Datum, b: &Datum, span: Span) -> Flow {
        let code = self.code;
        let is_matrix = |datum: &Datum| datum.parts().iter().any(|column| !column.parts().is_empty());
        let parts = match (operator, a, b) {
            (_, Tree::Leaf(a), Tree::Leaf(b)) => return self.on_scalars(operator, code.read(a), code.read(b), span),
            (_, Tree::Leaf(_), _) => b.parts().iter().map(|b| self.operate(operator, a, b, span)).collect(),
            (_, _, Tree::Leaf(_)) => a.parts().iter().map(|a| self.operate(operator, a, b, span)).collect(),
            (BinaryOperator::Multiply, ..) if is_matrix(a) || is_matrix(b) => return Ok(matrix_product(code, a, b)),
            _ => a
                .parts()
                .iter()
                .zip(b.parts())
                .map(|(a, b)| self.operate(operator, a, b, span))
                .collect::<Flow<Vec<_>>>(),
        };
        let parts: Vec<_> = parts?;
        let outcomes = parts.iter().map(|part| code.only(part));
        Ok(match operator {
            BinaryOperator::Equal => outcomes.fold(code.term(constant(true)), |all, one| all & one).into(),
            BinaryOperator::NotEqual => outcomes.fold(code.term(constant(false)), |any, one| any | one).into(),
            _ => Tree::Group(parts),
        })
    }

    fn on_scalars(&mut self, operator: BinaryOperator, a: Term<'a>, b: Term<'a>, span: Span) -> Flow {
        use BinaryOperator::*;
        if matches!(operator, Divide | Remainder) && a.scalar().is_integer() {
            self.check(b.differs(b.number(0)), FaultKind::DivisionByZero, span);
        }
        let result = match operator {
            Equal => a.equals(b),
            NotEqual => a.differs(b),
            Less => a.less(b),
            LessEqual => a.compare(Comparison::LessEqual, b),
            Greater => a.compare(Comparison::Greater, b),
            GreaterEqual => a.compare(Comparison::GreaterEqual, b),
            Or | BitOr => a | b,
            BitXor => a ^ b,
            And | BitAnd => a & b,
            ShiftLeft => a << b.convert(a.scalar()),
            ShiftRight => a >> b.convert(a.scalar()),
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder if a.scalar().is_integer() => a.binary(BinaryOp::Remainder, b),
            Remainder => {
                let function = if a.scalar() == Scalar::F32 { Math::Remainder } else { Math::Remainder64 };
                self.call_library(Routine::Math(function), &[a, b], span)?[0]
            }
        };
        Ok(result.into())
    }
}
