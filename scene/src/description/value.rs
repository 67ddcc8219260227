//! Reads a value as the type that a shader has declared for it.

use glam::{DMat4, DQuat, DVec3, EulerRot};
use qlpipe_api::{Literal, Scalar, Type, Value, did_you_mean};
use qlpipe_lang::mir::Field;

use crate::error::Result;
use crate::node::{Kind, Node};

/// Plain data or a slice.
pub(super) fn read(node: &Node, ty: &Type) -> Result<Value> {
    let items = |len: usize| node.list_of(len).map_err(|_| node.expected(format_args!("{ty}, as a list of {len}")));
    let each = |items: &[Node], ty| items.iter().map(|item| read(item, ty)).collect::<Result<_>>().map(Value::List);
    match ty {
        Type::Scalar(scalar) => literal(node, *scalar).map(Value::Scalar),
        Type::Vector(scalar, size) => {
            let mut bits = [0; 4];
            for (bits, item) in bits.iter_mut().zip(items(usize::from(*size))?) {
                *bits = literal(item, *scalar)?.bits() as u32;
            }
            Ok(Value::Vector(*scalar, *size, bits))
        }
        Type::Matrix(4) if node.is_table() => Ok(transform(node)?.as_mat4().into()),
        Type::Matrix(size) => {
            Ok(Value::Matrix(matrix(node, usize::from(*size))?.into_iter().map(|element| element as f32).collect()))
        }
        Type::Array(element, len) => each(items(*len as usize)?, element),
        Type::Slice(element) => each(node.list()?, element),
        Type::Tuple(types) => items(types.len())?
            .iter()
            .zip(types)
            .map(|(item, ty)| read(item, ty))
            .collect::<Result<_>>()
            .map(Value::List),
        Type::Struct(_, declared) => fields(node, declared).map(Value::Struct),
        Type::Enum(_, variants) => {
            let (name, payload) = match &node.kind {
                Kind::Text(name) => (name, None),
                Kind::Table(entries) if let [(name, payload)] = &entries[..] => (name, Some(payload)),
                _ => return Err(node.expected(format_args!("a variant of {ty}, as \"Name\" or {{ Name = fields }}"))),
            };
            let variant = variants.iter().find(|variant| variant.name == *name).ok_or_else(|| {
                let hint = did_you_mean(name, variants.iter().map(|variant| variant.name.as_str()));
                node.error(format_args!("{ty} has no variant `{name}`{hint}"))
            })?;
            let values = payload.map(|payload| variant_fields(payload, &variant.fields)).transpose()?;
            Ok(Value::Variant(name.clone(), values.unwrap_or_default()))
        }
        Type::Texture(_) => Err(node.error("a texture cannot be part of another value")),
    }
}

pub(super) fn literal(node: &Node, scalar: Scalar) -> Result<Literal> {
    Ok(match scalar {
        Scalar::Bool => node.bool()?.into(),
        Scalar::F16 => qlpipe_lang::mir::eval::convert(node.float()?.into(), scalar),
        Scalar::F32 => (node.float()? as f32).into(),
        Scalar::F64 => node.float()?.into(),
        _ => {
            let span = 1i128 << scalar.bits();
            let least = if scalar.is_signed() { -span / 2 } else { 0 };
            Literal::from_bits(scalar, (node.whole(least, least + span - 1)? & (span - 1)) as u64)
        }
    })
}

fn fields(node: &Node, declared: &[Field]) -> Result<Vec<(String, Value)>> {
    let keys = node.keys(&declared.iter().map(|field| field.name.as_str()).collect::<Vec<_>>())?;
    declared.iter().map(|field| Ok((field.name.clone(), read(keys.require(&field.name)?, &field.ty)?))).collect()
}

/// A tuple variant's fields are a list, or the value alone if there is one.
fn variant_fields(node: &Node, declared: &[Field]) -> Result<Vec<(String, Value)>> {
    let items = match declared {
        [only] if only.name == "0" => std::slice::from_ref(node),
        [first, ..] if first.name == "0" => node.list_of(declared.len())?,
        _ => return fields(node, declared),
    };
    declared.iter().zip(items).map(|(field, item)| Ok((field.name.clone(), read(item, &field.ty)?))).collect()
}

/// Column by column, in one list or in a list for each.
fn matrix(node: &Node, size: usize) -> Result<Vec<f64>> {
    let elements: Vec<&Node> = match node.list() {
        Ok(columns) if columns.len() == size => columns
            .iter()
            .map(|column| column.list_of(size))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
        Ok(elements) if elements.len() == size * size => elements.iter().collect(),
        _ => return Err(node.expected(format_args!("Mat{size}, as {size} columns or {} numbers", size * size))),
    };
    elements.into_iter().map(Node::float).collect()
}

/// A `Mat4`, or a table that scales, then turns about x, y and z in that order, then moves.
pub(super) fn transform(node: &Node) -> Result<DMat4> {
    if !node.is_table() {
        return Ok(DMat4::from_cols_slice(&matrix(node, 4)?));
    }
    let keys = node.keys(&["translate", "rotate", "scale"])?;
    let scale = |node: &Node| if node.list().is_ok() { node.numbers() } else { Ok([node.number()?; 3]) };
    let [x, y, z] = keys.read("rotate", Node::numbers)?.unwrap_or([0.0; 3]).map(f64::to_radians);
    Ok(DMat4::from_scale_rotation_translation(
        keys.read("scale", scale)?.map_or(DVec3::ONE, DVec3::from),
        DQuat::from_euler(EulerRot::ZYX, z, y, x),
        keys.read("translate", Node::numbers)?.map_or(DVec3::ZERO, DVec3::from),
    ))
}
