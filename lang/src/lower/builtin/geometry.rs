//! The built-ins that mix components: constructors, geometry and matrices.

use qlpipe_mir::Scalar;
use qlpipe_mir::build::Term;
use qlpipe_mir::build::vector::{self, Matrix};

use crate::builtin::Builtin;
use crate::lower::builder::Builder;
use crate::lower::storage::Datum;
use crate::lower::tree::Tree;

/// The result of a built-in on vectors of one width, unless it treats each component on its own.
pub(super) fn across_components<'a>(builtin: Builtin, arguments: &[Vec<Term<'a>>]) -> Option<Vec<Term<'a>>> {
    use Builtin::*;
    Some(match (builtin, arguments) {
        (Length, [v]) => vec![vector::length(v)],
        (Distance, [a, b]) => vec![vector::distance(a, b)],
        (Dot, [a, b]) => vec![vector::dot(a, b)],
        (Normalize, [v]) => vector::normalize(v),
        (FaceForward, [normal, incident, reference]) => vector::face_forward(normal, incident, reference),
        (Reflect, [incident, normal]) => vector::reflect(incident, normal),
        (Refract, [incident, normal, eta]) => vector::refract(incident, normal, eta[0]),
        (Any, [v]) => vec![v.iter().copied().reduce(|a, b| a | b)?],
        (All, [v]) => vec![v.iter().copied().reduce(|a, b| a & b)?],
        _ => return None,
    })
}

/// A square matrix, given its entries column by column.
fn matrix(entries: &[Term<'_>]) -> Datum {
    Tree::Group(entries.chunks(entries.len().isqrt()).map(|column| Datum::of_terms(column.iter().copied())).collect())
}

/// The result of a constructor, `cross`, or a function of matrices.
pub(super) fn special(builtin: Builtin, arguments: &[Vec<Term<'_>>]) -> Datum {
    let first = Matrix::square(&arguments[0]);
    match (builtin, arguments) {
        (Builtin::Vector(component, size), _) => {
            let given: Vec<_> =
                arguments.iter().flatten().take(size.into()).map(|x| x.convert(component.scalar())).collect();
            Datum::of_terms(given.into_iter().cycle().take(size.into()))
        }
        (Builtin::Matrix(size), _) => {
            let given: Vec<_> = arguments.iter().flatten().map(|x| x.convert(Scalar::F32)).collect();
            let (given, zero) = (Matrix::square(&given), given[0].number(0));
            let diagonal = if let [scale] = *given.entries { scale } else { zero.number(1) };
            matrix(&vector::tabulate(size.into(), size.into(), |column, row| match column.max(row) < given.rows {
                true => given.at(column, row),
                false if column == row => diagonal,
                false => zero,
            }))
        }
        (Builtin::Cross, [a, b]) => Datum::of_terms(vector::cross(a, b)),
        (Builtin::MatrixCompMult, [a, b]) => matrix(&a.iter().zip(b).map(|(&a, &b)| a * b).collect::<Vec<_>>()),
        (Builtin::OuterProduct, [a, b]) => matrix(&vector::outer_product(a, b)),
        (Builtin::Transpose, _) => matrix(&first.transpose()),
        (Builtin::Determinant, _) => first.determinant().into(),
        (Builtin::Inverse, _) => matrix(&first.inverse()),
        _ => unreachable!("`{}` has a lowering of its own", builtin.name()),
    }
}

/// The product of a matrix and a matrix or vector, in either order.
pub(in crate::lower) fn matrix_product(code: &Builder, a: &Datum, b: &Datum) -> Datum {
    let size = a.parts().len();
    let (a, b) = (code.terms(a), code.terms(b));
    // A vector on the left is one row.
    let product = Matrix { entries: &a, rows: a.len() / size }.times(&b);
    if product.len() == size { Datum::of_terms(product) } else { matrix(&product) }
}
