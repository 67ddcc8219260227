//! Converts between `.npy` files and the memory of storage buffers.
//!
//! A vector, matrix or array is the last axes of the file's array, and a struct, tuple or enum is a record.

use std::path::Path;

use qlpipe_api::{Buffer, Scalar, Type};

use super::dtype::Column;
use super::{Contents, Dtype, Element, Header, Kind, read_contents};
use crate::error::{Error, Result};

/// How a value lies in a buffer.
fn layout(ty: &Type) -> Dtype {
    let members = ty.buffer_members();
    let names: Vec<String> = match ty {
        &Type::Scalar(scalar) => {
            let kind = match scalar {
                Scalar::Bool => Kind::Bool,
                _ if scalar.is_float() => Kind::Float,
                _ if scalar.is_signed() => Kind::Signed,
                _ => Kind::Unsigned,
            };
            return Dtype::number(kind, ty.buffer_size() as usize);
        }
        Type::Array(element, len) => return Dtype::Array(layout(element).into(), *len as usize),
        Type::Vector(..) | Type::Matrix(_) => return Dtype::Array(layout(&members[0].1).into(), members.len()),
        Type::Struct(_, fields) => fields.iter().map(|field| field.name.clone()).collect(),
        Type::Enum(_, variants) => {
            ["tag".to_owned()].into_iter().chain(variants.iter().map(|variant| variant.name.clone())).collect()
        }
        _ => (0..members.len()).map(|position| format!("f{position}")).collect(),
    };
    let ends = members.iter().skip(1).map(|&(offset, _)| offset).chain([ty.buffer_size()]);
    let mut fields = Vec::new();
    for ((name, (offset, member)), end) in names.into_iter().zip(&members).zip(ends) {
        fields.push((name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), layout(member)));
        let gap = end - offset - member.buffer_size();
        fields.extend((gap > 0).then(|| (String::new(), Dtype::Padding(gap as usize))));
    }
    Dtype::Record(fields)
}

/// The same fields as NumPy would lay them out: with no padding, and a byte for a truth value.
fn packed(dtype: &Dtype) -> Dtype {
    match dtype {
        Dtype::Number { element: Element { kind: Kind::Bool, .. }, .. } => Dtype::number(Kind::Bool, 1),
        Dtype::Array(item, count) => Dtype::Array(packed(item).into(), *count),
        Dtype::Record(fields) => {
            let kept = fields.iter().filter(|(_, field)| !matches!(field, Dtype::Padding(_)) && field.bytes() > 0);
            Dtype::Record(kept.map(|(name, field)| (name.clone(), packed(field))).collect())
        }
        _ => dtype.clone(),
    }
}

/// Moves each number of each item from one layout to another.
struct Conversion {
    columns: Vec<(Column, Column)>,
    /// The size of an item before and after. Neither is zero.
    strides: (usize, usize),
}

impl Conversion {
    fn by_position(from: &Dtype, to: &Dtype) -> Self {
        Self { columns: from.columns().into_iter().zip(to.columns()).collect(), strides: (from.bytes(), to.bytes()) }
    }

    /// Fields that `to` lacks are left out.
    fn by_name(from: &Dtype, to: &Dtype) -> Result<Self, String> {
        let [mut sources, mut targets] = [from.columns(), to.columns()];
        [&mut sources, &mut targets].into_iter().for_each(|columns| columns.sort_by(|a, b| a.path.cmp(&b.path)));
        let mut columns = Vec::new();
        for wanted in targets.chunk_by(|a, b| a.path == b.path) {
            let path = &wanted[0].path;
            let rest = &sources[sources.partition_point(|column| column.path < *path)..];
            let found = &rest[..rest.partition_point(|column| column.path == *path)];
            match found.len() {
                0 if path.is_empty() => return Err("its elements are records, and not plain numbers".to_owned()),
                0 => return Err(format!("its records have no field `{path}`")),
                count if count != wanted.len() => {
                    return Err(format!("its field `{path}` has {count} numbers, and not {}", wanted.len()));
                }
                _ => columns.extend(found.iter().cloned().zip(wanted.iter().cloned())),
            }
        }
        Ok(Self { columns, strides: (from.bytes(), to.bytes()) })
    }

    fn apply(&self, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
        let is_same = |(from, to): &(Column, Column)| {
            (from.element, from.offset, from.is_big_endian) == (to.element, to.offset, to.is_big_endian)
        };
        let (old_stride, stride) = self.strides;
        if old_stride == stride && self.columns.iter().all(is_same) {
            return Ok(bytes);
        }
        let converted = bytemuck::try_zeroed_vec(bytes.len() / old_stride * stride);
        let mut converted: Vec<u8> = converted.map_err(|()| "there is not enough memory")?;
        for (index, (old, new)) in bytes.chunks(old_stride).zip(converted.chunks_mut(stride)).enumerate() {
            for (from, to) in &self.columns {
                let (source, append) =
                    (old[from.offset..][..from.element.bytes].iter(), |bits: u64, &byte| bits << 8 | u64::from(byte));
                let bits = if from.is_big_endian { source.fold(0, append) } else { source.rfold(0, append) };
                let bits = from.element.convert(bits, to.element).ok_or_else(|| {
                    let field = if to.path.is_empty() { String::new() } else { format!(" in `{}`", to.path) };
                    format!("element {index} has {}{field}, which that type cannot hold", from.element.value_of(bits))
                })?;
                new[to.offset..][..to.element.bytes].copy_from_slice(&bits.to_le_bytes()[..to.element.bytes]);
            }
        }
        Ok(converted)
    }
}

/// The file's array as elements of a type, and the axes that are left over.
pub(crate) fn read_buffer(path: &Path, held: Option<&[u8]>, element: &Type) -> Result<(Buffer, Vec<usize>)> {
    let converted = to_elements(read_contents(path, held)?, &layout(element));
    let (bytes, shape) =
        converted.map_err(|cause| Error::new(path, format_args!("cannot be read as {element}: {cause}")))?;
    Ok((Buffer::new(&bytes)?, shape))
}

fn to_elements(
    Contents { dtype, mut shape, bytes }: Contents,
    layout: &Dtype,
) -> Result<(Vec<u8>, Vec<usize>), String> {
    let ((item, axes), is_plain) = (layout.split_axes(), matches!(dtype, Dtype::Number { .. }));
    let per_element = axes.iter().product::<usize>() * if is_plain { item.columns().len() } else { 1 };
    let product = |sides: &[usize]| sides.iter().fold(1, |product: usize, &side| product.saturating_mul(side));
    let outer =
        (0..=shape.len()).rfind(|&outer| product(&shape[outer..]) == per_element).filter(|_| layout.bytes() > 0);
    shape.truncate(
        outer.ok_or_else(|| format!("the last axes of its shape {shape:?} do not make {per_element} items"))?,
    );
    if product(&shape).saturating_mul(layout.bytes()) > Buffer::MAX_BYTES {
        return Err(format!("it would be over the limit of {} bytes", Buffer::MAX_BYTES));
    }
    let from = Dtype::Array(dtype.into(), per_element);
    let conversion = match is_plain {
        _ if bytes.is_empty() && product(&shape) == 0 => return Ok((bytes, shape)),
        true => Conversion::by_position(&from, layout),
        false => Conversion::by_name(&from, layout)?,
    };
    Ok((conversion.apply(bytes)?, shape))
}

/// The contents of a file that holds a buffer's elements in an array of this shape.
pub(crate) fn encode_buffer(buffer: &Buffer, element: &Type, shape: &[usize]) -> Result<Vec<u8>> {
    let from = layout(element);
    let to = packed(&from);
    let bytes = Conversion::by_position(&from, &to).apply(buffer.read()).map_err(Error::msg)?;
    let (item, axes) = to.split_axes();
    Ok([Header { dtype: item.clone(), shape: [shape, &axes].concat(), is_fortran: false }.encode(), bytes].concat())
}
