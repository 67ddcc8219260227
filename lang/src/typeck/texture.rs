//! Which methods each type of texture has, and their types.

use qlpipe_mir::{Scalar, TextureType};

use crate::builtin::Builtin;
use crate::ty::{Primitive, Ty};

/// The types of a method.
pub(crate) struct MethodType {
    /// Those after the receiver. The method's later parameters do not apply to this texture.
    pub parameters: Vec<Ty>,
    /// How many of them a call must give. The others are zero unless it does.
    pub required: usize,
    pub result: Ty,
}

fn vector(of: Primitive, size: usize) -> Ty {
    if size == 1 { Ty::Scalar(of) } else { Ty::Vector(of, size as u8) }
}

/// `None` if the texture lacks the method.
pub(super) fn method_type(
    method: Builtin,
    TextureType { dimension, scalar, is_storage }: TextureType,
) -> Option<MethodType> {
    let channel = match scalar {
        Scalar::I32 => Primitive::I32,
        Scalar::U32 => Primitive::U32,
        _ => Primitive::F32,
    };
    let (color, layer) = (vector(channel, 4), usize::from(dimension.is_array()));
    let point = vector(Primitive::F32, dimension.coordinates() + layer);
    let gradient = vector(Primitive::F32, dimension.coordinates());
    let texel = vector(Primitive::I32, dimension.axes() + layer);
    let (has_samples, is_flat) = (dimension.is_multisampled(), dimension.axes() == 2);
    let compares = scalar == Scalar::F32 && dimension.axes() < 3;

    let exact = |parameters, required, result| Some(MethodType { parameters, required, result });
    let filtered = |mut parameters: Vec<Ty>, required, result| {
        parameters.extend((!dimension.is_cube()).then(|| vector(Primitive::I32, dimension.axes())));
        exact(parameters, required, result)
    };
    match method {
        Builtin::Load if is_storage => exact(vec![texel], 1, color),
        Builtin::Store if is_storage => exact(vec![texel, color], 2, Ty::void()),
        _ if is_storage && scalar != Scalar::F32 && method.atomic_function().is_some() => {
            let values = vec![Ty::Scalar(channel); method.parameters().len() - 2];
            exact([vec![texel], values].concat(), method.parameters().len() - 1, Ty::Scalar(channel))
        }
        Builtin::Size if is_storage => exact(Vec::new(), 0, texel),
        _ if is_storage => None,
        Builtin::FetchSample if has_samples => exact(vec![texel, Ty::I32], 2, color),
        Builtin::Samples if has_samples => exact(Vec::new(), 0, Ty::I32),
        Builtin::Size if has_samples => exact(Vec::new(), 0, texel),
        _ if has_samples => None,
        Builtin::Sample => filtered(vec![point, Ty::F32], 1, color),
        Builtin::SampleLevel => filtered(vec![point, Ty::F32], 2, color),
        Builtin::SampleGrad => filtered(vec![point, gradient.clone(), gradient], 3, color),
        Builtin::SampleCompare if compares => filtered(vec![point, Ty::F32, Ty::F32], 2, Ty::F32),
        Builtin::SampleCompareGrad if compares => {
            filtered(vec![point, Ty::F32, gradient.clone(), gradient], 4, Ty::F32)
        }
        Builtin::Lod => exact(vec![point], 1, vector(Primitive::F32, 2)),
        Builtin::Gather if is_flat => filtered(vec![point, Ty::I32], 1, color),
        Builtin::GatherCompare if is_flat && compares => filtered(vec![point, Ty::F32], 2, color),
        Builtin::Fetch if !dimension.is_cube() => exact(vec![texel, Ty::I32], 1, color),
        Builtin::Size => exact(vec![Ty::I32], 0, texel),
        Builtin::Levels => exact(Vec::new(), 0, Ty::I32),
        _ => None,
    }
}
