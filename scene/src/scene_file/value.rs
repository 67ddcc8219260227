//! Reads a value as the type that a shader has declared for it.

use glam::{DMat4, DQuat, DVec3, EulerRot};
use qlpipe_api::{Literal, Scalar, Type, Value, did_you_mean};
use qlpipe_lang::mir::Field;

use crate::error::Result;
use crate::load::Session;
use crate::node::{Kind, Node};
use crate::npy;

/// No plain uniform has more numbers.
const MAX_ARRAY_LENGTH: usize = 1 << 20;

/// As [`read`], but the value may be the name of an `.npy` file, whose axes stand for nested lists.
pub(crate) fn read_or_load(session: &Session, node: &Node, ty: &Type) -> Result<Value> {
    let Some(path) = node.path().ok().filter(|path| npy::is_array_file(path)) else { return read(node, ty) };
    session.note(&path);
    let array = npy::read(&path, session.settings.held(&path)).map_err(|error| node.place.locate(error))?;
    if !(1..=MAX_ARRAY_LENGTH).contains(&(array.bytes.len() / array.element.bytes)) {
        return Err(node.error(format_args!("expected {ty}, found an array of the shape {:?}", array.shape)));
    }
    read(&nested_lists(node, array.element, &array.shape, &array.bytes), ty)
}

/// An array that is not empty, as if it were written in the place of `name`.
fn nested_lists(name: &Node, element: npy::Element, shape: &[usize], bytes: &[u8]) -> Node {
    name.with_kind(match (shape.split_first(), element.kind) {
        (Some((length, inner)), _) => Kind::List(
            bytes.chunks(bytes.len() / length).map(|item| nested_lists(name, element, inner, item)).collect(),
        ),
        (None, npy::Kind::Float) => Kind::Float(element.value(bytes)),
        (None, npy::Kind::Bool) => Kind::Bool(element.value(bytes) != 0.0),
        (None, _) => Kind::Integer(element.whole_value(bytes).unwrap_or_default()),
    })
}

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
            Literal::from_bits(scalar, (node.integer(least, least + span - 1)? & (span - 1)) as u64)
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

/// The elements column by column. They are written in one list, or in a list for each column or row.
fn matrix(node: &Node, size: usize) -> Result<Vec<f64>> {
    let has_rows = node.place.document.has_matrices_by_row;
    let lines = if has_rows { "rows" } else { "columns" };
    let elements: Vec<&Node> = match node.list() {
        Ok(columns) if columns.len() == size => columns
            .iter()
            .map(|column| column.list_of(size))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
        Ok(elements) if elements.len() == size * size => elements.iter().collect(),
        _ => return Err(node.expected(format_args!("Mat{size}, as {size} {lines} or {} numbers", size * size))),
    };
    (0..size * size).map(|at| elements[if has_rows { at % size * size + at / size } else { at }].float()).collect()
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
