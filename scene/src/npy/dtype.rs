//! The types of an array's items, and the conversion of numbers between them.

use std::rc::Rc;

use qlpipe_api::Format;

/// What kind of number an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub kind: Kind,
    pub bytes: usize,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl Element {
    /// The value of the element in `bytes`.
    pub fn value(self, bytes: &[u8]) -> f64 {
        self.value_of(little_endian(bytes))
    }

    /// The same exactly, unless it is a float that is not whole.
    pub fn whole_value(self, bytes: &[u8]) -> Option<i128> {
        self.integer(little_endian(bytes))
    }

    pub(super) fn value_of(self, bits: u64) -> f64 {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => f32::from_bits(Format::R16Float.decode([bits as u32, 0, 0, 0])[0]).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            _ => self.integer(bits).unwrap_or(0) as f64,
        }
    }

    /// Its exact value, unless it is a float that is not whole.
    fn integer(self, bits: u64) -> Option<i128> {
        let spare = 64 - 8 * self.bytes;
        match self.kind {
            Kind::Bool => Some((bits != 0).into()),
            Kind::Unsigned => Some(bits.into()),
            Kind::Signed => Some(((bits << spare).cast_signed() >> spare).into()),
            Kind::Float => Some(self.value_of(bits)).filter(|value| value.fract() == 0.0).map(|value| value as i128),
        }
    }

    /// The bits of the same number as another type. Floats are rounded, and an integer type must hold it exactly.
    pub(super) fn convert(self, bits: u64, to: Self) -> Option<u64> {
        let span = 1_i128 << (8 * to.bytes);
        let range = match (to.kind, to.bytes) {
            (Kind::Bool, _) => return Some((self.value_of(bits) != 0.0).into()),
            _ if self == to => return Some(bits),
            (Kind::Float, 2) => {
                return Some(Format::R16Float.encode([(self.value_of(bits) as f32).to_bits(); 4])[0].into());
            }
            (Kind::Float, 4) => return Some((self.value_of(bits) as f32).to_bits().into()),
            (Kind::Float, _) => return Some(self.value_of(bits).to_bits()),
            (Kind::Unsigned, _) => 0..span,
            (Kind::Signed, _) => -span / 2..span / 2,
        };
        self.integer(bits).filter(|value| range.contains(value)).map(|value| value as u64)
    }
}

/// How the bytes of one item are laid out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Dtype {
    Number {
        element: Element,
        is_big_endian: bool,
    },
    /// This many bytes that mean nothing.
    Padding(usize),
    Array(Box<Dtype>, usize),
    /// Named fields, one after another.
    Record(Vec<(String, Dtype)>),
}

/// One number within an item.
#[derive(Clone)]
pub(super) struct Column {
    /// The names of the fields that lead to it, as in `ball.speed`. The numbers of an array share theirs.
    pub path: Rc<str>,
    pub element: Element,
    pub is_big_endian: bool,
    pub offset: usize,
}

impl Dtype {
    /// A little-endian number.
    pub fn number(kind: Kind, bytes: usize) -> Self {
        Self::Number { element: Element { kind, bytes }, is_big_endian: false }
    }

    /// The size of an item, or `usize::MAX` if it is larger.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Number { element, .. } => element.bytes,
            Self::Padding(bytes) => *bytes,
            Self::Array(item, count) => item.bytes().saturating_mul(*count),
            Self::Record(fields) => fields.iter().fold(0, |sum, (_, field)| sum.saturating_add(field.bytes())),
        }
    }

    /// What is within its outer arrays, and their lengths.
    pub(super) fn split_axes(&self) -> (&Self, Vec<usize>) {
        let (mut item, mut axes) = (self, Vec::new());
        while let Self::Array(inner, count) = item {
            axes.push(*count);
            item = inner;
        }
        (item, axes)
    }

    /// Its numbers, in the order of their offsets.
    pub(super) fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.add_columns(&"".into(), &mut 0, &mut columns);
        columns
    }

    fn add_columns(&self, path: &Rc<str>, end: &mut usize, columns: &mut Vec<Column>) {
        match self {
            &Self::Number { element, is_big_endian } => {
                columns.push(Column { path: path.clone(), element, is_big_endian, offset: *end });
                *end += element.bytes;
            }
            Self::Padding(bytes) => *end += bytes,
            Self::Array(item, count) => {
                let (first, start) = (columns.len(), *end);
                *end += self.bytes();
                if *end > start {
                    item.add_columns(path, &mut start.clone(), columns);
                    let (each, stride) = (columns.len() - first, item.bytes());
                    for previous in first..first + each * (count - 1) {
                        columns.push(Column { offset: columns[previous].offset + stride, ..columns[previous].clone() });
                    }
                }
            }
            Self::Record(fields) => fields.iter().for_each(|(name, field)| {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                field.add_columns(&path.into(), end, columns);
            }),
        }
    }
}
