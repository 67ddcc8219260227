//! Expressions: which code lowers each kind, and those that build a value from its parts.

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::eval;
use qlpipe_mir::source::Span;

use super::function::{Exit, Flow, Lowerer, Unwind, reached};
use super::layout::length;
use super::limits;
use super::specialization::CallTarget;
use super::storage::{Datum, Slot};
use super::tree::{Layout, Tree};
use super::variable::fixed_len;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, GenericId, UnaryOperator};
use crate::ty::{Substitution, Ty};
use crate::typeck::{Input, Meaning};

impl<'a> Lowerer<'a, '_> {
    /// Lowers an expression. The result may refer to variables, so it is valid only until the next assignment.
    pub(super) fn evaluate(&mut self, expr: ExprId) -> Flow {
        if self.session.depth == limits::EXPRESSION_DEPTH {
            return Err(limits::exceeded(self.span(expr), "constants and defaults nest too deeply here").into());
        }
        self.session.depth += 1;
        let result = match &self.typing.meanings[expr] {
            Some(meaning) => self.by_meaning(expr, meaning),
            None => self.by_syntax(expr),
        };
        self.session.depth -= 1;
        let datum = reached(result)?;
        let work = self.code.take_work() + 1 + datum.as_ref().map_or(0, |datum| datum.nodes() / 8);
        self.session.spend(work, self.span(expr))?;
        let datum = datum.ok_or(Unwind::Diverged)?;
        if self.ty(expr) == Ty::Never { self.unreachable() } else { Ok(datum) }
    }

    /// Lowers an expression to a value that later assignments do not affect.
    pub(super) fn value(&mut self, expr: ExprId) -> Flow {
        let datum = self.evaluate(expr)?;
        Ok(self.snapshot(&datum))
    }

    /// Lowers an expression whose value is one scalar.
    pub(super) fn term(&mut self, expr: ExprId) -> Flow<Term<'a>> {
        Ok(self.code.only(&self.evaluate(expr)?))
    }

    fn by_meaning(&mut self, expr: ExprId, meaning: &Meaning) -> Flow {
        let span = self.span(expr);
        match meaning {
            Meaning::Literal(literal) => Ok(constant(*literal).into()),
            Meaning::Local(local) => Ok(self.variable(*local)),
            Meaning::Global(item) if self.hir.global(*item).is_workgroup() => self.projection(expr),
            Meaning::Global(item) => self.global(*item, span),
            Meaning::Length(generic) => self.length(expr, *generic),
            Meaning::Function(instance) => self.named_function(instance, None, span),
            Meaning::Bound(instance, receiver) => self.named_function(instance, Some(*receiver), span),
            Meaning::Constructor(variant) => self.function_value(CallTarget::Variant(*variant), Datum::VOID, span),
            Meaning::Field(_) | Meaning::Swizzle(_) => self.projection(expr),
            Meaning::Call(callee, inputs) => self.call(expr, callee, inputs),
            Meaning::Construct(variant, inputs) => self.construct(expr, *variant, inputs),
        }
    }

    fn by_syntax(&mut self, expr: ExprId) -> Flow {
        let span = self.span(expr);
        match self.hir.exprs[expr].kind {
            ExprKind::Index { .. } => self.projection(expr),
            ExprKind::Tuple(ref elements) => sized(Tree::Group(self.in_order(elements)?), span),
            ExprKind::Array(ref elements) => {
                let elements = self.in_order(elements)?;
                if elements.is_empty() {
                    return Ok(Datum::zeroed(&self.session.layout(&self.ty(expr), span)?));
                }
                self.array(&elements, span)
            }
            ExprKind::Repeat { value, .. } => {
                let (element, len) = (self.code.load(&self.evaluate(value)?), fixed_len(&self.ty(expr)));
                limits::check_value(&Tree::Array(len, self.code.layout(&element).into()), span)?;
                Ok(self.code.repeated(&element, len))
            }
            ExprKind::Unary(UnaryOperator::Negate, operand) => self.each_scalar(operand, |term| -term),
            ExprKind::Unary(UnaryOperator::Not, operand) => self.each_scalar(operand, |term| !term),
            ExprKind::Binary(operator, left, right) => self.binary(operator, left, right, span),
            ExprKind::Assign { operator, target, value } => self.assign(expr, operator, target, value),
            ExprKind::Cast { value, .. } => match self.ty(expr) {
                Ty::Scalar(to) | Ty::Vector(to, _) => self.each_scalar(value, |term| term.convert(to.scalar())),
                _ => self.evaluate(value),
            },
            ExprKind::Block(ref block) => self.block(expr, block),
            ExprKind::If { condition, then, otherwise } => self.if_expr(expr, condition, then, otherwise),
            ExprKind::Match { scrutinee, ref arms } => self.match_expr(expr, scrutinee, arms),
            ExprKind::While { condition, body } => self.while_loop(expr, Some(condition), body),
            ExprKind::Loop { body } => self.while_loop(expr, None, body),
            ExprKind::For { pattern, iterable, body } => self.for_loop(expr, pattern, iterable, body),
            ExprKind::Break => self.exit_loop(Exit::Break),
            ExprKind::Continue => self.exit_loop(Exit::Continue),
            ExprKind::Return(value) => self.leave(value),
            ExprKind::Closure { .. } => self.closure(expr),
            ExprKind::Error
            | ExprKind::Literal(_)
            | ExprKind::Text(_)
            | ExprKind::Name(_)
            | ExprKind::Member { .. }
            | ExprKind::Call { .. }
            | ExprKind::Record { .. } => unreachable!("the type checker gives each of these a meaning or an error"),
        }
    }

    fn each_scalar(&mut self, operand: ExprId, convert: impl Fn(Term<'a>) -> Term<'a>) -> Flow {
        Ok(self.evaluate(operand)?.map(|slot, _| Slot::Operand(convert(self.code.read(slot)).operand)))
    }

    fn length(&self, expr: ExprId, generic: GenericId) -> Flow {
        let length = length(&Ty::Generic(generic).substitute(&self.arguments));
        let Ty::Scalar(primitive) = self.ty(expr) else { unreachable!("a length is used as a number") };
        if primitive.range().is_some_and(|range| !range.contains(&length.into())) {
            let message = format!("this length is {length}, which does not fit `{primitive:?}`");
            return Err(Diagnostic::error(Code::LiteralRange, self.span(expr), message).into());
        }
        Ok(constant(eval::convert(length.into(), primitive.scalar())).into())
    }

    /// Evaluates expressions in order. Their values are valid until the first assignment after the last of them.
    fn in_order(&mut self, exprs: &[ExprId]) -> Flow<Vec<Datum>> {
        let one = |(position, &expr)| {
            let datum = self.evaluate(expr)?;
            Ok(self.keep(&datum, exprs[position + 1..].iter().copied()))
        };
        exprs.iter().enumerate().map(one).collect()
    }

    /// As [`in_order`](Self::in_order), but gives the values by position. Defaults see the generics of `declaration`.
    pub(super) fn inputs(&mut self, inputs: &[Input], declaration: &Substitution) -> Flow<Vec<Datum>> {
        let mut values = Vec::new();
        for (turn, input) in inputs.iter().enumerate() {
            let outer = input.is_default.then(|| std::mem::replace(&mut self.arguments, declaration.clone()));
            let datum = self.evaluate(input.value);
            if let Some(outer) = outer {
                self.arguments = outer;
            }
            values.push((input.position, self.keep(&datum?, inputs[turn + 1..].iter().map(|later| later.value))));
        }
        values.sort_by_key(|(position, _)| *position);
        Ok(values.into_iter().map(|(_, value)| value).collect())
    }

    /// An array of one or more loaded elements.
    pub(super) fn array(&self, elements: &[Datum], span: Span) -> Flow {
        let mut layout: Layout = self.code.layout(&elements[0]);
        if layout.holds_function() {
            for element in elements {
                layout.widen(&self.code.layout(element));
            }
        }
        limits::check_value(&Tree::Array(elements.len() as u32, layout.clone().into()), span)?;
        Ok(self.code.array_of(&layout, elements))
    }

    fn construct(&mut self, expr: ExprId, variant: u32, inputs: &[Input]) -> Flow {
        let (ty, span) = (self.ty(expr), self.span(expr));
        let generics = match &ty {
            Ty::Named(item, arguments) => Substitution::new(&self.typing.definitions[item].generics, arguments),
            _ => Substitution::default(),
        };
        let fields = Tree::Group(self.inputs(inputs, &generics)?);
        if self.session.is_enum(&ty) { self.variant_of(expr, variant, fields) } else { sized(fields, span) }
    }

    /// A value of the enum that is the type of `expr`.
    pub(super) fn variant_of(&self, expr: ExprId, variant: u32, fields: Datum) -> Flow {
        let span = self.span(expr);
        let mut parts = Datum::zeroed(&self.session.layout(&self.ty(expr), span)?).parts().to_vec();
        parts[0] = constant(variant).into();
        parts[1 + variant as usize] = fields;
        sized(Tree::Group(parts), span)
    }
}

fn sized(datum: Datum, span: Span) -> Flow {
    limits::check_value(&datum, span)?;
    Ok(datum)
}
