//! Bounding boxes, and the rule for when a model is too far from the origin for `f32`.

use glam::{DMat4, DVec3, Vec3};

/// A box this many of its own sizes from the origin has lost 6 of the 24 bits of an `f32`.
const FAR: f64 = 64.0;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least of each coordinate.
    pub min: Vec3,
    /// The greatest of each coordinate.
    pub max: Vec3,
}

impl Bounds {
    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Half the diagonal. It is zero for a single point.
    pub fn radius(&self) -> f32 {
        // The squares of a tiny or huge model leave the range of `f32`.
        (self.max.as_dvec3().distance(self.min.as_dvec3()) * 0.5) as f32
    }
}

/// A box in full precision, which may be empty.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) min: DVec3,
    pub(super) max: DVec3,
}

impl Extent {
    pub(super) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The box around the finite points.
    pub(super) fn of(points: impl Iterator<Item = DVec3>) -> Self {
        let finite = points.filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |extent, point| extent.union(Self { min: point, max: point }))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box around this one's transformed corners.
    pub(super) fn transformed(self, matrix: &DMat4) -> Self {
        let corner = |bits: u32| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min);
        Self::of((0..8).map(|bits| matrix.transform_point3(corner(bits))))
    }

    /// What to subtract from the contents so that `f32` holds them well: zero along each axis where they are near.
    ///
    /// It is a coordinate of the contents, so that subtracting it from `f32` values is exact.
    pub(super) fn origin(self) -> DVec3 {
        let size = (self.max - self.min).max_element();
        if size < 0.0 { DVec3::ZERO } else { self.min.map(|low| if low.abs() > FAR * size { low } else { 0.0 }) }
    }
}

/// The points that `indices` uses, each once.
pub(crate) fn used<'a, T: Copy>(points: &'a [T], indices: &[u32]) -> impl Iterator<Item = T> + use<'a, T> {
    let mut is_used = vec![false; points.len()];
    indices.iter().for_each(|&index| is_used[index as usize] = true);
    points.iter().zip(is_used).filter_map(|(&point, is_used)| is_used.then_some(point))
}

/// Narrows points to `f32`, relative to an origin that suits those that `indices` uses.
pub(super) fn localize(points: &[DVec3], indices: &[u32]) -> (DVec3, Vec<Vec3>) {
    let origin = Extent::of(used(points, indices)).origin();
    (origin, points.iter().map(|&point| (point - origin).as_vec3()).collect())
}
