//! Values as text: what a print statement shows.

use std::fmt;
use std::ops::Range;

use crate::{Comparison, Field, Format, FormatPiece, Literal, Scalar, Type, eval};

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty() {
            Scalar::Bool => write!(formatter, "{}", self.bits() != 0),
            Scalar::F16 => eval::convert(*self, Scalar::F32).fmt(formatter),
            Scalar::F32 => write!(formatter, "{:?}", f32::from_bits(self.bits() as u32)),
            Scalar::F64 => write!(formatter, "{:?}", f64::from_bits(self.bits())),
            _ => write!(formatter, "{}", eval::integer(*self)),
        }
    }
}

/// Part of a printed line, with no types left in it, so that generated code can write the line too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Literal text.
    Text(String),
    /// The argument at this position.
    Scalar(usize),
    /// The case that a `U32` argument picks. The last also stands for all greater values.
    Choice(usize, Vec<Vec<Segment>>),
}

impl Format {
    /// What a [`Statement::Print`](super::Statement::Print) writes, without the line's end.
    pub fn segments(&self) -> Vec<Segment> {
        let (mut line, mut next) = (Line::default(), 0);
        for piece in &self.pieces {
            match piece {
                FormatPiece::Text(text) => line.text(text),
                FormatPiece::Value(ty) => line.value(ty, &take_leaves(ty, &mut next)),
            }
        }
        line.0
    }

    /// The line that these arguments give, without its end.
    ///
    /// # Panics
    /// If there are fewer arguments than the format takes.
    pub fn line(&self, arguments: &[Literal]) -> String {
        fill(&self.segments(), arguments)
    }

    /// Whether the [`line`](Self::line) that these arguments give has a NaN among its values.
    pub fn shows_nan(&self, arguments: &[Literal]) -> bool {
        // The arguments also hold the fields of an enum's other variants, which are not shown.
        arguments.iter().any(is_nan) && has_nan(&self.segments(), arguments)
    }
}

fn is_nan(literal: &Literal) -> bool {
    eval::compare(Comparison::NotEqual, *literal, *literal)
}

fn has_nan(segments: &[Segment], arguments: &[Literal]) -> bool {
    segments.iter().any(|segment| match segment {
        Segment::Text(_) => false,
        Segment::Scalar(position) => is_nan(&arguments[*position]),
        Segment::Choice(tag, cases) => has_nan(chosen(cases, arguments[*tag]), arguments),
    })
}

fn chosen(cases: &[Vec<Segment>], tag: Literal) -> &[Segment] {
    &cases[(tag.bits() as usize).min(cases.len() - 1)]
}

impl Type {
    /// The value whose leaves hold these scalars, as text.
    ///
    /// # Panics
    /// If there are fewer scalars than the leaves hold.
    pub fn show(&self, scalars: &[Literal]) -> String {
        let mut line = Line::default();
        line.value(self, &take_leaves(self, &mut 0));
        fill(&line.0, scalars)
    }
}

fn fill(segments: &[Segment], arguments: &[Literal]) -> String {
    let part = |segment: &Segment| match segment {
        Segment::Text(text) => text.clone(),
        Segment::Scalar(position) => arguments[*position].to_string(),
        Segment::Choice(tag, cases) => fill(chosen(cases, arguments[*tag]), arguments),
    };
    segments.iter().map(part).collect()
}

/// The positions of the arguments that hold each leaf.
fn take_leaves(ty: &Type, next: &mut usize) -> Vec<Range<usize>> {
    let mut take = |len: u32| std::mem::replace(next, *next + len as usize)..*next;
    ty.leaves().iter().map(|leaf| take(leaf.len.unwrap_or(1))).collect()
}

/// Splits off the leaves of the next field.
fn take_field<'a>(ty: &Type, leaves: &mut &'a [Range<usize>]) -> &'a [Range<usize>] {
    leaves.split_off(..ty.leaves().len()).expect("an aggregate has the leaves of its fields")
}

#[derive(Default)]
struct Line(Vec<Segment>);

impl Line {
    fn text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Segment::Text(last)) => last.push_str(text),
            _ => self.0.push(Segment::Text(text.to_owned())),
        }
    }

    fn list<T>(&mut self, brackets: [&str; 2], items: impl IntoIterator<Item = T>, mut add: impl FnMut(&mut Self, T)) {
        self.text(brackets[0]);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            add(self, item);
        }
        self.text(brackets[1]);
    }

    fn value(&mut self, ty: &Type, mut leaves: &[Range<usize>]) {
        match ty {
            Type::Scalar(_) => self.0.push(Segment::Scalar(leaves[0].start)),
            Type::Vector(..) | Type::Matrix(_) => {
                self.text(&ty.to_string().to_lowercase());
                self.list(["(", ")"], leaves, |line, leaf| line.0.push(Segment::Scalar(leaf.start)));
            }
            Type::Array(element, len) => self.list(["[", "]"], 0..*len as usize, |line, index| {
                let part = |leaf: &Range<usize>| {
                    let size = leaf.len() / *len as usize;
                    leaf.start + size * index..leaf.start + size * (index + 1)
                };
                line.value(element, &leaves.iter().map(part).collect::<Vec<_>>());
            }),
            Type::Tuple(fields) => {
                let closer = if fields.len() == 1 { ",)" } else { ")" };
                self.list(["(", closer], fields, |line, ty| line.value(ty, take_field(ty, &mut leaves)))
            }
            Type::Struct(name, fields) => self.record(name, fields, &mut leaves),
            Type::Enum(name, variants) => {
                let (tag, mut payloads) = (leaves[0].start, &leaves[1..]);
                let cases = variants.iter().map(|variant| {
                    let mut case = Self::default();
                    case.record(&variant.name, &variant.fields, &mut payloads);
                    case.0
                });
                self.text(&format!("{name}."));
                self.0.push(Segment::Choice(tag, cases.chain([vec![Segment::Scalar(tag)]]).collect()));
            }
            Type::Texture(_) | Type::Slice(_) => self.text(&format!("<{ty}>")),
        }
    }

    fn record(&mut self, name: &str, fields: &[Field], leaves: &mut &[Range<usize>]) {
        self.text(name);
        let Some(first) = fields.first() else { return };
        let has_names = first.name != "0";
        self.list(if has_names { [" { ", " }"] } else { ["(", ")"] }, fields, |line, field| {
            if has_names {
                line.text(&format!("{}: ", field.name));
            }
            line.value(&field.ty, take_field(&field.ty, leaves));
        });
    }
}

pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
