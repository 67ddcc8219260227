//! The formulas of vectors and matrices, which are slices of terms. Every sum runs from first to last.
//!
//! Vectors that are used together have the same length, which is at least 1.

use super::Term;
use crate::UnaryOp;

fn sum<'a>(terms: impl Iterator<Item = Term<'a>>) -> Term<'a> {
    terms.reduce(|sum, term| sum + term).expect("a vector has components")
}

/// The dot product.
pub fn dot<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Term<'a> {
    sum(a.iter().zip(b).map(|(&a, &b)| a * b))
}

/// The cross product of two vectors of three.
pub fn cross<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> [Term<'a>; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// The Euclidean length.
pub fn length<'a>(v: &[Term<'a>]) -> Term<'a> {
    if let [x] = v { x.abs() } else { dot(v, v).unary(UnaryOp::Sqrt) }
}

/// The length of the difference.
pub fn distance<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Term<'a> {
    length(&a.iter().zip(b).map(|(&a, &b)| a - b).collect::<Vec<_>>())
}

/// The vector of length 1 in the same direction.
pub fn normalize<'a>(v: &[Term<'a>]) -> Vec<Term<'a>> {
    let scale = v[0].number(1) / length(v);
    v.iter().map(|&x| x * scale).collect()
}

/// `normal`, negated unless `reference` points against `incident`.
pub fn face_forward<'a>(normal: &[Term<'a>], incident: &[Term<'a>], reference: &[Term<'a>]) -> Vec<Term<'a>> {
    let faces = dot(reference, incident).less(normal[0].number(0));
    normal.iter().map(|&x| faces.select(x, -x)).collect()
}

/// The direction of a ray that a surface reflects.
pub fn reflect<'a>(incident: &[Term<'a>], normal: &[Term<'a>]) -> Vec<Term<'a>> {
    let twice = normal[0].number(2) * dot(normal, incident);
    incident.iter().zip(normal).map(|(&i, &n)| i - twice * n).collect()
}

/// The direction of a ray that a surface refracts, or zero if it is wholly reflected.
pub fn refract<'a>(incident: &[Term<'a>], normal: &[Term<'a>], eta: Term<'a>) -> Vec<Term<'a>> {
    let (cosine, zero, one) = (dot(normal, incident), eta.number(0), eta.number(1));
    let k = one - eta * eta * (one - cosine * cosine);
    let (reflected, bend) = (k.less(zero), eta * cosine + k.unary(UnaryOp::Sqrt));
    incident.iter().zip(normal).map(|(&i, &n)| reflected.select(zero, eta * i - bend * n)).collect()
}

/// The entries of a matrix, column by column, given the one at each column and row.
pub fn tabulate<'a>(columns: usize, rows: usize, entry: impl Fn(usize, usize) -> Term<'a>) -> Vec<Term<'a>> {
    (0..columns * rows).map(|index| entry(index / rows, index % rows)).collect()
}

/// The entries of the product of a column and a row.
pub fn outer_product<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Vec<Term<'a>> {
    tabulate(b.len(), a.len(), |column, row| a[row] * b[column])
}

/// A view of a matrix. A method whose result is a matrix returns its entries, column by column.
#[derive(Clone, Copy)]
pub struct Matrix<'m, 'a> {
    /// Column by column.
    pub entries: &'m [Term<'a>],
    /// The length of a column.
    pub rows: usize,
}

impl<'m, 'a> Matrix<'m, 'a> {
    /// The square matrix with these entries.
    pub fn square(entries: &'m [Term<'a>]) -> Self {
        Self { entries, rows: entries.len().isqrt() }
    }

    /// The length of a row.
    pub fn columns(self) -> usize {
        self.entries.len() / self.rows
    }

    /// One entry.
    pub fn at(self, column: usize, row: usize) -> Term<'a> {
        self.entries[column * self.rows + row]
    }

    /// Its product with the vector or matrix that has these entries, and as many rows as this has columns.
    pub fn times(self, right: &[Term<'a>]) -> Vec<Term<'a>> {
        let right = Matrix { entries: right, rows: self.columns() };
        tabulate(right.columns(), self.rows, |column, row| {
            sum((0..right.rows).map(|inner| self.at(inner, row) * right.at(column, inner)))
        })
    }

    /// Its rows as columns.
    pub fn transpose(self) -> Vec<Term<'a>> {
        tabulate(self.rows, self.columns(), |column, row| self.at(row, column))
    }

    /// The determinant of what is left without one column and one row.
    fn minor(self, column: usize, row: usize) -> Term<'a> {
        let kept = |&(index, _): &(usize, _)| index / self.rows != column && index % self.rows != row;
        let rest: Vec<_> = self.entries.iter().copied().enumerate().filter(kept).map(|(_, entry)| entry).collect();
        Matrix::square(&rest).determinant()
    }

    /// The determinant of a square matrix, by expansion along the first column.
    pub fn determinant(self) -> Term<'a> {
        if let [only] = *self.entries {
            return only;
        }
        let product = |row| self.at(0, row) * self.minor(0, row);
        (1..self.rows).fold(product(0), |sum, row| if row % 2 == 1 { sum - product(row) } else { sum + product(row) })
    }

    /// The inverse of a square matrix of at least two rows.
    pub fn inverse(self) -> Vec<Term<'a>> {
        let scale = self.at(0, 0).number(1) / self.determinant();
        let signed = [scale, -scale];
        tabulate(self.rows, self.rows, |column, row| self.minor(row, column) * signed[(column + row) % 2])
    }
}
