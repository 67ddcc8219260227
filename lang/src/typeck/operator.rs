//! Operators and `as`.

use qlpipe_mir::source::Span;

use super::body::DeferredCheck;
use super::expr::Expectation;
use super::infer::Kind;
use super::shape::{Shape, split};
use super::{Checker, DefinitionKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{BinaryOperator, ExprId, ExprKind, Literal, TypeId, UnaryOperator};
use crate::ty::{Primitive, Ty};

impl Checker<'_> {
    /// Whether `!`, `&`, `|` and `^` apply.
    fn has_bits(&mut self, component: &Ty) -> bool {
        self.table.unify(component, &Ty::BOOL) || self.table.narrow(component, Kind::Integer)
    }

    pub(super) fn unary(&mut self, expr: ExprId, operator: UnaryOperator, operand: ExprId) -> Ty {
        let ty = self.operand(operand);
        let (applies, symbol) = match operator {
            UnaryOperator::Negate => (self.table.narrow(&split(&ty).0, Kind::Number), "-"),
            UnaryOperator::Not => (self.has_bits(&split(&ty).0), "!"),
        };
        if applies || ty == Ty::Never {
            return ty;
        }
        self.error(Code::Operator, self.span(expr), format!("`{symbol}` cannot be applied to {}", self.show(&ty)))
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId) -> Ty {
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            self.expr(left, Expectation::Type(&Ty::BOOL));
            self.expr(right, Expectation::Type(&Ty::BOOL));
            return Ty::BOOL;
        }
        self.expr(left, Expectation::Any);
        self.expr(right, Expectation::Any);
        self.combine(operator, left, right)
    }

    /// The result of an operator on two expressions that have been checked.
    pub(super) fn combine(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId) -> Ty {
        let [a, b] = [left, right].map(|operand| self.resolve_head(&self.typing.exprs[operand].clone()));
        if a == Ty::Error || b == Ty::Error {
            self.table.unify_all(&[a, b], &[Ty::Error, Ty::Error]);
            return Ty::Error;
        }
        if a == Ty::Never || b == Ty::Never {
            return Ty::Never;
        }
        let (snapshot, span) = (self.table.snapshot(), self.span(left).to(self.span(right)));
        if let Some(result) = self.operate(operator, &a, &b, span) {
            return result;
        }
        self.table.roll_back(snapshot);
        self.report(self.bad_operands(operator, [(left, &a), (right, &b)]))
    }

    fn operate(&mut self, operator: BinaryOperator, a: &Ty, b: &Ty, span: Span) -> Option<Ty> {
        use BinaryOperator::*;
        let ((component, left), (other, right)) = (split(a), split(b));
        let result = match (left, right) {
            (Shape::One, _) => b,
            (_, Shape::One) => a,
            _ if left == right => a,
            (Shape::Matrix(m), Shape::Vector(n)) if operator == Multiply && m == n => b,
            (Shape::Vector(m), Shape::Matrix(n)) if operator == Multiply && m == n => a,
            _ => return None,
        };
        if matches!(operator, ShiftLeft | ShiftRight) && (left != Shape::One || right == Shape::One) {
            let applies = self.table.narrow(&component, Kind::Integer) && self.table.narrow(&other, Kind::Integer);
            return applies.then(|| a.clone());
        }
        if !self.table.unify(&component, &other) {
            return None;
        }
        match operator {
            Equal | NotEqual => {
                self.body.deferred_checks.push(DeferredCheck::Comparable(component, span));
                Some(Ty::BOOL)
            }
            Less | LessEqual | Greater | GreaterEqual => self.table.narrow(result, Kind::Number).then_some(Ty::BOOL),
            BitOr | BitXor | BitAnd | And | Or => self.has_bits(&component).then(|| result.clone()),
            ShiftLeft | ShiftRight => self.table.narrow(&component, Kind::Integer).then(|| result.clone()),
            Add | Subtract | Multiply | Divide | Remainder => {
                self.table.narrow(&component, Kind::Number).then(|| result.clone())
            }
        }
    }

    fn bad_operands(&self, operator: BinaryOperator, [(left, a), (right, b)]: [(ExprId, &Ty); 2]) -> Diagnostic {
        use BinaryOperator::*;
        let message = format!("`{}` cannot be applied to {} and {}", operator.symbol(), self.show(a), self.show(b));
        let error = Diagnostic::error(Code::Operator, self.span(left), message)
            .with_label(self.show(a))
            .with_related(self.span(right), self.show(b));
        let ((first, left), (second, right)) = (split(a), split(b));
        let is_number = |ty: &Ty| matches!(ty, Ty::Scalar(_) | Ty::Variable(_)) && *ty != Ty::BOOL;
        let differ = is_number(&first) && is_number(&second) && first != second;
        match operator {
            Less | LessEqual | Greater | GreaterEqual if left != Shape::One || right != Shape::One => {
                error.with_help("compare vectors with `less_than` and its kin, then `any` or `all`")
            }
            Add | Subtract | Multiply | Divide | Remainder | Equal | NotEqual | Less | LessEqual | Greater
            | GreaterEqual
                if differ =>
            {
                error.with_help("nothing converts implicitly: convert one side with `as`")
            }
            _ => error,
        }
    }

    pub(super) fn require_comparable(&mut self, ty: &Ty, span: Span) {
        let mut inner = self.table.resolve(ty);
        while let Some(representation) = self.representation(&inner) {
            inner = representation;
        }
        let is_comparable = match &inner {
            Ty::Error | Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix(_) => true,
            Ty::Named(item, _) => {
                let definition = &self.typing.definitions[item];
                definition.kind == DefinitionKind::Enum && definition.variants.iter().all(Vec::is_empty)
            }
            _ => false,
        };
        if !is_comparable {
            let error =
                Diagnostic::error(Code::Operator, span, format!("values of type {} cannot be compared", self.show(ty)));
            self.report(error.with_help(
                "numbers, `Bool`s, vectors, matrices and enums without fields can; use `match` for the rest",
            ));
        }
    }

    /// What an opaque type is made of.
    fn representation(&self, ty: &Ty) -> Option<Ty> {
        let Ty::Named(item, arguments) = ty else { return None };
        let definition = Some(&self.typing.definitions[item]).filter(|it| it.kind == DefinitionKind::Opaque)?;
        definition.fields(0, arguments).pop()
    }

    pub(super) fn cast(&mut self, expr: ExprId, value: ExprId, written: TypeId) -> Ty {
        let (from, to) = (self.operand(value), self.written(written));
        // `0.1 as F64` should not be rounded to an `F32` on the way.
        if let (ExprKind::Literal(literal), Ty::Scalar(primitive)) = (&self.module.exprs[value].kind, &to)
            && !matches!((literal, primitive.range()), (Literal::Integer(value), Some(range)) if !range.contains(value))
        {
            self.table.unify(&from, &to);
        }
        let ((source, before), (target, after)) = (split(&from), split(&to));
        let converts = before == after
            && matches!(target, Ty::Scalar(primitive) if primitive != Primitive::Bool)
            && (source == Ty::BOOL || self.table.narrow(&source, Kind::Number));
        let is_allowed = converts
            || from == Ty::Never
            || self.table.unify(&from, &to)
            || self.representation(&from).is_some_and(|inner| self.table.unify(&inner, &to))
            || self.representation(&to).is_some_and(|inner| self.table.unify(&inner, &from));
        if !is_allowed {
            let message = format!("{} cannot be converted to {}", self.show(&from), self.show(&to));
            self.report(Diagnostic::error(Code::Operator, self.span(expr), message).with_help(match to {
                Ty::BOOL => "compare it, as in `value != 0`",
                _ => "`as` converts numbers, vectors of one size, and an opaque type to or from what it is made of",
            }));
        }
        to
    }
}
