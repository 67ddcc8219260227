//! Calls of built-ins: constructors, component-wise functions, matrices, textures, `print` and `assert`.

use qlpipe_mir::source::Span;

use super::arguments::{Actual, CallSite, Formal, Omission};
use super::body::DeferredCheck;
use super::expr::Expectation;
use super::infer::Kind;
use super::shape::{Shape, split};
use super::texture::{MethodType, method_type};
use super::{Callee, Checker, Input, Meaning};
use crate::builtin::{Builtin, Domain, Form, OperandType};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{ExprId, ExprKind, Literal, TextPiece};
use crate::ty::{Primitive, Ty};

impl Ty {
    /// Whether a value of this type has a built-in method.
    pub(crate) fn has_builtin(&self, method: Builtin) -> bool {
        match method {
            Builtin::Len => {
                matches!(self, Self::Array(..) | Self::Slice(_) | Self::Buffer(_) | Self::Vector(..) | Self::Matrix(_))
            }
            _ => matches!(self, Self::Texture(texture) if method_type(method, *texture).is_some()),
        }
    }
}

/// The types of a built-in, where no argument decides them.
pub(crate) fn fixed_signature(builtin: Builtin, receiver: &Ty) -> Option<MethodType> {
    let vec3 = Ty::Vector(Primitive::F32, 3);
    match (builtin, receiver) {
        (Builtin::Cross, _) => Some(MethodType { parameters: vec![vec3.clone(); 2], required: 2, result: vec3 }),
        (Builtin::Len, _) => Some(MethodType { parameters: Vec::new(), required: 0, result: Ty::I32 }),
        (_, Ty::Texture(texture)) => method_type(builtin, *texture),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn call_builtin(
        &mut self,
        expr: ExprId,
        builtin: Builtin,
        receiver: Option<ExprId>,
        actuals: &[Actual<'_>],
    ) -> Ty {
        let subject = &|| format!("`{}`", builtin.name());
        let site = CallSite { span: self.span(expr), subject, declaration: None, receiver, is_record: false };
        let mut formals: Vec<Formal<'_>> = match builtin {
            Builtin::Vector(..) | Builtin::Matrix(_) => actuals.iter().map(|_| Formal::unnamed(Ty::Error)).collect(),
            _ => builtin
                .parameters()
                .iter()
                .map(|name| Formal { name: Some(name), ..Formal::unnamed(Ty::Error) })
                .collect(),
        };
        let owner = receiver.map_or(Ty::Error, |receiver| self.table.shallow(&self.typing.exprs[receiver]).clone());
        if let Some(MethodType { parameters, required, result }) = fixed_signature(builtin, &owner) {
            let first = receiver.iter().len();
            formals.truncate(first + parameters.len());
            formals[first + required..].iter_mut().for_each(|formal| formal.omission = Omission::Allowed);
            formals[first..].iter_mut().zip(parameters).for_each(|(formal, ty)| formal.ty = ty);
            let inputs = self.pass(&site, &formals, actuals).unwrap_or_default();
            self.typing.meanings[expr] = Some(Meaning::Call(Callee::Builtin(builtin), inputs));
            return result;
        }
        if builtin == Builtin::Assert {
            formals[1].omission = Omission::Allowed;
        }
        let Some(inputs) = self.pair(&site, &formals, actuals) else {
            if let (Builtin::Atan, [_, _], Some(error)) = (builtin, actuals, self.diagnostics.last_mut()) {
                error.help = Some("write `atan2(y, x)`".to_owned());
            }
            return Ty::Error;
        };
        let (builtin, result) = self.overloaded(builtin, &inputs, site.span);
        self.typing.meanings[expr] = Some(Meaning::Call(Callee::Builtin(builtin), inputs));
        result
    }

    /// Checks the arguments of a built-in whose types follow from theirs.
    fn overloaded(&mut self, mut builtin: Builtin, inputs: &[Input], span: Span) -> (Builtin, Ty) {
        if builtin == Builtin::Print {
            self.print(inputs[0].value);
            return (builtin, Ty::void());
        }
        if builtin == Builtin::Assert {
            return (builtin, self.assertion(inputs));
        }
        let mut checked: Vec<_> = inputs.iter().map(|input| (input, self.operand(input.value))).collect();
        checked.sort_by_key(|(input, _)| input.position);
        let arguments: Vec<(ExprId, Ty)> = checked.into_iter().map(|(input, ty)| (input.value, ty)).collect();
        if let (Some(select), Some((_, last))) = (builtin.overload(), arguments.last())
            && split(last).0 == Ty::BOOL
        {
            builtin = select;
        }
        if let (Builtin::Select, [(first, condition), _, (_, last)]) = (builtin, &arguments[..])
            && split(condition).0 == Ty::BOOL
            && !matches!(split(last).0, Ty::BOOL | Ty::Error | Ty::Never)
        {
            let error =
                Diagnostic::error(Code::TypeMismatch, self.span(*first), "the condition of `select` comes last");
            return (builtin, self.report(error.with_help("write `select(if_false, if_true, condition)`")));
        }
        let result = match (builtin, builtin.form()) {
            (Builtin::Vector(component, size), _) => {
                self.constructor(builtin, Ty::Vector(component, size), &arguments, span)
            }
            (Builtin::Matrix(size), _) => self.constructor(builtin, Ty::Matrix(size), &arguments, span),
            _ if arguments.iter().any(|(_, ty)| *ty == Ty::Error) => Ty::Error,
            _ if arguments.iter().any(|(_, ty)| *ty == Ty::Never) => Ty::Never,
            (_, Form::ComponentWise(domain, parameters, results)) => {
                self.component_wise(builtin, domain, parameters, results, &arguments)
            }
            (_, Form::Atomic) => self.atomic(builtin, &arguments),
            (_, Form::Special) => self.matrix_function(builtin, &arguments),
        };
        (builtin, result)
    }

    fn assertion(&mut self, inputs: &[Input]) -> Ty {
        let mut result = Ty::void();
        for &Input { position, value, .. } in inputs {
            match &self.module.exprs[value].kind {
                _ if position == 0 => {
                    if self.expr(value, Expectation::Type(&Ty::BOOL)) == Ty::Never {
                        result = Ty::Never;
                    }
                }
                ExprKind::Text(pieces) if pieces.iter().all(|piece| matches!(piece, TextPiece::Text(_))) => {
                    self.set_type(value, Ty::void());
                }
                _ => {
                    let message = "the message of `assert` must be a string with no values in it";
                    let error = Diagnostic::error(Code::TypeMismatch, self.span(value), message);
                    self.report(error.with_help("`print` the values before it, or see them with `qlpipe trace`"));
                }
            }
        }
        result
    }

    fn print(&mut self, argument: ExprId) {
        let mut values = Vec::new();
        match &self.module.exprs[argument].kind {
            text @ ExprKind::Text(_) => {
                self.set_type(argument, Ty::void());
                text.for_each_child(|value| values.push(value));
            }
            _ => values.push(argument),
        }
        for value in values {
            self.expr(value, Expectation::Any);
            self.body.deferred_checks.push(DeferredCheck::Printable(value));
        }
    }

    pub(super) fn require_printable(&mut self, value: ExprId) {
        let part = self.find_part(&self.typing.exprs[value], |part| matches!(part, Ty::Function(..) | Ty::Buffer(_)));
        if let Some(part) = part {
            let what = if matches!(part, Ty::Buffer(_)) { "a whole buffer" } else { "a function" };
            self.error(Code::TypeMismatch, self.span(value), format!("{what} cannot be printed"));
        }
    }

    fn constructor(&mut self, builtin: Builtin, result: Ty, arguments: &[(ExprId, Ty)], span: Span) -> Ty {
        let components = |shape| match shape {
            Shape::One => 1,
            Shape::Vector(size) => usize::from(size),
            Shape::Matrix(size) => usize::from(size * size),
        };
        let ((wanted, shape), mut given) = (split(&result), 0);
        for (value, ty) in arguments {
            let (component, shape) = split(ty);
            if matches!(ty, Ty::Error | Ty::Never) {
                return result;
            }
            if component != Ty::BOOL && !self.table.narrow(&component, Kind::Number) {
                let message =
                    format!("`{}` takes numbers, vectors and matrices, but this is {}", builtin.name(), self.show(ty));
                self.error(Code::TypeMismatch, self.span(*value), message);
                return result;
            }
            if self.table.kind(&component).is_some() {
                self.body.preferences.push((component, wanted.clone()));
            }
            given += components(shape);
        }
        let is_resized = match (arguments, shape) {
            ([(_, Ty::Matrix(_))], Shape::Matrix(_)) => true,
            ([(_, Ty::Vector(..))], Shape::Vector(_)) => given > components(shape),
            _ => false,
        };
        if given != 1 && given != components(shape) && !is_resized {
            let message = format!(
                "`{}` needs {}, but this call has {given}",
                builtin.name(),
                count(components(shape), "component")
            );
            self.error(Code::Arguments, span, message);
        }
        result
    }

    fn component_wise(
        &mut self,
        builtin: Builtin,
        domain: Domain,
        parameters: &[OperandType],
        results: &[OperandType],
        arguments: &[(ExprId, Ty)],
    ) -> Ty {
        let (scalar, mut width) = (self.table.fresh(Kind::Any), 1);
        for (slot, (value, ty)) in parameters.iter().zip(arguments) {
            let ((component, shape), span) = (split(ty), self.span(*value));
            let wanted = match *slot {
                OperandType::Same => scalar.clone(),
                OperandType::Each(primitive) | OperandType::One(primitive) => Ty::Scalar(primitive),
            };
            if *slot == OperandType::Same
                && (matches!(shape, Shape::Matrix(_)) || !self.enter_domain(builtin, domain, *value, &component))
            {
                return self.outside_domain(builtin, domain, ty, span);
            }
            let fits = match shape {
                Shape::One => true,
                Shape::Vector(size) => !matches!(slot, OperandType::One(_)) && (width == 1 || width == size),
                Shape::Matrix(_) => false,
            };
            if !fits || !self.table.unify(&component, &wanted) {
                return match (slot, self.table.shallow(&wanted)) {
                    (OperandType::Same | OperandType::Each(_), &Ty::Scalar(primitive)) if shape != Shape::One => {
                        self.mismatch(*value, &Ty::with_width(primitive, width))
                    }
                    _ => self.mismatch(*value, &wanted),
                };
            }
            if let Shape::Vector(size) = shape {
                width = size;
            }
        }
        if let Some(kind) = self.table.kind(&scalar).filter(|_| width > 1) {
            self.table.unify(&scalar, &kind.fallback());
        }
        let mut types = Vec::new();
        for slot in results {
            types.push(match (*slot, self.table.shallow(&scalar)) {
                (OperandType::One(primitive), _) => Ty::Scalar(primitive),
                (OperandType::Each(primitive), _) => Ty::with_width(primitive, width),
                (OperandType::Same, _) if width == 1 => scalar.clone(),
                (OperandType::Same, &Ty::Scalar(primitive)) if Primitive::COMPONENTS.contains(&primitive) => {
                    Ty::Vector(primitive, width)
                }
                (OperandType::Same, _) => {
                    let message = format!("there are no vectors of {}", self.show(&scalar));
                    self.error(Code::TypeMismatch, self.span(arguments[0].0), message)
                }
            });
        }
        if types.len() == 1 { types.remove(0) } else { Ty::Tuple(types.into()) }
    }

    /// Whether an argument's component is in the domain, or can still turn out to be.
    fn enter_domain(&mut self, builtin: Builtin, domain: Domain, value: ExprId, component: &Ty) -> bool {
        let is_large =
            matches!(self.module.exprs[value].kind, ExprKind::Literal(Literal::Integer(it)) if it > i32::MAX.into());
        match (self.table.shallow(component), domain) {
            (Ty::Scalar(primitive), _) => domain.admits(*primitive),
            (_, Domain::Single) => self.table.unify(component, &Ty::F32),
            (_, Domain::Signed) => self.table.unify(component, &Ty::I32),
            (_, Domain::Bool) => self.table.unify(component, &Ty::BOOL),
            (_, Domain::Unsigned | Domain::Word) if domain == Domain::Unsigned || is_large => {
                self.table.unify(component, &Ty::Scalar(Primitive::U32))
            }
            (_, Domain::Float) => self.table.narrow(component, Kind::Float),
            _ => {
                self.body.deferred_checks.push(DeferredCheck::Domain(builtin, component.clone(), self.span(value)));
                self.table.narrow(component, if domain == Domain::Word { Kind::Integer } else { Kind::Number })
            }
        }
    }

    pub(super) fn require_domain(&mut self, builtin: Builtin, ty: &Ty, span: Span) {
        if let (Form::ComponentWise(domain, ..), Ty::Scalar(primitive)) = (builtin.form(), self.table.shallow(ty))
            && !domain.admits(*primitive)
            && self.diagnostics.last().is_none_or(|last| last.span() != span)
        {
            self.outside_domain(builtin, domain, ty, span);
        }
    }

    fn outside_domain(&mut self, builtin: Builtin, domain: Domain, ty: &Ty, span: Span) -> Ty {
        let message = format!(
            "`{}` takes {} or vectors of them, but this is {}",
            builtin.name(),
            domain.description(),
            self.show(ty)
        );
        let error = Diagnostic::error(Code::TypeMismatch, span, message);
        self.report(match self.table.shallow(ty) {
            Ty::Scalar(_) | Ty::Variable(_) if builtin == Builtin::Mod => {
                error.with_help("`%` gives the remainder of integers")
            }
            Ty::Scalar(_) | Ty::Variable(_) if domain.admits(Primitive::F32) => {
                error.with_help("convert it with `as F32`")
            }
            _ => error,
        })
    }

    fn matrix_function(&mut self, builtin: Builtin, arguments: &[(ExprId, Ty)]) -> Ty {
        let (first, ty) = &arguments[0];
        let result = match (builtin, ty) {
            (Builtin::OuterProduct, Ty::Vector(Primitive::F32, size)) => Ty::Matrix(*size),
            (Builtin::Determinant, Ty::Matrix(_)) => Ty::F32,
            (_, Ty::Matrix(_)) if builtin != Builtin::OuterProduct => ty.clone(),
            _ => {
                let wanted = if builtin == Builtin::OuterProduct { "vectors of floats" } else { "a matrix" };
                let message = format!("`{}` takes {wanted}, but this is {}", builtin.name(), self.show(ty));
                return self.error(Code::TypeMismatch, self.span(*first), message);
            }
        };
        match arguments.get(1) {
            Some((second, other)) if !self.table.unify(ty, other) => self.mismatch(*second, ty),
            _ => result,
        }
    }
}
