//! The evaluator: walks the HIR within limits on its steps and its depth.

use std::rc::Rc;

use foldhash::HashMap;

use super::Extremes;
use super::value::{Value, binary};
use crate::builtin::Builtin;
use crate::hir::{
    Argument, Arm, BinaryOperator, Block, ExprId, ExprKind, FieldValue, ItemId, ItemKind, Literal, LocalId, MAX_DEPTH,
    Name, PatternId, PatternKind, Statement, TypeId, TypeKind, UnaryOperator,
};
use crate::resolve::{Resolution, TypeResolution, ValueResolution};
use crate::ty::{Primitive, Ty};
use crate::typeck::Checker;

const MAX_STEPS: u32 = 100_000;
/// The depth that a fold can always reach. It also gets half of the depth that the checker has not used.
const MIN_DEPTH: u32 = 16;
/// Bounds how deep a value can be, and with that the recursion that drops it.
const MAX_AGGREGATES: u32 = 512;

/// Why an expression gave no value.
enum Unwind<'a> {
    NotConstant,
    Error,
    Return(Value<'a>),
}

type Folded<'a> = Result<Value<'a>, Unwind<'a>>;

struct Evaluator<'c, 'a> {
    checker: &'c Checker<'a>,
    locals: HashMap<LocalId, Option<Value<'a>>>,
    /// Whether an integer literal stands for a float here.
    in_floats: bool,
    steps: u32,
    levels: u32,
    aggregates: u32,
    extremes: Extremes,
}

/// The value of an expression if it is a constant, and the integers that it was computed from.
pub(super) fn evaluate<'a>(checker: &Checker<'a>, expr: ExprId, in_floats: bool) -> (Option<Value<'a>>, Extremes) {
    if checker.table.is_exhausted() {
        return Default::default();
    }
    let (steps, levels, aggregates) =
        (MAX_STEPS, MIN_DEPTH + MAX_DEPTH.saturating_sub(checker.depth) / 2, MAX_AGGREGATES);
    let (locals, extremes) = Default::default();
    let mut evaluator = Evaluator { checker, locals, in_floats, steps, levels, aggregates, extremes };
    let value = match evaluator.expr(expr) {
        Ok(value) => Some(value),
        Err(Unwind::Error) => Some(Value::Error),
        Err(_) => None,
    };
    checker.table.spend((MAX_STEPS - evaluator.steps) as usize);
    (value, evaluator.extremes)
}

fn known<'a>(value: Option<&Option<Value<'a>>>) -> Folded<'a> {
    value.cloned().flatten().ok_or(Unwind::NotConstant)
}

impl<'a> Evaluator<'_, 'a> {
    fn expr(&mut self, expr: ExprId) -> Folded<'a> {
        let value = self.wrapping_operand(expr)?;
        if let Value::Integer(integer) = value {
            self.extremes.record(expr, integer);
        }
        Ok(value)
    }

    /// As [`expr`](Self::expr), for an operand that may overflow its type: wrapping it would not change the low bits of
    /// the result.
    fn wrapping_operand(&mut self, expr: ExprId) -> Folded<'a> {
        use ExprKind::{Array, Call, Record, Repeat, Tuple};
        if matches!(
            self.checker.module.exprs[expr].kind,
            Array(_) | Call { .. } | Record { .. } | Repeat { .. } | Tuple(_)
        ) {
            self.aggregates = self.aggregates.checked_sub(1).ok_or(Unwind::NotConstant)?;
        }
        self.nested(|this| this.evaluate(expr))
    }

    fn nested<T>(&mut self, fold: impl FnOnce(&mut Self) -> Result<T, Unwind<'a>>) -> Result<T, Unwind<'a>> {
        if self.steps == 0 || self.levels == 0 {
            return Err(Unwind::NotConstant);
        }
        (self.steps, self.levels) = (self.steps - 1, self.levels - 1);
        let folded = fold(self);
        self.levels += 1;
        folded
    }

    /// A part of an aggregate, or the value of a binding.
    fn part(&mut self, expr: ExprId) -> Result<Option<Value<'a>>, Unwind<'a>> {
        match self.expr(expr) {
            Err(Unwind::NotConstant) => Ok(None),
            folded => folded.map(Some),
        }
    }

    fn evaluate(&mut self, expr: ExprId) -> Folded<'a> {
        let checker = self.checker;
        if let Some(resolution) = &checker.resolutions.paths[expr] {
            return self.named(resolution);
        }
        match &checker.module.exprs[expr].kind {
            ExprKind::Error => Err(Unwind::Error),
            ExprKind::Literal(Literal::Integer(value)) if self.in_floats => Ok(Value::Float(*value as f64)),
            ExprKind::Literal(Literal::Integer(value)) => Ok(Value::Integer(*value)),
            ExprKind::Literal(Literal::Float(_, value)) => Ok(Value::Float(*value)),
            ExprKind::Literal(Literal::Bool(value)) => Ok(Value::Bool(*value)),
            ExprKind::Member { base, name } => self.member(*base, name),
            ExprKind::Index { base, index } => match (self.expr(*base)?, self.in_mode(false, *index)?) {
                (Value::List(elements), Value::Integer(index)) => {
                    known(usize::try_from(index).ok().and_then(|at| elements.get(at)))
                }
                _ => Err(Unwind::NotConstant),
            },
            ExprKind::Tuple(elements) | ExprKind::Array(elements) => {
                elements.iter().map(|&element| self.part(element)).collect::<Result<_, _>>().map(Value::List)
            }
            ExprKind::Repeat { value, count } => self.repeat(*value, *count),
            ExprKind::Record { path, fields } => self.record(*path, fields),
            ExprKind::Call { callee, arguments } => self.call(*callee, arguments),
            ExprKind::Unary(operator, operand) => match (operator, self.expr(*operand)?) {
                (UnaryOperator::Negate, Value::Integer(value)) => Ok(Value::Integer(-value)),
                (UnaryOperator::Negate, Value::Float(value)) => Ok(Value::Float(-value)),
                (UnaryOperator::Not, Value::Bool(value)) => Ok(Value::Bool(!value)),
                _ => Err(Unwind::NotConstant),
            },
            ExprKind::Binary(
                operator @ (BinaryOperator::Add | BinaryOperator::Subtract | BinaryOperator::Multiply),
                left,
                right,
            ) => binary(*operator, &self.wrapping_operand(*left)?, &self.wrapping_operand(*right)?)
                .ok_or(Unwind::NotConstant),
            ExprKind::Binary(operator, left, right) => match (operator, self.expr(*left)?) {
                (BinaryOperator::And, Value::Bool(false)) => Ok(Value::Bool(false)),
                (BinaryOperator::Or, Value::Bool(true)) => Ok(Value::Bool(true)),
                (_, left) => binary(*operator, &left, &self.expr(*right)?).ok_or(Unwind::NotConstant),
            },
            ExprKind::Cast { value, ty } => self.cast(*value, *ty),
            ExprKind::Block(block) => self.block(block),
            ExprKind::If { condition, then, otherwise } => match (self.condition(*condition)?, otherwise) {
                (true, _) => self.expr(*then),
                (false, Some(otherwise)) => self.expr(*otherwise),
                (false, None) => Ok(Value::List(Rc::default())),
            },
            ExprKind::Match { scrutinee, arms } => self.match_expr(*scrutinee, arms),
            ExprKind::Return(Some(value)) => Err(Unwind::Return(self.expr(*value)?)),
            _ => Err(Unwind::NotConstant),
        }
    }

    fn in_mode(&mut self, in_floats: bool, expr: ExprId) -> Folded<'a> {
        let outer = std::mem::replace(&mut self.in_floats, in_floats);
        let folded = self.expr(expr);
        self.in_floats = outer;
        folded
    }

    fn condition(&mut self, expr: ExprId) -> Result<bool, Unwind<'a>> {
        if let Value::Bool(holds) = self.in_mode(false, expr)? { Ok(holds) } else { Err(Unwind::NotConstant) }
    }

    fn primitive(&self, ty: TypeId) -> Option<Primitive> {
        match self.checker.module.types[ty].kind {
            TypeKind::Named { path, .. } => match self.checker.resolutions.paths[path] {
                Some(Resolution::Type(TypeResolution::Builtin(Ty::Scalar(primitive)))) => Some(primitive),
                _ => None,
            },
            _ => None,
        }
    }

    /// The value of an expression whose type is written out.
    fn typed(&mut self, expr: ExprId, ty: Option<TypeId>) -> Folded<'a> {
        let primitive = ty.and_then(|ty| self.primitive(ty));
        match (
            self.in_mode(primitive.is_some_and(|it| it.scalar().is_float()), expr)?,
            primitive.and_then(Primitive::range),
        ) {
            (Value::Integer(value), Some(range)) if !range.contains(&value) => Err(Unwind::NotConstant),
            (value, _) => Ok(value),
        }
    }

    fn cast(&mut self, value: ExprId, ty: TypeId) -> Folded<'a> {
        let value = match self.in_mode(false, value)? {
            Value::Integer(value) => value,
            Value::Bool(value) => value.into(),
            _ => return Err(Unwind::NotConstant),
        };
        match self.primitive(ty).map(Primitive::range) {
            Some(Some(range)) if range.contains(&value) => Ok(Value::Integer(value)),
            Some(None) => Ok(Value::Float(value as f64)),
            _ => Err(Unwind::NotConstant),
        }
    }

    fn named(&mut self, resolution: &Resolution) -> Folded<'a> {
        let module = self.checker.module;
        match *resolution {
            Resolution::Error => Err(Unwind::Error),
            Resolution::Value(ValueResolution::Local(local)) => {
                if !self.locals.contains_key(&local)
                    && let Some(&(pattern, value)) = self.checker.body.initialisers.get(&local)
                {
                    let value = self.part(value)?;
                    self.matches_pattern(pattern, value)?;
                }
                known(self.locals.get(&local).filter(|_| !module.locals[local].is_mutable))
            }
            Resolution::Value(ValueResolution::Global(item)) if module.global(item).is_constant() => {
                let value = module.global(item).value.ok_or(Unwind::Error)?;
                match (module.global(item).ty, self.checker.typing.globals.get(&item)) {
                    (None, Some(Ty::Scalar(inferred))) => self.in_mode(inferred.scalar().is_float(), value),
                    (written, _) => self.typed(value, written),
                }
            }
            Resolution::Value(ValueResolution::Constant(constant)) => Ok(Value::Float(constant.value())),
            Resolution::Value(ValueResolution::Variant(item, index)) if let Some(data) = module.data(item) => {
                Ok(Value::Data(&data.variants[index as usize].name.text, Rc::default()))
            }
            _ => Err(Unwind::NotConstant),
        }
    }

    /// The struct or enum that a path names.
    fn data_item(&self, path: ExprId) -> Option<ItemId> {
        match self.checker.resolutions.paths[path] {
            Some(Resolution::Type(TypeResolution::Item(item))) => self.checker.module.data(item).map(|_| item),
            _ => None,
        }
    }

    fn member(&mut self, base: ExprId, name: &'a Name) -> Folded<'a> {
        if let Some(item) = self.data_item(base)
            && let ItemKind::Enum(data) = &self.checker.module.items[item].kind
            && data.variants.iter().any(|variant| variant.name.text == name.text)
        {
            return Ok(Value::Data(&name.text, Rc::default()));
        }
        let Value::Data(_, fields) = self.expr(base)? else { return Err(Unwind::NotConstant) };
        known(fields.iter().find(|(field, _)| *field == name.text).map(|(_, value)| value))
    }

    fn repeat(&mut self, value: ExprId, count: ExprId) -> Folded<'a> {
        let Value::Integer(count) = self.in_mode(false, count)? else { return Err(Unwind::NotConstant) };
        self.steps =
            u32::try_from(count).ok().and_then(|count| self.steps.checked_sub(count)).ok_or(Unwind::NotConstant)?;
        Ok(Value::List(std::iter::repeat_n(self.part(value)?, count as usize).collect()))
    }

    fn record(&mut self, path: ExprId, given: &[FieldValue]) -> Folded<'a> {
        let declared = self.data_item(path).and_then(|item| self.checker.module.data(item)?.variants.first());
        let name = if let Ok(Value::Data(variant, _)) = self.expr(path) { variant } else { "" };
        let defaults =
            declared.iter().flat_map(|it| &it.fields).filter_map(|field| Some((&field.name, field.default?)));
        // A lookup finds the first of a name, so a given value hides its default.
        let fields = given.iter().map(|field| (&field.name, field.value)).chain(defaults);
        let fields = fields.map(|(name, value)| Ok((name.text.clone(), self.part(value)?)));
        Ok(Value::Data(name, fields.collect::<Result<_, _>>()?))
    }

    fn call(&mut self, callee: ExprId, arguments: &[Argument]) -> Folded<'a> {
        let module = self.checker.module;
        let values = arguments.iter().map(|argument| self.part(argument.value)).collect::<Result<Vec<_>, _>>()?;
        let function = match (&self.checker.resolutions.paths[callee], &module.exprs[callee].kind, &values[..]) {
            (Some(Resolution::Value(ValueResolution::Function(function))), ..) => module.function(*function),
            (
                Some(Resolution::Value(ValueResolution::Builtin(builtin))),
                _,
                [Some(Value::Integer(a)), Some(Value::Integer(b))],
            ) => {
                return match builtin {
                    Builtin::Min => Ok(Value::Integer(*a.min(b))),
                    Builtin::Max => Ok(Value::Integer(*a.max(b))),
                    _ => Err(Unwind::NotConstant),
                };
            }
            (None, ExprKind::Member { base, name }, [])
                if name.text == "len" && !self.checker.methods.contains_key("len") =>
            {
                let Value::List(elements) = self.expr(*base)? else { return Err(Unwind::NotConstant) };
                return Ok(Value::Integer(elements.len() as i128));
            }
            _ => {
                let Value::Data(variant, _) = self.expr(callee)? else { return Err(Unwind::NotConstant) };
                return Ok(Value::Data(
                    variant,
                    values.into_iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect(),
                ));
            }
        };
        let mut locals = HashMap::default();
        for (position, parameter) in function.parameters.iter().enumerate() {
            let wanted = &module.locals[parameter.local].name.text;
            let mut given = arguments.iter().enumerate();
            let given = given.position(|(at, it)| it.name.as_ref().map_or(at == position, |name| name.text == *wanted));
            let value = match (given, parameter.default) {
                (Some(at), _) => values[at].clone(),
                (None, default) => self.part(default.ok_or(Unwind::NotConstant)?)?,
            };
            let is_float = parameter.ty.and_then(|ty| self.primitive(ty)).is_some_and(|it| it.scalar().is_float());
            locals.insert(parameter.local, value.filter(|value| is_float == matches!(value, Value::Float(_))));
        }
        let body = function.body.ok_or(Unwind::NotConstant)?;
        let outer = std::mem::replace(&mut self.locals, locals);
        let result = self.typed(body, function.result);
        self.locals = outer;
        if let Err(Unwind::Return(value)) = result { Ok(value) } else { result }
    }

    fn block(&mut self, block: &Block) -> Folded<'a> {
        for statement in &block.statements {
            match *statement {
                Statement::Let { pattern, ty: Some(ty), value } if self.primitive(ty).is_some() => {
                    let value = self.typed(value, Some(ty))?;
                    self.matches_pattern(pattern, Some(value))?;
                }
                Statement::Let { pattern, value, .. } => {
                    let value = self.expr(value)?;
                    self.matches_pattern(pattern, Some(value))?;
                }
                Statement::Expr(expr) => _ = self.expr(expr)?,
                Statement::Defer(_) => return Err(Unwind::NotConstant),
            }
        }
        block.tail.map_or(Ok(Value::List(Rc::default())), |tail| self.expr(tail))
    }

    fn match_expr(&mut self, scrutinee: ExprId, arms: &[Arm]) -> Folded<'a> {
        let value = self.in_mode(false, scrutinee)?;
        for arm in arms {
            if self.matches_pattern(arm.pattern, Some(value.clone()))?
                && arm.guard.map_or(Ok(true), |guard| self.condition(guard))?
            {
                return self.expr(arm.body);
            }
        }
        Err(Unwind::NotConstant)
    }

    /// Whether a pattern fits a value, whose parts it binds.
    fn matches_pattern(&mut self, pattern: PatternId, value: Option<Value<'a>>) -> Result<bool, Unwind<'a>> {
        let kind = &self.checker.module.patterns[pattern].kind;
        let parts: Vec<Option<Value<'a>>> = match (kind, value) {
            (PatternKind::Wildcard, _) => return Ok(true),
            (PatternKind::Binding(local), value) => {
                self.locals.insert(*local, value);
                return Ok(true);
            }
            (PatternKind::Value(expected), Some(value)) => {
                let equal = binary(BinaryOperator::Equal, &self.in_mode(false, *expected)?, &value);
                return if let Some(Value::Bool(equal)) = equal { Ok(equal) } else { Err(Unwind::NotConstant) };
            }
            (PatternKind::Tuple(_) | PatternKind::Array(_), Some(Value::List(elements))) => elements.to_vec(),
            (PatternKind::Variant { path, .. } | PatternKind::Record { path, .. }, Some(Value::Data(name, fields))) => {
                match self.expr(*path) {
                    Ok(Value::Data(variant, _)) if variant != name => return Ok(false),
                    Err(_) if !name.is_empty() => return Err(Unwind::NotConstant),
                    _ => {}
                }
                let field =
                    |name: &Name| fields.iter().find(|(it, _)| *it == name.text).and_then(|(_, value)| value.clone());
                match kind {
                    PatternKind::Record { fields: wanted, .. } => wanted.iter().map(|it| field(&it.name)).collect(),
                    _ => fields.iter().map(|(_, value)| value.clone()).collect(),
                }
            }
            _ => return Err(Unwind::NotConstant),
        };
        kind.children().zip(parts).try_fold(true, |so_far, (child, part)| {
            Ok(so_far && self.nested(|this| this.matches_pattern(child, part))?)
        })
    }
}
