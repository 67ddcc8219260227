//! Values as text, written as Qlang would write them: what `print` shows.

use std::fmt;

use super::{Field, Format, FormatPiece, Literal, Scalar, Type, eval};

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty() {
            Scalar::Bool => write!(formatter, "{}", self.bits() != 0),
            Scalar::F32 => write!(formatter, "{:?}", f32::from_bits(self.bits() as u32)),
            Scalar::F64 => write!(formatter, "{:?}", f64::from_bits(self.bits())),
            _ => write!(formatter, "{}", eval::integer(*self)),
        }
    }
}

impl Format {
    /// The line that a [`Statement::Print`](super::Statement::Print) with these arguments writes, without its end.
    ///
    /// # Panics
    /// If there are fewer arguments than the format takes.
    pub fn line(&self, mut arguments: &[Literal]) -> String {
        let piece = |piece: &FormatPiece| match piece {
            FormatPiece::Text(text) => text.clone(),
            FormatPiece::Value(ty) => show(ty, &take_leaves(ty, &mut arguments)),
        };
        self.pieces.iter().map(piece).collect()
    }
}

impl Type {
    /// The value whose leaves hold these scalars, as text.
    ///
    /// # Panics
    /// If there are fewer scalars than the leaves hold.
    pub fn show(&self, mut scalars: &[Literal]) -> String {
        show(self, &take_leaves(self, &mut scalars))
    }
}

fn take_leaves<'a>(ty: &Type, scalars: &mut &'a [Literal]) -> Vec<&'a [Literal]> {
    let mut take = |len: u32| scalars.split_off(..len as usize).expect("one scalar for each that the type holds");
    ty.leaves().iter().map(|leaf| take(leaf.len.unwrap_or(1))).collect()
}

fn show(ty: &Type, leaves: &[&[Literal]]) -> String {
    match ty {
        Type::Scalar(_) => leaves[0][0].to_string(),
        Type::Vector(..) | Type::Matrix(_) => {
            format!("{}({})", ty.to_string().to_lowercase(), list(leaves.iter().map(|leaf| leaf[0].to_string())))
        }
        Type::Array(element, len) => {
            let len = *len as usize;
            let part =
                |index| leaves.iter().map(|leaf| &leaf[leaf.len() / len * index..][..leaf.len() / len]).collect();
            format!("[{}]", list((0..len).map(part).map(|part: Vec<_>| show(element, &part))))
        }
        Type::Tuple(fields) => format!("({})", list(show_each(fields.iter(), leaves))),
        Type::Struct(name, fields) => format!("{name}{}", show_fields(fields, leaves)),
        Type::Enum(name, variants) => {
            let tag = leaves[0][0].bits() as usize;
            let Some(variant) = variants.get(tag) else { return format!("{name}.{tag}") };
            let earlier = variants[..tag].iter().flat_map(|variant| &variant.fields);
            let start = 1 + earlier.map(|field| field.ty.leaves().len()).sum::<usize>();
            format!("{name}.{}{}", variant.name, show_fields(&variant.fields, &leaves[start..]))
        }
        Type::Texture2D | Type::TextureCube | Type::Slice(_) => format!("<{ty}>"),
    }
}

fn show_each<'a>(types: impl Iterator<Item = &'a Type>, mut leaves: &[&[Literal]]) -> impl Iterator<Item = String> {
    types.map(move |ty| {
        let own;
        (own, leaves) = leaves.split_at(ty.leaves().len());
        show(ty, own)
    })
}

fn show_fields(fields: &[Field], leaves: &[&[Literal]]) -> String {
    let values = show_each(fields.iter().map(|field| &field.ty), leaves);
    match fields.first() {
        None => String::new(),
        Some(first) if first.name == "0" => format!("({})", list(values)),
        Some(_) => format!(
            " {{ {} }}",
            list(fields.iter().zip(values).map(|(field, value)| format!("{}: {value}", field.name)))
        ),
    }
}

pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
