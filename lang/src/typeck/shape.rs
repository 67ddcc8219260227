//! A type as its component and its shape: a scalar, a vector or a matrix.

use crate::ty::Ty;

/// The shape of a type. Any type but a vector or matrix counts as one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    One,
    Vector(u8),
    Matrix(u8),
}

pub(super) fn split(ty: &Ty) -> (Ty, Shape) {
    match *ty {
        Ty::Vector(component, size) => (Ty::Scalar(component), Shape::Vector(size)),
        Ty::Matrix(size) => (Ty::F32, Shape::Matrix(size)),
        _ => (ty.clone(), Shape::One),
    }
}
