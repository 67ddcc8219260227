//! The types that random programs use.

use qlpipe::Scalar;
use std::fmt;

pub const INTEGERS: [Scalar; 8] =
    [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64];

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Scalar(Scalar),
    Vector(Scalar, u8),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// `S0` and so on, with fields `f0` and so on.
    Struct(usize, Vec<Ty>),
    /// `E0` and so on. Its variants are `Bare`, and `V0` and so on with one field each.
    Enum(usize, Vec<Ty>),
    /// One parameter, and the result.
    Function(Box<Ty>, Box<Ty>),
}

impl Ty {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const U32: Self = Self::Scalar(Scalar::U32);
    pub const F32: Self = Self::Scalar(Scalar::F32);

    pub fn holds_function(&self) -> bool {
        match self {
            Self::Function(..) => true,
            Self::Array(element, _) => element.holds_function(),
            _ => false,
        }
    }

    /// Each way to take a part of a value, with the part's type.
    pub fn parts(&self) -> Vec<(Step, Self)> {
        let named = |fields: &[Self], name: fn(usize) -> String| {
            fields.iter().enumerate().map(|(at, field)| (Step::Text(name(at)), field.clone())).collect()
        };
        match self {
            Self::Vector(scalar, size) => vec![
                (Step::Index(usize::from(*size)), Self::Scalar(*scalar)),
                (Step::Text(".yx".to_owned()), Self::Vector(*scalar, 2)),
            ],
            Self::Array(element, len) => vec![(Step::Index(*len), Self::clone(element))],
            Self::Tuple(fields) => named(fields, |at| format!("[{at}]")),
            Self::Struct(_, fields) => named(fields, |at| format!(".f{at}")),
            Self::Scalar(_) | Self::Enum(..) | Self::Function(..) => Vec::new(),
        }
    }

    /// The type itself and its parts at any depth, each with the steps that lead to it.
    pub fn paths(&self) -> Vec<(Vec<Step>, Self)> {
        let inner = self.parts().into_iter().filter(|(_, part)| part != self).flat_map(|(step, part)| {
            part.paths().into_iter().map(move |(rest, ty)| ([vec![step.clone()], rest].concat(), ty))
        });
        [(Vec::new(), self.clone())].into_iter().chain(inner).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Text(String),
    /// Any index below this.
    Index(usize),
}

/// Items with commas between them.
pub fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(formatter),
            Self::Vector(scalar, size) => qlpipe::Type::Vector(*scalar, *size).fmt(formatter),
            Self::Array(element, len) => write!(formatter, "[{element}; {len}]"),
            Self::Tuple(fields) => write!(formatter, "({})", list(fields)),
            Self::Struct(number, _) => write!(formatter, "S{number}"),
            Self::Enum(number, _) => write!(formatter, "E{number}"),
            Self::Function(parameter, result) => write!(formatter, "({parameter}) -> {result}"),
        }
    }
}
