//! Arranges the arguments and results of a [`TextureOp`](crate::TextureOp), which are the same for every dimension.

use super::Term;
use crate::{Axis, Dimension};

/// Exactly `count` terms: the first of `terms`, and then `zero` for any that are missing.
pub fn padded<'a>(terms: &[Term<'a>], count: usize, zero: Term<'a>) -> Vec<Term<'a>> {
    terms.iter().copied().chain(std::iter::repeat(zero)).take(count).collect()
}

/// Three coordinates and a layer, from the coordinates and the layer that a dimension has.
pub fn point<'a>(dimension: Dimension, given: &[Term<'a>], zero: Term<'a>) -> Vec<Term<'a>> {
    let own = padded(given, dimension.coordinates() + usize::from(dimension.is_array()), zero);
    let (coordinates, layer) = own.split_at(dimension.coordinates());
    [padded(coordinates, 3, zero), padded(layer, 1, zero)].concat()
}

/// The derivatives of a [`point`]'s three coordinates along x, and then along y.
pub fn derivatives<'a>(dimension: Dimension, point: &[Term<'a>]) -> Vec<Term<'a>> {
    let along = |axis| {
        let own: Vec<_> = point[..dimension.coordinates()].iter().map(|it| it.derivative(axis)).collect();
        padded(&own, 3, point[0].number(0))
    };
    [Axis::X, Axis::Y].map(along).concat()
}

/// The sides and the count of layers that a dimension has, from the results of [`Size`](crate::TextureOp::Size).
pub fn size<'a>(dimension: Dimension, results: &[Term<'a>]) -> Vec<Term<'a>> {
    [&results[..dimension.axes()], &results[3..][..usize::from(dimension.is_array())]].concat()
}
