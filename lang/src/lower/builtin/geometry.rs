//! The built-ins that mix components: constructors, geometry and matrices. Every sum runs from first to last.

use crate::builtin::Builtin;
use crate::lower::builder::Builder;
use crate::lower::storage::Datum;
use crate::lower::term::Term;
use crate::lower::tree::Tree;
use qlpipe_mir::{Scalar, UnaryOp};

fn sum<'a>(terms: impl Iterator<Item = Term<'a>>) -> Term<'a> {
    terms.reduce(|sum, term| sum + term).expect("a vector has components")
}

fn dot<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Term<'a> {
    sum(a.iter().zip(b).map(|(&a, &b)| a * b))
}

fn length<'a>(v: &[Term<'a>]) -> Term<'a> {
    if let [x] = v { x.unary(UnaryOp::Abs) } else { dot(v, v).unary(UnaryOp::Sqrt) }
}

/// The result of a built-in on vectors of one width, unless it treats each component on its own.
pub(super) fn across_components<'a>(builtin: Builtin, arguments: &[Vec<Term<'a>>]) -> Option<Vec<Term<'a>>> {
    use Builtin::*;
    Some(match (builtin, arguments) {
        (Length, [v]) => vec![length(v)],
        (Distance, [a, b]) => vec![length(&a.iter().zip(b).map(|(&a, &b)| a - b).collect::<Vec<_>>())],
        (Dot, [a, b]) => vec![dot(a, b)],
        (Normalize, [v]) => {
            let scale = v[0].number(1) / length(v);
            v.iter().map(|&x| x * scale).collect()
        }
        (FaceForward, [normal, incident, reference]) => {
            let faces = dot(reference, incident).less(normal[0].number(0));
            normal.iter().map(|&x| faces.select(x, -x)).collect()
        }
        (Reflect, [incident, normal]) => {
            let twice = normal[0].number(2) * dot(normal, incident);
            incident.iter().zip(normal).map(|(&i, &n)| i - twice * n).collect()
        }
        (Refract, [incident, normal, eta]) => {
            let (eta, cosine) = (eta[0], dot(normal, incident));
            let (zero, one) = (eta.number(0), eta.number(1));
            let k = one - eta * eta * (one - cosine * cosine);
            let (reflected, bend) = (k.less(zero), eta * cosine + k.unary(UnaryOp::Sqrt));
            incident.iter().zip(normal).map(|(&i, &n)| reflected.select(zero, eta * i - bend * n)).collect()
        }
        (Any, [v]) => vec![v.iter().copied().reduce(|a, b| a | b)?],
        (All, [v]) => vec![v.iter().copied().reduce(|a, b| a & b)?],
        _ => return None,
    })
}

/// The entries of a square matrix, column by column.
#[derive(Clone, Copy)]
struct Matrix<'m, 'a>(&'m [Term<'a>]);

impl<'a> Matrix<'_, 'a> {
    fn size(self) -> usize {
        self.0.len().isqrt()
    }

    fn at(self, column: usize, row: usize) -> Term<'a> {
        self.0[column * self.size() + row]
    }

    /// The determinant of what is left without one column and one row.
    fn minor(self, column: usize, row: usize) -> Term<'a> {
        let kept = |&(index, _): &(usize, _)| index / self.size() != column && index % self.size() != row;
        let rest: Vec<_> = self.0.iter().copied().enumerate().filter(kept).map(|(_, entry)| entry).collect();
        Matrix(&rest).determinant()
    }

    /// By expansion along the first column.
    fn determinant(self) -> Term<'a> {
        if let [only] = *self.0 {
            return only;
        }
        let product = |row| self.at(0, row) * self.minor(0, row);
        (1..self.size()).fold(product(0), |sum, row| if row % 2 == 1 { sum - product(row) } else { sum + product(row) })
    }
}

fn matrix<'a>(size: usize, entry: impl Fn(usize, usize) -> Term<'a>) -> Datum {
    Tree::Group((0..size).map(|column| Datum::of_terms((0..size).map(|row| entry(column, row)))).collect())
}

/// The result of a constructor, `cross`, or a function of matrices.
pub(super) fn special(builtin: Builtin, arguments: &[Vec<Term<'_>>]) -> Datum {
    let first = Matrix(&arguments[0]);
    match (builtin, arguments) {
        (Builtin::Vector(component, size), _) => {
            let given: Vec<_> =
                arguments.iter().flatten().take(size.into()).map(|x| x.convert(component.scalar())).collect();
            Datum::of_terms(given.into_iter().cycle().take(size.into()))
        }
        (Builtin::Matrix(size), _) => {
            let given: Vec<_> = arguments.iter().flatten().map(|x| x.convert(Scalar::F32)).collect();
            let (given, zero) = (Matrix(&given), given[0].number(0));
            let diagonal = if let [scale] = *given.0 { scale } else { zero.number(1) };
            matrix(size.into(), |column, row| match column.max(row) < given.size() {
                true => given.at(column, row),
                false if column == row => diagonal,
                false => zero,
            })
        }
        (Builtin::Cross, [a, b]) => Datum::of_terms([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])),
        (Builtin::MatrixCompMult, [_, b]) => {
            matrix(first.size(), |column, row| first.at(column, row) * Matrix(b).at(column, row))
        }
        (Builtin::OuterProduct, [a, b]) => matrix(a.len(), |column, row| a[row] * b[column]),
        (Builtin::Transpose, _) => matrix(first.size(), |column, row| first.at(row, column)),
        (Builtin::Determinant, _) => first.determinant().into(),
        (Builtin::Inverse, _) => {
            let scale = first.at(0, 0).number(1) / first.determinant();
            let signed = [scale, -scale];
            matrix(first.size(), |column, row| first.minor(row, column) * signed[(column + row) % 2])
        }
        _ => unreachable!("`{}` has a lowering of its own", builtin.name()),
    }
}

/// The product of a matrix and a matrix or vector, in either order.
pub(in crate::lower) fn matrix_product(code: &Builder, a: &Datum, b: &Datum) -> Datum {
    let size = a.parts().len();
    let (a, b) = (code.terms(a), code.terms(b));
    if a.len() == size {
        return Datum::of_terms(b.chunks(size).map(|column| dot(&a, column)));
    }
    let entry = |column: usize, row| sum((0..size).map(|inner| Matrix(&a).at(inner, row) * b[column * size + inner]));
    if b.len() == size { Datum::of_terms((0..size).map(|row| entry(0, row))) } else { matrix(size, entry) }
}
