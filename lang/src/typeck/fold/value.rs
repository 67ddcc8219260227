//! The values of folded expressions, and the binary operators on them.

use std::rc::Rc;

use crate::hir::BinaryOperator;

#[derive(Clone)]
pub(in crate::typeck) enum Value<'a> {
    Integer(i128),
    Float(f64),
    Bool(bool),
    /// A tuple or array. A part that does not fold is `None`, and does no harm unless it is read.
    List(Rc<[Option<Value<'a>>]>),
    /// The name of a variant or struct, and its fields by name.
    Data(&'a str, Rc<[(String, Option<Value<'a>>)]>),
    /// It depends on code whose error has been reported.
    Error,
}

pub(super) fn binary<'a>(operator: BinaryOperator, left: &Value<'a>, right: &Value<'a>) -> Option<Value<'a>> {
    use BinaryOperator::*;
    let order = match (left, right) {
        (Value::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::Data(a, _), Value::Data(b, _)) if !a.is_empty() => Some(a.cmp(b)),
        _ => None,
    };
    Some(match (operator, left, right) {
        (Equal, ..) => Value::Bool(order?.is_eq()),
        (NotEqual, ..) => Value::Bool(order?.is_ne()),
        (Less, ..) => Value::Bool(order?.is_lt()),
        (LessEqual, ..) => Value::Bool(order?.is_le()),
        (Greater, ..) => Value::Bool(order?.is_gt()),
        (GreaterEqual, ..) => Value::Bool(order?.is_ge()),
        (And | BitAnd, Value::Bool(a), Value::Bool(b)) => Value::Bool(a & b),
        (Or | BitOr, Value::Bool(a), Value::Bool(b)) => Value::Bool(a | b),
        (BitXor, Value::Bool(a), Value::Bool(b)) => Value::Bool(a ^ b),
        (Add, Value::Float(a), Value::Float(b)) => Value::Float(a + b),
        (Subtract, Value::Float(a), Value::Float(b)) => Value::Float(a - b),
        (Multiply, Value::Float(a), Value::Float(b)) => Value::Float(a * b),
        (Divide, Value::Float(a), Value::Float(b)) => Value::Float(a / b),
        (_, Value::Integer(a), Value::Integer(b)) => {
            let (a, b) = (i32::try_from(*a).ok()?, i32::try_from(*b).ok()?);
            let shift = || 2i32.checked_pow(u32::try_from(b).ok()?);
            let result = match operator {
                Add => a.checked_add(b),
                Subtract => a.checked_sub(b),
                Multiply => a.checked_mul(b),
                Divide => a.checked_div(b),
                Remainder => a.checked_rem(b),
                BitAnd => Some(a & b),
                BitOr => Some(a | b),
                BitXor => Some(a ^ b),
                ShiftLeft => a.checked_mul(shift()?),
                ShiftRight => a.checked_div_euclid(shift()?),
                _ => None,
            };
            Value::Integer(result?.into())
        }
        _ => return None,
    })
}
